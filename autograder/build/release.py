"""Build `assignments/` from `solutions/` and `grading.toml`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import nbformat

from autograder.build import precompiled
from autograder.build.bundles import load_bundle
from autograder.build.cache import load_compiled, sources_key
from autograder.build.checker import checker_zip
from autograder.build.facts import add_facts
from autograder.build.handout import make_handout
from autograder.course.folder import Course
from autograder.course.lesson import Lesson
from autograder.engine.assess import Assessment
from autograder.engine.checker import checker_name
from autograder.engine.execute.protocol import Executor
from autograder.engine.model.bundle import Bundle
from autograder.engine.words import ENGLISH
from autograder.errors import KitError
from autograder.files import write_atomically

LOST_MISTAKES = (
    "Warning: students who make these known mistakes will not be told so. Mend each one's edit, or delete it:"
)


def released_files(course: Course, name: str, due: datetime | None = None) -> dict[Path, bytes]:
    """`due` is the class's due date, from a caller that has asked the gradebook. Else grading.toml's is shown."""
    folder, lesson = course.released / name, course.lessons[name]
    data = lesson.data_files() | _loose_pictures(lesson)
    for path, content in data.items():
        if b"BEGIN SOLUTION" in content or b"BEGIN HIDDEN TESTS" in content:
            raise KitError(
                f"{course.solutions.name}/{name}/{path} holds answers or hidden tests, and every file beside the "
                "notebook goes to the students. Move it out of that folder, then release again."
            )
    files = {folder / path: content for path, content in data.items()}
    if course.is_repository:
        languages = {notebook_name(name, language): language for language in course.languages}
    else:
        languages = {f"{name}.ipynb": course.settings.language}
        files[folder / checker_name(name)] = checker_zip(course, name)
    for filename, language in languages.items():
        notebook = make_handout(course, name, language).released
        add_facts(notebook, course, name, course.words(language), due or course.settings.of(name).due)
        files[folder / filename] = (nbformat.writes(notebook) + "\n").encode()
    return files


def _loose_pictures(lesson: Lesson) -> dict[str, bytes]:
    """Those that the lesson does not embed, or also names in another way, as in a link."""
    text, shown = "\n".join(cell.source for cell in lesson.cells), lesson.shown_pictures
    return {
        path.relative_to(lesson.folder).as_posix(): path.read_bytes()
        for path in lesson.picture_files
        if path not in shown or text.count(path.name) > shown.count(path)
    }


def stale_files(files: dict[Path, bytes]) -> dict[Path, bytes]:
    return {path: content for path, content in files.items() if not path.is_file() or path.read_bytes() != content}


def notebook_name(name: str, language: str) -> str:
    return f"{name}.ipynb" if language == ENGLISH else f"{name}.{language}.ipynb"


def release(course: Course, name: str, due: datetime | None, executor: Executor) -> list[str]:
    """Returns the known mistakes that no longer apply, each with its reason. They cost a diagnosis, never a mark."""
    files = released_files(course, name, due)
    _require_right_references(course, name, executor)
    _write(course, name, files)
    return load_compiled(course, name, hidden=False)["problems"]


def _require_right_references(course: Course, name: str, executor: Executor) -> None:
    bundle = load_bundle(course, name, hidden=not course.is_repository)
    # Precompiled practice cases were tried when they were made.
    has_new_practice = course.is_repository or not precompiled.has(name, sources_key(course, name))
    if failures := failing_references(bundle, course.lessons[name], executor, on_practice=has_new_practice):
        raise KitError(
            "\n  ".join([f"{name} was not released. Mend the solution, its oracle or grading.toml:", *failures])
        )


def _write(course: Course, name: str, files: dict[Path, bytes]) -> None:
    for path, content in stale_files(files).items():
        write_atomically(path, content)
    lesson = course.lessons[name]
    for picture in lesson.picture_files:  # an earlier release may have copied one that is now embedded
        if (copy := course.released / name / picture.relative_to(lesson.folder)) not in files:
            copy.unlink(missing_ok=True)


def failing_references(bundle: Bundle, lesson: Lesson, executor: Executor, *, on_practice: bool = True) -> list[str]:
    bundle = bundle.with_rules(language=ENGLISH, reveal="cause")
    variants = {"hidden": bundle} if bundle.hidden else {}
    variants |= {"practice": replace(bundle, hidden=None)} if on_practice else {}
    return [
        f"{name}: the solution does not pass the {cases} cases. {' '.join(item.message for item in result.findings)}"
        for cases, variant in variants.items()
        for name, result in Assessment(variant, lesson.program, executor).all().items()
        if result.status != "passed"
    ]


def withdraw(course: Course, name: str) -> None:
    """Remove a dropped assignment's generated files, and nothing that someone else put there."""
    folder, lesson = course.released / name, course.lessons[name]
    for filename in (
        *(notebook_name(name, language) for language in course.languages),
        checker_name(name),
        *lesson.data_files(),
        *(str(path.relative_to(lesson.folder)) for path in lesson.picture_files),
    ):
        (folder / filename).unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
