from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text

NAMES = ("w1", "b1", "w2", "b2")


def oracle(
    grad_output: torch.Tensor, x: torch.Tensor, params: Mapping[str, torch.Tensor]
) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    def forward(
        x: torch.Tensor, w1: torch.Tensor, b1: torch.Tensor, w2: torch.Tensor, b2: torch.Tensor
    ) -> torch.Tensor:
        return functional.linear(functional.relu(functional.linear(x, w1.T, b1)), w2.T, b2)

    grad_x, *grads = backpropagate(grad_output, forward, x, *(params[name] for name in NAMES))
    return grad_x, dict(zip(NAMES, grads, strict=True))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*tokens: int, d: int, d_ff: int, at_zero: bool = False) -> Case:
        x, w1, b1 = draw.normal(*tokens, d), draw.weights(d, d_ff), draw.normal(d_ff, scale=0.5)
        # For the first token, the bias opens one gate and shuts another against the sign of `x @ w1`.
        first = x.reshape(-1, d)[0]
        w1[:, :2] *= np.sign(first @ w1[:, :2]) * [-1, 1]
        b1[:2] = -first @ w1[:, :2] + draw.rng.uniform(0.2, 1, 2) * [1, -1]
        if at_zero:
            x[..., -1, :], b1[2:] = 0, 0
        params = {"w1": w1, "b1": b1, "w2": draw.weights(d_ff, d), "b2": draw.normal(d)}
        return Case(draw.normal(*tokens, d), x, params)

    batch, length, d, d_ff = draw.sizes(4, low=3)
    yield Group.random(
        case(4, d=4, d_ff=4),  # square: the wrong matrix or the wrong input raises nothing
        case(3, d=2, d_ff=4),
        case(length, d=d, d_ff=d_ff),
    )
    yield Group.random(
        case(3, 3, d=3, d_ff=3),
        case(batch, length, d=d, d_ff=d_ff),
        case(2, batch, length, d=d, d_ff=d_ff),
        title=Text("Batch axes", "バッチ軸"),
    )
    yield Group(
        Text("ReLU at exactly 0", "ReLU の入力がちょうど 0 の場合"),
        case(3, d=4, d_ff=4, at_zero=True),
        case(2, length, d=d, d_ff=d_ff, at_zero=True),
    )


GATE = "grad_hidden * (z > 0)"
NEAR_GATE = (r"[<>]", r"(grad|d)_?(z|pre)\w*\s*=", r"(grad|d)_?w_?1")
NEAR_FIRST = (r"(grad|d)_?w_?1.*=", r"linear_backward.*w1")
NEAR_SECOND = (r"(grad|d)_?w_?2.*=", r"grad_output")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x", "grad_params"),
    hints=[
        Text(
            "Compute the hidden layer again, and keep it both before and after the ReLU.",
            "隠れ層を計算し直し、ReLU の前と後の両方の値を取っておきます。",
        ),
        Text(
            "Your `linear_backward` does each linear layer. Start with the second, and give each the input that it had in the forward pass.",
            "線形層はどちらも `linear_backward` で処理できます。2 つ目の層から始め、それぞれに順伝播のときの入力を渡します。",
        ),
        Text(
            "Between the two calls, set the gradient to 0 wherever the ReLU's input was not positive.",
            "2 回の呼び出しの間で、ReLU の入力が正でなかった位置の勾配を 0 にします。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-gate",
            {GATE: "grad_hidden"},
            near=NEAR_GATE,
            en=(
                "the gradients of `x`, `w1` and `b1` lack the ReLU's factor [z > 0]",
                "Your gradient also flows through units that were switched off, although a small change to them changes nothing. A test such as `>= 0` after the ReLU does this too: it is always true.",
                "Set the gradient to 0 wherever the ReLU's input was not positive.",
            ),
            ja=(
                "`x`、`w1`、`b1` の勾配に、ReLU の係数 [z > 0] が抜けています",
                "オフになっていたユニットは少し動かしても出力が変わらないのに、そこにも勾配が流れています。ReLU の後の値を `>= 0` で判定しても、常に真になるので同じ結果です。",
                "ReLU の入力が正でなかった位置の勾配を 0 にしてください。",
            ),
        ),
        Mistake(
            "gate-on-the-gradient",
            [{GATE: "np.maximum(grad_hidden, 0)"}, {GATE: "np.maximum(grad_hidden, 0) * (z > 0)"}],
            near=(r"maximum\(.*\b(grad|d)_?h", *NEAR_GATE),
            en=(
                "the ReLU is applied to the gradient",
                "That throws away every negative gradient. Whether a unit passes gradient depends on the sign of its input in the forward pass, not on the sign of the gradient.",
                "Keep the gradient, of either sign, where z was positive.",
            ),
            ja=(
                "勾配そのものに ReLU を適用しています",
                "これでは負の勾配がすべて捨てられます。勾配を通すかどうかは、勾配の符号ではなく、順伝播での入力の符号で決まります。",
                "z が正だった位置では、符号にかかわらず勾配を残してください。",
            ),
        ),
        Mistake(
            "times-activation",
            [{GATE: "grad_hidden * hidden"}, {GATE: "grad_hidden * z"}],
            near=(r"(grad|d)_?\w+\s*=.*\*", *NEAR_GATE),
            en=(
                "the gradient is multiplied by the hidden values, not by the ReLU's slope",
                "The slope is 1 for every positive input, however large, and 0 otherwise.",
                "Multiply by 1 where z is positive and by 0 elsewhere.",
            ),
            ja=(
                "勾配に、ReLU の傾きではなく隠れ層の値を掛けています",
                "傾きは、入力が正ならその大きさにかかわらず 1、それ以外では 0 です。",
                "z が正の位置では 1 を、それ以外では 0 を掛けてください。",
            ),
        ),
        Mistake(
            "gate-inverted",
            [{"z > 0": "z < 0"}, {"z > 0": "z <= 0"}],
            near=NEAR_GATE,
            en=(
                "the ReLU's gate is the wrong way round",
                "You pass the gradient through the units that were off, and block it at those that were on.",
                "Keep the gradient where z is positive.",
            ),
            ja=(
                "ReLU のゲートが逆になっています",
                "オフだったユニットで勾配を通し、オンだったユニットで止めています。",
                "z が正の位置の勾配を残してください。",
            ),
        ),
        Mistake(
            "gate-open-at-zero",
            [{"z > 0": "z >= 0"}, {"(z > 0)": "np.heaviside(z, 0.5)"}],
            near=(r">=|<\s*0|heaviside|sign", *NEAR_GATE),
            en=(
                "gradient passes the ReLU where its input is exactly 0",
                "ReLU has a corner there, so its slope is a convention. The task takes 0, as PyTorch does. It matters for zero inputs with zero biases.",
                "Let the gradient through only where z is strictly positive.",
            ),
            ja=(
                "ReLU の入力がちょうど 0 の位置でも、勾配を通しています",
                "ReLU はこの点で折れ曲がっているので、傾きは約束で決めます。この問題では PyTorch と同じく 0 です。入力もバイアスも 0 のときに違いが出ます。",
                "z が 0 より大きい位置でだけ、勾配を通してください。",
            ),
        ),
        Mistake(
            "gate-from-another-array",
            [{"z > 0": "x > 0"}, {"z > 0": "grad_output > 0"}, {"z > 0": 'x @ params["w1"] > 0'}],
            near=NEAR_GATE,
            en=(
                "the ReLU's gate tests something other than the ReLU's input",
                "Whether a unit was on depends on z, the result of the first linear layer with its bias.",
                "Compare z with 0.",
            ),
            ja=(
                "ReLU のゲートを、ReLU の入力とは別の値で判定しています",
                "ユニットがオンだったかどうかは、バイアスを含めた 1 つ目の線形層の結果 z で決まります。",
                "z を 0 と比べてください。",
            ),
        ),
        Mistake(
            "hidden-without-bias",
            {' + params["b1"]': ""},
            near=(r"\bx\s*@|(dot|matmul)\(x", r"w1"),
            en=(
                "the hidden layer is computed again without the term `b1`",
                "The bias decides which units are on, and it is part of the values that the gradient of `w2` is built from.",
                "Compute z exactly as the forward pass does.",
            ),
            ja=(
                "隠れ層を計算し直すときに、`b1` の項が抜けています",
                "バイアスはどのユニットがオンになるかを左右し、`w2` の勾配に使う値にも含まれます。",
                "順伝播とまったく同じ方法で z を計算してください。",
            ),
        ),
        Mistake(
            "grad-w2-from-wrong-input",
            [{"grad_output, hidden,": f"grad_output, {wrong},"} for wrong in ("z", "x", "1.0 * (z > 0)")],
            near=NEAR_SECOND,
            en=(
                "the gradient of `w2` is not built from the ReLU's output",
                "A weight's gradient uses the input of its own layer. For the second layer that is h, the hidden values after the ReLU.",
                "Use the hidden values after the ReLU.",
            ),
            ja=(
                "`w2` の勾配に、ReLU の出力が使われていません",
                "重みの勾配には、その層自身への入力を使います。2 つ目の層への入力は、ReLU を通した後の h です。",
                "ReLU を通した後の隠れ層の値を使ってください。",
            ),
        ),
        Mistake(
            "grad-w1-from-wrong-input",
            [{"grad_z, x,": "grad_z, z,"}, {"grad_z, x,": "grad_z, hidden,"}],
            near=NEAR_FIRST,
            en=(
                "the gradient of `w1` is built from the hidden layer",
                "A weight's gradient uses the input of its own layer, not its output.",
                "Use `x`.",
            ),
            ja=(
                "`w1` の勾配に、隠れ層の値を使っています",
                "重みの勾配に使うのは、その層の出力ではなく入力です。",
                "`x` を使ってください。",
            ),
        ),
        Mistake(
            "grad-b1-not-gated",
            {'"b1": grad_b1': '"b1": grad_hidden.reshape(-1, z.shape[-1]).sum(0)'},
            near=(r"(grad|d)_?b_?1.*=", r"b1.*sum"),
            en=(
                "the gradient of `b1` lacks the ReLU's factor [z > 0]",
                "The first bias is added before the ReLU, so its gradient comes through the gate too.",
                "Sum the gradient of z, not that of h.",
            ),
            ja=(
                "`b1` の勾配に、ReLU の係数 [z > 0] が抜けています",
                "1 つ目のバイアスは ReLU の前で足されるので、その勾配もゲートを通ってきます。",
                "h の勾配ではなく、z の勾配を合計してください。",
            ),
        ),
        Mistake(
            "grad-w1-not-gated",
            {'"w1": grad_w1': '"w1": linear_backward(grad_hidden, x, params["w1"])[1]'},
            near=NEAR_FIRST,
            en=(
                "the gradient of `w1` lacks the ReLU's factor [z > 0]",
                "The first matrix acts before the ReLU, so its gradient comes through the gate too.",
                "Use the gradient of z, not that of h.",
            ),
            ja=(
                "`w1` の勾配に、ReLU の係数 [z > 0] が抜けています",
                "1 つ目の行列は ReLU の前で使われるので、その勾配もゲートを通ってきます。",
                "h の勾配ではなく、z の勾配を使ってください。",
            ),
        ),
        Mistake(
            "grad-x-not-gated",
            {"return grad_x,": 'return grad_hidden @ params["w1"].T,'},
            near=(r"(grad_?x|\bdx)\b.*=", r"return"),
            en=(
                "`grad_x` lacks the ReLU's factor [z > 0]",
                "The input reaches the output only through units that were on.",
                "Take the gradient of z, not that of h, back through the first layer.",
            ),
            ja=(
                "`grad_x` に、ReLU の係数 [z > 0] が抜けています",
                "入力が出力に影響するのは、オンだったユニットを通してだけです。",
                "h の勾配ではなく z の勾配を、1 つ目の層について逆伝播させてください。",
            ),
        ),
        Mistake(
            "residual-added",
            {"return grad_x,": "return grad_x + grad_output,"},
            near=(r"\+=?\s*grad_output|grad_output\s*\+", r"return"),
            en=(
                "`grad_x` has an extra term: the upstream gradient itself",
                "That is the gradient of a residual connection, which belongs to the layer around this network.",
                "Return only what comes back through the two linear layers.",
            ),
            ja=(
                "`grad_x` に、上流の勾配そのものが余分に足されています",
                "それは残差接続の勾配です。残差接続は、このネットワークの外側の層が受け持ちます。",
                "2 つの線形層を通って戻る勾配だけを返してください。",
            ),
        ),
        Mistake(
            "gate-after-second-layer",
            {
                "grad_hidden, grad_w2": 'grad_output = grad_output * (hidden @ params["w2"] + params["b2"] > 0)\n    grad_hidden, grad_w2'
            },
            near=(r"grad_output.*[<>]|[<>].*grad_output", *NEAR_SECOND),
            en=(
                "the upstream gradient passes through a ReLU gate at the output",
                "The network has one ReLU, between its two layers. Nothing follows the second layer.",
                "Give the second layer the upstream gradient as it is.",
            ),
            ja=(
                "上流の勾配を、出力の位置でも ReLU のゲートに通しています",
                "このネットワークの ReLU は、2 つの層の間の 1 つだけです。2 つ目の層の後には何もありません。",
                "2 つ目の層には、上流の勾配をそのまま渡してください。",
            ),
        ),
    ],
)
