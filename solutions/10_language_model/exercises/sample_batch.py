from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(ids: torch.Tensor, batch_size: int, length: int, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
    windows = ids.unfold(0, length + 1, 1)
    rows = windows[torch.randint(len(windows), (batch_size,))]
    return rows[:, :-1], rows[:, 1:]


def cases(draw: Draw) -> Iterator[Group]:
    def case(count: int, batch_size: int, length: int) -> Case:
        return Case(10 + draw.rng.permutation(40)[:count], batch_size, length, draw.generator())

    yield Group.random(case(6, 2, 3).in_distribution(), case(6, 3, 2).in_distribution())
    yield Group("one-window-fits", case(4, 2, 3))


STARTS, TARGETS = "rng.integers(0, len(ids) - length, size=batch_size)", "ids[places + 1]"
START_LINE, TARGET_LINE = r"rng\.", (r"(target|\by)\w*\s*(=|\.append)", r"\+ *1", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("inputs", "targets"),
    mistakes=[
        Mistake("last-start-missed", {"- length,": "- length - 1,"}, near=START_LINE),
        Mistake("first-start-missed", {"integers(0,": "integers(1,"}, near=START_LINE),
        Mistake("one-start-for-all", {STARTS: "np.full(batch_size, rng.integers(len(ids) - length))"}, near=START_LINE),
        Mistake("without-replacement", {STARTS: "rng.choice(len(ids) - length, batch_size, False)"}, near=START_LINE),
        Mistake("targets-not-shifted", {TARGETS: "ids[places]"}, near=TARGET_LINE),
        Mistake("targets-are-ids-plus-one", {TARGETS: "ids[places] + 1"}, near=TARGET_LINE),
        Mistake("one-target-a-row", {TARGETS: "ids[starts + length]"}, near=TARGET_LINE),
        Mistake("places-returned", {f"ids[places], {TARGETS}": "places, places + 1"}, near=r"return"),
    ],
)
