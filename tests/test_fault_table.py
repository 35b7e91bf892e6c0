"""One untidy class, graded once by `nbgrader autograde` and once by `attnkit grade`."""

import contextlib
import csv
from dataclasses import dataclass

import pytest
from courses import FIRST, CourseFolder
from fault_table import FULL, TABLE
from nbgrader.api import Gradebook
from plain_cells import ASSIGNMENT, PLAIN_TABLE, SECRET, add_to_solutions

RESUBMITS = "resubmits-unreadable"
ENTRY_POINTS = {
    "nbgrader": lambda course, *arguments: course.nbgrader("autograde", *arguments),
    "attnkit": lambda course, *arguments: course.attnkit("grade", *arguments),
}


@dataclass
class Graded:
    course: CourseFolder
    output: str
    gradebook: dict
    exported: dict


def submitted_files(course):
    return {
        path.relative_to(course.root): path.read_bytes()
        for path in (course.root / "submitted").rglob("*")
        if path.is_file()
    }


@pytest.fixture(scope="module")
def handed_in(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("faults") / "course")
    course.set("limits.seconds", 1)
    add_to_solutions(course)
    course.submit(RESUBMITS, course.answered())
    course.attnkit("grade", FIRST)
    assert course.scores(RESUBMITS) == FULL
    course.submit(RESUBMITS, b'{"cells": [')
    for student, row in TABLE.items():
        made = row.make(course)
        for filename, content in made if isinstance(made, list) else [(None, made)]:
            course.submit(student, content, filename=filename)
    for student, row in PLAIN_TABLE.items():
        notebook = course.released(ASSIGNMENT)
        for change in row.changes:
            change(notebook)
        course.submit(student, notebook, ASSIGNMENT)
    return course


@pytest.fixture(scope="module")
def doors(handed_in, tmp_path_factory):
    graded = {}
    for entry_point, grade in ENTRY_POINTS.items():
        course = handed_in.copy_to(tmp_path_factory.mktemp(entry_point) / "course")
        output = grade(course, FIRST, "--force") + grade(course, ASSIGNMENT)
        with contextlib.closing(Gradebook(f"sqlite:///{course.root / 'gradebook.db'}")) as database:
            marks = {
                (name, submission.student_id): {mark.name: mark.auto_score for mark in submission.notebooks[0].grades}
                for name in (FIRST, ASSIGNMENT)
                for submission in database.assignment_submissions(name)
            }
        course.attnkit("export", FIRST, "--output", "grades.csv")
        with (course.root / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            exported = {next(iter(row.values())): row for row in csv.DictReader(file)}
        graded[entry_point] = Graded(course, output, marks, exported)
    return graded


@pytest.fixture(params=ENTRY_POINTS)
def graded(request, doors):
    return doors[request.param]


def assert_has_no_grade(graded, student, reason):
    result = graded.course.result(student)
    assert (result["status"], result["exercises"]) == ("unreadable", {})
    assert reason in result["notes"][0]
    assert set(graded.gradebook[FIRST, student].values()) == {None}
    assert (graded.exported[student]["status"], graded.exported[student]["total"]) == ("unreadable", "")
    assert any(student in line and reason in line for line in graded.output.splitlines())


@pytest.mark.parametrize("student", TABLE)
def test_a_submission_gets_what_it_deserves(graded, student):
    row, result = TABLE[student], graded.course.result(student)
    if row.status == "unreadable":
        assert_has_no_grade(graded, student, row.note)
        return
    deserved = FULL | row.lost
    assert (result["status"], graded.course.scores(student)) == ("graded", deserved)
    assert {name: graded.gradebook[FIRST, student][f"test_{name}"] for name in FULL} == deserved
    assert float(graded.exported[student]["total"]) == pytest.approx(sum(deserved.values()))
    assert row.note in " ".join(result["notes"]) if row.note else not result["notes"]
    if row.finding:
        assert result["exercises"][next(iter(row.lost))]["findings"][0]["id"] == row.finding


@pytest.mark.parametrize("student", PLAIN_TABLE)
def test_an_instructors_own_cells_are_graded(graded, student):
    row, result = PLAIN_TABLE[student], graded.course.result(student, ASSIGNMENT)
    marks = graded.gradebook[ASSIGNMENT, student]
    assert {name: test["score"] for name, test in result["tests"].items()} == row.scores
    assert {name: marks[name] for name in row.scores} == row.scores
    assert result["written"]["essay"] == row.essay
    assert marks["essay"] == (None if row.essay else 0)
    assert SECRET not in str(result)


def test_an_unreadable_resubmission_does_not_keep_the_old_grade(graded):
    assert_has_no_grade(graded, RESUBMITS, "cut off")


def test_a_stub_is_not_attempted_and_a_wrong_answer_is_failed(graded):
    statuses = [
        graded.course.result(student)["exercises"]["softmax"]["status"]
        for student in ("stubs-with-skipped-tests", "answer-cell-deleted", "endless-loop", "clean")
    ]
    assert statuses == ["not_attempted", "not_attempted", "failed", "passed"]


def test_markup_is_inert_in_the_graded_notebook(graded):
    text = (graded.course.root / "autograded" / "markup" / FIRST / f"{FIRST}.ipynb").read_text(encoding="utf-8")
    assert text.count("&#60;script&#62;alert") == 2
    assert "<script" not in text


def test_both_entry_points_agree(doors):
    one, other = doors.values()
    for assignment, table in ((FIRST, TABLE), (ASSIGNMENT, PLAIN_TABLE)):
        for student in table:
            assert one.course.result(student, assignment) == other.course.result(student, assignment)
    assert one.gradebook == other.gradebook
    assert one.exported == other.exported


def test_submitted_files_are_unchanged(graded, handed_in):
    assert submitted_files(graded.course) == submitted_files(handed_in)
