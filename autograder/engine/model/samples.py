"""The results of many calls of a random function, as a table with one row for each call."""

import contextlib
import itertools
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograder.engine.model.values import arguments, copied

MAX_NUMBERS = 100
LAYOUT, SIZE, FIRST_ENTRY = 0, 1, 2
"""The columns: a checksum of the result's shapes, how many numbers it holds, then those, filled up with zeros."""
HUGE = 1e30
"""Stands for infinity, and twice it for NaN, so that every entry can be compared."""
_MAX_DEPTH = 12


def sample(function: Callable[..., Any], call: dict[str, Any], count: int, width: int = MAX_NUMBERS) -> np.ndarray:
    """Each call gets its own copy of the arguments, and goes on in the generator where the last one stopped."""
    args, kwargs = arguments(call)
    table = np.zeros((count, FIRST_ENTRY + width))
    for row in table:
        own_args, own_kwargs = copied((args, kwargs), same_generators=True)
        layout, numbers = _flattened(function(*own_args, **own_kwargs), 0)
        row[LAYOUT], row[SIZE] = zlib.crc32(layout.encode(errors="replace")), numbers.size
        row[FIRST_ENTRY : FIRST_ENTRY + numbers.size] = numbers[:width]
    return np.where(np.isnan(table), 2 * HUGE, np.clip(table, -HUGE, HUGE))


def _flattened(value: Any, depth: int) -> tuple[str, np.ndarray]:
    """Like the judge, it takes a list, a tuple and an array for one another."""
    if isinstance(value, (str, bytes, bytearray)):
        numbers = [*map(ord, value)] if isinstance(value, str) else [*value]
        return f"{isinstance(value, str)} {len(value)}", np.array(numbers, dtype=int)
    if isinstance(value, Iterator):
        value = list(itertools.islice(value, MAX_NUMBERS + 1))
    with contextlib.suppress(ValueError):  # its items differ in shape
        if (array := np.asarray(value)).dtype.kind in "biuf":
            return str(array.shape), array.ravel()
    keys = sorted(value, key=str) if isinstance(value, dict) else []
    items = [value[key] for key in keys] if keys else value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(items, (list, tuple)) or not items or depth == _MAX_DEPTH:
        return type(value).__name__, np.zeros(0)
    if isinstance(value, np.ndarray):
        return _flattened(items, depth + 1)
    layouts, numbers = zip(*(_flattened(item, depth + 1) for item in items), strict=True)
    return f"{[*map(str, keys)]}{layouts}", np.concatenate(numbers)
