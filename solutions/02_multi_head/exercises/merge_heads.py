from collections.abc import Iterator

import numpy as np
import torch
from textbook import EXAMPLE

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor) -> torch.Tensor:
    return torch.cat(x.unbind(dim=-3), dim=-1)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, heads, length, d_head = draw.sizes(5)
    yield Group(EXAMPLE, Case(np.stack(np.hsplit(np.arange(12.0).reshape(3, 4), 2))), weight=0.5)
    yield Group.random(
        Case(draw.normal(2, 2, 2)),
        Case(draw.normal(heads, length, d_head)),
        Case(draw.normal(3, 3, 3, 3)),
        Case(draw.normal(batch, heads, length, d_head)),
        Case(draw.normal(2, 2, 2, 2, 2)),
        Case(draw.normal(outer, batch, heads, length, d_head)),
    )
    yield Group(
        "sizes-1",
        Case(draw.normal(batch, 1, length, d_head)),
        Case(draw.normal(1, heads, 1, d_head)),
        Case(draw.normal(heads, length, 1)),
        weight=0.5,
    )


SWAP = "np.swapaxes(x, -3, -2)"
JOIN = "by_word.reshape(*batch, length, n_heads * d_head)"
AT_MOVE = (r"swapaxes|transpose|moveaxis|concatenate", r"reshape", r"return")
AT_JOIN = (r"reshape|concatenate|stack", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("reshape-alone", {SWAP: "x"}, near=AT_MOVE),
        Mistake("columns-interleaved", {SWAP: "np.moveaxis(x, -3, -1)"}, near=AT_MOVE),
        Mistake("axes-counted-from-front", [{"-3, -2": "1, 2"}, {"-3, -2": "0, 1"}], near=AT_MOVE),
        Mistake("wrong-axes-exchanged", [{"-3, -2": "-1, -2"}, {"-3, -2": "-3, -1"}], near=AT_MOVE),
        Mistake(
            "first-axis-taken-for-heads",
            {JOIN: "np.concatenate(list(x), axis=-1)"},
            near=(r"concatenate|stack|\bfor\b", r"return"),
        ),
        Mistake("heads-added", [{JOIN: "by_word.sum(axis=-2)"}, {JOIN: "by_word.mean(axis=-2)"}], near=r"sum|mean|\+="),
        Mistake("not-joined", {JOIN: "by_word"}, near=AT_JOIN),
        Mistake("sizes-read-before-exchange", {"length, n_heads * d_head": "n_heads, -1"}, near=(r"\.shape", *AT_JOIN)),
        Mistake("batch-flattened", {"reshape(*batch,": "reshape(-1,"}, near=AT_JOIN),
    ],
)
