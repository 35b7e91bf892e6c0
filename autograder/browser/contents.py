"""What a site gives the students: the released files, and none that someone else put among them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from autograder.build.checker import checker_zip
from autograder.build.release import notebook_name, released_files, stale_files
from autograder.build.verify import leaks
from autograder.course.folder import Course
from autograder.engine.checker import checker_name
from autograder.errors import KitError


@dataclass
class Assignment:
    notebook: Path
    files: dict[Path, bytes]
    """By path from the folder of all assignments, like `notebook`."""
    left_out: list[Path]
    """What else lies in its released folder."""


def released_assignment(course: Course, name: str, language: str, due: datetime | None) -> Assignment:
    folder, files = course.released / name, released_files(course, name, due)
    if stale := stale_files(files):
        raise KitError(
            f"{next(iter(stale)).relative_to(course.root).as_posix()} is missing or out of date. "
            "Run `attnkit release`, then build the site again."
        )
    left_out = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path not in files and not _is_hidden(path.relative_to(folder))
    ]
    notebook = folder / (notebook_name(name, language) if course.is_repository else f"{name}.ipynb")
    if course.is_repository:  # which releases every language, and no checker
        for other in set(course.languages) - {language}:
            del files[folder / notebook_name(name, other)]
        files[folder / checker_name(name)] = checker_zip(course, name)
    if found := list(leaks(course, name, files)):
        raise KitError("\n  ".join([f"The site was not built. Take this out of {name}, and release it again:", *found]))
    inside = {path.relative_to(course.released): content for path, content in files.items()}
    return Assignment(notebook.relative_to(course.released), inside, left_out)


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "__")) for part in path.parts)
