"""Formgrader's lists, nbgrader's gradebook and the export tell the same story."""

import stat
from datetime import datetime, timedelta

import notebooks
import pytest
from courses import FIRST
from gradebooks import configure, exported, grade, gradebook, mark, nbgrader_api, totals

OWN = f"assignments.{FIRST}"
DUE = datetime(2027, 4, 20, 12)
DAY = timedelta(days=1)


@pytest.fixture(scope="module")
def first_graded(pristine, tmp_path_factory):
    """Ann hands in a day and a half after `DUE`."""
    course = pristine.copy_to(tmp_path_factory.mktemp("story") / "course")
    course.set("late.percent_per_day", 10)
    course.set("late.timezone", "UTC")
    course.submit("ann", course.answered()).with_name("timestamp.txt").write_text("2027-04-22 00:00:00.123456 UTC")
    grade(course, "attnkit")
    return course


@pytest.fixture
def graded(first_graded, tmp_path):
    return first_graded.copy_to(tmp_path / "course")


def total(course):
    return float(exported(course)["ann"]["total"])


def enter_due_date(course, due):
    with gradebook(course) as database:
        database.update_or_create_assignment(FIRST, duedate=due)


def as_nbgrader_sees_it(course):
    with gradebook(course) as database:
        submission = database.find_submission(FIRST, "ann")
        return submission.assignment.duedate, submission.duedate


def top_of_notebook(course, student="ann"):
    return notebooks.read(course.root / "autograded" / student / FIRST / f"{FIRST}.ipynb").cells[0].source


def test_every_timestamp_shows_as_graded_at_its_true_time(graded):
    stamps = {
        "offset": b"2027-04-21 10:30 +09:00",
        "iso": b"2027-04-21T01:30:00Z\n",
        "zone": b"2027/4/21 10:30 Asia/Tokyo",
        "bom": "2027-04-21 01:30\r\n".encode("utf-8-sig"),
        "wide": "2027-04-21 10:30:00 +0900".encode("utf-16"),
        "prose": b"yesterday",
        "empty": b"",
    }
    for student, stamp in stamps.items():
        graded.submit(student, graded.released()).with_name("timestamp.txt").write_bytes(stamp)
    assert len(nbgrader_api(graded).get_submissions(FIRST)) == len(stamps) + 1
    grade(graded, "nbgrader")
    listed = nbgrader_api(graded).get_submissions(FIRST)
    assert all(row["autograded"] for row in listed)
    assert {row["student"]: row["timestamp"] for row in listed} == dict.fromkeys(stamps, "2027-04-21T01:30:00") | {
        "ann": "2027-04-22T00:00:00.123456",
        "prose": None,
        "empty": None,
    }


def test_a_due_date_from_nbgrader_counts_and_stays(graded):
    enter_due_date(graded, DUE)
    assert total(graded) == 16
    graded.attnkit("release", FIRST)
    assert "ann: 20 -> 16" in grade(graded, "nbgrader") and as_nbgrader_sees_it(graded)[0] == DUE
    assert "leave out the penalty of 20%" in top_of_notebook(graded)
    enter_due_date(graded, None)
    assert "1 unchanged" in grade(graded, "nbgrader")
    assert total(graded) == 20 and "penalty" not in top_of_notebook(graded)


@pytest.mark.parametrize(("entered", "configured"), [(DUE, DUE + DAY), (DUE + DAY, DUE)])
def test_of_two_due_dates_the_later_counts_and_that_is_said_first(graded, entered, configured):
    graded.set(f"{OWN}.due", configured)
    grade(graded, "nbgrader")
    enter_due_date(graded, entered)
    for told in (grade(graded, "nbgrader"), graded.attnkit("export", FIRST, "--output", "out.csv")):
        assert "The later, 2027-04-21 12:00 UTC, counts" in told.splitlines()[0]
    assert total(graded) == 18 and as_nbgrader_sees_it(graded) == (entered, DUE + DAY)


def test_the_kits_own_dates_can_move_either_way_or_go(graded):
    for due, extension, expected in ((DUE + DAY, DUE + 3 * DAY, 20), (DUE - DAY, DUE + DAY, 18)):
        graded.set(f"{OWN}.due", due)
        graded.set(f"{OWN}.extensions", {"ann": extension})
        assert total(graded) == expected
        assert "The later" not in grade(graded, "nbgrader") and as_nbgrader_sees_it(graded) == (due, extension)
    graded.set(f"{OWN}.extensions", {})
    grade(graded, "nbgrader")
    assert total(graded) == 14 and as_nbgrader_sees_it(graded) == (DUE - DAY, DUE - DAY)


def test_an_extension_from_nbgrader_counts_and_stays(graded):
    graded.set(f"{OWN}.due", DUE)
    grade(graded, "nbgrader")
    with gradebook(graded) as database:
        database.grant_extension(FIRST, "ann", days=2)
    graded.set(f"{OWN}.extensions.ann", DUE + DAY)
    assert "The extension for ann is 2027-04-22 12:00 UTC in nbgrader" in grade(graded, "nbgrader").splitlines()[0]
    assert total(graded) == 20 and as_nbgrader_sees_it(graded) == (DUE, DUE + 2 * DAY)
    assert "with your extension: 2027-04-22 12:00" in graded.report("ann").read_text()


def test_grading_says_whose_work_collect_passed_over(course):
    configure(course, f"c.Exchange.root = {str(course.root / 'exchange')!r}\nc.ExchangeCollect.check_owner = False")
    course.set(f"{OWN}.due", DUE)
    course.set(f"{OWN}.extensions", dict.fromkeys(["ann", "bob"], DUE + 3 * DAY))
    course.attnkit("release", FIRST)
    for student, moment in (
        ("ann", DUE - DAY),
        ("ann", DUE + DAY),
        ("bob", DUE - DAY),
        ("cy", DUE - DAY),
        ("cy", DUE + DAY),
    ):
        stamp = f"{moment}.000123 UTC"
        folder = course.root / "exchange" / "attention-kit" / "inbound" / f"{student}+{FIRST}+{stamp}+random"
        folder.mkdir(parents=True)
        (folder / "timestamp.txt").write_text(stamp)
        (folder / f"{FIRST}.ipynb").write_text("{}")
    course.nbgrader("collect", FIRST, "--before-duedate")
    (advice,) = [line for line in grade(course, "attnkit").splitlines() if "their work again" in line]
    assert "ann handed in at 2027-04-21 12:00 UTC" in advice
    course.nbgrader(*advice.split("`")[1].split()[1:])
    assert "their work again" not in grade(course, "nbgrader")


def test_late_settings_of_nbgraders_own_are_said_to_have_no_effect(graded):
    configure(graded, "c.AssignLatePenalties.plugin_class = 'late.SubMarks'")
    assert "`AssignLatePenalties.plugin_class` in nbgrader_config.py has no effect" in grade(graded, "attnkit")


def test_a_dropped_exercises_mark_adds_to_no_total_and_comes_back(graded):
    mark(graded, "ann", "test_self_attention", 3)
    graded.set(f"{OWN}.drop", ["self_attention"])
    grade(graded, "nbgrader")
    (row,) = nbgrader_api(graded).get_submissions(FIRST)
    assert (row["score"], row["max_score"], total(graded)) == (16, 16, 16)
    graded.set(f"{OWN}.drop", False)
    assert "Needs a person" not in grade(graded, "nbgrader")
    assert totals(graded)["ann"] == total(graded) == 19


def test_unreadable_work_says_that_formgraders_zero_is_no_grade(graded):
    graded.submit("cut", b"{")
    grade(graded, "nbgrader")
    assert "is not a grade" in top_of_notebook(graded, "cut")


def test_in_a_shared_course_the_group_can_write_all_that_grading_writes(graded, tmp_path):
    configure(graded, "c.CourseDirectory.groupshared = True")
    graded.submit("bob", graded.released())
    grade(graded, "nbgrader")
    (tmp_path / "cy.ipynb").write_text("{}")
    graded.attnkit("collect", FIRST, tmp_path / "cy.ipynb")
    graded.attnkit("report", FIRST)
    folders = [graded.root / name for name in (".attnkit", "submitted", "autograded", "feedback", "reports")]
    paths = [graded.root / "gradebook.db", *folders, *(path for folder in folders for path in folder.rglob("*"))]
    assert {stat.filemode(path.stat().st_mode)[4:7] for path in paths} == {"rw-", "rws"}
    assert not (graded.root / ".attnkit").stat().st_mode & stat.S_IRWXO
