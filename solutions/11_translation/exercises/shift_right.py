from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(targets: torch.Tensor, start_id: int = 1) -> torch.Tensor:
    return torch.nn.functional.pad(targets, (1, -1), value=start_id)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, **options: Any) -> Case:
        return Case(10 + draw.rng.permutation(int(np.prod(shape)) + 20)[: np.prod(shape)].reshape(shape), **options)

    outer, batch, length = draw.sizes(3)
    yield Group.random(case(3, 3), case(batch, length), case(2, 4, start_id=draw.integer(3, 9)))
    yield Group("batch-axes", case(5), case(outer, batch, length), weight=1.5)
    first, second, third = (int(token) for token in draw.rng.permutation(np.arange(3, 10))[:3])
    yield Group("padded-targets", Case(np.array([[first, 2, 0, 0], [second, third, first, 2]])))
    yield Group("sequence-length-1", case(3, 1), weight=0.5)


JOINED = "[starts, targets[..., :-1]]"
JOIN_LINE = (r"concatenate|stack|insert|pad\(|roll|:\s*-1|1\s*:", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("last-token-kept", {JOINED: "[starts, targets]"}, near=JOIN_LINE),
        Mistake("first-token-replaced", {JOINED: "[starts, targets[..., 1:]]"}, near=JOIN_LINE),
        Mistake("shifted-left", {JOINED: "[targets[..., 1:], starts]"}, near=JOIN_LINE),
        Mistake("wrapped-round", {JOINED: "[targets[..., -1:], targets[..., :-1]]"}, near=JOIN_LINE),
        Mistake(
            "start-id-unused",
            [{":1], start_id)": ":1], 1)"}, {":1], start_id)": ":1], 0)"}],
            near=(r"ones|zeros|full", *JOIN_LINE),
        ),
    ],
)
