"""Tracks of every kind of shape, for the exercises that teach writing for any number of axes."""

from collections.abc import Callable, Iterator

import numpy as np

from autograder.exercise import Case, Draw, Group

TRACK = np.array([[1.0, 2.0], [2.0, 6.0], [5.0, 4.0]])
"""The lesson's worked example."""


def sizes(draw: Draw) -> list[int]:
    """Two batch axes, T and d, all different."""
    outer, batch, d = draw.sizes(3)
    return [outer, batch, draw.integer(6, 7), d]


def groups_by_shape(draw: Draw, case: Callable[..., Case], shortest: int = 1) -> Iterator[Group]:
    """`case` makes a call from the shape of a batch of tracks. `shortest` is the least T that the lesson allows."""
    outer, batch, length, d = sizes(draw)
    yield Group.random(case(3, 3), case(length, d), case(3, 3, 3), case(batch, length, d))
    yield Group("several-batch-axes", case(3, 3, 3, 3), case(outer, batch, length, d), case(2, 3, 2, 4, 2), weight=2)
    yield Group("shortest-axes", case(1, length, d), case(batch, length, 1), case(batch, shortest, d))
