from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, p: float, rng: np.random.Generator) -> torch.Tensor:
    return torch.nn.functional.dropout(x, p)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, p: float) -> Case:
        return Case(draw.normal(*shape), p, draw.generator())

    yield Group.random(
        case(3, 4, p=draw.integer(20, 30) / 100).in_distribution(),
        case(2, 2, 3, p=draw.integer(70, 80) / 100).in_distribution(),
        case(8, p=draw.integer(25, 35) / 100).in_distribution(),
    )
    yield Group("nothing-to-drop", case(2, 3, p=0.0), weight=0.5)


DRAW_LINE, SCALE_LINE = r"rng\.", (r"/", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("keeps-p", {">= p": "< p"}, near=DRAW_LINE),
        Mistake("not-scaled", {" / (1 - p)": ""}, near=r"return"),
        Mistake("divided-by-p", {"/ (1 - p)": "/ p"}, near=SCALE_LINE),
        Mistake("scaled-down", {"/ (1 - p)": "* (1 - p)"}, near=(r"\* *\(1", r"return")),
        Mistake("shared-draws", [{"(x.shape)": "(x.shape[-1])"}, {"(x.shape)": "()"}], near=DRAW_LINE),
        Mistake("normal-draws", {"rng.random": "rng.standard_normal"}, near=DRAW_LINE),
        Mistake("factors-returned", {"x * keep": "keep"}, near=r"return"),
    ],
)
