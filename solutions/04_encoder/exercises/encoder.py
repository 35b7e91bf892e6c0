from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import position_waves
import torch
from stack_mistakes import LAYER_LINE, STACK_MISTAKES
from torch_layers import encoder_params, padding, run_encoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor, layers: Sequence[Mapping[str, Any]], n_heads: int, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, list[torch.Tensor]]:
    x = x + position_waves.encode(torch.arange(x.shape[-2]), x.shape[-1])
    maps = []
    for params in layers:
        x, weights = run_encoder_layer(x, params, n_heads, mask)
        maps.append(weights)
    return x, maps


def cases(draw: Draw) -> Iterator[Group]:
    def stack(depth: int, d: int, d_ff: int = 5) -> list[dict[str, Any]]:
        return [encoder_params(draw, d, d_ff) for _ in range(depth)]

    yield Group.random(
        Case(draw.normal(3, 4), stack(2, 4), 2),
        Case(draw.normal(4, 4, 4), stack(2, 4, d_ff=4), 4),
        Case(draw.normal(1, draw.integer(4, 5), 6), stack(3, 6), 2),  # one sentence: `len(x)` positions broadcast
        Case(draw.normal(2, 1, 4, 6), stack(2, 6), 3),
    )
    yield Group(Text("A single layer", "層が 1 つだけのとき"), Case(draw.normal(2, 3, 4), stack(1, 4), 1), weight=0.5)
    yield Group(
        Text("With a mask", "マスクがあるとき"),
        Case(draw.normal(3, 4), stack(3, 4), 2, mask=draw.mask(3, 3)),
        Case(draw.normal(2, 3, 4), stack(2, 4), 2, mask=padding(draw, 2, 3)),
        weight=1.5,
    )
    x, layers = draw.normal(5, 4), stack(2, 4)
    yield Group(
        Text("Padding has no effect", "パディングは結果に影響しない"),
        Case(x, layers, 2, mask=np.arange(5)[None] < 3).agrees_with(Case(x[:3], layers, 2), mine=np.s_[:3], part=0),
        weight=0.5,
    )


exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "One thing happens once, before the loop, and one thing happens for each layer.",
            "ループの前に 1 回だけ行う処理と、層ごとに行う処理があります。",
        ),
        Text(
            "The length and the width are the last two axes of `x`, however many batch axes it has. The table of positions broadcasts over those.",
            "バッチ軸がいくつあっても、系列長と幅は `x` の最後の 2 つの軸です。位置エンコーディングの表は、バッチ軸にブロードキャストされます。",
        ),
        Text(
            "Make a new array for the sum, since `+=` would change the caller's `x`. In the loop, replace that array with each layer's output and append the layer's weights to a list.",
            "`+=` は呼び出し側の `x` を書き換えるので、和は新しい配列として作ります。ループでは、その配列を各層の出力で置き換え、重みをリストに追加していきます。",
        ),
    ],
    mistakes=[
        *STACK_MISTAKES,
        Mistake(
            "mask-unused",
            {"n_heads, mask)": "n_heads)"},
            near=LAYER_LINE,
            en=(
                "the mask does not reach the layers",
                "Every word attends to every position, so padding leaks into the real words.",
                "Pass `mask` to each layer.",
            ),
            ja=(
                "マスクが層に渡されていません",
                "どの単語もすべての位置に注目するので、パディングの値が本物の単語に混ざります。",
                "`mask` を各層に渡してください。",
            ),
        ),
        Mistake(
            "mask-in-first-layer-only",
            {"n_heads, mask)": "n_heads, None if maps else mask)"},
            near=(r"coder_layer(?!.*mask)", r"mask.*(if|none)", LAYER_LINE),
            en=(
                "only the first layer gets the mask",
                "The padded rows are still there after the first layer, so the next one would read them.",
                "Pass the same `mask` to every layer.",
            ),
            ja=(
                "マスクが最初の層にしか渡されていません",
                "パディングの行は最初の層を通った後も残っているので、次の層がそれを読んでしまいます。",
                "すべての層に同じ `mask` を渡してください。",
            ),
        ),
        Mistake(
            "residual-around-layer",
            {
                "state, weights = ": "change, weights = ",
                "        maps.append": "        state = state + change\n        maps.append",
            },
            near=(r"^\s{8,}.*\+", LAYER_LINE),
            en=(
                "each layer's input is added to its output",
                "The residual connections are inside `encoder_layer` already, so this adds the input a second time.",
                "Pass each layer's output on as it is.",
            ),
            ja=(
                "各層の出力に、その層の入力を足しています",
                "残差接続はすでに `encoder_layer` の中にあるので、入力を二重に足すことになります。",
                "各層の出力は、そのまま次へ渡してください。",
            ),
        ),
    ],
)
