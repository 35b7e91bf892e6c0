"""A student's notebooks on their disk."""

import itertools
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from autograder.engine.notebook.choose import Candidate, choose_notebook, count_answers
from autograder.engine.notebook.normalise import normalise, program_of
from autograder.engine.notebook.own_files import OwnFiles
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Notebook, Unreadable, is_notebook_name, parse_notebook, read_bytes

_MAX_FOLDERS = 50


@dataclass
class Saved:
    """The notebook that was chosen for an assignment."""

    path: Path
    program: Program
    rivals: list[Path] = field(default_factory=list)
    """Other files that hold other answers to it, or cannot be read."""


def find_saved(assignment: str, exercises: Collection[str], folder: Path) -> Saved | None:
    """Among the files in the assignment's folder next door, and those in this folder, as on Colab."""
    next_door = sorted((folder.parent / assignment).glob("*")) if folder.name != assignment else []
    candidates = {}
    for path in filter(lambda path: is_notebook_name(path.name), [*next_door, *sorted(folder.glob("*"))]):
        candidate = Candidate(path.name, _read(path))
        is_placed = assignment in path.name or path.parent.name == assignment
        if candidate.assignment == assignment or (candidate.assignment is None and is_placed):
            candidates[candidate] = path
    readable = [candidate for candidate in candidates if candidate.notebook]
    if not readable:
        return None
    best = choose_notebook(readable, assignment, exercises)
    saved = open_saved(candidates.pop(best), exercises)
    for candidate, path in candidates.items():
        if saved and (not candidate.notebook or count_answers(candidate.notebook, exercises)):
            saved.rivals.append(path)
    return saved


def open_saved(path: Path, exercises: Collection[str]) -> Saved | None:
    notebook = _read(path)
    return Saved(path, program_of(normalise(notebook, exercises)[0], files_in(path.parent))) if notebook else None


def files_in(folder: Path) -> OwnFiles:
    """The notebook may lie in a folder as large as Downloads, so the search has an end."""
    paths: list[Path] = []
    for current, folders, files in itertools.islice(os.walk(folder), _MAX_FOLDERS):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
        if "pyvenv.cfg" in files:
            folders.clear()
        paths += [Path(current, name) for name in files]
    names = [path.relative_to(folder).as_posix() for path in paths]
    return OwnFiles.beside("", names, lambda name: read_bytes(folder / name))


def own_file(assignment: str, exercises: Collection[str], folder: Path, namespace: dict[str, Any]) -> Saved | None:
    """This kernel's file, where JupyterLab or VS Code names it. Else the one that grading would take."""
    for hint in (namespace.get("__vsc_ipynb_file__"), namespace.get("__session__"), os.environ.get("JPY_SESSION_NAME")):
        if isinstance(hint, str) and (saved := open_saved(folder / Path(hint).name, exercises)):
            return saved
    return find_saved(assignment, exercises, folder)


def _read(path: Path) -> Notebook | None:
    try:
        status = path.stat()
        return _read_version(path, status.st_mtime_ns, status.st_size)
    except (Unreadable, OSError, ValueError):
        return None


@lru_cache(maxsize=32)  # every check looks at them again
def _read_version(path: Path, *version: int) -> Notebook:
    return parse_notebook(read_bytes(path))
