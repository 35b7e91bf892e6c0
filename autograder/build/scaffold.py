"""`attnkit new`: a working exercise to edit into one's own."""

import builtins
import json
import keyword
import re
from pathlib import Path
from typing import Any

import nbformat
import tomlkit
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.course.folder import BUILT_IN, Course
from autograder.course.lesson import Lesson
from autograder.engine.model.released import check_cell_of, grade_id, new_nbgrader_metadata
from autograder.errors import KitError
from autograder.files import read_text, write_atomically

_POINTS = 3
_ESTIMATE = {"difficulty": 1, "minutes": 5}
_IGNORED_BY_NBGRADER = ("feedback", "exercises")
_ANSWER = """def {name}(x):
    ### BEGIN SOLUTION
    return x**2
    ### END SOLUTION"""
_DECLARATION = """from autograder.exercise import Case, Exercise, Group, Mistake


def oracle(x):  # gets torch tensors
    return x.square()


def cases(draw):
    batch, rows, columns = draw.sizes(3)
    yield Group.random(Case(draw.normal(3, 3)), Case(draw.normal(batch, rows, columns)))


exercise = Exercise(
    cases,
    oracle,
    hints=[{hint}],
    mistakes=[
        Mistake(
            "doubled",
            {{"x**2": "x*2"}},  # an edit of the reference answer
            {language}=({title}, {explanation}),
        ),
    ],
)
"""


def scaffold(course: Course, assignment: str, name: str) -> tuple[Path, Path]:
    """The notebook and the declaration that it wrote."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", assignment, re.ASCII) or assignment in _IGNORED_BY_NBGRADER:
        raise KitError(f"'{assignment}' cannot name an assignment. Use letters, digits, - and _, as in 12_modern.")
    if (
        not re.fullmatch(r"[a-z]\w*", name, re.ASCII)
        or keyword.iskeyword(name)
        or name in ("np", "plt", "sys", "kit", "start", "setup", *dir(builtins))
    ):
        raise KitError(
            f"'{name}' cannot name an exercise. Give a function name that is not yet in use, as in rms_norm."
        )
    lesson = Lesson(course.solutions / assignment)
    for other in course.lessons.values():
        if name in other.answers or (other.name == assignment and name in {cell.grade_id for cell in other.cells}):
            raise KitError(f"{other.name} already has `{name}`. Choose another name, or edit that one.")
    if assignment not in course.lessons and any(lesson.folder.glob("*.ipynb")):
        course.assignment(assignment)  # says why it is not the kit's
    if lesson.declaration(name).exists():
        raise KitError(f"{lesson.declaration(name)} exists, and nothing is overwritten. Move it away first.")
    course.settings  # noqa: B018  (a broken grading.toml stops this before anything is written)
    notebook = nbformat.reads(lesson.text, as_version=4) if lesson.path.exists() else _new_lesson(assignment)
    if not any(grade_id(cell) == "setup" for cell in notebook.cells):
        notebook.cells.insert(0, _new_lesson(assignment).cells[1])
    checks = [index + 1 for index, cell in enumerate(notebook.cells) if cell.source.startswith("kit.check(")]
    headings = [
        i for i, cell in enumerate(notebook.cells) if checks and i >= checks[-1] and cell.source.startswith("## ")
    ]
    position = headings[0] if headings else len(notebook.cells) - (notebook.cells[-1].source == "kit.progress()")
    notebook.cells[position:position] = _section(course, name)
    notebook.nbformat_minor = 5
    write_atomically(lesson.path, (nbformat.writes(nbformat.validator.normalize(notebook)[1]) + "\n").encode())
    write_atomically(lesson.declaration(name), _declaration(course).encode())
    _add_points(course.root / "grading.toml", assignment, name)
    return lesson.path, lesson.declaration(name)


def _new_lesson(assignment: str) -> Any:
    model = next(iter(Course(BUILT_IN).lessons.values()))
    original = nbformat.reads(model.text, as_version=4)
    setup = next(cell for cell in original.cells if grade_id(cell) == "setup")
    setup.source = setup.source.replace(model.name, assignment)
    metadata = original.metadata | {"attnkit": {"assignment": assignment, "needs": []}}
    return new_notebook(
        cells=[new_markdown_cell(f"# {assignment}"), setup, new_code_cell("kit.progress()")], metadata=metadata
    )


def _section(course: Course, name: str) -> list[Any]:
    tasks = {language: course.words(language).say("scaffold.task") for language in course.languages}
    check = new_nbgrader_metadata(check_cell_of(name), grade=True, locked=True, points=0)
    answer = new_nbgrader_metadata(name, solution=True) | {"attnkit": _ESTIMATE}
    return [
        *(new_markdown_cell(f"## {name}\n\n{task}", metadata={"tags": [language]}) for language, task in tasks.items()),
        new_code_cell(_ANSWER.format(name=name), metadata=answer),
        new_code_cell(f'kit.check("{name}")', metadata=check),
    ]


def _declaration(course: Course) -> str:
    """With its few words inside, so that replacing this one file leaves nothing of the example behind."""
    words = course.words()
    parts = {part: words.say(f"scaffold.{part}") for part in ("hint", "title", "explanation")}
    literals = {part: json.dumps(text, ensure_ascii=False) for part, text in parts.items()}
    return _DECLARATION.format(language="ja" if words.language == "ja" else "en", **literals)


def _add_points(path: Path, assignment: str, name: str) -> None:
    document = tomlkit.parse(read_text(path))
    table: Any = document
    for key in ("assignments", assignment, "points"):
        if key not in table:
            table[key] = tomlkit.table(is_super_table=key != "points")
        table = table[key]
    table[name] = _POINTS
    write_atomically(path, tomlkit.dumps(document).encode())
