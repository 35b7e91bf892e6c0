from collections.abc import Iterator
from typing import Any

import numpy as np
import textbook
import torch
from torch.nn.functional import scaled_dot_product_attention

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake, Text


def oracle(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    # PyTorch returns no weights, but they are the output when the values are an identity matrix.
    identity = torch.eye(k.size(-2), dtype=k.dtype).expand(*k.shape[:-1], -1)
    return scaled_dot_product_attention(q, k, v, mask), scaled_dot_product_attention(q, k, identity, mask)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, tq, tk, d_v = draw.sizes(5)
    d_k = 8

    def inputs(*axes: int) -> list[Any]:
        return [draw.normal(*axes, tq, d_k), draw.normal(*axes, tk, d_k), draw.normal(*axes, tk, d_v)]

    def square(*axes: int) -> list[Any]:
        return list(draw.normal(3, *axes, 3, 3))

    example = textbook.Q, textbook.K, textbook.V
    yield Group.textbook(
        Case(*example).prints_as((None, textbook.WEIGHTS), textbook.DECIMALS),
        Case(*example, mask=textbook.MASK).prints_as((None, textbook.CAUSAL_WEIGHTS), textbook.DECIMALS),
    )
    yield Group.random(Case(*square()), Case(*inputs()), Case(*square(3)), Case(*inputs(outer, batch)), weight=2)
    yield Group.random(
        Case(*square(), mask=draw.mask(3, 3)),
        Case(*square(), mask=textbook.MASK[::-1].copy()),  # one row hides nothing
        Case(*square(3), mask=draw.mask(3, 3)),
        Case(*square(3), mask=draw.mask(3, 1, 3)),
        Case(*inputs(batch), mask=draw.mask(tq, tk)),
        Case(*inputs(batch), mask=draw.mask(batch, tq, tk)),
        Case(*inputs(outer, batch), mask=draw.mask(outer, 1, 1, tk)),
        title=Text("Random masks, against PyTorch", "ランダムなマスク(PyTorch と比較)"),
    )
    yield Group(
        Text("Rows sum to 1", "各行の和が 1 になる"),
        Case(*square()).sums_to(1, part=1),
        Case(*inputs(batch), mask=draw.mask(tq, tk)).sums_to(1, part=1),
    )
    yield Group(
        Text("A visible score of exactly 0", "見えている位置のスコアがちょうど 0"),
        Case(*example, mask=textbook.MASK.T.copy()),
        weight=0.5,
    )
    q, k, v = square()
    other_k, other_v = (np.concatenate([rows[:2], draw.normal(1, 3)]) for rows in (k, v))
    yield Group(
        Text("A hidden key does not leak", "隠したキーの情報が漏れない"),
        Case(q, k, v, mask=textbook.MASK).agrees_with(
            Case(q, other_k, other_v, mask=textbook.MASK), np.s_[:2], np.s_[:2], part=0
        ),
    )


SCORES = "attention_scores(q, k)"
FILL = "np.where(mask, scores, -np.inf)"
WEIGHTS = "weights = softmax(scores)"
OUTPUT = "weights @ v"
ROOT = "np.sqrt(q.shape[-1])"
AT_MASKING = (r"where|\[.*mask.*\]\s*[-+]?=|[-+*]=?\s*\(?[~\w\s-]*mask|mask\w*\)?\s*\*", r"inf\b|1e", r"mask")
AT_SOFTMAX = (r"softmax", r"exp\(")
AT_OUTPUT = (r"(@|\*|dot\(|matmul\(|einsum\().*\bv\b", r"return")
AT_SCALE = (r"sqrt|\*\*", r"/", r"scores")

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "There are four steps, in this order: scores, mask, softmax, weighted mean. You have already written two of them.",
            "手順は、スコア、マスク、ソフトマックス、加重平均の順に 4 つです。そのうち 2 つは、もう実装してあります。",
        ),
        Text(
            "Only when a mask is given, replace the scores at its `False` positions by `-np.inf`. Test for a mask with `is not None`, since an array is neither true nor false.",
            "マスクが渡されたときだけ、`False` の位置のスコアを `-np.inf` に置き換えます。配列はそのままでは真偽を判定できないので、マスクの有無は `is not None` で調べます。",
        ),
        Text(
            "`np.where(condition, a, b)` returns a new array with `a` where the condition holds and `b` elsewhere, and it broadcasts. After the softmax, `(..., Tq, Tk)` times `(..., Tk, d_v)` is the output.",
            "`np.where(condition, a, b)` は、条件が真の位置に `a`、それ以外に `b` を入れた新しい配列を返し、ブロードキャストもします。ソフトマックスの後、`(..., Tq, Tk)` と `(..., Tk, d_v)` の行列積が出力です。",
        ),
    ],
    divisor=Divisor(
        lambda q, k, v, mask=None: float(q.shape[-1] ** 0.5),
        part=1,
        before_softmax=True,
        near=AT_SCALE,
        en=(
            "the dot products are divided by {yours} before the softmax, where √d_k is {right}",
            "The divisor sets how sharp the weights are, and must follow the width of the queries and keys.",
            "`attention_scores` does the scaling: use its result as it is.",
        ),
        ja=(
            "ソフトマックスの前に内積を {yours} で割っていますが、√d_k は {right} です",
            "割る数によって重みの偏り方が決まります。クエリとキーの次元に合わせた数で割る必要があります。",
            "スケーリングは `attention_scores` が行います。その結果をそのまま使ってください。",
        ),
    ),
    mistakes=[
        Mistake(
            "mask-ignored",
            {FILL: "scores"},
            near=(*AT_MASKING, *AT_SOFTMAX),
            en=(
                "the mask has no effect",
                "The weights are the same as without a mask, so hidden keys are still seen. Either the mask is not used, or the masked scores never reach the softmax.",
                "Set the hidden scores to `-np.inf` and give those scores to the softmax. `np.where` returns a new array, which you have to keep.",
            ),
            ja=(
                "マスクが効いていません",
                "重みがマスクなしの場合と同じで、隠すはずのキーが見えています。マスクを使っていないか、マスク後のスコアがソフトマックスに渡っていません。",
                "隠す位置のスコアを `-np.inf` にして、そのスコアをソフトマックスに渡してください。`np.where` は新しい配列を返すので、結果を変数に受け取ります。",
            ),
        ),
        Mistake(
            "mask-inverted",
            [
                {"np.where(mask,": "np.where(~mask,"},
                {FILL: "np.where(mask, -1e9, scores)"},
                {FILL: "scores - 1e9 * mask"},
            ],
            near=AT_MASKING,
            en=(
                "the mask hides the keys that it should keep",
                "In this course `True` means that a query may attend. Your weights go to the `False` positions instead.",
                "Keep the score where the mask is `True`, and put `-np.inf` where it is `False`.",
            ),
            ja=(
                "マスクで、残すべきキーのほうを隠しています",
                "このコースの `True` は「参照してよい」です。いまは `False` の位置に重みが付いています。",
                "マスクが `True` の位置はスコアを残し、`False` の位置を `-np.inf` にしてください。",
            ),
        ),
        Mistake(
            "hidden-scores-zero",
            {FILL: "scores * mask"},
            near=(r"1e-\d", *AT_MASKING),
            en=(
                "hidden positions get a score of 0, or nearly 0, instead of `-inf`",
                "That is what multiplying by the mask does, or filling in 0 or a tiny number such as `-1e-9`. But 0 is an ordinary score: `exp(0)` is 1, so the hidden keys still get weight.",
                "Replace the hidden scores by `-np.inf`, whose `exp` is 0.",
            ),
            ja=(
                "隠す位置のスコアが、`-inf` ではなく 0(またはほぼ 0)になっています",
                "マスクを掛け算したり、0 や `-1e-9` のような微小な値で埋めたりすると、こうなります。0 は普通のスコアで、`exp(0)` は 1 なので、隠したはずのキーにも重みが付きます。",
                "隠す位置のスコアは、`exp` が 0 になる `-np.inf` に置き換えてください。",
            ),
        ),
        Mistake(
            "mask-after-softmax",
            [
                {
                    FILL: "scores",
                    WEIGHTS: f"{WEIGHTS}\n    if mask is not None: weights = np.where(mask, weights, {fill})",
                }
                for fill in ("0.0", "-np.inf", "-1e9")
            ]
            + [{FILL: "scores", " v, weights": " v, weights if mask is None else weights * mask"}],
            near=AT_MASKING,
            en=(
                "the mask is applied after the softmax",
                "By then the hidden keys have taken their share. The remaining weights do not add up to 1, and they still depend on what was hidden.",
                "Mask the scores first, then take the softmax.",
            ),
            ja=(
                "マスクをソフトマックスの後で適用しています",
                "その時点では、隠すはずのキーにもすでに重みが配分されています。残りの重みは和が 1 にならず、隠したキーの影響も受けたままです。",
                "先にスコアにマスクを適用してから、ソフトマックスを取ってください。",
            ),
        ),
        Mistake(
            "scaled-twice",
            {SCORES: f"{SCORES} / {ROOT}"},
            near=AT_SCALE,
            en=(
                "the dot products are divided by d_k in all, not by √d_k",
                "`attention_scores` already divides by √d_k. Dividing again, or dividing by d_k without the root, makes the weights too even.",
                "Divide by √d_k exactly once. The result of `attention_scores` needs no more scaling.",
            ),
            ja=(
                "内積を、√d_k ではなく結果的に d_k で割っています",
                "`attention_scores` は、すでに √d_k で割っています。もう一度割ったり、平方根を取らずに d_k で割ったりすると、重みが均等に近づきすぎます。",
                "√d_k で割るのは 1 回だけです。`attention_scores` の結果をさらに割る必要はありません。",
            ),
        ),
        Mistake(
            "softmax-over-queries",
            [{"softmax(scores)": f"softmax(scores, axis={axis})"} for axis in (-2, 0, 1)],
            near=(r"softmax", r"sum"),
            en=(
                "the softmax does not always run over the keys",
                "Each query shares out its attention among the keys, and they are the last axis of the scores. Axis `-2` is the queries, and what axes 0 and 1 are depends on the batch axes.",
                "Take the softmax along axis `-1`.",
            ),
            ja=(
                "ソフトマックスを取る軸が、キーの軸になっていない場合があります",
                "各クエリはキーに注意を配分します。キーはスコアの最後の軸です。軸 `-2` はクエリの軸で、軸 0 や 1 の意味はバッチ軸の数によって変わります。",
                "軸 `-1` に沿ってソフトマックスを取ってください。",
            ),
        ),
        Mistake(
            "mask-used-as-index",
            [{f"scores = {FILL}": f"scores[~mask] = {fill}"} for fill in ("-np.inf", "-1e9")],
            near=(r"\[.*mask.*\]\s*[-+]?=", *AT_MASKING),
            en=(
                "the mask is used as an index, and an index does not broadcast",
                "A boolean index is matched with the first axes of the scores, not the last ones. That works when the two shapes are equal. With a mask that a batch or the queries share, it fails or hides the wrong entries.",
                "Choose between the scores and `-np.inf` with `np.where`, which broadcasts.",
            ),
            ja=(
                "マスクを添字として使っていますが、添字はブロードキャストされません",
                "bool の添字は、スコアの後ろの軸ではなく先頭の軸から対応付けられます。形状が同じなら動きますが、バッチやクエリで共通のマスクでは、エラーになるか、違う位置が隠れます。",
                "ブロードキャストができる `np.where` で、スコアと `-np.inf` のどちらかを選んでください。",
            ),
        ),
        Mistake(
            "scores-mix-values",
            [{OUTPUT: "scores @ v"}, {"softmax(scores)": "scores"}],
            near=AT_OUTPUT,
            en=(
                "the values are mixed by the scores, not by their softmax",
                "Scores can be negative or `-inf` and do not add up to 1, so the output is not a weighted mean.",
                "Turn the scores into weights with `softmax`, and multiply those by `v`.",
            ),
            ja=(
                "ソフトマックスを取る前のスコアで、バリューを混ぜています",
                "スコアは負の値や `-inf` にもなり、和も 1 ではないので、出力が加重平均になりません。",
                "`softmax` でスコアを重みに変え、その重みを `v` に掛けてください。",
            ),
        ),
        Mistake(
            "hidden-scores-positive",
            [{"-np.inf": "np.inf"}, {"-np.inf": "1e9"}],
            near=(r"inf\b|1e|nan", *AT_MASKING),
            en=(
                "hidden positions get a huge positive score, or `nan`, instead of `-inf`",
                "The softmax favours large scores, so the hidden keys take all the weight. With `+inf` or `nan`, every row that hides a key becomes `nan`.",
                "Fill in minus infinity, `-np.inf`.",
            ),
            ja=(
                "隠す位置のスコアが、`-inf` ではなく巨大な正の値(または `nan`)になっています",
                "ソフトマックスは大きなスコアを優先するので、隠すはずのキーに重みが集中します。`+inf` や `nan` の場合は、キーを隠す行がすべて `nan` になります。",
                "負の無限大 `-np.inf` で埋めてください。",
            ),
        ),
        Mistake(
            "zero-times-infinity",
            {FILL: "scores + (1 - mask) * -np.inf"},
            near=(r"inf\b", *AT_MASKING),
            en=(
                "applying the mask turns every row into `nan`",
                "This happens when the mask is multiplied by infinity: 0 × ∞ is `nan`, not 0, and one `nan` spreads over its whole row in the softmax.",
                "Choose between the score and `-np.inf` with `np.where`, without multiplying.",
            ),
            ja=(
                "マスクを適用すると、すべての行が `nan` になります",
                "マスクに無限大を掛けると、こうなります。0 × ∞ は 0 ではなく `nan` で、1 つの `nan` がソフトマックスで行全体に広がります。",
                "掛け算は使わず、`np.where` でスコアと `-np.inf` のどちらかを選んでください。",
            ),
        ),
        Mistake(
            "mask-added",
            {FILL: "scores + mask"},
            near=AT_MASKING,
            en=(
                "the boolean mask is added to the scores",
                "`True` counts as 1 and `False` as 0, so the hidden keys fall behind by just 1 and still get weight.",
                "Use the mask to choose: the score where it is `True`, `-np.inf` where it is `False`.",
            ),
            ja=(
                "bool のマスクを、そのままスコアに足しています",
                "`True` は 1、`False` は 0 として足されるので、隠すはずのキーはスコアが 1 だけ不利になるにすぎず、重みが残ります。",
                "マスクは値を選ぶために使います。`True` ならスコア、`False` なら `-np.inf` です。",
            ),
        ),
        Mistake(
            "causal-mask-assumed",
            [
                {"np.where(mask,": "np.where(np.tri(scores.shape[-1], dtype=bool),"},
                {"np.where(mask,": "np.where(np.tri(*scores.shape[-2:], dtype=bool),"},
            ],
            near=(r"causal_mask|tri[lu]?\(", *AT_MASKING),
            en=(
                "a causal mask is used in place of the mask that was given",
                "A mask can hide any keys, such as the padding after a short sentence. The caller decides which.",
                "Use the `mask` argument itself.",
            ),
            ja=(
                "渡されたマスクではなく、因果マスクを使っています",
                "マスクは、短い文の後ろのパディングなど、任意のキーを隠すのに使います。どこを隠すかを決めるのは呼び出す側です。",
                "引数の `mask` をそのまま使ってください。",
            ),
        ),
        Mistake(
            "none-hides-everything",
            [{"if mask is not None:": "if True:"}, {"if mask is not None:": "if True:", "-np.inf": "-1e9"}],
            near=AT_MASKING,
            en=(
                "without a mask, every key is hidden",
                "NumPy reads `None` as `False` at every position, so all the scores are replaced.",
                "Skip the masking step when `mask` is `None`.",
            ),
            ja=(
                "マスクがないときに、すべてのキーが隠れてしまいます",
                "NumPy は `None` をすべての位置で `False` として扱うので、スコアが全部置き換えられます。",
                "`mask` が `None` のときは、マスクの処理を飛ばしてください。",
            ),
        ),
        Mistake(
            "scaled-after-softmax",
            [
                {"softmax(scores)": f"softmax(scores * {ROOT}) / {ROOT}"},
                {"softmax(scores)": f"softmax(scores) / {ROOT}"},
            ],
            near=AT_SCALE,
            en=(
                "the weights are divided by √d_k after the softmax",
                "The division is there to calm the scores before the softmax sees them. Afterwards it only makes each row add up to 1/√d_k.",
                "Scale the scores, and leave the result of the softmax as it is.",
            ),
            ja=(
                "ソフトマックスの後で、重みを √d_k で割っています",
                "この割り算は、ソフトマックスに入る前のスコアを抑えるためのものです。後から割っても、各行の和が 1/√d_k になるだけです。",
                "スケーリングはスコアに対して行い、ソフトマックスの結果はそのまま使ってください。",
            ),
        ),
        Mistake(
            "scores-returned",
            [{" v, weights": " v, scores"}, {" v, weights": f" v, {SCORES}"}],
            near=r"return",
            en=(
                "the second result is the scores, not the weights",
                "The output is right. But the weights are what comes out of the softmax, with rows that add up to 1.",
                "Return the array that you multiplied by `v`.",
            ),
            ja=(
                "2 つ目の戻り値が、重みではなくスコアになっています",
                "出力は合っています。重みとはソフトマックスの結果のことで、各行の和が 1 になります。",
                "`v` に掛けた配列を返してください。",
            ),
        ),
        Mistake(
            "values-not-used",
            [{OUTPUT: "weights @ k"}, {OUTPUT: "weights @ q"}],
            near=(r"(@|dot\(|matmul\().*\b[kq]\b\)?\s*(,.*)?$", r"return"),
            en=(
                "the output mixes the keys or the queries, not the values",
                "Queries and keys only decide how much attention each word gets. What a word hands over is its value.",
                "Multiply the weights by `v`.",
            ),
            ja=(
                "バリューではなく、キーかクエリを混ぜて出力にしています",
                "クエリとキーは、どの単語にどれだけ注目するかを決めるだけです。単語が相手に渡す中身はバリューです。",
                "重みは `v` に掛けてください。",
            ),
        ),
        Mistake(
            "not-a-weighted-mean",
            [{OUTPUT: product} for product in ("weights * v", "v @ weights", "np.swapaxes(weights, -1, -2) @ v")],
            near=AT_OUTPUT,
            en=(
                "the weights are right, but they are combined with the values in the wrong way",
                "Output `i` is the sum over the keys `j` of weight `(i, j)` times value `j`. A product entry by entry, in the other order or with transposed weights gives something else.",
                "Take the matrix product with the weights on the left and the values on the right.",
            ),
            ja=(
                "重みは合っていますが、バリューとの掛け方が違います",
                "出力 `i` は、重み `(i, j)` とバリュー `j` の積を、キー `j` について足したものです。要素ごとの積、逆順の積、重みを転置した積では、別の値になります。",
                "重みを左、バリューを右に置いて行列積を取ってください。",
            ),
        ),
        Mistake(
            "values-across-batch",
            {OUTPUT: "np.dot(weights, v)"},
            near=AT_OUTPUT,
            en=(
                "every sentence's weights meet every sentence's values",
                "With batch axes, `np.dot` combines all pairs of sentences, so the output has extra axes.",
                "Multiply with `@`, which matches up the batch axes.",
            ),
            ja=(
                "各文の重みを、バッチ内のすべての文のバリューと掛けています",
                "バッチ軸があると、`np.dot` は文のすべての組み合わせを計算するので、出力に余分な軸ができます。",
                "バッチ軸どうしを対応させる `@` を使ってください。",
            ),
        ),
        Mistake(
            "mask-transposed",
            {"np.where(mask,": "np.where(np.swapaxes(mask, -1, -2),"},
            near=(r"mask\w*\.(T\b|swapaxes|transpose)|(swapaxes|transpose)\(\s*mask", *AT_MASKING),
            en=(
                "the mask is laid over the scores with its rows and columns exchanged",
                "It hides queries where it should hide keys. In both the mask and the scores, a row is a query and a column is a key.",
                "Use the mask as it is given.",
            ),
            ja=(
                "マスクの行と列を入れ替えて、スコアに重ねています",
                "キーを隠すはずが、クエリを隠しています。マスクもスコアも、行がクエリ、列がキーです。",
                "渡されたマスクを、そのままの向きで使ってください。",
            ),
        ),
    ],
)
