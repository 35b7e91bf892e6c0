from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
from token_filter_mistakes import FILTERING

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(probs: torch.Tensor, p: float) -> torch.Tensor:
    # A token stays when the tokens more probable than it have not reached p together.
    more_probable = probs.unsqueeze(-2) > probs.unsqueeze(-1)
    ahead = (probs.unsqueeze(-2) * more_probable).sum(dim=-1)
    return torch.nn.functional.normalize(probs * (ahead < p), p=1, dim=-1)


def just_under_one(draw: Draw) -> gpt_inputs.Floats:
    """A distribution whose running total never quite reaches 1."""
    while True:
        row = gpt_inputs.distributions(draw, 9)
        if np.cumsum(np.sort(row)[::-1])[-1] < 1:
            return row


def cases(draw: Draw) -> Iterator[Group]:
    def cut_at(count: int, *shape: int) -> Case:
        """The first row keeps `count` tokens."""
        probs = gpt_inputs.distributions(draw, *shape)
        totals = np.cumsum(np.sort(probs.reshape(-1, shape[-1])[0])[::-1])
        p = totals[count - 2] + draw.rng.uniform(0.3, 0.7) * (totals[count - 1] - totals[count - 2])
        return Case(probs, float(p)).with_exact_zeros()

    outer, batch = draw.sizes(2)
    flat_and_peaked = draw.rng.permuted(np.array([[0.3, 0.26, 0.24, 0.2], [0.85, 0.07, 0.05, 0.03]]), axis=-1)
    yield Group.random(cut_at(2, 4), cut_at(3, 7), cut_at(6, 9))
    yield Group.random(
        cut_at(3, 4, 4),
        cut_at(4, batch, 7),
        cut_at(2, 3, 3, 3),
        cut_at(3, outer, batch, 6),
        title=Text("Batch axes", "バッチの軸"),
    )
    # Sixteenths add up without rounding, so every way of summing lands on p exactly.
    sixteenths = draw.rng.permutation(np.array([8, 4, 3, 1, 0, 0]) / 16)
    yield Group(
        Text("Where the cut falls", "打ち切る位置"),
        Case(flat_and_peaked, 0.7).with_exact_zeros(),
        Case(sixteenths, 0.75).with_exact_zeros(),
        Case(gpt_inputs.distributions(draw, 5), 0.05).with_exact_zeros(),
        Case(just_under_one(draw), 1.0),
        weight=3,
    )


KEEP = "totals - ranked < p"
FIRST = "(np.arange(probs.shape[-1]) == 0)"
NEAR_CUT = [r"[<>]=? *p\b|\bp *[<>]|searchsorted", r"cumsum"]

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Sort each row from large to small, and look at its running total (`np.cumsum`).",
            "各行を大きい順に並べ、累積和(`np.cumsum`)を見てみましょう。",
        ),
        Text(
            "A token stays when the total of the tokens before it is still below `p`. For the first token that total is 0.",
            "自分より前のトークンの合計がまだ `p` 未満なら、そのトークンは残ります。先頭のトークンでは、この合計は 0 です。",
        ),
        Text(
            "To return to the original order, use `np.put_along_axis` with the sorting indices. Or find each row's smallest kept probability, and compare `probs` with it.",
            "元の順序に戻すには、並べ替えの添字で `np.put_along_axis` を使います。各行で残す最小の確率を求め、`probs` と比較する方法もあります。",
        ),
    ],
    mistakes=[
        *FILTERING,
        Mistake(
            "crossing-token-dropped",
            [
                {KEEP: "totals <= p"},
                {KEEP: "totals < p"},
                {KEEP: f"(totals <= p) | {FIRST}"},
                {KEEP: f"(totals < p) | {FIRST}"},
            ],
            near=NEAR_CUT,
            en=(
                "the token that takes the total past `p` is dropped",
                "The kept tokens then add up to less than `p`, although the promise is at least `p`.",
                "Decide on each token by the total before it, not the total that includes it.",
            ),
            ja=(
                "合計が `p` を超えるきっかけになるトークンが捨てられています",
                "残したトークンの合計は `p` 以上になるはずですが、これでは `p` に届きません。",
                "そのトークンを含む合計ではなく、その手前までの合計で判定してください。",
            ),
        ),
        Mistake(
            "goes-on-at-exactly-p",
            {KEEP: "totals - ranked <= p"},
            near=NEAR_CUT,
            en=(
                "one more token is kept when the total is exactly `p`",
                "With 0.5, 0.25, ... and `p` = 0.75, the first two tokens are already enough.",
                "Stop as soon as the total is at least `p`.",
            ),
            ja=(
                "合計がちょうど `p` のとき、トークンが 1 つ余分に残ります",
                "確率が 0.5、0.25、… で `p` = 0.75 なら、最初の 2 つで足りています。",
                "合計が `p` 以上になった時点で止めてください。",
            ),
        ),
        Mistake(
            "total-never-reaches-p",
            {KEEP: "np.arange(probs.shape[-1]) <= np.argmax(totals >= p, axis=-1)[..., None]"},
            near=[r"argmax", *NEAR_CUT],
            en=(
                "only one token is kept when the total never reaches `p`",
                "With `p` = 1, rounding can leave the total at 0.9999999999999999. A search for the first total that reaches `p` then finds none, and `argmax` answers 0.",
                "Count the totals that are below `p` instead.",
            ),
            ja=(
                "合計が最後まで `p` に届かないとき、トークンが 1 つしか残りません",
                "`p` = 1 では、丸め誤差で合計が 0.9999999999999999 になることがあります。`p` に届く最初の位置を探しても見つからず、`argmax` は 0 を返します。",
                "代わりに、`p` 未満の累積和の個数を数えてください。",
            ),
        ),
        Mistake(
            "not-sorted",
            {"np.argsort(-probs, axis=-1)": "np.argsort(0 * probs, axis=-1, kind='stable')"},
            near=r"cumsum",
            en=(
                "the running total follows the token ids, not the probabilities",
                "Tokens with small ids are then kept however unlikely they are, and the best one may be cut.",
                "Sort each row from large to small before adding up.",
            ),
            ja=(
                "累積和を、確率の順ではなくトークン ID の順に取っています",
                "これでは ID の小さいトークンが確率に関係なく残り、最も有力なトークンが捨てられることもあります。",
                "足し合わせる前に、各行を大きい順に並べてください。",
            ),
        ),
        Mistake(
            "order-not-undone",
            [
                {"np.argsort(order, axis=-1)": "order"},
                {"np.take_along_axis(keep_ranked, np.argsort(order, axis=-1), axis=-1)": "keep_ranked"},
                {
                    "np.argsort(order, axis=-1)": "order",
                    "np.where(keep, probs, 0.0)": "np.where(keep, np.take_along_axis(ranked, order, axis=-1), 0.0)",
                },
            ],
            near=[r"take_along_axis\((?!probs)", r"where|\* *(keep|mask)", r"argsort"],
            en=(
                "the choice made in sorted order is not carried back to the right tokens",
                "Place j of a sorted row belongs to the j-th best token, not to token j. Reading with the sorting indices a second time does not undo them either.",
                "Write to the sorting indices (`np.put_along_axis`), or read with their inverse.",
            ),
            ja=(
                "並べ替えた順で決めた結果が、正しいトークンに戻されていません",
                "並べ替えた行の j 番目は、j 番目に有力なトークンであり、トークン j ではありません。同じ添字でもう一度取り出しても、元の順序には戻りません。",
                "並べ替えの添字の位置に書き込む(`np.put_along_axis`)か、その逆置換で取り出してください。",
            ),
        ),
        Mistake(
            "p-as-threshold",
            [{KEEP: "ranked >= p"}, {KEEP: f"(ranked >= p) | {FIRST}"}],
            near=NEAR_CUT,
            en=(
                "each probability is compared with `p` on its own",
                "`p` is the share that the kept tokens cover together. A single token seldom reaches it.",
                "Compare `p` with the running total of the sorted row.",
            ),
            ja=(
                "個々の確率をそのまま `p` と比べています",
                "`p` は、残すトークン全体で占める割合です。1 つのトークンだけで届くことはあまりありません。",
                "並べ替えた行の累積和を `p` と比べてください。",
            ),
        ),
    ],
)
