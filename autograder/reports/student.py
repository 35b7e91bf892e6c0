"""A student's report."""

from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import Course
from autograder.engine.model.enums import Status
from autograder.engine.model.released import Item
from autograder.engine.model.result import ExerciseResult
from autograder.files import write_atomically
from autograder.gradebook.student_grade import Mark, StudentGrade
from autograder.gradebook.submission import SECRET, TIMESTAMP, Submission
from autograder.gradebook.worker import copy_side_files
from autograder.reports.pages import render

_URGENCY: dict[Status | None, int] = {Status.FAILED: 0, Status.NOT_ATTEMPTED: 1, None: 2, Status.PASSED: 3}


@dataclass
class _Section:
    item: Item
    score: float | None
    mark: Mark
    comment: str | None
    outcome: ExerciseResult | None
    verdict: Status | None
    written: str | None

    @property
    def is_overruled(self) -> bool:
        """Then what the tests found would contradict the mark."""
        return self.outcome is not None and self.outcome.status != self.verdict


def report_path(course: Course, assignment: str, student: str) -> Path:
    return course.feedback / student / assignment / f"{assignment}.html"


def write_report(course: Course, grade: StudentGrade) -> bool:
    """Whether the page has changed."""
    assignment = grade.released.assignment
    path, page = report_path(course, assignment, grade.student), student_report(course, grade).encode()
    copy_side_files(Submission(course.autograded / grade.student / assignment), path.parent, (TIMESTAMP, SECRET))
    if is_new := not path.is_file() or path.read_bytes() != page:
        write_atomically(path, page)
    return is_new


def first_to_fix(grade: StudentGrade) -> Item | None:
    unsolved = [item for item in grade.released.items if grade.verdict(item) not in (None, Status.PASSED)]
    return min(unsolved, key=lambda item: _URGENCY[grade.verdict(item)], default=None)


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
            grade.verdict(item),
            result.written.get(item.name),
        )
        for item in grade.released.items
    ]
    # Within each kind the notebook's order stays: later exercises build on earlier ones.
    ordered = sorted(sections, key=lambda section: _URGENCY[section.verdict])
    first = first_to_fix(grade)
    return render(
        "student.html",
        course.words(result.language),
        grade=grade,
        result=result,
        sections=sections,
        ordered=[
            section for section in ordered if result.status == "graded" or section.comment or section.score is not None
        ],
        first=next((section for section in sections if section.item is first), None),
        overruled=[section.item.name for section in sections if section.is_overruled],
        other_comments=comments,
    )
