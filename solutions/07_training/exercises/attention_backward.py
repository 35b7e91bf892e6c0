from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch_gradients import backpropagate, mask_with_a_choice

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    grad_output: torch.Tensor, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, ...]:
    return backpropagate(grad_output, partial(functional.scaled_dot_product_attention, attn_mask=mask), q, k, v)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, d_k: int, d_v: int, **options: NDArray[np.bool_]) -> Case:
        q, k, v = draw.normal(*batch, tq, d_k), draw.normal(*batch, tk, d_k), draw.normal(*batch, tk, d_v)
        return Case(draw.normal(*batch, tq, d_v), q, k, v, **options)

    tq, tk, d_k, d_v = draw.sizes(4, low=3)
    uneven = partial(case, tq=tq, tk=tk, d_k=d_k, d_v=d_v)
    even = partial(case, tq=3, tk=3, d_k=3, d_v=3)  # a missing transpose raises nothing
    yield Group.random(even(), uneven(), case(tq=3, tk=3, d_k=2, d_v=4))
    yield Group.random(even(3), uneven(2), uneven(2, 3), title=Text("Batch axes", "バッチ軸"), weight=2.0)
    yield Group.random(
        even(mask=np.tri(3, dtype=bool)),
        even(3, mask=mask_with_a_choice(draw, 3, 3, 3)),
        uneven(2, 3, mask=mask_with_a_choice(draw, tq, tk)),
        uneven(2, mask=mask_with_a_choice(draw, 2, 1, tk)),
        title=Text("With a mask", "マスクあり"),
        weight=2.0,
    )


SCALE = "np.sqrt(q.shape[-1])"
WEIGHTS = "_, weights = attention(q, k, v, mask)"
SOFTMAX = "softmax_backward(grad_weights, weights)"
Q_SCALE, K_SCALE = "@ k / root_d_k", "@ q / root_d_k"
NEAR_Q = (r"(grad|d)_?q\w*\s*=", r"@\s*k\b")
NEAR_K = (r"(grad_?k|\bdk)\w*\s*=.*(@|matmul|einsum)", r"@\s*q\b")
NEAR_V = (r"(grad_?v|\bdv)\w*\s*=.*(@|matmul|einsum)", r"@\s*grad_output")
NEAR_SCALE = (r"sqrt|\*\*\s*-?0?\.5", r"shape\[")
NEAR_WEIGHTS = (r"\battention\(", r"\bsoftmax\(", r"exp\(")
NEAR_SOFTMAX = (r"softmax_backward", r"(grad|d)_?s\w*\s*=")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_q", "grad_k", "grad_v"),
    hints=[
        Text(
            "Get the weights from your `attention`, with the mask. Then follow the lesson's table from its first row to its last.",
            "まず自分の `attention` にマスクも渡して、重みを求めます。あとは本文の表を上から順にたどります。",
        ),
        Text(
            "The gradients of the weights and of the scores are both `(..., Tq, Tk)`. Your `softmax_backward` turns the first into the second.",
            "重みの勾配もスコアの勾配も、形状は `(..., Tq, Tk)` です。前者を後者に変えるのが `softmax_backward` です。",
        ),
        Text(
            "Transpose with `swapaxes`, since `.T` reverses the batch axes too. The gradients of `k` and `v` sum over the queries, so both need a transposed left factor. Those of `q` and `k` both get the scale.",
            "`.T` はバッチ軸まで逆順にするので、転置には `swapaxes` を使います。`k` と `v` の勾配はクエリについての和なので、どちらも左側の行列を転置します。スケールは `q` と `k` の両方の勾配に掛かります。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-scale",
            {SCALE: "1.0"},
            near=NEAR_Q,
            en=(
                "the gradients of the queries and the keys lack the factor 1/√d_k",
                "The forward pass divides the scores by √d_k, and a constant factor stays in the derivative. Both gradients are √d_k times too large.",
                "Divide both by √d_k.",
            ),
            ja=(
                "クエリとキーの勾配に、係数 1/√d_k が抜けています",
                "順伝播ではスコアを √d_k で割っており、定数倍は微分しても残ります。どちらの勾配も √d_k 倍大きくなっています。",
                "両方を √d_k で割ってください。",
            ),
        ),
        Mistake(
            "grad-q-not-scaled",
            {Q_SCALE: "@ k"},
            near=NEAR_Q,
            en=(
                "the gradient of the queries lacks the factor 1/√d_k",
                "The scale multiplies the product of query and key, so it is in the derivative of each.",
                "Divide this gradient by √d_k, like that of the keys.",
            ),
            ja=(
                "クエリの勾配に、係数 1/√d_k が抜けています",
                "スケールはクエリとキーの積に掛かっているので、どちらで微分しても残ります。",
                "キーの勾配と同じように、√d_k で割ってください。",
            ),
        ),
        Mistake(
            "grad-k-not-scaled",
            {K_SCALE: "@ q"},
            near=NEAR_K,
            en=(
                "the gradient of the keys lacks the factor 1/√d_k",
                "The scale multiplies the product of query and key, so it is in the derivative of each.",
                "Divide this gradient by √d_k, like that of the queries.",
            ),
            ja=(
                "キーの勾配に、係数 1/√d_k が抜けています",
                "スケールはクエリとキーの積に掛かっているので、どちらで微分しても残ります。",
                "クエリの勾配と同じように、√d_k で割ってください。",
            ),
        ),
        Mistake(
            "multiplied-by-scale",
            {SCALE: f"1 / {SCALE}"},
            near=(r"\*=?\s*(np\.sqrt|math\.sqrt|scale)", *NEAR_Q),
            en=(
                "the gradients of the queries and the keys are multiplied by √d_k",
                "A backward pass does not undo the forward pass. The derivative of x/c is 1/c, so a division stays a division.",
                "Divide by √d_k.",
            ),
            ja=(
                "クエリとキーの勾配に √d_k を掛けています",
                "逆伝播は、順伝播を元に戻す計算ではありません。x/c の微分は 1/c なので、割り算は割り算のままです。",
                "√d_k で割ってください。",
            ),
        ),
        Mistake(
            "divided-by-d-k",
            {SCALE: "q.shape[-1]"},
            near=(r"/\s*(d_?k|\w\.shape)", *NEAR_Q),
            en=(
                "the gradients of the queries and the keys are divided by d_k, not by √d_k",
                "Either the root is missing, or the scale is applied twice: to the gradient of the scores and again to the products.",
                "Divide by √d_k exactly once on the way to each gradient.",
            ),
            ja=(
                "クエリとキーの勾配を、√d_k ではなく d_k で割っています",
                "平方根が抜けているか、スコアの勾配とその後の積とで、スケールを 2 回適用しています。",
                "それぞれの勾配までに、√d_k でちょうど 1 回割ってください。",
            ),
        ),
        Mistake(
            "scale-from-another-axis",
            [
                {SCALE: f"np.sqrt({size})", **forward}
                for size in ("v.shape[-1]", "k.shape[-2]", "q.shape[-2]", "q.shape[0]", "q.shape[1]")
                for forward in ({}, {"attention(q, ": f"attention(q * np.sqrt(q.shape[-1] / {size}), "})
            ],
            near=(r"shape\[|len\(", *NEAR_SCALE),
            en=(
                "the scale is the root of another size than d_k",
                "The forward pass uses the width of the queries and keys. The values may have another width, and the other axes count tokens or sequences.",
                "Read d_k from the last axis of the queries.",
            ),
            ja=(
                "スケールに、d_k ではない大きさの平方根を使っています",
                "順伝播で使うのはクエリとキーの次元です。バリューの次元は異なることがあり、ほかの軸はトークンや系列の数です。",
                "d_k はクエリの最後の軸から読み取ってください。",
            ),
        ),
        Mistake(
            "grad-v-scaled",
            {"@ grad_output\n": f"@ grad_output / {SCALE}\n"},
            near=NEAR_V,
            en=(
                "the gradient of the values is divided by √d_k",
                "The scale belongs to the scores. The values enter after the softmax and never pass through it.",
                "Scale only the gradients of the queries and the keys.",
            ),
            ja=(
                "バリューの勾配を √d_k で割っています",
                "スケールが掛かるのはスコアです。バリューはソフトマックスの後で使われるので、スケールとは関係ありません。",
                "スケールは、クエリとキーの勾配にだけ適用してください。",
            ),
        ),
        Mistake(
            "weights-without-mask",
            [
                {"v, mask)": "v)"},
                {"v, mask)": "v)", SOFTMAX: f"{SOFTMAX} * (True if mask is None else mask)"},
                {"v, mask)": "v)\n    weights = weights * (True if mask is None else mask)"},
            ],
            near=NEAR_WEIGHTS,
            en=(
                "the weights are computed again without the mask in the softmax",
                "The backward pass needs the very weights of the forward pass. Hidden keys take a share in yours, and zeroing entries afterwards does not give it back to the others.",
                "Apply the mask before the softmax, as the forward pass does.",
            ),
            ja=(
                "重みを計算し直すときに、ソフトマックスにマスクが反映されていません",
                "逆伝播には、順伝播とまったく同じ重みが必要です。今の計算では隠したキーにも重みが配られ、後から 0 にしても、その分はほかのキーに戻りません。",
                "順伝播と同じく、ソフトマックスの前にマスクを適用してください。",
            ),
        ),
        Mistake(
            "weights-without-scale",
            {"attention(q, ": f"attention(q * {SCALE}, "},
            near=(r"\bq\s*@|matmul\(q|einsum.*\bq\b", *NEAR_WEIGHTS),
            en=(
                "the weights are computed again from scores that lack the factor 1/√d_k",
                "They are sharper than those of the forward pass, and all three gradients are built on them.",
                "Compute the weights exactly as the forward pass does, or call it.",
            ),
            ja=(
                "重みを計算し直すときに、スコアの係数 1/√d_k が抜けています",
                "順伝播よりも鋭い重みになります。3 つの勾配はどれも、この重みをもとに計算されます。",
                "順伝播とまったく同じ方法で重みを求めるか、順伝播の関数を呼んでください。",
            ),
        ),
        Mistake(
            "scores-for-weights",
            [
                {SOFTMAX: "softmax_backward(grad_weights, attention_scores(q, k))"},
                {
                    SOFTMAX: "softmax_backward(grad_weights, np.where(True if mask is None else mask, attention_scores(q, k), -np.inf))"
                },
                {WEIGHTS: "weights = attention_scores(q, k)"},
            ],
            near=NEAR_SOFTMAX,
            en=(
                "the scores are used where the attention weights are needed",
                "The backward formulas are written in terms of the softmax's output, not its input.",
                "Use the weights, after the mask and the softmax.",
            ),
            ja=(
                "アテンションの重みが必要なところで、スコアを使っています",
                "逆伝播の式は、ソフトマックスの入力ではなく出力で書かれています。",
                "マスクとソフトマックスを適用した後の重みを使ってください。",
            ),
        ),
        Mistake(
            "softmax-arguments-swapped",
            {SOFTMAX: "softmax_backward(weights, grad_weights)"},
            near=NEAR_SOFTMAX,
            en=(
                "the weights and their gradient have changed places in the softmax's backward step",
                "They have the same shape, so no error warns you.",
                "The upstream gradient comes first, and the probabilities second.",
            ),
            ja=(
                "ソフトマックスの逆伝播で、重みとその勾配が入れ替わっています",
                "形状が同じなので、エラーにはなりません。",
                "上流の勾配が先、確率が後です。",
            ),
        ),
        Mistake(
            "grad-k-not-transposed",
            {"grad_scores.swapaxes(-1, -2)": "grad_scores"},
            near=NEAR_K,
            en=(
                "the gradient of the keys lacks the transpose of the scores' gradient",
                "A key belongs to a column of the scores, so its gradient collects that column over all queries. With Tq = Tk no error warns you.",
                "Swap the last two axes of the scores' gradient before you multiply by the queries.",
            ),
            ja=(
                "キーの勾配を求めるときに、スコアの勾配を転置していません",
                "キーはスコアの列に対応するので、その勾配は列をすべてのクエリについて集めたものです。Tq = Tk ではエラーになりません。",
                "クエリを掛ける前に、スコアの勾配の最後の 2 軸を入れ替えてください。",
            ),
        ),
        Mistake(
            "grad-k-transposed",
            {f"grad_scores.swapaxes(-1, -2) {K_SCALE}": "q.swapaxes(-1, -2) @ grad_scores / root_d_k"},
            near=NEAR_K,
            en=(
                "the gradient of the keys is transposed",
                "Yours is the gradient of Kᵀ, the matrix that stands in the product. It has a column for each key instead of a row.",
                "Swap its last two axes.",
            ),
            ja=(
                "キーの勾配が転置されています",
                "求めているのは、積に現れる Kᵀ の勾配です。各キーが行ではなく列に並んでいます。",
                "最後の 2 軸を入れ替えてください。",
            ),
        ),
        Mistake(
            "grad-v-not-transposed",
            {"weights.swapaxes(-1, -2)": "weights"},
            near=NEAR_V,
            en=(
                "the gradient of the values lacks the transpose of the weights",
                "A value gets gradient from every query that attended to it, which is a column of the weights. With Tq = Tk no error warns you.",
                "Swap the last two axes of the weights before you multiply.",
            ),
            ja=(
                "バリューの勾配を求めるときに、重みを転置していません",
                "バリューには、それを参照したすべてのクエリから勾配が届きます。これは重みの列に当たります。Tq = Tk ではエラーになりません。",
                "掛ける前に、重みの最後の 2 軸を入れ替えてください。",
            ),
        ),
        Mistake(
            "grad-weights-misarranged",
            [
                {"grad_output @ v.swapaxes(-1, -2)": "grad_output @ v"},
                {"grad_output @ v.swapaxes(-1, -2)": "v @ grad_output.swapaxes(-1, -2)"},
            ],
            near=(r"grad_output.*\bv\b|\bv\b.*grad_output",),
            en=(
                "the gradient of the attention weights transposes the wrong thing, or nothing",
                "Its entry (i, j) is the dot product of query i's upstream gradient with value j. The gradients of the queries and the keys both follow from it.",
                "Multiply the upstream gradient by the transposed values.",
            ),
            ja=(
                "アテンションの重みの勾配で、転置が抜けているか、転置する側が違います",
                "その (i, j) 要素は、クエリ i の上流の勾配とバリュー j の内積です。クエリとキーの勾配は、どちらもここから求まります。",
                "上流の勾配に、転置したバリューを掛けてください。",
            ),
        ),
        Mistake(
            "own-factor",
            [{"grad_scores @ k": "grad_scores @ q", "-2) @ q": "-2) @ k"}, {Q_SCALE: K_SCALE}, {K_SCALE: Q_SCALE}],
            near=(r"(grad|d)_?q\w*\s*=.*@\s*q\b", r"(grad|d)_?k\w*\s*=.*@\s*k\b", *NEAR_Q),
            en=(
                "the gradient of the queries or of the keys is multiplied by the wrong factor",
                "The derivative of a product with respect to one factor is the other factor.",
                "Use the keys for the gradient of the queries, and the queries for that of the keys.",
            ),
            ja=(
                "クエリまたはキーの勾配で、掛ける相手が違います",
                "積を一方の因子で微分すると、もう一方の因子が残ります。",
                "クエリの勾配にはキーを、キーの勾配にはクエリを使ってください。",
            ),
        ),
    ],
)
