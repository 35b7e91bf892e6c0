from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, n_heads: int) -> torch.Tensor:
    return torch.stack(x.chunk(n_heads, dim=-1), dim=-3)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, heads, length, d_head = draw.sizes(5)
    d = heads * d_head
    yield Group(EXAMPLE, Case(np.arange(12.0).reshape(3, 4), 2), weight=0.5)
    yield Group.random(
        Case(draw.normal(2, 4), 2),
        Case(draw.normal(length, d), heads),
        Case(draw.normal(3, 3, 9), 3),  # every axis of the result has length 3
        Case(draw.normal(batch, length, d), heads),
        Case(draw.normal(2, 2, 2, 4), 2),
        Case(draw.normal(outer, batch, length, d), heads),
    )
    yield Group(
        Text("One head, or one column for each", "ヘッドが 1 つの場合と、各ヘッドが 1 列の場合"),
        Case(draw.normal(batch, length, d_head), 1),
        Case(draw.normal(length, heads), heads),
        weight=0.5,
    )


SWAP = "np.swapaxes(blocks, -3, -2)"
CUT = "n_heads, width // n_heads)"
AT_MOVE = (r"swapaxes|transpose|moveaxis|stack|array\(", r"return")
AT_CUT = (r"reshape|split\(|::", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are two steps: cut each word's numbers into blocks, then move the head axis. Write down the shape in between.",
            "手順は 2 つです。各単語の成分をブロックに分け、次にヘッドの軸を移動します。その途中の形状を書き出してみましょう。",
        ),
        Text(
            "The shape in between is `(..., T, n_heads, d // n_heads)`. `reshape` can make it safely, because the numbers keep their order.",
            "途中の形状は `(..., T, n_heads, d // n_heads)` です。数の並び順が変わらないので、ここまでは `reshape` で作れます。",
        ),
        Text(
            "`x.shape[:-1]` holds all the sizes but the last, however many batch axes there are. Afterwards, exchange the word axis and the head axis with `np.swapaxes`, counting from the end.",
            "`x.shape[:-1]` は、バッチ軸がいくつあっても、最後以外のすべての軸の長さです。その後、`np.swapaxes` で単語の軸とヘッドの軸を入れ替えます。軸は後ろから数えましょう。",
        ),
    ],
    mistakes=[
        Mistake(
            "reshape-alone",
            {SWAP: "blocks.reshape(*batch, n_heads, length, -1)"},
            near=AT_CUT,
            en=(
                "the heads are cut out by `reshape` alone, with the numbers in their old order",
                "The shape is right, but head 0 gets all the numbers of the first words, where it should get the first block of every word.",
                "Reshape to `(..., T, n_heads, d // n_heads)` first, then exchange the word axis and the head axis.",
            ),
            ja=(
                "数の並び順を変えず、`reshape` だけでヘッドに分けています",
                "形状は合っていますが、ヘッド 0 に入るのが「すべての単語の最初のブロック」ではなく「最初のほうの単語の全成分」になっています。",
                "まず `(..., T, n_heads, d // n_heads)` に変形し、その後で単語の軸とヘッドの軸を入れ替えてください。",
            ),
        ),
        Mistake(
            "head-axis-not-moved",
            {SWAP: "blocks"},
            near=AT_MOVE,
            en=(
                "the head axis still stands after the word axis",
                "`attention` takes axis `-2` for the words, so the heads of one word would attend to each other.",
                "Exchange the two axes. `swapaxes` returns a new array, so use its result.",
            ),
            ja=(
                "ヘッドの軸が、単語の軸の後ろに残っています",
                "`attention` は軸 `-2` を単語の軸とみなすので、1 つの単語のヘッドどうしで Attention を計算してしまいます。",
                "2 つの軸を入れ替えてください。`swapaxes` は新しい配列を返すので、その戻り値を使います。",
            ),
        ),
        Mistake(
            "columns-interleaved",
            {CUT: "width // n_heads, n_heads).swapaxes(-1, -2)"},
            near=AT_CUT,
            en=(
                "the columns are dealt out to the heads in turn",
                "With two heads, head 0 gets columns 0, 2, 4 and so on. It should get a block of neighbouring columns, as trained weights expect.",
                "When you cut the last axis in two, put the number of heads first and the head's width second.",
            ),
            ja=(
                "列を 1 つずつ順番に各ヘッドへ配っています",
                "ヘッドが 2 つなら、ヘッド 0 に列 0、2、4、… が入ります。正しくは隣り合う列のブロックで、学習済みの重みもそれを前提にしています。",
                "最後の軸を 2 つに分けるときは、ヘッド数を先、ヘッドの次元を後にしてください。",
            ),
        ),
        Mistake(
            "count-and-width-swapped",
            {CUT: "width // n_heads, n_heads)"},
            near=AT_CUT,
            en=(
                "`n_heads` is used as the width of a head, not as their number",
                "You get `d // n_heads` heads of `n_heads` columns each. That is the same only when the two numbers are equal.",
                "Cut the last axis into `n_heads` blocks of `d // n_heads` columns.",
            ),
            ja=(
                "`n_heads` を、ヘッドの数ではなくヘッドの次元として使っています",
                "`n_heads` 列のヘッドが `d // n_heads` 個できています。正しい結果になるのは、2 つの数が等しいときだけです。",
                "最後の軸を、`d // n_heads` 列ずつの `n_heads` 個のブロックに分けてください。",
            ),
        ),
        Mistake(
            "heads-before-batch",
            {SWAP: "np.moveaxis(blocks, -2, 0)"},
            near=AT_MOVE,
            en=(
                "the head axis stands in front of the batch axes",
                "For one sentence that is right. In a batch, sentences and heads change places, silently so when their numbers are equal.",
                "Put the head axis at position `-3`, just before the words.",
            ),
            ja=(
                "ヘッドの軸が、バッチ軸より前にあります",
                "1 文だけなら正しい結果です。バッチでは文とヘッドが入れ替わり、両者の数が等しいと形状からは気付けません。",
                "ヘッドの軸は、単語の軸の直前(位置 `-3`)に置いてください。",
            ),
        ),
        Mistake(
            "axes-counted-from-front",
            [{"-3, -2": "1, 2"}, {"-3, -2": "0, 1"}],
            near=AT_MOVE,
            en=(
                "the axes to exchange are counted from the front",
                "Those numbers mean the words and the heads for one number of batch axes only. With more or fewer, other axes are exchanged.",
                "Count from the end: after the reshape, the words are axis `-3` and the heads axis `-2`.",
            ),
            ja=(
                "入れ替える軸を、前から数えています",
                "その番号が単語とヘッドの軸を指すのは、バッチ軸が特定の個数のときだけです。個数が変わると、別の軸が入れ替わります。",
                "後ろから数えてください。変形した後は、単語が軸 `-3`、ヘッドが軸 `-2` です。",
            ),
        ),
        Mistake(
            "wrong-axes-exchanged",
            [{"-3, -2": "-1, -2"}, {"-3, -2": "-3, -1"}],
            near=AT_MOVE,
            en=(
                "the last axis is moved, though it should stay where it is",
                "It holds the numbers within a head, which the dot products run over. Only the words and the heads change places.",
                "Exchange axes `-3` and `-2`.",
            ),
            ja=(
                "動かしてはいけない最後の軸を動かしています",
                "最後の軸はヘッド内の成分で、内積はこの軸に沿って計算します。入れ替えるのは、単語の軸とヘッドの軸だけです。",
                "軸 `-3` と `-2` を入れ替えてください。",
            ),
        ),
        Mistake(
            "batch-flattened",
            [{SWAP: f"{SWAP}.reshape(-1, {sizes}, width // n_heads)"} for sizes in ("n_heads, length", "length")],
            near=AT_CUT,
            en=(
                "the numbers are in the right order, but the batch axes are not kept",
                "Folding the leading axes into one changes the shape, so masks and later steps no longer line up with the sentences.",
                "Keep the leading sizes of `x.shape` as they are, with no `-1` in their place.",
            ),
            ja=(
                "数の並び順は合っていますが、バッチ軸が保たれていません",
                "先頭の軸を 1 つにまとめると形状が変わり、マスクや後の処理が文と対応しなくなります。",
                "`x.shape` の先頭部分は、`-1` で置き換えずにそのまま残してください。",
            ),
        ),
    ],
)
