from collections.abc import Iterator

import textbook
import torch
from torch import nn

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(n: int) -> torch.Tensor:
    return nn.Transformer.generate_square_subsequent_mask(n) == 0


def cases(draw: Draw) -> Iterator[Group]:
    yield Group.textbook(Case(3).prints_as(textbook.MASK, 0))
    yield Group.random(*(Case(n) for n in draw.sizes(4, low=5)), Case(draw.integer(10, 16)))
    yield Group(Text("Very short sentences", "ごく短い文"), Case(1), Case(2), Case(4))


MASK = "np.tril(np.ones((n, n), dtype=bool))"
AT_TRIANGLE = (r"tri[lu]?\b", r"[<>]", r"range\(.*\b[ij]\b", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Row `i` is the word that looks. Which columns `j` may it see? Write the table for `n = 3` on paper.",
            "行 `i` は見る側の単語です。どの列 `j` なら見てよいでしょうか。`n = 3` の表を紙に書いてみましょう。",
        ),
        Text(
            "The `True` entries form the lower triangle, diagonal included: the column's number is at most the row's.",
            "`True` が並ぶのは、対角線を含む下三角の部分です。つまり、列の番号が行の番号以下のところです。",
        ),
        Text(
            "Start from a square array that is all `True` (`dtype=bool`). `np.tril` keeps the lower triangle of an array and clears the rest.",
            "すべて `True` の正方形の配列(`dtype=bool`)から始めましょう。`np.tril` は、配列の下三角だけを残して、ほかを消します。",
        ),
    ],
    mistakes=[
        Mistake(
            "upper-triangle",
            {"np.tril": "np.triu"},
            near=(r"triu|\.T\b", *AT_TRIANGLE),
            en=(
                "the mask keeps the upper triangle, not the lower one",
                "Rows look and columns are looked at, so each word now sees itself and the future, and nothing of the past.",
                "Keep the entries whose column is at most their row: `np.tril` (lower), not `np.triu` (upper).",
            ),
            ja=(
                "下三角ではなく上三角を残しています",
                "行が見る側、列が見られる側なので、各単語は自分と未来の単語だけを見て、過去の単語を見られなくなっています。",
                "列の番号が行の番号以下のところを残します。`np.triu`(上三角)ではなく `np.tril`(下三角)です。",
            ),
        ),
        Mistake(
            "true-means-blocked",
            {"return ": "return ~"},
            near=(r"~|logical_not|==\s*0", *AT_TRIANGLE),
            en=(
                "the causal mask is `True` exactly where a word must not look",
                "Some libraries mark the blocked positions. In this course `True` means that a word may attend, so this mask shows only the future.",
                "Make it `True` on and below the diagonal.",
            ),
            ja=(
                "因果マスクの、見てはいけない位置が `True` になっています",
                "隠す位置を `True` にするライブラリもありますが、このコースの `True` は「参照してよい」です。このままでは未来の単語だけが見えます。",
                "対角線上とその下を `True` にしてください。",
            ),
        ),
        Mistake(
            "diagonal-blocked",
            {"dtype=bool))": "dtype=bool), -1)"},
            near=AT_TRIANGLE,
            en=(
                "the diagonal is blocked, so no word can see itself",
                "The first word then has nothing at all to attend to, and its softmax is undefined.",
                "Include the diagonal, where the column equals the row.",
            ),
            ja=(
                "対角線が隠れていて、単語が自分自身を参照できません",
                "最初の単語には参照できる単語が 1 つもなくなり、ソフトマックスが計算できません。",
                "行と列の番号が等しい対角線も含めてください。",
            ),
        ),
        Mistake(
            "one-future-word",
            {"dtype=bool))": "dtype=bool), 1)"},
            near=AT_TRIANGLE,
            en=(
                "each word can see one word ahead",
                "That is the very word that the model must predict, so it would learn to copy the answer.",
                "End each row at the diagonal, with no offset.",
            ),
            ja=(
                "各単語から 1 つ先の単語が見えています",
                "それはモデルが予測すべき単語そのものなので、答えを写すことを学習してしまいます。",
                "各行の `True` は、ずらさずに対角線までにしてください。",
            ),
        ),
        Mistake(
            "additive",
            [{MASK: f"np.where({MASK}, 0.0, {fill})"} for fill in ("-np.inf", "-1e9")],
            near=(r"inf|1e\+?\d", r"return"),
            en=(
                "the mask holds numbers to add to the scores, not `True` and `False`",
                "That form exists too, and Assignment 2 builds it. But `attention` reads its mask as yes or no, where 0 counts as no and any other number as yes: just the wrong way round.",
                "Return a boolean array that is `True` where a word may attend.",
            ),
            ja=(
                "マスクの中身が `True` と `False` ではなく、スコアに足す数値になっています",
                "その形式は課題 2 で扱います。`attention` はマスクを真偽値として読むため、0 が「見ない」、それ以外が「見る」となり、意味が逆転します。",
                "参照してよい位置が `True` の bool 配列を返してください。",
            ),
        ),
        Mistake(
            "nothing-hidden",
            {"np.tril": ""},
            near=AT_TRIANGLE,
            en=(
                "the causal mask is `True` everywhere",
                "It hides nothing, so every word still sees the future.",
                "Make the entries above the diagonal `False`. `np.tril` returns a new array, so use its result.",
            ),
            ja=(
                "因果マスクがすべて `True` になっています",
                "何も隠されないので、どの単語からも未来の単語が見えたままです。",
                "対角線より上を `False` にしてください。`np.tril` は新しい配列を返すので、その戻り値を使います。",
            ),
        ),
        Mistake(
            "diagonal-only",
            {MASK: "np.eye(n, dtype=bool)"},
            near=(r"eye|identity|diag|==", *AT_TRIANGLE),
            en=(
                "each word can see only itself",
                "The past is hidden along with the future, so no word can gather anything from the others.",
                "Make the entries below the diagonal `True` as well.",
            ),
            ja=(
                "各単語が自分自身しか参照できません",
                "未来だけでなく過去の単語も隠れているので、ほかの単語から情報を集められません。",
                "対角線より下も `True` にしてください。",
            ),
        ),
        Mistake(
            "fixed-size",
            {"(n, n)": "(3, 3)"},
            near=(r"\b3\b", r"True|array"),
            en=(
                "the mask is always 3×3",
                "That fits the textbook's three words, but a sentence can have any length.",
                "Build the table from `n`.",
            ),
            ja=(
                "マスクの大きさが常に 3×3 です",
                "教科書の 3 単語には合いますが、文の長さはさまざまです。",
                "`n` を使って表を作ってください。",
            ),
        ),
    ],
)
