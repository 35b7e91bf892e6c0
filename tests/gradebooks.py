"""Look into a course's gradebook, mark by hand, and go through either entry point without starting a process."""

import csv
import tomllib

from courses import FIRST
from lms_samples import read_sheet
from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI

from autograder.course.folder import Course
from autograder.gradebook.configuration import course_directory

ENTRY_POINTS = ("attnkit", "nbgrader")


def points(course, assignment=FIRST):
    return tomllib.loads((course.root / "grading.toml").read_text())["assignments"][assignment]["points"]


def full_marks(course):
    return sum(points(course).values())


def configure(course, line):
    with (course.root / "nbgrader_config.py").open("a") as file:
        file.write(line + "\n")


def gradebook(course):
    directory = course_directory(Course(course.root))
    return Gradebook(directory.db_url, directory.course_id)


def totals(course, assignment=FIRST):
    """As nbgrader itself adds them up."""
    with gradebook(course) as database:
        submissions = database.assignment_submissions(assignment)
        return {item.student_id: round(item.score - item.late_submission_penalty, 4) for item in submissions}


def mark(course, student, cell, score, comment=None):
    """What formgrader writes."""
    with gradebook(course) as database:
        grade = database.find_grade(cell, FIRST, FIRST, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            database.find_comment(cell.removeprefix("test_"), FIRST, FIRST, student).manual_comment = comment
        database.db.commit()


def nbgrader_api(course):
    """What formgrader's buttons call."""
    directory = course_directory(Course(course.root))
    directory.config.Exchange.root = str(course.root / "exchange")
    return NbGraderAPI(directory, config=directory.config)


def grade(course, entry_point, force=False):
    """Grade the first assignment and write its reports. Returns what the instructor is told."""
    if entry_point == "attnkit":
        return course.attnkit("grade", FIRST, "--jobs", 1, *["--force"] * force)
    api = nbgrader_api(course)
    steps = [api.autograde(FIRST, "*", force=force), api.generate_feedback(FIRST)]
    assert all(step["success"] for step in steps), steps
    return steps[0]["log"]


def exported(course, assignment=FIRST):
    course.attnkit("export", assignment, "--output", "out.csv")
    header, *rows = read_sheet(course.root / "out.csv")
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def nbgrader_export(course):
    course.nbgrader("export")
    with (course.root / "grades.csv").open(encoding="utf-8", newline="") as file:
        return {(row["assignment"], row["student_id"]): row for row in csv.DictReader(file)}


def share_an_exchange(course):
    """Gives a student's own folder and configuration, as on a shared server."""
    root = course.root.parent
    home, exchange = root / "student", root / "exchange"
    home.mkdir()
    exchange.mkdir()
    common = f"c.Exchange.root = {str(exchange)!r}\nc.Exchange.cache = {str(root / 'cache')!r}"
    configure(course, common)
    (home / "nbgrader_config.py").write_text(f"c = get_config()\n{common}\nc.CourseDirectory.course_id='attention-kit'")
    return home
