from collections.abc import Iterator

import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(log: torch.Tensor, d: int) -> torch.Tensor:
    return torch.stack(log.chunk(d, dim=-1), dim=-1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int) -> Case:
        *batch, length, d = shape
        return Case(draw.normal(*batch, d * length), d)

    yield Group(EXAMPLE, Case(TRACK.T.ravel(), 2), weight=0.5)
    yield from groups_by_shape(draw, case)


SWAP = "np.swapaxes(by_coordinate, -1, -2)"
AT_CUT = (r"reshape|split\(", r"return")
AT_MOVE = (r"swapaxes|transpose|moveaxis|stack|\.m?T\b", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("reshape-alone", {SWAP: "log.reshape(*batch, size // d, d)"}, near=AT_CUT),
        Mistake("axes-not-exchanged", {SWAP: "by_coordinate"}, near=r"return"),
        Mistake("sizes-in-wrong-order", {"d, size // d)": "size // d, d)"}, near=AT_CUT),
        Mistake("all-axes-reversed", {SWAP: "by_coordinate.T"}, near=AT_MOVE),
        Mistake("axes-counted-from-front", [{"-1, -2": "0, 1"}, {"-1, -2": "1, 2"}], near=AT_MOVE),
        Mistake("batch-flattened", {"reshape(*batch, ": "reshape(-1, "}, near=AT_CUT),
        Mistake("batch-poured-into-time", {"(*batch, d, size // d)": "(d, -1)"}, near=AT_CUT),
    ],
)
