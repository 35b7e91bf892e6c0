from collections.abc import Iterator

import textbook
import torch
from torch.nn.functional import linear

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, w_q: torch.Tensor, w_k: torch.Tensor, w_v: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return tuple(linear(x, w.T) for w in (w_q, w_k, w_v))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_k: int, d_v: int) -> Case:
        return Case(draw.normal(*shape), *(draw.weights(shape[-1], width) for width in (d_k, d_k, d_v)))

    outer, batch, length, d, d_k, d_v = draw.sizes(6)
    yield Group(textbook.EXAMPLE, Case(textbook.X, textbook.W_Q, textbook.W_K, textbook.W_V))
    yield Group.random(
        case(3, 3, d_k=3, d_v=3),
        case(length, d, d_k=d, d_v=d),
        case(length, d, d_k=d_k, d_v=d_k + 3),  # the three widths add up to a multiple of 3
        case(batch, length, d, d_k=d_k, d_v=d_v),
    )
    yield Group(
        Text("Batch axes", "バッチ軸"),
        case(3, 3, 3, d_k=3, d_v=3),
        case(1, 1, d, d_k=d_k, d_v=d_v),
        case(outer, batch, length, d, d_k=d_k, d_v=d_v),
    )


AT_PRODUCT = r"@|dot|matmul|einsum"

exercise = Exercise(
    cases,
    oracle,
    returns=("q", "k", "v"),
    hints=[
        Text(
            "All three results start from the same `x`. Each has a weight matrix of its own.",
            "3 つの結果は、どれも同じ `x` から作ります。重み行列はそれぞれ別のものを使います。",
        ),
        Text(
            "Follow the shapes: `(T, d)` times `(d, d_k)` is `(T, d_k)`. Nothing needs transposing.",
            "形状を追ってみましょう。`(T, d)` に `(d, d_k)` を掛けると `(T, d_k)` です。転置は要りません。",
        ),
        Text(
            "Write three matrix products with `@`, each with `x` on the left, and return them separated by commas. `@` takes care of the batch axes.",
            "`x` を左に置いた行列積を `@` で 3 つ書き、カンマで区切って返します。バッチ軸は `@` が処理してくれます。",
        ),
    ],
    mistakes=[
        Mistake(
            "keys-from-another-matrix",
            [{"@ w_k": "@ w_q"}, {"@ w_k": "@ w_v"}],
            near=(r"^\s*k\w*\s*=", AT_PRODUCT),
            en=(
                "the keys are made with the queries' or the values' matrix",
                "What a word can be found by is a role of its own, and is learned in a matrix of its own. This often happens when a line is copied.",
                "Make the keys with `w_k`.",
            ),
            ja=(
                "キーを、クエリ用かバリュー用の行列で作っています",
                "キーは「探されるときの見出し」という独立した役割で、専用の行列で学習します。行をコピーしたときに起こりやすい間違いです。",
                "キーには `w_k` を使ってください。",
            ),
        ),
        Mistake(
            "values-from-another-matrix",
            [{"@ w_v": "@ w_k"}, {"@ w_v": "@ w_q"}],
            near=(r"^\s*v\w*\s*=", AT_PRODUCT),
            en=(
                "the values are made with the keys' or the queries' matrix",
                "What a word hands over is a role of its own, and may even have another width. This often happens when a line is copied.",
                "Make the values with `w_v`.",
            ),
            ja=(
                "バリューを、キー用かクエリ用の行列で作っています",
                "バリューは「相手に渡す中身」という独立した役割で、次元が違うこともあります。行をコピーしたときに起こりやすい間違いです。",
                "バリューには `w_v` を使ってください。",
            ),
        ),
        Mistake(
            "weights-transposed",
            {"w_q, x @ w_k, x @ w_v": "w_q.T, x @ w_k.T, x @ w_v.T"},
            near=(r"\.T\b|transpose|swapaxes", AT_PRODUCT),
            en=(
                "the weight matrices are transposed",
                "PyTorch stores its weights that way round, but ours already have one row for each input number. With square matrices no error is raised.",
                "Multiply by the matrices as they are given.",
            ),
            ja=(
                "重み行列を転置して掛けています",
                "PyTorch は重みを転置した形で持ちますが、この課題の行列は最初から行が入力の次元に対応しています。正方行列ではエラーになりません。",
                "渡された行列を、そのまま掛けてください。",
            ),
        ),
        Mistake(
            "weights-on-the-left",
            {f"x @ {w}": f"{w} @ x" for w in ("w_q", "w_k", "w_v")},
            near=AT_PRODUCT,
            en=(
                "the weights multiply from the left",
                "Each word is a row of `x`. A matrix on the left mixes different words, where it should mix the numbers within each word.",
                "Put `x` on the left and the weights on the right.",
            ),
            ja=(
                "重みを左から掛けています",
                "`x` の各行が 1 つの単語です。左から行列を掛けると、単語の中の成分ではなく、単語どうしが混ざってしまいます。",
                "`x` を左、重みを右に置いてください。",
            ),
        ),
        Mistake(
            "elementwise-product",
            {" @ ": " * "},
            near=r"\*|multiply",
            en=(
                "`x` and the weights are multiplied entry by entry",
                "A projection is a matrix product: each result is a sum over all of a word's numbers. The product entry by entry sums nothing, and runs only when the shapes happen to fit.",
                "Use `@` for the matrix product.",
            ),
            ja=(
                "`x` と重みを要素ごとに掛けています",
                "射影は行列積で、結果の各成分は単語の全成分にわたる和です。要素ごとの積は和を取らず、形状がたまたま合うときにしか動きません。",
                "行列積には `@` を使ってください。",
            ),
        ),
        Mistake(
            "projections-chained",
            {"x @ w_k, x @ w_v": "x @ w_q @ w_k, x @ w_q @ w_k @ w_v"},
            near=(r"^\s*k\w*\s*=", AT_PRODUCT),
            en=(
                "each projection is applied to the result of the one before",
                "Queries, keys and values are three separate views of the same words, not three steps in a row.",
                "Start each product from the original `x`.",
            ),
            ja=(
                "前の射影の結果に、次の射影を重ねています",
                "クエリ・キー・バリューは、同じ単語を 3 通りに変換したものです。順番に適用する 3 つの手順ではありません。",
                "どの積も、元の `x` から計算してください。",
            ),
        ),
        Mistake(
            "equal-widths-assumed",
            {"x @ w_q, x @ w_k, x @ w_v": "np.split(x @ np.hstack([w_q, w_k, w_v]), 3, axis=-1)"},
            near=(r"split|//\s*3", AT_PRODUCT),
            en=(
                "one joint product is cut into three equal parts",
                "That is right only when the values are as wide as the queries and keys, and `d_v` may differ from `d_k`.",
                "Cut at the matrices' own widths, or take three separate products.",
            ),
            ja=(
                "まとめて計算した積を、3 等分しています",
                "それで正しいのは、バリューの次元がクエリやキーと同じときだけです。`d_v` は `d_k` と異なることがあります。",
                "各行列の列数に合わせて切り分けるか、3 つの積を別々に計算してください。",
            ),
        ),
    ],
)
