"""`nbgrader export` with its usual columns, but quoted, and with no 0 for work that has no grade."""

import sys
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.plugins import ExportPlugin

from autograder.course.folder import Course
from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.database import lost_gradebook
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.warnings import grade_warnings
from autograder.lms.grades import write_table

_PERSON = ("last_name", "first_name", "email")
_SCORES = ("raw_score", "late_submission_penalty", "score")
_COLUMNS = ("assignment", "duedate", "timestamp", "student_id", *_PERSON, *_SCORES, "max_score", "status")


class GradesExport(ExportPlugin):  # type: ignore[misc]
    def export(self, gradebook: Any) -> None:
        output = Path(self.to or "grades.csv")
        students, assignments = {*map(str, self.student)}, {*map(str, self.assignment)}
        people = {student.id: {key: getattr(student, key) for key in _PERSON} for student in gradebook.students}
        try:
            self._require_whole_gradebook(gradebook, assignments)
            rows = [
                {"assignment": assignment.name, "duedate": assignment.duedate} | people.get(row["student_id"], {}) | row
                for assignment in gradebook.assignments
                if not assignments or assignment.name in assignments
                for row in self._rows(gradebook, assignment)
                if not students or row["student_id"] in students
            ]
            # No BOM, like nbgrader's own file, which scripts read. `attnkit export` is the one for Excel.
            write_table(_COLUMNS, ([row.get(column) for column in _COLUMNS] for row in rows), output, "utf-8")
        except KitError as error:
            self.log.error("%s", error)
            sys.exit(1)
        self.log.info("Exported grades to %s", output)

    @cached_property
    def _course(self) -> Course:
        return Course(Path(self.parent.coursedir.root))

    def _require_whole_gradebook(self, gradebook: Any, wanted: set[str]) -> None:
        """nbgrader has just made an empty one, if there was none."""
        for name in sorted(self._course.lessons.keys() - {assignment.name for assignment in gradebook.assignments}):
            if (not wanted or name in wanted) and name in self._course.taught and self._course.has_results(name):
                raise lost_gradebook(self.parent.coursedir, name)

    def _rows(self, gradebook: Any, assignment: Any) -> Iterator[dict[str, Any]]:
        course = self._course
        if assignment.name not in course.lessons:
            for student in gradebook.students:
                row = _ordinary_row(gradebook, assignment, student.id)
                yield _as_nbgrader_writes_it(row) if course.nbgrader.grades_ordinary_assignments else row
        elif assignment.name in course.taught:
            with AssignmentGradebook(course, assignment.name, self.parent) as own:
                wanted = {*map(str, self.student)}
                grades = [grade for grade in own.student_grades() if not wanted or grade.student in wanted]
                for warning in grade_warnings(own, grades):
                    self.log.warning("%s", printable(warning))
            yield from (_row(grade) | {"duedate": _in_utc(own.due_dates.of_class)} for grade in grades)


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=None, microsecond=0)


def _row(grade: StudentGrade) -> dict[str, Any]:
    row = {"student_id": grade.student, "status": grade.status, "timestamp": _in_utc(grade.handed_in)}
    scores = (grade.raw_score, grade.penalty, grade.total) if grade.status == "graded" else ()
    return row | dict(zip(_SCORES, scores, strict=False)) | {"max_score": grade.released.max_score}


def _as_nbgrader_writes_it(row: dict[str, Any]) -> dict[str, Any]:
    """With 0.0 for missing work, as whatever reads the course's exports has had it so far."""
    return row | {column: str(row.get(column, 0.0)) for column in (*_SCORES, "max_score")}


def _ordinary_row(gradebook: Any, assignment: Any, student: str) -> dict[str, Any]:
    row = {"student_id": student, "max_score": assignment.max_score}
    try:
        submission = gradebook.find_submission(assignment.name, student)
    except MissingEntry:
        return row | {"status": "missing"}
    scores = (
        submission.score,
        submission.late_submission_penalty,
        max(0.0, submission.score - submission.late_submission_penalty),
    )
    status = "unmarked" if submission.needs_manual_grade else "graded"
    return row | dict(zip(_SCORES, scores, strict=True)) | {"timestamp": submission.timestamp, "status": status}
