from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, params: torch_gpt.Params) -> torch.Tensor:
    return torch_gpt.feed_forward(x, params)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_ff: int) -> Case:
        return Case(draw.normal(*shape), gpt_inputs.feed_forward(draw, shape[-1], d_ff))

    outer, batch, length, d = draw.sizes(4)
    yield Group.random(case(3, 3, d_ff=3), case(length, d, d_ff=4 * d), case(3, 4, d_ff=2), weight=4)
    yield Group.random(
        case(3, 3, 3, d_ff=3),
        case(batch, length, d, d_ff=7),
        case(outer, batch, length, d, d_ff=7),
        title=Text("Batch axes", "バッチの軸"),
    )
    x, params = draw.normal(4, d), gpt_inputs.feed_forward(draw, d, 7)
    yield Group(
        Text("Each token is treated alone", "各トークンを独立に処理する"),
        case(1, d, d_ff=7),
        Case(x, params).agrees_with(Case(gpt_inputs.with_other_ending(draw, x, 2), params), np.s_[:2], np.s_[:2]),
    )


OUTPUT = 'gelu(hidden) @ params["w2"] + params["b2"]'

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text("Start from your `feed_forward` of assignment 4.", "課題 4 の `feed_forward` を出発点にしましょう。"),
        Text(
            "The widths go from `d` to `d_ff` and back to `d`. The activation acts at width `d_ff`.",
            "幅は `d` から `d_ff` に広がり、`d` に戻ります。活性化関数は幅が `d_ff` のところで使います。",
        ),
        Text(
            "Call your `gelu` once, on the first product with its bias already added.",
            "`gelu` は 1 回だけ、最初の行列積にバイアスを足したものに対して呼びます。",
        ),
    ],
    mistakes=[
        Mistake(
            "relu",
            [{"gelu(hidden)": "np.maximum(hidden, 0)"}, {"gelu(hidden)": "gelu(np.maximum(hidden, 0))"}],
            near=r"maximum|relu|feed_forward|where",
            en=(
                "the hidden values go through ReLU",
                "That is assignment 4's network. GPT-2's weights were trained with GELU, which does not cut negative values to 0.",
                "Use `gelu` as the only activation.",
            ),
            ja=(
                "中間の値が ReLU を通っています",
                "それは課題 4 のネットワークです。GPT-2 の重みは、負の値を 0 に切り捨てない GELU で学習されています。",
                "活性化関数には `gelu` だけを使ってください。",
            ),
        ),
        Mistake(
            "no-activation",
            {"gelu(hidden)": "hidden"},
            near=r"w1",
            en=(
                "there is no activation between the two layers",
                "Two linear maps in a row are one linear map, however wide the middle is.",
                "Apply `gelu` between them.",
            ),
            ja=(
                "2 つの層の間に活性化関数がありません",
                "線形変換を 2 回続けても、中間の幅に関係なく 1 回の線形変換と同じです。",
                "間で `gelu` を適用してください。",
            ),
        ),
        Mistake(
            "activation-on-output",
            [
                {OUTPUT: f"gelu({OUTPUT})"},
                {OUTPUT: 'gelu(hidden @ params["w2"] + params["b2"])'},
            ],
            near=[r"gelu.*w2", r"return"],
            en=(
                "GELU is applied after the second layer",
                "The output is added to the token's vector and must be free to be negative. GELU would hold it above −0.17.",
                "Apply `gelu` only between the two layers.",
            ),
            ja=(
                "2 つ目の層の後に GELU が適用されています",
                "出力はトークンのベクトルに足されるので、自由に負の値を取れる必要があります。GELU を通すと約 −0.17 より小さくなれません。",
                "`gelu` は 2 つの層の間だけで使ってください。",
            ),
        ),
        Mistake(
            "activation-too-early",
            [
                {' + params["b1"]': "", "gelu(hidden)": '(gelu(hidden) + params["b1"])'},
                {"gelu(hidden)": "hidden", 'x @ params["w1"]': 'gelu(x) @ params["w1"]'},
            ],
            near=r"gelu",
            en=(
                "GELU is applied before the first layer is complete",
                "The product and its bias together decide how far each hidden unit's gate opens.",
                "Multiply by `w1`, add `b1`, and only then apply `gelu`.",
            ),
            ja=(
                "1 つ目の層の計算が終わる前に GELU が適用されています",
                "各ユニットのゲートがどれだけ開くかは、行列積とバイアスの両方で決まります。",
                "`w1` を掛け、`b1` を足してから `gelu` を適用してください。",
            ),
        ),
        Mistake(
            "bias-missing",
            [{' + params["b1"]': "", ' + params["b2"]': ""}, {' + params["b1"]': ""}, {' + params["b2"]': ""}],
            near=[r"^(?!.*b1).*w1", r"w2"],
            en=(
                "a bias is missing",
                "Each of the two layers learned a bias along with its matrix.",
                "Add `b1` after the first product and `b2` after the second.",
            ),
            ja=(
                "バイアスが抜けています",
                "2 つの層はどちらも、行列と一緒にバイアスを学習しています。",
                "1 つ目の行列積の後に `b1`、2 つ目の後に `b2` を足してください。",
            ),
        ),
        Mistake(
            "residual-inside",
            {"return ": "return x + "},
            near=[r"\bx *\+|\+ *x\b", r"return"],
            en=(
                "the input is added to the result",
                "The residual connection belongs to the layer that calls this function. Added here too, it would count twice.",
                "Return the second layer's output alone.",
            ),
            ja=(
                "結果に入力が足されています",
                "残差接続は、この関数を呼ぶ層の側で行います。ここでも足すと二重になります。",
                "2 つ目の層の出力だけを返してください。",
            ),
        ),
    ],
)
