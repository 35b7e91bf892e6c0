"""A wrong path, name or order of commands gets a message with the next step. `attnkit(...)` fails on a traceback."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import click
import notebooks
import pytest
from courses import FIRST, attnkit
from gradebooks import configure, grade

from autograder.cli import main

IN_A_COURSE = [
    ["release"],
    ["verify"],
    ["new", "09_x", "f"],
    ["collect", FIRST, "x.zip"],
    ["grade", FIRST],
    ["report", FIRST],
    ["export", FIRST, "--output", "x.csv"],
]


@pytest.fixture(scope="module")
def fresh(pristine, tmp_path_factory):
    """Shared by commands that must change nothing."""
    course = pristine.copy_to(tmp_path_factory.mktemp("cli") / "course")
    (course.root / "empty").mkdir()
    (course.root / "broken.zip").write_bytes(b"PK\x03\x04 and no more")
    return course


@pytest.fixture(scope="module")
def graded(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("cli") / "course")
    course.submit("ann", course.answered())
    grade(course, "nbgrader")
    return course


def files(course):
    paths = [path for path in course.root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.mark.parametrize("name", main.commands)
def test_help_has_an_example_that_parses(name, tmp_path):
    examples = re.findall(rf"attnkit {name}\b(.*)", attnkit(name, "--help", cwd=tmp_path).output.split("Example:")[1])
    assert examples
    for example in examples:
        main.commands[name].make_context(name, shlex.split(example), click.Context(main))


def test_help_imports_nothing_heavy():
    script = """
import sys
from autograder.cli import main
for name in [[], *([name] for name in main.commands)]:
    main([*name, "--help"], standalone_mode=False)
sys.exit(" ".join({"numpy", "nbgrader", "torch", "pydantic", "sqlalchemy"} & sys.modules.keys()) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.count("Example:")) == (0, "", len(main.commands) + 1)


@pytest.mark.parametrize("arguments", IN_A_COURSE, ids=lambda arguments: arguments[0])
def test_outside_a_course(arguments, tmp_path):
    assert "attnkit init" in attnkit(*arguments, cwd=tmp_path, status=2).output
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("init .", "nothing is overwritten"),
        ("init grading.toml", "is a file"),
        ("init grading.toml/course", "Check the path"),
        ("init other --lang fr", "'en', 'ja'"),
        ("demo .", "nothing is overwritten"),
        ("release 01_selfattention", f"Did you mean `{FIRST}`"),
        ("verify 1", "Allowed here"),
        ("grade ''", "Allowed here"),
        ("grade ..", "Allowed here"),
        (f"grade {'x' * 300}", "Allowed here"),
        (f"grade {FIRST}", f"attnkit collect {FIRST}"),
        (f"grade {FIRST} --jobs 0", "--jobs"),
        (f"report {FIRST}", f"attnkit grade {FIRST}"),
        (f"export {FIRST} --output out.csv", f"attnkit grade {FIRST}"),
        (f"export {FIRST}", "--output"),
        (f"export {FIRST} --output out.csv --column Quiz", "--into"),
        (f"collect {FIRST} absent.zip", "absent.zip"),
        (f"collect {FIRST} broken.zip", "broken.zip"),
        (f"collect {FIRST} empty", "empty"),
        (f"collect broken.zip {FIRST}", "Allowed here"),
        ("new ../up f", "cannot name an assignment"),
        ("new feedback f", "cannot name an assignment"),
        ("new 09_x rms-norm", "cannot name an exercise"),
        ("new 09_x lambda", "cannot name an exercise"),
        ("new 09_x sum", "cannot name an exercise"),
        ("new 09_x softmax", f"{FIRST} already has"),
        (f"new {FIRST} why_scale", "already has"),
        ("check absent.ipynb", "is not a file"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_explained_and_changes_nothing(fresh, command, advice):
    before = files(fresh)
    assert advice in fresh.attnkit(*shlex.split(command), status=2)
    assert files(fresh) == before


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (f"grade {FIRST} --student bob", "submitted/bob"),
        (f"export {FIRST} --output gradebook.db", "not a CSV file"),
        (f"export {FIRST} --output solutions", "not a CSV file"),
        (f"export {FIRST} --output grades.xlsx", "grades.csv"),
        (f"export {FIRST} --output grading.toml/out.csv", "Cannot write"),
        (f"export {FIRST} --output out.csv --into absent.csv", "absent.csv"),
        (f"export {FIRST} --output out.csv --into grading.toml", "grading.toml"),
    ],
)
def test_a_mistake_after_grading_loses_nothing(graded, command, advice):
    before = files(graded)
    assert advice in graded.attnkit(*shlex.split(command), status=2)
    assert files(graded) == before


def test_commands_work_in_a_subfolder_and_on_a_completed_path(graded):
    attnkit("export", f"../solutions/{FIRST}/", "--output", "here.csv", cwd=graded.root / "assignments")
    assert "ann,,graded" in (graded.root / "assignments" / "here.csv").read_text()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("c.Exchange.root = /srv", "nbgrader_config.py in"),
        ("c.CourseDirectory.db_url = 5", "db_url"),
        ("c.CourseDirectory.db_url = 'gradebook.db'", "db_url"),
        ("c.CourseDirectory.db_url = 'sqlite:///absent/folder/gradebook.db'", "db_url"),
        ("c.CourseDirectory.db_url = 'sqlite:///grading.toml'", "not a database"),
        ("c.CourseDirectory.submitted_directory = 'inbox'", "submitted_directory"),
    ],
)
def test_a_mistake_in_nbgraders_configuration(course, line, advice):
    configure(course, line)
    assert advice in course.attnkit("report", FIRST, status=2)


def edit_lesson(course, change):
    path = course.root / "solutions" / FIRST / f"{FIRST}.ipynb"
    notebook = notebooks.read(path)
    change(notebook)
    path.write_text(json.dumps(notebook))


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda book: book.metadata.attnkit.update(needs="02_multi_head"), '"needs": ['),
        (lambda book: book.metadata.attnkit.update(needs=["02_multi_head"]), "not an earlier assignment"),
        (lambda book: book.cells.remove(notebooks.cell(book, "test_softmax")), "test_softmax"),
        (lambda book: book.cells.append(notebooks.cell(book, "why_scale") | {"id": "copy"}), "why_scale"),
        (lambda book: notebooks.cell(book, "test_softmax").metadata.nbgrader.pop("schema_version"), f"{FIRST}.ipynb"),
        (lambda book: notebooks.cell(book, "why_scale").update(source="### BEGIN SOLUTION"), f"{FIRST}.ipynb"),
    ],
    ids=["needs", "cycle", "no-check", "doubled", "metadata", "open-solution"],
)
def test_a_damaged_lesson_is_explained(course, change, advice):
    edit_lesson(course, change)
    assert advice in course.attnkit("release", FIRST, status=2)


def test_a_deleted_assignment_says_how_to_leave_one_out(course):
    shutil.rmtree(course.root / "solutions" / "03_position")
    assert "drop = true" in course.attnkit("release", status=2)
