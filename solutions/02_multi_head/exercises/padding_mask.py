from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(token_ids: torch.Tensor, pad_id: int) -> torch.Tensor:
    return torch.isin(token_ids, pad_id, invert=True).unsqueeze(1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(is_word: np.ndarray, pad_id: int) -> Case:
        words = draw.rng.choice([word for word in range(20) if word != pad_id], is_word.shape)
        if pad_id > 0:
            words[0] = 0  # an ordinary word, and below the padding id
        return Case(np.where(is_word, words, pad_id), pad_id)

    def padded_at_end(batch: int, length: int) -> np.ndarray:
        lengths = draw.rng.permutation(np.arange(1, length))[:batch]
        return np.arange(length) < np.append(lengths, [length] * (batch - len(lengths)))[:, None]

    batch, length = draw.integer(2, 4), draw.integer(6, 8)
    yield Group.random(
        case(padded_at_end(4, 4), 0),
        case(padded_at_end(batch, length), 0),
        case(padded_at_end(batch, length), draw.integer(2, 15)),
        case(padded_at_end(4, 4), draw.integer(2, 15)),
        case(padded_at_end(batch, length), -1),
    )
    yield Group(
        Text("Padding anywhere", "任意の位置のパディング"),
        case(padded_at_end(batch, length)[:, ::-1], 0),
        case(draw.mask(batch, length), draw.integer(2, 15)),
    )
    yield Group(
        Text("One sentence, or no padding", "1 文だけの場合とパディングがない場合"),
        case(padded_at_end(1, length), 0),
        case(np.ones((batch, length), dtype=bool), 20),
    )


AXES = "[:, None, :]"
AT_COMPARISON = (r"[!=<>]=|[<>]|equal|astype", r"return")
AT_AXES = (r"None|newaxis|expand_dims|reshape", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are two steps: find the real words, then give the result the right shape.",
            "手順は 2 つです。パディングではない位置を見つけ、その結果の形状を整えます。",
        ),
        Text(
            "Comparing an array with a number gives a boolean array of the same shape, here `(B, T)`. Which comparison is `True` for a real word?",
            "配列と数を比較すると、同じ形状(ここでは `(B, T)`)の bool 配列が得られます。普通の単語で `True` になるのは、どの比較でしょうか。",
        ),
        Text(
            "`np.expand_dims`, or `None` inside an index, inserts an axis of length 1. It belongs between the batch and the keys.",
            "`np.expand_dims` を使うか、添字に `None` を書くと、長さ 1 の軸を挿入できます。挿入する位置は、バッチの軸とキーの軸の間です。",
        ),
    ],
    mistakes=[
        Mistake(
            "true-at-padding",
            {"!=": "=="},
            near=AT_COMPARISON,
            en=(
                "the mask is `True` at the padding",
                "Some libraries mark the padding. In this course `True` means that a key may be attended to, so this mask hides the real words.",
                "Make it `True` where the id differs from `pad_id`.",
            ),
            ja=(
                "パディングの位置が `True` になっています",
                "パディングを `True` で示すライブラリもありますが、このコースの `True` は「参照してよい」です。このままでは普通の単語のほうが隠れます。",
                "ID が `pad_id` と異なる位置を `True` にしてください。",
            ),
        ),
        Mistake(
            "no-query-axis",
            {AXES: ""},
            near=r"return",
            en=(
                "the mask is `(B, T)`: the axis for the queries is missing",
                "Against scores `(B, T, T)`, NumPy would line the sentences up with the queries, and silently so when `B` equals `T`.",
                "Insert an axis of length 1 in the middle.",
            ),
            ja=(
                "マスクの形状が `(B, T)` で、クエリ用の軸がありません",
                "スコア `(B, T, T)` と組み合わせると、文の軸がクエリの軸に重なります。`B` と `T` が等しいとエラーにもなりません。",
                "真ん中に長さ 1 の軸を挿入してください。",
            ),
        ),
        Mistake(
            "pad-id-ignored",
            [{"!= pad_id": "!= 0"}, {"!= pad_id": "> 0"}],
            near=(r"[=<>]\s*0\b", *AT_COMPARISON),
            en=(
                "the ids are compared with 0, whatever `pad_id` is",
                "Each vocabulary chooses its own padding id. Where that is not 0, this hides a real word and lets the padding through.",
                "Compare with `pad_id`.",
            ),
            ja=(
                "`pad_id` の値に関係なく、ID を 0 と比較しています",
                "パディングの ID は語彙によって異なります。0 でない場合、普通の単語が隠れ、パディングは隠れません。",
                "`pad_id` と比較してください。",
            ),
        ),
        Mistake(
            "compared-by-size",
            [{"!=": ">"}, {"!=": "<"}],
            near=AT_COMPARISON,
            en=(
                "only the ids on one side of `pad_id` count as words",
                "Ids are labels, and their order means nothing. Real words can have ids above and below the padding's.",
                "Test whether an id differs from `pad_id`.",
            ),
            ja=(
                "`pad_id` との大小で、単語かどうかを判定しています",
                "ID は単なる番号で、大小に意味はありません。普通の単語の ID は、パディングより大きいことも小さいこともあります。",
                "`pad_id` と異なるかどうかで判定してください。",
            ),
        ),
        Mistake(
            "padding-assumed-at-end",
            [
                {AXES: f".cumprod(axis=1).astype(bool){AXES}"},
                {"return is_word": "return (np.arange(is_word.shape[1]) < is_word.sum(axis=1, keepdims=True))"},
            ],
            near=(r"break|sum|count|argm|index", *AT_COMPARISON),
            en=(
                "the padding is assumed to stand at the end of each row",
                "Models that write text often pad at the start, and then this hides real words.",
                "Decide for each position from its own id.",
            ),
            ja=(
                "パディングが行の末尾にあると仮定しています",
                "文章を生成するモデルでは先頭をパディングすることも多く、その場合は普通の単語が隠れてしまいます。",
                "位置ごとに、その ID だけを見て判定してください。",
            ),
        ),
        Mistake(
            "along-the-queries",
            {AXES: "[:, :, None]"},
            near=AT_AXES,
            en=(
                "the mask is `(B, T, 1)`, so it lies along the queries",
                "It blanks the padding's own rows, while the real words still attend to the padding. The keys are the last axis.",
                "Put the axis of length 1 in the middle.",
            ),
            ja=(
                "マスクの形状が `(B, T, 1)` で、クエリの方向に並んでいます",
                "パディング自身の行が隠れるだけで、普通の単語からはパディングが見えたままです。キーは最後の軸です。",
                "長さ 1 の軸は真ん中に置いてください。",
            ),
        ),
        Mistake(
            "new-axis-in-front",
            {AXES: "[None]"},
            near=AT_AXES,
            en=(
                "the mask is `(1, B, T)`: the new axis stands in front of the batch",
                "The sentences then line up with the queries, and not with the batch axis of the scores.",
                "Put the axis of length 1 in the middle.",
            ),
            ja=(
                "マスクの形状が `(1, B, T)` で、新しい軸がバッチの前にあります",
                "文の軸が、スコアのバッチ軸ではなくクエリの軸に重なってしまいます。",
                "長さ 1 の軸は真ん中に置いてください。",
            ),
        ),
        Mistake(
            "head-axis-included",
            {AXES: "[:, None, None, :]"},
            near=AT_AXES,
            en=(
                "the mask is `(B, 1, 1, T)`, with an axis for the heads",
                "Some libraries use that shape. Our masks have no head axis, because `multi_head_attention` adds it.",
                "Insert only one axis.",
            ),
            ja=(
                "マスクの形状が `(B, 1, 1, T)` で、ヘッド用の軸まであります",
                "この形状を使うライブラリもありますが、このコースではヘッドの軸を `multi_head_attention` の中で加えます。",
                "挿入する軸は 1 つだけにしてください。",
            ),
        ),
        Mistake(
            "full-table",
            [{AXES: f"{AXES}.repeat(is_word.shape[1], axis=1)"}, {AXES: f"{AXES} & is_word[:, :, None]"}],
            near=(r"repeat|tile|broadcast|&", *AT_AXES),
            en=(
                "the mask is a full `(B, T, T)` table",
                "In cross-attention the number of queries is not `T`. A single row for each sentence fits any number of them.",
                "Leave the middle axis at length 1, and let broadcasting repeat it.",
            ),
            ja=(
                "マスクが `(B, T, T)` の表になっています",
                "Cross-Attention では、クエリの数が `T` とは限りません。1 文につき 1 行なら、クエリがいくつでも使えます。",
                "真ん中の軸は長さ 1 のままにして、繰り返しはブロードキャストに任せてください。",
            ),
        ),
        Mistake(
            "additive",
            {"token_ids != pad_id": "np.where(token_ids != pad_id, 0.0, -np.inf)"},
            near=(r"additive_mask|inf\b", r"return"),
            en=(
                "the mask holds 0 and `-inf`, not `True` and `False`",
                "`attention` takes the boolean form. It would read 0 as no and `-inf` as yes, and attend only to the padding.",
                "Return the boolean mask without converting it.",
            ),
            ja=(
                "マスクの中身が `True` と `False` ではなく、0 と `-inf` になっています",
                "`attention` が受け取るのは bool のマスクです。0 は「見ない」、`-inf` は「見る」と解釈され、パディングだけを参照してしまいます。",
                "変換せずに、bool のマスクを返してください。",
            ),
        ),
    ],
)
