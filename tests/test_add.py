"""`attnkit add`, in a stock nbgrader course that has grades, and in a course of version 1.0.0."""

import csv
import json
import shutil
import sys
import tomllib

import nbformat
import notebooks
import pytest
from courses import FIRST, NO_KEEPDIMS, CourseFolder, right_answers
from frozen import unpack_frozen_course
from gradebooks import exported, gradebook, nbgrader_api, totals
from test_nbgrader import contents, ordinary_notebook

from autograder.gradebook.configuration import load_config

CONFIG = "c = get_config()\nc.CourseDirectory.course_id = 'cs101'\nc.CourseDirectory.feedback_directory = 'returned'"
# The kit would stop it: students' code may start no process there.
NEEDS_NBGRADER = """def double(x):
    import subprocess
    return int(subprocess.check_output(["echo", str(x + x)]))"""


def rows_of(course):
    course.nbgrader("export")
    with (course.root / "grades.csv").open(newline="") as file:
        return [{key: value for key, value in row.items() if key != "status"} for row in csv.DictReader(file)]


def stock_course(folder):
    (folder / "source" / "ps1").mkdir(parents=True)
    nbformat.write(ordinary_notebook(), folder / "source" / "ps1" / "ps1.ipynb")
    (folder / "nbgrader_config.py").write_text(CONFIG)
    return CourseFolder(folder)


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    course = stock_course(tmp_path_factory.mktemp("stock") / "cs101")
    assert nbgrader_api(course).generate_assignment("ps1")["success"]
    notebook = notebooks.read(course.root / "release" / "ps1" / "ps1.ipynb")
    notebooks.cell(notebook, "double").source = NEEDS_NBGRADER
    course.submit("ann", notebook, "ps1")
    assert nbgrader_api(course).autograde("ps1", "ann")["success"]
    with gradebook(course) as database:
        database.add_student("bob", first_name="Bob", last_name="Baker")
        database.find_grade("doubles", "ps1", "ps1", "ann").extra_credit = 0.5
        database.db.commit()
    (course.root / "nbgrader_config.py").chmod(0o640)
    course.export, course.before = rows_of(course), contents(course.root)
    course.told = course.attnkit("add", FIRST)
    course.after = contents(course.root)
    return course


def test_it_says_what_it_changed_and_overwrites_nothing(joined):
    assert all(part in joined.told for part in ("grading.toml", f"source/{FIRST}/", f"release/{FIRST}/", "hook"))
    changed = {str(path) for path, content in joined.before.items() if joined.after[path] != content}
    assert changed == {"nbgrader_config.py", "gradebook.db"}
    assert (joined.root / "nbgrader_config.py").read_text().startswith(CONFIG + "\n")
    assert (joined.root / "nbgrader_config.py").stat().st_mode & 0o777 == 0o640
    added = {path.parts[0] for path in joined.after.keys() - joined.before.keys()}
    assert added == {".attnkit", "grading.toml", "source", "release"}
    assert sorted(path.name for path in (joined.root / "release" / FIRST).iterdir()) == [
        f"{FIRST}.ipynb",
        f"checker_{FIRST}.zip",
    ]


def test_adding_again_changes_nothing(joined):
    before = contents(joined.root)
    assert "already here" in joined.attnkit("add", FIRST) and contents(joined.root) == before


def test_each_assignment_is_graded_by_its_own_and_old_grades_stay(joined):
    notebook = notebooks.read(joined.root / "release" / FIRST / f"{FIRST}.ipynb")
    for name, source in (right_answers() | {"softmax": NO_KEEPDIMS}).items():
        notebooks.cell(notebook, name).source = source
    joined.submit("bob", notebook)
    joined.nbgrader("autograde", "*", "--force")
    assert nbgrader_api(joined).generate_feedback(FIRST)["success"]
    rows = rows_of(joined)
    assert [row for row in rows if row["assignment"] == "ps1"] == joined.export and totals(joined, "ps1") == {
        "ann": 2.5
    }
    assert not (joined.root / "autograded" / "ann" / "ps1" / "result.json").exists()
    assert [row["score"] for row in rows if row["assignment"] == FIRST] == ["", exported(joined)["bob"]["total"]]
    report = (joined.root / "returned" / "bob" / FIRST / f"{FIRST}.html").read_text()
    assert "keepdims" in report and "Baker Bob" in report
    assert "Use nbgrader for it" in joined.attnkit("grade", "ps1", status=2)


def test_a_fault_in_the_kits_settings_does_not_stop_the_courses_own(joined, tmp_path):
    course = joined.copy_to(tmp_path / "course")
    course.set("limits.seconds", "five")
    assert nbgrader_api(course).generate_feedback("ps1")["success"]
    assert not nbgrader_api(course).generate_assignment(FIRST)["success"]


@pytest.mark.parametrize(
    ("own_file", "line", "name", "message"),
    [
        (f"source/{FIRST}/mine.ipynb", "", FIRST, "is the course's own"),
        (f"release/{FIRST}/mine.txt", "", FIRST, "is the course's own"),
        ("", "", "01_self_atention", f"Did you mean `{FIRST}`"),
        ("", "c.CourseDirectory.source_directory = '../elsewhere'", FIRST, "not inside the course folder"),
        ("", "c.Autograde.exporter_class = 'mine.Exporter'", FIRST, "sets itself"),
        ("", "c.Exchange.root = /srv", FIRST, "SyntaxError"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, own_file, line, name, message):
    course = stock_course(tmp_path)
    (tmp_path / "nbgrader_config.py").write_text(f"{CONFIG}\n{line}\n")
    if own_file:
        (tmp_path / own_file).parent.mkdir(parents=True)
        (tmp_path / own_file).write_text("{}")
    before = contents(tmp_path)
    assert message in course.attnkit("add", name, status=2) and contents(tmp_path) == before


def test_grades_that_nbgrader_has_misplaced_are_not_left_behind(tmp_path):
    course = stock_course(tmp_path / "Why? 2027")
    gradebook(course).close()
    assert f"has kept a gradebook in {tmp_path / 'Why'}" in course.attnkit("add", FIRST, status=2)


def test_where_the_kit_is_not_installed_the_courses_own_settings_still_load(joined, monkeypatch):
    monkeypatch.setitem(sys.modules, "autograder.hooks", None)
    with pytest.warns(UserWarning, match="not installed here"):
        config = load_config([joined.root])
    assert config.CourseDirectory.course_id == "cs101" and "exporter_class" not in config.Autograde


def test_a_folder_that_is_no_course_is_refused(tmp_path):
    assert "attnkit init" in CourseFolder(tmp_path).attnkit("add", FIRST, status=2) and not contents(tmp_path)


def test_a_course_from_init_can_leave_ordinary_assignments_to_nbgrader(course):
    (course.root / "solutions" / "ps1").mkdir()
    nbformat.write(ordinary_notebook(), course.root / "solutions" / "ps1" / "ps1.ipynb")
    assert "Released" in course.attnkit("release", "ps1")
    course.set("nbgrader.grades_ordinary_assignments", True)
    assert "Use nbgrader for it" in course.attnkit("release", "ps1", status=2)


def test_an_older_course_gets_a_newer_assignment_and_keeps_its_own_modules(tmp_path):
    course, name = unpack_frozen_course(tmp_path), "04_encoder"
    settings = course.root / "grading.toml"
    before, grades = contents(course.root / "solutions"), exported(course)
    for gone in ("03_position", name):
        shutil.rmtree(course.root / "solutions" / gone)
    before = {path: content for path, content in before.items() if path.parts[0] not in ("03_position", name)}
    text = settings.read_text().replace(f"[assignments.{name}]\ndrop = true", "")  # its points stay
    settings.write_text(text[: text.index("[assignments.03_position]")] + text[text.index(f"[assignments.{name}.") :])
    told = course.attnkit("add", name)
    assert "03_position/ and its points in grading.toml, with `drop = true`" in told and "stack_mistakes_2.py" in told
    assert before.items() <= contents(course.root / "solutions").items() and exported(course) == grades
    assert tomllib.loads(settings.read_text())["assignments"][name]["points"]["layer_norm"] == 4
    assert not (course.root / "assignments" / "03_position").exists()
    assert (
        json.loads((course.root / "assignments" / name / f"{name}.ipynb").read_text())["metadata"]["attnkit"][
            "language"
        ]
        == "ja"
    )
    assert "Warning" not in course.attnkit("release", name)  # every known mistake still applies
