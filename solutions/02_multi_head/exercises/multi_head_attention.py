from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import textbook
import torch
from torch import nn
from torch_attention import attention_params, blocked_mask, load_attention

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake, Text


def oracle(
    x_q: torch.Tensor,
    x_kv: torch.Tensor,
    params: Mapping[str, torch.Tensor],
    n_heads: int,
    mask: torch.Tensor | None = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    *batch, tq, d = x_q.shape
    tk = x_kv.size(-2)
    module = nn.MultiheadAttention(d, n_heads, bias=False, batch_first=True, dtype=torch.float64)
    load_attention(module, params)
    queries, memory = x_q.reshape(-1, tq, d), x_kv.reshape(-1, tk, d)
    blocked = blocked_mask(mask, batch, n_heads, tq, tk)
    with torch.no_grad():
        output, weights = module(queries, memory, memory, attn_mask=blocked, average_attn_weights=False)
    return output.reshape(x_q.shape), weights.reshape(*batch, n_heads, tq, tk)


def cases(draw: Draw) -> Iterator[Group]:
    heads, batch = draw.rng.permutation([2, 3]).tolist()
    tq, tk, d_head = draw.sizes(3, low=4)
    d = heads * d_head

    def inputs(*axes: int) -> list[Any]:
        return [draw.normal(*axes, tq, d), draw.normal(*axes, tk, d), attention_params(draw, d), heads]

    def square(*axes: int) -> list[Any]:
        """Three words and three heads of width 3, so that no confusion of axes raises an error."""
        return [*draw.normal(2, *axes, 3, 9), attention_params(draw, 9), 3]

    one_head = {"w_q": textbook.W_Q, "w_k": textbook.W_K, "w_v": textbook.W_V, "w_o": np.eye(2)}
    yield Group.textbook(
        Case(textbook.X, textbook.X, one_head, 1).prints_as((None, textbook.WEIGHTS[None]), textbook.DECIMALS),
        weight=0.5,
    )
    x = draw.normal(3, 4)
    yield Group.random(
        Case(x, x, attention_params(draw, 4), 2),
        Case(*inputs()),
        Case(*square(3)),
        Case(*inputs(2, batch)),
    )
    yield Group.random(
        Case(*square(), mask=draw.mask(3, 3)),
        Case(*square(3), mask=draw.mask(3, 1, 3)),
        Case(*inputs(batch), mask=draw.mask(tq, tk)),
        Case(*inputs(batch), mask=draw.mask(batch, tq, tk)),
        Case(*square(3, 3), mask=draw.mask(3, 3, 1, 3)),
        Case(*inputs(2, batch), mask=draw.mask(batch, 1, tk)),
        title=Text("Random masks, against PyTorch", "ランダムなマスク(PyTorch と比較)"),
    )
    yield Group(
        Text("Rows sum to 1", "各行の和が 1 になる"),
        Case(*inputs(), mask=draw.mask(tq, tk)).sums_to(1, part=1),
        weight=0.5,
    )
    x, _, params, n_heads = square()
    other_ending = np.concatenate([x[:2], draw.normal(1, 9)])
    yield Group(
        Text("With a causal mask, the future does not leak", "因果マスクがあれば未来の情報が漏れない"),
        Case(x, x, params, n_heads, mask=textbook.MASK).agrees_with(
            Case(other_ending, other_ending, params, n_heads, mask=textbook.MASK), np.s_[:2], np.s_[:2], part=0
        ),
        weight=0.5,
    )
    order = [2, 0, 1]
    yield Group(
        Text("Reordering the words reorders the outputs", "単語を並べ替えると出力も同じように並べ替わる"),
        Case(x[order], x[order], params, n_heads).agrees_with(
            Case(x, x, params, n_heads), theirs=np.s_[order, :], part=0
        ),
        weight=0.5,
    )


HEAD_AXIS = "np.expand_dims(mask, -3)"
W_O = ' @ params["w_o"]'
AT_CALL = (r"\battention\(", r"softmax")
AT_HEAD_AXIS = (r"mask\w*\)?\[|expand_dims|newaxis|mask\w*\.reshape", r"\battention\(|where", r"mask")
AT_SCALE = (r"sqrt|\*\*", r"/", *AT_CALL)
AT_KEYS, AT_VALUES = r"^\s*k\w*\s*=", r"^\s*v\w*\s*="

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "Follow the lesson's table: project, split, attend, merge, project. The queries come from `x_q`; the keys and the values come from `x_kv`.",
            "本文の表のとおり、射影、分割、Attention、結合、射影の順に進めます。クエリは `x_q` から、キーとバリューは `x_kv` から作ります。",
        ),
        Text(
            "After `split_heads`, one call to `attention` does all the heads, with the right scale. It returns two things, and only the first is merged.",
            "`split_heads` の後は、`attention` を 1 回呼ぶだけで、すべてのヘッドを正しいスケールで計算できます。戻り値は 2 つあり、結合するのは 1 つ目だけです。",
        ),
        Text(
            "If there is a mask, give it a new axis just before its last two, for instance with `np.expand_dims` and a negative position. That works for any number of batch axes.",
            "マスクがあるときは、最後の 2 つの軸の直前に新しい軸を加えます。`np.expand_dims` に負の位置を指定すれば、バッチ軸がいくつあっても動きます。",
        ),
    ],
    divisor=Divisor(
        lambda x_q, x_kv, params, n_heads, mask=None: float((x_q.shape[-1] / n_heads) ** 0.5),
        part=1,
        before_softmax=True,
        near=AT_SCALE,
        en=(
            "each head's dot products are divided by {yours}, where the root of a head's width is {right}",
            "A head's dot product has `d / n_heads` terms, so that is its d_k.",
            "Split first, and leave the scaling to `attention`.",
        ),
        ja=(
            "各ヘッドの内積を {yours} で割っていますが、ヘッドの次元の平方根は {right} です",
            "各ヘッドの内積は `d / n_heads` 個の項の和なので、これがそのヘッドの d_k です。",
            "先にヘッドに分割し、スケーリングは `attention` に任せてください。",
        ),
    ),
    mistakes=[
        Mistake(
            "scaled-by-model-width",
            {"attention(q,": "attention(q / np.sqrt(n_heads),"},
            near=AT_SCALE,
            en=(
                "the scores are divided by the root of the full width `d`, not of a head's width",
                "A head's dot product has only `d / n_heads` terms. The larger divisor makes its weights too even.",
                "Divide by the root of `d / n_heads`. `attention` does so by itself when it gets the split arrays.",
            ),
            ja=(
                "スコアを、ヘッドの次元ではなく全体の次元 `d` の平方根で割っています",
                "各ヘッドの内積は `d / n_heads` 個の項の和にすぎません。大きすぎる数で割ると、重みが均等に近づきすぎます。",
                "`d / n_heads` の平方根で割ってください。分割した配列を `attention` に渡せば、自動的にそうなります。",
            ),
        ),
        Mistake(
            "mask-without-head-axis",
            {HEAD_AXIS: "mask"},
            near=AT_HEAD_AXIS,
            en=(
                "the mask's batch axis lines up with the heads",
                "NumPy matches shapes from the right, so `(B, Tq, Tk)` meets `(B, n_heads, Tq, Tk)` with `B` on the heads. That fails, or when the two are equal gives each head another sentence's mask.",
                "Give the mask an axis of length 1 just before its last two.",
            ),
            ja=(
                "マスクのバッチ軸が、ヘッドの軸に重なっています",
                "NumPy は形状を右端からそろえるので、`(B, Tq, Tk)` の `B` が `(B, n_heads, Tq, Tk)` のヘッドの軸に対応します。エラーになるか、長さが等しければ、各ヘッドに別の文のマスクが使われます。",
                "マスクの最後の 2 つの軸の直前に、長さ 1 の軸を加えてください。",
            ),
        ),
        Mistake(
            "head-axis-misplaced",
            [
                {HEAD_AXIS: "mask[:, None]"},
                {HEAD_AXIS: "mask[:, None] if mask.ndim > 2 else mask"},
                {HEAD_AXIS: "mask[:, None] if mask.ndim == 3 else mask"},
                {HEAD_AXIS: "np.expand_dims(mask, -2)"},
            ],
            near=AT_HEAD_AXIS,
            en=(
                "the mask's new axis does not always land where the heads are",
                "A mask can have two axes or more, so position 1 is the right place only when it has exactly three. The heads are always third from the end.",
                "Insert the axis at position `-3`, for every mask.",
            ),
            ja=(
                "マスクに加えた軸が、ヘッドの軸の位置に来ない場合があります",
                "マスクの軸は 2 つのことも、それ以上のこともあります。位置 1 で正しいのは、軸がちょうど 3 つのときだけです。ヘッドの軸は、常に後ろから 3 番目です。",
                "どのマスクでも、位置 `-3` に軸を挿入してください。",
            ),
        ),
        Mistake(
            "mask-ignored",
            {"v, mask)": "v)"},
            near=AT_CALL,
            en=(
                "the mask has no effect",
                "The weights are the same as without a mask, so the heads attend to padding and to the future.",
                "Pass the mask, with its head axis, on to `attention`.",
            ),
            ja=(
                "マスクが効いていません",
                "重みがマスクなしの場合と同じで、各ヘッドがパディングや未来の単語を参照しています。",
                "ヘッドの軸を加えたマスクを、`attention` に渡してください。",
            ),
        ),
        Mistake(
            "mask-inverted",
            {"expand_dims(mask,": "expand_dims(~mask,"},
            near=(r"additive_mask|~|logical_not", r"where", *AT_CALL),
            en=(
                "the mask hides the keys that it should keep",
                "`attention` keeps the positions where its mask is `True`, or not zero. A negated mask does the opposite, and so does an additive one of 0 and `-inf`.",
                "Keep the keys where the given mask is `True`: `attention` takes it in its boolean form.",
            ),
            ja=(
                "マスクで、残すべきキーのほうを隠しています",
                "`attention` は、マスクが `True`(0 以外)の位置を残します。反転したマスクや、0 と `-inf` の加算マスクを渡すと、意味が逆になります。",
                "渡されたマスクが `True` のキーを残します。`attention` には bool のまま渡してください。",
            ),
        ),
        Mistake(
            "no-output-projection",
            {W_O: ""},
            near=(r"merge_heads|concatenate", r"return"),
            en=(
                "the merged heads are not multiplied by `w_o`",
                "Each head's result then stays in its own block of columns. It is `w_o` that combines what the heads found.",
                "Multiply the merged heads by the output matrix.",
            ),
            ja=(
                "結合したヘッドに `w_o` を掛けていません",
                "各ヘッドの結果が、それぞれの列ブロックに分かれたままです。それらを混ぜ合わせるのが `w_o` の役割です。",
                "結合した結果に、出力用の行列を掛けてください。",
            ),
        ),
        Mistake(
            "weights-transposed",
            [{'"]': '"].T'}, {W_O: f"{W_O}.T"}],
            near=(r"w_?[qkvo].{0,2}\.T\b", r"\.T\b|transpose", r"w_o"),
            en=(
                "a weight matrix is transposed",
                "PyTorch stores its weights that way round, but ours multiply on the right as they are. They are square, so no error is raised.",
                "Use the matrices in `params` without transposing them.",
            ),
            ja=(
                "重み行列を転置して掛けています",
                "PyTorch は重みを転置した形で持ちますが、この課題の行列はそのまま右から掛けます。正方行列なのでエラーになりません。",
                "`params` の行列は、転置せずに使ってください。",
            ),
        ),
        Mistake(
            "keys-or-values-from-x-q",
            [
                {"x_kv @": "x_q @"},
                {"k = split_heads(x_kv": "k = split_heads(x_q"},
                {"v = split_heads(x_kv": "v = split_heads(x_q"},
            ],
            near=(r"x_q[^,]*w_[kv]", r"project_qkv\(\s*x_q", AT_KEYS),
            en=(
                "keys or values are made from `x_q`",
                "In self-attention the two inputs are the same, so this goes unnoticed. In cross-attention, the sentence that is looked at must supply both.",
                "Make the keys and the values from `x_kv`.",
            ),
            ja=(
                "キーまたはバリューを `x_q` から作っています",
                "Self-Attention では 2 つの入力が同じなので気付きません。Cross-Attention では、どちらも参照される側の文から作る必要があります。",
                "キーとバリューは `x_kv` から作ってください。",
            ),
        ),
        Mistake(
            "queries-from-x-kv",
            {"(x_q @": "(x_kv @"},
            near=(r"x_kv[^,]*w_q", r"project_qkv\(\s*x_kv", r"w_q"),
            en=(
                "the queries are made from `x_kv`",
                "The output has one row for each query, so in cross-attention it would belong to the wrong sentence.",
                "Make the queries from `x_q`.",
            ),
            ja=(
                "クエリを `x_kv` から作っています",
                "出力はクエリ 1 つにつき 1 行なので、Cross-Attention では別の文に対する出力になってしまいます。",
                "クエリは `x_q` から作ってください。",
            ),
        ),
        Mistake(
            "keys-from-another-matrix",
            [{'"w_k"': '"w_q"'}, {'"w_k"': '"w_v"'}],
            near=(AT_KEYS, r"x_kv"),
            en=(
                "the keys are made with the queries' or the values' matrix",
                "All four matrices have the same shape, so a line that was copied and not changed raises no error.",
                "Make the keys with `w_k`.",
            ),
            ja=(
                "キーを、クエリ用かバリュー用の行列で作っています",
                "4 つの行列は形状が同じなので、コピーした行を直し忘れてもエラーになりません。",
                "キーには `w_k` を使ってください。",
            ),
        ),
        Mistake(
            "values-from-another-matrix",
            [{'"w_v"': '"w_k"'}, {'"w_v"': '"w_q"'}],
            near=(AT_VALUES, r"x_kv"),
            en=(
                "the values are made with the keys' or the queries' matrix",
                "All four matrices have the same shape, so a line that was copied and not changed raises no error. The weights are right, but they mix the wrong vectors.",
                "Make the values with `w_v`.",
            ),
            ja=(
                "バリューを、キー用かクエリ用の行列で作っています",
                "4 つの行列は形状が同じなので、コピーした行を直し忘れてもエラーになりません。重みは合っていますが、混ぜるベクトルが違います。",
                "バリューには `w_v` を使ってください。",
            ),
        ),
        Mistake(
            "keys-and-values-swapped",
            {", k, v,": ", v, k,"},
            near=(r"\bv\w*,\s*k", AT_KEYS, *AT_CALL),
            en=(
                "the keys and the values have changed places",
                "They have the same shape, so no error is raised. But the queries are matched against the values, and the keys are what gets mixed.",
                "Keep the order query, key, value, each with its own matrix.",
            ),
            ja=(
                "キーとバリューが入れ替わっています",
                "形状が同じなのでエラーにはなりませんが、クエリをバリューと照合し、キーを混ぜて出力しています。",
                "クエリ・キー・バリューの順にそろえ、それぞれに対応する行列を使ってください。",
            ),
        ),
        Mistake(
            "not-projected",
            {f' @ params["{name}"]': "" for name in ("w_q", "w_k", "w_v")},
            near=(r"split_heads", r"x_q"),
            en=(
                "the inputs are split into heads without being projected",
                "Each head then sees only a fixed slice of the input, and has nothing to learn.",
                "Multiply by `w_q`, `w_k` and `w_v` first, then split.",
            ),
            ja=(
                "入力を射影せずに、ヘッドに分割しています",
                "各ヘッドは入力の決まった一部しか見られず、学習できるものもありません。",
                "先に `w_q`、`w_k`、`w_v` を掛けてから分割してください。",
            ),
        ),
        Mistake(
            "one-wide-head",
            [
                {", n_heads)": ", 1)"},
                {"split_heads(": "(", ", n_heads)": ")", "merge_heads(heads)": "heads", HEAD_AXIS: "mask"},
            ],
            near=(r"split_heads", *AT_CALL),
            en=(
                "attention runs once over the full width, whatever `n_heads` is",
                "Each word gets a single set of weights, where each head should have its own.",
                "Split the queries, keys and values into `n_heads` heads, and give those to `attention`.",
            ),
            ja=(
                "`n_heads` に関係なく、全次元をまとめて 1 つの Attention で計算しています",
                "ヘッドごとに別々の重みを持つはずのところ、各単語の重みが 1 組しかありません。",
                "クエリ・キー・バリューを `n_heads` 個のヘッドに分割し、それを `attention` に渡してください。",
            ),
        ),
        Mistake(
            "weights-averaged",
            {"], weights": "], weights.mean(axis=-3)"},
            near=(r"mean|sum", r"return"),
            en=(
                "the weights are averaged over the heads",
                "PyTorch does that by default, but it hides how the heads differ. The output is right.",
                "Return the weights with their head axis, as `attention` gives them.",
            ),
            ja=(
                "重みをヘッド間で平均しています",
                "PyTorch の既定の動作ですが、ヘッドごとの違いが見えなくなります。出力は合っています。",
                "`attention` が返した重みを、ヘッドの軸を残したまま返してください。",
            ),
        ),
        Mistake(
            "heads-not-merged",
            {f"merge_heads(heads){W_O}": "heads"},
            near=r"return",
            en=(
                "the output is still split into heads",
                "The last two steps are missing. The next layer expects one vector of `d` numbers for each word.",
                "Merge the heads, then multiply by `w_o`.",
            ),
            ja=(
                "出力がヘッドに分かれたままです",
                "最後の 2 つの手順が抜けています。次の層には、1 単語につき `d` 次元のベクトル 1 本を渡す必要があります。",
                "ヘッドを結合してから、`w_o` を掛けてください。",
            ),
        ),
    ],
)
