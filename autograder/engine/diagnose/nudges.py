"""Change one argument of a call, to see whether the result depends on it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autograder.engine.model.values import leaves

WAYS_TO_NUDGE = (0, 1, 2)
EACH = "*"
"""In a path, every item of a list."""


def nudged(value: Any, path: Sequence[str], way: int) -> Any:
    """A copy in which what lies at `path` has other values. Only some `way` may give an integer that is allowed."""
    if path and path[0] == EACH:
        return [nudged(item, path[1:], way) for item in value]
    if path:
        return value | {path[0]: nudged(value[path[0]], path[1:], way)}
    if isinstance(value, dict):
        return {key: nudged(item, (), way) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(nudged(item, (), way) for item in value)
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "f":
            return value * (1.3 + 0.2 * np.sin(np.arange(value.size))).reshape(value.shape) + 0.05
        return np.roll(value, 1, axis=-1) if value.ndim else value
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return (value + 1, value - 1, 1)[way]
    return value * 0.6 + 0.05 if isinstance(value, float) else value


def paths_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """To each argument, each entry of a dictionary, and each entry of the layers in a list."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield from ((*path, EACH, key) for key in value[0] if isinstance(key, str))
    elif isinstance(value, dict) and len(path) < 2:
        for key in (key for key in value if isinstance(key, str)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


def value_at(value: Any, path: Sequence[str]) -> Any:
    for step in path:
        value = value[0 if step == EACH else step]
    return value


def are_identical(first: Any, second: Any) -> bool:
    mine, theirs = list(leaves(first)), list(leaves(second))
    return len(mine) == len(theirs) and all(
        np.shape(one) == np.shape(other) and bool(np.all((one == other) | ((one != one) & (other != other))))
        for one, other in zip(mine, theirs, strict=True)
    )
