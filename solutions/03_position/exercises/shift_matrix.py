from collections.abc import Iterator

import position_waves
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(k: int, d_model: int) -> torch.Tensor:
    # The encoding obeys d/dpos PE = G PE, so a shift by k is the matrix exponential of kG.
    quarter_turn = torch.tensor([[0.0, 1.0], [-1.0, 0.0]], dtype=torch.float64)
    generator = torch.kron(torch.diag(position_waves.frequencies(d_model)), quarter_turn)
    return torch.matrix_exp(k * generator)


def cases(draw: Draw) -> Iterator[Group]:
    side = 2 * draw.integer(3, 6)
    yield Group.random(
        Case(draw.integer(3, 40), 4),
        Case(draw.integer(2, 20), 6),
        Case(draw.integer(21, 40), 2 * draw.integer(4, 5)),
        Case(side, side),
    )
    yield Group(
        Text("Shifts backwards (negative `k`)", "逆向きのずれ(負の `k`)"),
        Case(-1, 4),
        Case(-draw.integer(2, 9), 6),
        Case(-draw.integer(10, 30), 8),
        weight=1.5,
    )
    yield Group(
        Text("No shift, and a single block", "ずれが 0 のとき、ブロックが 1 つのとき"),
        Case(0, 6),
        Case(draw.integer(2, 9), 2),
    )


BLOCK = "[[cos, sin], [-sin, cos]]"
PLACE = "[start : start + 2, start : start + 2]"
BLOCK_LINE = (r"-\s*(np\.|math\.)?s(in|\b)", r"\[\s*\[", r"sin")
PLACE_LINE = (r"\w\[[^\]]*,[^\]]*\]\s*=", r"block|kron|diag")
ANGLE_LINE = (r"\bk\s*[*/]|\*\s*k\b", r"angle|theta", r"sin|cos")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "The pairs of columns do not affect one another. Solve the task for a width of 2 first: one angle, one 2×2 block.",
            "列のペアどうしは互いに影響しません。まず幅が 2 の場合を解いてみましょう。角度は 1 つ、2×2 のブロックも 1 つです。",
        ),
        Text(
            "Start from a square of zeros and loop over the pairs. Pair i turns by its own frequency times `k`; a negative `k` needs no special case.",
            "ゼロの正方行列を用意し、ペアごとにループします。ペア i の回転角は、そのペアの周波数に `k` を掛けたものです。`k` が負でも場合分けは要りません。",
        ),
        Text(
            "Block i covers rows 2i and 2i+1 and the same two columns. Both cosines are on the diagonal, and the minus sign is at the lower left.",
            "ブロック i は、行 2i, 2i+1 と同じ番号の 2 列を占めます。対角に cos が 2 つ並び、マイナスが付くのは左下です。",
        ),
    ],
    mistakes=[
        *position_waves.FREQUENCY_MISTAKES,
        Mistake(
            "turns-backwards",
            {BLOCK: "[[cos, -sin], [sin, cos]]"},
            near=BLOCK_LINE,
            en=(
                "the matrix shifts by −k instead of k",
                "It is the transpose of the right one. The familiar rotation matrix is written for a point (cos, sin), but our pairs are (sin, cos), so it turns them the other way.",
                "In each block the minus sign belongs to the lower left sine.",
            ),
            ja=(
                "k ではなく −k だけずらす行列になっています",
                "正しい行列の転置になっています。よく見る回転行列は (cos, sin) の順の点に対するものですが、ここでのペアは (sin, cos) の順なので、逆向きに回ってしまいます。",
                "各ブロックで、マイナスは左下の sin に付けてください。",
            ),
        ),
        Mistake(
            "sines-share-a-sign",
            [{"[-sin,": "[sin,"}, {"[[cos, sin]": "[[cos, -sin]"}],
            near=(r"\[\s*\[", r"\+\s*1\s*,[^+]*\].*sin", r"sin"),
            en=(
                "the two sines of a block have the same sign",
                "Such a block stretches the pair instead of turning it. The addition formula of the sine has a plus, and that of the cosine a minus.",
                "Give the lower left sine a minus sign, and only that one.",
            ),
            ja=(
                "ブロック内の 2 つの sin が同じ符号になっています",
                "これでは回転ではなく、ペアを引き伸ばす変換になります。加法定理の符号は、sin ではプラス、cos ではマイナスです。",
                "左下の sin にだけマイナスを付けてください。",
            ),
        ),
        Mistake(
            "sines-on-the-diagonal",
            [
                {BLOCK: "[[sin, cos], [-cos, sin]]"},
                {BLOCK: "[[sin, cos], [cos, -sin]]"},
                {BLOCK: "[[-sin, cos], [cos, sin]]"},
            ],
            near=(r"\[\s*\[", r"sin|cos"),
            en=(
                "the sines are on the diagonal, where the cosines belong",
                "A shift by 0 must change nothing, so for k = 0 the matrix has to be the identity. Yours has zeros on its diagonal there.",
                "Put the cosines on each block's diagonal and the sines beside them.",
            ),
            ja=(
                "cos が入るはずの対角成分に sin が入っています",
                "ずれが 0 なら何も変わらないので、k = 0 では単位行列になるはずです。この解答では、そのとき対角成分が 0 になります。",
                "各ブロックの対角に cos を、それ以外に sin を置いてください。",
            ),
        ),
        Mistake(
            "shift-unused",
            {"k * omega": "omega"},
            near=ANGLE_LINE,
            en=(
                "the matrix always shifts by one position, whatever `k` is",
                "One step turns pair i by ω_i, so k steps turn it k times as far.",
                "Multiply each frequency by `k` before taking its sine and cosine.",
            ),
            ja=(
                "`k` の値にかかわらず、常に 1 つだけずらす行列になっています",
                "位置が 1 進むとペア i は ω_i だけ回るので、k 進むときの回転角はその k 倍です。",
                "sin と cos を取る前に、各周波数に `k` を掛けてください。",
            ),
        ),
        Mistake(
            "sign-of-shift-lost",
            {"k * omega": "abs(k) * omega"},
            near=(r"abs\(", *ANGLE_LINE),
            en=(
                "a negative `k` shifts forwards too",
                "Going back must undo going forwards. The cosines are the same for k and −k, but the sines change sign.",
                "Keep the sign of `k` in the angle.",
            ),
            ja=(
                "`k` が負でも、正の向きにずれています",
                "逆向きにずらしたら元に戻らなければなりません。k と −k で cos は同じですが、sin は符号が変わります。",
                "角度を計算するときに、`k` の符号を残してください。",
            ),
        ),
        Mistake(
            "blocks-overlap",
            {"start = pair * 2": "start = pair"},
            near=PLACE_LINE,
            en=(
                "the blocks overlap",
                "Each block is two rows high, but yours move on by only one row. Each overwrites a corner of the one before, and the last rows stay empty.",
                "Start block i at row and column 2i.",
            ),
            ja=(
                "ブロックどうしが重なっています",
                "ブロックは 2 行分あるのに、置く場所が 1 行ずつしか進んでいません。前のブロックの角が上書きされ、最後のほうの行は空のままです。",
                "ブロック i は、行・列とも 2i から始めてください。",
            ),
        ),
        Mistake(
            "pairs-not-neighbours",
            {PLACE: "[pair :: d_model // 2, pair :: d_model // 2]"},
            near=(r"block|concat|stack|kron", *PLACE_LINE),
            en=(
                "the matrix is laid out for a table with all the sines first and all the cosines after them",
                "It mixes column i with column i + d_model/2. In our encoding a sine's partner is the very next column.",
                "Place one 2×2 block for each pair along the diagonal.",
            ),
            ja=(
                "前半に sin、後半に cos を並べた表に対する行列になっています",
                "列 i と列 i + d_model/2 を混ぜています。ここでの位置エンコーディングでは、sin の相手はすぐ隣の列です。",
                "ペアごとの 2×2 ブロックを、対角線に沿って並べてください。",
            ),
        ),
        Mistake(
            "blocks-missing",
            [
                {"range(d_model // 2)": "range(1)"},
                {"range(d_model // 2)": "[d_model // 2 - 1]"},
                {"range(d_model // 2)": "range(d_model // 2 - 1)"},
                {"range(d_model // 2)": "range(0, d_model // 2, 2)"},
            ],
            near=(r"^\s{8,}return", r"\bfor\b"),
            en=(
                "some of the blocks are never filled in",
                "Where a block stays 0, the matrix erases that pair of the encoding instead of turning it.",
                "Check the loop's range and the indentation: all `d_model // 2` blocks are written inside the loop, and the result is returned after it.",
            ),
            ja=(
                "埋められていないブロックがあります",
                "ブロックが 0 のままだと、そのペアは回転せずに消えてしまいます。",
                "ループの範囲とインデントを確かめてください。`d_model // 2` 個のブロックをすべてループの中で書き込み、ループの後で結果を返します。",
            ),
        ),
        Mistake(
            "negative-row",
            [
                {"k * omega": f"(k if k >= 0 else {rows} + k) * omega"}
                for rows in ("abs(k) + 1", "abs(k) + 2", 100, 1000)
            ],
            near=(r"\[\s*k\s*[\],]", r"positional_encoding"),
            en=(
                "a negative `k` picks a row from the end of the table",
                "In Python a negative index counts from the end, so that row does not hold the angles of the position k. Shifts forwards are right.",
                "Compute the angles from `k` and the frequencies directly, without a table.",
            ),
            ja=(
                "`k` が負のとき、表の末尾から数えた行を取り出しています",
                "Python の負の添字は末尾から数えるので、その行は位置 k の角度に対応していません。`k` が正のときは合っています。",
                "表は使わず、`k` と周波数から角度を直接計算してください。",
            ),
        ),
        Mistake(
            "integer-matrix",
            {"(d_model, d_model))": "(d_model, d_model), dtype=int)"},
            near=(r"\bint\b|int(32|64)|\[\s*0\s*(\]|for)|full\(", r"zeros|array\("),
            en=(
                "the sines and cosines are cut off to whole numbers",
                "An array that was made from ints stores only ints. Everything between −1 and 1 becomes 0, without a warning.",
                "Start from an array of floats, such as `np.zeros` gives.",
            ),
            ja=(
                "sin と cos の値が整数に切り捨てられています",
                "整数から作った配列には整数しか入りません。−1 と 1 の間の値は、警告もなくすべて 0 になります。",
                "`np.zeros` などで、浮動小数点数の配列を用意してください。",
            ),
        ),
    ],
)
