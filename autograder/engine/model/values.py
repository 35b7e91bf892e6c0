"""Arguments and results as JSON data. Nothing that a student's code made is ever unpickled."""

import binascii
import itertools
from collections import deque
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from typing import Any

import numpy as np

SEQUENCES = (deque, range, KeysView, ValuesView)
"""They will do for a list or a tuple."""
_WIRE_TYPES = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}
_STRINGS = (str, bytes, bytearray)
_MAX_DEPTH = 12
_MAX_YIELDED = 1000


@dataclass(frozen=True)
class Other:
    """Something that is neither numbers nor a container of them."""

    type_name: str

    def __repr__(self) -> str:
        return f"<{self.type_name}>"


class TooLarge(Exception):
    pass


def encode(value: Any, max_bytes: float = float("inf")) -> Any:
    left = max_bytes

    def walk(item: Any, depth: int) -> Any:
        nonlocal left
        left -= item.size * 8 if isinstance(item, np.ndarray) else len(item) if isinstance(item, _STRINGS) else 16
        if left < 0:
            raise TooLarge
        if isinstance(item, np.generic):
            item = item.item() if item.dtype.kind != "f" else float(item)
        if type(item) is complex and item.imag == 0:
            item = item.real
        if item is None or type(item) in (bool, float, str) or (type(item) is int and abs(item) < 2**63):
            return item
        if isinstance(item, (bytes, bytearray)):
            return {"@": "bytes", "data": item.hex()}
        if isinstance(item, np.random.Generator) and (seed := _seed_of(item)) is not None:
            return {"@": "generator", "seed": seed}
        if depth < _MAX_DEPTH:
            if isinstance(item, np.ndarray):
                return walk(item.tolist(), depth + 1) if item.dtype.kind in "OSU" else _encode_array(np.asarray(item))
            if isinstance(item, list):
                return [walk(part, depth + 1) for part in item]
            if isinstance(item, (tuple, Iterator, *SEQUENCES)):
                parts = itertools.islice(item, _MAX_YIELDED) if isinstance(item, Iterator) else item
                return {"@": "tuple", "items": [walk(part, depth + 1) for part in parts]}
            if isinstance(item, Mapping):
                if all(type(key) is str for key in item):
                    return {"@": "dict", "items": {key: walk(part, depth + 1) for key, part in item.items()}}
                return {"@": "pairs", "items": [walk(list(pair), depth) for pair in item.items()]}
        return {"@": "other", "type": type(item).__name__[:60]}

    return walk(value, 0)


def _seed_of(generator: np.random.Generator) -> int | None:
    """Drawing leaves it as it is, so a generator that was used is no changed argument."""
    seed = getattr(getattr(generator.bit_generator, "_seed_seq", None), "entropy", None)
    return seed if type(seed) is int and seed < 2**63 else None


def _encode_array(array: np.ndarray) -> dict[str, Any]:
    if array.dtype.kind == "c" and not array.imag.any():
        array = array.real
    if array.dtype.kind not in _WIRE_TYPES:
        return {"@": "other", "type": f"ndarray[{array.dtype}]"[:60]}
    dtype = _WIRE_TYPES[array.dtype.kind]
    data = binascii.b2a_base64(array.astype(dtype, copy=False).tobytes(), newline=False)
    return {"@": dtype, "shape": list(array.shape), "data": data.decode()}


def decode(encoded: Any) -> Any:
    """The inverse of `encode`, with new writable arrays and unused generators on every call."""
    if isinstance(encoded, list):
        return [decode(part) for part in encoded]
    if not isinstance(encoded, dict):
        return encoded
    tag = encoded["@"]
    if tag == "tuple":
        return tuple(decode(part) for part in encoded["items"])
    if tag == "dict":
        return {key: decode(part) for key, part in encoded["items"].items()}
    if tag == "pairs":  # JSON has only strings for keys
        return {decode(key): decode(part) for key, part in encoded["items"]}
    if tag == "bytes":
        return bytes.fromhex(encoded["data"])
    if tag == "generator":
        return np.random.default_rng(int(encoded["seed"]))
    if tag == "other":
        return Other(str(encoded["type"])[:60])
    if tag not in ("bool", "int64", "float64"):
        raise ValueError(f"unknown kind of value: {tag!r}")
    return np.frombuffer(binascii.a2b_base64(encoded["data"]), dtype=tag).reshape(encoded["shape"]).copy()


def arguments(call: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    return decode(call["args"]), {name: decode(value) for name, value in call["kwargs"].items()}


def copied(value: Any, same_generators: bool = False) -> Any:
    """Of what `decode` gave, and quicker than decoding it again. A generator starts afresh, unless it is kept."""
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, dict):
        return {key: copied(part, same_generators) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)([copied(part, same_generators) for part in value])
    if isinstance(value, np.random.Generator) and not same_generators:
        return np.random.default_rng(_seed_of(value))
    return value


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def describe(value: Any) -> str:
    """A value's shape or type in a few characters, for messages."""
    if isinstance(value, np.ndarray):
        return str(value.shape)
    if isinstance(value, (bool, int, float, np.number)) or value is None:
        return f"{value:.6g}" if isinstance(value, (float, np.floating)) else str(value)[:20]
    if isinstance(value, (list, tuple, dict)):
        return f"{type(value).__name__}[{len(value)}]"
    return value.type_name if isinstance(value, Other) else type(value).__name__
