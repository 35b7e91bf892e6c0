"""The sinusoids of the positional encoding, and the mistakes in their frequencies that three exercises share."""

import torch

from autograder.exercise import Mistake


def frequencies(d_model: int) -> torch.Tensor:
    """A geometric series from 1 down to just before 1/10000, one term for each pair of columns."""
    return torch.logspace(0, -4, d_model // 2 + 1, dtype=torch.float64)[:-1]


def encode(positions: torch.Tensor, d_model: int) -> torch.Tensor:
    """One row for each position: the imaginary and real parts of points that turn on the unit circle."""
    points = torch.exp(1j * torch.outer(positions.double(), frequencies(d_model)))
    return torch.view_as_real(points).flip(-1).flatten(-2)


FREQUENCY_LINE = (r"10_?00|1\d*(\.0*)?e\d", r"\*\*|pow|exp\(|logspace")

# Each reference writes its frequencies as `10000.0 ** (-2 * pair / d_model)`.
FREQUENCY_MISTAKES = [
    Mistake(
        "wrong-base",
        {"10000.0": "{value}"},
        values=(1000, 100000, 10),
        near=FREQUENCY_LINE,
        en=(
            "the frequencies are powers of {value}, not of 10000",
            "The base sets how slow the slowest wave is. The first pair has ω = 1 under any base, so it looks right while all later pairs are off.",
            "Count the zeros of the base. In scientific notation 10000 is `1e4`, whereas `10e4` is 100000.",
        ),
        ja=(
            "周波数の底が 10000 ではなく {value} になっています",
            "底は、いちばん遅い波の遅さを決めます。最初のペアはどの底でも ω = 1 なので正しく見えますが、2 番目以降のペアはすべてずれます。",
            "底の 0 の個数を確かめてください。指数表記では 10000 は `1e4` で、`10e4` は 100000 です。",
        ),
    ),
    Mistake(
        "frequencies-inverted",
        {"** (-": "** ("},
        near=(r"(sin|cos)\([^)]*/\s*(om|w\b|freq|ω)", *FREQUENCY_LINE),
        en=(
            "the waves get faster from pair to pair instead of slower",
            "Your angle grows with 1/ω where it should grow with ω: either the exponent has the wrong sign, or a division and a multiplication are mixed up. No slow wave is left to tell distant positions apart.",
            "Multiply by the power with the negative exponent, or divide by the one with the positive exponent.",
        ),
        ja=(
            "後ろのペアほど波が遅くなるはずが、逆に速くなっています",
            "角度に ω ではなく 1/ω が掛かっています。指数の符号が逆か、掛け算と割り算を取り違えています。これでは、遠く離れた位置を見分ける遅い波がなくなります。",
            "指数が負のべき乗を掛けるか、指数が正のべき乗で割るか、どちらかにしてください。",
        ),
    ),
    Mistake(
        "exponent-doubled",
        {"2 * pair": "4 * pair"},
        near=(r"2(\.0)?\s*\*\s*[\w(].*/\s*d", *FREQUENCY_LINE),
        en=(
            "the exponent of the frequencies is twice as large as it should be",
            "An index that runs 0, 2, 4, … is already 2i. Doubling it again, or dividing it by half the width, makes the waves slow down far too quickly.",
            "Let the exponent's numerator run 0, 2, 4, … and divide it by the full `d_model`.",
        ),
        ja=(
            "周波数の指数が、正しい値の 2 倍になっています",
            "0, 2, 4, … と進む添字は、それ自体がすでに 2i です。これをさらに 2 倍したり、幅の半分で割ったりすると、波が急激に遅くなりすぎます。",
            "指数の分子が 0, 2, 4, … となるようにし、`d_model` そのもので割ってください。",
        ),
    ),
    Mistake(
        "exponent-halved",
        {"2 * pair": "1 * pair"},
        near=FREQUENCY_LINE,
        en=(
            "the frequencies fall only towards 1/100, not towards 1/10000",
            "This happens when the exponent has i in place of 2i, or when the base is 100. The slowest wave then repeats far too early.",
            "Use the base 10000, and let the exponent's numerator run 0, 2, 4, … from pair to pair.",
        ),
        ja=(
            "周波数が 1/10000 近くまで下がらず、1/100 の手前で止まっています",
            "指数が 2i ではなく i になっているか、底が 100 になっていると、こうなります。いちばん遅い波でも、すぐに 1 周してしまいます。",
            "底を 10000 にし、指数の分子がペアごとに 0, 2, 4, … と進むようにしてください。",
        ),
    ),
    Mistake(
        "pairs-from-one",
        {"pair / d_model": "(pair + 1) / d_model"},
        near=(r"range\(\s*[12]\s*,", r"\+\s*[12]\s*\)\s*/", *FREQUENCY_LINE),
        en=(
            "each pair has the frequency of the next one",
            "The index i starts at 0, so the first pair has ω = 1. In your answer that fastest wave is missing.",
            "Count the pairs from 0.",
        ),
        ja=(
            "各ペアの周波数が、1 つ後ろのペアのものになっています",
            "添字 i は 0 から始まるので、最初のペアは ω = 1 です。この解答には、そのいちばん速い波がありません。",
            "ペアの番号は 0 から数えてください。",
        ),
    ),
    Mistake(
        "exponent-rounded",
        [{"/ d_model)": "// d_model)"}, {"(-2 * pair / d_model)": "-(2 * pair // d_model)"}],
        near=(r"//\s*d", *FREQUENCY_LINE, r"sin|cos"),
        en=(
            "the pairs do not each get a frequency of their own",
            "The exponent should move in small steps from 0 towards −1. If it is rounded by a whole-number division, or if it does not depend on the pair, the pairs become copies of one another.",
            "Compute ω for each pair, with a true division `/` in the exponent.",
        ),
        ja=(
            "ペアごとに異なる周波数になっていません",
            "指数は 0 から −1 に向かって少しずつ変わるはずです。整数の割り算で丸められたり、ペアの番号が使われていなかったりすると、同じ波のコピーが並んでしまいます。",
            "ω はペアごとに計算し、指数には通常の割り算 `/` を使ってください。",
        ),
    ),
]
