from collections.abc import Iterator

import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, stop: int) -> torch.Tensor:
    return x.index_select(-2, torch.arange(x.size(-2)).clamp(max=stop))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int) -> Case:
        length = shape[-2]
        return Case(draw.normal(*shape), draw.integer(1, max(1, length - 3)) if length > 2 else 0)

    yield Group(EXAMPLE, Case(TRACK, 1), weight=0.5)
    yield from groups_by_shape(draw, case, shortest=2)
    yield Group("first-or-last-position", Case(draw.normal(3, 3, 3), 0), Case(draw.normal(2, 4, 3), 3))


TARGET, SOURCE = "stopped[..., stop:, :]", "x[..., stop, None, :]"
AT_WRITE = (r"\]\s*=[^=]", r"stop\b", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "position-not-lined-up",
            [{TARGET: f"stopped[..., {first}:, :]", SOURCE: "x[..., stop, :]"} for first in ("stop", "stop + 1")],
            near=AT_WRITE,
        ),
        Mistake(
            "only-next-position",
            [
                {TARGET: "stopped[..., stop + 1, :]", SOURCE: "x[..., stop, :]"},
                {TARGET: "stopped[..., stop + 1 : stop + 2, :]"},
            ],
            near=AT_WRITE,
        ),
        Mistake(
            "positions-counted-from-front",
            [
                {TARGET: "stopped[stop:]", SOURCE: "x[stop]"},
                {TARGET: "stopped[:, stop:]", SOURCE: "x[:, stop, None]"},
                {TARGET: "stopped[:, stop:, :]", SOURCE: "x[:, stop, None, :]"},
            ],
            near=AT_WRITE,
        ),
        Mistake("stops-too-early", {SOURCE: "x[..., stop - 1, None, :]"}, near=(r"stop\s*-\s*1", *AT_WRITE)),
        Mistake(
            "coordinates-for-positions", {TARGET: "stopped[..., stop:]", SOURCE: "x[..., stop, None]"}, near=AT_WRITE
        ),
        Mistake("cut-off", {"return stopped": "return stopped[..., : stop + 1, :]"}, near=(r":\s*stop", r"return")),
        Mistake("zeros-after-stop", {TARGET: "stopped[..., stop + 1 :, :]", SOURCE: "0"}, near=AT_WRITE),
        Mistake("original-returned", {"return stopped": "return x"}, near=r"return"),
    ],
)
