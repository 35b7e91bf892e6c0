from collections.abc import Iterator

import numpy as np
import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(mask: torch.Tensor) -> torch.Tensor:
    return torch.zeros(mask.shape, dtype=torch.float64).masked_fill(~mask, -torch.inf)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, tq, tk = draw.sizes(4, low=3)
    yield Group.textbook(Case(textbook.MASK))
    yield Group.random(
        Case(draw.mask(4, 4)),
        Case(draw.mask(tq, tk)),
        Case(draw.mask(3, 3, 3)),
        Case(draw.mask(batch, 1, tk)),
        Case(draw.mask(outer, batch, tq, tk)),
    )
    yield Group(
        Text("Nothing to hide", "隠す位置がない場合"),
        Case(np.ones((tq, tk), dtype=bool)),
        Case(np.ones((1, 1), dtype=bool)),
        weight=0.5,
    )


CHOICE = "np.where(mask, 0.0, -np.inf)"
AT_FILL = (r"where|\]\s*=", r"inf\b", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "What can you add to a score without changing it? And what must you add so that its `exp` is 0?",
            "スコアに足しても値が変わらない数は何でしょうか。`exp` を 0 にするには、何を足せばよいでしょうか。",
        ),
        Text(
            "Choose between two numbers at each position. Multiplying does not work, because 0 × ∞ is `nan`.",
            "位置ごとに、2 つの数のどちらかを選びます。0 × ∞ は `nan` になるので、掛け算ではうまくいきません。",
        ),
        Text(
            "`np.where(condition, a, b)` also takes plain numbers for `a` and `b`, and its result has the condition's shape.",
            "`np.where(condition, a, b)` の `a` と `b` には、ただの数も渡せます。結果は条件と同じ形状になります。",
        ),
    ],
    mistakes=[
        Mistake(
            "inverted",
            {"(mask,": "(~mask,"},
            near=AT_FILL,
            en=(
                "`-inf` stands where the mask is `True`",
                "`True` means that a query may attend, so this hides exactly the keys that should be kept.",
                "Put 0 where the mask is `True` and `-inf` where it is `False`.",
            ),
            ja=(
                "マスクが `True` の位置が `-inf` になっています",
                "`True` は「参照してよい」なので、残すべきキーのほうが隠れてしまいます。",
                "`True` の位置を 0、`False` の位置を `-inf` にしてください。",
            ),
        ),
        Mistake(
            "plus-infinity",
            {"-np.inf": "np.inf"},
            near=(r"inf\b", *AT_FILL),
            en=(
                "hidden positions get `+inf`, not `-inf`",
                "That makes them the highest scores of all, and the softmax turns their rows into `nan`.",
                "Use `-np.inf`.",
            ),
            ja=(
                "隠す位置が `-inf` ではなく `+inf` になっています",
                "隠すはずの位置が最大のスコアになり、ソフトマックスでその行が `nan` になります。",
                "`-np.inf` を使ってください。",
            ),
        ),
        Mistake(
            "finite-fill",
            [{"-np.inf": fill} for fill in ("-1e4", "-1e6", "-1e9", "-1e10", "-1e20", "-1e30", "np.finfo(float).min")],
            near=(r"\de\+?\d|\d{4}|\*\*|finfo", *AT_FILL),
            en=(
                "hidden positions get a large negative number, not `-inf`",
                "Many programs do that, and it works while the scores are small beside that number. This exercise asks for `-inf`, which hides a score of any size.",
                "Use `-np.inf`.",
            ),
            ja=(
                "隠す位置が `-inf` ではなく、絶対値の大きな負の数になっています",
                "よく使われる方法で、スコアがその数に比べて十分小さければ問題ありません。ただしこの問題では、どんな大きさのスコアも隠せる `-inf` を求めています。",
                "`-np.inf` を使ってください。",
            ),
        ),
        Mistake(
            "kept-positions-one",
            {"0.0": "1.0"},
            near=(r"ones|astype", *AT_FILL),
            en=(
                "kept positions hold 1, not 0",
                "This mask is added, not multiplied, and the number that leaves a sum unchanged is 0.",
                "Put 0 where the mask is `True`.",
            ),
            ja=(
                "残す位置が 0 ではなく 1 になっています",
                "このマスクは掛けるのではなく足して使います。足しても値が変わらない数は 0 です。",
                "マスクが `True` の位置は 0 にしてください。",
            ),
        ),
        Mistake(
            "zero-times-infinity",
            [{CHOICE: "(1 - mask) * -np.inf"}, {CHOICE: "mask * -np.inf"}],
            near=(r"inf\b", *AT_FILL),
            en=(
                "`nan` stands where 0 should be",
                "This happens when the mask is multiplied by infinity: 0 × ∞ is `nan`, and it would spread over a whole row of weights.",
                "Choose between 0 and `-np.inf` with `np.where`, without multiplying.",
            ),
            ja=(
                "0 になるはずの位置が `nan` になっています",
                "マスクに無限大を掛けると、こうなります。0 × ∞ は `nan` で、重みの行全体に広がってしまいます。",
                "掛け算は使わず、`np.where` で 0 と `-np.inf` のどちらかを選んでください。",
            ),
        ),
        Mistake(
            "only-zeros-and-ones",
            [{CHOICE: "mask.astype(float)"}, {CHOICE: f"{CHOICE}.astype(bool)"}],
            near=(r"_like|astype|copy", *AT_FILL),
            en=(
                "the result holds only 0s and 1s, or booleans, and no `-inf`",
                "Adding those hides nothing. Note that an array made like the mask is boolean too, and turns any `-inf` stored in it into `True`.",
                "Build a float array, with `-np.inf` at the hidden positions.",
            ),
            ja=(
                "結果が 0 と 1(または真偽値)だけで、`-inf` がありません",
                "これを足しても何も隠れません。マスクと同じ型で作った配列は bool なので、`-inf` を代入しても `True` に変わってしまう点に注意してください。",
                "float の配列を作り、隠す位置に `-np.inf` を入れてください。",
            ),
        ),
        Mistake(
            "one-value-everywhere",
            [{"0.0": "-np.inf"}, {"-np.inf": "0.0"}],
            near=(r"==\s*0.*inf", *AT_FILL),
            en=(
                "kept and hidden positions end up with the same number",
                "Such a mask hides everything or nothing. Either one step has no effect, or a second step overwrites what the first has written.",
                "Decide every position from the original `mask`, not from the array that you are filling.",
            ),
            ja=(
                "残す位置と隠す位置が、同じ値になっています",
                "これでは、すべてが隠れるか、何も隠れないかのどちらかです。ある手順が効いていないか、先に書いた値を後の手順が上書きしています。",
                "書き込み中の配列ではなく、元の `mask` を見て各位置の値を決めてください。",
            ),
        ),
    ],
)
