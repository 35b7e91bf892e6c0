"""nbgrader makes its exporter after it has listed the work, and before it begins.

These exporters strike the kit's assignments from that list and do them whole, since nbgrader's own steps around a
notebook stop at a renamed file, a bad timestamp or a busy gradebook. Other assignments are left to nbgrader.
"""

import fnmatch
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter, HTMLExporter, NotebookExporter
from nbgrader.converters.base import NbGraderException

from autograder.build.cache import compile_missing
from autograder.build.release import LOST_MISTAKES, release
from autograder.course.folder import Course
from autograder.engine.execute.executors import new_executor
from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.gradebook.assignment import AssignmentGradebook, class_due_date
from autograder.gradebook.batch import grade_in_turn
from autograder.gradebook.grader import confinement_warning
from autograder.gradebook.submission import submitters
from autograder.gradebook.warnings import grade_warnings, how_to_regrade, setting_warnings, some_of
from autograder.hooks.dialog import warnings_first
from autograder.hooks.feedback import reportable_grade
from autograder.log import telling_of_faults
from autograder.reports.student import report_path, write_report


class _KitExporter(Exporter):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)  # type: ignore[no-untyped-call]
        self.converter: Any = kwargs["parent"]
        self.directory = self.converter.coursedir
        self.course = Course(Path(self.directory.root))
        with warnings_first(self.converter):
            try:
                with telling_of_faults(self.warn):
                    for name in self._take_over():
                        self.convert(name)
            except (KitError, OSError) as error:
                self.converter.log.error("%s", "\n".join(map(printable, str(error).split("\n"))))
                raise NbGraderException(str(error)) from None

    def convert(self, name: str) -> None:
        raise NotImplementedError

    def _take_over(self) -> list[str]:
        """Dropped assignments are struck too: nbgrader would run them unconfined, and give them full marks."""
        work, pattern = self.converter.assignments, self.directory.assignment_id
        names = fnmatch.filter(self.course.lessons, pattern)
        for folder in [folder for folder in work if Path(folder).name in self.course.lessons]:
            del work[folder]
        if pattern in self.course.lessons:
            return [self.course.assignment(pattern)]
        return [name for name in names if name in self.course.taught]

    def students(self, root: Path, name: str) -> list[str]:
        wanted, excluded = self.directory.student_id, self.directory.student_id_exclude.split(",")
        everyone = [student for student in submitters(root, name) if student not in excluded]
        return [wanted] if wanted in everyone else fnmatch.filter(everyone, wanted)

    def before(self, root: Path, name: str, student: str) -> None:
        self.converter.notebooks = [str(root / student / name / f"{name}.ipynb")]
        self.converter.run_pre_convert_hook()

    def after(self, name: str, student: str) -> None:
        # Autograde's default is read-only files, which Windows would not let the kit replace.
        if not isinstance(self, AutogradeExporter) or "permissions" in self.converter.config.Autograde:
            with suppress(PermissionError):  # in a shared course, a file may be another account's
                self.converter.set_permissions(name, student)
        self.converter.run_post_convert_hook()

    def warn(self, *texts: str) -> None:
        for text in texts:
            self.converter.log.warning("%s", printable(text))


class AssignmentExporter(_KitExporter, NotebookExporter):
    """`nbgrader generate_assignment`, and formgrader's Generate button, do what `attnkit release` does."""

    def convert(self, name: str) -> None:
        self.before(self.course.solutions, name, ".")
        due = None if self.converter.no_database else class_due_date(self.course, name, self.converter)
        compile_missing(self.course, [name], hidden=not self.course.is_repository)
        with new_executor(self.course.limits, [self.course.root]) as executor:
            problems = release(self.course, name, due, executor)
        if problems:
            for line in (LOST_MISTAKES, *problems):
                self.warn(line)
        if not self.converter.no_database:
            with AssignmentGradebook(self.course, name, self.converter) as gradebook:
                gradebook.register()
                self.warn(*setting_warnings(gradebook))
        self.converter.log.info("Released %s", self.course.released / name)
        self.after(name, ".")


class AutogradeExporter(_KitExporter, NotebookExporter):
    def convert(self, name: str) -> None:
        if not (students := self.students(self.course.submitted, name)):
            return
        with AssignmentGradebook(self.course, name, self.converter) as gradebook:
            self.warn(*setting_warnings(gradebook))
            if warning := confinement_warning(self.course):
                self.warn(warning)
            if not self.converter.create_student and (strangers := gradebook.strangers(students)):
                raise KitError(
                    f"The gradebook has no student {printable(', '.join(strangers))}. "
                    "Add them with `nbgrader db student add`, or allow `Autograde.create_student`."
                )
            summary = grade_in_turn(
                gradebook,
                students,
                self.converter.force,
                before=lambda student: self._begin(name, student),
                after=lambda student: self.after(name, student),
            )
        self.converter.log.info("%s: %d graded, %d unchanged.", name, summary.graded, summary.unchanged)
        self.warn(*summary.warnings)
        for move in summary.moves():
            self.warn(f"Grade moved: {move}")
        unmarked, others = summary.for_a_person()
        self.warn(*(f"Needs a person: {line}" for line in others))
        if unmarked:
            self.warn(f"Awaiting a mark in formgrader: {counted(unmarked, 'submission')}.")

    def _begin(self, name: str, student: str) -> None:
        self.converter.log.info("Autograding %s", printable(str(self.course.submitted / student / name)))
        self.before(self.course.submitted, name, student)


class FeedbackExporter(_KitExporter, HTMLExporter):
    """Reports are always written afresh, so that they show the latest manual marks."""

    def convert(self, name: str) -> None:
        with AssignmentGradebook(self.course, name, self.converter) as gradebook:
            gradebook.register()
            grades, outdated = [], []
            for student in self.students(self.course.autograded, name):
                path = report_path(self.course, name, student)
                if not (grade := reportable_grade(gradebook, student)):
                    path.unlink(missing_ok=True)
                    outdated.append(student)
                    continue
                self.before(self.course.autograded, name, student)
                write_report(self.course, grade)
                grades.append(grade)
                self.converter.log.info("Wrote %s", printable(str(path)))
                self.after(name, student)
            self.warn(*grade_warnings(gradebook, grades))
        if outdated:
            raise KitError(
                f"No feedback for {some_of(outdated)}: the work, the points or the settings have changed since it was "
                f"graded. {how_to_regrade(name)}"
            )
