"""Call a function with a chosen number of batch axes, whatever number a case has.

An answer that is written for one number of axes can so be tried on every case, and its other mistakes show.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograder.engine.model.exercise import Batching

BATCH_RANKS = (0, 1, 2)
WAYS_TO_JOIN = ("stack", "stack-of-shares", "sum", "mean")

Named = dict[str, Any]
"""A call's arguments, by name."""


def labelled_leaves(value: Any, label: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, (dict, list, tuple)):
        for key, item in _items(value):
            yield from labelled_leaves(item, _inner_label(label, key))
    else:
        yield label, value


def calls_at(rank: int, arguments: Named, batch: list[int], batching: Batching) -> list[Named]:
    """One call with all the items along `rank` axes. With no batch axis, one call for each item."""
    count = math.prod(batch)

    def fit(value: Any, label: str, item: int) -> Any:
        if isinstance(value, dict):
            return {key: fit(part, _inner_label(label, key), item) for key, part in value.items()}
        if isinstance(value, (list, tuple)):
            return type(value)(fit(part, label, item) for part in value)
        if not isinstance(value, np.ndarray) or label not in batching.item_axes:
            return value
        shape = value.shape[value.ndim - batching.item_axes[label] :]
        items = np.broadcast_to(value, (*batch, *shape)).reshape(count, *shape)
        return np.array(items.reshape(*_leading(rank, batch), *shape) if rank else items[item])

    return [fit(arguments, "", item) for item in range(1 if rank else count)]


def call_at(rank: int, call: Callable[[Named], Any], arguments: Named, batch: list[int], batching: Batching) -> Any:
    """The result, in the shape that the case's own batch axes ask for."""
    return joined([call(own) for own in calls_at(rank, arguments, batch, batching)], rank, batch, batching)


def joined(results: list[Any], rank: int, batch: list[int], batching: Batching) -> Any:
    """Of the calls that `calls_at` gave."""
    return _joined(results, "", rank, batch, batching)


def _joined(results: list[Any], label: str, rank: int, batch: list[int], batching: Batching) -> Any:
    first = results[0]
    if isinstance(first, (dict, list, tuple)) and not _is_table(first):
        parts = {
            key: _joined([result[key] for result in results], _inner_label(label, key), rank, batch, batching)
            for key, _ in _items(first)
        }
        return parts if isinstance(first, dict) else tuple(parts.values())
    if first is None:
        return None
    way, leading = batching.joins.get(label, "stack"), _leading(rank, batch)
    if way in ("sum", "mean"):
        return np.sum(results, axis=0) / (len(results) if way == "mean" else 1)
    if rank:
        array = np.asarray(first)
        return array.reshape((*batch, *array.shape[rank:])) if array.shape[:rank] == leading else array
    stacked = np.array(results).reshape((*batch, *np.shape(first)))
    return stacked / len(results) if way == "stack-of-shares" else stacked


def _is_table(value: Any) -> bool:
    """Nested lists of numbers, which count as one array."""
    return isinstance(value, list) and bool(value) and (np.isscalar(value[0]) or _is_table(value[0]))


def _leading(rank: int, batch: list[int]) -> tuple[int, ...]:
    return tuple(batch) if len(batch) == rank else (*[1] * (rank - 1), math.prod(batch))


def _items(value: Any) -> Any:
    return value.items() if isinstance(value, dict) else enumerate(value)


def _inner_label(label: str, key: Any) -> str:
    """The items of an inner list, such as the layers, share a label."""
    if not label:
        return str(key)
    return f"{label}.{key}" if isinstance(key, str) else label
