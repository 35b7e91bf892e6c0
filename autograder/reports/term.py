"""The term page: each student over time, and who is falling behind."""

import os
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import quote

from autograder.course.folder import Course
from autograder.course.settings import in_zone
from autograder.files import write_atomically
from autograder.gradebook.term import Term
from autograder.gradebook.totals import RECENT, WAITING, Score
from autograder.reports.pages import render
from autograder.reports.student import report_path


def term_page_path(course: Course) -> Path:
    return course.reports / ("term.all.html" if "term" in course.lessons else "term.html")


def write_term_page(course: Course, term: Term) -> Path:
    columns = [[total.scores[index] for total in term.totals] for index in range(len(term.assignments))]
    behind = [total for total in term.totals if total.is_behind]
    queues = defaultdict(list)
    for total in term.totals:
        for score in total.waiting:
            queues[score.assignment.name, score.status].append(total)
    page = render(
        "term.html",
        course.words(),
        term=term,
        policy=course.settings.totals,
        recent=RECENT,
        waiting_statuses=WAITING,
        behind=sorted(behind, key=lambda total: total.recent_percent or 0),
        waiting=[total for total in term.totals if total.waiting],
        queues=sorted(queues.items()),
        medians=[_median(scores) for scores in columns],
        counts=[Counter(score.status for score in scores) for scores in columns],
        local=lambda moment: in_zone(moment, course.settings),
        class_link=lambda name: _link(course, course.reports / f"{name}.html"),
        student_link=lambda student, name: _link(course, report_path(course, name, student)),
    )
    path = term_page_path(course)
    write_atomically(path, page.encode())
    return path


def _median(scores: list[Score]) -> float | None:
    graded = [score.percent for score in scores if score.status == "graded" and score.percent is not None]
    return statistics.median(graded) if graded else None


def _link(course: Course, path: Path) -> str | None:
    if not path.is_file():
        return None
    return quote(Path(os.path.relpath(path, course.reports)).as_posix(), errors="surrogateescape")
