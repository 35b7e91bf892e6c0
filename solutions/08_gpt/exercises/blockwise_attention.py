from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text

# A block of scores below takes 82 kB, and the whole table 5.2 MB.
MEMORY = 2_000_000


def oracle(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, block_size: int) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(q, k, v)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, block_size: int, d_k: int = 3, d_v: int = 2) -> Case:
        return Case(
            draw.normal(*batch, tq, d_k), draw.normal(*batch, tk, d_k), draw.normal(*batch, tk, d_v), block_size
        )

    def offset(per_query: list[float], per_block: list[float]) -> Case:
        """Ordinary scores plus an offset for each query and one for each block of two keys, in two more columns."""
        per_key = np.repeat(per_block, 2)
        tq, tk = len(per_query), len(per_key)
        q = np.column_stack([draw.normal(tq, 2), per_query, np.full(tq, 2)])  # 2 is √d_k
        k = np.column_stack([draw.normal(tk, 2), np.full(tk, 2), per_key])
        return Case(q, k, draw.normal(tk, 2), 2)

    outer, batch, tq, d_k, d_v = draw.sizes(5)
    yield Group.random(
        case(tq=4, tk=4, block_size=2, d_k=4, d_v=4),
        case(tq=tq, tk=9, block_size=3, d_k=d_k, d_v=d_v),
        case(4, tq=4, tk=4, block_size=2, d_k=4, d_v=4),
        case(outer, batch, tq=tq, tk=8, block_size=4, d_k=d_k, d_v=d_v),
    )
    yield Group(
        Text("Any `block_size`", "さまざまな `block_size`"),
        case(tq=4, tk=8, block_size=3),
        case(batch, tq=5, tk=4, block_size=1),
        case(tq=4, tk=5, block_size=7),
    )
    yield Group(
        Text("Scores of ±1000", "±1000 のスコア"),
        offset([1000, 0, -1000], [0, 0, 0]),
        offset([0, 0, 0], [1000, -1000, 1000]),
        offset([0, 0, 0], [-1000, 0, 1000]),
        weight=2,
    )
    yield Group(
        Text("Thousands of keys, within the memory limit", "数千個のキー(メモリ上限つき)"),
        case(tq=160, tk=4096, block_size=64, d_k=2, d_v=1).within_memory(MEMORY),
        weight=7,
    )


NEW_MAX = "np.maximum(running_max, scores.max(axis=-1, keepdims=True))"
SCORES = "attention_scores(q, k[..., block, :])"
BLOCK_SOFTMAX = "(exps := np.exp(scores - scores.max(axis=-1, keepdims=True))) / exps.sum(axis=-1, keepdims=True)"
LOOP = "range(0, k.shape[-2], block_size)"
NEAR_TOTAL = [r"\+.*\.?sum\(", r"sum\("]
NEAR_WEIGHTED = [r"\+.*@ *v", r"@ *v|einsum"]

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Loop over the starts of the key blocks. Slice `k` and `v` before you compute any score.",
            "キーのブロックの開始位置でループします。スコアを計算する前に、`k` と `v` をスライスしましょう。",
        ),
        Text(
            "Keep m and ℓ as `(..., Tq, 1)` and a as `(..., Tq, d_v)`. A slice that runs past the end just stops there, so the last block needs no special care.",
            "m と ℓ は `(..., Tq, 1)`、a は `(..., Tq, d_v)` で持ちます。スライスは末尾を越えてもそこで止まるだけなので、最後のブロックに特別な処理は要りません。",
        ),
        Text(
            "Compute the correction e^(m − m′) while you still have the old m, and apply it to both ℓ and a. Divide once, after the loop.",
            "古い m が残っているうちに補正係数 e^(m − m′) を計算し、ℓ と a の両方に掛けます。割り算はループの後に 1 回だけです。",
        ),
    ],
    mistakes=[
        Mistake(
            "whole-table",
            {SCORES: "attention_scores(q, k)[..., block]", LOOP: "[0]", "first + block_size": "None"},
            near=[
                r"attention(_scores)?\( *q[^,]*, *k *[,)]",
                r"q *@ *(np\.swapaxes\()?k[.,]",
                r"append",
                r"scores|attention",
            ],
            en=(
                "the values are right, but far more than one block of scores is in memory at once",
                "Scores for all the keys take memory in proportion to `Tq × Tk`, even if you slice them afterwards. Avoiding that table is the point of the exercise.",
                "Slice the keys first, and keep nothing of a block but the three running values.",
            ),
            ja=(
                "値は正しいのですが、1 ブロック分よりはるかに多くのスコアが同時にメモリ上にあります",
                "すべてのキーのスコアを作ると、後でスライスしても `Tq × Tk` に比例するメモリが必要です。この表を作らないことが、この問題の目的です。",
                "先にキーをスライスし、各ブロックからは 3 つの途中結果だけを残してください。",
            ),
        ),
        Mistake(
            "nothing-rescaled",
            {"rescale * total": "total", "rescale * weighted": "weighted"},
            near=[r"\+=", *NEAR_TOTAL],
            en=(
                "earlier blocks are not rescaled when the maximum rises",
                "Their terms were taken relative to the old, smaller maximum, so they count too much beside the new ones.",
                "Multiply both running sums by e^(m − m′) before adding a block.",
            ),
            ja=(
                "最大値が更新されても、それまでのブロックが補正されていません",
                "それまでの項は古い(小さい)最大値を基準にしているので、新しい項に比べて大きく数えられてしまいます。",
                "ブロックを足す前に、2 つの途中の和に e^(m − m′) を掛けてください。",
            ),
        ),
        Mistake(
            "total-not-rescaled",
            {"rescale * total": "total"},
            near=NEAR_TOTAL,
            en=(
                "the running total ℓ is not rescaled when the maximum rises",
                "The weighted sum moves to the new maximum and its divisor does not, so the output comes out too small.",
                "Apply the same correction to ℓ as to a.",
            ),
            ja=(
                "最大値が更新されても、合計 ℓ が補正されていません",
                "重み付き和だけが新しい最大値を基準にし、分母は古いままなので、出力が小さくなりすぎます。",
                "a と同じ補正を ℓ にも掛けてください。",
            ),
        ),
        Mistake(
            "weighted-sum-not-rescaled",
            {"rescale * weighted": "weighted"},
            near=NEAR_WEIGHTED,
            en=(
                "the weighted sum a is not rescaled when the maximum rises",
                "The total moves to the new maximum and the weighted sum does not, so the early values weigh too much.",
                "Apply the same correction to a as to ℓ.",
            ),
            ja=(
                "最大値が更新されても、重み付き和 a が補正されていません",
                "合計だけが新しい最大値を基準にし、重み付き和は古いままなので、前のほうのバリューが重くなりすぎます。",
                "ℓ と同じ補正を a にも掛けてください。",
            ),
        ),
        Mistake(
            "correction-inverted",
            [
                {"np.exp(running_max - new_max)": "np.exp(new_max - running_max)"},
                {"np.exp(running_max - new_max)": "np.exp(new_max - running_max) if first else 0"},
            ],
            near=[r"exp\(\w*(new|_n)\w* *- *\w*m", r"exp\("],
            en=(
                "the correction has its exponent the wrong way round",
                "A higher maximum must shrink the earlier terms, so the factor is at most 1. This one grows, and from a maximum of −∞ it is infinite.",
                "Subtract the new maximum from the old one.",
            ),
            ja=(
                "補正係数の指数の符号が逆です",
                "最大値が上がったらそれまでの項は小さくするので、係数は 1 以下のはずです。この係数は逆に大きくなり、最大値が −∞ のときは無限大になります。",
                "古い最大値から新しい最大値を引いてください。",
            ),
        ),
        Mistake(
            "maximum-not-carried",
            {"running_max = new_max": "pass"},
            near=[r"maximum", r"max"],
            en=(
                "only the last block counts",
                "Each block wipes out the sums before it. That happens when they are overwritten, or when m stays at −∞, which makes the correction 0.",
                "Carry m, ℓ and a from each block into the next.",
            ),
            ja=(
                "最後のブロックしか結果に反映されていません",
                "ブロックごとに、それまでの和が消えています。和を上書きしたときや、m が −∞ のままで補正係数が 0 になるときに起こります。",
                "m、ℓ、a を次のブロックに引き継いでください。",
            ),
        ),
        Mistake(
            "terms-from-block-maximum",
            {"np.exp(scores - new_max)": "np.exp(scores - scores.max(axis=-1, keepdims=True))"},
            near=[r"exp\( *s", r"exp\("],
            en=(
                "a block's terms are taken relative to that block's own maximum",
                "The running sums are relative to the running maximum. A block of low scores is then added as if it held the best key.",
                "Subtract the updated running maximum from the block's scores.",
            ),
            ja=(
                "ブロックの項が、そのブロック内の最大値を基準にしています",
                "途中の和の基準は、それまでの全体の最大値です。これではスコアの低いブロックも、最良のキーを含むかのように足されます。",
                "ブロックのスコアからは、更新後の最大値を引いてください。",
            ),
        ),
        Mistake(
            "softmax-per-block",
            [
                {"np.exp(scores - new_max)": BLOCK_SOFTMAX, "np.exp(running_max - new_max)": "1"},
                {
                    "np.exp(scores - new_max)": BLOCK_SOFTMAX,
                    "np.exp(running_max - new_max)": "1",
                    "weighted / total": "weighted",
                },
            ],
            near=r"softmax|attention\(",
            en=(
                "each block gets a softmax of its own",
                "Every block then has the same total weight, whether its keys match the query or not. The softmax must run over all keys together.",
                "Add up unnormalised terms, and divide once at the end.",
            ),
            ja=(
                "ブロックごとに別々の softmax を取っています",
                "これではキーがクエリに合うかどうかに関係なく、どのブロックも重みの合計が同じになります。softmax はすべてのキーにわたって取る必要があります。",
                "正規化していない項を足していき、最後に 1 回だけ割ってください。",
            ),
        ),
        Mistake(
            "not-divided",
            {"weighted / total": "weighted"},
            near=r"return",
            en=(
                "the weighted sum is not divided by the total",
                "The terms are only the softmax's numerators, so the weights do not add up to 1.",
                "Divide a by ℓ after the last block.",
            ),
            ja=(
                "重み付き和が合計で割られていません",
                "足してきた項は softmax の分子だけなので、重みの和が 1 になりません。",
                "最後のブロックの後で、a を ℓ で割ってください。",
            ),
        ),
        Mistake(
            "last-block-dropped",
            {LOOP: "range(0, k.shape[-2] // block_size * block_size, block_size)"},
            near=[r"//", r"range\("],
            en=(
                "the last, shorter block is left out",
                "When `block_size` does not divide `Tk`, the remaining keys are never seen.",
                "Loop until every key is covered.",
            ),
            ja=(
                "最後の短いブロックが処理されていません",
                "`Tk` が `block_size` で割り切れないとき、余ったキーが使われないままになります。",
                "すべてのキーを処理するまでループしてください。",
            ),
        ),
        Mistake(
            "blocks-counted-from-queries",
            {LOOP: "range(0, q.shape[-2], block_size)"},
            near=[r"range\(", r"q\.shape"],
            en=(
                "the loop runs over the number of queries, not of keys",
                "That works while both are equal. With more keys than queries, the later keys are never seen.",
                "Take the loop's length from `k`.",
            ),
            ja=(
                "ループの範囲が、キーの数ではなくクエリの数になっています",
                "両者が同じなら動きますが、キーのほうが多いと、後ろのキーが使われません。",
                "ループの長さは `k` から取ってください。",
            ),
        ),
        Mistake(
            "maximum-starts-at-zero",
            {"-np.inf": "0.0"},
            near=[r"\bm\w* *=.*(zeros|\b0)", r"zeros"],
            en=(
                "the running maximum starts at 0",
                "If all of a query's scores are far below 0, the maximum stays at 0, every term underflows, and the result is 0 / 0.",
                "Start it at −∞.",
            ),
            ja=(
                "最大値の初期値が 0 になっています",
                "あるクエリのスコアがすべて 0 よりずっと小さいと、最大値は 0 のままで、どの項もアンダーフローして結果が 0 / 0 になります。",
                "初期値は −∞ にしてください。",
            ),
        ),
        Mistake(
            "no-maximum",
            {NEW_MAX: "0.0"},
            near=r"exp\(",
            en=(
                "no maximum is subtracted",
                "For small scores that changes nothing, but `exp` overflows at 1000 and gives 0 at −1000.",
                "Keep a running maximum for each query, and subtract it before `exp`.",
            ),
            ja=(
                "最大値が引かれていません",
                "スコアが小さければ結果は同じですが、`exp` は 1000 でオーバーフローし、−1000 で 0 になります。",
                "クエリごとにそれまでの最大値を持ち、`exp` の前に引いてください。",
            ),
        ),
        Mistake(
            "maximum-can-fall",
            {NEW_MAX: "scores.max(axis=-1, keepdims=True)"},
            near=r"max",
            en=(
                "the maximum is that of the current block alone",
                "After a block of high scores, a block of low ones makes the correction e^(m − m′) overflow.",
                "Take the larger of the old maximum and the block's.",
            ),
            ja=(
                "最大値を、現在のブロックだけから取っています",
                "スコアの高いブロックの後に低いブロックが来ると、補正係数 e^(m − m′) がオーバーフローします。",
                "それまでの最大値とブロックの最大値の、大きいほうを取ってください。",
            ),
        ),
        Mistake(
            "one-maximum-for-all-queries",
            {NEW_MAX: "np.maximum(running_max, scores.max())"},
            near=r"max",
            en=(
                "all queries share one maximum",
                "A query whose scores lie far below another's has all its terms underflow, and gets 0 / 0.",
                "Take the maximum along the keys only.",
            ),
            ja=(
                "すべてのクエリで 1 つの最大値を共有しています",
                "ほかのクエリよりスコアがずっと低いクエリでは、すべての項がアンダーフローして 0 / 0 になります。",
                "最大値はキーの軸だけに沿って取ってください。",
            ),
        ),
    ],
)
