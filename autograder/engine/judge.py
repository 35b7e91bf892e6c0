"""Compare what came back with what is expected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.engine.distribution import Gap, gaps
from autograder.engine.execute.outcome import Outcome
from autograder.engine.model import discrete
from autograder.engine.model.enums import Fault
from autograder.engine.model.exercise import CompiledCase, CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.samples import FIRST_ENTRY
from autograder.engine.model.values import decode

Path = tuple[int | str, ...]


@dataclass
class Part:
    """One array of the expected result, and what the answer has in its place."""

    path: Path
    expected: Any
    got: Any
    fault: Fault | None
    discrete: tuple[Any, Any] | None = None
    """For a discrete result, the expected value and the answer's. The arrays above then only stand for them."""


@dataclass
class Verdict:
    fault: Fault | None
    parts: list[Part] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    @property
    def has_right_values(self) -> bool:
        return self.fault in (None, Fault.NOT_BOOLEAN)


def judge(case: CompiledCase, outcomes: Sequence[Outcome], tolerance: Tolerance) -> Verdict:
    if any(outcome.error for outcome in outcomes):
        return Verdict(Fault.ERROR)
    rule = case.rule
    parts = list(align((), case.expected, outcomes[0].value))
    faults: set[Fault | None] = set()
    if "max_bytes" in rule and outcomes[0].peak_bytes > rule["max_bytes"]:
        faults.add(Fault.MEMORY)
    if case.is_sampled:
        verdict = _judge_sample(rule, outcomes[0], parts)
        return verdict if verdict.fault or not faults else Verdict(Fault.MEMORY)
    if rule["kind"] == "equal":
        for part in parts:
            part.fault = part.fault or _compare(part.expected, part.got, rule, tolerance)
            faults.add(part.fault)
    else:
        others = [part for outcome in outcomes[1:] for part in align((), decode(rule["other"]), outcome.value)]
        if any(part.fault for part in parts + others) or not _holds(rule, parts, others, tolerance):
            faults.add(Fault.PROPERTY)
        parts = []
    return Verdict(next((fault for fault in Fault if fault in faults), None), parts)


def _judge_sample(rule: dict[str, Any], outcome: Outcome, parts: list[Part]) -> Verdict:
    """`parts` are those of one call, which can show only a wrong shape or structure."""
    table = outcome.sample
    if table is None or table.shape != (rule["calls"], FIRST_ENTRY + rule["width"]) or not outcome.repeats:
        return Verdict(Fault.DISTRIBUTION)
    found = gaps(rule["profile"], table)
    if any(gap.event.kind == "layout" and gap.share == 1 and gap.event.value is None for gap in found):
        is_of_one_shape = len(rule["profile"]["layouts"]) == 1
        misfits = [part for part in parts if part.fault and (is_of_one_shape or part.got is None)]
        if fault := next((fault for fault in Fault if any(part.fault == fault for part in misfits)), None):
            return Verdict(fault, misfits, found)
    return Verdict(Fault.DISTRIBUTION if found else None, gaps=found)


def align(path: Path, expected: Any, got: Any) -> Iterator[Part]:
    """Pair up arrays, forgiving form that changes no value: a list for a tuple or an array, and the reverse."""
    if expected is None:
        return
    # Among other results, an empty list is more likely one of arrays.
    if discrete.is_discrete(expected) and not (path and expected in ([], {})):
        yield _discrete_part(path, expected, discrete.plain(got))
    elif isinstance(expected, dict):
        if isinstance(got, dict) and got.keys() == expected.keys():
            for key in expected:
                yield from align((*path, key), expected[key], got[key])
        else:
            yield Part(path, expected, got, Fault.STRUCTURE)
    elif isinstance(expected, (list, tuple)):
        stacked = isinstance(got, np.ndarray) and all(_is_shaped(item, got.shape[1:]) for item in expected) and got.ndim
        if (stacked or isinstance(got, (list, tuple))) and len(got) == len(expected):
            for index, item in enumerate(expected):
                yield from align((*path, index), item, got[index])
        else:
            yield Part(path, expected, got, Fault.STRUCTURE)
    else:
        wanted, array = np.asarray(expected), _as_array(got)
        if array is None or (isinstance(got, tuple) and array.shape != wanted.shape):
            yield Part(path, wanted, got, Fault.STRUCTURE)
        else:
            yield Part(path, wanted, array, None if array.shape == wanted.shape else Fault.SHAPE)


def _discrete_part(path: Path, expected: Any, got: Any) -> Part:
    if not discrete.are_one_kind(expected, got):
        return Part(path, expected, got, Fault.STRUCTURE, (expected, got))
    wanted, given = discrete.as_numbers(expected), discrete.as_numbers(got)
    return Part(path, wanted, given, None if given.shape == wanted.shape else Fault.SHAPE, (expected, got))


def _is_shaped(item: Any, shape: tuple[int, ...]) -> bool:
    return item is None or (not isinstance(item, (dict, list, tuple, str, bytes)) and np.shape(item) == shape)


def _as_array(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value)
    except (ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "bif" else None


def differs(expected: np.ndarray, got: np.ndarray, rule: dict[str, Any], tolerance: Tolerance) -> np.ndarray:
    """Where two arrays of one shape disagree."""
    if expected.dtype.kind != "f":
        return np.asarray(got != expected)
    finite = np.isfinite(expected)
    size = np.where(finite, np.abs(expected), 0.0)
    if "decimals" in rule:
        allowed: Any = 0.5 * 10.0 ** -rule["decimals"] + tolerance.absolute
    else:
        # A learning rate of 1e-7 must not pass as "close to 0", so the absolute part shrinks with the result.
        allowed = tolerance.relative * size + tolerance.absolute * min(1.0, size.max(initial=0.0) or 1.0)
    if rule.get("exact_zeros"):
        allowed = np.where(expected == 0, 0.0, allowed)
    with np.errstate(all="ignore"):
        return np.asarray(~((got == expected) | (np.abs(got - expected) <= allowed)))


def _compare(expected: np.ndarray, got: np.ndarray, rule: dict[str, Any], tolerance: Tolerance) -> Fault | None:
    if _ends_far_off(expected, got, rule, tolerance):
        return Fault.VALUES
    if not _is_plainly_close(expected, got, rule, tolerance) and differs(expected, got, rule, tolerance).any():
        return Fault.VALUES
    return Fault.NOT_BOOLEAN if expected.dtype.kind == "b" and got.dtype.kind != "b" else None


def _ends_far_off(expected: np.ndarray, got: np.ndarray, rule: dict[str, Any], tolerance: Tolerance) -> bool:
    """A short cut: most edits that repair search tries give a result that its last number refutes."""
    if not expected.size or "decimals" in rule:
        return False
    wanted = float(expected.item(-1))
    return bool(abs(got.item(-1) - wanted) > 2 * (tolerance.relative * abs(wanted) + tolerance.absolute))


def _is_plainly_close(expected: np.ndarray, got: np.ndarray, rule: dict[str, Any], tolerance: Tolerance) -> bool:
    """A short cut: most right results need only the relative tolerance. An infinity or NaN never passes here."""
    if expected.dtype.kind != "f" or "decimals" in rule:
        return False
    with np.errstate(all="ignore"):
        return bool((np.abs(got - expected) - tolerance.relative * np.abs(expected)).max(initial=0.0) <= 0)


def _holds(rule: dict[str, Any], parts: list[Part], others: list[Part], tolerance: Tolerance) -> bool:
    """Properties keep only the part that they speak of, so each list has one item."""
    mine = parts[0].got.astype(float)
    if not np.isfinite(mine).all():
        return False
    if rule["kind"] == "sums_to":
        sums = np.asarray(mine.sum(axis=rule["axis"]))
        return not differs(np.full(sums.shape, float(rule["total"])), sums, {}, tolerance).any()
    theirs = others[0].got.astype(float)
    return not differs(theirs.ravel()[rule["theirs"]], mine.ravel()[rule["mine"]], {}, tolerance).any()


@dataclass
class Trial:
    """An answer's run over all the cases of an exercise."""

    exercise: CompiledExercise
    outcomes: list[list[Outcome]]
    verdicts: list[Verdict]

    @classmethod
    def of(cls, exercise: CompiledExercise, outcomes: list[list[Outcome]], tolerance: Tolerance) -> "Trial":
        return cls(exercise, outcomes, [judge(c, o, tolerance) for c, o in zip(exercise.cases, outcomes, strict=True)])

    @property
    def failing(self) -> list[int]:
        """Indices of the cases with wrong values, the smallest input first."""
        wrong = [index for index, verdict in enumerate(self.verdicts) if not verdict.has_right_values]
        return sorted(
            wrong,
            key=lambda index: (self.exercise.cases[index].rule["kind"] != "equal", self.exercise.cases[index].size),
        )

    @property
    def changed(self) -> list[Outcome]:
        return [outcome for outcomes in self.outcomes for outcome in outcomes if outcome.changed]

    @property
    def library(self) -> Outcome | None:
        """A call that failed for want of a library other than NumPy."""
        return next((outcome for index in self.failing for outcome in self.outcomes[index] if outcome.library), None)

    @property
    def passed(self) -> bool:
        return all(verdict.fault is None for verdict in self.verdicts) and not self.changed

    def in_group(self, group: int) -> list[Verdict]:
        return [
            verdict for case, verdict in zip(self.exercise.cases, self.verdicts, strict=True) if case.group == group
        ]
