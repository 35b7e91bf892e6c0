"""Results that are exactly right or wrong: text, and lists and dicts of integers and text. Their container is free."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from autograder.engine.model.values import SEQUENCES, Other, leaves

_ITEMS = (list, tuple, bytes)


@dataclass(frozen=True)
class Difference:
    """The first place where two values part. `expected` and `got` are what each has at `path`."""

    kind: Literal["value", "order", "length", "keys"]
    path: tuple[Any, ...]
    expected: Any
    got: Any


def is_discrete(expected: Any) -> bool:
    """A tuple is not: its items are results of their own."""
    is_whole = isinstance(expected, (str, bytes, list, dict))
    return is_whole and all(type(leaf) in (int, str, bytes) for leaf in leaves(expected))


def plain(value: Any) -> Any:
    """In Python's own types, with an int for every whole number."""
    if type(value) in (int, str, bytes) or value is None or isinstance(value, Other):
        return value
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) or value.is_integer() else value
    if isinstance(value, (str, bytes, bytearray)):
        return str(value) if isinstance(value, str) else bytes(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, *SEQUENCES)):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return Other(type(value).__name__)


def are_one_kind(expected: Any, got: Any) -> bool:
    """Bytes are a sequence of ints, and a string is not."""
    return any(isinstance(expected, kind) and isinstance(got, kind) for kind in (str, dict, _ITEMS))


def first_difference(expected: Any, got: Any, path: tuple[Any, ...] = ()) -> Difference | None:
    if _essence(expected) == _essence(got):
        return None
    if isinstance(expected, (str, bytes)) or not are_one_kind(expected, got):
        return Difference("value", path, expected, got)
    if isinstance(expected, dict):
        if expected.keys() != got.keys():
            return Difference("keys", path, expected, got)
        return next(filter(None, (first_difference(expected[key], got[key], (*path, key)) for key in expected)))
    if isinstance(expected, tuple):  # a pair reads best as a whole
        return Difference("value", path, expected, got)
    if sorted(map(repr, _essence(expected))) == sorted(map(repr, _essence(got))):
        return Difference("order", path, expected, got)
    items = (first_difference(*pair, (*path, index)) for index, pair in enumerate(zip(expected, got, strict=False)))
    return next(filter(None, items), Difference("length", path, expected, got))


def shared_start(expected: Any, got: Any) -> int:
    """How many items two sequences have alike before they part."""
    unlike = (index for index, pair in enumerate(zip(expected, got, strict=False)) if first_difference(*pair))
    return next(unlike, min(len(expected), len(got)))


def as_numbers(value: Any) -> np.ndarray:
    """What stands for a value where arrays are compared: the code points of a string, or else a checksum."""
    if isinstance(value, str):
        return np.array([*map(ord, value)], dtype=int)
    checksum = np.array(list(hashlib.sha256(ascii(_essence(value)).encode()).digest()))
    return checksum if value else np.zeros_like(checksum)  # many a mistake gives nothing, so that tells none apart


def _essence(value: Any) -> Any:
    """Without the containers' types, and the order of keys."""
    if isinstance(value, dict):
        return {key: _essence(value[key]) for key in sorted(value, key=repr)}
    return [*map(_essence, value)] if isinstance(value, _ITEMS) else value
