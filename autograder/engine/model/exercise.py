"""An exercise as data: cases, expected values and how known mistakes behave. It holds no code and no prose."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from autograder.engine.model.values import arguments, decode, leaves

MISTAKE_PARTS = ("title", "explanation", "fix")

Fingerprint = Any
"""One case's outcome in a few numbers; see `diagnose.behaviour`."""


@dataclass
class CompiledCase:
    group: int
    calls: list[dict[str, Any]]
    """Encoded `args` and `kwargs`. A property may compare two calls."""
    rule: dict[str, Any]
    encoded_expected: Any
    divisor: float | None = None

    @cached_property
    def expected(self) -> Any:
        return decode(self.encoded_expected)

    @cached_property
    def inputs(self) -> tuple[list[Any], dict[str, Any]]:
        return arguments(self.calls[0])

    @cached_property
    def size(self) -> int:
        return sum(np.size(leaf) for leaf in leaves([self.inputs, self.expected]))

    @property
    def at_full_precision(self) -> bool:
        """Compared value by value at full precision, so that its output can identify a mistake."""
        return self.rule["kind"] == "equal" and "decimals" not in self.rule


@dataclass
class CompiledGroup:
    title: str
    """The id of its words."""
    weight: float
    is_random: bool


@dataclass
class KnownMistake:
    id: str
    near: list[str]
    origin: str
    """The exercise that declares it. An answer that rewrites an earlier exercise inline can make its mistakes."""
    ignores: list[str] = field(default_factory=list)
    """The parameters that an answer with this mistake never reads."""


@dataclass
class Behaviour:
    mistakes: list[str]
    fingerprints: list[Fingerprint]
    value: float | None = None


@dataclass
class CompiledExercise:
    name: str
    parameters: list[str]
    signature: str
    groups: list[CompiledGroup]
    cases: list[CompiledCase]
    returns: list[str] = field(default_factory=list)
    mistakes: dict[str, KnownMistake] = field(default_factory=dict)
    behaviours: list[Behaviour] = field(default_factory=list)
    divisor: dict[str, Any] | None = None
    needed_parameters: list[str] = field(default_factory=list)
    constants: list[float] = field(default_factory=list)
    """Numbers of the formula, which repair search tries in place of the student's."""
    calls: list[str] = field(default_factory=list)
    """The earlier exercises that a typical answer builds on, directly or not."""

    def to_json(self, *, with_behaviours: bool = True) -> dict[str, Any]:
        stored = _fields(self) | {"groups": [*map(_fields, self.groups)], "cases": [*map(_fields, self.cases)]}
        stored["mistakes"] = {name: _fields(item) for name, item in self.mistakes.items() if with_behaviours}
        stored["behaviours"] = [_fields(item) for item in self.behaviours if with_behaviours]
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "CompiledExercise":
        exercise = cls(**stored)
        exercise.groups = [CompiledGroup(**group) for group in stored["groups"]]
        exercise.cases = [CompiledCase(**case) for case in stored["cases"]]
        exercise.mistakes = {name: KnownMistake(**mistake) for name, mistake in stored["mistakes"].items()}
        exercise.behaviours = [Behaviour(**behaviour) for behaviour in stored["behaviours"]]
        return exercise


def _fields(item: Any) -> dict[str, Any]:
    """Like `dataclasses.asdict`, without its slow deep copy."""
    return {entry.name: getattr(item, entry.name) for entry in fields(item)}
