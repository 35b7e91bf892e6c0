"""`attnkit check`: the student's check in a terminal."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

import click

from autograder.build.bundles import load_bundle
from autograder.course.folder import BUILT_IN, Course
from autograder.course.texts import LANGUAGE_CODE
from autograder.engine.assess import Assessment
from autograder.engine.checker import checker_name, read_checker
from autograder.engine.execute.confine import missing_protections
from autograder.engine.execute.executors import new_executor
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.result import Result
from autograder.engine.notebook.normalise import mentioned, merge_notes, normalise, program_of
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Notebook, Unreadable, read_bytes
from autograder.engine.terminal import printable
from autograder.engine.words import Message, Words
from autograder.errors import KitError
from autograder.grading.submission import decode_notebook
from autograder.student.advice import about_own_files, what_to_paste
from autograder.student.notebooks import files_in, find_saved
from autograder.student.views import progress_sentence, result_text

_POLL_SECONDS = 0.3


def run_check(path: Path, as_json: bool, watch: bool) -> bool:
    if not path.is_file():
        raise KitError(f"{path} is not a file. Name the notebook, as in `attnkit check 01_self_attention.ipynb`.")
    while True:
        stamp = _stamp(path)
        result, words = _check(path)
        if watch and not as_json:
            click.clear()
        click.echo(result.to_json() if as_json else _as_text(result, words))
        passed = result.status == "graded" and all(item.status == "passed" for item in result.exercises.values())
        if not watch:
            return passed
        click.echo(words.say("check.watching"), err=True)
        try:
            while _stamp(path) in (stamp, None):
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            return passed


def _stamp(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):  # an editor may replace the file as it saves
        return path.stat().st_mtime_ns, path.stat().st_size
    return None


def _check(path: Path) -> tuple[Result, Words]:
    course = Course.around(path.parent) or Course(BUILT_IN)
    try:
        notebook = decode_notebook(read_bytes(path))
    except Unreadable as error:
        words = course.words(next((language for language in course.languages if f".{language}." in path.name), None))
        result, notes = Result("", path.name.partition(".")[0], "unreadable"), [error.reason]
    else:
        bundle = _bundle_for(notebook, path, course)
        result, words = Result("", bundle.assignment, unconfined=missing_protections()), bundle.words
        cells, notes = normalise(notebook, bundle.exercises)
        with new_executor(bundle.rules.limits, [course.root]) as executor:
            program = program_of(cells, files_in(path.resolve().parent))
            assessment = Assessment(bundle, program, executor, lambda: _next_door(bundle, path))
            result.exercises = assessment.all()
        notes = merge_notes(notes, assessment.notes + _what_to_paste(assessment))
    result.note_wording = [note.to_json() for note in notes]
    result.put_into(words)
    return result, words


def _next_door(bundle: Bundle, path: Path) -> dict[str, Program]:
    found = {name: find_saved(name, own, path.resolve().parent) for name, own in bundle.suppliers.items()}
    return {name: saved.program for name, saved in found.items() if saved}


def _what_to_paste(assessment: Assessment) -> list[Message]:
    attempts = [best for name in assessment.bundle.rules.points if (best := assessment.best(name)) and best.passed]
    notes = [note for best in attempts for note in what_to_paste(assessment, best, dict.fromkeys(best.own, False))]
    notes += [note for best in attempts for note in about_own_files(assessment, best)]
    return [note for index, note in enumerate(notes) if note not in notes[:index]]


def _bundle_for(notebook: Notebook, path: Path, course: Course) -> Bundle:
    """The checker beside the notebook knows the course's own rules. Stand-ins come from the installed kit."""
    language = notebook.language if LANGUAGE_CODE.fullmatch(notebook.language or "") else None
    checkers = [read_checker(zipped, language) for zipped in sorted(path.parent.glob(checker_name("*")))]
    bundles = {bundle.assignment: bundle for bundle in checkers}
    exercises = {name: list(lesson.answers) for name, lesson in course.lessons.items()}
    exercises |= {name: bundle.exercises for name, bundle in bundles.items()}
    candidates = [name for name, own in exercises.items() if mentioned(notebook, own)]
    if not candidates:
        raise KitError(course.words(language).say("check.which-assignment", name=path.name))
    # A later notebook may hold pasted copies of earlier answers, never the reverse.
    name = max(candidates, key=lambda name: (name == notebook.assignment, name in path.name, name))
    if name not in bundles:
        return load_bundle(course, name, hidden=False).with_rules(language=language or course.settings.language)
    references = {exercise: lesson.reference for lesson in course.lessons.values() for exercise in lesson.answers}
    return replace(bundles[name], references=references)


def _as_text(result: Result, words: Words) -> str:
    lines = [printable(note) for note in result.notes]
    for name, exercise in result.exercises.items():
        lines.append(result_text(name, exercise, words))
    if result.exercises:
        lines += [
            "",
            progress_sentence({name: item.status for name, item in result.exercises.items()}, words),
        ]
    return "\n".join(lines)
