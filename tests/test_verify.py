"""`attnkit verify` passes for the course, and notices each fault that it is there for."""

import io
import json
import zipfile
from dataclasses import replace

import nbformat
import notebooks
import pytest
from notebooks import ROOT

from autograder.build.bundles import load_bundle
from autograder.build.release import released_files, stale_files
from autograder.build.verify import leaks
from autograder.course.folder import Course
from autograder.engine.checker import BUNDLE_FILE

REPOSITORY = Course(ROOT)
SMALL = "03_position"


def test_the_whole_course_verifies(course):
    assert course.attnkit("verify").count("✓") == len(REPOSITORY.lessons)


def test_faults_of_an_author_are_reported(course):
    course.attnkit("new", "09_own", "square")
    folder = course.root / "solutions/09_own"
    declaration = folder / "exercises/square.py"
    words = 'en=("a", "b"), ja=("あ", "い")'
    more = {"twin": "x+x", "harmless": "x*x"}
    mistakes = "".join(f'Mistake("{name}", {{"x**2": "{new}"}}, {words}),' for name, new in more.items())
    mistakes += f'Mistake("misfit", {{"nowhere": ""}}, {words}),'
    declaration.write_text(declaration.read_text().replace("    ],\n)", f"{mistakes}],\n)"))
    output = course.attnkit("verify", "09_own", status=1)
    assert "square.twin: the practice cases cannot tell it from square.doubled" in output
    assert "square.harmless: the hidden cases do not catch it" in output
    assert "square.misfit: its edit does not fit" in output
    assert "09_own.ipynb is out of date" in output

    notebook = notebooks.read(folder / "09_own.ipynb")
    notebooks.cell(
        notebook, "square"
    ).source = "def square(x):\n    return x**2 + 1\n    ### BEGIN SOLUTION\n    ### END SOLUTION"
    nbformat.write(notebook, folder / "09_own.ipynb")
    output = course.attnkit("verify", "09_own", status=1)
    assert "square: the solution does not pass the hidden cases" in output
    assert "square: the released stub counts as an answer" in output


def test_a_released_answer_is_noticed():
    answer = REPOSITORY.lessons[SMALL].answers["shift_matrix"].replace("SOLUTION", "")
    assert "answer to shift_matrix" in " ".join(leaks(REPOSITORY, SMALL, {ROOT / "notes.txt": answer.encode()}))


def test_a_released_seed_and_released_hidden_cases_are_noticed(pristine):
    course, checker = Course(pristine.root), io.BytesIO()
    bundle = replace(load_bundle(course, SMALL, hidden=True), references={})
    with zipfile.ZipFile(checker, "w") as archive:
        archive.writestr(BUNDLE_FILE, json.dumps(bundle.to_json()))
    files = {ROOT / "notes.txt": f"seed = {course.seed}".encode(), ROOT / f"checker_{SMALL}.zip": checker.getvalue()}
    assert list(leaks(course, SMALL, files)) == [
        "notes.txt holds the seed of the hidden cases",
        f"checker_{SMALL}.zip holds hidden cases or reference answers",
    ]


@pytest.mark.parametrize("assignment", REPOSITORY.lessons)
def test_committed_assignments_are_current_and_hold_no_answer(assignment):
    assert list(stale_files(released_files(REPOSITORY, assignment))) == [], "run `attnkit release`"
    files = {path: path.read_bytes() for path in (ROOT / "assignments" / assignment).iterdir() if path.is_file()}
    assert files.keys() == released_files(REPOSITORY, assignment).keys()
    assert list(leaks(REPOSITORY, assignment, files)) == []


def test_the_syllabus_is_the_course():
    syllabus = (ROOT / "docs/syllabus.md").read_text(encoding="utf-8")
    for name, lesson in REPOSITORY.lessons.items():
        points = REPOSITORY.rules(name).points
        exercises = ", ".join(f"`{exercise}` {value:g}" for exercise, value in points.items())
        assert f"| {name} | {', '.join(lesson.needs) or '–'} | {sum(points.values()):g} | {exercises} |" in syllabus
