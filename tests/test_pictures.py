"""What release adds to a lesson: its pictures, and each answer's difficulty, time and points."""

import base64
import json
import re
from xml.etree import ElementTree

import nbformat
import notebooks
import overviews
import pytest
from courses import FIRST
from nbformat.v4 import new_markdown_cell
from notebooks import ROOT

from autograder.build.cache import compiled_path
from autograder.build.release import released_files
from autograder.course.folder import Course
from autograder.course.lesson import Lesson
from autograder.course.pictures import pictures_in
from autograder.errors import KitError
from autograder.grading.additions import as_written

DOT = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'
SHOWN = "Look: ![a $5 | dot](dot.svg) and `![code](dot.svg)`"


def edit_lesson(course, change):
    path = course.root / "solutions" / FIRST / f"{FIRST}.ipynb"
    lesson = notebooks.read(path)
    change(lesson)
    nbformat.write(lesson, path)


def show_dot(course, text="![a dot](dot.svg)"):
    (course.root / "solutions" / FIRST / "dot.svg").write_bytes(DOT)
    edit_lesson(course, lambda lesson: lesson.cells.append(new_markdown_cell(text)))


def estimate(course, **estimates):
    def change(lesson):
        for cell in lesson.cells:
            cell.metadata.pop("attnkit", None)
        for name, value in estimates.items():
            notebooks.cell(lesson, name).metadata["attnkit"] = value

    edit_lesson(course, change)


def would_release(course):
    content = released_files(Course(course.root), FIRST)[course.root / "assignments" / FIRST / f"{FIRST}.ipynb"]
    return nbformat.reads(content.decode(), as_version=4)


def above(notebook, name):
    return notebook.cells[notebook.cells.index(notebooks.cell(notebook, name)) - 1].source


def test_the_committed_overviews_are_current_and_every_lesson_has_them():
    drawn = overviews.overviews()
    for path, drawing in drawn.items():
        assert path.read_bytes() == drawing.encode(), "run `python tools/overviews.py`"
        ElementTree.fromstring(drawing)
    assert {path.parent.name for path in drawn} >= Course(ROOT).lessons.keys()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('![a](a.svg "title") <IMG width=4 src="sub/b.PNG?raw=1">', ["a.svg", "sub/b.PNG"]),
        ("![a](<my figure.png>) ![b](%E5%9B%B3.png)", ["my figure.png", "図.png"]),
        ("![a][one]\n\n[one]: a.gif", ["a.gif"]),
        ("`![a](a.svg)` <!-- ![a](a.svg) --> \\![a](a.svg)\n```\n![a](a.svg)\n```", []),
        ("![a](https://example.org/a.png) ![a](attachment:a.png) ![a](/a.png) ![a](a.pdf) [a](a.png)", []),
    ],
)
def test_only_local_pictures_that_markdown_shows_are_found(text, names, tmp_path):
    assert [picture.path for picture in pictures_in(text, tmp_path)] == [tmp_path / name for name in names]


def test_a_picture_is_embedded_and_its_text_can_be_had_back(course):
    show_dot(course, SHOWN)
    source = would_release(course).cells[-1].source
    [content] = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', source)
    assert base64.b64decode(content) == DOT and 'alt="a &#36;5 &#124; dot"' in source
    assert as_written(source) == SHOWN


def test_a_picture_is_copied_only_while_it_is_not_embedded(course):
    show_dot(course, "[open it](dot.svg)")
    course.attnkit("release", FIRST)
    copy = course.root / "assignments" / FIRST / "dot.svg"
    assert copy.read_bytes() == DOT
    edit_lesson(course, lambda lesson: lesson.cells[-1].update(source="![a dot](dot.svg)"))
    course.attnkit("release", FIRST)
    assert not copy.exists()


def test_a_picture_compiles_nothing_unless_code_may_read_it(course):
    before = compiled_path(Course(course.root), FIRST, hidden=False)
    show_dot(course)
    (course.root / "solutions/12_planned").mkdir()
    (course.root / "solutions/12_planned/overview.en.svg").write_bytes(DOT)
    assert compiled_path(Course(course.root), FIRST, hidden=False) == before
    assert "12_planned" not in Course(course.root).lessons
    edit_lesson(course, lambda lesson: lesson.cells.append(nbformat.v4.new_code_cell('open("dot" + ".svg")')))
    assert Lesson(course.root / "solutions" / FIRST).data_files()["dot.svg"] == DOT


def test_an_answer_shows_its_difficulty_time_and_points(course):
    estimate(course, softmax={"difficulty": 2, "minutes": 75}, causal_mask={"minutes": 5})
    course.set(f"assignments.{FIRST}.due", "2027-04-20T23:59")
    course.set("late.timezone", "Asia/Tokyo")
    notebook = would_release(course)
    assert "**Difficulty:** ★★☆ · **Estimated time:** 1 h 15 min · **4 points**" in above(notebook, "softmax")
    assert "★" not in above(notebook, "causal_mask")
    summary = notebook.cells[1].source
    assert "20 points" in summary and "more than 1 h 20 min" in summary
    assert "2027-04-20 23:59 (Asia/Tokyo, UTC+09:00)" in summary


@pytest.mark.parametrize("wrong", [{"difficulty": 4}, {"minutes": 0}, {"minutes": "5"}, {"minute": 5}, 2])
def test_a_wrong_estimate_is_refused_with_its_cell(wrong, tmp_path):
    cell = {"cell_type": "code", "source": "", "metadata": {"nbgrader": {"grade_id": "f"}, "attnkit": wrong}}
    (tmp_path / f"{tmp_path.name}.ipynb").write_text(json.dumps({"cells": [cell]}))
    with pytest.raises(KitError, match="the cell `f`.*a difficulty from 1 to 3"):
        Lesson(tmp_path).estimates  # noqa: B018


def test_a_notebook_from_before_a_change_of_picture_and_points_is_graded_without_a_note(course):
    show_dot(course)
    course.attnkit("release", FIRST)
    course.submit("ann", course.answered())
    (course.root / "solutions" / FIRST / "dot.svg").write_bytes(DOT.replace(b'r="4"', b'r="3"'))
    course.set(f"assignments.{FIRST}.points.softmax", 6)
    assert "shows points that you have since changed" in course.attnkit("grade", FIRST)
    assert course.result("ann")["notes"] == [] and course.scores("ann")["softmax"] == 6
    assert "data-attnkit" not in course.report("ann").read_text()
    course.attnkit("release", FIRST)
    assert "since changed" not in course.attnkit("grade", FIRST)
