from collections.abc import Iterator

import numpy as np
import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, axis: int = -1) -> torch.Tensor:
    return torch.softmax(x, dim=axis)


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, rows, columns = draw.sizes(4)
    yield Group.textbook(Case(textbook.SCORES).prints_as(textbook.WEIGHTS, textbook.DECIMALS))
    yield Group.random(
        Case(draw.normal(columns)),
        Case(draw.normal(3, 3)),  # square: a missing keepdims raises nothing
        Case(draw.normal(rows, columns)),
        Case(draw.normal(3, 3, 3)),
        Case(draw.normal(batch, heads, rows, columns)),
    )
    yield Group(
        Text("Other axes", "ほかの軸"),
        Case(draw.normal(3, 3), axis=0),
        Case(draw.normal(batch, rows, columns), axis=1),
        Case(draw.normal(batch, heads, rows, columns), axis=-2),
    )
    offsets = np.array([[1000.0], [0.0], [-1000.0]])
    yield Group(
        Text("Scores of ±1000", "±1000 のスコア"),
        Case(draw.normal(3, 3) + 1000),
        Case(draw.normal(3, 3) - 1000),
        Case(draw.normal(3, 3) + offsets),
        Case(draw.normal(3, 3) + offsets.T),
        Case(draw.normal(3, 3) + offsets.T, axis=0),
    )
    hidden = np.where(draw.mask(4, 4), draw.normal(4, 4), -np.inf)
    yield Group(Text("`-inf` gives exactly 0", "`-inf` はちょうど 0 になる"), Case(hidden).with_exact_zeros())
    yield Group(
        Text("Rows sum to 1", "各行の和が 1 になる"),
        Case(draw.normal(4, 4)).sums_to(1),
        Case(draw.normal(batch, rows, columns)).sums_to(1),
    )


# Mistakes that would be indistinguishable in a pair replace these whole, so that they are not composed.
MAX = "x.max(axis=axis, keepdims=True)"
SUM = "exps.sum(axis=axis, keepdims=True)"
TABLES_ONLY = "=-1 if x.ndim == 2 else None"
AT_MAX = r"(?<!soft)max"
AT_SUM = r"sum|add\.reduce"
AT_EXP = r"exp\w*\(|\.e\s*\*\*"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are three steps: shift the scores, take `exp`, divide by the total. Write down the shape after each.",
            "手順は 3 つです。スコアをずらす、`exp` を取る、合計で割る。それぞれの後の形状を書き出してみましょう。",
        ),
        Text(
            "The maximum and the total are both taken along `axis`, one number for each row.",
            "最大値も合計も `axis` に沿って取り、各行に 1 つずつの値にします。",
        ),
        Text(
            "A reduction removes its axis. With `keepdims=True` the axis stays at length 1, and the result lines up with `x` again.",
            "最大値や合計を取ると、その軸は消えます。`keepdims=True` なら長さ 1 の軸が残り、結果が `x` と正しく対応します。",
        ),
    ],
    mistakes=[
        Mistake(
            "sum-without-keepdims",
            [{SUM: "exps.sum(axis=axis)"}, {f" - {MAX}": "", SUM: "exps.sum(axis=1)"}],
            near=AT_SUM,
            en=(
                "the sum has lost its axis (`keepdims`)",
                "For a 3×3 table the row sums have shape `(3,)`, not `(3, 1)`, so NumPy lines them up with the columns and each column is divided by a row's sum. On a square table that raises no error, but the rows no longer add up to 1.",
                "Give the sum `keepdims=True`.",
            ),
            ja=(
                "合計を取るときに軸が消えています(`keepdims`)",
                "3×3 の表なら、行ごとの合計の形状が `(3, 1)` ではなく `(3,)` になります。NumPy はこれを列に対応させるので、各列が行の合計で割られます。正方形の表ではエラーになりませんが、各行の和は 1 になりません。",
                "合計に `keepdims=True` を付けてください。",
            ),
        ),
        Mistake(
            "max-without-keepdims",
            {MAX: "x.max(axis=axis)"},
            near=AT_MAX,
            en=(
                "the maximum has lost its axis (`keepdims`)",
                "For a 3×3 table the row maxima have shape `(3,)`, not `(3, 1)`, so NumPy subtracts a different number from each column. Only a shift that is the same along a whole row cancels. On a square table nothing is raised and the rows still add up to 1, but the weights are wrong.",
                "Give the maximum `keepdims=True`.",
            ),
            ja=(
                "最大値を取るときに軸が消えています(`keepdims`)",
                "3×3 の表なら、行ごとの最大値の形状が `(3, 1)` ではなく `(3,)` になり、列ごとに違う数が引かれます。結果が変わらないのは、行全体から同じ数を引いたときだけです。正方形の表ではエラーにならず、各行の和も 1 になりますが、重みは間違っています。",
                "最大値に `keepdims=True` を付けてください。",
            ),
        ),
        Mistake(
            "max-and-sum-without-keepdims",
            {MAX: "x.max(axis=axis)", SUM: "exps.sum(axis=axis)"},
            near=(AT_MAX, AT_SUM),
            en=(
                "the maximum and the sum have both lost their axis (`keepdims`)",
                "For a 3×3 table both have shape `(3,)`, not `(3, 1)`, so NumPy lines them up with the columns: each column is shifted by a row's maximum and divided by a row's sum. A square table raises no error and gets wrong weights.",
                "Give both the maximum and the sum `keepdims=True`.",
            ),
            ja=(
                "最大値と合計の両方で軸が消えています(`keepdims`)",
                "3×3 の表なら、どちらも形状が `(3, 1)` ではなく `(3,)` になり、列に対応させられます。そのため、各列から行の最大値が引かれ、各列が行の合計で割られます。正方形の表ではエラーにならないまま、重みが間違います。",
                "最大値と合計の両方に `keepdims=True` を付けてください。",
            ),
        ),
        Mistake(
            "no-max",
            {f" - {MAX}": ""},
            near=AT_EXP,
            en=(
                "the maximum is not subtracted before `exp`",
                "The formula is right, but a float cannot follow it: `exp(1000)` becomes `inf` and `exp(-1000)` becomes 0, so the division gives `nan`.",
                "Subtract the maximum along `axis` from the scores first, and take `exp` of the result.",
            ),
            ja=(
                "`exp` の前に最大値を引いていません",
                "式としては正しいのですが、浮動小数点数では `exp(1000)` が `inf` に、`exp(-1000)` が 0 になり、割り算の結果が `nan` になります。",
                "先に `axis` に沿った最大値をスコアから引き、その結果の `exp` を取ってください。",
            ),
        ),
        Mistake(
            "axis-ignored",
            {"axis=axis": "axis=-1"},
            near=(r"[(,=]\s*-1\b", AT_SUM),
            en=(
                "the last axis is always used, whatever `axis` says",
                "That is right for the default. But with `axis=0` it is the columns that must add up to 1, and your rows still do.",
                "Take both the maximum and the sum along the `axis` argument.",
            ),
            ja=(
                "`axis` の値に関係なく、常に最後の軸を使っています",
                "既定値のときは正しく動きます。しかし `axis=0` なら各列の和が 1 になるはずのところ、各行の和が 1 のままです。",
                "最大値も合計も、引数 `axis` に沿って取ってください。",
            ),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=axis": f"axis={axis}"} for axis in (1, 0, -2)],
            near=(r"axis\s*=\s*-?\d", r"[(,]\s*(0|1|-2)\s*[,)]", AT_SUM),
            en=(
                "the softmax runs along a fixed axis, not the one asked for",
                "Axis 0 runs down the columns of a table, and axis 1 is the last axis only when there are exactly two. The weights then add up to 1 in the wrong direction, for instance across the queries or across a batch.",
                "Take both the maximum and the sum along the `axis` argument.",
            ),
            ja=(
                "指定された軸ではなく、固定した軸でソフトマックスを取っています",
                "軸 0 は表の縦方向です。また、軸 1 が最後の軸になるのは 2 次元のときだけです。そのため、クエリ方向やバッチ方向など、意図しない向きの和が 1 になります。",
                "最大値も合計も、引数 `axis` に沿って取ってください。",
            ),
        ),
        Mistake(
            "global-max",
            {MAX: "x.max()"},
            near=AT_MAX,
            en=(
                "one maximum is taken over the whole array",
                "A row that lies far below that maximum turns into all zeros after `exp`, and 0 / 0 is `nan`. Each row needs its own shift.",
                "Take the maximum along `axis`, with `keepdims=True`.",
            ),
            ja=(
                "配列全体で 1 つの最大値を取っています",
                "その最大値よりずっと小さい行は、`exp` を取るとすべて 0 になり、0 / 0 で `nan` になります。引く数は行ごとに求める必要があります。",
                "`keepdims=True` を付けて、`axis` に沿った最大値を取ってください。",
            ),
        ),
        Mistake(
            "global-sum",
            {SUM: "exps.sum()"},
            near=AT_SUM,
            en=(
                "one sum is taken over the whole array",
                "The whole table then adds up to 1, where each row should do so by itself.",
                "Take the sum along `axis`, with `keepdims=True`.",
            ),
            ja=(
                "配列全体で 1 つの合計を取っています",
                "各行の和がそれぞれ 1 になるはずのところ、表全体の和が 1 になっています。",
                "`keepdims=True` を付けて、`axis` に沿った合計を取ってください。",
            ),
        ),
        Mistake(
            "sum-on-wrong-axis",
            [{"exps.sum(axis=axis": f"exps.sum(axis={axis}"} for axis in (0, -1, 1)],
            near=AT_SUM,
            en=(
                "the sum runs along a fixed axis, not along `axis`",
                "Whenever the two axes differ, the entries are divided by the total of other entries, and do not add up to 1 along `axis`.",
                "Take the sum along the `axis` argument, with `keepdims=True`.",
            ),
            ja=(
                "合計を、`axis` ではなく固定した軸で取っています",
                "2 つの軸が食い違うと、別の向きの合計で割ることになり、`axis` に沿った和が 1 になりません。",
                "`keepdims=True` を付けて、引数 `axis` に沿った合計を取ってください。",
            ),
        ),
        Mistake(
            "max-on-wrong-axis",
            [{"x.max(axis=axis": f"x.max(axis={axis}"} for axis in (-1, 0, 1)],
            near=AT_MAX,
            en=(
                "the maximum runs along a fixed axis, not along `axis`",
                "The shift cancels only if all the scores that share a sum lose the same number. Whenever the two axes differ they lose different numbers, and the weights change.",
                "Take the maximum along the `axis` argument, with `keepdims=True`.",
            ),
            ja=(
                "最大値を、`axis` ではなく固定した軸で取っています",
                "引いた数が約分されるのは、合計を共有するスコアすべてから同じ数を引いたときだけです。2 つの軸が食い違うと別々の数が引かれ、重みが変わってしまいます。",
                "`keepdims=True` を付けて、引数 `axis` に沿った最大値を取ってください。",
            ),
        ),
        Mistake(
            "whole-array",
            {MAX: "x.max()", SUM: "exps.sum()"},
            near=(AT_SUM, AT_MAX),
            en=(
                "the whole array is treated as one row of scores",
                "Neither the maximum nor the sum uses `axis`. That works for a single row, but a table adds up to 1 as a whole, and not row by row.",
                "Take both the maximum and the sum along `axis`, with `keepdims=True`.",
            ),
            ja=(
                "配列全体を 1 行のスコアとして扱っています",
                "最大値にも合計にも `axis` が使われていません。1 行だけなら正しく動きますが、表では行ごとではなく全体の和が 1 になります。",
                "最大値も合計も、`keepdims=True` を付けて `axis` に沿って取ってください。",
            ),
        ),
        Mistake(
            "shift-floored-at-zero",
            {MAX: f"np.maximum({MAX}, 0)"},
            near=(r"initial|maximum\(", r"=\s*0(\.0*)?\s*$", AT_MAX),
            en=(
                "the number subtracted never goes below 0",
                "A row of scores near −1000 is then not shifted at all. Every `exp` becomes 0, and 0 / 0 is `nan`.",
                "Subtract the row's true maximum, also when it is negative. A running maximum starts at `-np.inf`, not at 0.",
            ),
            ja=(
                "引く数が 0 未満にならないようになっています",
                "そのため、スコアが −1000 付近の行はまったくずれません。`exp` がすべて 0 になり、0 / 0 で `nan` になります。",
                "負の値であっても、その行の本当の最大値を引いてください。ループで最大値を探すなら、初期値は 0 ではなく `-np.inf` にします。",
            ),
        ),
        Mistake(
            "wrong-shift",
            [{"x.max(": "x.min("}, {"x.max(": "x.mean("}, {"shifted = x - ": "shifted = x + "}],
            near=(r"min|mean|average", AT_MAX),
            en=(
                "the shift does not bring the largest score to 0",
                "Any shift cancels on paper. But subtracting the minimum or the mean, or adding the maximum, can leave a huge score, and its `exp` overflows.",
                "Subtract the maximum, so that no exponent is above 0.",
            ),
            ja=(
                "ずらした後の最大のスコアが 0 になっていません",
                "式の上では、どんな数でずらしても結果は同じです。しかし、最小値や平均を引いたり、最大値を足したりすると巨大なスコアが残り、`exp` がオーバーフローします。",
                "最大値を引いて、指数がすべて 0 以下になるようにしてください。",
            ),
        ),
        Mistake(
            "max-after-exp",
            {"shifted = x - ": "shifted = np.exp(x) - ", "np.exp(shifted)": "shifted"},
            near=(AT_EXP, AT_MAX),
            en=(
                "the maximum is subtracted after `exp`, not before it",
                "Only a shift inside the exponent cancels in the division. Outside, it changes the weights, can make them negative, and comes too late to prevent an overflow.",
                "Check the brackets: `exp` is applied to the difference.",
            ),
            ja=(
                "最大値を `exp` の前ではなく後で引いています",
                "割り算で約分されるのは、指数の中で引いた数だけです。外で引くと重みが変わり、負になることもあります。オーバーフローも防げません。",
                "括弧の位置を確認してください。引き算の結果に `exp` を適用します。",
            ),
        ),
        Mistake(
            "scores-squeezed",
            [{"shifted = x - ": "shifted = x / "}, {f"x - {MAX}": "np.clip(x, -500, 500)"}],
            near=(r"clip", r"/.*max", AT_MAX),
            en=(
                "the scores are rescaled or clipped, not shifted",
                "Softmax depends on the differences between the scores. Dividing them by the maximum or cutting them off changes those differences; only a subtraction keeps them.",
                "Subtract the maximum along `axis` instead.",
            ),
            ja=(
                "スコアをずらす代わりに、割ったり切り詰めたりしています",
                "ソフトマックスの結果は、スコアどうしの差で決まります。最大値で割ったりクリップしたりすると差が変わってしまいます。差を保てるのは引き算です。",
                "代わりに、`axis` に沿った最大値を引いてください。",
            ),
        ),
        Mistake(
            "no-exp",
            [{"np.exp(shifted)": "shifted"}, {"np.exp(shifted)": "x"}],
            near=(AT_SUM, r"return"),
            en=(
                "the scores are divided by their total without `exp`",
                "It is `exp` that makes every weight positive and gives the largest score the largest weight.",
                "Take `exp` of the shifted scores, then divide by the total of those.",
            ),
            ja=(
                "`exp` を取らずに、スコアを合計で割っています",
                "重みがすべて正になり、スコアが大きいほど重みも大きくなるのは、`exp` を取るからです。",
                "ずらしたスコアの `exp` を取り、その合計で割ってください。",
            ),
        ),
        Mistake(
            "not-normalised",
            {f" / {SUM}": ""},
            near=r"return",
            en=(
                "the exponentials are not divided by their total",
                "They are positive, but they do not add up to 1, so they are not weights yet.",
                "Divide them by their sum along `axis`.",
            ),
            ja=(
                "`exp` の値を合計で割っていません",
                "値は正になりますが、和が 1 にならないので、まだ重みとしては使えません。",
                "`axis` に沿った合計で割ってください。",
            ),
        ),
        Mistake(
            "total-of-something-else",
            [
                {"exps.sum(": "np.exp(x).sum("},
                {"exps.sum(": "x.sum("},
                {"exps.sum(": "shifted.sum("},
                {"return exps / ": "return np.exp(x) / "},
            ],
            near=(r"exp\(\s*x\s*\)", AT_SUM),
            en=(
                "the denominator is not the total of the numerators",
                "The weights add up to 1 only when the very same numbers stand above and below the line. Here the shift or the `exp` is applied on one side only.",
                "Keep the exponentials of the shifted scores in a variable, and use it for both.",
            ),
            ja=(
                "分母が、分子の合計になっていません",
                "重みの和が 1 になるのは、分子と分母に同じ値を使ったときだけです。最大値の引き算か `exp` が、片方にしか適用されていません。",
                "ずらしたスコアの `exp` を変数に入れ、分子と分母の両方に使ってください。",
            ),
        ),
        Mistake(
            "rounded",
            {"return exps / ": "return (exps / ", SUM: f"{SUM}).round(3)"},
            near=r"round",
            en=(
                "the weights are rounded to three decimals",
                "The textbook rounds only for printing. Rounded weights need not add up to 1, and the error passes into every later step.",
                "Return the weights unrounded, and round when you print.",
            ),
            ja=(
                "重みを小数第 3 位までに丸めています",
                "教科書が丸めているのは、表示のためだけです。丸めた重みは和が 1 になるとは限らず、その誤差が後の計算にも伝わります。",
                "重みは丸めずに返し、表示するときに丸めてください。",
            ),
        ),
        Mistake(
            "axis-put-back-elsewhere",
            [{", keepdims=True)": f"){index}"} for index in ("[:, None]", "[..., None]", ".reshape(-1, 1)")],
            near=(r"None\s*\]|newaxis|reshape", AT_SUM),
            en=(
                "the reduced axis is put back at a fixed position",
                "That lines the maxima and sums up with the rows of a table. For another `axis`, or another number of axes, they meet the wrong entries.",
                "Use `keepdims=True`, which leaves the axis wherever it was.",
            ),
            ja=(
                "消えた軸を、固定した位置に戻しています",
                "2 次元の表の行については正しく対応します。しかし `axis` や次元の数が変わると、最大値や合計が別の要素に対応してしまいます。",
                "`keepdims=True` を使ってください。軸が元の位置に残ります。",
            ),
        ),
        Mistake(
            "only-rows-and-tables",
            {MAX: MAX.replace("=axis", TABLES_ONLY), SUM: SUM.replace("=axis", TABLES_ONLY)},
            near=(r"ndim|len\(.*shape", AT_SUM),
            en=(
                "only a single row or the rows of a table are handled, and `axis` is not used",
                "An array with three axes or more is treated as one long row, so a whole batch adds up to 1.",
                "No separate cases are needed: take the maximum and the sum along `axis`, with `keepdims=True`.",
            ),
            ja=(
                "1 次元と 2 次元(行ごと)の場合にしか対応しておらず、`axis` を使っていません",
                "3 次元以上の配列は 1 本の長い行として扱われ、バッチ全体の和が 1 になります。",
                "場合分けは要りません。`keepdims=True` を付けて、`axis` に沿った最大値と合計を取ってください。",
            ),
        ),
        Mistake(
            "axis-not-moved-back",
            {"return exps / ": "return np.moveaxis(exps / ", SUM: f"{SUM}, axis, -1)"},
            near=r"return",
            en=(
                "the chosen axis is moved to the end and not moved back",
                "The weights are right, but unless `axis` is the last one they no longer stand where their scores stood.",
                "Undo the move before you return the result.",
            ),
            ja=(
                "指定された軸を最後に移動したまま、元に戻していません",
                "重みの値は合っていますが、`axis` が最後の軸でないときは、元のスコアと違う位置に並んでしまいます。",
                "結果を返す前に、軸を元の位置に戻してください。",
            ),
        ),
        Mistake(
            "elementwise-maximum",
            [{MAX: "np.maximum(x, axis)"}, {MAX: "np.maximum(x, 0)"}],
            near=(r"maximum\(", AT_MAX),
            en=(
                "each score is compared with a fixed number, where the row's largest score is needed",
                "`np.maximum` compares two things entry by entry and takes no axis. Each score is then shifted by a different amount, which changes the weights.",
                "Use `np.max` along `axis`, with `keepdims=True`.",
            ),
            ja=(
                "行の最大値を求めるところで、各スコアを決まった数と比較しています",
                "`np.maximum` は 2 つの値を要素ごとに比べる関数で、軸は指定できません。スコアごとに違う数が引かれ、重みが変わってしまいます。",
                "`np.max` に `axis` と `keepdims=True` を指定してください。",
            ),
        ),
    ],
)
