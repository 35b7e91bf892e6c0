from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch.nn.functional import linear, relu
from torch_layers import feed_forward_params

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, params: Mapping[str, torch.Tensor]) -> torch.Tensor:
    return linear(relu(linear(x, params["w1"].T, params["b1"])), params["w2"].T, params["b2"])


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_ff: int) -> Case:
        x = draw.normal(*shape, scale=2)
        if x.ndim > 1:
            x[..., 1, :] = -x[..., 0, :]  # opposite words, so that the hidden units take both signs
        return Case(x, feed_forward_params(draw, shape[-1], d_ff))

    outer, batch, length, d = draw.sizes(4)
    yield Group.random(
        case(2, 3, d_ff=4),
        case(4, 4, d_ff=4),  # square: a transposed matrix or `*` raises nothing
        case(3, 3, 3, d_ff=3),
        case(batch, length, d, d_ff=7),
        case(outer, batch, length, d, d_ff=8),
    )
    yield Group(
        Text("A single word", "単語が 1 つだけのとき"),
        case(d, d_ff=9),
        Case(draw.normal(1, 5), feed_forward_params(draw, 5, 6)),
        weight=0.5,
    )
    sentence, params = draw.normal(4, 4), feed_forward_params(draw, 4, 6)
    yield Group(
        Text("Each word is processed on its own", "単語ごとに独立に処理される"),
        Case(sentence, params).agrees_with(Case(sentence[:2], params), mine=np.s_[:2]),
        weight=0.5,
    )


RELU = "np.maximum(hidden, 0)"
OUTPUT = 'active @ params["w2"] + params["b2"]'
RELU_LINE = (r"maximum|minimum|clip|where|max\(|[<>]=?\s*0", r"relu", r"(@|dot|matmul|einsum).*w_?1", r"w_?1")
FIRST_LINE = (r"(@|dot|matmul|einsum).*w_?1", r"w_?1")
SECOND_LINE = r"(@|dot|matmul|einsum).*w_?2"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are three steps, and the last axis goes from d to d_ff and back to d. `@` takes care of the batch axes.",
            "手順は 3 つで、最後の軸の長さは d → d_ff → d と変わります。バッチ軸は `@` がそのまま扱ってくれます。",
        ),
        Text(
            "ReLU stands between the two linear layers: after the first bias, and nowhere else.",
            "ReLU が入るのは 2 つの線形層の間だけです。1 つ目のバイアスを足した後に適用します。",
        ),
        Text(
            "`np.maximum` compares element by element and keeps the shape. `np.max` is a different function, which removes an axis.",
            "`np.maximum` は要素ごとに比べるので、形状は変わりません。`np.max` は軸を 1 つ消す別の関数です。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-relu",
            {RELU: "hidden"},
            near=RELU_LINE,
            en=(
                "no ReLU acts between the two linear layers",
                "Two linear maps in a row are one linear map, so the wide hidden layer adds nothing.",
                "Set the negative hidden values to 0, and give that result to the second layer.",
            ),
            ja=(
                "2 つの線形層の間で ReLU が効いていません",
                "線形変換を 2 回続けても 1 回の線形変換と同じなので、幅の広い隠れ層が意味を持ちません。",
                "隠れ層の負の値を 0 にし、その結果を 2 つ目の層に渡してください。",
            ),
        ),
        Mistake(
            "relu-on-output",
            [{OUTPUT: f"np.maximum({OUTPUT}, 0)"}, {RELU: "hidden", OUTPUT: f"np.maximum({OUTPUT}, 0)"}],
            near=(r"(maximum|relu).*w_?2", r"(maximum|relu)\(.*\b(out\w*|y|[ahz]2)\b", SECOND_LINE, r"maximum|relu"),
            en=(
                "ReLU is applied after the second layer",
                "The output is a correction that is added to the word's vector. If it cannot be negative, the layer can only ever raise a value.",
                "Use ReLU once, between the two layers.",
            ),
            ja=(
                "2 つ目の層の後に ReLU を適用しています",
                "この出力は、単語ベクトルに足される補正です。負の値を取れないと、値を増やすことしかできなくなります。",
                "ReLU は、2 つの層の間で 1 回だけ使ってください。",
            ),
        ),
        Mistake(
            "relu-too-early",
            [
                {' + params["b1"]': "", RELU: f'{RELU} + params["b1"]'},
                {"x @": "np.maximum(x, 0) @", RELU: "hidden"},
            ],
            near=RELU_LINE,
            en=(
                "ReLU comes before the first layer is complete",
                "It should cut off the hidden values with their bias included. The bias is what moves the point at which a unit switches on.",
                "Multiply by `w1` and add `b1` first, then apply ReLU.",
            ),
            ja=(
                "1 つ目の層の計算が終わる前に ReLU を適用しています",
                "ReLU は、バイアスまで足した隠れ層の値に適用します。バイアスは、各ユニットが反応し始める点を動かすものです。",
                "`w1` を掛けて `b1` を足してから、ReLU を適用してください。",
            ),
        ),
        Mistake(
            "bias-missing",
            [{' + params["b2"]': ""}, {' + params["b1"]': ""}, {' + params["b1"]': "", ' + params["b2"]': ""}],
            near=(r"^(?!.*b_?1).*(@|dot|matmul).*w_?1", r"^(?!.*b_?2).*(@|dot|matmul).*w_?2", r"return"),
            en=(
                "a bias is not added",
                "Unlike the projections in our attention, both layers here have a bias.",
                "Add `b1` after the first product and `b2` after the second.",
            ),
            ja=(
                "足されていないバイアスがあります",
                "Attention の射影とは違い、ここでは 2 つの層のどちらにもバイアスがあります。",
                "1 つ目の積の後に `b1` を、2 つ目の積の後に `b2` を足してください。",
            ),
        ),
        Mistake(
            "wrong-activation",
            [
                {RELU: activation}
                for activation in (
                    "np.minimum(hidden, 0)",
                    "(hidden > 0)",
                    "np.abs(hidden)",
                    "np.tanh(hidden)",
                    "1 / (1 + np.exp(-hidden))",
                    "np.clip(hidden, 0, 1)",
                )
            ],
            near=(r"minimum|abs\(|tanh|exp\(|clip", *RELU_LINE),
            en=(
                "the activation is not ReLU",
                "ReLU turns negative values into 0 and leaves positive values exactly as they are. Yours does something else to at least one of the two.",
                "Take the larger of each hidden value and 0.",
            ),
            ja=(
                "活性化関数が ReLU になっていません",
                "ReLU は負の値を 0 にし、正の値はそのまま通します。この解答は、少なくともその一方で違う値を返しています。",
                "隠れ層の各値と 0 のうち、大きいほうを取ってください。",
            ),
        ),
        Mistake(
            "max-for-maximum",
            {RELU: "np.max(hidden, 0)"},
            near=(r"\bmax\(", *RELU_LINE),
            en=(
                "the largest value along an axis is taken instead of ReLU",
                "In `np.max` the 0 is read as an axis, so the words are merged into one and an axis disappears.",
                "Use `np.maximum`, which compares element by element.",
            ),
            ja=(
                "ReLU ではなく、軸に沿った最大値を取っています",
                "`np.max` に渡した 0 は軸の番号と解釈されます。そのため複数の単語が 1 つにまとめられ、軸が 1 つ消えます。",
                "要素ごとに比べる `np.maximum` を使ってください。",
            ),
        ),
        Mistake(
            "residual-inside",
            {"return ": "return x + "},
            near=(r"\bx\s*\+|\+\s*x\b(?!\s*@)", r"return"),
            en=(
                "the input is added to the output",
                "The residual connection belongs to the encoder layer. With one here too, `x` would be added twice.",
                "Return only the result of the second linear layer.",
            ),
            ja=(
                "出力に入力を足しています",
                "残差接続はエンコーダ層の役目です。ここでも足すと、`x` が 2 回足されてしまいます。",
                "2 つ目の線形層の結果だけを返してください。",
            ),
        ),
        Mistake(
            "no-second-layer",
            {OUTPUT: "active"},
            near=r"return",
            en=(
                "the hidden layer is returned",
                "It has the width d_ff. The second layer brings it back to d, so that it can be added to the input.",
                "Apply `w2` and `b2`, and return that.",
            ),
            ja=(
                "隠れ層の値をそのまま返しています",
                "隠れ層の幅は d_ff です。2 つ目の層で幅を d に戻して初めて、入力に足せるようになります。",
                "`w2` と `b2` を適用した結果を返してください。",
            ),
        ),
        Mistake(
            "weights-transposed",
            {'["w1"]': '["w1"].T', '["w2"]': '["w2"].T'},
            near=(r"\.T\b|transpose", *FIRST_LINE),
            en=(
                "the weight matrices are transposed",
                "PyTorch stores its weights that way round, but ours already have one row for each input. When d equals d_ff, that raises no error.",
                "Multiply by the matrices as they are given, on the right.",
            ),
            ja=(
                "重み行列が転置されています",
                "PyTorch は重みを転置した向きで保持しますが、この教材の重みは初めから入力側が行です。d と d_ff が等しいと、エラーにもなりません。",
                "渡された行列を、そのまま右から掛けてください。",
            ),
        ),
    ],
)
