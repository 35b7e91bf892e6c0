from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import position_waves
import torch
from stack_mistakes import INPUT, LAYER_LINE, LOOP_LINE, STACK_MISTAKES
from torch_layers import decoder_params, padding, run_decoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor,
    memory: torch.Tensor,
    layers: Sequence[Mapping[str, Any]],
    n_heads: int,
    memory_mask: torch.Tensor | None = None,
) -> torch.Tensor:
    x = x + position_waves.encode(torch.arange(x.shape[-2]), x.shape[-1])
    for params in layers:
        x = run_decoder_layer(x, memory, params, n_heads, memory_mask)
    return x


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, source: int, depth: int, n_heads: int, d_ff: int = 5, **options: Any) -> Case:
        *batch, _, d = shape
        layers = [decoder_params(draw, d, d_ff) for _ in range(depth)]
        return Case(draw.normal(*shape), draw.normal(*batch, source, d), layers, n_heads, **options)

    yield Group.random(
        case(3, 4, source=3, depth=2, n_heads=2),
        case(4, 4, 4, source=4, depth=2, n_heads=4, d_ff=4),
        case(1, 4, 6, source=5, depth=3, n_heads=2),  # one sentence: `len(x)` positions broadcast
        case(2, 1, 4, 6, source=5, depth=1, n_heads=3),
    )
    yield Group(
        Text("With `memory_mask`", "`memory_mask` があるとき"),
        case(3, 4, source=3, depth=2, n_heads=1, memory_mask=draw.mask(3, 3)),
        case(2, 3, 4, source=5, depth=2, n_heads=2, memory_mask=padding(draw, 2, 5)),
        weight=1.5,
    )
    x, memory, layers = draw.normal(4, 4), draw.normal(4, 4), [decoder_params(draw, 4, 5) for _ in range(2)]
    yield Group(
        Text("The future does not leak", "未来の情報が漏れない"),
        Case(x, memory, layers, 2).agrees_with(Case(x[:2], memory, layers, 2), mine=np.s_[:2]),
        weight=0.5,
    )
    yield Group(
        Text("Padding in `memory` has no effect", "`memory` のパディングは結果に影響しない"),
        Case(x, memory, layers, 2, memory_mask=np.arange(4)[None] < 3).agrees_with(Case(x, memory[:3], layers, 2)),
        weight=0.5,
    )


MEMORY_WITH_POSITIONS = "memory + positional_encoding(memory.shape[-2], width), params"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "This is your `encoder` with another layer inside, and without the list of weights.",
            "`encoder` とほぼ同じです。違うのは、中で使う層と、重みのリストを作らないことです。",
        ),
        Text(
            "Only `x` gets positions, and only `x` changes from layer to layer. Every layer reads the same `memory`.",
            "位置エンコーディングを足すのも、層ごとに更新されるのも `x` だけです。どの層も同じ `memory` を読みます。",
        ),
        Text(
            "`decoder_layer` returns one array, not a pair, and makes its own causal mask. It still needs `memory_mask` from you.",
            "`decoder_layer` の戻り値はタプルではなく配列 1 つで、因果マスクは層の中で作られます。`memory_mask` は渡す必要があります。",
        ),
    ],
    mistakes=[
        *STACK_MISTAKES,
        Mistake(
            "memory-mask-unused",
            {"n_heads, memory_mask)": "n_heads)"},
            near=LAYER_LINE,
            en=(
                "`memory_mask` does not reach the layers",
                "The decoder then reads the source's padding as if it were words, and its output depends on how much padding there is.",
                "Pass `memory_mask` to each layer.",
            ),
            ja=(
                "`memory_mask` が層に渡されていません",
                "デコーダが入力文のパディングを単語と同じように読んでしまい、パディングの量で出力が変わります。",
                "`memory_mask` を各層に渡してください。",
            ),
        ),
        Mistake(
            "causal-memory-mask",
            {"n_heads, memory_mask)": "n_heads, causal_mask(length))"},
            near=(r"coder_layer.*causal", r"causal|tril", LAYER_LINE),
            en=(
                "the layers get a causal mask as their `memory_mask`",
                "That argument masks the source, all of which may be read. Each layer hides the target's future by itself.",
                "Pass on the `memory_mask` that you were given.",
            ),
            ja=(
                "層の `memory_mask` に因果マスクを渡しています",
                "この引数は入力文に対するマスクで、入力文は最後まで読んでかまいません。出力文の未来は、各層が自分で隠します。",
                "受け取った `memory_mask` をそのまま渡してください。",
            ),
        ),
        Mistake(
            "positions-in-memory",
            [{"memory, params": MEMORY_WITH_POSITIONS}, {INPUT: "x", "memory, params": MEMORY_WITH_POSITIONS}],
            near=(r"memory\s*\+|\+\s*memory", r"^\s*\w+\s*=\s*\w+\(memory\)", r"positional_encoding"),
            en=(
                "the positional encoding is added to `memory`",
                "The source got its positions when it went into the encoder. `memory` is the encoder's finished output.",
                "Add the encoding to `x` only.",
            ),
            ja=(
                "`memory` に位置エンコーディングを足しています",
                "入力文の位置の情報は、エンコーダに入る時点ですでに足されています。`memory` はエンコーダの完成した出力です。",
                "位置エンコーディングは `x` にだけ足してください。",
            ),
        ),
        Mistake(
            "memory-not-passed",
            [{"state, memory,": "state, state,"}, {"state, memory,": "memory, state,"}],
            near=LAYER_LINE,
            en=(
                "the layers do not get `memory` as the sequence to consult",
                "A layer's first argument is the target so far, and its second is the source. With equal lengths, mixing them up raises no error.",
                "Pass the running array first and the unchanged `memory` second.",
            ),
            ja=(
                "層が参照する系列として `memory` が渡されていません",
                "層の第 1 引数はそこまでの出力文、第 2 引数は入力文です。長さが同じだと、取り違えてもエラーになりません。",
                "第 1 引数に途中の状態を、第 2 引数に `memory` をそのまま渡してください。",
            ),
        ),
        Mistake(
            "residual-around-layer",
            {"= decoder_layer(": "= state + decoder_layer("},
            near=(r"^\s{8,}.*\+", LAYER_LINE),
            en=(
                "each layer's input is added to its output",
                "The residual connections are inside `decoder_layer` already, so this adds the input a second time.",
                "Pass each layer's output on as it is.",
            ),
            ja=(
                "各層の出力に、その層の入力を足しています",
                "残差接続はすでに `decoder_layer` の中にあるので、入力を二重に足すことになります。",
                "各層の出力は、そのまま次へ渡してください。",
            ),
        ),
        Mistake(
            "layers-skipped",
            [{"in layers:": "in layers[:1]:"}, {"in layers:": "in layers[:-1]:"}, {"in layers:": "in layers[1:]:"}],
            near=(r"^\s{8,}return", LOOP_LINE, LAYER_LINE),
            en=(
                "not all of the layers are run",
                "The input has to pass through every item of `layers`. A `return` inside the loop, or a range that is too short, leaves some out.",
                "Loop over the whole list, and return after the loop.",
            ),
            ja=(
                "実行されていない層があります",
                "入力は `layers` のすべての層を通る必要があります。`return` がループの中にあったり、範囲が短かったりすると、一部の層が抜けます。",
                "リスト全体をループし、ループの後で結果を返してください。",
            ),
        ),
    ],
)
