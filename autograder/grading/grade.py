"""Grade one submission. Every entry point that gives a grade calls this."""

from collections.abc import Mapping

from autograder.engine.assess import Assessment
from autograder.engine.execute import confine
from autograder.engine.execute.protocol import Executor
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.result import Result
from autograder.engine.notebook.normalise import merge_notes, normalise, program_of
from autograder.engine.notebook.read import Unreadable
from autograder.engine.words import Message
from autograder.errors import KitError
from autograder.grading.restore import restore
from autograder.grading.submission import Files, own_files, read_other_work, read_submission
from autograder.grading.test_cells import run_test_cell
from autograder.log import log_fault

ENGINE_FAILED = "unreadable.engine"


def grade(bundle: Bundle, files: Files, executor: Executor, other_work: Mapping[str, Files] | None = None) -> Result:
    """`other_work` is what the same student handed in for other assignments, by assignment."""
    if not bundle.hidden and bundle.exercises or not bundle.notebook:
        raise KitError("This bundle is a student's checker, which has no hidden cases to grade with.")
    if not executor.is_for_grading:
        raise KitError("This executor is for practice only: the student's code would share a process with its grade.")
    result = Result("", bundle.assignment, unconfined=confine.missing_protections())
    try:
        notes = _assess(bundle, files, executor, other_work or {}, result)
    except KitError:
        raise  # the machine's fault, not this student's
    except Exception as error:  # one odd notebook must not stop a class, nor get a grade by accident
        result = Result("", bundle.assignment, "unreadable", unconfined=result.unconfined)
        notes = [_reason(error, bundle)]
    result.note_wording = [note.to_json() for note in notes]
    result.put_into(bundle.words)
    return result


def _reason(error: Exception, bundle: Bundle) -> Message:
    if isinstance(error, Unreadable):
        return error.reason
    log_fault(f"Grading a submission of {bundle.assignment} failed")
    return Message(ENGINE_FAILED, {"reason": type(error).__name__})


def _assess(
    bundle: Bundle, files: Files, executor: Executor, other_work: Mapping[str, Files], result: Result
) -> list[Message]:
    assert bundle.notebook
    notebook = read_submission(files, bundle.notebook)
    cells, notes = normalise(notebook, bundle.exercises)
    program = program_of(cells, own_files(files, notebook.path))
    assessment = Assessment(bundle, program, executor, lambda: read_other_work(other_work, bundle))
    result.exercises = assessment.all()
    placed, restored = restore(bundle.notebook, cells, result)
    answers = {cell.label: cell.source for cell in placed if cell.is_answered}
    for item in bundle.notebook.items:
        if item.kind == "test":
            result.tests[item.name] = run_test_cell(bundle, item, placed, cells, executor)
        elif item.kind == "written":
            result.written[item.name] = answers.get(item.name, "")
    return merge_notes(notes, assessment.notes) + restored
