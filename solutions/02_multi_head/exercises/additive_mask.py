from collections.abc import Iterator

import numpy as np
import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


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
    yield Group("nothing-hide", Case(np.ones((tq, tk), dtype=bool)), Case(np.ones((1, 1), dtype=bool)), weight=0.5)


CHOICE = "np.where(mask, 0.0, -np.inf)"
AT_FILL = (r"where|\]\s*=", r"inf\b", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("inverted", {"(mask,": "(~mask,"}, near=AT_FILL),
        Mistake("plus-infinity", {"-np.inf": "np.inf"}, near=(r"inf\b", *AT_FILL)),
        Mistake(
            "finite-fill",
            [{"-np.inf": fill} for fill in ("-1e4", "-1e6", "-1e9", "-1e10", "-1e20", "-1e30", "np.finfo(float).min")],
            near=(r"\de\+?\d|\d{4}|\*\*|finfo", *AT_FILL),
        ),
        Mistake("kept-positions-one", {"0.0": "1.0"}, near=(r"ones|astype", *AT_FILL)),
        Mistake(
            "zero-times-infinity",
            [{CHOICE: "(1 - mask) * -np.inf"}, {CHOICE: "mask * -np.inf"}],
            near=(r"inf\b", *AT_FILL),
        ),
        Mistake(
            "only-zeros-and-ones",
            [{CHOICE: "mask.astype(float)"}, {CHOICE: f"{CHOICE}.astype(bool)"}],
            near=(r"_like|astype|copy", *AT_FILL),
        ),
        Mistake("one-value-everywhere", [{"0.0": "-np.inf"}, {"-np.inf": "0.0"}], near=(r"==\s*0.*inf", *AT_FILL)),
    ],
)
