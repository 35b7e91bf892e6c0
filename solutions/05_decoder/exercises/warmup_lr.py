from collections.abc import Iterator

import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(step: int, d_model: int = 512, warmup_steps: int = 4000) -> torch.Tensor:
    peak = torch.tensor(d_model * warmup_steps, dtype=torch.float64).rsqrt()
    progress = torch.tensor(step, dtype=torch.float64) / warmup_steps
    return peak * torch.where(progress < 1, progress, progress.rsqrt())


def cases(draw: Draw) -> Iterator[Group]:
    d_model, warmup = 2 * draw.integer(8, 200), draw.integer(100, 900)
    yield Group.random(
        Case(draw.integer(100, 3900)),
        Case(draw.integer(4100, 20000)),
        Case(draw.integer(20, warmup - 20), d_model=d_model, warmup_steps=warmup),
        Case(draw.integer(warmup + 20, 3000), d_model=d_model, warmup_steps=warmup),
        title=Text("Random steps, before and after the peak", "ランダムなステップ(ピークの前と後)"),
    )
    yield Group(
        Text("Other `d_model` and `warmup_steps`", "`d_model` や `warmup_steps` を変えたとき"),
        Case(draw.integer(5000, 9000), d_model=2 * draw.integer(300, 600)),
        Case(draw.integer(4100, 5900), warmup_steps=draw.integer(6000, 9000)),
    )
    yield Group(
        Text("The first step and the peak", "最初のステップとピーク"),
        Case(1),
        Case(4000),
        Case(warmup, d_model=d_model, warmup_steps=warmup),
    )


MIN = "min(decay, ramp)"
MIN_LINE = (r"\b(min|max)(imum)?\(", r"\bif\b", r"return")
RAMP_LINE = (r"warmup\w*\s*\)?\s*(\*\*|,\s*-?\d)", r"warmup")
WIDTH_LINE = (r"d_model", r"512", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Compute the two terms inside the minimum separately. At `step == warmup_steps` they must be equal.",
            "min の中の 2 つの項を別々に計算してみましょう。`step == warmup_steps` のとき、2 つは等しくなるはずです。",
        ),
        Text(
            "In Python a power is `**`, and it binds more tightly than `*`. The exponent −1.5 belongs to `warmup_steps` alone.",
            "Python のべき乗は `**` で、`*` より先に計算されます。指数 −1.5 が付くのは `warmup_steps` だけです。",
        ),
        Text(
            "Take the smaller term with Python's own `min`, then multiply by the factor that depends on `d_model`. `step` is used as it is.",
            "Python 組み込みの `min` で小さいほうの項を選び、`d_model` で決まる係数を掛けます。`step` はそのまま使います。",
        ),
    ],
    mistakes=[
        Mistake(
            "step-shifted",
            [
                {"    decay =": "    step = step + 1\n    decay ="},
                {"    decay =": "    step = max(step - 1, 1)\n    decay ="},
            ],
            near=(r"step\s*[+-]=?\s*1\b", r"step"),
            en=(
                "the step is off by one",
                "Some programs count from 0 and correct for it, but here `step` starts at 1 already. The whole curve is moved by one step.",
                "Use `step` as it is given.",
            ),
            ja=(
                "ステップ数が 1 ずれています",
                "0 から数えて 1 を足す実装もありますが、ここでの `step` は初めから 1 始まりです。曲線全体が 1 ステップずれています。",
                "渡された `step` をそのまま使ってください。",
            ),
        ),
        Mistake(
            "larger-term",
            {"min(": "max("},
            near=MIN_LINE,
            en=(
                "the larger of the two terms is used",
                "The rate then starts at its highest, falls, and later grows without limit: the opposite of a warm-up.",
                "Use the smaller term: the rising one before the peak, the falling one after it.",
            ),
            ja=(
                "2 つの項のうち、大きいほうを使っています",
                "これでは学習率が大きな値から始まって下がり、その後は際限なく増えます。ウォームアップとは正反対です。",
                "小さいほうを使ってください。ピークの前は増加する項、後は減少する項です。",
            ),
        ),
        Mistake(
            "no-warm-up",
            {MIN: "decay"},
            near=(*RAMP_LINE, *MIN_LINE),
            en=(
                "there is no warm-up: the rate falls from the very first step",
                "The rising term is missing, or is so large that it is never the smaller one. The largest updates then hit the model while it is still random.",
                "Include the rising term, and check that its exponent is negative.",
            ),
            ja=(
                "ウォームアップがなく、最初のステップから学習率が下がっています",
                "増加する項がないか、大きすぎて一度も選ばれていません。これでは、モデルがまだランダムなうちに最も大きな更新が行われます。",
                "増加する項を入れ、その指数が負になっていることを確かめてください。",
            ),
        ),
        Mistake(
            "no-decay",
            [{MIN: "ramp"}, {MIN: "min(warmup_steps ** -0.5, ramp)"}],
            near=(r"\bstep\s*(\*\*|,\s*-?\d)", *MIN_LINE),
            en=(
                "the rate does not fall after the warm-up",
                "The falling term is missing, or is never the smaller one. Late in training the model needs small updates in order to settle.",
                "After the peak the rate should be proportional to 1/√step; check that exponent's sign.",
            ),
            ja=(
                "ウォームアップの後も学習率が下がりません",
                "減少する項がないか、一度も選ばれていません。学習の終盤に収束させるには、更新を小さくする必要があります。",
                "ピークの後は 1/√step に比例するはずです。指数の符号を確かめてください。",
            ),
        ),
        Mistake(
            "warm-up-exponent",
            [{"**-1.5": "** -0.5"}, {"**-1.5": "** -1.0"}, {"**-1.5": "** -2.0"}],
            near=RAMP_LINE,
            en=(
                "`warmup_steps` has the wrong exponent",
                "The rising and the falling term no longer meet at `warmup_steps`, so the peak comes at another step and has another height.",
                "The exponent of `warmup_steps` is −1.5.",
            ),
            ja=(
                "`warmup_steps` の指数が違います",
                "増加する項と減少する項が `warmup_steps` で交わらなくなり、ピークの位置も高さも変わってしまいます。",
                "`warmup_steps` の指数は −1.5 です。",
            ),
        ),
        Mistake(
            "power-of-the-product",
            {"step * warmup_steps": "(step * warmup_steps)"},
            near=RAMP_LINE,
            en=(
                "the exponent −1.5 is applied to the step as well",
                "The term that should rise in a straight line then falls, and the rate is tiny throughout.",
                "Raise only `warmup_steps` to the power, and multiply by the step afterwards.",
            ),
            ja=(
                "指数 −1.5 が、ステップ数にもかかっています",
                "直線的に増えるはずの項が減少してしまい、学習率がずっとごく小さいままになります。",
                "べき乗するのは `warmup_steps` だけにして、その後でステップ数を掛けてください。",
            ),
        ),
        Mistake(
            "decay-exponent",
            [{"step**-0.5": "step ** -1.0"}, {"step**-0.5": "step ** -1.5"}],
            near=(r"\bstep\s*(\*\*|,\s*-?\d)|/\s*step", *MIN_LINE),
            en=(
                "the rate falls too quickly",
                "It should fall with the square root of the step: four times as many steps, half the rate.",
                "In the falling term, the step's exponent is −0.5.",
            ),
            ja=(
                "学習率の下がり方が速すぎます",
                "学習率はステップ数の平方根に反比例します。ステップ数が 4 倍になると、学習率は半分です。",
                "減少する項で、ステップ数の指数は −0.5 です。",
            ),
        ),
        Mistake(
            "width-factor",
            [{"d_model**-0.5 * ": ""}, {"d_model**-0.5": "d_model ** 0.5"}, {"d_model**-0.5": "d_model ** -1.0"}],
            near=WIDTH_LINE,
            en=(
                "the factor 1/√d_model is missing or has the wrong exponent",
                "The curve has the right shape but the wrong height. This factor gives a wider model smaller steps.",
                "Multiply the minimum by `d_model` to the power −0.5.",
            ),
            ja=(
                "係数 1/√d_model がないか、その指数が違います",
                "曲線の形は合っていますが、高さが違います。この係数には、幅の広いモデルほど更新を小さくする役割があります。",
                "min の結果に、`d_model` の −0.5 乗を掛けてください。",
            ),
        ),
        Mistake(
            "width-fixed",
            {"float(d_model": "float(512"},
            near=(r"512", *WIDTH_LINE),
            en=(
                "the width is always 512, whatever `d_model` is",
                "That is only the default. A model of another width gets the wrong rate.",
                "Use the argument `d_model`.",
            ),
            ja=(
                "`d_model` の値にかかわらず、幅が常に 512 になっています",
                "512 は既定値にすぎません。幅の違うモデルでは学習率が正しくなくなります。",
                "引数の `d_model` を使ってください。",
            ),
        ),
        Mistake(
            "warm-up-fixed",
            [{"* warmup_steps": "* 4000"}, {MIN: "(ramp if step < 4000 else decay)"}],
            near=(r"4000", *RAMP_LINE),
            en=(
                "the warm-up always lasts 4000 steps, whatever `warmup_steps` is",
                "That is only the default. A short training run would end before the rate had risen.",
                "Use the argument `warmup_steps`.",
            ),
            ja=(
                "`warmup_steps` の値にかかわらず、ウォームアップが常に 4000 ステップになっています",
                "4000 は既定値にすぎません。短い学習では、学習率が上がりきる前に終わってしまいます。",
                "引数の `warmup_steps` を使ってください。",
            ),
        ),
        Mistake(
            "width-factor-on-one-term",
            [
                {f"d_model**-0.5 * {MIN}": rate}
                for rate in (
                    "d_model ** -0.5 * ramp if ramp < decay else decay",
                    "ramp if ramp < decay else d_model ** -0.5 * decay",
                    "min(d_model ** -0.5 * decay, ramp)",
                )
            ],
            near=(r"min.*d_model", r"^\s{8,}(?!.*d_model).*step", *WIDTH_LINE),
            en=(
                "the factor 1/√d_model multiplies only one of the two terms",
                "The rising and the falling part are then on different scales, and no longer meet at `warmup_steps`.",
                "Choose the term first, and multiply whichever it is.",
            ),
            ja=(
                "係数 1/√d_model が、2 つの項の一方にしか掛かっていません",
                "増加する部分と減少する部分で尺度が食い違い、`warmup_steps` でつながらなくなります。",
                "先に項を選び、どちらの場合にも係数を掛けてください。",
            ),
        ),
    ],
)
