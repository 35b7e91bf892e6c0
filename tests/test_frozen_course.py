"""What an instructor and their students stored with version 1.0.0 opens whole."""

import json
import shutil
import subprocess
import sys

import pytest
from courses import FIRST
from frozen import OWN, unpack_frozen_course
from gradebooks import gradebook

OWN_WORDS = "平方根を取った後に"
MARKS = {
    ("101", "why_scale"): (1.5, None),
    ("102", "test_softmax"): (3, None),
    ("103", "test_attention"): (None, 0.5),
}
COMMENTS = {("101", "why_scale"): "分散に触れていて良いです。", ("102", "softmax"): "keepdims だけの誤りです。"}


@pytest.fixture(scope="module")
def untouched(tmp_path_factory):
    return unpack_frozen_course(tmp_path_factory.mktemp("untouched"))


@pytest.fixture(scope="module")
def regraded(tmp_path_factory):
    course = unpack_frozen_course(tmp_path_factory.mktemp("regraded"))
    course.attnkit("release")
    course.told = "".join(course.attnkit("grade", name, "--jobs", 1, "--force") for name in (FIRST, OWN))
    return course


@pytest.fixture(params=["untouched", "regraded"])
def frozen(request):
    return request.getfixturevalue(request.param)


def said(course, name):
    return (course.root.parent / "said" / name).read_bytes()


def verdicts(result):
    """A wrong answer's first finding is the one that the student is told to fix."""
    return {
        name: (item["status"], item["score"], item["max_score"], [(f["id"], f["line"]) for f in item["findings"][:1]])
        for name, item in result["exercises"].items()
    }


def test_it_exports_the_same(frozen, tmp_path):
    for name in (FIRST, OWN):
        frozen.attnkit("export", name, "--output", tmp_path / f"{name}.csv")
    frozen.attnkit("export", FIRST, "--into", frozen.root.parent / "canvas.csv", "--output", tmp_path / "canvas.csv")
    frozen.nbgrader("export", "--to", tmp_path / "nbgrader.csv")
    for name in (f"{FIRST}.csv", f"{OWN}.csv", "canvas.csv"):
        assert (tmp_path / name).read_bytes() == said(frozen, name)
    rows = (tmp_path / "nbgrader.csv").read_bytes().splitlines()
    assert sorted(rows) == sorted(said(frozen, "nbgrader.csv").splitlines())


def test_marks_and_comments_stay(frozen):
    with gradebook(frozen) as database:
        notebooks = database.notebook_submissions(FIRST, FIRST)
        grades = [grade for notebook in notebooks for grade in notebook.grades]
        comments = [comment for notebook in notebooks for comment in notebook.comments]
        marks = {(g.student.id, g.name): (g.manual_score, g.extra_credit) for g in grades}
        assert {key: mark for key, mark in marks.items() if mark != (None, None)} == MARKS
        assert {(c.student.id, c.name): c.manual_comment for c in comments if c.manual_comment} == COMMENTS
    for (student, _), comment in COMMENTS.items():
        assert comment in frozen.report(student).read_text()


def test_the_class_reports_name_the_mistakes(frozen):
    for name, words in ((FIRST, "keepdims"), (OWN, OWN_WORDS)):
        (page := frozen.root / "reports" / f"{name}.html").unlink()
        frozen.attnkit("report", name)
        assert words in page.read_text()


def test_the_same_download_is_already_collected(frozen):
    assert "0 new, 0 replaced, 7 unchanged" in frozen.attnkit("collect", FIRST, frozen.root.parent / "canvas.zip")


def test_grading_again_changes_no_verdict(untouched, regraded):
    assert "7 graded" in regraded.told and "moved" not in regraded.told
    stored = sorted((untouched.root / "autograded").glob("*/*/result.json"))
    assert len(stored) == 9
    for path in stored:
        before, now = json.loads(path.read_bytes()), regraded.result(*path.parts[-3:-1])
        assert verdicts(now) == verdicts(before)
        assert [now[key] for key in ("status", "notes", "written")] == [
            before[key] for key in ("status", "notes", "written")
        ]


def test_the_instructors_own_exercise_keeps_its_words_and_verifies(regraded):
    page = regraded.report("102", OWN).read_text()
    assert OWN_WORDS in page and "小さな値" in page
    assert f"✓ {OWN}: 1 exercises, 1 forms" in regraded.attnkit("verify", OWN)


def students_folder(course, name, folder):
    """Student 102's notebook beside the checker that they were given."""
    shutil.copytree(course.root / "assignments" / name, folder / name)
    shutil.copy(course.root / "submitted" / "102" / name / f"{name}.ipynb", folder / name)
    return folder / name


@pytest.mark.parametrize("name", [FIRST, OWN])
def test_attnkit_check_reads_the_checkers(frozen, name, tmp_path):
    told = frozen.attnkit("check", students_folder(frozen, name, tmp_path) / f"{name}.ipynb", "--json", status=1)
    assert verdicts(json.loads(told)) == verdicts(json.loads(said(frozen, f"{name}.check.json")))


@pytest.mark.parametrize(
    ("name", "exercise", "words"), [(OWN, "rms_norm", OWN_WORDS), ("02_multi_head", "split_heads", FIRST)]
)
def test_the_installed_kit_starts_from_an_old_checker(untouched, name, exercise, words, tmp_path):
    for answered in (FIRST, OWN):
        students_folder(untouched, answered, tmp_path)
    shutil.copytree(untouched.root / "assignments" / "02_multi_head", tmp_path / "02_multi_head")
    script = f"from autograder.student import start; start({name!r}, {{}}).check({exercise!r})"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path / name, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert words in done.stdout and f" {exercise}: " in done.stdout
