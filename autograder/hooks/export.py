"""`nbgrader export` with its usual columns, but quoted, and with no 0 for work that has no grade."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.plugins import ExportPlugin

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.gradebook.assignment import AssignmentGradebook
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

    def _rows(self, gradebook: Any, assignment: Any) -> Iterator[dict[str, Any]]:
        course = Course(Path(self.parent.coursedir.root))
        if assignment.name not in course.lessons:
            yield from (_ordinary_row(gradebook, assignment, student.id) for student in gradebook.students)
        elif assignment.name in course.taught:
            with AssignmentGradebook(course, assignment.name, self.parent.coursedir) as gradebook:
                for grade in gradebook.student_grades():
                    row = {
                        "student_id": grade.student,
                        "status": grade.status,
                        "timestamp": grade.entry.timestamp,
                    }
                    scores = (grade.raw_score, grade.penalty, grade.total) if grade.status == "graded" else ()
                    yield row | dict(zip(_SCORES, scores, strict=False)) | {"max_score": gradebook.released.max_score}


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
