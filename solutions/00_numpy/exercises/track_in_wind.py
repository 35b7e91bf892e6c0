from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, wind: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
    return x + torch.einsum("t,...d->...td", times, wind)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int) -> Case:
        *batch, length, d = shape
        return Case(draw.normal(*shape), draw.normal(*batch, d), draw.rng.uniform(0.2, 0.9, length).cumsum())

    yield Group(EXAMPLE, Case(TRACK, np.array([2.0, -1.0]), np.array([0.0, 1.0, 3.0])), weight=0.5)
    yield from groups_by_shape(draw, case)


TIMES, WIND = "times[:, None]", "wind[..., None, :]"
AT_TIMES, AT_WIND = (r"times", r"return"), (r"wind(?!\()", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("wind-not-lined-up", {WIND: "wind"}, near=AT_WIND),
        Mistake("times-not-lined-up", {TIMES: "times"}, near=AT_TIMES),
        Mistake("new-axis-counted-from-front", [{WIND: "wind[:, None]"}, {WIND: "wind[:, None, :]"}], near=AT_WIND),
        Mistake("wind-along-time", {WIND: "wind[..., None]"}, near=AT_WIND),
        Mistake("steps-for-times", {TIMES: "np.arange(x.shape[-2])[:, None]"}, near=(r"range|enumerate", *AT_WIND)),
        Mistake("times-left-out", {f"{TIMES} * ": ""}, near=AT_WIND),
        Mistake("drift-alone", {"x + drift": "drift"}, near=r"return"),
    ],
)
