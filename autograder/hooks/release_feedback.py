"""`nbgrader release_feedback` that sends no report which is out of date, and does not stop at one it cannot send."""

import glob
from pathlib import Path
from typing import Any

from nbgrader.exchange import ExchangeError
from nbgrader.exchange.default import ExchangeReleaseFeedback
from traitlets.utils.importstring import import_item

from autograder.course.folder import Course
from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.configuration import load_config
from autograder.gradebook.submission import SECRET, TIMESTAMP, Submission
from autograder.gradebook.warnings import grade_warnings, how_to_regrade, some_of
from autograder.hooks.dialog import warnings_first
from autograder.hooks.feedback import reportable_grade
from autograder.reports.student import write_report


class ReleaseFeedback(ExchangeReleaseFeedback):  # type: ignore[misc]
    src_path: str

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """A server may have another kind of exchange, whose own step stays in charge."""
        other = load_config().ExchangeFactory.get("release_feedback", cls)
        other = import_item(other) if isinstance(other, str) else other
        return super().__new__(cls, *args, **kwargs) if issubclass(cls, other) else other(*args, **kwargs)

    def copy_files(self) -> None:
        course, pattern = Course(Path(self.coursedir.root)), self.src_path
        excluded = self.coursedir.student_id_exclude.split(",")
        folders = [folder for folder in map(Path, sorted(glob.glob(pattern))) if folder.parent.name not in excluded]  # noqa: PTH207
        with warnings_first(self):
            try:
                for name in sorted({folder.name for folder in folders}):
                    own = [folder for folder in folders if folder.name == name]
                    if name in course.lessons:
                        self._release(course, course.assignment(name), [folder.parent.name for folder in own])
                    else:
                        self._copy(own)
            except (KitError, OSError) as error:
                self.log.error("%s", printable(str(error)))
                raise ExchangeError(str(error)) from None

    def _release(self, course: Course, name: str, students: list[str]) -> None:
        with AssignmentGradebook(course, name, self) as gradebook:
            gradebook.register()
            current = {student: grade for student in students if (grade := reportable_grade(gradebook, student))}
            refreshed = [student for student, grade in current.items() if write_report(course, grade)]
            warnings = grade_warnings(gradebook, list(current.values()))
        folders = {student: course.feedback / student / name for student in current}
        outsiders = [student for student, folder in folders.items() if not _came_through_the_exchange(folder)]
        if refreshed:
            warnings.append(f"The report was brought up to date for {some_of(refreshed)}.")
        if outsiders:
            warnings.append(
                f"Not sent to {some_of(outsiders)}, whose work did not come through the exchange. "
                f"Return their reports from {course.feedback} another way."
            )
        for warning in warnings:
            self.log.warning("%s", printable(warning))
        self._copy([folder for student, folder in folders.items() if student not in outsiders])
        if withheld := [student for student in students if student not in current]:
            raise KitError(
                f"Not sent to {some_of(withheld)}: the work, the points or the settings have changed since it was "
                f"graded. {how_to_regrade(name)}"
            )

    def _copy(self, folders: list[Path]) -> None:
        for folder in folders:
            self.src_path = glob.escape(str(folder))
            super().copy_files()


def _came_through_the_exchange(folder: Path) -> bool:
    """The exchange writes both files, in ASCII."""
    contents = [Submission(folder).side_file(name) for name in (TIMESTAMP, SECRET)]
    return all(content and content.isascii() for content in contents)
