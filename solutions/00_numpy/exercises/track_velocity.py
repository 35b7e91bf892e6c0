from collections.abc import Iterator

import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor) -> torch.Tensor:
    return x.diff(dim=-2).mean(dim=-2)


def cases(draw: Draw) -> Iterator[Group]:
    yield Group(EXAMPLE, Case(TRACK), weight=0.5)
    yield from groups_by_shape(draw, lambda *shape: Case(draw.normal(*shape)), shortest=2)


CHANGE = "x[..., -1, :] - x[..., 0, :]"
LENGTH = "x.shape[-2]"
AT_INDEX = (r"\[[^\]]*\]\s*-\s*\w+\[", r"(?<!shape)\[", r"return")
AT_LENGTH = (r"shape|len\(", r"/")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "positions-counted-from-front",
            [{CHANGE: "x[-1] - x[0]"}, {CHANGE: "x[:, -1] - x[:, 0]"}, {CHANGE: "x[:, -1, :] - x[:, 0, :]"}],
            near=AT_INDEX,
        ),
        Mistake("length-counted-from-front", [{LENGTH: "len(x)"}, {LENGTH: "x.shape[1]"}], near=AT_LENGTH),
        Mistake("divided-by-positions", {f"{LENGTH} - 1": LENGTH}, near=(r"/", r"shape")),
        Mistake(
            "coordinates-for-positions",
            [{CHANGE: f"x[..., {last}] - x[..., 0]"} for last in ("-1", "steps")],
            near=AT_INDEX,
        ),
        Mistake("steps-of-the-example", {f"{LENGTH} - 1": "2"}, near=(r"[/=]\s*2\b", r"/")),
        Mistake("length-of-last-axis", {LENGTH: "x.shape[-1]"}, near=AT_LENGTH),
        Mistake("not-divided", {" / steps": ""}, near=r"return"),
        Mistake("backwards", {CHANGE: "x[..., 0, :] - x[..., -1, :]"}, near=AT_INDEX),
        Mistake("time-axis-kept", {CHANGE: "x[..., -1:, :] - x[..., :1, :]"}, near=(r"keepdims", *AT_INDEX)),
        Mistake("steps-not-averaged", {"change / steps": "np.diff(x, axis=-2)"}, near=(r"diff|1:", r"return")),
    ],
)
