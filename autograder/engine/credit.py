"""What a case that does not pass still earns: each returned value has an equal share of it."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.engine.judge import Trial, Verdict, align, differs
from autograder.engine.model.enums import Fault
from autograder.engine.model.exercise import CompiledCase
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import leaves

WRONG_FORM = 0.5
"""For right values in a wrong shape, type or place."""
UNCHANGED_WEIGHT = 1.0
_MAX_PERMUTED_AXES = 5
_MAX_PLACES = 12


@dataclass(frozen=True)
class _Value:
    credit: float
    shows_work: bool = False
    """It earns credit, and neither a constant nor one of the arguments would."""


def score(trial: Trial, points: float, tolerance: Tolerance) -> float:
    if trial.passed:
        return points
    exercise, by_group = trial.exercise, [list[float]() for _ in trial.exercise.groups]
    has_worked = False
    for case, verdict, outcomes in zip(exercise.cases, trial.verdicts, trial.outcomes, strict=True):
        credit = _credit(case, verdict, outcomes[0].value, tolerance)
        by_group[case.group].append(credit)
        has_worked |= credit > 0 and exercise.groups[case.group].is_random
    # Without this gate, a constant or the textbook's numbers would collect the easy groups.
    if trial.library or not has_worked:
        return 0.0
    earned = sum(group.weight * sum(own) / len(own) for group, own in zip(exercise.groups, by_group, strict=True))
    earned += 0.0 if trial.changed else UNCHANGED_WEIGHT
    return rounded_down(points * earned / (sum(group.weight for group in exercise.groups) + UNCHANGED_WEIGHT))


def rounded_down(points: float) -> float:
    return math.floor(round(points * 100, 6)) / 100


def _credit(case: CompiledCase, verdict: Verdict, got: Any, tolerance: Tolerance) -> float:
    if verdict.has_right_values:
        return WRONG_FORM if verdict.fault else 1.0
    if case.is_sampled:
        is_only_misshapen = verdict.fault == Fault.SHAPE and all(gap.event.kind == "layout" for gap in verdict.gaps)
        return WRONG_FORM if is_only_misshapen else 0.0
    if verdict.fault not in (Fault.STRUCTURE, Fault.SHAPE, Fault.VALUES) or "max_bytes" in case.rule:
        return 0.0
    values = list(_Comparison(case, tolerance).values(case.expected, got))
    if not any(value.shows_work for value in values):
        return 0.0
    share = sum(value.credit for value in values) / len(values)
    if share == 1 or (all(value.credit == WRONG_FORM for value in values) and _is_repacked(case.expected, got)):
        return max(WRONG_FORM, 1 - 1 / len(values))  # all is there, which is no worse than leaving one out
    return share


def _is_repacked(expected: Any, got: Any) -> bool:
    """A dict for a tuple, or the reverse."""
    return isinstance(expected, dict) != isinstance(got, dict) and isinstance(got, (dict, tuple, list))


@dataclass
class _Comparison:
    case: CompiledCase
    tolerance: Tolerance

    def values(self, expected: Any, got: Any) -> Iterator[_Value]:
        """One for each item of a tuple and each key of a dict. The items of a list share one."""
        if isinstance(expected, dict):
            named = got if isinstance(got, dict) else dict(enumerate(got if isinstance(got, (tuple, list)) else ()))
            strays = [item for key, item in named.items() if key not in expected]
            for key, item in expected.items():
                yield from self._item(item, named.get(key), strays)
        elif isinstance(expected, tuple):
            items = list(got) if isinstance(got, (tuple, list)) else [got]
            strays = list(got.values()) if isinstance(got, dict) else []
            for index, item in enumerate(expected):
                others = items[:index] + items[index + 1 :] + strays
                yield from self._item(item, items[index] if index < len(items) else None, others)
        elif isinstance(expected, list):
            items = list(got) if isinstance(got, (tuple, list)) or np.ndim(got) else []
            pairs = itertools.zip_longest(expected, items[: len(expected)])
            if own := [value for pair in pairs for value in self.values(*pair)]:
                yield _Value(sum(value.credit for value in own) / len(own), any(value.shows_work for value in own))
        elif expected is not None:
            yield self._array(expected, got)

    def _item(self, expected: Any, in_its_place: Any, elsewhere: list[Any]) -> list[_Value]:
        choices = [list(self.values(expected, in_its_place))]
        for other in elsewhere[:_MAX_PLACES]:
            choices.append([_Value(min(v.credit, WRONG_FORM), v.shows_work) for v in self.values(expected, other)])
        return max(choices, key=lambda values: sum(value.credit for value in values))

    def _array(self, expected: Any, got: Any) -> _Value:
        (part,) = align((), expected, got)
        if part.fault == Fault.STRUCTURE:
            return _Value(0.0)
        if part.fault is None:
            is_right = not self._differs(part.expected, part.got)
            credit = WRONG_FORM if part.expected.dtype.kind == "b" and part.got.dtype.kind != "b" else 1.0
        else:
            is_right, credit = self._is_rearranged(part.expected, part.got), WRONG_FORM
        if not is_right:
            return _Value(0.0)
        is_telling = self._is_telling(part.expected)
        return _Value(credit if is_telling or part.fault is None else 0.0, is_telling)

    def _is_rearranged(self, expected: np.ndarray, got: np.ndarray) -> bool:
        """Reshaped, or with its axes in another order."""
        if got.size != expected.size:
            return False
        got = got.squeeze()
        orders = itertools.permutations(range(got.ndim)) if got.ndim <= _MAX_PERMUTED_AXES else [range(got.ndim)]
        return any(not self._differs(expected, got.transpose(order).reshape(expected.shape)) for order in orders)

    def _is_telling(self, expected: np.ndarray) -> bool:
        flat = np.sort(expected.astype(float), axis=None)
        is_round_number = flat.size == 1 and (not np.isfinite(flat[0]) or flat[0] == round(flat[0], 2))
        if flat.size == 0 or is_round_number or (flat.size > 1 and np.allclose(flat, flat[0], atol=1e-12)):
            return False
        arguments = [leaf for leaf in leaves(self.case.inputs) if isinstance(leaf, (np.ndarray, float))]
        return not any(
            np.size(argument) == flat.size and not self._differs(flat, np.sort(np.asarray(argument, float), axis=None))
            for argument in arguments
        )

    def _differs(self, expected: np.ndarray, got: np.ndarray) -> bool:
        return bool(differs(expected, got, self.case.rule, self.tolerance).any())
