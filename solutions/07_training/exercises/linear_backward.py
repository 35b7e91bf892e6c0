from collections.abc import Iterator

import torch
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(grad_output: torch.Tensor, x: torch.Tensor, w: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return backpropagate(grad_output, lambda x, w, b: functional.linear(x, w.T, b), x, w, w.new_zeros(w.shape[1]))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*tokens: int, d_in: int, d_out: int) -> Case:
        return Case(draw.normal(*tokens, d_out), draw.normal(*tokens, d_in), draw.weights(d_in, d_out))

    outer, batch, length, d_in, d_out = draw.sizes(5)
    yield Group.random(
        case(3, d_in=3, d_out=3),  # square: a missing transpose raises nothing
        case(4, d_in=2, d_out=3),
        case(length, d_in=d_in, d_out=d_out),
    )
    yield Group.random(
        case(3, 3, d_in=3, d_out=3),
        case(batch, length, d_in=d_in, d_out=d_out),
        case(outer, batch, length, d_in=d_in, d_out=d_out),
        title=Text("Batch axes", "バッチ軸"),
    )
    yield Group(
        Text("Axes of length 1", "長さ 1 の軸"),
        case(1, d_in=d_in, d_out=d_out),
        case(1, length, d_in=d_in, d_out=1),
    )


GRAD_X = "grad_output @ w.T"
GRAD_W = "x_rows.T @ grad_rows"
GRAD_B = "grad_rows.sum(axis=0)"
PER_SEQUENCE = "(x.swapaxes(-1, -2) @ grad_output)"
SEQUENCES = f"{PER_SEQUENCE}.reshape(-1, *w.shape)"
NEAR_X = (r"\w*x\w*\s*=.*\bw\b", r"\bw\.(T|transpose|swapaxes)", r"\w*x\s*=")
NEAR_W = (r"(grad|d)_?w\w*(\[.*\])?\s*\+?=", r"\bx\w*\.(T|transpose|swapaxes)|einsum|tensordot", r"\.T\s*@")
NEAR_B = (r"(grad|d)_?b\w*(\[.*\])?\s*\+?=", r"sum|mean")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x", "grad_w", "grad_b"),
    hints=[
        Text(
            "Start without batch axes. For each gradient, write down its shape, and find the product that has it.",
            "まずバッチ軸がない場合を考えます。各勾配の形状を書き出し、その形状になる積を探しましょう。",
        ),
        Text(
            "`grad_x` keeps the batch axes. The other two add up every token, whichever sequence it belongs to.",
            "`grad_x` にはバッチ軸が残ります。ほかの 2 つは、どの系列かを区別せず、すべてのトークンについて合計します。",
        ),
        Text(
            "Reshape `x` and `grad_output` into tables with one row per token (`-1` works out the number of rows). Then the lesson's formulas apply as they stand.",
            "`x` と `grad_output` を、1 行が 1 トークンの表に `reshape` します(行数は `-1` で自動的に決まります)。そうすれば本文の式がそのまま使えます。",
        ),
    ],
    mistakes=[
        Mistake(
            "w-not-transposed",
            {GRAD_X: "grad_output @ w"},
            near=NEAR_X,
            en=(
                "the gradient of the input goes through the weight matrix without the transpose",
                "The forward pass leads from inputs to outputs, and the gradient travels the other way. With a square matrix no error warns you.",
                "Multiply the upstream gradient by the transposed matrix.",
            ),
            ja=(
                "入力の勾配を求めるときに、重み行列を転置していません",
                "順伝播は入力から出力へ進みますが、勾配は逆向きに進みます。正方行列ではエラーにならないので、気づきにくい間違いです。",
                "上流の勾配に、転置した行列を掛けてください。",
            ),
        ),
        Mistake(
            "grad-x-without-w",
            {GRAD_X: "grad_output.copy()"},
            near=NEAR_X,
            en=(
                "the gradient of the input lacks the factor Wᵀ",
                "You hand the upstream gradient on unchanged, but an input affects each output in proportion to the weight between them.",
                "Multiply the upstream gradient by the transposed weight matrix.",
            ),
            ja=(
                "入力の勾配に Wᵀ が掛かっていません",
                "上流の勾配をそのまま返していますが、入力が各出力に与える影響は、その間の重みに比例します。",
                "上流の勾配に、転置した重み行列を掛けてください。",
            ),
        ),
        Mistake(
            "grad-w-transposed",
            {GRAD_W: "grad_rows.T @ x_rows"},
            near=NEAR_W,
            en=(
                "the gradient of the weight matrix is transposed",
                "Yours has a row for each output, which is how PyTorch stores weights. Ours multiply on the right, so they have a row for each input.",
                "Put the transposed input on the left of the product and the upstream gradient on the right.",
            ),
            ja=(
                "重み行列の勾配が転置されています",
                "行が出力に対応していますが、これは PyTorch の重みの持ち方です。この課題では重みを右から掛けるので、行は入力に対応します。",
                "積の左に転置した入力を、右に上流の勾配を置いてください。",
            ),
        ),
        Mistake(
            "x-not-transposed",
            [{GRAD_W: "x_rows @ grad_rows"}, {GRAD_W: "x.reshape(x.shape[-1], -1) @ grad_rows"}],
            near=(r"reshape\(\s*(x\.shape\[-1\]|d_?in)\s*,\s*-1", *NEAR_W),
            en=(
                "the gradient of the weight matrix uses the input without transposing it",
                "The product must pair each token's input with the same token's gradient. A `reshape` cannot do that: it changes the shape but keeps the numbers in their order.",
                "Make a table with one row per token, then transpose it.",
            ),
            ja=(
                "重み行列の勾配を求めるときに、入力を転置していません",
                "この積では、各トークンの入力と、同じトークンの勾配を組にする必要があります。`reshape` は数の並び順を保ったまま形状だけを変えるので、転置の代わりにはなりません。",
                "1 行が 1 トークンの表にしてから、転置してください。",
            ),
        ),
        Mistake(
            "grad-w-averaged",
            [{GRAD_W: f"{GRAD_W} / len(x_rows)"}, {GRAD_W: f"{GRAD_W} / len(x)"}, {GRAD_W: f"{SEQUENCES}.mean(0)"}],
            near=(r"w\w*\s*=.*(mean|/)", *NEAR_W),
            en=(
                "the gradient of the weight matrix is an average, not a sum",
                "A shared weight gets the sum of the gradients from all its uses. If the loss is a mean, its 1/N is already inside the upstream gradient.",
                "Add up over the tokens, and do not divide.",
            ),
            ja=(
                "重み行列の勾配が、和ではなく平均になっています",
                "共有された重みの勾配は、使われたすべての場所からの勾配の和です。損失が平均であれば、その 1/N はすでに上流の勾配に含まれています。",
                "トークンについて合計するだけにして、割らないでください。",
            ),
        ),
        Mistake(
            "grad-w-keeps-batch-axes",
            [
                {GRAD_W: PER_SEQUENCE},
                {GRAD_W: f"{PER_SEQUENCE}.sum(0) if x.ndim > 2 else {PER_SEQUENCE}"},
            ],
            near=NEAR_W,
            en=(
                "the gradient of the weight matrix lacks the sum over a batch axis",
                "You return several matrices where there is one weight. All sequences share it, so their gradients add up.",
                "Sum over every batch axis, however many there are.",
            ),
            ja=(
                "重み行列の勾配に、バッチ軸についての和が抜けています",
                "重みは 1 つなのに、勾配の行列が複数できています。すべての系列が同じ重みを共有するので、勾配は足し合わせます。",
                "バッチ軸がいくつあっても、そのすべてについて合計してください。",
            ),
        ),
        Mistake(
            "grad-w-always-drops-an-axis",
            {GRAD_W: f"{PER_SEQUENCE}.sum(0)"},
            near=NEAR_W,
            en=(
                "the gradient of the weight matrix assumes exactly one batch axis",
                "You sum over the first axis, whatever it is. With no batch that is an axis of the matrix itself, and with two batch axes one is left over.",
                "Flatten all tokens into one axis before the product.",
            ),
            ja=(
                "重み行列の勾配が、バッチ軸はちょうど 1 つだと仮定しています",
                "常に先頭の軸について合計しています。バッチ軸がなければ行列そのものの軸が消え、2 つあれば片方が残ります。",
                "積を取る前に、すべてのトークンを 1 つの軸にまとめてください。",
            ),
        ),
        Mistake(
            "grad-w-from-one-sequence",
            [{GRAD_W: f"{SEQUENCES}[0]"}, {GRAD_W: f"{SEQUENCES}[-1]"}],
            near=(r"\s{8}\w*w\w*\s*=.*\[", r"w\w*\s*=.*\[\w+\]", *NEAR_W),
            en=(
                "the gradient of the weight matrix comes from only one sequence of the batch",
                "The terms of the other sequences are missing, so the model would learn nothing from them.",
                "Add up the gradients of all sequences. In a loop, add to the total instead of replacing it.",
            ),
            ja=(
                "重み行列の勾配が、バッチの中の 1 つの系列だけから計算されています",
                "ほかの系列の項が抜けているので、モデルはそれらから何も学べません。",
                "すべての系列の勾配を合計してください。ループを使う場合は、上書きせずに足していきます。",
            ),
        ),
        Mistake(
            "summed-before-the-product",
            [
                {GRAD_W: "np.outer(x_rows.sum(0), grad_rows.sum(0))"},
                {
                    GRAD_W: "x.reshape(-1, *x.shape[-2:]).sum(0).T @ grad_output.reshape(-1, *grad_output.shape[-2:]).sum(0)"
                },
            ],
            near=(r"\bx\.sum|sum\(x\b", *NEAR_W),
            en=(
                "for the gradient of the weight matrix, the sum is taken before the product",
                "That pairs one token's input with other tokens' gradients, although they never met in the forward pass.",
                "Multiply first, token by token, and add up afterwards.",
            ),
            ja=(
                "重み行列の勾配で、積より先に和を取っています",
                "これでは、順伝播で関係のなかった別のトークンどうしの入力と勾配が掛け合わされます。",
                "先にトークンごとの積を取り、その後で合計してください。",
            ),
        ),
        Mistake(
            "grad-b-averaged",
            [{GRAD_B: "grad_rows.mean(axis=0)"}, {GRAD_B: f"{GRAD_B} / len(x)"}],
            near=(r"b\w*\s*=.*(mean|/)", *NEAR_B),
            en=(
                "the gradient of the bias is an average, not a sum",
                "The bias is added once to every token, so it gets every token's gradient in full. If the loss is a mean, its 1/N is already inside the upstream gradient.",
                "Add up over the tokens, and do not divide.",
            ),
            ja=(
                "バイアスの勾配が、和ではなく平均になっています",
                "バイアスはすべてのトークンに足されるので、各トークンの勾配をそのまま受け取ります。損失が平均であれば、その 1/N はすでに上流の勾配に含まれています。",
                "トークンについて合計するだけにして、割らないでください。",
            ),
        ),
        Mistake(
            "grad-b-keeps-token-axes",
            [
                {GRAD_B: "grad_output.sum(axis=0)"},
                {GRAD_B: "grad_output.sum(axis=-2)"},
                {GRAD_B: "grad_output.copy()"},
            ],
            near=NEAR_B,
            en=(
                "the gradient of the bias lacks the sum over some of the tokens",
                "Every token of every sequence shares the bias, so only the last axis may remain.",
                "Sum over all axes but the last.",
            ),
            ja=(
                "バイアスの勾配に、一部のトークンについての和が抜けています",
                "バイアスはすべての系列のすべてのトークンで共有されるので、残るのは最後の軸だけです。",
                "最後の軸以外のすべての軸について合計してください。",
            ),
        ),
        Mistake(
            "grad-b-keeps-unit-axes",
            [
                {GRAD_B: "grad_rows.sum(axis=0, keepdims=True)"},
                {GRAD_B: "grad_output.sum(axis=tuple(range(x.ndim - 1)), keepdims=True)"},
            ],
            near=(r"keepdims", *NEAR_B),
            en=(
                "the gradient of the bias keeps the summed axes at length 1",
                "The numbers are right, but a gradient must have its parameter's shape. Otherwise the first update changes the shape of the bias.",
                "Let the sum remove those axes.",
            ),
            ja=(
                "バイアスの勾配に、合計した軸が長さ 1 で残っています",
                "値は合っていますが、勾配はパラメータと同じ形状でなければなりません。そうでないと、最初の更新でバイアスの形状が変わってしまいます。",
                "合計した軸は残さないでください。",
            ),
        ),
        Mistake(
            "grad-b-summed-over-features",
            [
                {GRAD_B: "grad_output.sum(axis=-1)"},
                {GRAD_B: "grad_rows.sum(axis=1)"},
                {GRAD_B: "grad_rows.sum()"},
            ],
            near=NEAR_B,
            en=(
                "the gradient of the bias is summed over the last axis",
                "Each output feature has a bias of its own, so that is the one axis that must stay.",
                "Sum over the tokens: all axes but the last.",
            ),
            ja=(
                "バイアスの勾配を、最後の軸について合計しています",
                "バイアスは出力の特徴ごとに別の値なので、この軸だけは残す必要があります。",
                "トークンについて、つまり最後の軸以外について合計してください。",
            ),
        ),
        Mistake(
            "grad-b-without-upstream",
            [{GRAD_B: "np.ones(w.shape[1])"}, {GRAD_B: "np.zeros(w.shape[1])"}],
            near=NEAR_B,
            en=(
                "the gradient of the bias lacks the upstream gradient",
                "You return a constant. The output's derivative with respect to the bias is 1, and the chain rule multiplies that by the upstream gradient.",
                "Add up the upstream gradient over all tokens.",
            ),
            ja=(
                "バイアスの勾配に、上流の勾配が入っていません",
                "定数を返しています。出力をバイアスで微分すると 1 ですが、連鎖律ではそれに上流の勾配を掛けます。",
                "上流の勾配を、すべてのトークンについて合計してください。",
            ),
        ),
    ],
)
