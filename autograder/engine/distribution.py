"""Decide whether two samples come from one distribution.

A profile lists events, such as "entry 3 is 0", and how often each came about in a sample. The events are chosen on
other calls than those that are counted. If another sample has the same distribution, then given an event's total
count, that sample's share of it is hypergeometric. Its n calls allow n + 1 counts, so the chance of one whose
probability is below t is at most (n + 1) t. Adding up over the events gives `Gap.log_chance`, with no approximation.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.engine.model.samples import FIRST_ENTRY, LAYOUT, MAX_NUMBERS, SIZE

FALSE_ALARM = 1e-12
"""The most that one case risks of failing a right answer."""
SUMMARIES = ("mean", "size", "min", "max")
_CLOSE = 1e-5
_MAX_VALUES = 40
_ENTRY_QUANTILES = (0.1, 0.5, 0.9)
_SUMMARY_QUANTILES = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)
_GOLDEN = 0.381966  # a cut half way between two whole numbers could be a third one
_PRIME = 9973
_WEIGHTS = np.array([pow(11, 7 * (index + 1), _PRIME) for index in range(MAX_NUMBERS)])

Profile = dict[str, Any]
"""JSON data. See `profile_of`."""


@dataclass(frozen=True)
class Event:
    kind: str
    """`layout`, `value`, `below`, `pair`, `whole`, or one of `SUMMARIES`."""
    entries: tuple[int, ...] = ()
    value: float | None = None
    """None for "none of the listed values"."""


@dataclass(frozen=True)
class Gap:
    """An event that comes about too often, or too rarely."""

    event: Event
    share: float
    expected_share: float
    log_chance: float
    """Of so large a gap on any event between samples of one distribution, at most."""


def profile_of(table: np.ndarray, max_entries: int = MAX_NUMBERS) -> Profile:
    """The first fifth of the calls chooses the events, and the rest is counted."""
    pilot, counted = np.split(table, [len(table) // 5])
    entries = pilot[:, FIRST_ENTRY:]
    width = entries.shape[1]
    watched = np.unique(np.linspace(0, width - 1, min(width, max_entries)).round().astype(int)).tolist()
    values = {entry: _values(entries[:, entry]) for entry in watched}
    profile: Profile = {
        "calls": len(counted),
        "layouts": np.unique(pilot[:, LAYOUT])[:_MAX_VALUES].tolist(),
        "values": [[entry, own] for entry, own in values.items() if own],
        "cuts": [[entry, _cuts(entries[:, entry], _ENTRY_QUANTILES)] for entry, own in values.items() if not own],
        "middles": [_cuts(column, [0.5])[0] for column in entries.T],
        "summaries": [_cuts(column, _SUMMARY_QUANTILES) for column in _summaries(entries)] if width > 1 else [],
        "wholes": [],
    }
    if width > 1 and (entries == entries.round()).all():
        wholes, counts = np.unique(checksums(entries), return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:_MAX_VALUES]
        profile["wholes"] = sorted(wholes[commonest[counts[commonest] > 1]].tolist())
    return profile | {"counts": [int(happened.sum()) for _, happened in _events(profile, counted)]}


def figures_of(table: np.ndarray) -> dict[str, float]:
    """Over all the entries of all the calls."""
    entries = table[:, FIRST_ENTRY:]
    figures = {"zeros": (entries == 0).mean(), "mean": entries.mean(), "deviation": entries.std()}
    figures |= {"min": entries.min(), "max": entries.max(), "length": table[:, SIZE].mean()}
    return {name: float(f"{value:.4g}") for name, value in figures.items()}


def gaps(profile: Profile, table: np.ndarray, chance: float = FALSE_ALARM) -> list[Gap]:
    """The widest first. A sample of the profile's own distribution has any with a probability below `chance`."""
    events, counts = zip(*((event, happened.sum()) for event, happened in _events(profile, table)), strict=True)
    mine, theirs, calls, others = np.array(counts), np.array(profile["counts"]), len(table), profile["calls"]
    log_factorial = np.concatenate([[0.0], np.log(np.arange(1, calls + others + 1)).cumsum()])

    def log_choose(total: int, chosen: np.ndarray) -> Any:
        return log_factorial[total] - log_factorial[chosen] - log_factorial[total - chosen]

    log_chances = log_choose(calls, mine) + log_choose(others, theirs) - log_choose(calls + others, mine + theirs)
    log_chances += math.log((calls + 1) * len(events))
    return [
        Gap(events[index], float(mine[index] / calls), float(theirs[index] / others), float(log_chances[index]))
        for index in np.argsort(log_chances, kind="stable")
        if log_chances[index] < math.log(chance)
    ]


def _events(profile: Profile, table: np.ndarray) -> Iterator[tuple[Event, np.ndarray]]:
    """Each with the calls on which it comes about."""
    entries = table[:, FIRST_ENTRY:]
    width = entries.shape[1]
    yield from _one_of("layout", (), profile["layouts"], table[:, LAYOUT, None] == profile["layouts"])
    for entry, values in profile["values"]:
        yield from _one_of("value", (entry,), values, are_close(entries[:, entry], values))
    for entry, cuts in profile["cuts"]:
        yield from ((Event("below", (entry,), cut), entries[:, entry] < cut) for cut in cuts)
    for kind, column, cuts in zip(SUMMARIES, _summaries(entries), profile["summaries"], strict=False):
        yield from ((Event(kind, (), cut), column < cut) for cut in cuts)
    is_low = entries < profile["middles"]
    for first, second in sorted({(other, entry) for entry in range(1, width) for other in (0, entry - 1)}):
        yield Event("pair", (first, second)), is_low[:, first] == is_low[:, second]
    if profile["wholes"]:
        yield from _one_of("whole", (), profile["wholes"], checksums(entries)[:, None] == profile["wholes"])


def _one_of(
    kind: str, entries: tuple[int, ...], values: list[float], matches: np.ndarray
) -> Iterator[tuple[Event, np.ndarray]]:
    yield from ((Event(kind, entries, value), matches[:, index]) for index, value in enumerate(values))
    yield Event(kind, entries), matches.sum(axis=1) == 0


def are_close(column: np.ndarray, values: list[float]) -> np.ndarray:
    """By call and value."""
    return np.asarray(np.abs(column[:, None] - values) <= _CLOSE * np.abs(values) + 1e-12)


def checksums(entries: np.ndarray) -> np.ndarray:
    """One number for each result that is made of whole numbers."""
    return np.asarray((entries.round() % _PRIME).astype(np.int64) @ _WEIGHTS[: entries.shape[1]] % _PRIME)


def _summaries(entries: np.ndarray) -> list[np.ndarray]:
    """They add up what is too slight to show in any one entry."""
    return [entries.mean(axis=1), np.sqrt((entries**2).mean(axis=1)), entries.min(axis=1), entries.max(axis=1)]


def _rounded(value: float) -> float:
    return float(f"{value:.7g}")


def _values(column: np.ndarray) -> list[float]:
    """All that it takes, or none if they are many."""
    values = sorted({*map(_rounded, np.unique(column))})
    return values if len(values) <= _MAX_VALUES else []


def _cuts(column: np.ndarray, quantiles: Any) -> list[float]:
    """Thresholds near the quantiles, far enough from every value that rounding takes none across."""
    ordered, margin = np.sort(column), 20 * _CLOSE * np.abs(column).max() + 1e-9
    edges = np.concatenate([[ordered[0] - 3 * margin], ordered, [ordered[-1] + 3 * margin]])
    ranks = np.flatnonzero(np.diff(edges) > margin)
    nearest = {ranks[np.abs(ranks - quantile * len(column)).argmin()] for quantile in quantiles}
    return [_rounded(edges[rank] + _GOLDEN * (edges[rank + 1] - edges[rank])) for rank in sorted(nearest)]
