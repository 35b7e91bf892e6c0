from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch_layers import decoder_params, padding, run_decoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor,
    memory: torch.Tensor,
    params: Mapping[str, Any],
    n_heads: int,
    memory_mask: torch.Tensor | None = None,
) -> torch.Tensor:
    return run_decoder_layer(x, memory, params, n_heads, memory_mask)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, source: int, n_heads: int, d_ff: int = 7, **options: Any) -> Case:
        *batch, _, d = shape
        return Case(
            draw.normal(*shape), draw.normal(*batch, source, d), decoder_params(draw, d, d_ff), n_heads, **options
        )

    yield Group.random(
        case(3, 4, source=3, n_heads=2),  # equal lengths: a mask or an input in the wrong place raises nothing
        case(4, 4, 4, source=4, n_heads=4, d_ff=4),
        case(1, 4, 6, source=3, n_heads=2),  # one sentence: a causal mask of size `len(x)` broadcasts
        case(2, 1, 4, 6, source=5, n_heads=3),
    )
    yield Group(
        Text("With `memory_mask`", "`memory_mask` があるとき"),
        case(3, 4, source=3, n_heads=1, memory_mask=draw.mask(3, 3)),
        case(2, 3, 4, source=3, n_heads=2, memory_mask=padding(draw, 2, 3)),  # batch = heads
        case(3, 4, 6, source=5, n_heads=2, memory_mask=padding(draw, 3, 5)),
        weight=2,
    )
    x, memory, params = draw.normal(4, 4), draw.normal(4, 4), decoder_params(draw, 4, 6)
    other_ending = np.concatenate([x[:2], draw.normal(2, 4)])
    yield Group(
        Text("The future does not leak", "未来の情報が漏れない"),
        Case(x, memory, params, 2).agrees_with(Case(other_ending, memory, params, 2), np.s_[:2], np.s_[:2]),
    )
    yield Group(
        Text("Padding in `memory` has no effect", "`memory` のパディングは結果に影響しない"),
        Case(x, memory, params, 2, memory_mask=np.arange(4)[None] < 3).agrees_with(Case(x, memory[:3], params, 2)),
        weight=0.5,
    )


# The array that goes into each sublayer, the sublayer's output, and the norm that follows.
STEPS = [("x", "recalled", "norm1"), ("first", "consulted", "norm2"), ("second", "fed", "norm3")]
NO_NORM = [{f'layer_norm({given} + {made}, **params["{norm}"])': f"{given} + {made}"} for given, made, norm in STEPS]
NO_ADD = [{f"{given} + {made}": made} for given, made, _ in STEPS]
ADDED_TO_ITSELF = [{f"{given} + {made}": f"2 * {made}"} for given, made, _ in STEPS]
LATE_ADD = [{f"layer_norm({given} + ": f"{given} + layer_norm("} for given, _, _ in STEPS]
TRIANGLE = "np.tri(x.shape[-2], memory.shape[-2], dtype=bool)"
SELF_LINE = (r"multi_head_attention.*self", r"multi_head_attention")
CROSS_LINE = (r"multi_head_attention.*cross", r"multi_head_attention.*memory", r"cross")
NORM_LINE = r"layer_norm"


def all_or_one(edits: list[dict[str, str]]) -> list[dict[str, str]]:
    """The same slip in all three sublayers, or in just one of them."""
    return [{old: new for edit in edits for old, new in edit.items()}, *edits]


def norm_line(number: int) -> str:
    return rf"layer_norm\(.*(norm|\bn|\bg|gamma|ln)_?{number}"


exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Start from your encoder layer. The decoder layer has the same pattern three times, and the middle sublayer is the new one.",
            "エンコーダ層から出発しましょう。デコーダ層は同じパターンの 3 回の繰り返しで、新しいのは真ん中のサブレイヤーです。",
        ),
        Text(
            "For each of the two attentions, write down four things: where the queries come from, where the keys and values come from, which parameters, and which mask.",
            "2 つの Attention のそれぞれについて、クエリの元、キーとバリューの元、使うパラメータ、使うマスクの 4 点を書き出してみましょう。",
        ),
        Text(
            "Build the causal mask from the length of `x`, its second axis from the end. The cross-attention's queries are the result of the first norm, and only that attention gets `memory` and `memory_mask`.",
            "因果マスクは `x` の系列長(後ろから 2 番目の軸)から作ります。Cross-Attention のクエリは 1 つ目の正規化の結果で、`memory` と `memory_mask` を使うのはこの Attention だけです。",
        ),
    ],
    mistakes=[
        Mistake(
            "not-causal",
            {"n_heads, causal)": "n_heads)"},
            near=SELF_LINE,
            en=(
                "the self-attention is not causal",
                "Each position can see the words after it, including the very word it has to predict. In training the model would just copy it.",
                "Build a causal mask for the length of `x`, and pass it to the self-attention.",
            ),
            ja=(
                "Self-Attention に因果マスクがかかっていません",
                "各位置から後ろの単語が、予測すべき単語も含めて見えています。これで学習すると、モデルは答えを写すだけになります。",
                "`x` の系列長に合わせた因果マスクを作り、Self-Attention に渡してください。",
            ),
        ),
        Mistake(
            "wrong-triangle",
            [
                {"= causal_mask(": "= ~causal_mask("},
                {"shape[-2])": "shape[-2]).T"},
                {"causal_mask(x.shape[-2])": "np.tri(x.shape[-2], k=1, dtype=bool)"},
            ],
            near=(r"tri[ul]?\(|~", r"causal_mask", *SELF_LINE),
            en=(
                "the self-attention's mask lets later words through",
                'In our masks True means "may attend", so a causal mask is True on and below the diagonal and nowhere else. PyTorch\'s layers use the opposite convention.',
                "Use your `causal_mask` as it is.",
            ),
            ja=(
                "Self-Attention のマスクが、後ろの単語を通しています",
                "この教材のマスクは True が「参照してよい」なので、因果マスクは対角線とその下だけが True です。PyTorch の層では意味が逆になります。",
                "自分の `causal_mask` の結果をそのまま使ってください。",
            ),
        ),
        Mistake(
            "memory-mask-unused",
            {"n_heads, memory_mask)": "n_heads)"},
            near=CROSS_LINE,
            en=(
                "`memory_mask` does not reach the cross-attention",
                "The decoder then reads the source's padding as if it were words, and its output depends on how much padding there is.",
                "Pass `memory_mask` to the attention over `memory`.",
            ),
            ja=(
                "`memory_mask` が Cross-Attention に渡されていません",
                "デコーダが入力文のパディングを単語と同じように読んでしまい、パディングの量で出力が変わります。",
                "`memory` に対する Attention に `memory_mask` を渡してください。",
            ),
        ),
        Mistake(
            "memory-mask-in-self-attention",
            [
                {"n_heads, memory_mask)": "n_heads, mask=causal)", "n_heads, causal)": "n_heads, memory_mask)"},
                {"n_heads, causal)": "n_heads, mask=memory_mask)"},
            ],
            near=SELF_LINE,
            en=(
                "the self-attention gets `memory_mask` in place of the causal mask",
                "`memory_mask` says which source words are real, and nothing about the target. So the target's future is not hidden.",
                "The causal mask goes to the self-attention, and `memory_mask` to the cross-attention.",
            ),
            ja=(
                "Self-Attention に、因果マスクではなく `memory_mask` を渡しています",
                "`memory_mask` は入力文のどの単語が本物かを表すもので、出力文とは関係ありません。そのため、出力文の未来が隠されていません。",
                "Self-Attention には因果マスクを、Cross-Attention には `memory_mask` を渡してください。",
            ),
        ),
        Mistake(
            "causal-cross-attention",
            [
                {"n_heads, memory_mask)": f"n_heads, mask={mask})"}
                for causal in ("causal", TRIANGLE)
                for mask in (
                    causal,
                    f"{causal} if memory_mask is None else memory_mask",
                    f"{causal} if memory_mask is None else {causal} & memory_mask",
                )
            ],
            near=CROSS_LINE,
            en=(
                "the cross-attention uses a causal mask",
                "The source is known in full from the start, and the first word of a translation may depend on the last word of the source. Only the target's future is secret.",
                "Give the cross-attention `memory_mask` and nothing else.",
            ),
            ja=(
                "Cross-Attention に因果マスクを使っています",
                "入力文は最初からすべて分かっていますし、訳文の最初の単語が入力文の最後の単語で決まることもあります。隠すのは出力文の未来だけです。",
                "Cross-Attention には `memory_mask` だけを渡してください。",
            ),
        ),
        Mistake(
            "memory-unused",
            [
                {"(first, memory,": "(first, first,"},
                {"(first, memory,": "(first, x,"},
                {"first + consulted": "first"},
                {'layer_norm(first + consulted, **params["norm2"])': "first"},
            ],
            near=CROSS_LINE,
            en=(
                "`memory` has no effect on the output",
                "The cross-attention is the decoder's only view of the source. Without it, every source sentence gets the same translation.",
                "Take the second attention's keys and values from `memory`, and add its output to the running result.",
            ),
            ja=(
                "`memory` が出力に反映されていません",
                "デコーダが入力文を見る手段は Cross-Attention だけです。これがないと、どんな入力文にも同じ訳を返してしまいます。",
                "2 つ目の Attention のキーとバリューを `memory` から作り、その出力を途中の結果に足してください。",
            ),
        ),
        Mistake(
            "queries-from-memory",
            [{"(first, memory,": "(memory, first,"}, {"(first, memory,": "(memory, memory,"}],
            near=CROSS_LINE,
            en=(
                "the cross-attention's queries come from `memory`",
                "Attention gives one row for each query, so you get a row for each source word where each target word needs one. With equal lengths that raises no error.",
                "The target asks and the source answers: queries from the decoder, keys and values from `memory`.",
            ),
            ja=(
                "Cross-Attention のクエリを `memory` から作っています",
                "Attention の出力はクエリ 1 つにつき 1 行なので、出力文の単語ごとに必要な行が、入力文の単語ごとにできてしまいます。長さが同じだとエラーにもなりません。",
                "問い合わせるのは出力文、答えるのは入力文です。クエリはデコーダ側から、キーとバリューは `memory` から作ります。",
            ),
        ),
        Mistake(
            "cross-attention-queries",
            [{"attention(first,": f"attention({source},"} for source in ("x", "recalled", "x + recalled")],
            near=CROSS_LINE,
            en=(
                "the cross-attention's queries are not the result of the first sublayer",
                "They are taken from before its norm. The sublayers run one after the other, so that a word knows what has been written so far when it consults the source.",
                "Use the result of the first norm as the queries' input.",
            ),
            ja=(
                "Cross-Attention のクエリが、1 つ目のサブレイヤーの結果になっていません",
                "1 つ目の正規化より前の値を使っています。サブレイヤーを順番に実行するからこそ、各単語はそこまでの出力を踏まえて入力文を参照できます。",
                "クエリの元には、1 つ目の正規化の結果を使ってください。",
            ),
        ),
        Mistake(
            "wrong-attention-parameters",
            [
                {'"cross_attn"': '"self_attn"'},
                {'"self_attn"': '"cross_attn"'},
                {
                    'x, params["self_attn"]': 'x, params["cross_attn"]',
                    'memory, params["cross_attn"]': 'memory, params["self_attn"]',
                },
            ],
            near=(r"memory\b.*self_attn", r"cross_attn", r"self_attn"),
            en=(
                "an attention uses the other one's weights",
                "Looking back over the target and consulting the source are different jobs, and each has its own four matrices.",
                "Use `self_attn` for the first attention and `cross_attn` for the second.",
            ),
            ja=(
                "Attention に、もう一方の重みを渡しています",
                "出力文を振り返ることと入力文を参照することは別の仕事で、それぞれに専用の 4 つの行列があります。",
                "1 つ目の Attention には `self_attn` を、2 つ目には `cross_attn` を使ってください。",
            ),
        ),
        Mistake(
            "residual-missing",
            [*all_or_one(NO_ADD), *all_or_one(ADDED_TO_ITSELF)],
            near=(r"\b(\w+)\s*\+\s*\1\b", r"layer_norm\([^+]*$", NORM_LINE),
            en=(
                "a residual connection is missing",
                "A sublayer's output replaces its input instead of being added to it, so what the word knew before is lost.",
                "In all three sublayers, keep the output under a name of its own and add the input to it before the norm.",
            ),
            ja=(
                "残差接続が抜けています",
                "サブレイヤーの出力を入力に足さず、入力と置き換えています。そのため、単語がそれまでに持っていた情報が失われます。",
                "3 つのサブレイヤーすべてで、出力を入力とは別の変数に入れ、正規化の前に入力を足してください。",
            ),
        ),
        Mistake(
            "second-residual-source",
            [
                {"first + consulted": "x + consulted"},
                {"first + consulted": "memory + consulted"},
                {"first + consulted": "x + consulted", "second + fed": "x + fed"},
            ],
            near=(norm_line(2), *CROSS_LINE),
            en=(
                "the residual connection of the cross-attention starts from the wrong array",
                "A residual connection goes around one sublayer and adds that sublayer's own input. Adding the layer's input, or the source, bypasses the work of the self-attention.",
                "After each sublayer, add the result of the norm just before it.",
            ),
            ja=(
                "Cross-Attention の残差接続で足す配列が違います",
                "残差接続は 1 つのサブレイヤーを迂回し、そのサブレイヤー自身の入力を足すものです。層全体の入力や入力文を足すと、Self-Attention の結果が引き継がれません。",
                "各サブレイヤーの出力には、その直前の正規化の結果を足してください。",
            ),
        ),
        Mistake(
            "feed-forward-wiring",
            [
                {"second + fed": "x + fed"},
                {"second + fed": "first + fed"},
                *({"feed_forward(second": f"feed_forward({source}"} for source in ("x", "first", "consulted")),
            ],
            near=(r"layer_norm.*feed_forward", r"feed_forward\(\s*(x|\w*1)\s*,", norm_line(3), r"feed_forward"),
            en=(
                "the feed-forward sublayer uses an array from too early in the layer",
                "Either the network's input or what is added to its output dates from before the second norm, so part of the work so far is skipped.",
                "Use the result of the second norm for both.",
            ),
            ja=(
                "フィードフォワードのサブレイヤーで、前の段階の配列を使っています",
                "ネットワークへの入力か、その出力に足す値が、2 つ目の正規化より前のものになっています。そこまでの計算の一部が飛ばされてしまいます。",
                "どちらにも、2 つ目の正規化の結果を使ってください。",
            ),
        ),
        Mistake(
            "pre-norm",
            {
                **all_or_one(NO_NORM)[0],
                "attention(x, x,": 'attention(*[layer_norm(x, **params["norm1"])] * 2,',
                "attention(first,": 'attention(layer_norm(first, **params["norm2"]),',
                "feed_forward(second": 'feed_forward(layer_norm(second, **params["norm3"])',
            },
            near=NORM_LINE,
            en=(
                "the norms come before the sublayers (pre-norm)",
                "GPT-2 and many later models are built that way, but it is a different function. This layer is post-norm, like your encoder layer.",
                "Run the sublayer, add its input, and normalise the sum.",
            ),
            ja=(
                "サブレイヤーの前で正規化しています(Pre-Norm)",
                "GPT-2 以降の多くのモデルはその構成ですが、関数としては別物です。この層は、エンコーダ層と同じ Post-Norm です。",
                "サブレイヤーを通し、その入力を足してから、和を正規化してください。",
            ),
        ),
        Mistake(
            "norm-before-add",
            all_or_one(LATE_ADD),
            near=(r"\+=?\s*layer_norm|layer_norm\(.*\)\s*\+", NORM_LINE),
            en=(
                "a sublayer's output is normalised before its input is added",
                "The sum is then not normalised, and can grow from layer to layer.",
                "Add first, and normalise the sum.",
            ),
            ja=(
                "入力を足す前に、サブレイヤーの出力を正規化しています",
                "これでは和が正規化されないので、層を重ねるごとに値が大きくなりえます。",
                "先に足し、その和を正規化してください。",
            ),
        ),
        Mistake(
            "norm-missing",
            all_or_one(NO_NORM),
            near=(r"^(?!.*layer_norm).*\+", r"return"),
            en=(
                "a residual sum is passed on without being normalised",
                "Each of the three additions is followed by a LayerNorm of its own, which keeps the vectors at a steady size.",
                "Normalise the sums with `norm1`, `norm2` and `norm3`, and go on with those results.",
            ),
            ja=(
                "残差接続の和が、正規化されないまま先へ渡されています",
                "3 回の足し算の後には、それぞれ専用の LayerNorm が続き、ベクトルの大きさを一定に保ちます。",
                "3 つの和を順に `norm1`, `norm2`, `norm3` で正規化し、その結果を使ってください。",
            ),
        ),
        Mistake(
            "norm-reused",
            [
                {'"norm3"': '"norm2"'},
                {'"norm3"': '"norm1"'},
                {'"norm2"': '"norm1"'},
                {'"norm2"': '"norm1"', '"norm3"': '"norm1"'},
            ],
            near=(
                r"layer_norm.*(feed_forward|\bff|\bfed|\bf\b|dense).*(norm|\bn)[12]",
                r"layer_norm.*cross.*(norm|\bn)1",
                r"return.*layer_norm",
                r"feed_forward",
            ),
            en=(
                "one LayerNorm's parameters are used more than once",
                "The decoder layer has three norms, and each has its own learned `gamma` and `beta`.",
                "Use `norm1`, `norm2` and `norm3` once each, in that order.",
            ),
            ja=(
                "同じ LayerNorm のパラメータを 2 回以上使っています",
                "デコーダ層には LayerNorm が 3 つあり、学習される `gamma` と `beta` はそれぞれ別です。",
                "`norm1`, `norm2`, `norm3` を、この順に 1 回ずつ使ってください。",
            ),
        ),
        Mistake(
            "no-feed-forward",
            [{'layer_norm(second + fed, **params["norm3"])': "second"}, {"second + fed": "second"}],
            near=(r"feed_forward", r"return"),
            en=(
                "the feed-forward network has no effect on the output",
                "The layer stops after its two attentions, so what each word has gathered is not processed.",
                "Add the network's output to its input, normalise with `norm3`, and return that.",
            ),
            ja=(
                "フィードフォワード層の結果が出力に反映されていません",
                "2 つの Attention だけで層が終わっていて、各単語が集めた情報が加工されていません。",
                "フィードフォワード層の出力にその入力を足し、`norm3` で正規化したものを返してください。",
            ),
        ),
    ],
)
