"""What a worker process of `attnkit grade` does. It imports neither nbgrader nor PyTorch."""

import atexit
from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import Course
from autograder.engine.result import Result
from autograder.files import write_atomically
from autograder.grading.grader import RESULT_FILE, Grader, stored_result
from autograder.grading.submission import SIDE_FILES, Submission
from autograder.grading.template import Template

_grader: Grader


@dataclass
class Graded:
    result: Result
    is_new: bool
    is_resubmitted: bool = False


def prepare(root: Path, template: Template) -> None:
    global _grader
    _grader = Grader(Course(root), template)
    atexit.register(_grader.close)


def grade(student: str, force: bool) -> Graded:
    submission, path = _grader.submission(student), _grader.notebook_path(student)
    before = stored_result(_grader.course, _grader.name, student)
    copy_side_files(submission, path.parent)
    if before and not force and _grader.is_current(before, submission):
        return Graded(before, is_new=False)
    result, notebook = _grader.grade(submission)
    write_atomically(path, notebook.encode())
    write_atomically(path.with_name(RESULT_FILE), result.to_json().encode())  # last: it says that the rest is whole
    return Graded(result, True, before is not None and before.submission_hash != result.submission_hash)


def copy_side_files(submission: Submission, folder: Path) -> None:
    """nbgrader's exchange needs them beside the feedback."""
    for name in SIDE_FILES:
        content = submission.side_file(name)
        if content is None:
            (folder / name).unlink(missing_ok=True)
        elif content != Submission(folder).side_file(name):
            write_atomically(folder / name, content)
