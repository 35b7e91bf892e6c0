from collections.abc import Iterator

import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(q: torch.Tensor, k: torch.Tensor) -> tuple[float, float]:
    raw = torch.linalg.vecdot(q, k).var(correction=0).item()
    return raw, raw / q.size(-1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(n: int, d_k: int, mean: float = 0.0, scale: float = 1.0) -> Case:
        return Case(*(mean + draw.normal(2, n, d_k, scale=scale)))

    n, d_k = draw.sizes(2, low=5)
    yield Group(textbook.EXAMPLE, Case(textbook.Q, textbook.K))
    yield Group.random(case(3, 3), case(n, d_k), case(d_k, n), case(20, d_k + 5))
    yield Group(Text("Any mean and spread", "任意の平均とばらつき"), case(n, d_k, mean=2), case(n, d_k, scale=3))
    yield Group(Text("Sizes of 1", "長さ 1 の軸"), case(n, 1), case(1, d_k), weight=0.5)


DOTS = "np.sum(q * k, axis=-1)"
ROOT = "np.sqrt(q.shape[-1])"
AT_DOTS = r"@|dot\(|matmul|einsum|\w\]?\s*\*\s*k"
AT_VARIANCE = (r"\bvar\(|std\(", r"\*\*\s*2|square|mean")
AT_SCALE = (r"sqrt|\*\*\s*-?0?\.5", r"/", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("raw", "scaled"),
    hints=[
        Text(
            "First make one array of shape `(n,)` that holds the dot products. Both results are variances of such an array.",
            "まず、内積を並べた形状 `(n,)` の配列を作りましょう。2 つの結果は、どちらもそのような配列の分散です。",
        ),
        Text(
            "A matrix product would pair every query with every key. You need only row `r` with row `r`.",
            "行列積では、すべてのクエリとすべてのキーの組を計算してしまいます。必要なのは、行 `r` どうしの内積だけです。",
        ),
        Text(
            "Multiply entry by entry and sum along the last axis. `np.var` gives the population variance: apply it before and after you divide the dot products by √d_k.",
            "要素ごとに掛けて、最後の軸で合計します。`np.var` は `n` で割る分散を返します。内積を √d_k で割る前と後に、それぞれ適用してください。",
        ),
    ],
    mistakes=[
        Mistake(
            "all-pairs",
            {DOTS: "q @ k.T"},
            near=AT_DOTS,
            en=(
                "every query is paired with every key",
                "That gives n × n dot products, which share their vectors. The task asks for the n independent ones, row by row.",
                "Multiply `q` and `k` entry by entry, and sum within each row.",
            ),
            ja=(
                "すべてのクエリとすべてのキーを組にしています",
                "それでは、同じベクトルを使い回した n × n 個の内積になります。求めるのは、行ごとの独立な n 個の内積です。",
                "`q` と `k` を要素ごとに掛け、行ごとに合計してください。",
            ),
        ),
        Mistake(
            "products-not-summed",
            [{DOTS: "q * k"}, {"np.sum(": "np.mean("}],
            near=AT_DOTS,
            en=(
                "the products of a row are not added up into a dot product",
                "It is the sum of d_k terms that makes the variance grow. Single products, or their mean, do not show that.",
                "Sum the products along the last axis.",
            ),
            ja=(
                "各行の積を合計しておらず、内積になっていません",
                "分散が大きくなるのは、d_k 個の項を足し合わせるからです。個々の積やその平均では、この効果が現れません。",
                "積を最後の軸に沿って合計してください。",
            ),
        ),
        Mistake(
            "summed-across-rows",
            [{"axis=-1": "axis=0"}, {"axis=-1": "axis=None"}],
            near=(r"sum", AT_DOTS),
            en=(
                "the sum runs across different pairs",
                "A dot product adds up the d_k products within one row. Summing down the columns, or over the whole array, mixes the pairs.",
                "Sum along the last axis only, which leaves n numbers.",
            ),
            ja=(
                "別々の組の積を足し合わせています",
                "内積は、1 つの行の中の d_k 個の積の和です。縦方向や配列全体で合計すると、異なる組が混ざります。",
                "最後の軸だけで合計し、n 個の値を残してください。",
            ),
        ),
        Mistake(
            "sample-variance",
            {"var(dots)": "var(dots, ddof=1)", "var(scores)": "var(scores, ddof=1)"},
            near=(r"ddof|-\s*1\s*\)", *AT_VARIANCE),
            en=(
                "the variance divides by n − 1, not by n",
                "That is the unbiased estimate, and PyTorch's default. The task asks for the population variance, which LayerNorm will use too.",
                "Divide by n, as `np.var` does by default.",
            ),
            ja=(
                "分散を求めるときに、n ではなく n − 1 で割っています",
                "それは不偏分散で、PyTorch の既定の動作です。この問題で求めるのは n で割る分散で、後の LayerNorm でもこちらを使います。",
                "`np.var` の既定の動作と同じく、n で割ってください。",
            ),
        ),
        Mistake(
            "standard-deviation",
            {"np.var(": "np.std("},
            near=(r"std\(", *AT_VARIANCE),
            en=(
                "the results are standard deviations, not variances",
                "The standard deviation is the square root of the variance: it grows like √d_k, where the variance grows like d_k.",
                "Use `np.var`.",
            ),
            ja=(
                "分散ではなく標準偏差を返しています",
                "標準偏差は分散の平方根です。分散は d_k に比例しますが、標準偏差は √d_k に比例します。",
                "`np.var` を使ってください。",
            ),
        ),
        Mistake(
            "mean-not-subtracted",
            {"np.var(dots)": "np.mean(dots**2)", "np.var(scores)": "np.mean(scores**2)"},
            near=AT_VARIANCE,
            en=(
                "the mean is not subtracted before squaring",
                "The mean square equals the variance only when the mean is exactly 0, which measured data rarely give.",
                "Measure the distances from the mean of the dot products, as `np.var` does.",
            ),
            ja=(
                "2 乗する前に平均を引いていません",
                "2 乗の平均が分散と一致するのは、平均がちょうど 0 のときだけです。実際のデータでは、まずそうなりません。",
                "`np.var` と同じように、内積の平均からのずれを使ってください。",
            ),
        ),
        Mistake(
            "variance-divided-by-root",
            {"np.var(scores)": f"np.var(dots) / {ROOT}"},
            near=AT_SCALE,
            en=(
                "the variance is divided by √d_k, where the dot products should be",
                "A variance is made of squares, so dividing the data by a number divides the variance by that number squared.",
                "Divide the dot products first, then take their variance.",
            ),
            ja=(
                "内積ではなく、分散を √d_k で割っています",
                "分散は 2 乗の平均なので、データをある数で割ると、分散はその数の 2 乗で割られます。",
                "先に内積を割ってから、その分散を求めてください。",
            ),
        ),
        Mistake(
            "divided-by-d",
            {ROOT: "q.shape[-1]"},
            near=AT_SCALE,
            en=(
                "the dot products are divided by d_k, not by √d_k",
                "That divides their variance by d_k squared, so it shrinks towards 0 instead of staying near 1.",
                "Divide them by the square root of d_k.",
            ),
            ja=(
                "内積を √d_k ではなく d_k で割っています",
                "分散は d_k の 2 乗で割られるので、1 付近に保たれず、0 に近づいていきます。",
                "d_k の平方根で割ってください。",
            ),
        ),
        Mistake(
            "scaled-by-rows",
            {"q.shape[-1]": "q.shape[0]"},
            near=(r"shape|len\(", *AT_SCALE),
            en=(
                "the scale uses the number of pairs n, not the width d_k",
                "A dot product grows with the number of terms in it, however many pairs you measure.",
                "Read d_k from the last axis.",
            ),
            ja=(
                "スケーリングに、次元 d_k ではなく組の数 n を使っています",
                "内積の大きさを決めるのは足し合わせる項の数で、何組を測るかは関係ありません。",
                "d_k は最後の軸から求めてください。",
            ),
        ),
        Mistake(
            "not-scaled",
            {f" / {ROOT}": ""},
            near=AT_SCALE,
            en=(
                "both results are the variance of the unscaled dot products",
                "The second result is there to show what the division by √d_k changes.",
                "Take the second variance from the divided dot products.",
            ),
            ja=(
                "2 つの結果が、どちらもスケーリング前の内積の分散です",
                "2 つ目の結果は、√d_k で割ると何が変わるかを見るためのものです。",
                "2 つ目の分散は、割った後の内積から求めてください。",
            ),
        ),
        Mistake(
            "theory-returned",
            {"np.var(dots)": "q.shape[-1]", "np.var(scores)": "1"},
            near=r"return",
            en=(
                "the results are the theory's d_k and 1, whatever the data",
                "Those are what to expect from independent entries of variance 1. This function measures what really happens.",
                "Compute the dot products from `q` and `k`, and take their variance.",
            ),
            ja=(
                "データに関係なく、理論値の d_k と 1 を返しています",
                "それは、成分が独立で分散 1 のときに期待される値です。この関数では、実際の値を測ります。",
                "`q` と `k` から内積を計算し、その分散を求めてください。",
            ),
        ),
    ],
)
