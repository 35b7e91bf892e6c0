from collections.abc import Iterator

import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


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
        title="random-steps-before-after",
    )
    yield Group(
        "other-d-model-warmup",
        Case(draw.integer(5000, 9000), d_model=2 * draw.integer(300, 600)),
        Case(draw.integer(4100, 5900), warmup_steps=draw.integer(6000, 9000)),
    )
    yield Group("first-step-peak", Case(1), Case(4000), Case(warmup, d_model=d_model, warmup_steps=warmup))


MIN = "min(decay, ramp)"
MIN_LINE = (r"\b(min|max)(imum)?\(", r"\bif\b", r"return")
RAMP_LINE = (r"warmup\w*\s*\)?\s*(\*\*|,\s*-?\d)", r"warmup")
WIDTH_LINE = (r"d_model", r"512", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "step-shifted",
            [
                {"    decay =": "    step = step + 1\n    decay ="},
                {"    decay =": "    step = max(step - 1, 1)\n    decay ="},
            ],
            near=(r"step\s*[+-]=?\s*1\b", r"step"),
        ),
        Mistake("larger-term", {"min(": "max("}, near=MIN_LINE),
        Mistake("no-warm-up", {MIN: "decay"}, near=(*RAMP_LINE, *MIN_LINE)),
        Mistake(
            "no-decay",
            [{MIN: "ramp"}, {MIN: "min(warmup_steps ** -0.5, ramp)"}],
            near=(r"\bstep\s*(\*\*|,\s*-?\d)", *MIN_LINE),
        ),
        Mistake(
            "warm-up-exponent", [{"**-1.5": "** -0.5"}, {"**-1.5": "** -1.0"}, {"**-1.5": "** -2.0"}], near=RAMP_LINE
        ),
        Mistake("power-of-the-product", {"step * warmup_steps": "(step * warmup_steps)"}, near=RAMP_LINE),
        Mistake(
            "decay-exponent",
            [{"step**-0.5": "step ** -1.0"}, {"step**-0.5": "step ** -1.5"}],
            near=(r"\bstep\s*(\*\*|,\s*-?\d)|/\s*step", *MIN_LINE),
        ),
        Mistake(
            "width-factor",
            [{"d_model**-0.5 * ": ""}, {"d_model**-0.5": "d_model ** 0.5"}, {"d_model**-0.5": "d_model ** -1.0"}],
            near=WIDTH_LINE,
        ),
        Mistake("width-fixed", {"float(d_model": "float(512"}, near=(r"512", *WIDTH_LINE)),
        Mistake(
            "warm-up-fixed",
            [{"* warmup_steps": "* 4000"}, {MIN: "(ramp if step < 4000 else decay)"}],
            near=(r"4000", *RAMP_LINE),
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
        ),
    ],
)
