from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.gelu(x, approximate="tanh")


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, rows, columns = draw.sizes(4)
    yield Group.random(
        Case(np.linspace(-3, 3, 9) + draw.normal(9, scale=0.1)),  # covers the bend, where the variants differ
        Case(draw.normal(3, 3)),
        Case(draw.normal(rows, columns, scale=2)),
        Case(draw.normal(3, 3, 3)),
        Case(draw.normal(batch, heads, rows, columns)),
        weight=6,
    )
    yield Group(
        Text("Zero and values near it", "0 とその近くの値"),
        Case(np.array([0.0, -0.5, 0.5])),
        Case(draw.normal(4, scale=0.01)),
    )
    yield Group(Text("Values of ±1000", "±1000 の値"), Case(np.array([-1000, -30, 1, 30, 1000]) + draw.normal(5)))


GATE = "0.5 * (1 + np.tanh(np.sqrt(2 / np.pi) * cubic))"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Work from the inside out: the polynomial, then the `tanh`, then the factors in front.",
            "内側から順に計算します。多項式、`tanh`、最後に前に付く係数です。",
        ),
        Text(
            "The root covers only 2/π, and it multiplies both terms of the polynomial.",
            "平方根の中身は 2/π だけで、それを多項式の両方の項に掛けます。",
        ),
        Text(
            "`np.tanh`, `np.sqrt` and `np.pi` are all you need. The cube is written with `**`, and no loop is needed.",
            "使うのは `np.tanh`、`np.sqrt`、`np.pi` だけです。3 乗は `**` で書け、ループは要りません。",
        ),
    ],
    mistakes=[
        Mistake(
            "exact-form",
            {GATE: '0.5 * (1 + np.vectorize(__import__("math").erf)(x / np.sqrt(2)))'},
            near=r"erf|cdf",
            en=(
                "this is the exact GELU, not the tanh form",
                "The two differ by up to 0.0005. GPT-2 was trained with the tanh form, so that is the one its weights expect.",
                "Use the formula with `tanh`.",
            ),
            ja=(
                "tanh による近似式ではなく、厳密な GELU になっています",
                "両者の差は最大で約 0.0005 です。GPT-2 は tanh の式で学習されているので、重みに合うのはそちらです。",
                "`tanh` を使った式にしてください。",
            ),
        ),
        Mistake(
            "sigmoid-form",
            {GATE: "0.5 * (1 + np.tanh(0.851 * x))"},
            near=r"1\.702|sigmoid|exp",
            en=(
                "this is the sigmoid approximation of GELU",
                "It differs from GPT-2's tanh form by up to 0.02, and the error is repeated in every layer.",
                "Use the formula with `tanh`.",
            ),
            ja=(
                "GELU のシグモイドによる近似になっています",
                "GPT-2 の tanh の式とは最大で約 0.02 違い、その誤差がすべての層で積み重なります。",
                "`tanh` を使った式にしてください。",
            ),
        ),
        Mistake(
            "gate-only",
            {"x * gate": "gate"},
            near=[r"return", r"tanh"],
            en=(
                "the factor x in front is missing",
                "What remains is a gate between 0 and 1. GELU lets x through that gate, so large inputs should come out almost unchanged.",
                "Multiply the gate by the input.",
            ),
            ja=(
                "先頭の x が掛けられていません",
                "残っているのは 0 から 1 の値を取るゲートだけです。GELU はこのゲートに x を通すので、大きな入力はほぼそのまま出てくるはずです。",
                "ゲートに入力を掛けてください。",
            ),
        ),
        Mistake(
            "half-missing",
            {"0.5 * (1": "(1"},
            near=[r"return", r"tanh"],
            en=(
                "the result is twice too large",
                "1 + tanh runs from 0 to 2. The factor ½ turns it into a gate from 0 to 1.",
                "Halve the result.",
            ),
            ja=(
                "結果が 2 倍になっています",
                "1 + tanh は 0 から 2 の値を取ります。½ を掛けることで、0 から 1 のゲートになります。",
                "結果を半分にしてください。",
            ),
        ),
        Mistake(
            "one-misplaced",
            [{"(1 + np.tanh": "(np.tanh"}, {"x * gate": "0.5 * x + 2 * gate - 1"}],
            near=[r"tanh", r"return"],
            en=(
                "x is not multiplied by the whole of 1 + tanh",
                "The tanh runs from −1 to 1. Only together with the 1 does it shut out negative inputs and let positive ones pass.",
                "Add 1 to the tanh, and put brackets round that sum.",
            ),
            ja=(
                "x が 1 + tanh の全体に掛かっていません",
                "tanh は −1 から 1 の値を取ります。1 を足してはじめて、負の入力を止め、正の入力を通すゲートになります。",
                "tanh に 1 を足し、その和をかっこで囲んでください。",
            ),
        ),
        Mistake(
            "root-on-first-term",
            {"np.sqrt(2 / np.pi) * cubic": "np.sqrt(2 / np.pi) * x + (cubic - x)"},
            near=[r"0\.0447", r"sqrt"],
            en=(
                "√(2/π) multiplies only x, not the cubic term",
                "The cubic term then counts too much, and the curve bends too early.",
                "Put brackets round the whole polynomial.",
            ),
            ja=(
                "√(2/π) が x だけに掛かり、3 次の項に掛かっていません",
                "3 次の項が効きすぎて、曲線の曲がり方が変わってしまいます。",
                "多項式の全体をかっこで囲んでください。",
            ),
        ),
        Mistake(
            "wrong-root-factor",
            [
                {"np.sqrt(2 / np.pi)": factor}
                for factor in (
                    "(2 / np.pi)",
                    "np.sqrt(np.pi / 2)",
                    "np.sqrt(2) / np.pi",
                    "2 / np.sqrt(np.pi)",
                    "np.sqrt(2 * np.pi)",
                    "1",
                )
            ],
            near=[r"pi", r"tanh"],
            en=(
                "the factor inside the tanh is not √(2/π)",
                "That factor, about 0.798, sets how fast the gate opens around 0.",
                "Divide 2 by π first, then take the root.",
            ),
            ja=(
                "tanh の中の係数が √(2/π) になっていません",
                "この係数(約 0.798)は、0 の近くでゲートが開く速さを決めます。",
                "2 を π で割ってから、平方根を取ってください。",
            ),
        ),
        Mistake(
            "wrong-cubic-term",
            [
                {"0.044715 * x**3": term}
                for term in (
                    "0",
                    "0.044715 * x**2",
                    "0.044715 * x * 3",
                    "(0.044715 * x) ** 3",
                    "-0.044715 * x**3",
                    "0.44715 * x**3",
                    "0.0044715 * x**3",
                    "0.04715 * x**3",
                    "0.04475 * x**3",
                    "0.0447 * x**3",
                )
            ],
            near=[r"0?\.0*4", r"tanh"],
            en=(
                "the second term of the polynomial is not 0.044715 x³",
                "This small term bends the tanh so that it follows the normal distribution. It shows most where x is near ±2.",
                "Compare its sign, its digits and its power with the formula.",
            ),
            ja=(
                "多項式の第 2 項が 0.044715 x³ になっていません",
                "この小さな項は、tanh を正規分布の累積分布関数に近づけるためのものです。x が ±2 のあたりで最もよく効きます。",
                "符号、数字、指数を式と見比べてください。",
            ),
        ),
        Mistake(
            "tanh-overflows",
            [
                {"np.tanh(": "(lambda u: (np.exp(u) - np.exp(-u)) / (np.exp(u) + np.exp(-u)))("},
                {"np.tanh(": "(lambda u: (np.exp(2 * u) - 1) / (np.exp(2 * u) + 1))("},
                {"np.tanh(": "(lambda u: (1 - np.exp(-2 * u)) / (1 + np.exp(-2 * u)))("},
            ],
            near=r"exp\(|sinh|\be *\*\*",
            en=(
                "the tanh is built from exponentials that overflow",
                "The cube makes its argument huge: x = 30 already gives about 1000. Infinity divided by infinity is NaN.",
                "`np.tanh` is safe for any input.",
            ),
            ja=(
                "tanh を指数関数で計算していて、オーバーフローしています",
                "3 乗があるので引数はすぐに大きくなり、x = 30 でもう約 1000 です。無限大を無限大で割ると NaN になります。",
                "`np.tanh` なら、どんな入力でも安全です。",
            ),
        ),
        Mistake(
            "relu",
            {"x * gate": "np.maximum(x, 0)"},
            near=r"maximum|where|> *0",
            en=(
                "this is ReLU",
                "ReLU cuts every negative input to 0. GELU bends smoothly, and lets a little of a small negative input through.",
                "Use the formula with `tanh`.",
            ),
            ja=(
                "ReLU になっています",
                "ReLU は負の入力をすべて 0 にします。GELU は滑らかに曲がり、0 に近い負の入力を少しだけ通します。",
                "`tanh` を使った式にしてください。",
            ),
        ),
    ],
)
