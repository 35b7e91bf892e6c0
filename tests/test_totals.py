"""A term's totals and its page, and whose grade is said to have moved."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from browsing import DESKTOP, PHONE, new_tab
from courses import FIRST, NO_KEEPDIMS
from gradebooks import exported, grade, gradebook, mark
from lms_samples import canvas_files, canvas_sheet, moodle_files, read_sheet, worksheet, write_sheet, write_zip

from autograder.course.folder import Course
from autograder.course.settings import TotalsTable
from autograder.gradebook.term import Term
from autograder.gradebook.totals import Score, StudentTotal, TermAssignment
from autograder.reports.term import write_term_page

SECOND = "03_position"
PAST, FUTURE = datetime(2020, 4, 20, 12), datetime(2999, 1, 1)


def total_of(*results, weights=None, drop_lowest=0, student="ann", name=""):
    """Each result is points out of 10, or a status."""
    scores = []
    for index, result in enumerate(results):
        assignment = TermAssignment(f"{index:02}_self_attention", 10, weights[index] if weights else 1)
        scores.append(Score(assignment, result) if isinstance(result, str) else Score(assignment, "graded", result))
    return StudentTotal(student, name, scores, TotalsTable(drop_lowest=drop_lowest, behind_percent=60))


@pytest.mark.parametrize(
    ("results", "policy", "status", "percent"),
    [
        ((10, 5), {}, "complete", 75),
        ((10, 5), {"weights": (1, 3)}, "complete", 62.5),
        ((10, "missing"), {}, "complete", 50),
        ((10, "not_due"), {}, "so_far", 100),
        (("not_due", "not_due"), {}, "not_due", None),
        ((10, "missing", 6), {"drop_lowest": 1}, "complete", 80),
        ((10, 4, "not_due"), {"drop_lowest": 5}, "so_far", 100),
        ((5, 5, 10), {"drop_lowest": 1, "weights": (1, 3, 1)}, "complete", 75),
        ((0, 4, 10), {"drop_lowest": 1, "weights": (0, 1, 1)}, "complete", 100),
        ((8, "unmarked"), {"weights": (1, 0)}, "complete", 80),
        *(
            ((10, 10, word), {"drop_lowest": 1}, word, None)
            for word in ("ungraded", "unreadable", "unmarked", "unconfirmed")
        ),
    ],
)
def test_the_arithmetic(results, policy, status, percent):
    total = total_of(*results, **policy)
    assert (total.status, total.percent) == (status, percent)


@pytest.mark.parametrize(
    ("results", "is_behind"),
    [
        ((10, 10, "missing"), True),
        ((0, 0, 6, 6), False),
        ((10, 6, 5.9), True),
        ((10, "unreadable", "not_due"), False),
        ((2, 3, "unmarked"), True),
        (("unmarked",), False),
    ],
)
def test_who_is_falling_behind(results, is_behind):
    assert total_of(*results, drop_lowest=1).is_behind == is_behind


@pytest.fixture(scope="module")
def first_term(pristine, tmp_path_factory):
    """The first assignment is out of 25, with 5 for the written answer, and the second out of 10."""
    course = pristine.copy_to(tmp_path_factory.mktemp("totals") / "course")
    course.set(f"assignments.{FIRST}.points.why_scale", 5)
    course.set(f"assignments.{FIRST}.due", PAST)
    course.set("late.percent_per_day", 10)
    course.submit("ann", course.answered())
    late = course.submit("bob", course.answered(why_scale="The variance grows."))
    late.with_name("timestamp.txt").write_text("2020-04-20 13:00:00 UTC")
    course.submit("cy", b"{")
    course.submit("ann", course.answered(SECOND), SECOND)
    course.submit("dee", course.released(SECOND), SECOND)
    course.told = course.attnkit("grade", "--jobs", 1)
    return course


@pytest.fixture
def term(first_term, tmp_path):
    return first_term.copy_to(tmp_path / "course")


def totals(course):
    course.told = course.attnkit("totals", "--output", "totals.csv")
    header, *rows = read_sheet(course.root / "totals.csv")
    assert header == ["student", "name", "status", FIRST, SECOND, "missing", "dropped", "total_percent"]
    return {row[0]: row[2:] for row in rows}


def moves(told):
    return re.findall(r"\w+: [\d.]+ -> (?:no grade|[\d.]+)", told)


def test_grade_takes_every_assignment_that_has_work(first_term, term):
    assert re.findall(r"^(\w+): (\d) graded", first_term.told, re.M) == [(FIRST, "3"), (SECOND, "2")]
    assert re.findall(r"^(\w+): 0 graded", term.attnkit("grade", "--student", "dee"), re.M) == [SECOND]
    assert "submitted/eve" in term.attnkit("grade", "--student", "eve", status=2)


def test_one_row_a_person_and_no_total_while_work_waits(term):
    with gradebook(term) as database:
        database.add_student("eve", last_name="=1+1")
    term.submit("fay", term.released(SECOND), SECOND)
    assert totals(term) == {
        "ann": ["so_far", "20", "10", "0", "", "90"],
        "bob": ["unmarked", "unmarked", "missing", "1", "", ""],
        "cy": ["unreadable", "unreadable", "missing", "1", "", ""],
        "dee": ["so_far", "missing", "0", "1", "", "0"],
        "eve": ["so_far", "missing", "missing", "2", "", "0"],
        "fay": ["ungraded", "missing", "ungraded", "1", "", ""],
    }
    assert "No total for 3 students (bob, cy, fay)" in term.told and "02_multi_head" in term.told
    assert "eve,'=1+1," in (term.root / "totals.csv").read_text()


def test_weights_extensions_and_dropping_need_no_new_grading(term):
    mark(term, "bob", "why_scale", 5)
    for name in Course(term.root).taught:
        term.set(f"assignments.{name}.drop", name not in (FIRST, SECOND))
    term.set(f"assignments.{FIRST}.weight", 3)
    term.set(f"assignments.{FIRST}.extensions.dee", FUTURE)
    rows = totals(term)
    assert rows["ann"] == ["complete", "20", "10", "0", "", "85"]
    assert rows["bob"] == ["complete", "22.5", "missing", "1", "", "67.5"]
    assert rows["dee"] == ["so_far", "not_due", "0", "0", "", "0"]
    assert "Warning" not in term.told
    term.set("totals.drop_lowest", 1)
    rows = totals(term)
    assert (rows["ann"][-2:], rows["bob"][-2:]) == ([FIRST, "100"], [SECOND, "90"])


def test_what_is_out_of_date_or_overdue_is_announced(term):
    stored = term.root / "autograded" / "ann" / SECOND / "result.json"
    stored.write_text(json.dumps(term.result("ann", SECOND) | {"settings_hash": "of an earlier version"}))
    term.set("assignments.02_multi_head.due", PAST)
    assert totals(term)["ann"][-1] == "90"
    assert f"{SECOND}: out of date for 1 student (ann)" in term.told and "02_multi_head was due on 2020" in term.told


def test_moodles_numbers_are_not_added_up(term, tmp_path):
    other = "02_multi_head"
    files = moodle_files({"501": json.dumps(term.released(other)).encode()}, {"501": "Ann Lee"})
    term.attnkit("collect", other, write_zip(tmp_path / "all.zip", files))
    advice = f"attnkit merge {other} --sheet WORKSHEET"
    assert advice in term.attnkit("totals", "--output", "totals.csv", status=2)
    assert advice in term.attnkit("report")
    assert not (term.root / "totals.csv").exists()
    assert sorted(path.stem for path in (term.root / "reports").iterdir()) == [FIRST, SECOND]
    term.set(f"assignments.{other}.weight", 0)
    term.attnkit("totals", "--output", "totals.csv")
    assert [row[0] for row in read_sheet(term.root / "totals.csv")[1:]] == ["ann", "bob", "cy", "dee"]

    term.set(f"assignments.{other}.weight", 1)
    term.attnkit("merge", other, "--sheet", write_sheet(tmp_path / "sheet.csv", worksheet({"501": ("Ann Lee", "ann")})))
    term.attnkit("totals", "--output", "totals.csv")
    assert [(row[0], row[4]) for row in read_sheet(term.root / "totals.csv")[1:]] == [
        ("ann", "ungraded"),
        *((student, "missing") for student in ("bob", "cy", "dee")),
    ]


def test_one_person_does_not_become_two_on_canvas(term, tmp_path):
    files = canvas_files({"101": json.dumps(term.released(SECOND)).encode()}, assignment=SECOND)
    term.attnkit("collect", SECOND, write_zip(tmp_path / "all.zip", files))
    assert totals(term)["101"][2] == "ungraded"
    with gradebook(term) as database:
        database.add_student("S101", lms_user_id="101")
    assert f"attnkit merge {SECOND} --sheet" in term.attnkit("totals", "--output", "totals.csv", status=2)
    term.attnkit("merge", SECOND, "--sheet", write_sheet(tmp_path / "sheet.csv", canvas_sheet()))
    rows = totals(term)
    assert "101" not in rows and rows["S101"][2] == "ungraded"


def test_mistakes_are_explained(term):
    assert "not a CSV file" in term.attnkit("totals", "--output", "gradebook.db", status=2)
    assert "totals.csv" in term.attnkit("totals", "--output", "totals.xlsx", status=2)
    shutil.rmtree(term.root / "autograded")
    assert "attnkit grade" in term.attnkit("totals", "--output", "totals.csv", status=2)
    shutil.rmtree(term.root / "submitted")
    for command in (["grade"], ["report"], ["totals", "--output", "totals.csv"]):
        assert "attnkit collect" in term.attnkit(*command, status=2)
    term.set(f"assignments.{FIRST}.weight", -1)
    assert "weight` is -1" in term.attnkit("totals", "--output", "totals.csv", status=2)


def test_only_a_total_that_was_given_can_move(term):
    extension = f"assignments.{FIRST}.extensions.bob"
    term.set(extension, FUTURE)
    assert moves(grade(term, "nbgrader")) == []  # bob's answer is unmarked
    term.set(extension, PAST)
    grade(term, "nbgrader")
    mark(term, "bob", "why_scale", 5)
    assert moves(grade(term, "nbgrader")) == []
    mark(term, "bob", "why_scale", 3)
    assert exported(term)["bob"]["total"] == "20.7"
    term.set(extension, FUTURE)
    assert moves(grade(term, "nbgrader")) == ["bob: 20.7 -> 23"]

    term.submit("ann", term.answered(why_scale="Now with words."))
    term.submit("bob", term.answered(softmax=NO_KEEPDIMS, why_scale="Other words."))
    term.submit("cy", term.released())
    assert moves(grade(term, "nbgrader")) == ["ann: 20 -> no grade", f"bob: 23 -> {exported(term)['bob']['total']}"]
    assert totals(term)["bob"][:2] == ["unconfirmed", "unconfirmed"]


def test_a_mark_moves_nothing_in_a_gradebook_of_the_first_release(term):
    with closing(sqlite3.connect(term.root / "gradebook.db")) as database:
        database.execute("DROP TABLE attnkit_memory")
    mark(term, "bob", "why_scale", 5)
    assert moves(grade(term, "nbgrader")) == []


def test_the_term_page(term, browser):
    assert "leaves it out" in term.attnkit("report", "--anonymous")
    assert not (term.root / "reports" / "term.html").exists()
    term.attnkit("report")
    with new_tab(browser) as tab:
        page = tab.open(term.root / "reports" / "term.html")
        assert "last 2 scores is below 60%" in page.inner_text("#behind")
        assert page.inner_text("#behind tbody").count("▼") == 3 and "ann" not in page.inner_text("#behind tbody")
        assert f"{FIRST}: Unreadable (1)" in page.inner_text("#waiting")
        rows = [row.split() for row in page.locator("#everyone tbody tr").all_inner_texts()]
        assert rows[:2] == [
            ["ann", "80.0", "100.0", "90.0", "(90.00)"],
            ["bob", "*Unmarked", "Missing", "▼", "0.0", "–"],
        ]
        tab.assert_sound()
        page.click("#everyone a >> nth=1")
        assert page.url == term.report("ann", SECOND).as_uri()


def test_a_long_page_in_japanese_fits_and_keeps_names_as_text(course, browser):
    course.set("language", "ja")
    results = (10, 7.25, "missing", 3, "unconfirmed", 9, "not_due", 11)
    people = [total_of(*results, student=f"s{number}", name='<b id="planted">山田') for number in range(60)]
    term = Term([score.assignment for score in people[0].scores], [], people, [], datetime.now(UTC))
    path = write_term_page(Course(course.root), term)
    with new_tab(browser) as tab:
        for size in (PHONE, DESKTOP):
            page = tab.open(path, size)
            tab.assert_sound()
        assert "つまずいている学生" in page.inner_text("#behind h2")
        page.locator("#everyone tbody tr").nth(55).scroll_into_view_if_needed()
        assert page.locator("#everyone thead th").first.bounding_box()["y"] == pytest.approx(0, abs=2)
