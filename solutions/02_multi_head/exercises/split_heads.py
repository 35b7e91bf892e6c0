from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, n_heads: int) -> torch.Tensor:
    return torch.stack(x.chunk(n_heads, dim=-1), dim=-3)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, heads, length, d_head = draw.sizes(5)
    d = heads * d_head
    yield Group(EXAMPLE, Case(np.arange(12.0).reshape(3, 4), 2), weight=0.5)
    yield Group.random(
        Case(draw.normal(2, 4), 2),
        Case(draw.normal(length, d), heads),
        Case(draw.normal(3, 3, 9), 3),  # every axis of the result has length 3
        Case(draw.normal(batch, length, d), heads),
        Case(draw.normal(2, 2, 2, 4), 2),
        Case(draw.normal(outer, batch, length, d), heads),
    )
    yield Group(
        "one-head-or-one",
        Case(draw.normal(batch, length, d_head), 1),
        Case(draw.normal(length, heads), heads),
        weight=0.5,
    )


SWAP = "np.swapaxes(blocks, -3, -2)"
CUT = "n_heads, width // n_heads)"
AT_MOVE = (r"swapaxes|transpose|moveaxis|stack|array\(", r"return")
AT_CUT = (r"reshape|split\(|::", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("reshape-alone", {SWAP: "blocks.reshape(*batch, n_heads, length, -1)"}, near=AT_CUT),
        Mistake("head-axis-not-moved", {SWAP: "blocks"}, near=AT_MOVE),
        Mistake("columns-interleaved", {CUT: "width // n_heads, n_heads).swapaxes(-1, -2)"}, near=AT_CUT),
        Mistake("count-and-width-swapped", {CUT: "width // n_heads, n_heads)"}, near=AT_CUT),
        Mistake("heads-before-batch", {SWAP: "np.moveaxis(blocks, -2, 0)"}, near=AT_MOVE),
        Mistake("axes-counted-from-front", [{"-3, -2": "1, 2"}, {"-3, -2": "0, 1"}], near=AT_MOVE),
        Mistake("wrong-axes-exchanged", [{"-3, -2": "-1, -2"}, {"-3, -2": "-3, -1"}], near=AT_MOVE),
        Mistake(
            "batch-flattened",
            [{SWAP: f"{SWAP}.reshape(-1, {sizes}, width // n_heads)"} for sizes in ("n_heads, length", "length")],
            near=AT_CUT,
        ),
    ],
)
