"""What one call of a student's function came to. The child's reply is untrusted, so every field is coerced."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.engine.model.values import decode

MAX_TEXT = 300

Place = tuple[int, int]
"""A cell's index, and a line in it from 1."""


def as_text(value: Any) -> str:
    return str(value)[:MAX_TEXT].encode("utf-8", errors="replace").decode().replace("\0", "")


def as_place(value: Any) -> Place | None:
    return None if value is None else (int(value[0]), int(value[1]))


@dataclass
class Error:
    type: str
    message: str
    place: Place | None = None
    """The innermost line of the student's own code."""
    operands: list[tuple[str, str]] = field(default_factory=list)
    """Expressions on that line, each with its shape or type."""
    inside: str = ""
    """The stand-in that raised, if one did."""

    @classmethod
    def from_json(cls, reply: dict[str, Any]) -> "Error":
        operands = [(as_text(text), as_text(shape)) for text, shape in reply["operands"][:6]]
        return cls(
            as_text(reply["type"]),
            as_text(reply["message"]),
            as_place(reply["place"]),
            operands,
            as_text(reply["inside"]),
        )


@dataclass
class Outcome:
    value: Any = None
    error: Error | None = None
    changed: list[str] = field(default_factory=list)
    """The arguments that the call changed."""
    changed_at: Place | None = None
    library: str = ""
    peak_bytes: float = 0
    deprecation: str = ""
    """What a library warned that its later versions will refuse."""
    sample: np.ndarray | None = None
    """The results of many more calls; see `model.samples`."""
    repeats: bool = True
    """The same generator gave the same results again."""

    @classmethod
    def from_json(cls, reply: dict[str, Any]) -> "Outcome":
        return cls(
            decode(reply.get("value")),
            Error.from_json(reply["error"]) if "error" in reply else None,
            [as_text(name) for name in reply.get("changed", [])[:10]],
            as_place(reply.get("changed_at")),
            as_text(reply.get("library", "")),
            float(reply.get("peak_bytes", 0)),
            as_text(reply.get("deprecation", "")),
            np.asarray(decode(reply["sample"]), dtype=float) if "sample" in reply else None,
            bool(reply.get("repeats", True)),
        )
