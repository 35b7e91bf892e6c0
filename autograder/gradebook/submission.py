"""A folder `submitted/STUDENT/ASSIGNMENT/`. Nothing here writes to it, and no link in it is followed."""

import contextlib
import hashlib
import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.engine.messages import Message
from autograder.engine.model.released import ReleasedNotebook, marking
from autograder.engine.notebook.normalise import mentioned, normalise, program_of
from autograder.engine.notebook.read import (
    MAX_FILE_MB,
    Notebook,
    Unreadable,
    clean_source,
    is_notebook_name,
    read_notebook,
)

MAX_FILES = 5000
MAX_NOTEBOOKS = 30
SIDE_FILES = ("timestamp.txt", "submission_secret.txt", "submission.json")
"""What nbgrader's exchange and `attnkit collect` put beside a notebook."""


def submitters(submitted: Path, assignment: str) -> list[str]:
    folders = submitted.iterdir() if submitted.is_dir() else ()
    return sorted(
        folder.name for folder in folders if not folder.name.startswith(".") and (folder / assignment).is_dir()
    )


@dataclass
class Submission:
    folder: Path

    @cached_property
    def notebooks(self) -> list[Path] | None:
        """None when there are too many files to look through."""
        found, count = [], 0
        for current, folders, files in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith((".", "__")) and name != "site-packages"]
            count += len(files) + len(folders)
            paths = [Path(current, name) for name in files if is_notebook_name(name) and not name.startswith("._")]
            found += [path for path in paths if path.is_file() and not path.is_symlink()]
            if count > MAX_FILES or len(found) > MAX_NOTEBOOKS:
                return None
        return sorted(found)

    @cached_property
    def hash(self) -> str:
        hasher = hashlib.sha256(b"too many" if self.notebooks is None else b"")
        for path in self.notebooks or ():
            hasher.update(os.fsencode(path.relative_to(self.folder)) + b"\0")
            with contextlib.suppress(OSError), path.open("rb") as file:
                hasher.update(file.read() if path.stat().st_size <= MAX_FILE_MB * 2**20 else b"too large")
        return hasher.hexdigest()[:24]

    def side_file(self, name: str) -> bytes | None:
        path = self.folder / name
        with contextlib.suppress(OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_size < 2**20:
                return path.read_bytes()
        return None

    @cached_property
    def record(self) -> dict[str, Any]:
        """What `attnkit collect` knew of it."""
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(self.side_file("submission.json") or b"{}"), dict):
                return record
        return {}

    def read(self, template: ReleasedNotebook) -> Notebook:
        """Of several notebooks, the one with the most answers; then the one with the right name; then the last copy."""
        if self.notebooks is None:
            raise Unreadable("too-many-files", limit=MAX_FILES, notebooks=MAX_NOTEBOOKS)
        expected = f"{template.assignment}.ipynb"
        readable: dict[Path, Notebook] = {}
        failures: dict[Path, Unreadable] = {}
        for path in sorted(self.notebooks, key=lambda path: path.name != expected):
            try:
                notebook = read_notebook(path)
            except Unreadable as failure:
                failures[path] = failure
            else:
                if _belongs(notebook, template):
                    readable[path] = notebook
        if not readable:
            raise next(iter(failures.values()), Unreadable("other-assignment" if self.notebooks else "no-notebook"))

        def answers(path: Path) -> int:
            program = program_of(normalise(readable[path], template.exercises)[0])
            return sum(bool(program.definition(name)) for name in template.exercises)

        def rank(path: Path) -> tuple[Any, ...]:
            return answers(path), path.name == expected, [int(n[:20]) for n in re.findall(r"\d+", path.name)]

        best = max(readable, key=rank) if len(readable) > 1 else next(iter(readable))
        if failures and template.exercises and not answers(best):  # their work is in the file that cannot be read
            raise next(iter(failures.values()))
        notebook = readable[best]
        if len(readable) > 1:
            notebook.notes.append(Message("note.several", {"count": len(readable), "name": self._name(best)}))
        elif self._name(best) != expected:
            notebook.notes.append(Message("note.renamed", {"name": self._name(best)}))
        notebook.notes += [Message("note.skipped-file", {"name": self._name(path)}) for path in failures]
        return notebook

    def _name(self, path: Path) -> str:
        return clean_source(path.relative_to(self.folder).as_posix())


def _belongs(notebook: Notebook, template: ReleasedNotebook) -> bool:
    answer_cells = {marks["grade_id"] for marks in map(marking, template.cells) if marks.get("solution")}
    if notebook.assignment not in (None, template.assignment):
        # Another assignment's notebook may hold a pasted answer or two of this one.
        labels = {cell.grade_id for cell in notebook.cells}
        return bool(labels & answer_cells) or 2 * len(mentioned(notebook, template.exercises)) > len(template.exercises)
    return bool(mentioned(notebook, answer_cells)) or not template.exercises
