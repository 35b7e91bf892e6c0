from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor) -> torch.Tensor:
    return torch.cat(x.unbind(dim=-3), dim=-1)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, heads, length, d_head = draw.sizes(5)
    yield Group(EXAMPLE, Case(np.stack(np.hsplit(np.arange(12.0).reshape(3, 4), 2))), weight=0.5)
    yield Group.random(
        Case(draw.normal(2, 2, 2)),
        Case(draw.normal(heads, length, d_head)),
        Case(draw.normal(3, 3, 3, 3)),
        Case(draw.normal(batch, heads, length, d_head)),
        Case(draw.normal(2, 2, 2, 2, 2)),
        Case(draw.normal(outer, batch, heads, length, d_head)),
    )
    yield Group(
        Text("Sizes of 1", "長さ 1 の軸"),
        Case(draw.normal(batch, 1, length, d_head)),
        Case(draw.normal(1, heads, 1, d_head)),
        Case(draw.normal(heads, length, 1)),
        weight=0.5,
    )


SWAP = "np.swapaxes(x, -3, -2)"
JOIN = "by_word.reshape(*batch, length, n_heads * d_head)"
AT_MOVE = (r"swapaxes|transpose|moveaxis|concatenate", r"reshape", r"return")
AT_JOIN = (r"reshape|concatenate|stack", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Undo the two steps of `split_heads`, the last one first.",
            "`split_heads` の 2 つの手順を、逆の順番で元に戻します。",
        ),
        Text(
            "`reshape` can join two axes only when they are neighbours. Which axis stands between the heads and their numbers?",
            "`reshape` でまとめられるのは、隣り合う軸だけです。ヘッドの軸と成分の軸の間には、どの軸があるでしょうか。",
        ),
        Text(
            "Use `np.swapaxes` to reach `(..., T, n_heads, d_head)`, then reshape the last two axes into one and keep all the others.",
            "`np.swapaxes` で `(..., T, n_heads, d_head)` にしてから、ほかの軸はそのままに、最後の 2 つの軸を `reshape` で 1 つにまとめます。",
        ),
    ],
    mistakes=[
        Mistake(
            "reshape-alone",
            {SWAP: "x"},
            near=AT_MOVE,
            en=(
                "the heads are joined by `reshape` alone, with the numbers in their old order",
                "The shape is right, but a row holds several words from one head, where it should hold one word from all the heads.",
                "Exchange the head axis and the word axis first. `swapaxes` returns a new array, so reshape that one.",
            ),
            ja=(
                "数の並び順を変えず、`reshape` だけでヘッドを結合しています",
                "形状は合っていますが、1 つの行に入るのが「1 つの単語の全ヘッド」ではなく「1 つのヘッドの複数の単語」になっています。",
                "先にヘッドの軸と単語の軸を入れ替えてください。`swapaxes` は新しい配列を返すので、その戻り値を変形します。",
            ),
        ),
        Mistake(
            "columns-interleaved",
            {SWAP: "np.moveaxis(x, -3, -1)"},
            near=AT_MOVE,
            en=(
                "the heads' columns are interleaved",
                "Each word gets the first number of every head, then the second of every head. That does not undo `split_heads`, where each head is one block.",
                "Bring the axes into the order `(..., T, n_heads, d_head)` before you join the last two.",
            ),
            ja=(
                "各ヘッドの列が交互に並んでいます",
                "全ヘッドの 1 番目の成分、全ヘッドの 2 番目の成分、という順になっています。`split_heads` では各ヘッドが 1 つのブロックなので、これでは元に戻りません。",
                "軸を `(..., T, n_heads, d_head)` の順にしてから、最後の 2 つをまとめてください。",
            ),
        ),
        Mistake(
            "axes-counted-from-front",
            [{"-3, -2": "1, 2"}, {"-3, -2": "0, 1"}],
            near=AT_MOVE,
            en=(
                "the axes to exchange are counted from the front",
                "Those numbers mean the heads and the words for one number of batch axes only. With more or fewer, the reshape mixes words or sentences.",
                "Count from the end: the heads are axis `-3` and the words axis `-2`.",
            ),
            ja=(
                "入れ替える軸を、前から数えています",
                "その番号がヘッドと単語の軸を指すのは、バッチ軸が特定の個数のときだけです。個数が変わると、変形のときに単語や文が混ざります。",
                "後ろから数えてください。ヘッドが軸 `-3`、単語が軸 `-2` です。",
            ),
        ),
        Mistake(
            "wrong-axes-exchanged",
            [{"-3, -2": "-1, -2"}, {"-3, -2": "-3, -1"}],
            near=AT_MOVE,
            en=(
                "the last axis is moved, though it should stay where it is",
                "The reshape then fills each row with numbers from different words. Only the heads and the words change places.",
                "Exchange axes `-3` and `-2`.",
            ),
            ja=(
                "動かしてはいけない最後の軸を動かしています",
                "そのまま変形すると、1 つの行に別々の単語の成分が入ります。入れ替えるのは、ヘッドの軸と単語の軸だけです。",
                "軸 `-3` と `-2` を入れ替えてください。",
            ),
        ),
        Mistake(
            "first-axis-taken-for-heads",
            {JOIN: "np.concatenate(list(x), axis=-1)"},
            near=(r"concatenate|stack|\bfor\b", r"return"),
            en=(
                "the first axis is taken for the heads",
                "For one sentence that is right. In a batch, it lays the sentences side by side instead.",
                "Join along the head axis, which is always axis `-3`.",
            ),
            ja=(
                "最初の軸をヘッドの軸として扱っています",
                "1 文だけなら正しい結果ですが、バッチではヘッドではなく文を横に並べてしまいます。",
                "ヘッドの軸は常に軸 `-3` です。この軸について結合してください。",
            ),
        ),
        Mistake(
            "heads-added",
            [{JOIN: "by_word.sum(axis=-2)"}, {JOIN: "by_word.mean(axis=-2)"}],
            near=r"sum|mean|\+=",
            en=(
                "the heads are added up or averaged",
                "That blurs together what the heads found, and leaves only `d_head` numbers for each word.",
                "Lay the heads side by side, so that every number is kept.",
            ),
            ja=(
                "ヘッドを足し合わせるか、平均しています",
                "各ヘッドが集めた情報が混ざってしまい、1 単語あたり `d_head` 個の成分しか残りません。",
                "すべての成分が残るように、ヘッドを横に並べてください。",
            ),
        ),
        Mistake(
            "not-joined",
            {JOIN: "by_word"},
            near=AT_JOIN,
            en=(
                "the axes are exchanged, but the heads are not joined",
                "Each word is still a small table with a row for each head. The next layer expects a single vector.",
                "Reshape the last two axes into one, and return the result.",
            ),
            ja=(
                "軸は入れ替えていますが、ヘッドを結合していません",
                "各単語が、ヘッドごとの行を持つ小さな表のままです。次の層には、1 本のベクトルとして渡す必要があります。",
                "最後の 2 つの軸を `reshape` で 1 つにまとめ、その結果を返してください。",
            ),
        ),
        Mistake(
            "sizes-read-before-exchange",
            {"length, n_heads * d_head": "n_heads, -1"},
            near=(r"\.shape", *AT_JOIN),
            en=(
                "the result has a row for each head, not for each word",
                "The numbers are in the right order, but the new shape uses the number of heads where the number of words belongs. The two axes have changed places by then.",
                "Reshape to `(..., T, n_heads * d_head)`, where `T` is axis `-2` of the original `x`.",
            ),
            ja=(
                "結果の行数が、単語数ではなくヘッド数になっています",
                "数の並び順は合っていますが、新しい形状で、単語数を使うところにヘッド数を使っています。この時点では、2 つの軸はすでに入れ替わっています。",
                "`(..., T, n_heads * d_head)` に変形してください。`T` は、元の `x` の軸 `-2` の長さです。",
            ),
        ),
        Mistake(
            "batch-flattened",
            {"reshape(*batch,": "reshape(-1,"},
            near=AT_JOIN,
            en=(
                "the result always has exactly one batch axis",
                "The numbers are in the right order, but one sentence gains an axis, and two batch axes are folded into one.",
                "Keep the leading sizes of `x.shape` as they are, with no `-1` in their place.",
            ),
            ja=(
                "結果のバッチ軸が、常に 1 つになっています",
                "数の並び順は合っていますが、1 文だけのときは軸が 1 つ増え、バッチ軸が 2 つのときは 1 つにまとめられます。",
                "`x.shape` の先頭部分は、`-1` で置き換えずにそのまま残してください。",
            ),
        ),
    ],
)
