from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, positions: torch.Tensor, base: float = 10000.0) -> torch.Tensor:
    # A pair of columns is a complex number, and a rotation is a product with a point on the unit circle.
    n_pairs = x.shape[-1] // 2
    frequencies = torch.logspace(0, -1, n_pairs + 1, base=base, dtype=torch.float64)[:-1]
    angles = torch.outer(positions.double(), frequencies)
    pairs = torch.view_as_complex(x.reshape(*x.shape[:-1], n_pairs, 2).contiguous())
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)).flatten(-2)


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, length = draw.sizes(3)
    yield Group.random(
        Case(draw.normal(4, 4), np.arange(4)),
        Case(draw.normal(3, 6), np.arange(3)),
        Case(draw.normal(4, 4, 4), np.arange(4)),
        Case(draw.normal(batch, heads, length, 8), np.arange(length)),
        weight=4,
    )
    yield Group.random(
        Case(draw.normal(1, 6), np.array([draw.integer(5, 30)])),
        Case(draw.normal(batch, length, 6), np.arange(length) + draw.integer(5, 30)),
        Case(draw.normal(3, 8), np.array([draw.integer(500, 900), 0, draw.integer(3, 9)])),
        Case(draw.normal(3, 2), np.array([2, 5, 9])),
        title=Text("Positions that do not count up from 0", "0 からの連番ではない位置"),
    )
    yield Group(
        Text("Another `base`", "ほかの `base`"),
        Case(draw.normal(3, 4), np.arange(3), base=100.0),
        Case(draw.normal(heads, 5, 6), np.arange(5), base=500000.0),
        weight=2,
    )


EXPONENTS = "-np.arange(0, d_head, 2) / d_head"
PAIRS = "x[..., 0::2], x[..., 1::2]"
HALVES = "x[..., : d_head // 2], x[..., d_head // 2 :]"
INTERLEAVE = "np.stack([first, second], axis=-1).reshape(x.shape)"
SIDE_BY_SIDE = "np.concatenate([first, second], axis=-1)"
FIRST = "even * cos - odd * sin"
SECOND = "even * sin + odd * cos"
NEAR_FREQUENCY = [r"base|10000", r"arange"]
NEAR_ROTATION = [r"cos.*sin|sin.*cos(?!\()", r"sin"]

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "The angles are those of the positional encoding: a `(T, d_head / 2)` table of position times frequency.",
            "角度は位置エンコーディングと同じで、位置と周波数の積を並べた `(T, d_head / 2)` の表です。",
        ),
        Text(
            "Slices with a step of 2 give the even and the odd columns. Each is `(..., T, d_head / 2)` and lines up with the angles.",
            "2 つおきのスライスで、偶数列と奇数列を取り出せます。どちらも `(..., T, d_head / 2)` で、角度の表とそのまま対応します。",
        ),
        Text(
            "Compute both new halves from the original `x`, and write them into the even and odd columns of a new array.",
            "新しい偶数列と奇数列はどちらも元の `x` から計算し、新しい配列の偶数列と奇数列に書き込みます。",
        ),
    ],
    mistakes=[
        Mistake(
            "halves-for-pairs",
            [{PAIRS: HALVES, INTERLEAVE: SIDE_BY_SIDE}, {PAIRS: HALVES}],
            near=[r"x\[.*(// *2|half)|split", r"concat"],
            en=(
                "column i is paired with column i + d_head/2, not with its neighbour",
                "Some libraries do pair the two halves, with weights stored to match. The layouts cannot be exchanged, and this exercise pairs columns 2i and 2i + 1.",
                "Take the even and the odd columns.",
            ),
            ja=(
                "列 i が、隣の列ではなく列 i + d_head/2 と組になっています",
                "前半と後半を組にするライブラリもありますが、その場合は重みもそれに合わせて並んでいます。2 つの並べ方に互換性はなく、この問題では列 2i と 2i + 1 を組にします。",
                "偶数列と奇数列を取り出してください。",
            ),
        ),
        Mistake(
            "not-interleaved",
            {INTERLEAVE: SIDE_BY_SIDE},
            near=[r"concat|stack", r"return"],
            en=(
                "the rotated columns are laid side by side, not back in their places",
                "All even columns come first and all odd ones after them, so even position 0, which turns by nothing, changes the vector.",
                "Interleave the two results again.",
            ),
            ja=(
                "回転した列が元の位置に戻らず、横に並べられています",
                "偶数列がすべて前に、奇数列がすべて後ろに来るので、回転しないはずの位置 0 でもベクトルが変わります。",
                "2 つの結果を交互に並べ直してください。",
            ),
        ),
        Mistake(
            "angles-laid-out-for-other-pairing",
            [
                {
                    FIRST: "even * np.tile(cos, 2)[:, 0::2] - odd * np.tile(sin, 2)[:, 0::2]",
                    SECOND: "even * np.tile(sin, 2)[:, 1::2] + odd * np.tile(cos, 2)[:, 1::2]",
                },
                {
                    INTERLEAVE: "x * np.repeat(cos, 2, axis=-1)"
                    " + np.concatenate([-x[..., d_head // 2 :], x[..., : d_head // 2]], axis=-1) * np.repeat(sin, 2, axis=-1)"
                },
            ],
            near=r"tile|concat|repeat",
            en=(
                "the two columns of a pair get different angles",
                "The angles are laid out for one way of pairing (neighbours, or halves) and the columns for the other. The result is no rotation, and changes the vector's length.",
                "Pair columns 2i and 2i + 1, and give both the angle of pair i.",
            ),
            ja=(
                "組になる 2 つの列に、違う角度が使われています",
                "角度の並べ方と列の組み方(隣どうしか、前半と後半か)が食い違っています。これでは回転にならず、ベクトルの長さも変わります。",
                "列 2i と 2i + 1 を組にし、どちらにも i 番目の角度を使ってください。",
            ),
        ),
        Mistake(
            "turned-backwards",
            {FIRST: "even * cos + odd * sin", SECOND: "odd * cos - even * sin"},
            near=[r"shift_matrix", *NEAR_ROTATION],
            en=(
                "the pairs turn the wrong way",
                "This is the rotation by −θ, the direction of `shift_matrix`. In RoPE the pair (1, 0) goes to (cos θ, sin θ).",
                "The minus sign belongs in the even column's formula.",
            ),
            ja=(
                "回転の向きが逆です",
                "これは −θ の回転で、`shift_matrix` と同じ向きです。RoPE では、組 (1, 0) が (cos θ, sin θ) に移ります。",
                "マイナスが付くのは、偶数列の式のほうです。",
            ),
        ),
        Mistake(
            "not-a-rotation",
            [
                {FIRST: "even * cos + odd * sin"},
                {SECOND: "odd * cos - even * sin"},
                {SECOND: "even * sin - odd * cos"},
                {SECOND: "even * cos + odd * sin"},
                {"np.cos(angles), np.sin(angles)": "np.sin(angles), np.cos(angles)"},
            ],
            near=NEAR_ROTATION,
            en=(
                "a sign, or a sine and a cosine, are out of place in the rotation",
                "Each column keeps cos θ of itself and takes sin θ of its partner, with a minus for the even column only.",
                "Try (1, 0) and (0, 1): they should become (cos θ, sin θ) and (−sin θ, cos θ).",
            ),
            ja=(
                "回転の式で、符号か、sin と cos の位置が違っています",
                "各列は、自分に cos θ、相手に sin θ を掛けて足します。マイナスが付くのは偶数列だけです。",
                "(1, 0) と (0, 1) で確かめましょう。それぞれ (cos θ, sin θ) と (−sin θ, cos θ) になるはずです。",
            ),
        ),
        Mistake(
            "even-column-overwritten",
            {SECOND: "first * sin + odd * cos"},
            near=[r"1::2\] *=", r"\+ *1\] *=", *NEAR_ROTATION],
            en=(
                "the odd column is computed from the even column after that was rotated",
                "Both formulas need the original pair. A slice is a view, so it changes when you write into its array.",
                "Read from `x` and write into a separate array.",
            ),
            ja=(
                "回転した後の偶数列を使って、奇数列を計算しています",
                "2 つの式はどちらも元の組を使います。スライスはビューなので、元の配列に書き込むと中身が変わります。",
                "読むのは `x` から、書き込むのは別の配列にしてください。",
            ),
        ),
        Mistake(
            "positions-ignored",
            [{"positions[:, None]": "np.arange(x.shape[-2])[:, None]"}],
            near=[r"arange\((?!0, *d).*(T|len|shape\[-2\])", r"(theta|angle)\w* *=", r"range\("],
            en=(
                "rows are turned by their index, not by `positions`",
                "With a KV cache, `x` may hold one row that stands at position 100. Its index is 0, so it would not turn at all.",
                "Take the angles from `positions`.",
            ),
            ja=(
                "`positions` ではなく、行の番号で回転しています",
                "KV キャッシュを使うと、`x` が位置 100 の 1 行だけということもあります。行の番号は 0 なので、まったく回転しなくなります。",
                "角度は `positions` から計算してください。",
            ),
        ),
        Mistake(
            "positions-taken-as-consecutive",
            {"positions[:, None]": "(positions[0] + np.arange(x.shape[-2]))[:, None]"},
            near=r"positions",
            en=(
                "only the first of `positions` is used",
                "The other rows are taken to follow one by one, but positions may have gaps.",
                "Use each row's own position.",
            ),
            ja=(
                "`positions` の最初の値しか使われていません",
                "残りの行は連番だと仮定していますが、位置は飛び飛びのこともあります。",
                "各行で、その行の位置を使ってください。",
            ),
        ),
        Mistake(
            "base-ignored",
            {"base ** ": "10000.0 ** "},
            near=[r"10000|1e4", r"positional_encoding|shift_matrix"],
            en=(
                "`base` is always 10000",
                "Models made for long texts choose a larger base, so that their slowest pairs turn more slowly.",
                "Compute the frequencies from the argument.",
            ),
            ja=(
                "`base` が常に 10000 になっています",
                "長い文章向けのモデルは、最も遅い組をさらにゆっくり回すために、もっと大きな base を使います。",
                "周波数は引数の値から計算してください。",
            ),
        ),
        Mistake(
            "wrong-exponent",
            [
                {EXPONENTS: "-np.arange(d_head // 2) / d_head"},
                {EXPONENTS: "-2 * np.arange(0, d_head, 2) / d_head"},
                {EXPONENTS: "-np.arange(2, d_head + 1, 2) / d_head"},
            ],
            near=NEAR_FREQUENCY,
            en=(
                "the exponent does not run through 0, 2, 4, ... over `d_head`",
                "i counts pairs from 0, and is doubled exactly once. A range with a step of 2 is 2i already.",
                "For `d_head` = 4 and the default base, the frequencies should be 1 and 0.01.",
            ),
            ja=(
                "指数が 0, 2, 4, … を `d_head` で割った値になっていません",
                "i は組を 0 から数えた番号で、2 倍するのは 1 回だけです。2 つおきの連番は、それ自体がもう 2i です。",
                "`d_head` = 4 で base が既定値なら、周波数は 1 と 0.01 になるはずです。",
            ),
        ),
        Mistake(
            "frequencies-inverted",
            {EXPONENTS: "np.arange(0, d_head, 2) / d_head"},
            near=NEAR_FREQUENCY,
            en=(
                "the frequencies rise from pair to pair, where they should fall",
                "Later pairs are meant to turn slowly and tell distant positions apart. Here they spin many times from one token to the next.",
                "Check the sign of the exponent, and whether you multiply or divide by the power.",
            ),
            ja=(
                "周波数が、後ろの組ほど低くなるはずなのに高くなっています",
                "後ろの組はゆっくり回って、遠く離れた位置を区別する役目です。ここでは 1 トークン進むだけで何周も回っています。",
                "指数の符号と、累乗を掛けているか割っているかを確かめてください。",
            ),
        ),
    ],
)
