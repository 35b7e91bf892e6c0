"""What an instructor adds to a lesson, and where students put their written answers."""

import nbformat
import notebooks
import pytest
from courses import FIRST
from nbformat.v4 import new_code_cell

SMALL = "03_position"


def add_cells(course, *cells):
    path = course.root / "solutions" / SMALL / f"{SMALL}.ipynb"
    notebook = notebooks.read(path)
    notebook.cells += cells
    nbformat.write(notebook, path)


def graded_cell(label, source):
    marks = {"grade_id": label, "grade": True, "locked": True, "solution": False, "points": 1, "schema_version": 3}
    return new_code_cell(source, metadata={"nbgrader": marks})


def test_test_cells_see_what_run_all_would_leave_and_verify_runs_them(course):
    add_cells(
        course,
        new_code_cell("np.random.seed(42)"),
        new_code_cell("unused = np.random.rand()\ndata = np.random.rand()"),
        graded_cell("seeded", "assert round(data, 4) == 0.9507"),
        graded_cell("drawn_in_the_test", "assert round(np.random.rand(), 4) == 0.732"),
        new_code_cell("rng = np.random.default_rng(0)\nfirst = rng.random()\nsecond = rng.random()"),
        graded_cell("generator", "assert round(second, 4) == 0.2698"),
        graded_cell("semicolon", "np.zeros(3).sum();  # no output\n"),
        graded_cell("wrong", "assert position_similarity(0, 4) == 3"),
    )
    course.attnkit("release", SMALL)
    problems = course.attnkit("verify", SMALL, status=1).splitlines()[1:]
    assert [line.partition(":")[0].strip() for line in problems] == ["the solution does not pass wrong"]


def test_a_backup_of_the_solution_is_not_released(course):
    source = course.root / "solutions" / SMALL / f"{SMALL}.ipynb"
    source.with_suffix(".ipynb.bak").write_bytes(source.read_bytes())
    assert f"{SMALL}.ipynb.bak holds answers" in course.attnkit("release", SMALL, status=2)
    assert not list((course.root / "assignments").rglob("*.bak"))


BESIDE = ["in-question", "beside-the-points", "comment", "bare-text", "blank"]


@pytest.fixture(scope="module")
def marked(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("written") / "course")
    course.set(f"assignments.{FIRST}.points.why_scale", 2)
    for student in BESIDE:
        notebook = course.answered()
        position = notebook.cells.index(notebooks.cell(notebook, "why_scale"))
        if above := {"in-question": 2, "beside-the-points": 1}.get(student):
            notebook.cells[position - above].source += "\n\nThe variance grows."
        elif student != "blank":
            notebook.cells.insert(position + 1, new_code_cell("# " * (student == "comment") + "The variance grows."))
        course.submit(student, notebook)
    course.attnkit("grade", FIRST)
    return course


@pytest.mark.parametrize("student", BESIDE)
def test_a_written_answer_beside_its_cell_awaits_a_mark(marked, student):
    written = marked.result(student)["written"]["why_scale"]
    assert written.removeprefix("# ") == ("" if student == "blank" else "The variance grows.")


def test_collect_prefers_work_to_a_blank_uploaded_after_it_and_says_so(course, tmp_path):
    course.set(f"assignments.{FIRST}.due", "2020-01-01")
    course.set("late.percent_per_day", 10)
    worked = course.answered()
    del worked.metadata["attnkit"]
    (tmp_path / "canvas").mkdir()
    nbformat.write(worked, tmp_path / "canvas" / "ann_101_55501_homework.ipynb")
    nbformat.write(course.released(), tmp_path / "canvas" / f"ann_101_55502_{FIRST}.ipynb")
    course.attnkit("collect", FIRST, tmp_path / "canvas")
    output = course.attnkit("grade", FIRST)
    assert sum(course.scores("101").values()) == 20
    assert "101: Of 2 notebooks, ann_101_55501_homework.ipynb was taken." in output
    assert "Counted as on time, for want of a timestamp.txt: 1 submission." in output
