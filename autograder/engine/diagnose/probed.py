"""What the probes have proved: an argument without effect, one number of axes only, overflow, a change in place."""

import math

from autograder.engine.diagnose.batches import BATCH_RANKS
from autograder.engine.diagnose.clues import Clue, cause
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.general import leftover_global
from autograder.engine.diagnose.nudges import EACH, value_at
from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.words import Message

_MAX_QUOTES, _MAX_NAMES = 3, 6


def without_effect(evidence: Evidence) -> list[Clue]:
    """One finding for each optional argument, and one for all that every call has."""
    report, exercise = evidence.report, evidence.trial.exercise
    named = [*report.known, *(step.mistake for step in report.steps if step.mistake)]
    explained = {
        name for known in named if known.id in exercise.mistakes for name in exercise.mistakes[known.id].ignores
    }
    paths = [path for path in report.without_effect if path[0] not in explained]
    required = [path for path in paths if path[0] not in report.left_out]
    groups = [[path] for path in paths if path not in required]
    clues = [_ignored(evidence, group) for group in groups]
    if required and not evidence.placeholders:
        clues += leftover_global(evidence) or [_ignored(evidence, required)]
    return clues


def _ignored(evidence: Evidence, paths: list[tuple[str, ...]]) -> Clue:
    names = [path[0] + "".join("[i]" if key == EACH else f'["{key}"]' for key in path[1:]) for path in paths]
    names, exercise = names[:_MAX_NAMES], evidence.trial.exercise
    cases = {tuple(effect.path): exercise.cases[effect.case] for effect in exercise.effects}
    is_a_sublayer = any(
        len(path) > 1 and isinstance(value_at(exercise.named(cases[path]), path), dict) for path in paths
    )
    note = evidence.note_for_later([key for path in paths for key in path if key != EACH])
    if is_a_sublayer or note:
        clue = cause("slip.unfinished", None, names=names)
    else:
        is_unread = all(len(path) == 1 and path[0] in evidence.unread for path in paths)
        clue = cause("slip.ignored-argument", None, names=names)
        clue.message = clue.message if is_unread else Message("slip.no-effect", {"names": names})
    clue.place = note or (evidence.note_for_later() if is_a_sublayer else None) or evidence.first_line()
    return clue


def one_rank(evidence: Evidence) -> list[Clue]:
    report, batching = evidence.report, evidence.trial.exercise.batching
    if not report.ranks or not batching:
        return []
    name, item_axes = next(iter(batching.item_axes.items()))
    clue = cause("slip.one-rank", None, name=name, ranks=sorted(item_axes + rank for rank in report.ranks))
    passed = [
        case
        for case, verdict in zip(evidence.trial.exercise.cases, evidence.trial.verdicts, strict=True)
        if not verdict.fault
    ]
    passes_with_others = any(
        case.ranks and len(case.batch) not in report.ranks and math.prod(case.batch) > 1 for case in passed
    )
    # With a fault left, or with a size edited, it is not known which number the answer was written for.
    if not report.is_complete or any(step.kind is Kind.SIZE for step in report.steps):
        clue.message = Message("slip.some-rank")
    elif 0 in report.ranks and (passes_with_others or not report.steps_for_one_rank):
        clue.message = Message("slip.some-batches")
    elif sorted(report.ranks) == list(BATCH_RANKS[1:]):
        clue.message = Message("slip.needs-batch")
    elif item_axes + max(report.ranks) == 1:
        clue.message = Message("slip.one-row", {"name": name})
    crashes = [error.place for error in evidence.errors[:1] if error.place]
    clue.mark([place for place, _ in report.steps_for_one_rank] or crashes)
    if clue.place is None:
        clue.mark_span(evidence.unless_everything(report.batch_suspects))
    if quotes := list(dict.fromkeys(text for _, text in report.steps_for_one_rank if evidence.is_own(text))):
        clue.details = [*clue.details, Message("detail.fixed-axes", {"steps": quotes[:_MAX_QUOTES]})]
    if "sum" in batching.joins.values():
        clue.details = [*clue.details, Message("detail.summed-over-batch")]
    clue.is_only_fault = report.is_complete and not report.left_out
    return [clue]


def out_of_range(evidence: Evidence) -> list[Clue]:
    if not evidence.report.out_of_range:
        return []
    is_overflow, place = evidence.report.out_of_range
    return [cause("slip.overflow" if is_overflow else "slip.underflow", place)]


def changed_arguments(evidence: Evidence) -> list[Clue]:
    if changed := evidence.trial.changed:
        names = list(dict.fromkeys(name for outcome in changed for name in outcome.changed))
        return [cause("slip.in-place", changed[0].changed_at, names=names)]
    if evidence.errors and evidence.report.changed:
        return [cause("slip.in-place", evidence.report.changed_at, names=evidence.report.changed)]
    return []
