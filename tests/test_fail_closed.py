"""When the kit is not in charge, or a grade is out of date, nobody gets a number that looks valid."""

import json
import shutil
import subprocess

import nbformat
import notebooks
import pytest
from courses import FIRST, NO_KEEPDIMS, CourseFolder
from frozen import OWN, unpack_frozen_course
from gradebooks import configure, exported, grade, gradebook, mark, nbgrader_api, totals

EXPORT = ("export", FIRST, "--output", "out.csv")


@pytest.fixture(scope="module")
def first_graded(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("closed") / "course")
    course.set("assignments.02_multi_head.drop", True)
    for number, (student, notebook) in enumerate(
        {"ann": course.answered(), "bob": course.answered(softmax=NO_KEEPDIMS)}.items()
    ):
        folder = course.submit(student, notebook).parent
        (folder / "timestamp.txt").write_text("2027-04-20 10:00:00.123456 UTC")
        (folder / "submission_secret.txt").write_text(f"secret-{number}")
    grade(course, "attnkit")
    mark(course, "bob", "test_softmax", 3)
    return course


@pytest.fixture
def graded(first_graded, tmp_path):
    course = first_graded.copy_to(tmp_path / "course")
    (course.root / "exchange").mkdir()
    return course


def sent(course):
    return sorted(path.read_text() for path in course.root.glob("exchange/*/feedback/*.html"))


def hand_in_quickly(course, student, notebook, checker):
    """With the checker beside it, as the exchange brings it. The pictures take longer than all the checks."""
    notebook.cells = [cell for cell in notebook.cells if "kit.ready" not in cell.source]
    shutil.copy(checker, course.submit(student, notebook).parent)


def test_a_broken_configuration_gives_no_marks_even_with_an_old_checker(tmp_path):
    course = unpack_frozen_course(tmp_path)
    hand_in_quickly(course, "old", course.released(), course.root / "assignments" / FIRST / f"checker_{FIRST}.zip")
    course.attnkit("release", FIRST)
    config = (course.root / "nbgrader_config.py").read_text()
    configure(course, "c.Exchange.root = /srv/exchange")
    course.nbgrader("autograde", FIRST, "--student", "old")
    notebook = notebooks.read(course.root / "autograded" / "old" / FIRST / f"{FIRST}.ipynb")
    assert "これは成績ではありません" in notebooks.cell(notebook, "test_softmax").outputs[0].evalue
    (course.root / "nbgrader_config.py").write_text(config)
    assert totals(course)["old"] == 0
    assert (exported(course)["old"]["status"], exported(course, OWN)["101"]["total"]) == ("ungraded", "3")


def test_a_check_refuses_to_stand_for_a_grade(pristine, tmp_path, monkeypatch):
    """Should the gradebook's copy of the cell be the notebook's own."""
    folder = shutil.copytree(pristine.root / "assignments" / FIRST, tmp_path / FIRST)
    answered = pristine.answered()
    cells = [notebooks.cell(answered, name) for name in ("setup", "softmax", "test_softmax")]
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    notebook = notebooks.run(nbformat.v4.new_notebook(cells=cells), folder, allow_errors=True)
    assert notebook.cells[-1].outputs[-1].traceback[0].startswith("No marks: nbgrader ran this notebook without")


@pytest.mark.parametrize("name", ["Why? 2027", "100%20 sure"])
def test_any_folder_keeps_its_gradebook(graded, name):
    before = exported(graded)
    moved = CourseFolder(graded.root.rename(graded.root.with_name(name)))
    assert exported(moved) == before and before["bob"]["softmax"] == "3"
    assert totals(moved)["bob"] == 19  # through the address that nbgrader is given
    assert [path.name for path in moved.root.parent.iterdir()] == [name]


def test_a_gradebook_that_an_earlier_version_misplaced_is_pointed_out(graded):
    moved = CourseFolder(graded.root.rename(graded.root.with_name("Why? 2027")))
    stray = (moved.root / "gradebook.db").rename(moved.root.with_name("Why"))
    assert f"It may be the file {stray}" in moved.attnkit(*EXPORT, status=2)
    shutil.copy(stray, moved.root / "gradebook.db")
    assert f"a second gradebook in {stray}" in moved.attnkit(*EXPORT)


def test_brackets_in_the_path_get_a_message(graded):
    moved = CourseFolder(graded.root.rename(graded.root.with_name("course [2027]")))
    assert "[square brackets]" in moved.nbgrader("autograde", FIRST, status=1)
    told = grade(moved, "attnkit")
    assert "[square brackets]" in told and "2 unchanged" in told


def test_a_lost_gradebook_is_not_replaced_unasked(graded):
    (graded.root / "gradebook.db").unlink()
    for command in (EXPORT, ("grade", FIRST), ("release", FIRST), ("report", FIRST)):
        assert "is missing, so manual marks" in graded.attnkit(*command, status=2)
    assert not (graded.root / "gradebook.db").exists()
    assert "has no record of" in graded.nbgrader("export", status=1)  # which has made an empty one
    assert "has no record of" in nbgrader_api(graded).autograde(FIRST, "bob")["log"]
    assert not [*graded.root.glob("*.csv")]
    assert "starts afresh" in grade(graded, "attnkit", force=True)
    assert exported(graded)["ann"]["total"] == "20"


def test_a_student_whom_the_gradebook_has_lost_has_no_grade(graded):
    with gradebook(graded) as database:
        database.remove_submission(FIRST, "bob")
    assert exported(graded)["bob"]["status"] == "ungraded"


@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe\x00junk", b"0123abcd"])
def test_a_lost_seed_is_not_replaced_unasked(graded, content):
    before, seed = exported(graded), graded.root / ".attnkit" / "seed"
    seed.unlink() if content is None else seed.write_bytes(content)
    assert "Restore it from your backup" in graded.attnkit("grade", FIRST, status=2)
    assert "is not known" in graded.attnkit(*EXPORT) and exported(graded) == before
    assert (seed.read_bytes() if seed.exists() else None) == content
    if content is None:
        assert "now a new one" in grade(graded, "attnkit", force=True)
        assert "Warning" not in graded.attnkit(*EXPORT)


@pytest.mark.parametrize(
    "damage",
    [
        lambda result: result["exercises"].pop("attention"),
        lambda result: result["exercises"]["attention"].update(score="five"),
        lambda result: result["exercises"]["attention"].update(score=50),
        lambda result: result.pop("written"),
    ],
)
def test_a_result_that_is_not_whole_is_no_grade_and_is_made_again(graded, damage):
    before, result = exported(graded), graded.result("ann")
    damage(result)
    (graded.root / "autograded" / "ann" / FIRST / "result.json").write_text(json.dumps(result))
    assert "no grade for the present work and points of 1 student (ann)" in graded.attnkit(*EXPORT)
    assert exported(graded)["ann"]["total"] == ""
    assert "1 graded" in grade(graded, "nbgrader") and exported(graded) == before


def test_grades_from_other_settings_are_announced_and_not_sent(graded):
    assert "Warning" not in graded.attnkit(*EXPORT)
    graded.set("limits.seconds", 9)
    for told in (graded.attnkit(*EXPORT), graded.attnkit("report", FIRST), graded.nbgrader("export")):
        assert "out of date for 2 students (ann, bob)" in told
    assert "out of date for 2" in (graded.root / "reports" / f"{FIRST}.html").read_text()
    assert not nbgrader_api(graded).release_feedback(FIRST)["success"] and not sent(graded)
    grade(graded, "nbgrader")
    assert "Warning" not in graded.attnkit(*EXPORT)


def test_after_the_points_change_no_old_report_leaves(graded):
    graded.set(f"assignments.{FIRST}.points.causal_mask", 5)
    api = nbgrader_api(graded)
    assert api.autograde(FIRST, "ann")["success"]
    for step in (api.release_feedback, api.generate_feedback):
        outcome = step(FIRST)
        assert not outcome["success"] and "1 student (bob)" in outcome["log"].partition("[INFO]")[0]
    (report,) = sent(graded)
    assert "23 / 23" in report and not graded.report("bob").exists()


def test_a_report_is_sent_with_the_latest_mark_and_past_work_from_elsewhere(graded):
    graded.submit("aaron, by email", graded.answered())
    grade(graded, "nbgrader")
    mark(graded, "bob", "test_softmax", 2.5)
    outcome = nbgrader_api(graded).release_feedback(FIRST)
    assert outcome["success"] and "Not sent to 1 student (aaron, by email)" in outcome["log"]
    assert len(sent(graded)) == 2 and any("18.5 / 20" in report for report in sent(graded))


def test_both_exports_list_a_mark_that_now_caps_a_right_answer(graded):
    graded.submit("bob", graded.answered())
    grade(graded, "nbgrader")
    listed = "bob has an unconfirmed manual mark for softmax. It is 3 of 4"
    assert listed in (told := graded.attnkit(*EXPORT)) and "the present work scores 4" in told
    assert listed in graded.nbgrader("export")
    mark(graded, "bob", "test_softmax", 3)
    assert "unconfirmed" not in graded.attnkit(*EXPORT)


def test_git_would_take_neither_the_seed_nor_students_work(graded, needs):
    git = needs(shutil.which("git"), "git is not installed")
    graded.attnkit(*EXPORT)
    graded.attnkit("report", FIRST)
    subprocess.run([git, "init", "-q"], cwd=graded.root, check=True)
    listed = subprocess.check_output([git, "status", "--porcelain"], cwd=graded.root, text=True).split()[1::2]
    assert sorted(listed) == [".gitignore", "assignments/", "grading.toml", "nbgrader_config.py", "solutions/"]
