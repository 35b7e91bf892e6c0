"""Known mistakes, and the edits that repair search has proved."""

import re
from dataclasses import replace

from autograder.engine.diagnose.clues import Clue
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.known import Known
from autograder.engine.diagnose.repair.kinds import Kind, Trait
from autograder.engine.diagnose.repair.standing import Whereabouts
from autograder.engine.diagnose.repair.task import Step
from autograder.engine.diagnose.symptoms import recover_divisor
from autograder.engine.execute.outcome import Place
from autograder.engine.words import Message

_MAX_LINES = 3
# An exception of these kinds explains itself better than the edit that happens to remove it.
_PLAIN_CRASHES = {"float-size", "shape-not-tuple", "integer-power", "scalar-function", "torch-method", "not-in-numpy"}


def known_and_mended(evidence: Evidence) -> list[Clue]:
    report = evidence.report
    clues = [_step_clue(evidence, step) for step in _as_written(evidence, _merged(report.steps))]
    clues += [_known_clue(evidence, mistake) for mistake in report.known]
    is_all = report.is_complete and not report.left_out
    for clue in clues:
        clue.is_only_fault = is_all
    return sorted(clues, key=lambda clue: (clue.place is None, clue.place))


def _merged(steps: list[Step]) -> list[Step]:
    """Two edits are one finding when they mend the same mistake twice, or together replace one step by another."""
    merged: list[Step] = []
    for step in steps:
        for index, earlier in enumerate(merged):
            if _are_one_mistake(earlier, step):
                merged[index] = replace(
                    earlier, places=earlier.places + step.places, mistake=earlier.mistake or step.mistake
                )
                break
            is_a_detour = not earlier.is_proved or earlier.kind.traits & (Trait.GUESSING | Trait.REMOVING)
            if is_a_detour and earlier.places[0] == step.places[0] and not earlier.mistake:
                facts = earlier.facts | {"fixed": step.facts["fixed"]}
                merged[index] = replace(earlier, kind=Kind.WRONG_STEP, facts=facts)
                break
        else:
            merged.append(step)
    return merged


def _as_written(evidence: Evidence, steps: list[Step]) -> list[Step]:
    """Quote only the student's own code, and suggest a line only with all its edits."""
    fixed = {step.places[0]: step.facts["fixed"] for step in steps}
    spoils_the_type = evidence.report.is_not_boolean and evidence.returns_booleans
    written = []
    for step in steps:
        facts = step.facts | {"fixed": "" if spoils_the_type else fixed[step.places[0]]}
        if not evidence.is_own(facts["old"]):
            facts["old"] = evidence.text_at(step.places[0]).partition("#")[0].strip()
        written.append(replace(step, facts=facts))
    return written


def _are_one_mistake(first: Step, second: Step) -> bool:
    if first.kind is not second.kind or (first.mistake and second.mistake):
        return False
    is_a_habit = bool(first.kind.traits & (Trait.CERTAIN | Trait.LUCKY)) and first.facts["name"] == second.facts["name"]
    return is_a_habit or first.facts["old"] == second.facts["old"]


def _step_clue(evidence: Evidence, step: Step) -> Clue:
    traits = step.kind.traits
    crash = evidence.explain(step.error) if step.error else None
    if step.mistake:
        clue = _known_clue(evidence, step.mistake)
        # An edit that adds a step can make up for the fault on any later line.
        if Trait.COMPENSATING in traits and clue.place and not {clue.place, *clue.also} & {*step.places}:
            return clue
        if Trait.TELLING in traits:
            clue.details = [step.message.headline(), *clue.details]
    elif crash and crash.kind == "cause" and _says_more(crash, step):
        clue = crash
    else:
        clue = Clue("cause", step.message.key, None, step.message)
    clue.place, *clue.also = step.places
    clue.fix = Message("detail.fixed-line", step.facts) if step.facts["fixed"] else clue.fix
    clue.is_blocking = Trait.FORM in traits or (crash is not None and evidence.always_crashes)
    return clue


def _says_more(crash: Clue, step: Step) -> bool:
    if Trait.CERTAIN in step.kind.traits:
        return step.kind in (Kind.TORCH_METHOD, Kind.UNDEFINED_HELPER) and crash.id in (
            "crash.torch-method",
            "crash.undefined",
        )
    is_vague = step.kind is Kind.WRONG_STEP or bool(step.kind.traits & (Trait.COMPENSATING | Trait.REMOVING))
    return (is_vague and crash.place == step.places[0]) or crash.id.removeprefix("crash.") in _PLAIN_CRASHES


def _lines(evidence: Evidence, mistake: Known) -> list[Place]:
    """The values on the way narrow it down to a few lines. The author's patterns choose among those."""
    exercise = evidence.trial.exercise
    near = exercise.mistakes[mistake.id].near if mistake.id in exercise.mistakes else (exercise.divisor or {})["near"]
    shown, before, _ = evidence.report.lines.get(mistake.id, Whereabouts([], []))
    if shown:
        # Other faults shift the values. The author's best pattern, where it fits one line alone, says more.
        fitting = [place for place, line in evidence.lines() if near and re.search(near[0], line[:500], re.IGNORECASE)]
        if len(fitting) == 1 and fitting[0] not in shown + before and fitting[0] not in evidence.report.cleared:
            return fitting
        first = evidence.locate(near, among=shown + before)
        if first is None:
            return shown
        return [first, *shown] if len(shown) <= _MAX_LINES else [first, shown[0]]
    usual = evidence.locate(
        near, among=[place for place, _ in evidence.lines() if place not in evidence.report.cleared]
    )
    return [usual] if usual else evidence.span


def _known_clue(evidence: Evidence, mistake: Known) -> Clue:
    message = Message(f"mistake.{mistake.id}", mistake.facts)
    clue = Clue("cause", mistake.id, None, message, fix=message.fix())
    clue.mark(_lines(evidence, mistake))
    numbers = recover_divisor(evidence.trial) if len(evidence.known) == 1 else None
    if numbers and abs(numbers["yours"] - 1) > 1e-6:
        clue.details = [Message("detail.divisor", numbers)]
    return clue
