"""The class's report: who needs a person, and what to teach again."""

import os
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from autograder.course.folder import Course
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.words import Message
from autograder.files import write_atomically
from autograder.gradebook.student_grade import StudentGrade
from autograder.reports.groups import Anonymiser, group_mistakes
from autograder.reports.pages import render
from autograder.reports.student import report_path

_BINS = 10
_MAX_GROUPS = 40


def write_class_report(
    course: Course,
    released: ReleasedNotebook,
    grades: list[StudentGrade],
    is_anonymous: bool,
    warnings: Sequence[str] = (),
) -> Path:
    name = released.assignment
    read = [grade for grade in grades if grade.result and grade.result.status == "graded"]
    scores = [grade.score_so_far for grade in grades if grade.status in ("graded", "unmarked")]
    anonymiser = Anonymiser(" ".join(cell.source for cell in course.lessons[name].cells)) if is_anonymous else None
    named, unnamed = group_mistakes(read, anonymiser)
    bins = Counter(min(_BINS - 1, max(0, int(_BINS * score / (released.max_score or 1)))) for score in scores)
    page = render(
        "classroom.html",
        course.words(),
        released=released,
        anonymiser=anonymiser,
        warnings=warnings,
        shows_titles=course.settings.feedback.reveal != "hint",
        statuses=Counter(grade.status for grade in grades),
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        bins=[bins[index] for index in range(_BINS)],
        graded=len(read),
        rates={
            item.name: Counter(grade.verdict(item) for grade in read)
            for item in released.items
            if item.kind in ("exercise", "test")
        },
        named=named,
        unnamed=unnamed,
        max_groups=_MAX_GROUPS,
        need_a_person=[(grade, reasons) for grade in grades if (reasons := _reasons(grade))],
        links={grade.student: _link(course, grade) for grade in grades},
    )
    path = course.reports / (f"{name}.anonymous.html" if is_anonymous else f"{name}.html")
    write_atomically(path, page.encode())
    return path


def _reasons(grade: StudentGrade) -> list[Message]:
    """Unmarked answers are one count, since nearly everyone has one."""
    return [reason for reason in grade.needs_a_person if reason.key != "person.unmarked"]


def _link(course: Course, grade: StudentGrade) -> str | None:
    path = report_path(course, grade.released.assignment, grade.student)
    if not grade.result or not path.is_file():
        return None
    return quote(Path(os.path.relpath(path, course.reports)).as_posix(), errors="surrogateescape")
