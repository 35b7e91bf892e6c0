"""An exercise as data: cases, expected values and how known mistakes behave. It holds no code and no prose."""

import itertools
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from autograder.engine.model.values import arguments, copied, decode, leaves

MISTAKE_PARTS = ("title", "explanation", "fix")

Fingerprint = Any
"""One case's outcome in a few numbers; see `diagnose.behaviour`. For a sampled case, a `distribution.Profile`."""


@dataclass
class CompiledCase:
    group: int
    calls: list[dict[str, Any]]
    """Encoded `args` and `kwargs`. A property may compare two calls."""
    rule: dict[str, Any]
    encoded_expected: Any
    divisor: float | None = None
    batch: list[int] = field(default_factory=list)
    """The sizes of its batch axes."""
    ranks: list[int] = field(default_factory=list)
    """The numbers of batch axes with which it can be put to a function; see `diagnose.batches`."""
    values: list[int] = field(default_factory=list)
    """A checksum of each array that the reference works out on the way."""

    @cached_property
    def expected(self) -> Any:
        return decode(self.encoded_expected)

    @cached_property
    def inputs(self) -> tuple[list[Any], dict[str, Any]]:
        return arguments(self.calls[0])

    def fresh_inputs(self) -> tuple[list[Any], dict[str, Any]]:
        """Arguments that a function may change."""
        return copied(self.inputs[0]), copied(self.inputs[1])

    def fresh_calls(self) -> list[tuple[list[Any], dict[str, Any]]]:
        return [self.fresh_inputs(), *map(arguments, self.calls[1:])]

    def __getstate__(self) -> dict[str, Any]:
        """Without what was decoded, which would double the size of a task."""
        return _fields(self)

    @cached_property
    def size(self) -> int:
        parts = leaves([self.inputs, self.expected])
        return sum(len(leaf) if isinstance(leaf, (str, bytes)) else np.size(leaf) for leaf in parts)

    @property
    def at_full_precision(self) -> bool:
        """Compared value by value at full precision, so that its output can identify a mistake."""
        return self.rule["kind"] == "equal" and "decimals" not in self.rule

    @property
    def is_sampled(self) -> bool:
        """Called many times, and judged by the distribution of its results. `expected` is one of the oracle's."""
        return bool(self.rule["kind"] == "distribution")

    @property
    def is_probed(self) -> bool:
        """Cases that measure memory are too large to run again and again."""
        return self.at_full_precision and "max_bytes" not in self.rule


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
    is_a_placeholder: bool = False
    """Then its words suit an answer that leaves the same blank."""


@dataclass
class Behaviour:
    mistakes: list[str]
    fingerprints: list[Fingerprint]
    value: float | None = None
    signs: list[list[int]] = field(default_factory=list)
    """For each mistake a case's index, then checksums of the first wrong values that it makes there."""


@dataclass
class Batching:
    item_axes: dict[str, int]
    """For each argument that takes batch axes, how many axes it has without them."""
    joins: dict[str, str]
    """For each part of the result, how the items' results make the batch's."""


@dataclass
class Effect:
    """On this case, the right result changes when the argument at `path` is nudged in this way."""

    path: list[str]
    case: int
    way: int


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
    functions: list[str] = field(default_factory=list)
    """Functions of the formula. Repair search adds no others."""
    batching: Batching | None = None
    effects: list[Effect] = field(default_factory=list)
    spare_cases: list[CompiledCase] = field(default_factory=list)
    """Never graded and never searched on. They confirm what the search has found."""

    @property
    def is_sampled(self) -> bool:
        """Then no edit is proved right by the results of single calls, so there are no probes and no repair search."""
        return any(case.is_sampled for case in self.cases)

    @cached_property
    def is_coarse(self) -> bool:
        """Its results are whole numbers or text, which agree by luck far more often than reals do."""
        return not any(np.asarray(leaf).dtype.kind == "f" for case in self.cases for leaf in leaves(case.expected))

    def named(self, case: CompiledCase) -> dict[str, Any]:
        """Fresh arguments of the case's first call."""
        args, kwargs = case.fresh_inputs()
        return dict(zip([*self.parameters, *map(str, range(len(args)))], args, strict=False)) | kwargs

    def call(self, function: Any, named: dict[str, Any]) -> Any:
        """By position as far as possible, since an answer may have renamed its first parameters."""
        order = [*self.parameters, *map(str, range(len(named)))]
        leading = list(itertools.takewhile(named.__contains__, order))
        return function(*map(named.get, leading), **{name: named[name] for name in named if name not in leading})

    def to_json(self, *, with_behaviours: bool = True) -> dict[str, Any]:
        stored = _fields(self) | {"groups": [*map(_fields, self.groups)], "cases": [*map(_fields, self.cases)]}
        stored["mistakes"] = {name: _fields(item) for name, item in self.mistakes.items() if with_behaviours}
        stored["behaviours"] = [_fields(item) for item in self.behaviours if with_behaviours]
        stored["effects"], stored["spare_cases"] = [*map(_fields, self.effects)], [*map(_fields, self.spare_cases)]
        return stored | {"batching": self.batching and _fields(self.batching)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "CompiledExercise":
        exercise = cls(**stored)
        exercise.groups = [CompiledGroup(**group) for group in stored["groups"]]
        exercise.cases = [CompiledCase(**case) for case in stored["cases"]]
        exercise.mistakes = {name: KnownMistake(**mistake) for name, mistake in stored["mistakes"].items()}
        exercise.behaviours = [Behaviour(**behaviour) for behaviour in stored["behaviours"]]
        exercise.batching = Batching(**stored["batching"]) if exercise.batching else None
        exercise.effects = [Effect(**effect) for effect in stored.get("effects", [])]
        exercise.spare_cases = [CompiledCase(**case) for case in stored.get("spare_cases", [])]
        return exercise


def _fields(item: Any) -> dict[str, Any]:
    """Like `dataclasses.asdict`, without its slow deep copy."""
    return {entry.name: getattr(item, entry.name) for entry in fields(item)}
