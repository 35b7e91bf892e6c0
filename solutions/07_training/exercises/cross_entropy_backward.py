from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(grad_output: float, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    def loss(logits: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(logits.flatten(0, -2), targets.flatten().long())

    return backpropagate(grad_output, loss, logits)[0]


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, upstream: float | None = None, offset: NDArray[np.float64] | float = 0.0) -> Case:
        logits = draw.normal(*shape) + offset
        targets = draw.rng.integers(shape[-1], size=shape[:-1])
        # The first token is predicted wrongly, and the second has another target.
        targets.flat[0] = logits.argmin(axis=-1).flat[0]
        targets.flat[1:2] = (targets.flat[0] + 1) % shape[-1]
        return Case(upstream or float(draw.rng.uniform(1.2, 1.8) * draw.rng.choice([-1, 1])), logits, targets)

    outer, batch, length, words = draw.sizes(4)
    yield Group.random(
        case(3, 4),
        case(3, 3, 3),
        case(batch, length, words),
        case(outer, batch, length, words),
    )
    yield Group.random(
        case(3, 3, upstream=1.0),
        case(batch, length, words, upstream=1.0),
        title=Text("An upstream gradient of 1", "上流の勾配が 1 の場合"),
        weight=2.0,
    )
    offsets = np.array([[1000.0], [0.0], [-1000.0]])
    yield Group(
        Text("Logits of ±1000", "±1000 のロジット"),
        case(3, 3, offset=offsets),
        case(3, 3, offset=offsets.T),
    )
    yield Group(Text("A single token", "トークンが 1 つの場合"), case(1, words))


ERROR = "predicted - one_hot"
ONE_HOT = "np.arange(logits.shape[-1]) == targets[..., None]"
COUNT = "/ targets.size"
NEAR_COUNT = (r"/=?\s*\(?(n\b|len|\w+\.(size|shape))", r"return")
NEAR_ERROR = (r"-=", r"-\s*(one_?hot|np\.eye|y\b)", r"\w\s*-\s*[a-z]", r"return")


def through_softmax(gradient: str) -> str:
    """The code that takes a gradient of the probabilities back to the logits."""
    return f"predicted * ({gradient} - ({gradient} * predicted).sum(-1, keepdims=True))"


exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Start from the probabilities, which your `softmax` gives safely. The gradient needs no logarithm.",
            "まず確率を求めます。自分の `softmax` を使えば安全に計算できます。勾配に対数は出てきません。",
        ),
        Text(
            "In each token's row, exactly one entry has 1 subtracted: the one at that token's target.",
            "各トークンの行で 1 を引くのは、そのトークンの正解に当たる 1 か所だけです。",
        ),
        Text(
            "Build a one-hot array shaped like the logits, for instance by picking rows of an identity matrix. After subtracting it, two factors remain: the upstream gradient, and one over the number of targets.",
            "単位行列から行を選ぶなどして、ロジットと同じ形状の one-hot 配列を作ります。それを引いたら、残る係数は 2 つです。上流の勾配と、正解の個数の逆数です。",
        ),
    ],
    mistakes=[
        Mistake(
            "not-divided-by-count",
            {f" {COUNT}": ""},
            near=r"return",
            en=(
                "the gradient of the logits lacks the factor 1/N",
                "The loss is a mean over the tokens. Yours is the gradient of their sum, which grows with the batch.",
                "Divide by the number of tokens.",
            ),
            ja=(
                "ロジットの勾配に、係数 1/N が抜けています",
                "損失はトークンについての平均です。今の値は合計に対する勾配なので、バッチが大きいほど大きくなります。",
                "トークンの総数で割ってください。",
            ),
        ),
        Mistake(
            "count-of-one-axis",
            [{COUNT: "/ len(targets)"}, {COUNT: "/ targets.shape[-1]"}, {COUNT: "/ np.prod(targets.shape[:2])"}],
            near=(r"len\(|shape\[(0|-2)\]|targets\.shape\[", *NEAR_COUNT),
            en=(
                "N does not count the tokens along every axis",
                "That is right for a single sequence. With batch axes, the mean runs over every token of every sequence.",
                "Divide by the total number of targets.",
            ),
            ja=(
                "N が、一部の軸の長さしか数えていません",
                "系列が 1 本なら正しい値です。バッチ軸がある場合、平均はすべての系列のすべてのトークンについて取ります。",
                "正解の総数で割ってください。",
            ),
        ),
        Mistake(
            "count-includes-vocabulary",
            [{COUNT: "/ logits.size"}, {COUNT: "/ logits.shape[-1]"}],
            near=(r"(logits|probs|p|grad\w*)\.size", *NEAR_COUNT, r"/"),
            en=(
                "the gradient of the logits is divided by the size of the vocabulary",
                "Each token adds one term to the mean, however many words it chooses from.",
                "Divide by the number of targets only.",
            ),
            ja=(
                "ロジットの勾配を、語彙の大きさで割っています",
                "候補の単語がいくつあっても、平均に入る項は 1 トークンにつき 1 つです。",
                "正解の個数だけで割ってください。",
            ),
        ),
        Mistake(
            "no-upstream",
            {"grad_output * ": ""},
            near=r"return",
            en=(
                "the gradient of the logits lacks the factor `grad_output`",
                "Your result is right only when the upstream gradient is 1. If the loss is weighted, its gradient is weighted too.",
                "Multiply the result by the upstream gradient.",
            ),
            ja=(
                "ロジットの勾配に、`grad_output` が掛かっていません",
                "上流の勾配が 1 のときだけ正しい値になります。損失に重みが付けば、勾配にも同じ重みが付きます。",
                "結果に上流の勾配を掛けてください。",
            ),
        ),
        Mistake(
            "wrong-sign",
            {ERROR: "one_hot - predicted"},
            near=NEAR_ERROR,
            en=(
                "the gradient of the logits has the wrong sign",
                "A gradient points to where the loss rises. Raising the target's logit lowers the loss, so that entry must be negative. The optimiser does the subtracting.",
                "Subtract the one-hot target from the probabilities.",
            ),
            ja=(
                "ロジットの勾配の符号が逆です",
                "勾配は損失が増える向きを指します。正解のロジットを上げると損失は下がるので、その要素は負になるはずです。引き算は最適化手法の側で行います。",
                "確率から one-hot の正解を引いてください。",
            ),
        ),
        Mistake(
            "no-target-term",
            {ERROR: "predicted"},
            near=(r"-=", r"softmax|exp", r"return"),
            en=(
                "the gradient of the logits lacks the −1 at the target",
                "Without it the gradient does not know the right answer, and pushes every logit down.",
                "Subtract 1 at each token's target, and check that it lands in the array that you return, not in a copy.",
            ),
            ja=(
                "ロジットの勾配に、正解の位置の −1 が抜けています",
                "これがないと勾配に正解の情報が入らず、すべてのロジットを下げるだけになります。",
                "各トークンの正解の位置で 1 を引いてください。コピーではなく、返す配列から引かれているかも確かめましょう。",
            ),
        ),
        Mistake(
            "only-target-entries",
            [{ERROR: "(predicted - 1) * one_hot"}, {ERROR: "-1.0 * one_hot"}],
            near=(r"zeros", *NEAR_ERROR),
            en=(
                "the gradient of the logits lacks the term pᵢ for the words that are not the target",
                "The loss reads only the target's probability, but every logit is in its denominator. So each wrong word is pushed down by its own probability.",
                "Start from all the probabilities, and subtract 1 at the target.",
            ),
            ja=(
                "ロジットの勾配に、正解以外の単語の項 pᵢ が抜けています",
                "損失が読むのは正解の確率だけですが、その分母にはすべてのロジットが入っています。そのため、正解以外の単語も自分の確率の分だけ押し下げられます。",
                "すべての確率から始めて、正解の位置で 1 を引いてください。",
            ),
        ),
        Mistake(
            "ones-in-the-wrong-places",
            [{ONE_HOT: "np.isin(np.arange(logits.shape[-1]), targets)"}, {ERROR: "predicted - 1"}],
            near=(r"\[(\.\.\.|:)\s*,.*target", *NEAR_ERROR),
            en=(
                "1 is subtracted from whole columns, not just at each token's own target",
                "Each token has one right word. Indexing only the last axis with the targets applies every token's target to every row.",
                "Pair each row with its own target, for instance with a one-hot array.",
            ),
            ja=(
                "各トークンの正解の位置だけでなく、列全体から 1 を引いています",
                "正解の単語は各トークンに 1 つです。最後の軸だけを正解で添字指定すると、全トークンの正解がすべての行に適用されます。",
                "one-hot 配列を使うなどして、各行をその行の正解と対応させてください。",
            ),
        ),
        Mistake(
            "target-ids-subtracted",
            [{ERROR: "predicted - targets[..., None]"}, {ERROR: "predicted - targets"}],
            near=(r"-\s*targets", *NEAR_ERROR),
            en=(
                "the targets' numbers are subtracted from the probabilities",
                "A target is a position in the vocabulary, not an amount: word 3 means a 1 in column 3.",
                "Turn the targets into one-hot rows first.",
            ),
            ja=(
                "確率から、正解の番号そのものを引いています",
                "正解は量ではなく、語彙の中の位置です。単語 3 は「列 3 が 1」という意味です。",
                "先に正解を one-hot の行に変換してください。",
            ),
        ),
        Mistake(
            "not-probabilities",
            [
                {"softmax(logits)": "logits"},
                {"softmax(logits)": "logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)"},
                {"softmax(logits)": "np.exp(logits - logits.max(axis=-1, keepdims=True))"},
            ],
            near=(r"log\(|exp\(", r"logits\.copy|logits\s*-", *NEAR_ERROR),
            en=(
                "the target is subtracted from numbers that are not probabilities",
                "The first term of the gradient is the softmax of the logits: between 0 and 1, adding up to 1. Logits, log-probabilities and bare exponentials are not.",
                "Take the softmax of the logits, and subtract from that.",
            ),
            ja=(
                "確率ではない値から正解を引いています",
                "勾配の第 1 項はロジットのソフトマックスで、0 以上 1 以下、和は 1 です。ロジット、対数確率、正規化していない指数は、どれもこれに当たりません。",
                "ロジットのソフトマックスを取り、そこから引いてください。",
            ),
        ),
        Mistake(
            "gradient-of-probabilities",
            {ERROR: "-1.0 * one_hot / predicted"},
            near=(r"/\s*\(?(p\b|prob)", *NEAR_ERROR),
            en=(
                "this is the gradient of the probabilities: the step back through the softmax is missing",
                "−1/p is the derivative of the logarithm alone, and it overflows when the target is very unlikely.",
                "Use the lesson's formula for the logarithm and the softmax together.",
            ),
            ja=(
                "これは確率についての勾配で、ソフトマックスの逆伝播が抜けています",
                "−1/p は対数だけの微分で、正解の確率がごく小さいとオーバーフローします。",
                "対数とソフトマックスをまとめた本文の式を使ってください。",
            ),
        ),
        Mistake(
            "divides-by-probability",
            [
                {ERROR: through_softmax(gradient)}
                for gradient in (
                    "np.where(one_hot, -1 / predicted, 0)",
                    "(-1.0 * one_hot / predicted)",
                    "(-1.0 * one_hot / (predicted + 1e-12))",
                    "(-1.0 * one_hot / (predicted + 1e-7))",
                )
            ],
            near=(r"/\s*\(?(p\b|y\b|prob|np\.(clip|maximum))", r"softmax_backward"),
            en=(
                "the logarithm and the softmax are differentiated one after the other, which divides by a probability",
                "With logits of ±1000 a probability rounds to 0, and the result is NaN. A small number added to it gives a gradient of 0 instead, just where the model is most wrong.",
                "Use the lesson's combined formula, in which that division has cancelled.",
            ),
            ja=(
                "対数とソフトマックスを別々に微分しているため、確率で割る計算が入っています",
                "ロジットが ±1000 だと確率が 0 に丸められ、結果は NaN になります。小さな数を足して避けると、今度はモデルが最も間違えている位置で勾配が 0 になります。",
                "この割り算が約分で消えている、本文のまとめた式を使ってください。",
            ),
        ),
        Mistake(
            "through-softmax-twice",
            {ERROR: through_softmax(f"({ERROR})")},
            near=(r"softmax_backward", *NEAR_ERROR),
            en=(
                "the gradient goes back through the softmax twice",
                "Probabilities minus target is the gradient of the logits already: the softmax's Jacobian is part of it.",
                "Leave out the extra softmax backward step.",
            ),
            ja=(
                "ソフトマックスの逆伝播を 2 回行っています",
                "「確率 − 正解」はすでにロジットについての勾配で、ソフトマックスのヤコビ行列も含まれています。",
                "余分なソフトマックスの逆伝播を取り除いてください。",
            ),
        ),
        Mistake(
            "factor-on-one-term",
            [
                {f"grad_output * error {COUNT}": f"grad_output * (predicted - one_hot {COUNT})"},
                {f"grad_output * error {COUNT}": f"grad_output * predicted - one_hot {COUNT}"},
                {f"grad_output * error {COUNT}": f"grad_output * (predicted {COUNT} - one_hot)"},
                {f"grad_output * error {COUNT}": f"predicted - one_hot * grad_output {COUNT}"},
            ],
            near=NEAR_COUNT,
            en=(
                "the factor 1/N reaches only one of the two terms",
                "The probabilities and the target are both part of the mean, and the upstream gradient scales both too.",
                "Subtract first, in brackets, and scale the difference.",
            ),
            ja=(
                "係数 1/N が、2 つの項の片方にしか掛かっていません",
                "確率の項も正解の項も平均の一部です。上流の勾配も両方に掛かります。",
                "括弧の中で先に引き算をして、その差に係数を掛けてください。",
            ),
        ),
    ],
)
