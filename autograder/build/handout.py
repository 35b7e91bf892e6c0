"""The student's version of a lesson, made with nbgrader's own preprocessors."""

import copy
import json
import re
from dataclasses import dataclass
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.nbgraderformat.common import SchemaMismatchError

from autograder.build.embed import embed_pictures
from autograder.build.localise import localise
from autograder.course.folder import Course
from autograder.course.lesson import Lesson
from autograder.engine.model.released import ReleasedNotebook, check_cell_of, grade_id
from autograder.engine.notebook.normalise import program_of
from autograder.engine.notebook.source import parse_cell
from autograder.engine.words import Words
from autograder.errors import KitError


@dataclass
class Handout:
    released: NotebookNode
    with_hidden_tests: NotebookNode
    """Stubs as released, but an instructor's ordinary test cells whole."""


def make_handout(course: Course, name: str, language: str | None = None) -> Handout:
    lesson, language = course.lessons[name], language or course.settings.language
    graded, words = course.graded_exercises(name), course.words(language)
    for cell in lesson.cells:
        # Either would let every student pass a test cell.
        if cell.kind == "code" and re.search(r"^#+ (HASHED )?AUTOTEST ", cell.source, re.MULTILINE):
            raise KitError(f"{lesson.path}: nbgrader's AUTOTEST lines are not supported here. Write them as asserts.")
        if cell.kind == "code" and cell.grade_id and (broken := parse_cell(cell.source).broken):
            raise KitError(
                f"{lesson.path}: the cell `{cell.grade_id}`, line {broken[0].line}: {broken[0].message}. Mend it."
            )
    try:
        notebook = nbformat.reads(lesson.text, as_version=4)
        localise(notebook, Words(language, lesson.texts), course.languages)
        notebook.metadata.setdefault("attnkit", {}).update(assignment=name, language=language)
        _set_points(notebook, course.settings.of(name).points, graded)
        for exercise in reversed([exercise for exercise in lesson.answers if exercise not in graded]):
            _drop(notebook, exercise, _is_still_needed(course, lesson, exercise), words)
        stubs = preprocessors.ClearSolutions(
            code_stub={"python": f"# {words.say('release.your-code')}\nraise NotImplementedError()"},
            text_stub=words.say("release.your-answer"),
        )
        checksums = preprocessors.ComputeChecksums()
        _apply(notebook, preprocessors.LockCells(), stubs, preprocessors.ClearOutput())
        _apply(notebook, preprocessors.CheckCellMetadata(), checksums)
        embed_pictures(notebook, lesson.folder)
        whole = copy.deepcopy(notebook)
        _apply(notebook, preprocessors.ClearHiddenTests(), preprocessors.ClearMarkScheme(), checksums)
    except SchemaMismatchError as error:
        raise KitError(f"{lesson.path}: {error}. Run `nbgrader update solutions`, then try again.") from error
    except (RuntimeError, ValueError, nbformat.ValidationError) as error:
        reason = str(error.__context__ or error).split("\n")[0]
        raise KitError(f"{lesson.path}: {reason}. Mend the notebook in Jupyter, then try again.") from error
    return Handout(notebook, whole)


def released_notebook(course: Course, name: str) -> ReleasedNotebook:
    lesson, handout = course.lessons[name], make_handout(course, name)
    whole = {label: cell["source"] for cell in handout.with_hidden_tests.cells if (label := grade_id(cell))}
    released = ReleasedNotebook(
        name, json.loads(json.dumps(handout.released)), whole, course.graded_exercises(name), [], [], []
    )
    released.lesson_texts = [cell.source for cell in lesson.cells if cell.grade_id not in released.answer_cells]
    released.text_stubs = [course.words(language).say("release.your-answer") for language in course.languages]
    answers = program_of([cell for cell in lesson.cells if cell.grade_id in released.answer_cells])
    released.answer_names = sorted(
        {name for _, item in answers.statements if item.kind != "import" for name in item.binds}
    )
    return released


def _apply(notebook: NotebookNode, *steps: Any) -> None:
    for step in steps:
        step.preprocess(notebook, {})


def _set_points(notebook: NotebookNode, points: dict[str, float], exercises: list[str]) -> None:
    by_cell = {check_cell_of(name) if name in exercises else name: value for name, value in points.items()}
    for cell in notebook.cells:
        if (utils.is_grade(cell) or utils.is_task(cell)) and grade_id(cell) in by_cell:
            cell.metadata.nbgrader["points"] = by_cell[cell.metadata.nbgrader.grade_id]


def _is_still_needed(course: Course, lesson: Lesson, exercise: str) -> bool:
    for name in course.taught:
        other = course.lessons[name]
        builds_on_it = other is lesson or any(earlier is lesson for earlier in course.prerequisites(name))
        if builds_on_it and exercise in other.program.slice(course.graded_exercises(name)).names:
            return True
    return False


def _drop(notebook: NotebookNode, exercise: str, is_still_needed: bool, words: Words) -> None:
    """Take out the exercise's section. If later ones call it, it stays as practice: the answer is not given away."""
    cells = notebook.cells
    labels = [grade_id(cell) for cell in cells]
    answer, check = labels.index(exercise), labels.index(check_cell_of(exercise))
    if is_still_needed:
        del cells[check].metadata["nbgrader"]
        cells[check].source = f"# {words.say('release.ungraded', name=exercise)}\n{cells[check].source}"
        return
    headings = [i for i, cell in enumerate(cells) if cell.cell_type == "markdown" and re.match(r"##? ", cell.source)]
    start = max((index for index in headings if index < answer), default=answer)
    section = set(range(start, min((index for index in headings if index > answer), default=len(cells))))
    gone = {answer, check} if any(labels[index] for index in section - {answer, check}) else section | {check}
    calls_it = re.compile(rf"""kit\.ready\([^)]*["']{exercise}["']""")
    notebook.cells = [cell for i, cell in enumerate(cells) if i not in gone and not calls_it.search(cell.source)]
