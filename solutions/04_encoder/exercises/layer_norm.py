from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch_layers

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    return torch.nn.functional.layer_norm(x, x.shape[-1:], gamma, beta, eps)


def cases(draw: Draw) -> Iterator[Group]:
    def words(*shape: int) -> Any:
        """Rows whose means are far from 0 and whose variances are far from 1."""
        return draw.normal(*shape, scale=3) + draw.normal(*shape[:-1], 1, scale=3)

    def case(x: Any, **options: float) -> Case:
        norm = torch_layers.norm_params(draw, x.shape[-1])
        return Case(x, norm["gamma"], norm["beta"], **options)

    outer, batch, length = draw.sizes(3)
    d = draw.integer(6, 7)
    yield Group.random(
        case(words(d)),
        case(words(4, 4)),  # square: a missing keepdims raises nothing
        case(words(3, 3, 3)),
        case(words(batch, length, d)),
        case(words(outer, batch, length, d)),
    )
    yield Group(
        Text("Other values of `eps`", "`eps` を変えたとき"),
        case(draw.normal(3, 4), eps=0.5),
        case(draw.normal(batch, length, d, scale=0.2), eps=0.01),
    )
    with_constant_row = words(3, 4)
    with_constant_row[1] = draw.integer(1, 5)  # a whole number, so that its variance is exactly 0
    yield Group(
        Text("Tiny and constant rows", "値がごく小さい行と、値が一定の行"),
        case(draw.normal(length, d, scale=0.001)),
        case(with_constant_row),
    )
    sentence, norm = words(4, 4), torch_layers.norm_params(draw, 4).values()
    yield Group(
        Text("Each word is normalised on its own", "単語ごとに独立に正規化される"),
        Case(sentence, *norm).agrees_with(Case(sentence[:2], *norm), mine=np.s_[:2]),
        weight=0.5,
    )


MEAN = "x.mean(axis=-1, keepdims=True)"
VARIANCE = "x.var(axis=-1, keepdims=True)"
ROOT = "np.sqrt(variance + eps)"
AFFINE = "gamma * normalised + beta"
VARIANCE_LINE = (r"\bvar\(|\bstd\(", r"\*\*\s*2|square", r"var")
ROOT_LINE = (r"sqrt|\*\*\s*\(?-?0?\.5", r"eps", r"/")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Every row gets its own mean and its own variance. What shape must they have to line up with `x`?",
            "平均と分散は行ごとに 1 つずつです。`x` と対応させるには、どんな形状であればよいでしょうか。",
        ),
        Text(
            "Take both along the last axis and keep that axis, as in softmax. NumPy's `var` already divides by n.",
            "どちらも最後の軸に沿って取り、softmax のときと同じように軸を残します。NumPy の `var` は、そのままで n で割る分散です。",
        ),
        Text(
            "Subtract the mean; add `eps` to the variance and only then take the root; divide. Last of all, scale by `gamma` and shift by `beta`.",
            "平均を引きます。分散に `eps` を足してから平方根を取り、それで割ります。最後に `gamma` を掛けて `beta` を足します。",
        ),
    ],
    mistakes=[
        Mistake(
            "sample-variance",
            {"x.var(": "x.var(ddof=1, "},
            near=(r"ddof", r"(\w|\])\s+-\s*1\s*\)", *VARIANCE_LINE),
            en=(
                "the variance divides by n − 1",
                "That is the sample variance, which estimates the spread of a larger population. LayerNorm rescales exactly these n numbers, so your rows come out a little too narrow.",
                "Divide by n, which is NumPy's default (`ddof=0`).",
            ),
            ja=(
                "分散を n − 1 で割っています",
                "それは母集団のばらつきを推定するための不偏分散です。LayerNorm は目の前の n 個の値そのものをそろえるので、この解答では各行の広がりが少し小さくなります。",
                "n で割ってください。NumPy では既定(`ddof=0`)でそうなります。",
            ),
        ),
        Mistake(
            "eps-outside-root",
            {ROOT: "(np.sqrt(variance) + eps)"},
            near=(r"eps", *ROOT_LINE),
            en=(
                "`eps` is added to the standard deviation, outside the square root",
                "On ordinary rows the difference is too small to see. On rows of tiny numbers, or with a larger `eps`, you divide by a clearly different number.",
                "Add `eps` to the variance, and take the root of that sum.",
            ),
            ja=(
                "`eps` を平方根の外で、標準偏差に足しています",
                "ふつうの行では差がほとんど見えません。しかし値がごく小さい行や `eps` が大きい場合には、割る数がはっきり変わります。",
                "`eps` は分散に足し、その和の平方根を取ってください。",
            ),
        ),
        Mistake(
            "root-of-deviation",
            {"x.var(": "x.std("},
            near=(r"sqrt\(.*(std|σ|sigma)", r"\bstd\(", *ROOT_LINE),
            en=(
                "the square root is taken of the standard deviation, not of the variance",
                "The standard deviation is a square root already, so you divide by the fourth root of the variance, and wide rows stay too wide.",
                "Put the variance σ² under the root.",
            ),
            ja=(
                "分散ではなく、標準偏差の平方根を取っています",
                "標準偏差はすでに平方根を取った値なので、分散の 4 乗根で割ることになり、広がりの大きい行が大きいまま残ります。",
                "平方根の中には分散 σ² を入れてください。",
            ),
        ),
        Mistake(
            "no-root",
            {ROOT: "(variance + eps)"},
            near=(r"/.*(var|eps)", *ROOT_LINE),
            en=(
                "the rows are divided by the variance, not by its square root",
                "Doubling a row makes its variance four times as large, so dividing by it overshoots: wide rows come out narrow, and narrow rows wide.",
                "Take the square root of the denominator.",
            ),
            ja=(
                "分散の平方根ではなく、分散そのもので割っています",
                "行の値を 2 倍にすると分散は 4 倍になるので、分散で割ると効きすぎます。広がりの大きい行は小さく、小さい行は大きくなってしまいます。",
                "分母の平方根を取ってください。",
            ),
        ),
        Mistake(
            "no-eps",
            [{" + eps)": ")"}, {ROOT: "np.sqrt(variance) + eps"}],
            near=(r"/.*(std|sqrt|σ|sigma)", *ROOT_LINE),
            en=(
                "the denominator has no `eps`",
                "A row whose numbers are all equal has variance 0, so you compute 0/0 and get NaN, which then spreads through the whole model.",
                "Add `eps` to the variance, inside the square root.",
            ),
            ja=(
                "分母に `eps` が入っていません",
                "値がすべて同じ行は分散が 0 なので、0/0 で NaN になります。NaN はそのままモデル全体に広がります。",
                "平方根の中で、分散に `eps` を足してください。",
            ),
        ),
        Mistake(
            "eps-fixed",
            [{"+ eps)": f"+ {value})"} for value in ("1e-6", "1e-5", "1e-8", "1e-12")],
            near=(r"\de-\d|0\.000", *ROOT_LINE),
            en=(
                "a fixed number stands in for the argument `eps`",
                "Models are trained with different values of `eps`, and your result stays the same whichever the caller asks for.",
                "Use the argument.",
            ),
            ja=(
                "引数 `eps` の代わりに、固定の値が使われています",
                "`eps` の値はモデルによって異なりますが、この解答は何を指定しても同じ結果を返します。",
                "引数の値を使ってください。",
            ),
        ),
        Mistake(
            "whole-array",
            [{"axis=-1": "axis=None"}, {"mean(axis=-1": "mean(axis=None"}, {"var(axis=-1": "var(axis=None"}],
            near=(r"\b(mean|var|std)\((\w+)?\s*,?\s*(keepdims=True)?\)", r"mean\(|var\(|std\("),
            en=(
                "a statistic is taken over the whole array instead of each word",
                "A word's result then depends on the other words, on the padding, and even on the other sentences of the batch.",
                "Take both the mean and the variance along the last axis.",
            ),
            ja=(
                "統計量を、単語ごとではなく配列全体で計算しています",
                "これでは、ある単語の結果が、ほかの単語やパディング、さらにはバッチ内の別の文にまで左右されます。",
                "平均も分散も、最後の軸に沿って取ってください。",
            ),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=-1": f"axis={axis}"} for axis in ("0", "1", "-2", "(-2, -1)")],
            near=(r"axis\s*=\s*\(?(0|1|-2)", r"mean\(|var\(|std\("),
            en=(
                "the statistics are not always taken over the last axis alone",
                "They then mix different words or sentences. LayerNorm uses only the d numbers of one word, however many batch axes stand in front.",
                "Count the axis from the end: `axis=-1`.",
            ),
            ja=(
                "統計量を取る軸が、最後の軸だけになっていない場合があります",
                "別の単語や別の文の値が混ざってしまいます。LayerNorm が使うのは、バッチ軸がいくつあっても、1 つの単語の d 個の値だけです。",
                "軸は後ろから数えて `axis=-1` としてください。",
            ),
        ),
        Mistake(
            "without-keepdims",
            [{", keepdims=True": ""}, {MEAN: "x.mean(axis=-1)"}, {VARIANCE: "x.var(axis=-1)"}],
            near=(r"^(?!.*(keepdims|None|expand_dims)).*\b(mean|var|std|sum)\(", r"mean\(|var\(|std\("),
            en=(
                "the mean or the variance has lost its axis (`keepdims`)",
                "For a 4×4 input it has shape `(4,)`, not `(4, 1)`, so NumPy lines it up with the columns: each column is treated with a row's statistic. On a square input that raises no error.",
                "Give both `keepdims=True`.",
            ),
            ja=(
                "平均か分散を取るときに軸が消えています(`keepdims`)",
                "4×4 の入力なら形状が `(4, 1)` ではなく `(4,)` になり、NumPy はこれを列に対応させます。各列に行の統計量が使われますが、正方形の入力ではエラーになりません。",
                "どちらにも `keepdims=True` を付けてください。",
            ),
        ),
        Mistake(
            "not-centred",
            [{"(x - mean)": "x"}, {"(x - mean)": "x", "x.var(": "(x**2).mean("}],
            near=(r"/", r"mean"),
            en=(
                "the mean is not subtracted",
                "The rows are rescaled but not centred. Before `gamma` and `beta`, every row should average 0.",
                "Subtract each row's mean before dividing.",
            ),
            ja=(
                "平均が引かれていません",
                "各行の大きさは変わっていますが、中心がそろっていません。`gamma` と `beta` を適用する前の時点で、どの行も平均が 0 になるはずです。",
                "割る前に、各行の平均を引いてください。",
            ),
        ),
        Mistake(
            "only-mean-divided",
            [{"(x - mean)": "x - mean"}, {AFFINE: f"gamma * x - mean / {ROOT} + beta"}],
            near=(r"-\s*\w+\s*/", r"/"),
            en=(
                "only the mean is divided by the standard deviation",
                "Division comes before subtraction, so `x` itself is never rescaled.",
                "Put brackets around the difference.",
            ),
            ja=(
                "標準偏差で割られているのが平均だけになっています",
                "割り算は引き算より先に計算されるので、`x` 自体は割られていません。",
                "差を括弧で囲んでください。",
            ),
        ),
        Mistake(
            "not-the-variance",
            [{"x.var(": "((x - mean) ** 2).sum("}, {"x.var(": "(x**2).mean("}, {"x.var(": "np.abs(x - mean).mean("}],
            near=(r"\*\*\s*2|square|abs\(|norm\(", *VARIANCE_LINE),
            en=(
                "the number under the root is not the row's variance",
                "The variance is the average of the squared distances from the mean. If the centring, the squaring or the averaging is left out, the rows do not come out with variance 1.",
                "Centre, square, and then average along the last axis; `np.var` does all three.",
            ),
            ja=(
                "平方根の中の値が、その行の分散になっていません",
                "分散は、平均との差の 2 乗の平均です。平均を引く、2 乗する、平均を取る、のどれかが抜けると、各行の分散が 1 になりません。",
                "平均を引き、2 乗し、最後の軸で平均を取ってください。`np.var` はこの 3 つをまとめて行います。",
            ),
        ),
        Mistake(
            "not-normalised",
            [{"gamma * normalised": "gamma * x"}, {"gamma * normalised": "gamma * (x - mean)"}],
            near=r"gamma",
            en=(
                "`gamma` and `beta` are applied to rows that are not normalised",
                "The division by the standard deviation never reaches the result, so a row that is large going in is large coming out.",
                "Scale and shift the normalised array.",
            ),
            ja=(
                "正規化されていない値に `gamma` と `beta` を適用しています",
                "標準偏差で割った値が結果に使われていないので、大きな値の行は大きいまま出力されます。",
                "正規化した後の配列に `gamma` を掛け、`beta` を足してください。",
            ),
        ),
        Mistake(
            "gamma-or-beta-unused",
            [{AFFINE: "normalised"}, {" + beta": ""}, {"gamma * ": ""}],
            near=(r"gamma|beta", r"return"),
            en=(
                "`gamma`, `beta` or both are not applied",
                "They are the layer's learned parameters, with which the model gives each column the size and offset that it needs.",
                "Multiply the normalised rows by `gamma`, then add `beta`.",
            ),
            ja=(
                "`gamma` と `beta` の一方または両方が使われていません",
                "この 2 つは学習されるパラメータで、モデルが各列に必要な大きさとずれを与えるためのものです。",
                "正規化した行に `gamma` を掛けてから、`beta` を足してください。",
            ),
        ),
        Mistake(
            "gamma-beta-swapped",
            {AFFINE: "beta * normalised + gamma"},
            near=r"gamma|beta",
            en=(
                "`gamma` and `beta` have changed roles",
                "A fresh model starts with `gamma` at 1 and `beta` at 0. With the roles swapped, its every output would be 1.",
                "`gamma` multiplies, and `beta` is added.",
            ),
            ja=(
                "`gamma` と `beta` の役割が逆になっています",
                "学習前のモデルでは `gamma` が 1、`beta` が 0 です。役割が逆だと、出力がすべて 1 になってしまいます。",
                "掛けるのが `gamma`、足すのが `beta` です。",
            ),
        ),
        Mistake(
            "beta-too-early",
            [
                {AFFINE: "gamma * (normalised + beta)"},
                {AFFINE: f"(gamma * (x - mean) + beta) / {ROOT}"},
                {AFFINE: f"gamma * (x - mean) / ({ROOT} + beta)"},
            ],
            near=r"beta",
            en=(
                "`beta` is added too early",
                "It ends up inside a product or a quotient. It should shift the finished result, by the same amount for every word.",
                "Check the brackets: adding `beta` is the very last step.",
            ),
            ja=(
                "`beta` を足すのが早すぎます",
                "`beta` が積や商の中に入っています。`beta` は、計算を終えた結果をどの単語でも同じだけずらすものです。",
                "括弧の位置を確かめてください。`beta` を足すのはいちばん最後です。",
            ),
        ),
    ],
)
