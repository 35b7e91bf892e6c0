"""Put into figures how a random answer's results differ from a right one's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.engine.diagnose.clues import Clue, symptom
from autograder.engine.diagnose.symptoms import call_text, part_name
from autograder.engine.distribution import Gap, are_close, checksums, figures_of
from autograder.engine.execute.outcome import Outcome
from autograder.engine.judge import Trial, align
from autograder.engine.model.exercise import CompiledCase, CompiledExercise
from autograder.engine.model.samples import FIRST_ENTRY, HUGE, SIZE

_MAX_LISTED = 12
_NOTICEABLE = 0.05

_Difference = tuple[str, dict[str, Any]]


def is_constant(outcome: Outcome) -> bool:
    return outcome.sample is not None and bool((outcome.sample == outcome.sample[0]).all())


def how_it_differs(trial: Trial, index: int) -> Clue:
    """The plainest true thing that can be said of a case whose distribution is wrong."""
    case, outcome = trial.exercise.cases[index], trial.outcomes[index][0]
    differences = _differences(trial.exercise, case, outcome, trial.verdicts[index].gaps)
    key, facts = next(differences, ("other", {}))
    return symptom(f"symptom.random-{key}", call=call_text(trial.exercise, case), calls=case.rule["calls"], **facts)


def _differences(
    exercise: CompiledExercise, case: CompiledCase, outcome: Outcome, gaps: list[Gap]
) -> Iterator[_Difference]:
    if (table := outcome.sample) is None or not gaps:
        return
    mine, right, profile = figures_of(table), case.rule["figures"], case.rule["profile"]
    kinds = {gap.event.kind for gap in gaps}
    if max(mine["max"], -mine["min"]) >= HUGE > max(right["max"], -right["min"]):
        yield "not-finite", {}
    if is_constant(outcome) and any(0 < count < profile["calls"] for count in profile["counts"]):
        yield "constant", {}
    if "layout" in kinds and round(mine["length"], 1) != round(right["length"], 1):
        yield "length", {"got": round(mine["length"], 1), "wanted": round(right["length"], 1)}
    names = _entry_names(exercise, case)
    if "layout" not in kinds and len(profile["layouts"]) == 1 and len(names) == len(profile["middles"]):
        yield from _of_single_entries(case, table, gaps, names)
        yield from _of_all_entries(mine, right, kinds)
        if not kinds & {"value", "below"}:
            pairs = [gap.event.entries for gap in gaps if gap.event.kind == "pair"]
            yield from (("pair", {"first": names[first], "second": names[second]}) for first, second in pairs)
    for gap in gaps:
        if gap.event.kind == "whole" and gap.event.value is not None and gap.share > gap.expected_share:
            row = table[checksums(table[:, FIRST_ENTRY:]) == gap.event.value][0]
            numbers = ", ".join(f"{number:g}" for number in row[FIRST_ENTRY:][: int(row[SIZE])])
            yield "whole", {"numbers": numbers, **_shares(gap.share, gap.expected_share)}


def _of_single_entries(
    case: CompiledCase, table: np.ndarray, gaps: list[Gap], names: list[str]
) -> Iterator[_Difference]:
    gaps = [gap for gap in gaps if gap.event.kind == "value"]
    allowed = dict(case.rule["profile"]["values"])
    zeros, right_zeros = figures_of(table)["zeros"], case.rule["figures"]["zeros"]
    are_real = any(value % 1 for values in allowed.values() for value in values)
    if are_real and any(gap.event.value == 0 for gap in gaps) and abs(zeros - right_zeros) > _NOTICEABLE:
        yield "zeros", _shares(zeros, right_zeros)
    for gap in gaps:
        (entry,) = gap.event.entries
        if gap.event.value is None and not gap.expected_share and len(allowed[entry]) <= _MAX_LISTED:
            column = table[:, FIRST_ENTRY + entry]
            strays, counts = np.unique(column[~are_close(column, allowed[entry]).any(axis=1)], return_counts=True)
            wanted = [f"{value + 0:.6g}" for value in allowed[entry]]
            yield "impossible", {"part": names[entry], "value": f"{strays[counts.argmax()]:.6g}", "wanted": wanted}
    for gap in gaps:
        if gap.event.value is not None:
            facts = {"part": names[gap.event.entries[0]], "value": f"{gap.event.value + 0:.6g}"}
            yield "share" if gap.share else "never", facts | _shares(gap.share, gap.expected_share)


def _of_all_entries(mine: dict[str, float], right: dict[str, float], kinds: set[str]) -> Iterator[_Difference]:
    if "below" not in kinds and not kinds & {"mean", "size", "min", "max"}:
        return
    unit = right["deviation"]
    if abs(mine["mean"] - right["mean"]) > 4 * _NOTICEABLE * unit > 0:
        decimals = 1 - int(np.floor(np.log10(unit)))
        yield "mean", {"got": round(mine["mean"], decimals) + 0, "wanted": round(right["mean"], decimals) + 0}
    if kinds & {"below", "size"} and abs(mine["deviation"] - unit) > _NOTICEABLE * unit:
        yield "deviation", {"got": mine["deviation"], "wanted": unit}
    if kinds & {"min", "max"} and max(abs(mine[end] - right[end]) for end in ("min", "max")) > unit:
        yield "range", {"low": mine["min"], "high": mine["max"], "right_low": right["min"], "right_high": right["max"]}


def _shares(mine: float, right: float) -> dict[str, Any]:
    return {"got": round(100 * mine), "wanted": round(100 * right)}


def _entry_names(exercise: CompiledExercise, case: CompiledCase) -> list[str]:
    """In the order of a sample's columns."""
    parts = [part for part in align((), _in_order(case.expected), case.expected) if not part.discrete]
    return [
        part_name(exercise, part.path) + (str(list(index)) if index else "")
        for part in parts
        for index in np.ndindex(part.expected.shape)
    ]


def _in_order(value: Any) -> Any:
    """With floats for ints, so that a list of them is lined up entry by entry."""
    if isinstance(value, int):
        return float(value)
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value, key=str)}
    return [*map(_in_order, value)] if isinstance(value, (list, tuple)) else value
