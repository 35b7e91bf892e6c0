from collections.abc import Iterator

import torch

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake, Text


def oracle(logits: torch.Tensor, temperature: float = 1.0) -> torch.Tensor:
    return torch.softmax(logits / temperature, dim=-1)


def cases(draw: Draw) -> Iterator[Group]:
    batch, length, vocabulary = draw.sizes(3, low=3)
    cold, hot = draw.integer(4, 8) / 10, draw.integer(22, 35) / 10
    yield Group.random(
        Case(draw.normal(vocabulary), temperature=cold),
        Case(draw.normal(3, 3), temperature=hot),
        Case(draw.normal(length, vocabulary), temperature=cold),
        Case(draw.normal(3, 3, 3), temperature=cold),
        Case(draw.normal(batch, length, vocabulary), temperature=hot),
    )
    yield Group(Text("The default temperature", "既定の温度"), Case(draw.normal(length, vocabulary)), weight=0.5)
    yield Group(
        Text("Very low temperatures", "ごく低い温度"),
        Case(draw.normal(3, 4, scale=0.001) + 5, temperature=0.001),
        Case(draw.normal(3, 4, scale=0.01) + [[20.0], [0.0], [-20.0]], temperature=0.01),
    )
    yield Group(
        Text("Rows sum to 1", "各行の和が 1 になる"),
        Case(draw.normal(4, 4), temperature=hot).sums_to(1),
        weight=0.5,
    )


SOFTMAX = "softmax(tempered, axis=-1)"
DIVISION = "logits / temperature"
TEMPERATURE_LINE = (r"[/*]=?.*temperature", r"temperature", r"softmax|exp\(")
SOFTMAX_LINE = (r"softmax|exp\(", r"return")

exercise = Exercise(
    cases,
    oracle,
    divisor=Divisor(
        lambda logits, temperature=1.0: temperature,
        before_softmax=True,
        near=TEMPERATURE_LINE,
        en=(
            "the logits are divided by {yours} where the temperature is {right}",
            "The divisor decides how sharp the distribution is, so the caller does not get the one they asked for.",
            "Divide by `temperature` itself, once.",
        ),
        ja=(
            "温度が {right} のときに、ロジットを {yours} で割っています",
            "分布の鋭さは割る数で決まるので、指定されたとおりの分布になりません。",
            "`temperature` そのもので、1 回だけ割ってください。",
        ),
    ),
    hints=[
        Text(
            "You have written the hard part already, in assignment 1.", "難しい部分は、課題 1 ですでに実装しています。"
        ),
        Text(
            "The temperature acts on the logits, not on the probabilities. A high temperature must bring the logits closer together.",
            "温度は確率ではなくロジットに作用します。温度が高いほど、ロジットどうしの差は小さくなるはずです。",
        ),
        Text(
            "Divide into a new array, since `/=` would change the caller's logits. Your `softmax` does the rest, and copes with large numbers.",
            "`/=` は呼び出し側のロジットを書き換えるので、割った結果は新しい配列にします。あとは `softmax` に任せれば、大きな値も正しく扱えます。",
        ),
    ],
    mistakes=[
        Mistake(
            "temperature-unused",
            {DIVISION: "logits"},
            near=TEMPERATURE_LINE,
            en=(
                "the temperature has no effect",
                "You get the plain softmax for every temperature. That also happens if the division comes after `exp`, because normalising cancels it.",
                "Divide the logits by the temperature before the softmax.",
            ),
            ja=(
                "温度が結果に影響していません",
                "どの温度でも、ふつうの softmax と同じ結果になっています。`exp` の後で割った場合も、正規化で打ち消されてこうなります。",
                "softmax の前に、ロジットを温度で割ってください。",
            ),
        ),
        Mistake(
            "temperature-multiplied",
            {DIVISION: "logits * temperature"},
            near=TEMPERATURE_LINE,
            en=(
                "the logits are multiplied by the temperature",
                "That turns its meaning around: a high temperature makes your distribution sharper, when it should make it flatter.",
                "Divide by the temperature.",
            ),
            ja=(
                "ロジットに温度を掛けています",
                "温度の意味が逆になっています。温度が高いほど分布は平らになるはずですが、この解答では鋭くなります。",
                "温度で割ってください。",
            ),
        ),
        Mistake(
            "temperature-after-softmax",
            [
                {DIVISION: "logits", SOFTMAX: f"{SOFTMAX} / temperature"},
                {DIVISION: "logits", SOFTMAX: f"{SOFTMAX} ** (1 / temperature)"},
            ],
            near=TEMPERATURE_LINE,
            en=(
                "the temperature is applied to the probabilities, after the softmax",
                "The rows then no longer add up to 1, so they are not distributions that a token could be drawn from.",
                "Divide the logits, and take the softmax last.",
            ),
            ja=(
                "softmax の後で、確率に温度を適用しています",
                "各行の和が 1 でなくなるので、トークンを選ぶための確率分布になりません。",
                "ロジットを割ってから、最後に softmax を取ってください。",
            ),
        ),
        Mistake(
            "softmax-twice",
            [{DIVISION: "softmax(logits) / temperature"}, {SOFTMAX: f"softmax({SOFTMAX})"}],
            near=SOFTMAX_LINE,
            en=(
                "the softmax is taken twice",
                "The second one treats probabilities as logits. They all lie between 0 and 1, so the model's preferences are mostly lost.",
                "Take one softmax, of the divided logits.",
            ),
            ja=(
                "softmax を 2 回取っています",
                "2 回目は確率をロジットとして扱います。確率はどれも 0 から 1 の間なので、モデルが付けた差がほとんど失われます。",
                "softmax は、温度で割ったロジットに 1 回だけ適用してください。",
            ),
        ),
        Mistake(
            "not-probabilities",
            [{SOFTMAX: "tempered"}, {SOFTMAX: f"np.log({SOFTMAX})"}],
            near=(r"log\(", r"return"),
            en=(
                "the result is on the scale of logits, not of probabilities",
                "Probabilities are never negative, and add up to 1 over the vocabulary.",
                "Return the softmax of the divided logits, without a logarithm.",
            ),
            ja=(
                "結果が確率ではなく、ロジットの尺度の値になっています",
                "確率は負にならず、語彙全体で足すと 1 になります。",
                "温度で割ったロジットの softmax を、対数を取らずに返してください。",
            ),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=-1": f"axis={axis}"} for axis in (0, 1, -2)],
            near=(r"axis", *SOFTMAX_LINE),
            en=(
                "the softmax does not always run over the vocabulary",
                "Positions or sentences then compete with one another. Each position needs a distribution of its own over the tokens.",
                "Use the last axis, however many axes stand in front.",
            ),
            ja=(
                "softmax を取る軸が、語彙の軸になっていない場合があります",
                "位置どうしや文どうしで確率を分け合ってしまいます。必要なのは、位置ごとの、トークンについての分布です。",
                "前にいくつ軸があっても、最後の軸を使ってください。",
            ),
        ),
        Mistake(
            "last-position-only",
            [
                {"= logits": "= logits[..., -1, :]"},
                {"= logits": "= logits[-1]"},
                {"= logits": "= (logits if logits.ndim == 1 else logits[..., -1, :])"},
            ],
            near=(r"\[[^\]]*-1[^\]]*\]", *SOFTMAX_LINE),
            en=(
                "only the last row of the logits is used",
                "Generation does need just the last position, but choosing it is up to the caller. This function turns every row into a distribution.",
                "Keep the shape of `logits`.",
            ),
            ja=(
                "ロジットの最後の行しか使っていません",
                "生成に必要なのは確かに最後の位置だけですが、それを選ぶのは呼び出し側です。この関数は、すべての行を分布に変換します。",
                "`logits` と同じ形状で返してください。",
            ),
        ),
    ],
)
