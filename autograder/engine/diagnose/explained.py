"""Known mistakes, and the edits that repair search has proved."""

from collections.abc import Sequence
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

# An exception of these kinds explains itself better than the edit that happens to remove it.
_PLAIN_CRASHES = {"float-size", "shape-not-tuple", "integer-power", "scalar-function", "torch-method", "not-in-numpy"}
_SAME_AS_THE_CRASH = {
    (Kind.TORCH_METHOD, "crash.torch-method"),
    (Kind.UNDEFINED_HELPER, "crash.undefined"),
    (Kind.FLOAT_SIZE, "crash.float-size"),
}


def known_and_mended(evidence: Evidence) -> list[Clue]:
    report = evidence.report
    clues = [_step_clue(evidence, step) for step in _as_written(evidence, _merged(report.steps))]
    for mistake in report.known:
        clues.append(_known_clue(evidence, mistake))
        _mark(clues[-1], evidence, mistake, ())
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
                merged[index] = replace(earlier, kind=Kind.WRONG_STEP)
                break
        else:
            merged.append(step)
    return merged


def _as_written(evidence: Evidence, steps: list[Step]) -> list[Step]:
    """Quote only the student's own code, and suggest a line only with all its edits."""
    fixed = {step.places[0]: step.facts["fixed"] for step in steps}
    written = []
    for step in steps:
        facts = step.facts | {"fixed": fixed[step.places[0]] if _is_worth_copying(evidence, step) else ""}
        if step.kind is Kind.WRONG_STEP or not evidence.is_own(facts["old"]):
            facts["old"] = evidence.text_at(step.places[0]).partition("#")[0].strip()
        written.append(replace(step, facts=facts))
    return written


def _is_worth_copying(evidence: Evidence, step: Step) -> bool:
    """An edit can show where a fault is, and still not be how anyone should mend it."""
    report, traits = evidence.report, step.kind.traits
    if step.kind is Kind.WRONG_STEP or (report.is_not_boolean and evidence.returns_booleans):
        return False
    is_a_patch = step.kind is Kind.OFF_BY_ONE or traits & (Trait.COMPENSATING | Trait.GUESSING | Trait.REMOVING)
    if step.mistake and is_a_patch:
        return False  # the catalogue says it better
    is_tried_on_every_case = report.is_complete and not (report.known or report.ranks or step.is_for_some_cases)
    return Trait.CERTAIN in traits or is_tried_on_every_case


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
        if Trait.TELLING in traits:
            clue.details = [step.message.headline(), *clue.details]
        # An edit that adds a step can make up for the fault on any later line.
        if Trait.COMPENSATING in traits:
            _mark(clue, evidence, step.mistake, step.places)
            return clue
    elif crash and crash.kind == "cause" and _says_more(crash, step):
        clue = crash
    else:
        clue = Clue("cause", step.message.key, None, step.message)
        if step.kind is Kind.CONDITION and "mask" in evidence.trial.exercise.signature + step.facts["old"]:
            clue.details = [Message("detail.mask-convention")]
    clue.place, *clue.also = step.places
    clue.fix = Message("detail.fixed-line", step.facts) if step.facts["fixed"] else clue.fix
    clue.is_blocking = Trait.FORM in traits or (crash is not None and evidence.always_crashes)
    return clue


def _says_more(crash: Clue, step: Step) -> bool:
    if Trait.CERTAIN in step.kind.traits:
        return (step.kind, crash.id) in _SAME_AS_THE_CRASH
    is_vague = step.kind is Kind.WRONG_STEP or bool(step.kind.traits & (Trait.COMPENSATING | Trait.REMOVING))
    return (is_vague and crash.place == step.places[0]) or crash.id.removeprefix("crash.") in _PLAIN_CRASHES


def _mark(clue: Clue, evidence: Evidence, mistake: Known, edited: Sequence[Place]) -> None:
    """One line only where the values on the way and the author's patterns agree. Otherwise all that either suspects."""
    exercise, report = evidence.trial.exercise, evidence.report
    declared = exercise.mistakes.get(mistake.id)
    near, ignores = (declared.near, declared.ignores) if declared else ((exercise.divisor or {})["near"], [])
    shown, before, _ = report.lines.get(mistake.id, Whereabouts([], []))
    doubted = [*dict.fromkeys([*edited, *shown] if shown or edited else report.suspects)]
    around = [*dict.fromkeys(doubted + before)]
    everywhere = [place for place, _ in evidence.lines()]
    likeliest = evidence.fitting(near[:1], around)
    if likeliest and likeliest == [*edited, *shown][:1]:
        # What leads up to that line without being proved right may hold the fault, and so may a note for later.
        unproved = [
            place for place in (shown if not edited else around) if place < likeliest[0] and place not in report.cleared
        ]
        clue.mark_span([*dict.fromkeys([*likeliest, *unproved, *filter(None, [evidence.note_for_later()])])])
    elif not edited and (note := evidence.note_for_later(ignores)):
        clue.place = note
    else:
        usual = next((lines for pattern in near if (lines := evidence.fitting([pattern], around))), [])
        # A line can make a right value and still be the step too many.
        cleared = report.cleared if usual and not edited else []
        usual += [place for place in evidence.fitting(near[:1], everywhere) if place not in cleared]
        # A missing step has no line. It belongs between the first wrong value and the lines before it.
        span = [*usual, *(around if len(shown) == 1 else doubted)]
        if not shown and not edited:
            span = evidence.unless_everything(span)
        if not span:  # the mistake is proved, and only one line may have such a step
            fitting = (
                evidence.fitting(near, everywhere),
                evidence.fitting(near[:1], doubted if report.cleared else []),
            )
            span = next((lines for lines in fitting if len(lines) == 1), [])
        span = sorted(span, key=lambda place: (place not in edited, place not in usual, place not in shown[:1]))
        clue.mark_span([*dict.fromkeys([*span, *filter(None, [evidence.note_for_later()])])])
        if clue.place is None and any(name in evidence.unread for name in ignores):
            clue.place = evidence.first_line()


def _known_clue(evidence: Evidence, mistake: Known) -> Clue:
    message = Message(f"mistake.{mistake.id}", mistake.facts)
    clue = Clue("cause", mistake.id, None, message, fix=message.fix())
    numbers = recover_divisor(evidence.trial) if len(evidence.known) == 1 else None
    if numbers and abs(numbers["yours"] - 1) > 1e-6:
        clue.details = [Message("detail.divisor", numbers)]
    return clue
