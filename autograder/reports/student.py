"""A student's report."""

from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import Course
from autograder.engine.model.released import Item
from autograder.engine.model.result import ExerciseResult
from autograder.files import write_atomically
from autograder.gradebook.student_grade import Mark, StudentGrade
from autograder.gradebook.submission import Submission
from autograder.gradebook.worker import copy_side_files
from autograder.reports.pages import render

_FOR_THE_EXCHANGE = ("timestamp.txt", "submission_secret.txt")
_URGENCY = {"failed": 0, "not_attempted": 1, "passed": 3}
_URGENCY_OF_WRITTEN = 2


@dataclass
class _Section:
    item: Item
    score: float | None
    mark: Mark
    comment: str | None
    outcome: ExerciseResult | None
    written: str | None


def report_path(course: Course, assignment: str, student: str) -> Path:
    return course.feedback / student / assignment / f"{assignment}.html"


def write_report(course: Course, grade: StudentGrade) -> Path:
    assignment = grade.released.assignment
    path, page = report_path(course, assignment, grade.student), student_report(course, grade).encode()
    copy_side_files(Submission(course.autograded / grade.student / assignment), path.parent, _FOR_THE_EXCHANGE)
    if not path.is_file() or path.read_bytes() != page:
        write_atomically(path, page)
    return path


def student_report(course: Course, grade: StudentGrade) -> str:
    result, comments = grade.result, dict(grade.entry.comments)
    assert result
    sections = [
        _Section(
            item,
            grade.score(item),
            grade.mark(item),
            comments.pop(item.name, None),
            result.scored.get(item.name),
            result.written.get(item.name),
        )
        for item in grade.released.items
    ]
    # Within each kind the notebook's order stays: later exercises build on earlier ones.
    ordered = sorted(
        sections, key=lambda section: _URGENCY[section.outcome.status] if section.outcome else _URGENCY_OF_WRITTEN
    )
    unsolved = [section for section in ordered if section.outcome and section.outcome.status != "passed"]
    return render(
        "student.html",
        course.words(result.language),
        grade=grade,
        result=result,
        sections=sections,
        ordered=[
            section for section in ordered if result.status == "graded" or section.comment or section.score is not None
        ],
        first=unsolved[0] if unsolved else None,
        other_comments=comments,
    )
