from collections.abc import Iterator

import numpy as np
import position_waves
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(max_len: int, d_model: int) -> torch.Tensor:
    return position_waves.encode(torch.arange(max_len), d_model)


def cases(draw: Draw) -> Iterator[Group]:
    pairs, side = draw.integer(3, 9), 2 * draw.integer(3, 7)
    yield Group.random(
        Case(draw.integer(11, 24), 2 * draw.integer(2, 5)),
        Case(draw.integer(3, 9), 2 * draw.integer(6, 12)),
        Case(draw.integer(13, 20), 2 * draw.integer(3, 6)),
        Case(side, side),
        Case(pairs, 2 * pairs),  # as many positions as frequencies: an element-wise product raises nothing
    )
    yield Group(Text("Small tables", "小さな表"), Case(4, 4), Case(1, 6), Case(draw.integer(3, 6), 2))
    short = draw.integer(3, 5)
    yield Group(
        Text("A row does not depend on `max_len`", "各行は `max_len` によらない"),
        Case(short + 4, 6).agrees_with(Case(short, 6), mine=np.s_[:short]),
        weight=0.5,
    )


SINE = "np.sin(positions * omega)"
COSINE = "np.cos(positions * omega)"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are only `d_model // 2` frequencies. Compute them first and print them: for a width of 4 they are 1 and 0.01.",
            "周波数は `d_model // 2` 個だけです。まず周波数を計算して表示してみましょう。幅が 4 なら 1 と 0.01 です。",
        ),
        Text(
            "Make a table of angles with one row for each position and one column for each frequency. A column times a row broadcasts to such a table.",
            "位置を行、周波数を列とする角度の表を作ります。縦ベクトルと横ベクトルを掛けると、ブロードキャストでこの表になります。",
        ),
        Text(
            "Start from zeros of the final shape. The slice `0::2` selects the even columns and `1::2` the odd ones; both are filled from the same angles.",
            "最終的な形状のゼロ配列を用意します。スライス `0::2` で偶数列、`1::2` で奇数列を選べます。どちらも同じ角度の表から埋めます。",
        ),
    ],
    mistakes=[
        *position_waves.FREQUENCY_MISTAKES,
        Mistake(
            "column-for-pair",
            {
                SINE: "np.sin(positions * omega**2)",
                COSINE: "np.cos(positions * omega**2 * 10000.0 ** (-2 / d_model))",
            },
            near=position_waves.FREQUENCY_LINE,
            en=(
                "the exponent uses the column's index where the pair's index belongs",
                "In the formula, i counts pairs: columns 0 and 1 both have i = 0. With the column's index, a sine and its cosine get different frequencies, and the waves slow down too quickly.",
                "Column `j` belongs to pair `j // 2`.",
            ),
            ja=(
                "指数に、ペアの番号ではなく列の番号が使われています",
                "式の i はペアの番号で、列 0 と列 1 はどちらも i = 0 です。列の番号を使うと、対になる sin と cos の周波数が食い違い、波も急激に遅くなりすぎます。",
                "列 `j` が属するペアの番号は `j // 2` です。",
            ),
        ),
        Mistake(
            "cosine-frequency",
            [
                {COSINE: "np.cos(positions * omega * 10000.0 ** (-1 / d_model))"},
                {COSINE: "np.cos(positions * omega * 10000.0 ** (-2 / d_model))"},
                {
                    SINE: "np.sin(positions * omega**2)",
                    COSINE: "np.cos(positions * omega**2 * 10000.0 ** (-1 / d_model))",
                },
            ],
            near=(r"cos.*(\*\*|pow)", r"\+\s*1\s*\)\s*/", *position_waves.FREQUENCY_LINE, r"cos"),
            en=(
                "each cosine has a different frequency from its sine",
                "Columns 2i and 2i+1 are the two coordinates of one point on a circle, so they need the same angle. Otherwise a shift of position is no longer a rotation.",
                "Use ω_i, with 2i in the exponent, for both columns of pair i.",
            ),
            ja=(
                "対になる sin と cos で周波数が違っています",
                "列 2i と列 2i+1 は円周上の 1 点の 2 つの座標なので、角度は同じでなければなりません。角度が違うと、位置のずれを回転で表せなくなります。",
                "ペア i の 2 つの列には、どちらも指数が 2i の ω_i を使ってください。",
            ),
        ),
        Mistake(
            "side-by-side",
            {"[:, 0::2]": "[:, : d_model // 2]", "[:, 1::2]": "[:, d_model // 2 :]"},
            near=(r"concat|stack|np\.c_|block", r"sin"),
            en=(
                "all the sines come first and all the cosines after them",
                "The numbers are right, but not their order. This encoding alternates sine, cosine, sine, cosine, and the next exercise relies on each pair being neighbours.",
                "Put the sines in the even columns and the cosines in the odd ones.",
            ),
            ja=(
                "前半に sin、後半に cos がまとめて並んでいます",
                "値は合っていますが、順番が違います。この位置エンコーディングでは sin, cos, sin, cos と交互に並べます。次の演習も、ペアが隣り合っていることを前提にしています。",
                "sin を偶数列に、cos を奇数列に入れてください。",
            ),
        ),
        Mistake(
            "sine-cosine-swapped",
            {"0::2] =": "1 :: 2] =", "1::2] =": "0 :: 2] ="},
            near=r"sin|cos",
            en=(
                "the sines and cosines have changed places",
                "Columns are counted from 0, and column 0 is a sine. So position 0 should read 0, 1, 0, 1, …; yours reads 1, 0, 1, 0, ….",
                "Put the sines in the even columns and the cosines in the odd ones.",
            ),
            ja=(
                "sin と cos が入れ替わっています",
                "列は 0 から数え、列 0 は sin です。位置 0 の行は 0, 1, 0, 1, … になるはずですが、1, 0, 1, 0, … になっています。",
                "sin を偶数列に、cos を奇数列に入れてください。",
            ),
        ),
        Mistake(
            "no-cosine",
            [{"np.cos": "np.sin"}, {"np.cos": "0 * np.cos"}, {"np.cos(": "("}],
            near=(r"1::2|\+\s*1\s*\]", r"cos", r"sin"),
            en=(
                "the odd columns hold no cosines",
                "A sine takes the same value twice in every turn. Only together with the cosine does it say where on the circle a position is.",
                "Fill column 2i+1 with the cosine of the angle whose sine is in column 2i.",
            ),
            ja=(
                "奇数列が cos になっていません",
                "sin は 1 周の間に同じ値を 2 回取ります。cos と組にして初めて、円周上のどこにいるかが決まります。",
                "列 2i+1 には、列 2i と同じ角度の cos を入れてください。",
            ),
        ),
        Mistake(
            "no-sine",
            [{"np.sin": "np.cos"}, {"np.sin": "0 * np.sin"}],
            near=(r"0?::2", r"cos"),
            en=(
                "the even columns hold no sines",
                "A cosine is the same for an angle and its negative. Only together with the sine does it say where on the circle a position is.",
                "Fill column 2i with the sine of the angle whose cosine is in column 2i+1.",
            ),
            ja=(
                "偶数列が sin になっていません",
                "cos は、角度の符号を変えても同じ値です。sin と組にして初めて、円周上のどこにいるかが決まります。",
                "列 2i には、列 2i+1 と同じ角度の sin を入れてください。",
            ),
        ),
        Mistake(
            "positions-from-one",
            {"np.arange(max_len)": "np.arange(1, max_len + 1)"},
            near=(r"(range|linspace)\(\s*1(\.0?)?\s*,", r"pos\w*\s*\+\s*1", r"(range|linspace)\(.*max_len"),
            en=(
                "the positions start at 1",
                "Every row holds the encoding of the next position. The first row should be position 0, where each angle is 0.",
                "Count the positions from 0 to `max_len - 1`.",
            ),
            ja=(
                "位置が 1 から始まっています",
                "どの行にも、1 つ後ろの位置の値が入っています。最初の行は位置 0 で、角度はすべて 0 になるはずです。",
                "位置は 0 から `max_len - 1` まで数えてください。",
            ),
        ),
        Mistake(
            "no-outer-product",
            {"[:, None]": ""},
            near=(r"pos\w*\s*[*/]|\*\s*pos", r"(range|linspace)\(.*max_len"),
            en=(
                "positions and frequencies are paired one to one, not each with each",
                "Two flat arrays multiply element by element. That fails when their lengths differ, and gives one row of angles for all positions when they are equal.",
                "Give the positions the shape `(max_len, 1)`, or use `np.outer`.",
            ),
            ja=(
                "位置と周波数が、すべての組み合わせではなく 1 対 1 で掛けられています",
                "1 次元配列どうしの積は要素ごとの積です。長さが違えばエラーになり、同じなら角度が 1 行分しかできず、全位置が同じ値になります。",
                "位置の形状を `(max_len, 1)` にするか、`np.outer` を使ってください。",
            ),
        ),
        Mistake(
            "exponent-denominator",
            [{"/ d_model)": f"/ {width})"} for width in ("max_len", "512", "(d_model - 1)", "max(d_model - 2, 1)")],
            near=position_waves.FREQUENCY_LINE,
            en=(
                "the exponent is not divided by `d_model`",
                "From pair to pair the exponent should move by 2/d_model, and stop one step short of −1. With any other denominator, only the first pair is right.",
                "Divide 2i by the argument `d_model`.",
            ),
            ja=(
                "指数の分母が `d_model` になっていません",
                "指数はペアごとに 2/d_model ずつ変わり、−1 の 1 つ手前で止まるはずです。分母が違うと、最初のペアしか合いません。",
                "2i は引数の `d_model` で割ってください。",
            ),
        ),
        Mistake(
            "extra-batch-axis",
            {"return table": "return table[None]"},
            near=(r"\[\s*(None|np\.newaxis)\s*(,\s*(\.\.\.|:\s*,\s*:)\s*)?\]|expand_dims|\(\(\s*1\s*,", r"return"),
            en=(
                "the table has an extra axis of length 1 in front",
                "The values are right, but `PE[pos]` no longer gives a position's row. No batch axis is needed: broadcasting adds a plain table to every sentence.",
                "Return the shape `(max_len, d_model)`.",
            ),
            ja=(
                "表の先頭に、長さ 1 の余分な軸があります",
                "値は合っていますが、`PE[pos]` でその位置の行を取り出せなくなります。2 次元の表のままでもブロードキャストで各文に足せるので、バッチ軸は不要です。",
                "形状 `(max_len, d_model)` で返してください。",
            ),
        ),
    ],
)
