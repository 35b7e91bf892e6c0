from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch_attention import attention_params, blocked_mask
from torch_gradients import backpropagate, mask_with_a_choice

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text

NAMES = ("w_q", "w_k", "w_v", "w_o")


def oracle(
    grad_output: torch.Tensor,
    x_q: torch.Tensor,
    x_kv: torch.Tensor,
    params: Mapping[str, torch.Tensor],
    n_heads: int,
    mask: torch.Tensor | None = None,
) -> tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
    *batch, tq, d = x_q.shape
    tk = x_kv.shape[-2]
    module = nn.MultiheadAttention(d, n_heads, bias=False, batch_first=True, dtype=torch.float64)
    options = {"attn_mask": blocked_mask(mask, batch, n_heads, tq, tk)}

    def forward(x_q: torch.Tensor, x_kv: torch.Tensor, *matrices: torch.Tensor) -> torch.Tensor:
        weights = {"in_proj_weight": torch.cat(matrices[:3], dim=1).T, "out_proj.weight": matrices[3].T}
        memory = x_kv.reshape(-1, tk, d)
        inputs = x_q.reshape(-1, tq, d), memory, memory
        output: torch.Tensor = torch.func.functional_call(module, weights, inputs, options)[0]
        return output.reshape(x_q.shape)

    grad_x_q, grad_x_kv, *grads = backpropagate(grad_output, forward, x_q, x_kv, *(params[name] for name in NAMES))
    return grad_x_q, grad_x_kv, dict(zip(NAMES, grads, strict=True))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, d: int, heads: int, **options: NDArray[np.bool_]) -> Case:
        x_q, x_kv = draw.normal(*batch, tq, d), draw.normal(*batch, tk, d)
        return Case(draw.normal(*batch, tq, d), x_q, x_kv, attention_params(draw, d), heads, **options)

    tq, tk = draw.sizes(2, low=4)
    one_key_hidden = draw.rng.permutation(~np.eye(4, dtype=bool))  # another key in each row
    yield Group.random(
        case(tq=4, tk=4, d=4, heads=2),  # square: a missing transpose or the wrong input raises nothing
        case(tq=tq, tk=tk, d=6, heads=2),
        case(tq=3, tk=3, d=3, heads=1),
    )
    yield Group.random(
        case(2, tq=2, tk=2, d=4, heads=2),
        case(2, tq=tq, tk=tk, d=6, heads=3),
        case(3, 2, tq=2, tk=3, d=4, heads=2),
        title=Text("Batch axes", "バッチ軸"),
        weight=2.0,
    )
    yield Group.random(
        case(tq=tq, tk=tk, d=4, heads=2, mask=mask_with_a_choice(draw, tq, tk)),
        case(3, tq=tq, tk=tk, d=4, heads=2, mask=mask_with_a_choice(draw, 3, tq, tk)),
        # As many sequences as heads: a mask on the head axis raises nothing.
        case(2, tq=4, tk=4, d=4, heads=2, mask=one_key_hidden[:2].reshape(2, 1, 4)),
        case(2, 2, tq=2, tk=4, d=4, heads=2, mask=one_key_hidden.reshape(2, 2, 1, 4)),
        title=Text("With a mask", "マスクあり"),
        weight=2.0,
    )
    x = draw.normal(2, 3, 4)
    yield Group(
        Text("Causal self-attention", "因果マスク付きのセルフアテンション"),
        Case(draw.normal(2, 3, 4), x, x, attention_params(draw, 4), 2, mask=np.tri(3, dtype=bool)),
    )


BOTH_PATHS = "via_keys + via_values"
FORWARD = "attention(q, k, v, head_mask)"
BACKWARD = "attention_backward(grad_heads, q, k, v, head_mask)"
SPLIT = "split_heads(grad_merged, n_heads)"
UNTRANSPOSED = {part: f'merge_heads(grad_{part}) @ params["w_{part}"]' for part in "qkv"}
NEAR_X_KV = (r"(grad|d)_?x_?kv\s*\+?=", r"(grad|d)_?x_?kv", r"^ {4}return", r"return")
NEAR_OUTPUT = (r"grad_output.*w_?o|w_?o.*grad_output", r"grad_output")
NEAR_BACKWARD = (r"attention_backward\(", r"softmax_backward")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x_q", "grad_x_kv", "grad_params"),
    hints=[
        Text(
            "Copy your forward pass and give every intermediate value a name. Then write one backward line for each forward line, last line first.",
            "順伝播を書き写し、途中の値すべてに名前を付けます。次に、最後の行から順に、各行に対応する逆伝播を 1 行ずつ書きます。",
        ),
        Text(
            "You need `linear_backward` four times (ignore its bias gradient) and `attention_backward` once. Each gets the same inputs as its forward step had.",
            "`linear_backward` を 4 回(バイアスの勾配は使いません)、`attention_backward` を 1 回使います。どれにも、対応する順伝播と同じ入力を渡します。",
        ),
        Text(
            "The input of the output projection is the merged heads. Give the mask a head axis, and use it both forwards and backwards. At the end, add what comes back through the keys to what comes back through the values.",
            "出力の射影への入力は、ヘッドを結合したものです。マスクにはヘッドの軸を足し、順伝播と逆伝播の両方で使います。最後に、キーから戻る勾配とバリューから戻る勾配を足します。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-value-path",
            {BOTH_PATHS: "via_keys"},
            near=(r"^\s*_\s*,.*w_?v", *NEAR_X_KV),
            en=(
                "`grad_x_kv` lacks the term that comes back through the values, V̄·W_vᵀ",
                "`x_kv` makes both the keys and the values, and a value used twice gets the sum of both gradients.",
                "Add the gradient from the value projection to that from the key projection.",
            ),
            ja=(
                "`grad_x_kv` に、バリューから戻る項 V̄·W_vᵀ が抜けています",
                "`x_kv` からはキーとバリューの両方が作られます。2 回使われた値の勾配は、両方の勾配の和です。",
                "キーの射影からの勾配に、バリューの射影からの勾配を足してください。",
            ),
        ),
        Mistake(
            "no-key-path",
            {BOTH_PATHS: "via_values"},
            near=(r"^\s*_\s*,.*w_?k", r"(grad|d)_?x_?kv.*=.*w_?v", *NEAR_X_KV),
            en=(
                "`grad_x_kv` lacks the term that comes back through the keys, K̄·W_kᵀ",
                "`x_kv` makes both the keys and the values, and a value used twice gets the sum of both gradients.",
                "Add the two, and take care that the second does not overwrite the first.",
            ),
            ja=(
                "`grad_x_kv` に、キーから戻る項 K̄·W_kᵀ が抜けています",
                "`x_kv` からはキーとバリューの両方が作られます。2 回使われた値の勾配は、両方の勾配の和です。",
                "2 つを足してください。後の値で先の値を上書きしないように注意しましょう。",
            ),
        ),
        Mistake(
            "paths-averaged",
            {BOTH_PATHS: f"({BOTH_PATHS}) / 2"},
            near=(r"/\s*2|0?\.5\s*\*", *NEAR_X_KV),
            en=(
                "`grad_x_kv` is the average of its two terms",
                "A change in `x_kv` acts through the keys and the values at once, each in full.",
                "Add the two terms without halving.",
            ),
            ja=(
                "`grad_x_kv` が、2 つの項の平均になっています",
                "`x_kv` の変化は、キーとバリューの両方を通して、どちらもそのまま損失に効きます。",
                "2 で割らずに、そのまま足してください。",
            ),
        ),
        Mistake(
            "input-gradients-mixed",
            [
                {"return grad_x_q, grad_x_kv,": "return grad_x_q + grad_x_kv, grad_x_q + grad_x_kv,"},
                {"return grad_x_q, grad_x_kv,": "return grad_x_q + grad_x_kv, grad_x_kv,"},
                {BOTH_PATHS: f"grad_x_q + {BOTH_PATHS}"},
                {
                    "return grad_x_q, grad_x_kv,": "total = grad_x_q + grad_x_kv if np.array_equal(x_q, x_kv) else None\n    return grad_x_q if total is None else total, grad_x_kv if total is None else total,"
                },
            ],
            near=(r"x_?q.*\+|\+.*x_?q", r"return"),
            en=(
                "the gradients of `x_q` and `x_kv` are added together",
                "They belong to two arguments. In self-attention the caller adds them, so it would count them twice.",
                "Keep the query path in `grad_x_q`, and the key and value paths in `grad_x_kv`.",
            ),
            ja=(
                "`x_q` の勾配と `x_kv` の勾配を足し合わせています",
                "この 2 つは別の引数の勾配です。セルフアテンションでは呼び出す側が足すので、二重に数えることになります。",
                "クエリの経路は `grad_x_q` に、キーとバリューの経路は `grad_x_kv` に分けてください。",
            ),
        ),
        Mistake(
            "not-back-through-w-o",
            {SPLIT: "split_heads(grad_output, n_heads)"},
            near=(r"split_heads\(\s*grad_output", *NEAR_OUTPUT),
            en=(
                "the gradient that enters the heads lacks the factor W_oᵀ",
                "The output projection is the last forward step, so it is the first backward one. Every gradient but that of `w_o` comes through it.",
                "Take the upstream gradient back through the output projection before you split it.",
            ),
            ja=(
                "ヘッドに入る勾配に、W_oᵀ が掛かっていません",
                "出力の射影は順伝播の最後の段階なので、逆伝播では最初の段階です。`w_o` 以外の勾配は、すべてここを通ります。",
                "上流の勾配を、分割する前に出力の射影について逆伝播させてください。",
            ),
        ),
        Mistake(
            "w-o-not-transposed",
            {SPLIT: 'split_heads(grad_output @ params["w_o"], n_heads)'},
            near=(r"grad_output\s*@", *NEAR_OUTPUT),
            en=(
                "the gradient goes back through `w_o` without the transpose",
                "The matrix is square, so no error warns you. Every gradient but that of `w_o` is affected.",
                "Multiply the upstream gradient by the transposed matrix.",
            ),
            ja=(
                "`w_o` を逆にたどるときに、転置していません",
                "正方行列なのでエラーにはなりませんが、`w_o` 以外のすべての勾配に影響します。",
                "上流の勾配に、転置した行列を掛けてください。",
            ),
        ),
        Mistake(
            "projections-not-transposed",
            [
                {
                    "return grad_x_q,": f"return {UNTRANSPOSED['q']},",
                    BOTH_PATHS: f"{UNTRANSPOSED['k']} + {UNTRANSPOSED['v']}",
                },
                {"return grad_x_q,": f"return {UNTRANSPOSED['q']},"},
                {BOTH_PATHS: f"{UNTRANSPOSED['k']} + {UNTRANSPOSED['v']}"},
                {BOTH_PATHS: f"via_keys + {UNTRANSPOSED['v']}"},
                {BOTH_PATHS: f"{UNTRANSPOSED['k']} + via_values"},
            ],
            near=(r"(grad_?|\bd)[qkv]\w*\)?\s*@\s*(params\[.w_[qkv].\]|w_?[qkv]\b)(?!\.T)", *NEAR_X_KV),
            en=(
                "the gradient of an input goes back through its projection without the transpose",
                "The forward pass leads from the input to Q, K and V, and the gradient travels the other way. The matrices are square, so no error warns you.",
                "Multiply each of the three gradients by its transposed matrix.",
            ),
            ja=(
                "入力の勾配を求めるときに、射影行列を転置していません",
                "順伝播は入力から Q、K、V へ進みますが、勾配は逆向きに進みます。正方行列なのでエラーにはなりません。",
                "3 つの勾配に、それぞれ転置した行列を掛けてください。",
            ),
        ),
        Mistake(
            "grad-w-o-from-wrong-input",
            [
                {"grad_output, merge_heads(heads),": f"grad_output, {wrong},"}
                for wrong in ("x_q", 'merge_heads(heads) @ params["w_o"]', "merge_heads(v)", "heads.reshape(x_q.shape)")
            ],
            near=(r"\bmulti_head_attention\(", r"(grad|d)_?w_?o.*=", *NEAR_OUTPUT),
            en=(
                "the gradient of `w_o` is not built from the merged heads",
                "A weight's gradient uses the input of its own layer. For `w_o` that is C, the heads' outputs side by side, before the projection.",
                "Run attention in every head, merge the heads, and use that.",
            ),
            ja=(
                "`w_o` の勾配に、ヘッドを結合した値が使われていません",
                "重みの勾配には、その層自身への入力を使います。`w_o` の場合は、各ヘッドの出力を横に並べた、射影する前の C です。",
                "ヘッドごとにアテンションを計算し、結合したものを使ってください。",
            ),
        ),
        Mistake(
            "projection-with-wrong-input",
            [
                {"(grad_k), x_kv": "(grad_k), x_q"},
                {"(grad_v), x_kv": "(grad_v), x_q"},
                {"(grad_k), x_kv": "(grad_k), x_q", "(grad_v), x_kv": "(grad_v), x_q"},
                {"(grad_q), x_q": "(grad_q), x_kv"},
                {
                    "(grad_q), x_q": "(grad_q), merge_heads(q)",
                    "(grad_k), x_kv": "(grad_k), merge_heads(k)",
                    "(grad_v), x_kv": "(grad_v), merge_heads(v)",
                },
            ],
            near=(r"w_?[kv].*=.*\bx_q\b", r"w_?q.*=.*\bx_kv\b", r"(grad|d)_?w_?q.*="),
            en=(
                "the gradient of `w_q`, `w_k` or `w_v` is built from the wrong input",
                "A weight's gradient uses the array that the weight multiplied in the forward pass.",
                "Use `x_q` for `w_q`, and `x_kv` for `w_k` and `w_v`.",
            ),
            ja=(
                "`w_q`、`w_k`、`w_v` のいずれかの勾配に、違う入力を使っています",
                "重みの勾配には、順伝播でその重みを掛けた配列を使います。",
                "`w_q` には `x_q` を、`w_k` と `w_v` には `x_kv` を使ってください。",
            ),
        ),
        Mistake(
            "projection-with-wrong-matrix",
            [
                {'x_kv, params["w_v"]': 'x_kv, params["w_k"]'},
                {'x_kv, params["w_k"]': 'x_kv, params["w_q"]'},
                {'x_kv, params["w_k"]': 'x_kv, params["w_v"]'},
            ],
            near=(r"(grad_?|\bd)v\b.*w_k", r"(grad_?|\bd)k\b.*w_[qv]", *NEAR_X_KV),
            en=(
                "a term of `grad_x_kv` goes back through the wrong matrix",
                "Each gradient returns through the matrix that made it. They all have one shape, so no error warns you.",
                "Pair the keys' gradient with `w_k` and the values' with `w_v`.",
            ),
            ja=(
                "`grad_x_kv` の項の 1 つが、違う行列を通って戻っています",
                "勾配は、その値を作った行列を通って戻ります。どの行列も形状が同じなので、エラーにはなりません。",
                "キーの勾配には `w_k` を、バリューの勾配には `w_v` を対応させてください。",
            ),
        ),
        Mistake(
            "not-back-through-projections",
            [
                {
                    "return grad_x_q,": "return merge_heads(grad_q),",
                    BOTH_PATHS: "merge_heads(grad_k) + merge_heads(grad_v)",
                },
                {"return grad_x_q,": "return merge_heads(grad_q),"},
                {BOTH_PATHS: "merge_heads(grad_k) + merge_heads(grad_v)"},
            ],
            near=(r"(grad|d)_?x_?(q|kv)\s*=\s*(merge|\w+\s*($|\+))", *NEAR_X_KV),
            en=(
                "the gradient of an input lacks the transposed projection matrix",
                "You stop at the gradients of Q, K and V. The inputs lie one linear layer further back.",
                "Take each of the three back through its own projection.",
            ),
            ja=(
                "入力の勾配に、射影行列の転置が掛かっていません",
                "Q、K、V の勾配で止まっています。入力は、そこからもう 1 つ線形層をさかのぼった先にあります。",
                "3 つの勾配を、それぞれの射影について逆伝播させてください。",
            ),
        ),
        Mistake(
            "mask-unused",
            {"None if mask is None else mask[..., None, :, :]": "None"},
            near=(r"\battention\(", *NEAR_BACKWARD),
            en=(
                "the mask is not used",
                "Gradient then flows through positions that the forward pass hid, and a causal model is trained on its own future.",
                "Use the mask both when you compute the heads again and when you go back through them.",
            ),
            ja=(
                "マスクが使われていません",
                "順伝播で隠した位置にも勾配が流れ、因果マスクのあるモデルでは未来の情報が学習に混ざります。",
                "ヘッドを計算し直すときと逆伝播するときの両方で、マスクを使ってください。",
            ),
        ),
        Mistake(
            "mask-missing-backwards",
            {BACKWARD: "attention_backward(grad_heads, q, k, v)"},
            near=NEAR_BACKWARD,
            en=(
                "the mask is missing in the step back through attention",
                "That step computes the weights again, so without the mask it sends gradient to hidden positions. Only the gradient of `w_o` escapes.",
                "Give it the same mask as the forward step.",
            ),
            ja=(
                "アテンションの逆伝播にマスクが渡されていません",
                "逆伝播では重みを計算し直すので、マスクがないと隠した位置にも勾配が流れます。影響を受けないのは `w_o` の勾配だけです。",
                "順伝播と同じマスクを渡してください。",
            ),
        ),
        Mistake(
            "mask-missing-forwards",
            {FORWARD: "attention(q, k, v)"},
            near=(r"\battention\(", r"\bsoftmax\("),
            en=(
                "the gradient of `w_o` is built from heads that were computed without the mask",
                "It needs the very values that the output projection saw in the forward pass.",
                "Use the mask when you compute the heads again, too.",
            ),
            ja=(
                "`w_o` の勾配に、マスクなしで計算したヘッドを使っています",
                "必要なのは、順伝播で出力の射影に入ったのとまったく同じ値です。",
                "ヘッドを計算し直すときにも、マスクを使ってください。",
            ),
        ),
        Mistake(
            "mask-without-head-axis",
            [
                {"mask[..., None, :, :]": "mask"},
                {BACKWARD: "attention_backward(grad_heads, q, k, v, mask)"},
                {FORWARD: "attention(q, k, v, mask)"},
            ],
            near=(r"attention(_backward)?\(.*\bmask\b", r"mask"),
            en=(
                "the mask is used without a head axis",
                "NumPy lines its batch axis up with the heads, so head i gets the mask of sequence i. With as many sequences as heads, no error warns you.",
                "Insert an axis of length 1 before the mask's last two, and use that mask in both directions.",
            ),
            ja=(
                "マスクにヘッドの軸がないまま使われています",
                "NumPy はマスクのバッチ軸をヘッドの軸に対応させるので、ヘッド i に系列 i のマスクが適用されます。系列の数とヘッドの数が同じだと、エラーになりません。",
                "マスクの最後の 2 軸の前に長さ 1 の軸を入れ、それを順伝播と逆伝播の両方で使ってください。",
            ),
        ),
        Mistake(
            "mask-head-axis-misplaced",
            [
                {"mask[..., None, :, :]": "mask[:, None]"},
                {"mask[..., None, :, :]": "mask[:, None] if mask.ndim > 2 else mask"},
            ],
            near=(r"mask\[|expand_dims", r"mask"),
            en=(
                "the mask's head axis is counted from the front",
                "The number of batch axes varies, so the new axis does not always land where the heads are.",
                "Count from the end: the head axis comes just before the last two.",
            ),
            ja=(
                "マスクのヘッドの軸の位置を、先頭から数えています",
                "バッチ軸の数は一定ではないので、追加した軸がヘッドの位置に来るとは限りません。",
                "後ろから数えてください。ヘッドの軸は、最後の 2 軸の直前です。",
            ),
        ),
        Mistake(
            "gradient-reshaped-only",
            [
                {SPLIT: "grad_merged.reshape(q.shape)"},
                {
                    "merge_heads(grad_q)": "grad_q.reshape(x_q.shape)",
                    "merge_heads(grad_k)": "grad_k.reshape(x_kv.shape)",
                    "merge_heads(grad_v)": "grad_v.reshape(x_kv.shape)",
                },
            ],
            near=(r"(grad|\bd)\w*\.reshape\((?!-1)", r"reshape"),
            en=(
                "a gradient is split into heads, or merged, by a reshape alone",
                "The forward pass also swaps the head and token axes. Without that swap, gradients land on the wrong tokens.",
                "Use `split_heads` and `merge_heads` on the gradients too.",
            ),
            ja=(
                "勾配のヘッドへの分割や結合を、`reshape` だけで行っています",
                "順伝播では、ヘッドの軸とトークンの軸の入れ替えも行っています。これがないと、勾配が別のトークンに届きます。",
                "勾配にも `split_heads` と `merge_heads` を使ってください。",
            ),
        ),
        Mistake(
            "scaled-by-full-width",
            [
                {
                    FORWARD: "attention(q / n_heads**0.5, k, v, head_mask)",
                    BACKWARD: "attention_backward(grad_heads, q / n_heads**0.5, k, v, head_mask)\n    grad_q = grad_q / n_heads**0.5",
                },
                {BACKWARD: f"{BACKWARD}\n    grad_q, grad_k = grad_q / n_heads**0.5, grad_k / n_heads**0.5"},
            ],
            near=r"sqrt|\*\*\s*-?0?\.5",
            en=(
                "the scale is the root of the full width d, not of one head's width",
                "Each head takes dot products of d / n_heads numbers, and its scale is the same forwards and backwards.",
                "Take d_k from the split queries.",
            ),
            ja=(
                "スケールが、1 つのヘッドの次元ではなく全体の次元 d の平方根になっています",
                "各ヘッドの内積は d / n_heads 個の数について取ります。スケールは順伝播でも逆伝播でも同じです。",
                "d_k は、分割した後のクエリから読み取ってください。",
            ),
        ),
        Mistake(
            "heads-not-split",
            {", n_heads)\n": ", 1)\n"},
            near=NEAR_BACKWARD,
            en=(
                "the gradients are those of a single wide head",
                "Each head has its own softmax over its own block of columns, and its gradient must go back through that softmax.",
                "Split the queries, keys, values and the gradient into `n_heads` heads.",
            ),
            ja=(
                "ヘッドが 1 つだけの場合の勾配になっています",
                "各ヘッドは自分の列のブロックについて別々にソフトマックスを取るので、勾配もそれぞれのソフトマックスを通って戻ります。",
                "クエリ、キー、バリュー、勾配を、`n_heads` 個のヘッドに分割してください。",
            ),
        ),
    ],
)
