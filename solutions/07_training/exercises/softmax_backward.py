from collections.abc import Iterator

import numpy as np
import torch
from torch_gradients import backpropagate, mask_with_a_choice

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(grad_output: torch.Tensor, probs: torch.Tensor, axis: int = -1) -> torch.Tensor:
    # The log-probabilities are scores whose softmax is `probs`.
    return backpropagate(grad_output, lambda x: torch.softmax(x, dim=axis), probs.log())[0]


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, masked: bool = False, **options: int) -> Case:
        exps = np.exp(draw.normal(*shape))
        if masked:
            exps *= mask_with_a_choice(draw, *shape)
        return Case(draw.normal(*shape), exps / exps.sum(axis=options.get("axis", -1), keepdims=True), **options)

    batch, heads, rows, columns = draw.sizes(4)
    yield Group.random(
        case(3, 3),  # square: a missing keepdims raises nothing
        case(columns),
        case(rows, columns),
        case(3, 3, 3),
        case(batch, heads, rows, columns),
    )
    yield Group(
        Text("Other axes", "ほかの軸"),
        case(3, 3, axis=0),
        case(batch, rows, columns, axis=1),
        case(batch, heads, rows, columns, axis=-2),
    )
    yield Group(
        Text("Probabilities of 0", "確率が 0 の位置"),
        case(4, 4, masked=True),
        case(batch, rows, 5, masked=True),
    )
    yield Group(
        Text("Rows of the gradient sum to 0", "勾配の各行の和が 0 になる"),
        case(4, 4).sums_to(0),
        case(batch, rows, columns).sums_to(0),
    )


PRODUCTS = "(grad_output * probs)"
SUM = ".sum(axis=axis, keepdims=True)"
RESULT = "probs * (grad_output - weighted_mean)"
NEAR_SUM = (r"sum|mean|einsum", r"return")
NEAR_RESULT = (r"\*.*\s-\s|\s-\s.*\*", r"\w\s*-\s*[\w(]", r"\*", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "You need neither the scores nor the Jacobian. The formula uses only the two arrays that you are given.",
            "スコアもヤコビ行列も必要ありません。式に出てくるのは、渡された 2 つの配列だけです。",
        ),
        Text(
            "Compute the sum inside the bracket first. It is one number for each row.",
            "まず括弧の中の和を計算します。各行に 1 つの数になります。",
        ),
        Text(
            "Multiply the two arrays element by element and add up along `axis`, keeping that axis at length 1. Subtract this from the upstream gradient, and only then multiply by the probabilities.",
            "2 つの配列を要素ごとに掛け、軸を長さ 1 で残したまま `axis` に沿って合計します。それを上流の勾配から引き、最後に確率を掛けます。",
        ),
    ],
    mistakes=[
        Mistake(
            "diagonal-only",
            {RESULT: "grad_output * probs * (1 - probs)"},
            near=(r"1(\.0?)?\s*-", r"\*\*\s*2", *NEAR_RESULT),
            en=(
                "the softmax's gradient lacks the Jacobian's off-diagonal terms, −pᵢpⱼ",
                "p(1 − p) is how a score moves its own probability. It also moves every other probability of the row, because they share a denominator.",
                "Subtract the sum of upstream gradient times probability over the whole row, not just each entry's own product.",
            ),
            ja=(
                "ソフトマックスの勾配に、ヤコビ行列の非対角項 −pᵢpⱼ が抜けています",
                "p(1 − p) は、スコアが自分自身の確率に与える影響だけを表します。分母を共有しているので、同じ行のほかの確率もすべて動きます。",
                "その要素の積だけでなく、上流の勾配と確率の積を行全体で合計したものを引いてください。",
            ),
        ),
        Mistake(
            "no-sum-term",
            {RESULT: "probs * grad_output"},
            near=NEAR_RESULT,
            en=(
                "the softmax's gradient lacks the subtracted term Σⱼ p̄ⱼpⱼ",
                "That term comes from the denominator. Without it, raising all scores together would seem to change the loss, although the probabilities stay the same.",
                "Subtract the row's probability-weighted mean from the upstream gradient before you multiply.",
            ),
            ja=(
                "ソフトマックスの勾配に、引くべき項 Σⱼ p̄ⱼpⱼ が抜けています",
                "この項は分母から来ます。これがないと、すべてのスコアを同じだけ上げても確率は変わらないのに、損失が変わることになってしまいます。",
                "確率を掛ける前に、確率で重み付けした行の平均を上流の勾配から引いてください。",
            ),
        ),
        Mistake(
            "straight-through",
            {RESULT: "grad_output.copy()"},
            near=(r"softmax_backward", r"(scores|_s|ds)\s*=", r"return"),
            en=(
                "the gradient passes the softmax unchanged: its whole Jacobian is missing",
                "The gradient of the probabilities is not the gradient of the scores. A masked position, for one, must get none.",
                "Apply the softmax's backward formula between the two.",
            ),
            ja=(
                "勾配がソフトマックスを素通りしていて、ヤコビ行列がまるごと抜けています",
                "確率の勾配とスコアの勾配は別のものです。たとえば、マスクされた位置のスコアに勾配が届いてはいけません。",
                "その間に、ソフトマックスの逆伝播の式を適用してください。",
            ),
        ),
        Mistake(
            "no-outer-factor",
            [{RESULT: "grad_output - weighted_mean"}, {RESULT: "(probs * grad_output - weighted_mean)"}],
            near=NEAR_RESULT,
            en=(
                "the softmax's gradient lacks the factor pᵢ on the subtracted sum",
                "The probability multiplies the whole bracket, both the upstream gradient and the sum. That is what gives an unlikely or masked position little or no gradient.",
                "Subtract first, then multiply the difference by the probabilities.",
            ),
            ja=(
                "ソフトマックスの勾配で、引く和に係数 pᵢ が掛かっていません",
                "確率は括弧全体、つまり上流の勾配と和の両方に掛かります。そのおかげで、確率の低い位置の勾配は小さくなり、マスクされた位置では 0 になります。",
                "先に引き算をして、その差に確率を掛けてください。",
            ),
        ),
        Mistake(
            "log-softmax-formula",
            [
                {RESULT: f"grad_output - probs * grad_output{SUM}"},
                {RESULT: "grad_output - probs * weighted_mean"},
            ],
            near=NEAR_RESULT,
            en=(
                "the softmax's gradient lacks the factor pᵢ on the upstream gradient",
                "The upstream gradient enters bare in the backward pass of log-softmax. For softmax itself, the derivative of the exponential brings a factor pᵢ to both terms.",
                "Multiply the upstream gradient by the probabilities too, also inside the sum.",
            ),
            ja=(
                "ソフトマックスの勾配で、上流の勾配に係数 pᵢ が掛かっていません",
                "上流の勾配がそのまま現れるのは、log-softmax の逆伝播です。ソフトマックスでは、指数関数の微分によって両方の項に pᵢ が掛かります。",
                "和の中も含め、上流の勾配にも確率を掛けてください。",
            ),
        ),
        Mistake(
            "sum-not-weighted",
            [{PRODUCTS: "grad_output"}, {PRODUCTS + SUM: "grad_output.mean(axis=axis, keepdims=True)"}],
            near=NEAR_SUM,
            en=(
                "the sum in the softmax's gradient lacks the weights pⱼ",
                "You count every upstream gradient of the row equally, but each counts only as much as its probability.",
                "Multiply by the probabilities before you add up.",
            ),
            ja=(
                "ソフトマックスの勾配で、和の中の重み pⱼ が抜けています",
                "行の上流の勾配をすべて同じ重みで扱っていますが、それぞれの寄与はその確率に比例します。",
                "合計する前に確率を掛けてください。",
            ),
        ),
        Mistake(
            "mean-for-sum",
            {".sum(": ".mean("},
            near=(r"mean\(", *NEAR_SUM),
            en=(
                "the softmax's gradient averages the products instead of adding them",
                "The probabilities add up to 1, so the sum is a weighted mean already. Dividing by the row's length makes that term too small.",
                "Take the sum.",
            ),
            ja=(
                "ソフトマックスの勾配で、積を合計せずに平均しています",
                "確率の和は 1 なので、合計した時点ですでに重み付き平均です。さらに行の長さで割ると、この項が小さくなりすぎます。",
                "平均ではなく合計を取ってください。",
            ),
        ),
        Mistake(
            "sum-without-keepdims",
            {", keepdims=True": ""},
            near=NEAR_SUM,
            en=(
                "the sum in the softmax's gradient has lost its axis (`keepdims`)",
                "NumPy lines the row sums up with the columns, so each entry has another row's sum subtracted. On a square table that raises no error.",
                "Give the sum `keepdims=True`.",
            ),
            ja=(
                "ソフトマックスの勾配で、合計を取るときに軸が消えています(`keepdims`)",
                "NumPy は行ごとの合計を列に対応させるので、別の行の合計が引かれてしまいます。正方形の表ではエラーになりません。",
                "合計に `keepdims=True` を付けてください。",
            ),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=axis": f"axis={axis}"} for axis in (-1, 0, 1, -2)],
            near=(r"axis\s*=\s*-?\d", *NEAR_SUM),
            en=(
                "the sum in the softmax's gradient does not follow the softmax's axis",
                "Only probabilities that were normalised together affect each other. You sum along a fixed axis, which is not always that one.",
                "Sum along the axis that the softmax was taken over.",
            ),
            ja=(
                "ソフトマックスの勾配で、合計する軸がソフトマックスの軸と一致していません",
                "互いに影響するのは、一緒に正規化された確率どうしだけです。合計する軸が固定されていて、その軸と食い違う場合があります。",
                "ソフトマックスを取った軸に沿って合計してください。",
            ),
        ),
        Mistake(
            "sum-over-everything",
            {SUM: ".sum()"},
            near=NEAR_SUM,
            en=(
                "the sum in the softmax's gradient runs over the whole array",
                "Each row is a softmax of its own, so one row's gradient must not depend on the others.",
                "Take one sum for each row, along the softmax's axis.",
            ),
            ja=(
                "ソフトマックスの勾配で、配列全体を合計しています",
                "ソフトマックスは行ごとに独立しているので、ある行の勾配がほかの行に依存してはいけません。",
                "ソフトマックスの軸に沿って、行ごとに合計してください。",
            ),
        ),
        Mistake(
            "wrong-sign",
            [{"- weighted_mean": "+ weighted_mean"}, {"grad_output - weighted_mean": "weighted_mean - grad_output"}],
            near=(r"\*.*\s[-+]\s|\s[-+]\s.*\*", *NEAR_RESULT),
            en=(
                "a term of the softmax's gradient has the wrong sign",
                "Raising a score adds to its own probability and takes from the rest, so its own upstream gradient counts positively and the row's weighted mean negatively.",
                "Subtract the weighted mean from the upstream gradient.",
            ),
            ja=(
                "ソフトマックスの勾配で、項の符号が違います",
                "スコアを上げると自分の確率は増え、ほかの確率は減ります。そのため、自分の上流の勾配は正の符号、行の重み付き平均は負の符号になります。",
                "上流の勾配から重み付き平均を引いてください。",
            ),
        ),
        Mistake(
            "softmax-applied-again",
            {
                "weighted_mean = ": "probs = np.exp(probs) / np.exp(probs).sum(axis, keepdims=True)\n    weighted_mean = "
            },
            near=(r"softmax\(|exp\(",),
            en=(
                "the probabilities go through the softmax a second time",
                "They are the softmax's output already. A second softmax flattens them, and gives masked positions a share.",
                "Use the probabilities as they are.",
            ),
            ja=(
                "確率にもう一度ソフトマックスを適用しています",
                "この値はすでにソフトマックスの出力です。2 回適用すると分布が平らになり、マスクされた位置にも確率が付いてしまいます。",
                "確率をそのまま使ってください。",
            ),
        ),
        Mistake(
            "no-upstream",
            [{RESULT: "probs * (1 - probs)"}, {RESULT: "np.zeros_like(probs)"}],
            near=(r"1(\.0?)?\s*-", *NEAR_RESULT),
            en=(
                "the softmax's gradient does not depend on the upstream gradient",
                "The softmax's own derivative is only one factor of the chain rule. The upstream gradient says how much the loss cares about each probability.",
                "Use the lesson's formula, in which the upstream gradient appears twice.",
            ),
            ja=(
                "ソフトマックスの勾配が、上流の勾配に依存していません",
                "ソフトマックス自身の微分は、連鎖律の片方の因子にすぎません。各確率が損失にどれだけ効くかを表すのが、上流の勾配です。",
                "本文の式を使ってください。上流の勾配は 2 か所に現れます。",
            ),
        ),
        Mistake(
            "cross-entropy-shortcut",
            {RESULT: "probs - grad_output"},
            near=NEAR_RESULT,
            en=(
                "the upstream gradient is subtracted from the probabilities, as if it were a target",
                "Probabilities minus target is the gradient of softmax and cross-entropy together. Here anything may follow the softmax, so the shortcut does not hold.",
                "Use the general formula for the softmax alone.",
            ),
            ja=(
                "上流の勾配を正解ラベルのように扱い、確率から引いています",
                "「確率 − 正解」は、ソフトマックスと交差エントロピーを合わせたときの勾配です。ここではソフトマックスの後に何が続くか分からないので、この近道は使えません。",
                "ソフトマックス単独の一般の式を使ってください。",
            ),
        ),
    ],
)
