import math
from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, times: torch.Tensor) -> torch.Tensor:
    return x.gather(-2, times.sort().indices.unsqueeze(-1).expand_as(x))


def cases(draw: Draw) -> Iterator[Group]:
    def ranks(length: int, unlike: np.ndarray) -> np.ndarray:
        """Not its own inverse, which would hide the order mistaken for the ranks."""
        while True:
            order = draw.rng.permutation(length)
            if length < 3 or not (np.array_equal(order[order], np.arange(length)) or np.array_equal(order, unlike)):
                return order

    def case(*shape: int) -> Case:
        rows = [np.arange(shape[-2])]
        for _ in range(math.prod(shape[:-2])):
            rows.append(ranks(shape[-2], unlike=rows[-1]))
        times = np.reshape(rows[1:], shape[:-1]) + draw.rng.uniform(0.1, 0.9, shape[:-1])
        return Case(draw.normal(*shape), times / shape[-2])

    yield Group(EXAMPLE, Case(TRACK[[2, 0, 1]], np.array([0.9, 0.2, 0.5])), weight=0.5)
    yield from groups_by_shape(draw, case, shortest=2)


ORDER = "np.argsort(times, axis=-1)"
TAKE = "np.take_along_axis(x, order[..., None], axis=-2)"
AT_SORT = (r"sort", r"return")
AT_TAKE = (r"take|\w\[.*\]", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("every-order-for-every-track", {TAKE: "x[..., order, :]"}, near=AT_TAKE),
        Mistake(
            "index-counted-from-front",
            [{TAKE: "x[order]"}, {TAKE: "x[:, order]"}, {"axis=-2": "axis=0"}, {"axis=-2": "axis=1"}],
            near=AT_TAKE,
        ),
        Mistake("coordinates-sorted", {TAKE: "np.sort(x, axis=-2)"}, near=AT_SORT),
        Mistake("latest-first", {ORDER: "np.argsort(-times, axis=-1)"}, near=(r"::\s*-1|flip|revers", *AT_SORT)),
        Mistake("ranks-for-order", {ORDER: f"{ORDER}.argsort(axis=-1)"}, near=(r"put_along|\]\s*=[^=]", *AT_SORT)),
        Mistake("taken-along-coordinates", {"axis=-2": "axis=-1"}, near=AT_TAKE),
        Mistake("new-axis-misplaced", {"[..., None]": "[..., None, :]"}, near=(r"None|newaxis|expand_dims", *AT_TAKE)),
        Mistake("one-order-for-all", {TAKE: "x[..., order.reshape(-1, x.shape[-2])[0], :]"}, near=(r"\[0\]", *AT_TAKE)),
    ],
)
