from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE
from track_inputs import TRACK, sizes

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor) -> torch.Tensor:
    return x.sum_to_size(x.shape[-2:]) / x.shape[:-2].numel()


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int) -> Case:
        return Case(draw.normal(*shape))

    outer, batch, length, d = sizes(draw)
    yield Group(EXAMPLE, Case(np.stack([TRACK, [[3.0, 0.0], [4.0, 2.0], [5.0, 8.0]]])), weight=0.5)
    # One track is its own average, so it stays out of the gate: handing the argument back must earn nothing.
    yield Group.random(case(3, 3, 3), case(batch, length, d), case(3, 3, 3, 3), case(outer, batch, length, d))
    yield Group("no-batch-axis", case(3, 3), case(length, d))
    yield Group("several-batch-axes", case(2, 3, 2, 4, 2), case(outer, 1, 2, 3, d))
    yield Group("shortest-axes", case(1, length, d), case(batch, length, 1), case(batch, 1, d))


FOLD = "x.reshape(-1, *x.shape[-2:])"
AT_MEAN = (r"mean|average\(|sum", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "one-axis-averaged",
            [{FOLD: "x"}, {FOLD: "x if x.ndim > 2 else x[None]"}, {FOLD: "np.moveaxis(x, -3, 0)"}],
            near=AT_MEAN,
        ),
        Mistake("time-folded-too", {FOLD: "x.reshape(-1, x.shape[-1])"}, near=(r"reshape|range", *AT_MEAN)),
        Mistake("count-of-one-axis", {"mean(axis=0)": "sum(axis=0) / len(x)"}, near=(r"/", r"len\(|shape\[0")),
        Mistake("batch-sizes-added", {"mean(axis=0)": "sum(axis=0) / sum(x.shape[:-2])"}, near=(r"/", r"sum")),
        Mistake("lengths-for-axes", {"tracks.mean(axis=0)": "x.mean(axis=x.shape[:-2])"}, near=AT_MEAN),
        Mistake("folded-at-the-end", {FOLD: "x.reshape(*x.shape[-2:], -1)", "axis=0": "axis=-1"}, near=r"reshape"),
        Mistake("unfolded-again", {"axis=0)": "axis=0).reshape(x.shape)"}, near=(r"reshape\((?!-1)", r"return")),
        Mistake("not-divided", {"mean(": "sum("}, near=AT_MEAN),
        Mistake(
            "averaged-over-time",
            [{"tracks.mean(axis=0)": "x.mean(axis=-2)"}, {"axis=0": "axis=1"}],
            near=AT_MEAN,
        ),
        Mistake("whole-array", {"axis=0": ""}, near=AT_MEAN),
        Mistake("folded-axis-kept", {"axis=0": "axis=0, keepdims=True"}, near=(r"keepdims", *AT_MEAN)),
    ],
)
