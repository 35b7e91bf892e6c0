from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt
from gpt_projection_mistakes import PROJECTIONS

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, params: torch_gpt.Params, n_heads: int) -> tuple[torch.Tensor, torch.Tensor]:
    return torch_gpt.causal_attention(x, params, n_heads)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, n_heads: int) -> Case:
        return Case(draw.normal(*shape), gpt_inputs.attention(draw, shape[-1]), n_heads)

    batch, heads, length, d_head = draw.sizes(4)
    d = heads * d_head
    yield Group.random(case(3, 4, n_heads=2), case(4, 4, n_heads=2), case(length, d, n_heads=heads))
    yield Group.random(
        case(2, 2, 4, n_heads=2),
        case(batch, length, d, n_heads=heads),
        case(2, 3, 5, 8, n_heads=2),
        case(1, 3, 4, n_heads=2),
        title=Text("Batch axes", "バッチの軸"),
    )
    yield Group(
        Text("One token, or one head", "トークンが 1 つ、またはヘッドが 1 つ"),
        case(1, 6, n_heads=3),
        case(3, 3, n_heads=1),
    )
    x, params = draw.normal(4, 6), gpt_inputs.attention(draw, 6)
    other = Case(gpt_inputs.with_other_ending(draw, x, 2), params, 2)
    yield Group(gpt_inputs.FUTURE_TITLE, Case(x, params, 2).agrees_with(other, np.s_[:2], np.s_[:2], part=0))


MASK = "causal_mask(x.shape[-2])"

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "Follow the steps of your `multi_head_attention`. Calling it does not work, because it has no place for the biases.",
            "`multi_head_attention` と同じ手順をたどります。バイアスを入れる場所がないので、そのまま呼ぶことはできません。",
        ),
        Text(
            "A bias has width `d`, so add it before `split_heads`, or after `merge_heads` and the last product.",
            "バイアスの幅は `d` です。足すのは `split_heads` の前と、`merge_heads` と最後の行列積の後です。",
        ),
        Text(
            "One `(T, T)` mask from `causal_mask` serves every batch and head. `T` is the last axis but one of `x`.",
            "`causal_mask` で作った `(T, T)` のマスク 1 つを、すべてのバッチとヘッドで使えます。`T` は `x` の後ろから 2 番目の軸です。",
        ),
    ],
    mistakes=[
        *PROJECTIONS,
        Mistake(
            "not-causal",
            {MASK: "None"},
            near=[r"attention\(", r"softmax"],
            en=(
                "no causal mask is applied",
                "Each position is there to predict the next token. Without the mask it can read that token, which never happened in training.",
                "Hand a causal mask to the attention.",
            ),
            ja=(
                "因果マスクが使われていません",
                "各位置の役目は次のトークンの予測です。マスクがないとそのトークンが見えてしまい、学習時にはなかった状況になります。",
                "Attention に因果マスクを渡してください。",
            ),
        ),
        Mistake(
            "mask-length-from-batch",
            {MASK: "causal_mask(x.shape[0])"},
            near=r"shape\[0\]|len\(",
            en=(
                "the mask's size is read from the first axis",
                "With a batch, the first axis counts sequences. A batch of one then gets a 1×1 mask, which hides nothing.",
                "Read `T` from the last axis but one.",
            ),
            ja=(
                "マスクの大きさを最初の軸から読み取っています",
                "バッチがあるとき、最初の軸は系列の数です。バッチサイズが 1 ならマスクは 1×1 になり、何も隠しません。",
                "`T` は後ろから 2 番目の軸から読み取ってください。",
            ),
        ),
        Mistake(
            "keys-and-values-swapped",
            {"k, v, " + MASK: "v, k, " + MASK},
            near=[r"attention\(", r"w_k"],
            en=(
                "keys and values have changed places",
                "They have the same shape, so nothing is raised, but queries are compared with what should be passed on.",
                "Keys come from `w_k` and go into the scores; values come from `w_v` and are averaged.",
            ),
            ja=(
                "キーとバリューが入れ替わっています",
                "形状が同じなのでエラーにはなりませんが、受け渡すはずの内容とクエリを照合しています。",
                "`w_k` から作ったキーをスコアに使い、`w_v` から作ったバリューを平均してください。",
            ),
        ),
        Mistake(
            "weights-averaged",
            {"return output, weights": "return output, weights.mean(axis=-3)"},
            near=[r"mean", r"return"],
            en=(
                "the weights are averaged over the heads",
                "Each head looks at something else, and the average hides that.",
                "Return the weights with their head axis.",
            ),
            ja=(
                "重みがヘッドについて平均されています",
                "ヘッドはそれぞれ違うところを見ています。平均すると、その違いが見えなくなります。",
                "ヘッドの軸を残したまま重みを返してください。",
            ),
        ),
    ],
)
