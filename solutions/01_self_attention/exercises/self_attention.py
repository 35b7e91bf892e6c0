from collections.abc import Iterator
from typing import Any

import numpy as np
import textbook
import torch
from torch.nn.functional import linear, scaled_dot_product_attention

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor, w_q: torch.Tensor, w_k: torch.Tensor, w_v: torch.Tensor, causal: bool = False
) -> tuple[torch.Tensor, ...]:
    q, k, v = (linear(x, w.T) for w in (w_q, w_k, w_v))
    # PyTorch returns no weights, but they are the output when the values are an identity matrix.
    identity = torch.eye(x.size(-2), dtype=x.dtype).expand(*x.shape[:-1], -1)
    return tuple(scaled_dot_product_attention(q, k, values, is_causal=causal) for values in (v, identity))


def cases(draw: Draw) -> Iterator[Group]:
    length, d, d_k, d_v = draw.sizes(4, low=4)

    def inputs(*batch: int) -> list[Any]:
        return [draw.normal(*batch, length, d), *(draw.weights(d, width) for width in (d_k, d_k, d_v))]

    def square(*batch: int) -> list[Any]:
        return [draw.normal(*batch, 3, 3), *(draw.weights(3, 3) for _ in range(3))]

    example = textbook.X, textbook.W_Q, textbook.W_K, textbook.W_V
    yield Group.textbook(
        Case(*example).prints_as((None, textbook.WEIGHTS), textbook.DECIMALS),
        Case(*example, causal=True).prints_as((None, textbook.CAUSAL_WEIGHTS), textbook.DECIMALS),
    )
    yield Group.random(
        Case(*square()), Case(*inputs()), Case(*square(3), causal=False), Case(*inputs(2, 3)), weight=2.5
    )
    yield Group.random(
        Case(*square(), causal=True),
        Case(*inputs(), causal=True),
        Case(*inputs(1), causal=True),  # a mask sized by this batch is 1×1, and silently hides nothing
        Case(*inputs(2), causal=True),
        Case(*inputs(3, 2), causal=True),
        weight=2.5,
        title=Text("With the causal mask, against PyTorch", "因果マスクあり(PyTorch と比較)"),
    )
    yield Group(
        Text("Rows sum to 1", "各行の和が 1 になる"), Case(*square(), causal=True).sums_to(1, part=1), weight=0.5
    )
    x, *matrices = inputs()
    other_ending = np.concatenate([x[:2], draw.normal(length - 2, d)])
    yield Group(
        Text("The future does not leak", "未来の情報が漏れない"),
        Case(x, *matrices, causal=True).agrees_with(
            Case(other_ending, *matrices, causal=True), np.s_[:2], np.s_[:2], part=0
        ),
    )
    order = np.roll(np.arange(length), draw.integer(1, length - 1)).tolist()
    yield Group(
        Text("Reordering the words reorders the outputs", "単語を並べ替えると出力も同じように並べ替わる"),
        Case(x[order], *matrices).agrees_with(Case(x, *matrices), theirs=np.s_[order, :], part=0),
        weight=0.5,
    )


MASK = "causal_mask(x.shape[-2])"
CALL = "attention(q, k, v, mask)"
AT_CALL = (r"\battention\(", r"softmax|return")
AT_FLAG = (r"\bcausal\b", r"causal_mask|tri[lu]?\(", *AT_CALL)

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "No new arithmetic is needed. Which of your functions makes queries, keys and values, and which one uses them?",
            "新しい計算は要りません。クエリ・キー・バリューを作る関数と、それを使う関数は、それぞれどれだったでしょうか。",
        ),
        Text(
            "`causal` is only a yes or no. `attention` wants a table of booleans, or `None` for no mask.",
            "`causal` は、マスクを使うかどうかを表すだけです。`attention` に渡すのは bool の表で、マスクなしなら `None` です。",
        ),
        Text(
            "Call `project_qkv`, then `causal_mask` if it is asked for, then `attention`. The mask's size is the number of words, which is axis `-2` of `x` with or without batch axes.",
            "`project_qkv`、必要なら `causal_mask`、最後に `attention` を呼びます。マスクの大きさは単語数で、バッチ軸の有無にかかわらず `x` の軸 `-2` の長さです。",
        ),
    ],
    divisor=Divisor(
        lambda x, w_q, w_k, w_v, causal=False: float(w_k.shape[-1] ** 0.5),
        part=1,
        before_softmax=True,
        near=(r"sqrt|\*\*", r"/", *AT_CALL),
        en=(
            "the dot products are divided by {yours} before the softmax, where √d_k is {right}",
            "d_k is the width of the queries and keys after the projection, which need not be the width of `x`.",
            "Leave the scaling to `attention`, which already does it.",
        ),
        ja=(
            "ソフトマックスの前に内積を {yours} で割っていますが、√d_k は {right} です",
            "d_k は射影した後のクエリとキーの次元で、`x` の次元と同じとは限りません。",
            "スケーリングは `attention` がすでに行うので、そちらに任せてください。",
        ),
    ),
    mistakes=[
        Mistake(
            "causal-ignored",
            {"if causal else": "if False else"},
            near=AT_CALL,
            en=(
                "`causal=True` has no effect",
                "The weights are the same as without a mask, so every word still sees the future. The mask is either never built or never passed on.",
                "When `causal` is `True`, build the causal mask and give it to `attention`.",
            ),
            ja=(
                "`causal=True` が効いていません",
                "重みがマスクなしの場合と同じで、どの単語からも未来の単語が見えています。マスクを作っていないか、作っても渡していません。",
                "`causal` が `True` のときは、因果マスクを作って `attention` に渡してください。",
            ),
        ),
        Mistake(
            "always-causal",
            {"if causal else": "if True else"},
            near=AT_FLAG,
            en=(
                "the causal mask is applied even when `causal` is `False`",
                "By default every word may see the whole sentence, later words included. Note that `False` is not `None`.",
                "Use the mask only when `causal` is `True`, and pass `None` otherwise.",
            ),
            ja=(
                "`causal` が `False` でも因果マスクを適用しています",
                "既定では、どの単語も後ろの単語を含む文全体を参照できます。`False` と `None` は別の値であることにも注意してください。",
                "マスクは `causal` が `True` のときだけ使い、それ以外では `None` を渡してください。",
            ),
        ),
        Mistake(
            "causal-reversed",
            {"if causal else": "if not causal else"},
            near=AT_FLAG,
            en=(
                "the mask is applied exactly when `causal` is `False`",
                "The two cases have changed places, so the future is visible just when it should be hidden.",
                "Turn the condition round.",
            ),
            ja=(
                "`causal` が `False` のときにだけマスクを適用しています",
                "2 つの場合が入れ替わっていて、未来を隠すべきときに限って見えてしまいます。",
                "条件を逆にしてください。",
            ),
        ),
        Mistake(
            "flag-as-mask",
            {"v, mask)": "v, causal)"},
            near=AT_CALL,
            en=(
                "the flag `causal` is used as the mask",
                "A single `True` lets every word see everything, and a single `False` hides everything. A mask is a table with an entry for each pair of words.",
                "Pass the table from `causal_mask` when `causal` is `True`, and `None` otherwise.",
            ),
            ja=(
                "フラグ `causal` を、そのままマスクとして使っています",
                "`True` 1 つではすべてが見え、`False` 1 つではすべてが隠れます。マスクは、単語の組ごとに値を持つ表です。",
                "`causal` が `True` なら `causal_mask` で作った表を、そうでなければ `None` を渡してください。",
            ),
        ),
        Mistake(
            "mask-sized-by-batch",
            {"x.shape[-2]": "x.shape[0]"},
            near=(r"shape|len\(", r"causal_mask"),
            en=(
                "the mask's size is read from the first axis",
                "That axis counts the words only when there is no batch. In a batch it counts the sentences, so the mask does not fit, or for a batch of one hides nothing.",
                "Count from the end: the number of words is the length of axis `-2`.",
            ),
            ja=(
                "マスクの大きさを、最初の軸から取っています",
                "最初の軸が単語数になるのは、バッチ軸がないときだけです。バッチでは文の数になるので、マスクの形状が合わないか、1 文だけのバッチでは何も隠れません。",
                "軸は後ろから数えます。単語数は軸 `-2` の長さです。",
            ),
        ),
        Mistake(
            "mask-inverted",
            {"mask = causal_mask": "mask = ~causal_mask"},
            near=(r"~|logical_not|where|triu", r"causal_mask"),
            en=(
                "the mask hides the past and shows only the future",
                "`attention` keeps the positions where its mask is `True`, or not zero. A negated mask, or one of 0 and `-inf`, does the opposite, and leaves the last word nothing to see.",
                "Keep the positions where `causal_mask` is `True`: pass it on unchanged.",
            ),
            ja=(
                "マスクが過去を隠し、未来だけを見せています",
                "`attention` は、マスクが `True`(0 以外)の位置を残します。反転したマスクや 0 と `-inf` のマスクでは逆になり、最後の単語は何も参照できません。",
                "残すのは `causal_mask` が `True` の位置です。その結果を、そのまま渡してください。",
            ),
        ),
        Mistake(
            "only-weights-masked",
            {
                f"return {CALL}": "output, weights = attention(q, k, v)\n    return output, weights if mask is None else weights * mask"
            },
            near=(r"where|\*", *AT_CALL),
            en=(
                "the mask is applied to the weights after attention has finished",
                "The table looks causal, but the output was already mixed from all the words, and the rows no longer add up to 1.",
                "Give the mask to `attention`, which applies it before the softmax.",
            ),
            ja=(
                "Attention の計算が終わった後で、重みにマスクを掛けています",
                "表の見た目は三角形になりますが、出力にはすでにすべての単語が混ざっていて、各行の和も 1 になりません。",
                "マスクは `attention` に渡してください。ソフトマックスの前に適用されます。",
            ),
        ),
        Mistake(
            "not-projected",
            [{"attention(q, k, v,": "attention(x, x, x,"}, {"attention(q, k, v,": "attention(q, k, x,"}],
            near=AT_CALL,
            en=(
                "`x` itself is used where its projection should be",
                "Queries, keys and values all come from `x`, but each through its own weight matrix. Those matrices are all that attention can learn.",
                "Give `attention` the three results of `project_qkv`.",
            ),
            ja=(
                "射影した結果を使うところで、`x` をそのまま使っています",
                "クエリ・キー・バリューはどれも `x` から作りますが、それぞれ専用の重み行列を通します。Attention が学習できるのは、この行列だけです。",
                "`project_qkv` の 3 つの結果を `attention` に渡してください。",
            ),
        ),
        Mistake(
            "roles-swapped",
            [{"q, k, v = ": f"{order} = "} for order in ("k, q, v", "q, v, k")],
            near=(r"\bk\w*,\s*q|\bv\w*,\s*k|w_k,\s*w_q|w_v,\s*w_k", r"project_qkv", *AT_CALL),
            en=(
                "the keys have changed places with the queries or the values",
                "The three can have the same shape, so no error need be raised, but each plays a different part.",
                "Keep the order query, key, value: in the weight matrices, in the unpacking and in the call to `attention`.",
            ),
            ja=(
                "キーが、クエリまたはバリューと入れ替わっています",
                "3 つは形状が同じこともあるため、エラーになるとは限りませんが、役割はそれぞれ違います。",
                "重み行列を渡すとき、結果を受け取るとき、`attention` を呼ぶときのすべてで、クエリ・キー・バリューの順にそろえてください。",
            ),
        ),
    ],
)
