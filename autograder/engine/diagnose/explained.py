"""Detectors that explain wrong values by a known mistake, or by the edits that repair search found."""

from typing import Any

from autograder.engine.diagnose import general
from autograder.engine.diagnose.behaviour import Match
from autograder.engine.diagnose.clues import Clue
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.repair.kinds import Kind, Trait
from autograder.engine.diagnose.repair.task import Repair, Step
from autograder.engine.diagnose.symptoms import describe_symptom, recover_divisor
from autograder.engine.model.exercise import KnownMistake
from autograder.engine.words import Message

_VAGUE = Trait.COMPENSATING | Trait.REMOVING
# An exception of these kinds explains itself better than the edit that happens to remove it.
_PLAIN_CRASHES = {"float-size", "shape-not-tuple", "integer-power", "scalar-function", "torch-method", "not-in-numpy"}


def known_exactly(evidence: Evidence) -> list[Clue]:
    match = evidence.match
    if match and general.too_much_memory(evidence):
        return _known(evidence, match, Repair())
    if not match or not match.is_exact or len(match.behaviour.mistakes) > 1:
        return []
    suspect = evidence.locate(evidence.trial.pack.mistakes[match.behaviour.mistakes[0]].near)
    return _known(evidence, match, evidence.search(deep=False, suspect=suspect))


def repaired(evidence: Evidence) -> list[Clue]:
    match, repair, crash = evidence.match, evidence.repair, evidence.crash
    if not repair.is_complete:
        return []
    first, second = repair.steps[0], repair.steps[-1]
    if match and not match.is_exact and repair.is_single and Trait.TELLING in first.kind.traits:
        match = None  # the edit is proved on every case, the likeness only on some
    if match and len(match.behaviour.mistakes) == len(repair.steps):
        return _known(evidence, match, repair)
    if repair.is_single:
        clue = _by_divisor(evidence, first) or _step_clue(first, crash)
        clue.is_only_fault = True
        return [clue]
    if Trait.REMOVING in first.kind.traits and first.place == second.place:  # one step in place of another
        replaced = Step(Kind.WRONG_STEP, first.place, first.facts | {"fixed": ""})
        return [crash if crash and crash.kind == "cause" else _step_clue(replaced)]
    if len(repair.leaves) == 1:
        return [_step_clue(first, crash), _known_clue(evidence, repair.leaves[0], second, {})]
    if Trait.CERTAIN not in first.kind.traits and (first.kind.traits | second.kind.traits) & _VAGUE:
        # Two such edits can pass by a detour that says little of what the student got wrong.
        return [clue for clue in unrepaired(evidence) if clue.kind == "cause"] or [*map(_step_clue, repair.steps)]
    return [_step_clue(first, crash), _step_clue(second)]


def known_in_part(evidence: Evidence) -> list[Clue]:
    if not (match := evidence.match):
        return []
    return _known(evidence, match, evidence.repair) + ([] if match.is_exact else _crashes(evidence))


def other_divisor(evidence: Evidence) -> list[Clue]:
    return [clue, *_crashes(evidence)] if (clue := _by_divisor(evidence, None)) else []


def repaired_in_part(evidence: Evidence) -> list[Clue]:
    if not evidence.repair.steps:
        return []
    first = _step_clue(evidence.repair.steps[0], evidence.crash)
    if not evidence.repair.leaves:
        first.details = [*first.details, Message("detail.more-is-wrong")]
    return [first, *(_known_clue(evidence, name, None, {}) for name in evidence.repair.leaves)]


def unrepaired(evidence: Evidence) -> list[Clue]:
    crashes = [evidence.crash] if evidence.crash else []
    return (
        general.leftover_global(evidence)
        or general.one_rank_only(evidence)
        or [crash for crash in crashes if crash.kind == "cause"]
        or general.remembers(evidence)
        or general.wrong_structure(evidence)
        or crashes + general.ignored_argument(evidence)
        or [describe_symptom(evidence.trial)]
    )


def _crashes(evidence: Evidence) -> list[Clue]:
    """What else is wrong, beside a mistake that the values prove."""
    return (general.one_rank_only(evidence) or [evidence.crash]) if evidence.crash else []


def _step_clue(step: Step, crash: Clue | None = None) -> Clue:
    if crash and Trait.CERTAIN not in step.kind.traits:
        is_vague = step.kind.traits & _VAGUE and crash.kind == "cause" and crash.place == step.place
        if is_vague or crash.id.removeprefix("crash.") in _PLAIN_CRASHES:
            crash.place, crash.fix = step.place, step.fix
            return crash
    return Clue("cause", step.message.key, step.place, step.message, fix=step.fix)


def _known(evidence: Evidence, match: Match, repair: Repair) -> list[Clue]:
    names, steps = match.behaviour.mistakes, repair.steps if repair.is_complete else []
    step_of: dict[str, Step] = {}
    if len(names) == 1 and steps:
        step_of[names[0]] = steps[0]
    elif len(steps) == 2 and len(repair.leaves) == 1 and repair.leaves[0] in names:
        step_of = {name: steps[name in repair.leaves] for name in names}
    facts = {} if match.behaviour.value is None else {"value": match.behaviour.value}
    clues = [_known_clue(evidence, name, step_of.get(name), facts) for name in names]
    clues[0].is_only_fault = match.is_exact or repair.is_single
    if len(names) == 1 and (numbers := recover_divisor(evidence.trial)) and abs(numbers["yours"] - 1) > 1e-6:
        clues[0].details = [*clues[0].details, Message("detail.divisor", numbers)]
    return clues


def _known_clue(evidence: Evidence, known: KnownMistake | str, step: Step | None, facts: dict[str, Any]) -> Clue:
    mistake = evidence.trial.pack.mistakes[known] if isinstance(known, str) else known
    message = Message(f"mistake.{mistake.id}", facts)
    clue = Clue("cause", mistake.id, evidence.locate(mistake.near), message, fix=message.fix())
    # An edit that adds a step can make up for the fault on any later line.
    if step and (clue.place in (None, step.place) or Trait.COMPENSATING not in step.kind.traits):
        clue.place, clue.fix = step.place, step.fix or clue.fix
    if step and (Trait.TELLING in step.kind.traits or (step.kind is Kind.CONSTANT and len(step.facts["new"]) > 2)):
        clue.details = [step.message.headline()]
    return clue


def _by_divisor(evidence: Evidence, step: Step | None) -> Clue | None:
    divisor, numbers = evidence.trial.pack.divisor, recover_divisor(evidence.trial)
    if not divisor or not numbers:
        return None
    return _known_clue(
        evidence, KnownMistake(f"{evidence.name}.divisor", divisor["near"], evidence.name), step, numbers
    )
