"""Probes that compare an answer with itself, and so prove a fault whatever else is wrong with it."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.batch_flow import fixed_steps, over_the_whole_array
from autograder.engine.diagnose.batches import BATCH_RANKS, calls_at
from autograder.engine.diagnose.nudges import are_identical, nudged
from autograder.engine.diagnose.repair.candidates import CandidateRunner, Run
from autograder.engine.diagnose.repair.standing import Standing, plainness
from autograder.engine.diagnose.syntax import callee, quote, unread_parameters
from autograder.engine.execute.loader import place_of
from autograder.engine.execute.outcome import Place
from autograder.engine.model.exercise import CompiledCase, Effect
from autograder.engine.model.values import encode

_SAMPLE = 5
_MAX_ITEMS = 8


def best_ranks(runner: CandidateRunner) -> list[int]:
    """The numbers of batch axes with which the answer does best, if it does not do the same with all of them."""
    with runner.within(replace(runner.scope, rank=None)):
        cases = [case for case in runner.cases if len(case.ranks) > 1 and np.prod(case.batch) <= _MAX_ITEMS]
        cases.sort(key=lambda case: plainness(runner, case))
    by_need = {(len(case.batch), len(case.calls[0]["kwargs"])): case for case in reversed(cases)}
    sample = sorted(by_need.values(), key=lambda case: len(case.batch))[:_SAMPLE]
    ranks = [rank for rank in BATCH_RANKS if sum(rank in case.ranks for case in sample) * 2 > len(sample)]
    if not runner.exercise.batching or not ranks:
        return []
    runs: dict[int, list[Run | None]] = {}
    for rank in ranks:
        with runner.within(replace(runner.scope, rank=rank)):
            runs[rank] = [runner.run(case, traced=case is sample[0]) if rank in case.ranks else None for case in sample]

    def progress(rank: int) -> tuple[float, ...]:
        own = [run for run in runs[rank] if run]
        measures = [(run.passes, not run.error, len(run.right_values), run.stage, run.line_reached) for run in own]
        return tuple(np.mean(measures, axis=0))

    best = max(ranks, key=progress)
    alike = [rank for rank in ranks if all(map(_are_alike, runs[rank], runs[best]))]
    if 1 in ranks and 1 not in alike:  # an axis of length 1 let two batch axes pass for none, or the reverse
        alike = [best]
    return [] if alike == ranks else sorted(alike, key=lambda rank: (rank == 0, rank))


def _are_alike(first: Run | None, second: Run | None) -> bool:
    if not first or not second:
        return True
    mine, theirs = (behaviour.fingerprint(run.case, run.verdict) for run in (first, second))
    are_misshapen = first.verdict.fault == second.verdict.fault == "shape"  # an axis too many cannot be put back
    return are_misshapen or (behaviour.are_equal(mine, theirs) and first.line_reached == second.line_reached)


def steps_for_one_rank(runner: CandidateRunner, case: CompiledCase) -> list[tuple[Place, str]]:
    found, whole = [], []
    for unit, code in runner.survey(case):

        def is_array(node: ast.AST, known: Any = code.known) -> bool:
            if isinstance(node, ast.Name):
                return known.sort_of(node.id) in ("array", None)
            return callee(node) in ("sort", "argsort", "cumsum", "exp", "log", "array", "asarray", "softmax")

        found += [((unit.cell, node.lineno), quote(node)) for node in fixed_steps(unit.module, code.batched, is_array)]
        whole += [((unit.cell, node.lineno), quote(node)) for node in over_the_whole_array(code.batched)]
    is_one_result_each = runner.exercise.batching and "stack" in runner.exercise.batching.joins.values()
    if is_one_result_each and runner.scope.rank == 0:
        found += whole
    return sorted(found, key=lambda step: step[0])


def without_effect(runner: CandidateRunner, only: set[str] | None = None) -> Iterator[list[str]]:
    """The arguments, and entries of dictionaries, that change the right result and not the answer's."""
    own = [unit.module for unit in runner.units if getattr(unit.module.body[0], "name", "") == runner.exercise.name]
    unread = unread_parameters(own[0].body[0]) if own else []
    results: dict[int, Run] = {}

    def is_indifferent(effect: Effect) -> bool:
        case = runner.exercise.cases[effect.case]
        with runner.within(runner.scope_for(case)):
            before = results[effect.case] = results.get(effect.case) or runner.run(case)
        if before.error or not _has_numbers(before):
            return False
        after = _run_nudged(runner, effect)
        return not after.error and are_identical(before.value, after.value)

    def shows_elsewhere(path: list[str]) -> bool:
        """An id or a count can matter on some inputs only, and for a wrong answer on others than for the right one."""
        for case in runner.cases:
            named = runner.exercise.named(case)
            if case.is_probed and len(path) == 1 and type(named.get(path[0])) is int:
                before, after = runner.run(case), runner.run(case, named=nudged(named, path, 0))
                if not (before.error or after.error or are_identical(before.value, after.value)):
                    return True
        return False

    found: list[list[str]] = []
    for path in sorted({tuple(effect.path): effect.path for effect in runner.exercise.effects}.values(), key=len):
        if any(path[: len(other)] == other for other in found) or (only is not None and ".".join(path) not in only):
            continue
        effects = [effect for effect in runner.exercise.effects if effect.path == path]
        if path[0] in unread or (all(map(is_indifferent, effects)) and not shows_elsewhere(path)):
            found.append(path)
            yield path


def has_effect(runner: CandidateRunner, name: str) -> bool:
    """Whether an argument is seen to change the answer's result. A crash shows nothing either way."""
    for effect in (effect for effect in runner.exercise.effects if effect.path[0] == name):
        case = runner.exercise.cases[effect.case]
        with runner.within(runner.scope_for(case)):
            before = runner.run(case)
        after = _run_nudged(runner, effect)
        if not (before.error or after.error or are_identical(before.value, after.value)):
            return True
    return False


def _run_nudged(runner: CandidateRunner, effect: Effect) -> Run:
    case = runner.exercise.cases[effect.case]
    with runner.within(runner.scope_for(case)):
        return runner.run(case, named=nudged(runner.exercise.named(case), effect.path, effect.way))


def _has_numbers(run: Run) -> bool:
    """Whole numbers stay the same by chance. A result that is missing, or all 0 or NaN, depends on nothing."""
    if run.verdict.fault == "structure":
        return False
    finite = [part.got[np.isfinite(part.got)] for part in run.verdict.parts]
    return all(values.size for values in finite) and any(values.dtype.kind == "f" and values.any() for values in finite)


@dataclass
class OutOfRange:
    """A number grows to infinity, or shrinks to 0 and is then divided by or has its logarithm taken."""

    is_overflow: bool
    place: Place | None
    cases: list[CompiledCase]


def out_of_range(runner: CandidateRunner, standing: Standing) -> OutOfRange | None:
    found: list[OutOfRange] = []
    for failed in standing.failing:
        is_spoilt = any(p.fault == "values" and not np.isfinite(p.got).all() for p in failed.verdict.parts)
        if is_spoilt or failed.verdict.fault == "property" or isinstance(failed.error, ArithmeticError):
            events = _floating_point_events(runner, failed.case)
            overflows = [place for kind, place in events if kind == "overflow"]
            later = [place for kind, place in events if kind != "underflow"]
            if overflows or (later and events[0][0] == "underflow"):
                found.append(OutOfRange(bool(overflows), (overflows or later)[0], [failed.case]))
            elif found and isinstance(failed.error, ZeroDivisionError):  # `math.exp` underflows without a word
                found[0].cases.append(failed.case)
    if not found:
        return None
    first = max(found, key=lambda item: item.is_overflow)
    return replace(first, cases=[case for item in found for case in item.cases])


def _floating_point_events(runner: CandidateRunner, case: CompiledCase) -> list[tuple[str, Place | None]]:
    events: list[tuple[str, Place | None]] = []
    with np.errstate(all="call", call=lambda kind, _: events.append((kind, place_of(sys._getframe())))):
        error = runner.run(case).error
    if isinstance(error, OverflowError) and "range" in str(error):
        events.append(("overflow", runner.session.explain(error)["place"]))
    return events


def changed_arguments(runner: CandidateRunner) -> tuple[list[str], Place | None]:
    """A change in place that a crash has hidden so far."""
    exercise, rank = runner.exercise, runner.scope.rank
    for case in sorted(runner.cases, key=lambda case: case.size):
        named = exercise.named(case)
        if rank is not None and exercise.batching:
            named = calls_at(rank, named, case.batch, exercise.batching)[0]
        call = exercise.call(
            lambda *args, **kwargs: {"args": encode([*args]), "kwargs": encode(kwargs)["items"]}, named
        )
        with runner.session.at_most(1):
            if names := runner.session.observe(call, measure_memory=False).get("changed"):
                return names, runner.session.find_change(call)
    return [], None
