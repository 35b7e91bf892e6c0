"""What is still wrong when every proved cause is set aside: the crash, or where the values stop being right."""

from dataclasses import replace

from autograder.engine.diagnose import general
from autograder.engine.diagnose.clues import Clue, cause, symptom
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.repair.kinds import Trait
from autograder.engine.diagnose.symptoms import call_text, describe_symptom
from autograder.engine.words import Message


def unexplained(evidence: Evidence, found: list[Clue]) -> list[Clue]:
    report = evidence.report
    if found and (report.is_complete or report.rest is None or evidence.placeholders):
        return []
    is_peeled = report.rest is not None and bool(report.rest.failing)
    rest = replace(evidence, trial=report.rest) if found and report.rest and is_peeled else evidence
    crash = rest.crash if is_peeled or not found else None
    if crash and crash.place:
        crash.is_blocking = evidence.always_crashes and crash.place in [error.place for error in evidence.errors]
        if crash.kind == "cause":
            return [crash]
        return [_with_shapes(evidence, crash) if not found else crash]
    if (is_peeled or not found) and (named := general.remembers(rest) or general.wrong_structure(rest)):
        return named
    if report.known or any(path[0] not in report.left_out for path in report.without_effect):
        return []  # they spoil the same cases, so it is not known whether anything else does
    if report.stops_early and all(Trait.CERTAIN in step.kind.traits for step in report.steps):
        return [cause("slip.stops-early", evidence.last_return())]
    clue = symptom("symptom.more") if found else crash or describe_symptom(evidence.trial)
    clue.mark(evidence.span)
    # A probe's fault is only stepped around, and may be what still spoils these lines.
    if report.last_right and evidence.span and not report.ranks:
        (_, line), name = report.last_right
        if report.steps:  # the values are those of the edited answer
            key = "detail.right-once-mended"
        elif all(line < other for _, other in evidence.span):
            key = "detail.right-up-to"
        else:
            key = "detail.right-in-part"
        clue.details = [Message(key, {"name": name, "line": line}), *clue.details]
    return [_with_shapes(evidence, clue)]


def _with_shapes(evidence: Evidence, clue: Clue) -> Clue:
    report, exercise = evidence.report, evidence.trial.exercise
    if report.shapes:
        clue.shapes = report.shapes
        clue.details = [
            *clue.details,
            Message("detail.shapes", {"call": call_text(exercise, exercise.cases[report.shapes_case])}),
        ]
    return clue
