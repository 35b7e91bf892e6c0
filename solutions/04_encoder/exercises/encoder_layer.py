from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch_layers import encoder_params, padding, run_encoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor, params: Mapping[str, Any], n_heads: int, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    return run_encoder_layer(x, params, n_heads, mask)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, n_heads: int, d_ff: int = 7, **options: Any) -> Case:
        return Case(draw.normal(*shape), encoder_params(draw, shape[-1], d_ff), n_heads, **options)

    length = draw.integer(4, 5)
    yield Group.random(
        case(3, 4, n_heads=2),
        case(length, 6, n_heads=1),
        case(4, 4, 4, n_heads=4, d_ff=4),
        case(2, length, 6, n_heads=3),
        case(1, 3, length, 6, n_heads=2),
    )
    yield Group(
        Text("With a mask", "マスクがあるとき"),
        case(3, 4, n_heads=2, mask=draw.mask(3, 3)),
        case(2, 3, 4, n_heads=2, mask=padding(draw, 2, 3)),  # batch = heads
        case(3, length, 6, n_heads=2, mask=draw.mask(length, length)),
        case(2, 2, 3, 4, n_heads=2, mask=draw.mask(2, 2, 3, 3)),
        weight=2,
    )
    x, params = draw.normal(5, 4), encoder_params(draw, 4, 6)
    yield Group(
        Text("Padding has no effect", "パディングは結果に影響しない"),
        Case(x, params, 2, mask=np.arange(5)[None] < 3).agrees_with(Case(x[:3], params, 2), mine=np.s_[:3], part=0),
        weight=0.5,
    )
    yield Group(
        Text("Reordering the words reorders the output", "単語を並べ替えると出力も同じ順に並べ替わる"),
        Case(x[::-1].copy(), params, 2).agrees_with(Case(x, params, 2), theirs=np.s_[::-1], part=0),
        weight=0.5,
    )


FIRST = 'layer_norm(x + attended, **params["norm1"])'
SECOND = 'layer_norm(mixed + fed, **params["norm2"])'
ATTENTION_LINE = r"multi_head_attention"
FEED_LINE = r"feed_forward"
NORM_LINE = r"layer_norm"
FIRST_LINE = (r"layer_norm\(.*(norm|\bn|\bg|gamma|ln)_?1", NORM_LINE, ATTENTION_LINE)
SECOND_LINE = (r"layer_norm\(.*(norm|\bn|\bg|gamma|ln)_?2", r"layer_norm.*feed_forward", FEED_LINE)

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "You have all the parts already. The layer is the same pattern twice: run a sublayer, add its input, normalise.",
            "部品はすべてそろっています。この層は「サブレイヤーを通す、その入力を足す、正規化する」という同じパターンの 2 回の繰り返しです。",
        ),
        Text(
            "In self-attention the same array supplies the queries and the keys and values. `multi_head_attention` returns two things, and it needs the mask.",
            "Self-Attention では、クエリにもキーとバリューにも同じ配列を渡します。`multi_head_attention` の戻り値は 2 つで、マスクを渡す必要もあります。",
        ),
        Text(
            "Give the result of the first norm a name. It is used twice: as the input of the feed-forward network, and as what is added to that network's output.",
            "1 つ目の正規化の結果に名前を付けましょう。この値は、フィードフォワード層への入力と、その出力に足す値の 2 か所で使います。",
        ),
    ],
    mistakes=[
        Mistake(
            "mask-unused",
            {"n_heads, mask)": "n_heads)"},
            near=ATTENTION_LINE,
            en=(
                "the mask does not reach the attention",
                "Every word attends to every position, so padding leaks into the real words.",
                "Pass `mask` on to `multi_head_attention`.",
            ),
            ja=(
                "マスクが Attention に渡されていません",
                "どの単語もすべての位置に注目するので、パディングの値が本物の単語に混ざります。",
                "`mask` を `multi_head_attention` に渡してください。",
            ),
        ),
        Mistake(
            "causal-mask",
            [
                {"n_heads, mask)": "n_heads, np.tri(x.shape[-2], dtype=bool))"},
                {"n_heads, mask)": "n_heads, np.tri(x.shape[-2], dtype=bool) if mask is None else mask)"},
            ],
            near=(r"causal|tril", ATTENTION_LINE),
            en=(
                "the attention is causal although nobody asked for it",
                "An encoder reads the whole sentence, so a word may look at later words too. Hiding the future is the decoder's job.",
                "Use the given `mask` as it is, also when it is `None`.",
            ),
            ja=(
                "指定されていないのに、因果マスクを使っています",
                "エンコーダは文全体を読むので、後ろの単語を見てもかまいません。未来を隠すのはデコーダの役目です。",
                "渡された `mask` を、`None` のときも含めてそのまま使ってください。",
            ),
        ),
        Mistake(
            "no-attention-residual",
            [{"x + attended": "attended"}, {"x + attended": "2 * attended"}],
            near=FIRST_LINE,
            en=(
                "the attention has no residual connection",
                "Its output replaces the words instead of being added to them. Each word becomes an average of the sentence and loses what was its own.",
                "Keep the attention's output under a name of its own, and add the layer's input to it before the first norm.",
            ),
            ja=(
                "Attention に残差接続がありません",
                "Attention の出力を単語に足さず、単語と置き換えています。各単語が文全体の平均のようになり、その単語自身の情報が失われます。",
                "Attention の出力は入力とは別の変数に入れ、1 つ目の正規化の前に層の入力を足してください。",
            ),
        ),
        Mistake(
            "no-feed-forward-residual",
            [{"mixed + fed": "fed"}, {"mixed + fed": "2 * fed"}],
            near=SECOND_LINE,
            en=(
                "the feed-forward network has no residual connection",
                "Each sublayer only adds a correction to its input. Without the addition, everything has to survive the trip through the network.",
                "Keep the network's output under a name of its own, and add its input to it before the second norm.",
            ),
            ja=(
                "フィードフォワード層に残差接続がありません",
                "サブレイヤーは、入力に補正を足すだけのものです。この足し算がないと、すべての情報がネットワークの中を通り抜けなければなりません。",
                "フィードフォワード層の出力は入力とは別の変数に入れ、2 つ目の正規化の前にその入力を足してください。",
            ),
        ),
        Mistake(
            "second-residual-source",
            [{"mixed + fed": "x + fed"}, {"mixed + fed": "attended + fed"}, {"mixed + fed": "(x + attended) + fed"}],
            near=SECOND_LINE,
            en=(
                "the second residual connection starts from the wrong array",
                "A residual connection goes around one sublayer, so it adds that sublayer's own input. Yours adds something from before the first norm.",
                "Add the result of the first norm to the feed-forward output.",
            ),
            ja=(
                "2 つ目の残差接続で足す配列が違います",
                "残差接続は 1 つのサブレイヤーを迂回するものなので、足すのはそのサブレイヤー自身の入力です。この解答は、1 つ目の正規化より前の値を足しています。",
                "フィードフォワード層の出力には、1 つ目の正規化の結果を足してください。",
            ),
        ),
        Mistake(
            "feed-forward-input",
            [{"feed_forward(mixed": f"feed_forward({source}"} for source in ("x", "attended", "x + attended")],
            near=FEED_LINE,
            en=(
                "the feed-forward network gets the wrong input",
                "The sublayers run one after the other: the second works on the finished result of the first, after its addition and its norm.",
                "Give it the result of the first norm.",
            ),
            ja=(
                "フィードフォワード層への入力が違います",
                "サブレイヤーは順番に実行します。2 つ目が受け取るのは、1 つ目の足し算と正規化まで終えた結果です。",
                "1 つ目の正規化の結果を渡してください。",
            ),
        ),
        Mistake(
            "pre-norm",
            {
                "attention(x, x,": 'attention(*[layer_norm(x, **params["norm1"])] * 2,',
                FIRST: "x + attended",
                "feed_forward(mixed": 'feed_forward(layer_norm(mixed, **params["norm2"])',
                SECOND: "mixed + fed",
            },
            near=NORM_LINE,
            en=(
                "the norms come before the sublayers (pre-norm)",
                "GPT-2 and many later models are built that way, but it is a different function. This layer is the original post-norm one.",
                "Run the sublayer, add its input, and normalise the sum.",
            ),
            ja=(
                "サブレイヤーの前で正規化しています(Pre-Norm)",
                "GPT-2 以降の多くのモデルはその構成ですが、関数としては別物です。ここで作るのは、元の論文の Post-Norm の層です。",
                "サブレイヤーを通し、その入力を足してから、和を正規化してください。",
            ),
        ),
        Mistake(
            "norm-before-add",
            [
                {"layer_norm(x + ": "x + layer_norm(", "layer_norm(mixed + ": "mixed + layer_norm("},
                {"layer_norm(x + ": "x + layer_norm("},
                {"layer_norm(mixed + ": "mixed + layer_norm("},
            ],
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
            [{FIRST: "x + attended"}, {SECOND: "mixed + fed"}, {FIRST: "x + attended", SECOND: "mixed + fed"}],
            near=(r"^(?!.*layer_norm).*\+", r"return"),
            en=(
                "a residual sum is passed on without being normalised",
                "Each of the two additions is followed by a LayerNorm of its own, which keeps the vectors at a steady size.",
                "Normalise the first sum with `norm1` and the second with `norm2`, and go on with those results.",
            ),
            ja=(
                "残差接続の和が、正規化されないまま先へ渡されています",
                "2 回の足し算の後には、それぞれ専用の LayerNorm が続き、ベクトルの大きさを一定に保ちます。",
                "1 つ目の和は `norm1`、2 つ目の和は `norm2` で正規化し、その結果を使ってください。",
            ),
        ),
        Mistake(
            "wrong-norm-parameters",
            [
                {'"norm2"': '"norm1"'},
                {'"norm1"': '"norm2"'},
                {
                    'attended, **params["norm1"]': 'attended, **params["norm2"]',
                    'fed, **params["norm2"]': 'fed, **params["norm1"]',
                },
            ],
            near=(
                r"layer_norm.*(feed_forward|\bff|\bfed|\bf\b|dense).*norm1",
                r"layer_norm.*norm2",
                r"return.*layer_norm",
                FEED_LINE,
            ),
            en=(
                "a LayerNorm uses the other one's parameters",
                "The two norms do the same computation, but each has its own learned `gamma` and `beta`.",
                "Use `norm1` after the attention and `norm2` after the feed-forward network.",
            ),
            ja=(
                "LayerNorm に、もう一方のパラメータを渡しています",
                "2 つの LayerNorm は計算こそ同じですが、学習される `gamma` と `beta` は別々です。",
                "Attention の後には `norm1` を、フィードフォワード層の後には `norm2` を使ってください。",
            ),
        ),
        Mistake(
            "gamma-beta-swapped",
            {
                f'**params["{name}"]': f'params["{name}"]["beta"], params["{name}"]["gamma"]'
                for name in ("norm1", "norm2")
            },
            near=(r"beta.*gamma", NORM_LINE),
            en=(
                "`gamma` and `beta` are passed to `layer_norm` in the wrong order",
                "Both have the shape `(d,)`, so nothing fails, but the shift is used as the scale and the scale as the shift.",
                "Pass `gamma` first, or pass both by keyword.",
            ),
            ja=(
                "`layer_norm` に `gamma` と `beta` を逆の順で渡しています",
                "どちらも形状が `(d,)` なのでエラーにはなりませんが、足すはずの値が掛けられ、掛けるはずの値が足されます。",
                "`gamma` を先に渡すか、キーワード引数で渡してください。",
            ),
        ),
        Mistake(
            "no-feed-forward",
            [{SECOND: "mixed"}, {"mixed + fed": "mixed"}],
            near=(FEED_LINE, r"return"),
            en=(
                "the feed-forward network has no effect on the output",
                "Attention moves information between words. The second sublayer then works on what each word has gathered, and that half of the layer is missing.",
                "Add the network's output to its input, normalise, and return that.",
            ),
            ja=(
                "フィードフォワード層の結果が出力に反映されていません",
                "Attention は単語の間で情報をやり取りし、2 つ目のサブレイヤーは各単語が集めた情報を加工します。その後半が抜けています。",
                "フィードフォワード層の出力にその入力を足し、正規化したものを返してください。",
            ),
        ),
        Mistake(
            "weights-averaged",
            {"return output, weights": "return output, weights.mean(axis=-3)"},
            near=(r"mean", r"return"),
            en=(
                "the weights are averaged over the heads",
                "The output is right, but what each head looks at can no longer be seen.",
                "Return the weights as `multi_head_attention` gives them.",
            ),
            ja=(
                "重みをヘッドについて平均しています",
                "出力は合っていますが、各ヘッドがどこを見ているかが分からなくなります。",
                "`multi_head_attention` が返した重みをそのまま返してください。",
            ),
        ),
    ],
)
