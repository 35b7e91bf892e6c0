"""`attnkit check`: the student's check in a terminal."""

import contextlib
import time
from pathlib import Path

import click

from autograder.build.cache import load_exam
from autograder.course.folder import BUILT_IN, Course
from autograder.engine.assess import Assessment, Exam
from autograder.engine.execute.confine import missing_protections
from autograder.engine.execute.sandbox import Sandbox
from autograder.engine.messages import say
from autograder.engine.model.result import Result
from autograder.engine.notebook.normalise import mentioned, normalise, program_of
from autograder.engine.notebook.read import Notebook, Unreadable, read_notebook
from autograder.errors import KitError
from autograder.student.practice import checker_name, load_practice
from autograder.student.views import harmless, progress_sentence, result_text

_POLL_SECONDS = 0.3


def run_check(path: Path, as_json: bool, watch: bool) -> bool:
    if not path.is_file():
        raise KitError(f"{path} is not a file. Name the notebook, as in `attnkit check 01_self_attention.ipynb`.")
    while True:
        stamp = _stamp(path)
        result = _check(path)
        if watch and not as_json:
            click.clear()
        click.echo(result.to_json() if as_json else _as_text(result))
        passed = result.status == "graded" and all(item.status == "passed" for item in result.exercises.values())
        if not watch:
            return passed
        click.echo(say("check.watching", result.language), err=True)
        try:
            while _stamp(path) in (stamp, None):
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            return passed


def _stamp(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):  # an editor may replace the file as it saves
        return path.stat().st_mtime_ns, path.stat().st_size
    return None


def _check(path: Path) -> Result:
    course = Course.around(path.parent) or Course(BUILT_IN)
    try:
        notebook = read_notebook(path)
    except Unreadable as error:
        language: str = "ja" if ".ja." in path.name else course.settings.language
        return Result("", path.name.partition(".")[0], "unreadable", [error.reason.text(language)], language=language)
    name, exam = _exam_for(notebook, path, course)
    cells, notes = normalise(notebook, exam.exercises)
    language = exam.rules.language
    with Sandbox(exam.rules.limits, [course.root]) as sandbox:
        exercises = Assessment(exam, program_of(cells), sandbox).all()
    said = [note.text(language) for note in notes]
    return Result("", name, notes=said, exercises=exercises, language=language, unconfined=missing_protections())


def _exam_for(notebook: Notebook, path: Path, course: Course) -> tuple[str, Exam]:
    """The checker beside the notebook knows the course's own rules. Stand-ins come from the installed kit."""
    language = notebook.language if notebook.language in ("en", "ja") else None
    checkers = [zipped.stem.removeprefix("checker_") for zipped in path.parent.glob(checker_name("*"))]
    exams = {name: load_practice(name, path.parent, language).exam for name in checkers}
    exercises = {name: list(lesson.answers) for name, lesson in course.lessons.items()}
    exercises |= {name: exam.exercises for name, exam in exams.items()}
    found = {name: mentioned(notebook, names) for name, names in exercises.items()}
    candidates = [name for name in exercises if found[name]]
    if not candidates:
        raise KitError(say("check.which-assignment", language or "en", name=path.name))
    # A later notebook may hold pasted copies of earlier answers, never the reverse.
    name = max(candidates, key=lambda name: (name == notebook.assignment, name in path.name, name))
    if name not in exams:
        return name, load_exam(course, name, hidden=False, language=language)
    exams[name].stand_ins = {
        exercise: lesson.program for lesson in course.lessons.values() for exercise in lesson.answers
    }
    return name, exams[name]


def _as_text(result: Result) -> str:
    lines = [harmless(note) for note in result.notes]
    for name, exercise in result.exercises.items():
        lines.append(result_text(name, exercise, result.language))
    if result.exercises:
        lines += [
            "",
            progress_sentence({name: item.status for name, item in result.exercises.items()}, result.language),
        ]
    return "\n".join(lines)
