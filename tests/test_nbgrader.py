"""nbgrader's own commands, in a course from `attnkit init`."""

import json
import re
import shutil
import zipfile

import nbformat
import notebooks
import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from gradebooks import (
    configure,
    full_marks,
    gradebook,
    nbgrader_api,
    nbgrader_export,
    points,
    share_an_exchange,
    totals,
)
from nbformat.v4 import new_code_cell, new_notebook

from autograder.build.cache import load_compiled
from autograder.course.folder import Course

DROPPED = "02_multi_head"
HIDDEN_ASSERT = "assert double(21) == 42"
# Named like its folder, the kit grades an ordinary notebook. Under another name, nbgrader does.
ORDINARY = {"ps1": "problem1", "ps2": "ps2"}


def ordinary_notebook(body="### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"):
    def cell(source, **marks):
        usual = {"schema_version": 3, "task": False, "grade": False, "solution": False, "locked": False}
        return new_code_cell(source, metadata={"nbgrader": usual | marks})

    test = f"assert double(0) == 0\n### BEGIN HIDDEN TESTS\n{HIDDEN_ASSERT}\n### END HIDDEN TESTS"
    cells = [
        cell(f"def double(x):\n    {body}", grade_id="double", solution=True),
        cell(test, grade_id="doubles", grade=True, locked=True, points=2),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def hand_in_class(course):
    course.submit("right", course.answered())
    course.submit("stub", course.released())
    course.submit("keepdims", course.answered(softmax=NO_KEEPDIMS))
    course.submit("cut, off", b'{"cells": [')
    folder = course.submit("renamed", course.answered(), filename="Copy of it (1).ipynb").parent
    (folder / "timestamp.txt").write_text("yesterday")
    (folder / "dangling").symlink_to("nowhere")
    (folder / "page.html").write_text("<p>a student's own file</p>")


@pytest.fixture(scope="module")
def graded(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("nbgrader") / "course")
    for name in sorted({path.name for path in (course.root / "assignments").iterdir()} - {FIRST}):
        course.set(f"assignments.{name}.drop", True)
    course.submit("stub", course.released(DROPPED), DROPPED)
    shutil.rmtree(course.root / "assignments")
    for name, notebook in ORDINARY.items():
        (course.root / "solutions" / name).mkdir()
        nbformat.write(ordinary_notebook(), course.root / "solutions" / name / f"{notebook}.ipynb")
    # Jupyter's Duplicate leaves such a file, with every answer in it.
    shutil.copy(course.root / "solutions" / FIRST / f"{FIRST}.ipynb", course.root / "solutions" / FIRST / "Copy.ipynb")
    course.nbgrader("generate_assignment", "*")
    hand_in_class(course)
    for name, notebook in ORDINARY.items():
        for student, body in (("right", "return x + x"), ("keepdims", "return x * x")):
            answer = notebooks.read(course.root / "assignments" / name / f"{notebook}.ipynb")
            notebooks.cell(answer, "double").source = f"def double(x):\n    {body}"
            course.submit(student, answer, name, f"{notebook}.ipynb")
    course.log = course.nbgrader("autograde", "*")
    course.nbgrader("generate_feedback", "*")
    course.export = nbgrader_export(course)
    return course


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_generate_assignment_gives_what_attnkit_release_gives(graded, pristine):
    ours, theirs = (contents(course.root / "assignments" / FIRST) for course in (graded, pristine))
    assert ours.keys() == theirs.keys()
    assert all(ours[path] == theirs[path] for path in ours if path.suffix == ".ipynb")
    assert "✓" in graded.attnkit("verify", "ps2")


def test_right_answers_get_full_marks_and_stubs_none(graded):
    scores = totals(graded)
    assert (scores["right"], scores["renamed"], scores["stub"]) == (full_marks(graded), full_marks(graded), 0)


def test_a_missing_keepdims_is_named_and_costs_marks_in_softmax_alone(graded):
    assert [name for name, score in graded.scores("keepdims").items() if score < points(graded)[name]] == ["softmax"]
    finding = graded.result("keepdims")["exercises"]["softmax"]["findings"][0]
    assert (finding["id"], finding["kind"], finding["line"]) == ("softmax.sum-without-keepdims", "cause", 3)
    assert re.search(r"softmax, line 3: .*keepdims", graded.report("keepdims").read_text())


def test_export_has_the_grades_and_no_zero_for_unreadable_work(graded):
    rows = {student: row for (assignment, student), row in graded.export.items() if assignment == FIRST}
    assert float(rows["keepdims"]["score"]) == pytest.approx(sum(graded.scores("keepdims").values()))
    assert (rows["stub"]["score"], rows["stub"]["status"]) == ("0", "graded")
    assert (rows["cut, off"]["score"], rows["cut, off"]["status"]) == ("", "unreadable")
    assert "Needs a person: cut, off" in graded.log
    assert "Needs a person: renamed: Its timestamp.txt" in graded.log


def test_attnkit_grade_gives_the_same_results_and_reports(graded, course):
    shutil.copytree(graded.root / ".attnkit", course.root / ".attnkit", dirs_exist_ok=True)
    course.set("assignments.00_numpy.drop", True)  # as in `graded`, whose feedback so has no pointers to it
    hand_in_class(course)
    assert "5 graded" in course.attnkit("grade", FIRST)
    assert totals(course) == totals(graded)
    for student in totals(graded):
        assert course.result(student)["exercises"] == graded.result(student)["exercises"]
        assert course.report(student).read_text() == graded.report(student).read_text()


def test_a_pattern_passes_over_dropped_assignments(graded):
    assert sorted(path.name for path in (graded.root / "assignments").iterdir()) == [FIRST, *ORDINARY]
    assert totals(graded, DROPPED) == {}
    assert not any(assignment == DROPPED for assignment, _ in graded.export)


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_assignment_still_works(graded, name):
    assert totals(graded, name) == {"right": 2, "keepdims": 0}
    assert [graded.export[name, student]["score"] for student in ("right", "keepdims", "stub")] == ["2", "0", ""]
    assert (graded.root / "feedback" / "right" / name / f"{ORDINARY[name]}.html").is_file()
    released = (graded.root / "assignments" / name / f"{ORDINARY[name]}.ipynb").read_text()
    assert HIDDEN_ASSERT not in released and "2 * x" not in released


def test_students_other_files_are_not_passed_on(graded):
    assert not [*graded.root.glob("autograded/**/page.html"), *graded.root.glob("feedback/**/page.html")]


def test_validate_passes_right_answers_and_fails_wrong_ones(graded, tmp_path):
    folder = shutil.copytree(graded.root / "assignments" / FIRST, tmp_path / FIRST)
    for name, notebook in (("a", graded.answered()), ("b", graded.answered(softmax=NO_KEEPDIMS))):
        # The pictures take longer than all the checks.
        notebook.cells = [cell for cell in notebook.cells if "kit.ready" not in cell.source]
        nbformat.write(notebook, folder / f"{name}.ipynb")
    right, _, wrong = graded.nbgrader("validate", "a.ipynb", "b.ipynb", cwd=folder).partition("VALIDATION FAILED")
    assert right.count("Success! Your notebook passes all the tests.") == 1
    assert "keepdims" in wrong and "Success!" not in wrong
    assert "Traceback" not in wrong and "kit.py" not in wrong and "...\n" not in wrong


def test_nbgraders_hooks_and_choice_of_students_hold(course, capsys):
    for student in ("a", "b", "c"):
        course.submit(student, course.released())
    configure(course, "c.Autograde.post_convert_hook = lambda notebooks, **_: print('hook', *notebooks)")
    configure(course, "c.CourseDirectory.student_id_exclude = 'b'")
    refused = nbgrader_api(course).autograde(FIRST, "*", create=False)
    assert not refused["success"] and "has no student a, c" in refused["log"]
    assert nbgrader_api(course).autograde(FIRST, "[ab]")["success"]
    told = capsys.readouterr().out
    assert re.findall(r"hook .*/submitted/(\w)/", told) == ["a"]
    with gradebook(course) as database:
        assert [student.id for student in database.students] == ["a"]


@pytest.fixture(scope="module")
def exchanged(pristine, tmp_path_factory):
    """The way there and back."""
    course = pristine.copy_to(tmp_path_factory.mktemp("exchange") / "course")
    home = share_an_exchange(course)
    course.nbgrader("release_assignment", FIRST)
    course.nbgrader("fetch_assignment", FIRST, cwd=home)
    notebook = notebooks.read(home / FIRST / f"{FIRST}.ipynb")
    notebooks.cell(notebook, "softmax").source = NO_KEEPDIMS
    nbformat.write(notebook, home / FIRST / f"{FIRST}.ipynb")
    course.nbgrader("submit", FIRST, cwd=home)
    course.nbgrader("collect", FIRST)
    course.attnkit("grade", FIRST)
    course.nbgrader("release_feedback", FIRST)
    course.nbgrader("fetch_feedback", FIRST, cwd=home)
    return course


def test_the_exchange_brings_the_report_back(exchanged):
    (student,) = [path.name for path in (exchanged.root / "submitted").iterdir()]
    (fetched,) = (exchanged.root.parent / "student" / FIRST / "feedback").glob(f"*/{FIRST}.html")
    assert fetched.read_text() == exchanged.report(student).read_text()
    assert re.search(r"softmax, line 3: .*keepdims", fetched.read_text())


def readable_text(folder):
    """Of every file, with zips opened, and with neither markup nor white space."""
    texts = []
    for path in (path for path in folder.rglob("*") if path.is_file()):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                texts += [name + archive.read(name).decode() for name in archive.namelist()]
        else:
            text = path.read_text(errors="replace")
            texts.append(path.name + (re.sub(r"<[^>]*>", "", text) if path.suffix == ".html" else text))
    return re.sub(r"\s", "", "".join(texts))


def random_arrays(course, hidden):
    """The start of each, as a compiled exercise encodes it. Zeros and masks come out alike under any seed."""
    exercises = load_compiled(Course(course.root), FIRST, hidden=hidden)["exercises"]
    starts = re.findall(r'"([\w+/]{60})', json.dumps([compiled["cases"] for compiled in exercises.values()]))
    return {start for start in starts if len(set(start)) > 25}


def secrets_of(course):
    """Telling pieces of each thing that students must not get."""
    hidden, practice = (random_arrays(course, hidden) for hidden in (True, False))
    assert all(piece in readable_text(course.root / "assignments" / FIRST) for piece in sorted(practice)[:3])
    lines = [re.sub(r"\s|#.*", "", line) for source in right_answers().values() for line in source.split("\n")[1:]]
    return {
        "seed": [(course.root / ".attnkit" / "seed").read_text()],
        "hidden case": sorted(hidden - practice),
        "declaration": ["fromautograder.exerciseimport", "deforacle("],
        "answer": [line for line in lines if len(line) >= 24],
    }


@pytest.mark.parametrize("folder", ["course/assignments", "exchange", "course/feedback", "student"])
def test_no_secret_reaches_the_students(exchanged, folder):
    place = exchanged.root.parent / folder
    text = readable_text(place / FIRST if folder.endswith("assignments") else place)
    private = readable_text(exchanged.root / "solutions" / FIRST) + (exchanged.root / ".attnkit" / "seed").read_text()
    own = re.sub(r"\s", "", NO_KEEPDIMS)
    for kind, pieces in secrets_of(exchanged).items():
        assert pieces and (kind == "hidden case" or any(piece in private for piece in pieces)), kind
        assert not [piece for piece in pieces if piece in text and piece not in own], kind
