from collections.abc import Iterator

import numpy as np
import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, axis: int = -1) -> torch.Tensor:
    return torch.softmax(x, dim=axis)


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, rows, columns = draw.sizes(4)
    yield Group.textbook(Case(textbook.SCORES).prints_as(textbook.WEIGHTS, textbook.DECIMALS))
    yield Group.random(
        Case(draw.normal(columns)),
        Case(draw.normal(3, 3)),  # square: a missing keepdims raises nothing
        Case(draw.normal(rows, columns)),
        Case(draw.normal(3, 3, 3)),
        Case(draw.normal(batch, heads, rows, columns)),
    )
    yield Group(
        Text("Other axes", "ほかの軸"),
        Case(draw.normal(3, 3), axis=0),
        Case(draw.normal(batch, rows, columns), axis=1),
        Case(draw.normal(batch, heads, rows, columns), axis=-2),
    )
    offsets = np.array([[1000.0], [0.0], [-1000.0]])
    yield Group(
        Text("Scores of ±1000", "±1000 のスコア"),
        Case(draw.normal(3, 3) + 1000),
        Case(draw.normal(3, 3) - 1000),
        Case(draw.normal(3, 3) + offsets),
        Case(draw.normal(3, 3) + offsets.T),
        Case(draw.normal(3, 3) + offsets.T, axis=0),
    )
    hidden = np.where(draw.mask(4, 4), draw.normal(4, 4), -np.inf)
    yield Group(Text("`-inf` gives exactly 0", "`-inf` はちょうど 0 になる"), Case(hidden).with_exact_zeros())
    yield Group(
        Text("Rows sum to 1", "各行の和が 1 になる"),
        Case(draw.normal(4, 4)).sums_to(1),
        Case(draw.normal(batch, rows, columns)).sums_to(1),
    )


MAX = "x.max(axis=axis, keepdims=True)"
SUM = "exps.sum(axis=axis, keepdims=True)"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are three steps: shift the scores, take `exp`, divide by the total. Write down the shape after each.",
            "手順は 3 つです。スコアをずらす、`exp` を取る、合計で割る。それぞれの後の形状を書き出してみましょう。",
        ),
        Text(
            "The maximum and the total are both taken along `axis`, one number for each row.",
            "最大値も合計も `axis` に沿って取り、各行に 1 つずつの値にします。",
        ),
        Text(
            "A reduction removes its axis. With `keepdims=True` the axis stays at length 1, and the result lines up with `x` again.",
            "最大値や合計を取ると、その軸は消えます。`keepdims=True` なら長さ 1 の軸が残り、結果が `x` と正しく対応します。",
        ),
    ],
    mistakes=[
        Mistake(
            "sum-without-keepdims",
            {SUM: "exps.sum(axis=axis)"},
            near=r"sum|add\.reduce",
            en=(
                "the sum has lost its axis (`keepdims`)",
                "For a 3×3 table the row sums have shape `(3,)`, not `(3, 1)`, so NumPy lines them up with the columns and each column is divided by a row's sum. On a square table that raises no error, but the rows no longer add up to 1.",
                "Give the sum `keepdims=True`.",
            ),
            ja=(
                "合計を取るときに軸が消えています(`keepdims`)",
                "3×3 の表なら、行ごとの合計の形状が `(3, 1)` ではなく `(3,)` になります。NumPy はこれを列に対応させるので、各列が行の合計で割られます。正方形の表ではエラーになりませんが、各行の和は 1 になりません。",
                "合計に `keepdims=True` を付けてください。",
            ),
        ),
    ],
)
