import math
from collections.abc import Iterator

import textbook
import torch

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake, Text


def oracle(q: torch.Tensor, k: torch.Tensor) -> torch.Tensor:
    return torch.einsum("...id,...jd->...ij", q, k) / math.sqrt(q.size(-1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, d_k: int) -> Case:
        return Case(draw.normal(*batch, tq, d_k), draw.normal(*batch, tk, d_k))

    outer, batch, tq, tk = draw.sizes(4)
    d_k = draw.integer(7, 8)  # unlike every other size, and no perfect square
    yield Group(textbook.EXAMPLE, Case(textbook.Q, textbook.K))
    yield Group.random(
        case(tq=3, tk=3, d_k=3),
        case(tq=tq, tk=tq, d_k=d_k),
        case(tq=tq, tk=tk, d_k=d_k + 3),
        case(batch, tq=tq, tk=tk, d_k=d_k),
    )
    yield Group(
        Text("Batch axes", "バッチ軸"),
        case(3, tq=3, tk=3, d_k=3),
        case(batch, tq=1, tk=tk, d_k=d_k),
        case(outer, batch, tq=tq, tk=tk, d_k=d_k),
    )


KEYS = "np.swapaxes(k, -1, -2)"
ROOT = "np.sqrt(q.shape[-1])"
AT_PRODUCT = r"@|dot\(|matmul|einsum"
AT_SCALE = (r"sqrt|\*\*", r"/", AT_PRODUCT)

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Entry `(i, j)` is the dot product of query `i` and key `j`, divided by one fixed number. Which axis holds `d_k`?",
            "`(i, j)` 成分は、クエリ `i` とキー `j` の内積を、ある決まった数で割ったものです。`d_k` はどの軸の長さでしょうか。",
        ),
        Text(
            "`(..., Tq, d_k)` times `(..., d_k, Tk)` is `(..., Tq, Tk)`. So the last two axes of `k` must change places, and no others.",
            "`(..., Tq, d_k)` に `(..., d_k, Tk)` を掛けると `(..., Tq, Tk)` になります。つまり、`k` の最後の 2 つの軸だけを入れ替えます。",
        ),
        Text(
            "Give `np.swapaxes` the axes `-1` and `-2`, multiply with `@`, and divide by `np.sqrt` of the last entry of the queries' shape.",
            "`np.swapaxes` で軸 `-1` と `-2` を入れ替えて `@` で掛け、クエリの形状の最後の値の `np.sqrt` で割ります。",
        ),
    ],
    divisor=Divisor(
        lambda q, k: float(q.shape[-1] ** 0.5),
        near=AT_SCALE,
        en=(
            "the dot products are divided by {yours}, where √d_k is {right}",
            "The divisor must follow the width of the queries and keys, so that the scores keep a moderate size at every width.",
            "Read d_k from the last axis of `q`, and divide by its square root.",
        ),
        ja=(
            "内積を {yours} で割っていますが、√d_k は {right} です",
            "どの次元でもスコアをほどよい大きさに保つには、クエリとキーの次元に合わせた数で割る必要があります。",
            "`q` の最後の軸から d_k を求め、その平方根で割ってください。",
        ),
    ),
    mistakes=[
        Mistake(
            "no-scale",
            {f" / {ROOT}": ""},
            near=(AT_PRODUCT, r"return"),
            en=(
                "the dot products are not divided by √d_k",
                "Dot products grow with the width of the vectors. Without the division the softmax gives nearly all the weight to one key, and learning stalls.",
                "Divide them by the square root of d_k, the length of the last axis of `q`.",
            ),
            ja=(
                "内積を √d_k で割っていません",
                "内積はベクトルの次元とともに大きくなります。割らないままだと、ソフトマックスの重みがほぼ 1 つのキーに集中し、学習が進みにくくなります。",
                "d_k(`q` の最後の軸の長さ)の平方根で割ってください。",
            ),
        ),
        Mistake(
            "divided-by-d",
            {ROOT: "q.shape[-1]"},
            near=AT_SCALE,
            en=(
                "the dot products are divided by d_k in all, not by √d_k",
                "Either the root is missing or the division happens twice. The scores shrink too much, and the weights become almost uniform.",
                "Divide once, by the square root of d_k.",
            ),
            ja=(
                "内積を、√d_k ではなく結果的に d_k で割っています",
                "平方根を取っていないか、2 回割っています。スコアが小さくなりすぎて、重みがほぼ一様になります。",
                "d_k の平方根で、1 回だけ割ってください。",
            ),
        ),
        Mistake(
            "all-axes-reversed",
            [{KEYS: "k.T"}, {f"q @ {KEYS}": "np.dot(q, k.T)"}],
            near=(r"\.T\b|transpose", AT_PRODUCT),
            en=(
                "the transpose reverses all the axes of `k`, batch axes included",
                "For one sentence that is right. But `.T` turns `(B, Tk, d_k)` into `(d_k, Tk, B)`, which fails or mixes the sentences of a batch.",
                "Exchange only the last two axes, with `np.swapaxes`, and multiply with `@`.",
            ),
            ja=(
                "転置で、バッチ軸を含む `k` のすべての軸が逆順になっています",
                "1 文だけなら正しく動きます。しかし `.T` は `(B, Tk, d_k)` を `(d_k, Tk, B)` にするので、エラーになるか、バッチ内の文が混ざります。",
                "`np.swapaxes` で最後の 2 つの軸だけを入れ替え、`@` で掛けてください。",
            ),
        ),
        Mistake(
            "multiplied-by-root",
            {"products / ": "products * "},
            near=AT_SCALE,
            en=(
                "the dot products are multiplied by √d_k, not divided by it",
                "That makes large scores larger still. Dividing by a factor that is already 1/√d_k has the same effect.",
                "Divide by √d_k, or multiply by its reciprocal.",
            ),
            ja=(
                "内積を √d_k で割らずに、√d_k 倍しています",
                "大きなスコアがさらに大きくなってしまいます。すでに 1/√d_k になっている係数で割った場合も、同じ結果になります。",
                "√d_k で割るか、その逆数を掛けてください。",
            ),
        ),
        Mistake(
            "half-for-root",
            [{ROOT: "(q.shape[-1] / 2)"}, {ROOT: "q.shape[-1] / 2"}],
            near=(r"1\s*/\s*2|\*\s*0?\.5|/\s*2", *AT_SCALE),
            en=(
                "the scale has a factor of one half where a square root should be",
                "Python reads `d ** 1/2` as `(d ** 1) / 2`, and `d * 0.5` is a half as well. Neither is the root.",
                "Use `np.sqrt`, or the power `** 0.5`.",
            ),
            ja=(
                "平方根を取るはずのところで、2 で割っています",
                "Python は `d ** 1/2` を `(d ** 1) / 2` と解釈します。`d * 0.5` も半分にするだけで、平方根ではありません。",
                "`np.sqrt` か、べき乗 `** 0.5` を使ってください。",
            ),
        ),
        Mistake(
            "root-of-another-axis",
            [{"q.shape[-1]": size} for size in ("k.shape[-2]", "q.shape[-2]", "len(q)", "len(k)", "q.shape[1]")],
            near=(r"shape|len\(", *AT_SCALE),
            en=(
                "the scale is read from an axis that is not always d_k",
                "d_k is the number of entries in one query or key, and always the last axis. The axes before it count words or sentences.",
                "Take the length of axis `-1` of `q` or `k`.",
            ),
            ja=(
                "スケーリングに使う数を、d_k とは限らない軸から取っています",
                "d_k はクエリやキー 1 本の成分の数で、常に最後の軸の長さです。それより前の軸は、単語や文の数を表します。",
                "`q` または `k` の軸 `-1` の長さを使ってください。",
            ),
        ),
        Mistake(
            "keys-not-transposed",
            {KEYS: "k"},
            near=AT_PRODUCT,
            en=(
                "the keys are not transposed",
                "A matrix product pairs rows on the left with columns on the right, but each key is a row of `k`. When `k` is square no error is raised.",
                "Swap the last two axes of `k` before you multiply.",
            ),
            ja=(
                "キーを転置していません",
                "行列積は左の行と右の列の内積を取りますが、キーは `k` の行に並んでいます。`k` が正方行列だとエラーになりません。",
                "掛ける前に、`k` の最後の 2 つの軸を入れ替えてください。",
            ),
        ),
        Mistake(
            "keys-reshaped",
            {KEYS: "k.reshape(*k.shape[:-2], k.shape[-1], k.shape[-2])"},
            near=(r"reshape", AT_PRODUCT),
            en=(
                "the keys are reshaped, not transposed",
                "`reshape` gives the right shape but keeps the numbers in their old order, so each column is a mixture of several keys.",
                "Exchange the last two axes with `np.swapaxes`.",
            ),
            ja=(
                "キーを転置せず、`reshape` で形状だけ変えています",
                "`reshape` は数の並び順を変えないので、形状は合っても、各列に複数のキーの成分が混ざります。",
                "`np.swapaxes` で最後の 2 つの軸を入れ替えてください。",
            ),
        ),
        Mistake(
            "dot-across-batch",
            {f"q @ {KEYS}": f"np.dot(q, {KEYS})"},
            near=(r"dot\(|inner", AT_PRODUCT),
            en=(
                "every sentence's queries meet every sentence's keys",
                "With batch axes, `np.dot` and `np.inner` combine all pairs of sentences, so the result has extra axes. A sentence should meet only its own keys.",
                "Multiply with `@`, which matches up the batch axes.",
            ),
            ja=(
                "各文のクエリを、バッチ内のすべての文のキーと掛けています",
                "バッチ軸があると、`np.dot` や `np.inner` は文のすべての組み合わせを計算するので、結果に余分な軸ができます。掛けるのは同じ文のキーだけです。",
                "バッチ軸どうしを対応させる `@` を使ってください。",
            ),
        ),
        Mistake(
            "rows-are-keys",
            {f"q @ {KEYS}": "k @ np.swapaxes(q, -1, -2)"},
            near=AT_PRODUCT,
            en=(
                "the table of scores is transposed: its rows are keys and its columns queries",
                "The softmax and the mask both take each row to be one query. Word 1 looking at word 2 is not the same as word 2 looking at word 1.",
                "Put the queries on the left and the transposed keys on the right.",
            ),
            ja=(
                "スコアの表が転置されていて、行がキー、列がクエリになっています",
                "ソフトマックスもマスクも、各行が 1 つのクエリであることを前提にしています。単語 1 から見た単語 2 と、単語 2 から見た単語 1 は別のスコアです。",
                "クエリを左に、転置したキーを右に置いてください。",
            ),
        ),
        Mistake(
            "queries-transposed",
            {f"q @ {KEYS}": "np.swapaxes(q, -1, -2) @ k"},
            near=(r"\.T\b|transpose|swapaxes", AT_PRODUCT),
            en=(
                "the queries are transposed instead of the keys",
                "Here each word is a row, so that product sums over the words and gives a `(d_k, d_k)` table, not one score for each pair of words.",
                "Leave `q` as it is and transpose `k`.",
            ),
            ja=(
                "キーではなくクエリを転置しています",
                "ここでは各行が単語なので、その積は単語について和を取った `(d_k, d_k)` の表になります。単語の組ごとのスコアにはなりません。",
                "`q` はそのままにして、`k` を転置してください。",
            ),
        ),
        Mistake(
            "elementwise-product",
            [{"q @ ": "q * "}, {f"q @ {KEYS}": "q * k"}, {f"q @ {KEYS}": "(q * k).sum(axis=-1)"}],
            near=r"\*|multiply",
            en=(
                "queries and keys are multiplied entry by entry",
                "That pairs only entries in matching positions. The scores need the dot product of every query with every key.",
                "Use the matrix product `@` with the transposed keys.",
            ),
            ja=(
                "クエリとキーを要素ごとに掛けています",
                "それでは同じ位置の成分どうししか掛け合わされません。スコアには、すべてのクエリとすべてのキーの内積が必要です。",
                "転置したキーとの行列積 `@` を使ってください。",
            ),
        ),
        Mistake(
            "softmax-too-early",
            {
                f"return products / {ROOT}": f"exps = np.exp(products / {ROOT})\n    return exps / exps.sum(-1, keepdims=True)"
            },
            near=r"softmax|exp\(",
            en=(
                "the scores have already been through a softmax",
                "The mask has to act between the scores and the softmax, so this step stops at the scores.",
                "Return the scaled dot products, and leave the softmax to `attention`.",
            ),
            ja=(
                "スコアの段階でソフトマックスを取っています",
                "マスクはスコアとソフトマックスの間で適用するので、この段階ではスコアまでを求めます。",
                "スケーリングした内積をそのまま返し、ソフトマックスは `attention` で取ってください。",
            ),
        ),
    ],
)
