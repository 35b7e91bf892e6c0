from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import scaled_dot_product_attention

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    head_mask = None if mask is None else mask.unsqueeze(-3)
    # Averaging the rows of an identity matrix gives the weights themselves.
    identity = torch.eye(k.shape[-2], dtype=k.dtype).expand(*k.shape[:-1], -1)
    return (
        scaled_dot_product_attention(q, k, v, head_mask, enable_gqa=True),
        scaled_dot_product_attention(q, k, identity, head_mask, enable_gqa=True),
    )


def cases(draw: Draw) -> Iterator[Group]:
    tq, tk, d_k, d_v = draw.sizes(4)

    def qkv(*batch: int, heads: int, kv_heads: int) -> list[NDArray[np.float64]]:
        return [
            draw.normal(*batch, heads, tq, d_k),
            draw.normal(*batch, kv_heads, tk, d_k),
            draw.normal(*batch, kv_heads, tk, d_v),
        ]

    yield Group.random(
        Case(draw.normal(4, 2, 2), draw.normal(2, 2, 2), draw.normal(2, 2, 2)),
        Case(*qkv(heads=6, kv_heads=2)),
        Case(*qkv(2, heads=6, kv_heads=3)),
        Case(*qkv(2, 3, heads=4, kv_heads=2)),
        weight=4,
    )
    yield Group.random(
        Case(*qkv(heads=4, kv_heads=2), mask=draw.mask(tq, tk)),
        Case(draw.normal(4, 4, 4, 4), draw.normal(4, 2, 4, 4), draw.normal(4, 2, 4, 4), mask=draw.mask(4, 4, 4)),
        Case(*qkv(2, heads=4, kv_heads=2), mask=draw.mask(2, 1, tk)),
        Case(*qkv(2, 2, heads=4, kv_heads=2), mask=draw.mask(tq, tk)),
        title=Text("With a mask", "マスクあり"),
    )
    yield Group(
        Text("One key head, or one for every query head", "キーのヘッドが 1 つ、またはクエリのヘッドと同数"),
        Case(*qkv(heads=3, kv_heads=1)),
        Case(draw.normal(3, 3, 3, 3), draw.normal(3, 3, 3, 3), draw.normal(3, 3, 3, 3)),
    )


KEYS = "np.repeat(k, group, axis=-3)"
VALUES = "np.repeat(v, group, axis=-3)"
TILED_KEYS = "np.concatenate([k] * group, axis=-3)"
TILED_VALUES = "np.concatenate([v] * group, axis=-3)"
HEAD_MASK = "mask[..., None, :, :]"

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    hints=[
        Text(
            "If every query head had its own copy of its key and value head, your `attention` could do the rest.",
            "クエリの各ヘッドに、対応するキーとバリューのヘッドのコピーを用意すれば、あとは `attention` に任せられます。",
        ),
        Text(
            "The head axis is the third from the end. For 4 query heads and 2 key heads, the copies must come in the order 0, 0, 1, 1.",
            "ヘッドの軸は後ろから 3 番目です。クエリが 4 ヘッド、キーが 2 ヘッドなら、コピーは 0, 0, 1, 1 の順に並べます。",
        ),
        Text(
            "`np.repeat` makes that order. A mask, if there is one, needs a new axis of length 1 where the heads are.",
            "この順序は `np.repeat` で作れます。マスクがあるときは、ヘッドの位置に長さ 1 の軸を追加します。",
        ),
    ],
    mistakes=[
        Mistake(
            "groups-interleaved",
            {KEYS: TILED_KEYS, VALUES: TILED_VALUES},
            near=[r"tile|%|concat", r"reshape|repeat"],
            en=(
                "the query heads take turns among the key heads (0, 1, 0, 1)",
                "A group is made of neighbouring query heads (0, 0, 1, 1). The shapes are the same, but trained queries would meet the wrong keys.",
                "Repeat each head in place, not the whole set of heads.",
            ),
            ja=(
                "クエリのヘッドが、キーのヘッドに交互に割り当てられています(0, 1, 0, 1)",
                "グループになるのは隣り合うクエリのヘッドです(0, 0, 1, 1)。形状は同じでも、学習済みのクエリが別のキーと照合されてしまいます。",
                "ヘッドの並び全体ではなく、各ヘッドをその場で繰り返してください。",
            ),
        ),
        Mistake(
            "keys-and-values-grouped-differently",
            [{KEYS: TILED_KEYS}, {VALUES: TILED_VALUES}],
            near=[r"tile|%|concat", r"repeat"],
            en=(
                "keys and values are shared out in different orders",
                "A query head then finds its weights with one head's keys and applies them to another head's values.",
                "Use head ⌊i / g⌋ for both.",
            ),
            ja=(
                "キーとバリューで、ヘッドの割り当て順が違っています",
                "あるヘッドのキーで求めた重みを、別のヘッドのバリューに掛けることになります。",
                "どちらもヘッド ⌊i / g⌋ を使ってください。",
            ),
        ),
        Mistake(
            "wrong-group-size",
            [
                {KEYS: f"k[..., {index}, :, :]", VALUES: f"v[..., {index}, :, :]"}
                for index in ("np.arange(q.shape[-3]) // k.shape[-3]", "np.arange(q.shape[-3]) % group")
            ],
            near=[r"\b(i|h|head) *(//|%)|arange.*(//|%)", r"//|%"],
            en=(
                "the number of groups and the size of a group are confused",
                "There are `n_kv_heads` groups of g query heads each. With 6 query heads and 3 key heads, the query heads use the key heads 0, 0, 1, 1, 2, 2.",
                "Divide the query head's index by g, rounding down.",
            ),
            ja=(
                "グループの数と、グループの大きさを取り違えています",
                "グループは `n_kv_heads` 個あり、それぞれにクエリのヘッドが g 個入ります。クエリが 6 ヘッド、キーが 3 ヘッドなら、使うキーのヘッドは順に 0, 0, 1, 1, 2, 2 です。",
                "クエリのヘッドの番号を g で割り、切り捨ててください。",
            ),
        ),
        Mistake(
            "one-shared-head",
            [
                {KEYS: "k[..., :1, :, :]", VALUES: "v[..., :1, :, :]"},
                {KEYS: "k.mean(axis=-3, keepdims=True)", VALUES: "v.mean(axis=-3, keepdims=True)"},
            ],
            near=[r"mean", r"\bk\["],
            en=(
                "all query heads use the same keys and values",
                "That is right only for `n_kv_heads` = 1. Otherwise each group has a key and value head of its own.",
                "Give query head i key and value head ⌊i / g⌋.",
            ),
            ja=(
                "すべてのクエリのヘッドが、同じキーとバリューを使っています",
                "それで正しいのは `n_kv_heads` = 1 のときだけです。それ以外では、グループごとに専用のキーとバリューのヘッドがあります。",
                "クエリのヘッド i には、キーとバリューのヘッド ⌊i / g⌋ を使ってください。",
            ),
        ),
        Mistake(
            "queries-merged",
            {
                KEYS: "k",
                VALUES: "v",
                "attention(q, keys": "attention(q.reshape(*k.shape[:-2], group, *q.shape[-2:]).mean(axis=-3), keys",
            },
            near=[r"mean", r"reshape"],
            en=(
                "the queries of a group are averaged into one",
                "Only keys and values are shared. Every query head still asks its own question and gets its own output.",
                "Widen the keys and values to `n_heads` heads, and leave the queries alone.",
            ),
            ja=(
                "グループ内のクエリが、平均されて 1 つになっています",
                "共有するのはキーとバリューだけです。クエリの各ヘッドは、それぞれ自分の問い合わせと出力を持ちます。",
                "クエリはそのままにして、キーとバリューを `n_heads` 個に増やしてください。",
            ),
        ),
        Mistake(
            "mask-on-head-axis",
            {HEAD_MASK: "mask"},
            near=[r"attention\(.*mask", r"mask"],
            en=(
                "the mask's batch axis is lined up with the heads",
                "Broadcasting matches axes from the right, so a `(B, Tq, Tk)` mask meets the head axis. When the sizes happen to agree, head i gets the mask of sequence i and nothing is raised.",
                "Insert a head axis of length 1 before the mask's last two axes.",
            ),
            ja=(
                "マスクのバッチの軸が、ヘッドの軸に対応してしまっています",
                "ブロードキャストは軸を右から合わせるので、`(B, Tq, Tk)` のマスクの先頭はヘッドの軸に当たります。大きさがたまたま同じだと、エラーにならずにヘッド i に系列 i のマスクがかかります。",
                "マスクの最後の 2 軸の手前に、長さ 1 のヘッドの軸を入れてください。",
            ),
        ),
        Mistake(
            "mask-dropped",
            {HEAD_MASK: "None"},
            near=[r"attention\(", r"softmax"],
            en=(
                "the mask is not applied",
                "Hidden keys, such as padding or the future, then get weight like any other.",
                "Pass the mask on to the attention, with a head axis added.",
            ),
            ja=(
                "マスクが適用されていません",
                "パディングや未来のトークンなど、隠すはずのキーにも重みが付いてしまいます。",
                "ヘッドの軸を追加したマスクを Attention に渡してください。",
            ),
        ),
        Mistake(
            "heads-merged",
            {"return output, weights": "return np.concatenate(np.moveaxis(output, -3, 0), axis=-1), weights"},
            near=[r"merge_heads", r"return"],
            en=(
                "the output's heads are merged",
                "This function gets split heads and returns split heads. Merging and projecting are left to its caller.",
                "Return the output with its head axis.",
            ),
            ja=(
                "出力のヘッドが結合されています",
                "この関数は、ヘッドに分かれた入力を受け取り、分かれたまま返します。結合と射影は呼び出す側の仕事です。",
                "ヘッドの軸を残したまま出力を返してください。",
            ),
        ),
    ],
)
