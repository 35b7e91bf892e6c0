"""What `autograder.exercise` asks of its arguments. Each refusal says what to change."""

import re
import sys
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

Origin = tuple[str, int]
"""A file, and a line in it."""


class DeclarationError(TypeError):
    def __init__(self, advice: str, origin: Origin | None = None) -> None:
        super().__init__(advice)
        self.origin = origin


def caller() -> Origin:
    """The author's line that is making the object."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") == "autograder.exercise":
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def require(holds: object, advice: str, origin: Origin | None = None) -> None:
    if not holds:
        raise DeclarationError(advice, origin)


def is_list_of(value: Any, *kinds: type) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str) and all(isinstance(item, kinds) for item in value)


def check_edit(edit: Any) -> None:
    edits = [edit] if isinstance(edit, Mapping) else edit
    require(
        edits and is_list_of(edits, Mapping) and all(is_list_of([*one, *one.values()], str) for one in edits),
        'write the edit as {"old text": "new text"}, or as a list of those.',
    )


def check_words(words: Any) -> None:
    require(
        isinstance(words, str) or (is_list_of(words, str) and len(words) <= 3),
        "write `en` and `ja` as (what happened, why it matters, the fix); the last two may be left out.",
    )


def check_patterns(near: Any) -> None:
    patterns = [near] if isinstance(near, str) else near
    require(is_list_of(patterns, str), "write `near` as a regular expression in a string, or as a list of those.")
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise DeclarationError(
                f"`near` is a regular expression, and {pattern!r} is none ({error}). Write `\\(` for a parenthesis."
            ) from None


def check_number(value: Any, name: str, minimum: float = float("-inf")) -> None:
    require(
        isinstance(value, Real) and minimum <= float(value) < float("inf"),
        f"`{name}` is {value!r}. Give it a number that makes sense there.",
    )
