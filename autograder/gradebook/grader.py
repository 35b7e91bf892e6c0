"""Grade the folders in `submitted/`, and know when a stored result still holds."""

from functools import cached_property
from pathlib import Path

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.execute import confine
from autograder.engine.execute.executors import new_executor
from autograder.engine.execute.protocol import MALFORMED, Executor
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.model.result import Result
from autograder.errors import KitError, NewerFormat
from autograder.files import digest
from autograder.gradebook.repeats import WithoutRepeats
from autograder.gradebook.submission import Submission
from autograder.grading.grade import ENGINE_FAILED, grade
from autograder.grading.graded_notebook import is_whole
from autograder.grading.hashes import settings_hash, words_hash
from autograder.log import log_fault

RESULT_FILE = "result.json"

_ROUNDING = 0.01


def confinement_warning(course: Course) -> str | None:
    if not (missing := confine.missing_protections()):
        return None
    text = confine.describe(missing)
    if course.settings.limits.require_confinement:
        raise KitError(f"{text} Grade on such a machine, or set `limits.require_confinement = false` in grading.toml.")
    return text


def stored_result(course: Course, assignment: str, student: str) -> Result | None:
    path = course.autograded / student / assignment / RESULT_FILE
    try:
        return Result.from_json(path.read_text(encoding="utf-8"))
    except NewerFormat as error:
        raise KitError(f"{path.parent}: {error}") from None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, *MALFORMED):
        log_fault(f"{path} cannot be read, so the work counts as not graded")
        return None


def valid_result(course: Course, released: ReleasedNotebook, student: str) -> Result | None:
    """The stored one, unless it is for other work or other points."""
    result = stored_result(course, released.assignment, student)
    folder = course.submitted / student / released.assignment
    if result is None or (folder.is_dir() and Submission(folder).hash != result.submission_hash):
        return None
    return result if _fits(result, released) else None


def _fits(result: Result, released: ReleasedNotebook) -> bool:
    """Whether it has a verdict on all that has points today, and on nothing else."""
    if result.status != "graded":
        return result.status == "unreadable"
    points = {item.name: item.points for item in released.items if item.kind in ("exercise", "test")}
    questions = {item.name for item in released.items if item.kind == "written"}
    return (
        points == {name: item.max_score for name, item in result.scored.items()}
        and all(
            isinstance(item.score, (int, float)) and 0 <= item.score <= item.max_score + _ROUNDING
            for item in result.scored.values()
        )
        and isinstance(result.written, dict)
        and questions <= result.written.keys()
    )


class Grader:
    def __init__(self, course: Course, released: ReleasedNotebook, executor: Executor | None = None) -> None:
        self.course, self.name, self._released = course, released.assignment, released
        self.bundle = load_bundle(course, self.name, hidden=True, released=released)
        self._executor = WithoutRepeats(executor or new_executor(self.bundle.rules.limits, [course.root]))

    def close(self) -> None:
        self._executor.close()

    @cached_property
    def settings_hash(self) -> str:
        return settings_hash(self.bundle)

    @cached_property
    def words_hash(self) -> str:
        return words_hash(self.bundle)

    def submission(self, student: str) -> Submission:
        return Submission(self.course.submitted / student / self.name)

    def notebook_path(self, student: str) -> Path:
        return self.course.autograded / student / self.name / f"{self.name}.ipynb"

    def is_current(self, result: Result, submission: Submission) -> bool:
        """Its words may be out of date all the same."""
        now = submission.hash, self.settings_hash, submission.student, self._other_work_hash(submission)
        if (result.submission_hash, result.settings_hash, result.student, result.other_work_hash) != now:
            return False
        path = self.notebook_path(result.student)
        return _fits(result, self._released) and path.is_file() and is_whole(path.read_bytes())

    def is_outdated(self, result: Result) -> bool:
        """Whether it was given with other settings, tests, helpers of the student's, or another version of the kit."""
        submission = self.submission(result.student)
        if not result.settings_hash:  # the kit failed on it, and gave no grade
            return False
        has_other_helpers = submission.folder.is_dir() and result.other_work_hash != self._other_work_hash(submission)
        return has_other_helpers or result.settings_hash != self.settings_hash

    def _other_work(self, submission: Submission) -> dict[str, Submission]:
        folders = [submission.folder.with_name(name) for name in self.bundle.suppliers]
        return {folder.name: Submission(folder) for folder in folders if folder.is_dir()}

    def _other_work_hash(self, submission: Submission) -> str:
        others = self._other_work(submission).values()
        return digest(*submission.file_hashes, *(part for other in others for part in (other.hash, *other.file_hashes)))

    def grade(self, submission: Submission) -> Result:
        result = grade(self.bundle, submission, self._executor, self._other_work(submission))
        result.other_work_hash = self._other_work_hash(submission)
        result.student, result.submission_hash, result.words_hash = submission.student, submission.hash, self.words_hash
        if not any(note["id"] == ENGINE_FAILED for note in result.note_wording):  # else the next run tries again
            result.settings_hash = self.settings_hash
        return result
