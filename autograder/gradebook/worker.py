"""Bring one student's folder in `autograded/` up to date. This imports neither nbgrader nor PyTorch."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing.util import Finalize
from pathlib import Path

from autograder.course.folder import Course
from autograder.engine.execute.executors import new_executor
from autograder.engine.execute.protocol import Executor
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.model.result import Result
from autograder.engine.model.rules import Limits
from autograder.files import write_atomically
from autograder.gradebook.grader import RESULT_FILE, Grader, stored_result
from autograder.gradebook.submission import SIDE_FILES, Submission
from autograder.grading.graded_notebook import graded_notebook

_executor: Executor
_grader: Grader | None = None


@dataclass
class Graded:
    result: Result
    is_new: bool
    earlier_scores: dict[str, float]
    """Of the result that was there before."""


def prepare(root: Path, limits: Limits) -> None:
    """While the main process is still importing nbgrader, which it needs for the released notebook."""
    global _executor
    _executor = new_executor(limits, [root])
    Finalize(None, _executor.close, exitpriority=0)  # a forked worker skips `atexit`
    with contextlib.suppress(OSError):  # the first task tries again, and reports it
        _executor.prepare()


def grade(root: Path, released: ReleasedNotebook, student: str, force: bool) -> Graded:
    global _grader
    _grader = _grader or Grader(Course(root), released, _executor)
    return grade_with(_grader, student, force)


def grade_with(grader: Grader, student: str, force: bool, announce: Callable[[str], None] | None = None) -> Graded:
    submission, path = grader.submission(student), grader.notebook_path(student)
    before = stored_result(grader.course, grader.name, student)
    earlier = before.scored if before else {}
    earlier_scores = {name: item.score for name, item in earlier.items() if isinstance(item.score, (int, float))}
    if before and not force and grader.is_current(before, submission):
        copy_side_files(submission, path.parent)
        if before.words_hash != grader.words_hash:
            before.put_into(grader.bundle.words)
            before.words_hash = grader.words_hash
            _store(grader, submission, before)
        return Graded(before, False, earlier_scores)
    if announce:
        announce(student)
        submission = grader.submission(student)  # an instructor's hook may have changed it
    result = grader.grade(submission)
    copy_side_files(submission, path.parent)
    _store(grader, submission, result)
    return Graded(result, True, earlier_scores)


def _store(grader: Grader, submission: Submission, result: Result) -> None:
    path = grader.notebook_path(result.student)
    # A name that is not valid Unicode becomes a JSON escape. The result is last: it says that the rest is whole.
    write_atomically(path, graded_notebook(grader.bundle, submission, result).encode(errors="backslashreplace"))
    write_atomically(path.with_name(RESULT_FILE), result.to_json().encode(errors="backslashreplace"))


def copy_side_files(submission: Submission, folder: Path, names: Iterable[str] = SIDE_FILES) -> None:
    for name in names:
        content = submission.side_file(name)
        if content is None:
            (folder / name).unlink(missing_ok=True)
        elif content != Submission(folder).side_file(name):
            write_atomically(folder / name, content)
