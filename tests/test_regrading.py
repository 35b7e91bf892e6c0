"""Grading again: nothing is lost, only what changed is redone, and both entry points agree."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import filelock
import notebooks
import psutil
import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from gradebooks import ENTRY_POINTS, exported, full_marks, grade, gradebook, mark, nbgrader_api, points, totals

from autograder.course.folder import Course
from autograder.gradebook.late import lateness, read_timestamp

OWN = f"assignments.{FIRST}"
SLIGHTLY_OFF = right_answers()["self_attention"].replace("):\n", "):\n    w_v = w_v * (1 + 1e-4)\n", 1)
both_entry_points = pytest.mark.parametrize("entry_point", ENTRY_POINTS)


@pytest.fixture(scope="module")
def first_graded(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("regrading") / "course")
    course.set(f"{OWN}.points.why_scale", 2)
    course.submit("ann", course.answered(why_scale="The variance grows."))
    course.submit("bob", course.answered(softmax=NO_KEEPDIMS))
    course.submit("cy", course.released())
    grade(course, "attnkit")
    mark(course, "ann", "why_scale", 1.5, "Say by how much.")
    return course


@pytest.fixture
def graded(first_graded, tmp_path):
    return first_graded.copy_to(tmp_path / "course")


def moves(told):
    return {student: (old, new) for student, old, new in re.findall(r"(\w+): ([\d.]+) -> (no grade|[\d.]+)", told)}


def written_at(course):
    return {path.parts[-3]: path.stat().st_mtime_ns for path in course.root.glob(f"autograded/*/{FIRST}/result.json")}


@both_entry_points
def test_only_what_changed_is_graded_again(graded, entry_point):
    before, old = written_at(graded), totals(graded)["bob"]
    graded.submit("bob", graded.answered())
    graded.submit("dee", graded.released())
    graded.set("assignments.03_position.points.shift_matrix", 9)
    told = grade(graded, entry_point)
    assert "2 graded, 2 unchanged" in told
    assert {student for student, stamp in written_at(graded).items() if stamp != before.get(student)} == {"bob", "dee"}
    assert moves(told) == {"bob": (f"{old:g}", f"{full_marks(graded) - 2}")}


@both_entry_points
def test_manual_marks_and_comments_survive(graded, entry_point):
    mark(graded, "bob", "test_softmax", 3.25, "Nearly.")
    before = totals(graded)
    told = grade(graded, entry_point, force=True)
    assert "3 graded" in told and not moves(told) and totals(graded) == before
    assert "Say by how much." in graded.report("ann").read_text() and "Nearly." in graded.report("bob").read_text()
    rows = exported(graded)
    assert (rows["ann"]["why_scale"], rows["bob"]["softmax"]) == ("1.5", "3.25")


def test_a_mark_on_work_that_was_handed_in_again_stays_and_asks_for_a_look(graded):
    graded.submit("ann", graded.answered(why_scale="It grows with d."))
    assert "ann: Handed in again" in grade(graded, "nbgrader")
    assert exported(graded)["ann"]["why_scale"] == "1.5"
    mark(graded, "ann", "why_scale", 2)
    assert "Handed in again" not in grade(graded, "nbgrader")


@both_entry_points
def test_an_unreadable_resubmission_does_not_keep_the_old_grade(graded, entry_point):
    graded.submit("ann", b"{")
    assert exported(graded)["ann"]["status"] == "ungraded"
    assert moves(grade(graded, entry_point))["ann"][1] == "no grade"
    assert (exported(graded)["ann"]["status"], exported(graded)["ann"]["total"]) == ("unreadable", "")
    assert not moves(grade(graded, "nbgrader"))


def test_new_points_show_whose_grade_moved(graded):
    graded.set(f"{OWN}.points.causal_mask", points(graded)["causal_mask"] + 3)
    graded.set(f"{OWN}.points.why_scale", 1)
    graded.attnkit("release", FIRST)
    assert "attnkit grade" in graded.attnkit("export", FIRST, "--output", "stale.csv", status=2)
    told = grade(graded, "nbgrader")
    assert {student: round(float(new) - float(old), 3) for student, (old, new) in moves(told).items()} == {
        "ann": 3,
        "bob": 3,
    }
    assert "ann: The manual mark for `why_scale` is above its points" in told


def test_a_new_tolerance_shows_whose_grade_moved(graded):
    graded.submit("dee", graded.answered(self_attention=SLIGHTLY_OFF))
    grade(graded, "nbgrader")
    assert graded.scores("dee")["self_attention"] < points(graded)["self_attention"]
    graded.set("tolerance.relative", 1e-3)
    assert list(moves(grade(graded, "attnkit"))) == ["dee"]
    assert graded.scores("dee")["self_attention"] == points(graded)["self_attention"]


def test_dropping_an_exercise_mid_term_and_taking_it_back(graded):
    mark(graded, "bob", "test_softmax", 3, "Nearly.")
    before, worth = totals(graded), points(graded)
    graded.set(f"{OWN}.drop", ["softmax", "self_attention"])
    graded.attnkit("release", FIRST)
    code = "".join(cell.source for cell in graded.released().cells)
    assert "def softmax" in code and "def self_attention" not in code  # `attention` still builds on the first
    lost = {"ann": worth["softmax"] + worth["self_attention"], "bob": 3 + worth["self_attention"]}
    assert moves(grade(graded, "attnkit")) == {s: (f"{before[s]:g}", f"{before[s] - lost[s]:g}") for s in lost}
    assert not moves(grade(graded, "nbgrader"))
    row = exported(graded)["bob"]
    assert "softmax" not in row and float(row["total"]) == before["bob"] - lost["bob"]
    graded.set(f"{OWN}.drop", False)
    grade(graded, "nbgrader")
    assert totals(graded) == before


def test_dropping_an_assignment_mid_term_and_taking_it_back(graded):
    before = exported(graded)
    for name in sorted(path.name for path in (graded.root / "assignments").iterdir()):
        graded.set(f"assignments.{name}.drop", True)
    graded.attnkit("release")
    assert not list((graded.root / "assignments").iterdir())
    assert "is dropped" in graded.attnkit("grade", FIRST, status=2)
    refused = nbgrader_api(graded).autograde(FIRST, "*")
    assert not refused["success"] and "is dropped" in refused["log"]
    graded.set(f"{OWN}.drop", False)
    assert exported(graded) == before


def start_grading(course):
    command = [sys.executable, "-m", "autograder", "grade", FIRST, "--jobs", "2"]
    return psutil.Popen(command, cwd=course.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_second_run_is_refused_and_a_killed_run_is_finished_by_the_next(graded):
    notebook, students = graded.answered(), [f"s{number:02}" for number in range(20)]
    for student in students:
        graded.submit(student, notebook)
    graded.submit("ann", graded.answered(why_scale="Another answer."))
    run = start_grading(graded)
    try:
        wait_for(lambda: len(written_at(graded)) >= 6 or run.poll() is not None)
        family = [run, *run.children(recursive=True)]
        run.suspend()
        assert "Another run is grading" in graded.attnkit("grade", FIRST, status=2)
        run.kill()
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            run.kill()
        run.wait()
    wait_for(lambda: not any(map(is_alive, family)))
    finished = written_at(graded)
    assert len(totals(graded)) < len(students)
    for student in finished:
        assert graded.result(student)["status"] == "graded"
        notebooks.read(graded.root / "autograded" / student / FIRST / f"{FIRST}.ipynb")
    told = grade(graded, "attnkit")
    assert "ann: Handed in again" in told
    assert all(written_at(graded)[student] == finished[student] for student in finished.keys() & students)
    assert {totals(graded)[student] for student in students} == {full_marks(graded) - 2}
    assert all(graded.report(student).is_file() for student in students)


def test_nbgrader_keeps_out_of_another_run_too(graded):
    with filelock.FileLock(graded.root / ".attnkit" / f"{FIRST}.lock"):
        refused = nbgrader_api(graded).autograde(FIRST, "*")
    assert not refused["success"] and "Another run is grading" in refused["log"]


def test_a_writer_holding_the_gradebook_does_not_break_a_run(graded):
    """It holds on for longer than the five seconds that SQLite waits by default."""
    graded.submit("dee", graded.answered())
    with contextlib.closing(sqlite3.connect(graded.root / "gradebook.db", check_same_thread=False)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("UPDATE student SET last_name = 'Cypress' WHERE id = 'cy'")
        release = threading.Timer(7, writer.commit)
        release.start()
        try:
            assert "1 graded" in grade(graded, "nbgrader")
        finally:
            release.join()
    assert (exported(graded)["cy"]["name"], totals(graded)["dee"]) == ("Cypress", full_marks(graded) - 2)


def test_damaged_or_deleted_outputs_are_made_again(graded):
    before = exported(graded)
    (graded.root / "autograded" / "ann" / FIRST / "result.json").write_text('{"format": 1, "stu')
    (graded.root / "autograded" / "bob" / FIRST / f"{FIRST}.ipynb").write_text("{")
    shutil.rmtree(graded.root / "feedback")
    assert "2 graded, 1 unchanged" in grade(graded, "attnkit")
    assert exported(graded) == before and graded.report("cy").is_file()


@both_entry_points
def test_any_folder_name_can_be_an_id(graded, entry_point):
    ids = ["山田 太郎", "O'Brien", "a[1]", '<b x="1">', "n" * 200, os.fsdecode("山田".encode("cp932"))]
    for student in ids:
        graded.submit(student, graded.released())
    assert grade(graded, entry_point).count("Formgrader cannot show this id") == 3
    assert all(graded.report(student).is_file() for student in ids)
    assert [row["status"] for row in exported(graded).values()] == ["graded"] * (len(ids) + 3)
    assert "0 graded" in grade(graded, "nbgrader")
    graded.attnkit("report", FIRST)


@both_entry_points
def test_due_dates_and_extensions(graded, entry_point):
    before = totals(graded)
    for key, value in {"timezone": "Asia/Tokyo", "percent_per_day": 10, "max_percent": 50}.items():
        graded.set(f"late.{key}", value)
    graded.set(f"{OWN}.due", datetime(2027, 4, 20, 23, 59))
    graded.set(f"{OWN}.extensions.bob", datetime(2027, 4, 27, 23, 59))
    for student in ("ann", "bob"):  # 01:00 on the 22nd in Tokyo
        (graded.root / "submitted" / student / FIRST / "timestamp.txt").write_text("2027-04-21 16:00:00.123456 UTC")
    told = grade(graded, entry_point)
    assert "0 graded" in told and list(moves(told)) == ["ann"]
    assert totals(graded) == pytest.approx(before | {"ann": 0.8 * before["ann"]})
    assert float(exported(graded)["ann"]["total"]) == pytest.approx(0.8 * before["ann"])
    late, excused = (graded.report(student).read_text() for student in ("ann", "bob"))
    assert all(text in late for text in ("2027-04-20 23:59 JST", "2027-04-22 01:00 JST", "20%"))
    assert "extension: 2027-04-27 23:59 JST" in excused and "20%" not in excused.partition("<body")[2][:1500]
    with gradebook(graded) as database:
        assert database.find_assignment(FIRST).duedate == datetime(2027, 4, 20, 14, 59)
    graded.set(f"{OWN}.extensions.ann", "2027-04-22")
    grade(graded, "nbgrader")
    assert totals(graded) == before


@pytest.fixture(scope="module")
def settings_for(pristine):
    usual = Course(pristine.root).settings

    def settings(zone, due=None, **policy):
        late = usual.late.model_copy(update={"timezone": zone, "percent_per_day": 10} | policy)
        own = usual.of(FIRST).model_copy(update={"due": due})
        return usual.model_copy(update={"late": late, "assignments": {FIRST: own}})

    return settings


@pytest.mark.parametrize(
    "text",
    [
        "2027-04-21 01:30:00.000001 UTC",
        "2027-04-21 01:30",
        "2027-04-21T01:30:00Z",
        "2027-04-21T10:30:00+09:00",
        "2027-04-21 10:30:00 +0900",
        "2027-04-21 10:30 +09:00",
        "2027-04-21 10:30:00 GMT+09",
        "2027-04-21 10:30:00.5 JST",
        "2027/4/21 10:30 Asia/Tokyo",
        "2027-04-20 21:30:00 -04:00",
    ],
)
def test_a_timestamp_is_read_in_its_own_zone(settings_for, text):
    assert read_timestamp(text, settings_for("Asia/Tokyo")) == pytest.approx(
        datetime(2027, 4, 21, 1, 30, tzinfo=UTC), abs=timedelta(seconds=0.9)
    )


@pytest.mark.parametrize(
    "text", ["5", "04/05/2027 10:00", "2027-04-21 10:30 PDT", "2027-13-01 10:30", "0001-01-01 00:00"]
)
def test_a_doubtful_timestamp_is_not_guessed_at(settings_for, text):
    assert read_timestamp(text, settings_for("Asia/Tokyo")) is None


@pytest.mark.parametrize(
    ("handed_in", "policy", "percent"),
    [
        ("2027-03-13 23:59:00 EST", {}, 0),
        ("2027-03-13 23:59:01 EST", {}, 10),
        ("2027-03-14 00:10:00 EST", {"grace_minutes": 15}, 0),
        ("2027-03-15 00:30:00 EDT", {}, 10),  # the clocks went forward, so less than a day has passed
        ("2027-03-15 01:00:00 EDT", {}, 20),
        ("2027-06-01 00:00:00 EDT", {"max_percent": 35}, 35),
    ],
)
def test_the_penalty_counts_started_days(settings_for, handed_in, policy, percent):
    settings = settings_for("America/New_York", datetime(2027, 3, 13, 23, 59), **policy)
    assert (
        lateness(settings, settings.of(FIRST).due, False, read_timestamp(handed_in, settings), False).percent == percent
    )
