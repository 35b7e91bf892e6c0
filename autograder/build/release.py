"""Build `assignments/` from `solutions/` and `grading.toml`."""

from pathlib import Path

import nbformat

from autograder.build.checker import checker_zip
from autograder.build.handout import make_handout
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.student.practice import checker_name


def released_files(course: Course, name: str) -> dict[Path, bytes]:
    folder = course.released / name
    data = course.lessons[name].data_files()
    for path, content in data.items():
        if b"BEGIN SOLUTION" in content or b"BEGIN HIDDEN TESTS" in content:
            raise KitError(
                f"solutions/{name}/{path} holds answers or hidden tests, and every file beside the notebook "
                "goes to the students. Move it out of that folder, then release again."
            )
    files = {folder / path: content for path, content in data.items()}
    if course.is_repository:
        languages = {f"{name}.ipynb": "en", f"{name}.ja.ipynb": "ja"}
    else:
        languages = {f"{name}.ipynb": course.settings.language}
        files[folder / checker_name(name)] = checker_zip(course, name)
    for filename, language in languages.items():
        files[folder / filename] = (nbformat.writes(make_handout(course, name, language).released) + "\n").encode()
    return files


def stale_files(files: dict[Path, bytes]) -> dict[Path, bytes]:
    return {path: content for path, content in files.items() if not path.is_file() or path.read_bytes() != content}


def release(course: Course, name: str) -> None:
    for path, content in stale_files(released_files(course, name)).items():
        write_atomically(path, content)


def withdraw(course: Course, name: str) -> None:
    """Remove a dropped assignment's generated files, and nothing that someone else put there."""
    folder = course.released / name
    for filename in (f"{name}.ipynb", f"{name}.ja.ipynb", checker_name(name), *course.lessons[name].data_files()):
        (folder / filename).unlink(missing_ok=True)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
