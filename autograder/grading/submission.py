"""Find the notebook to grade among the files that a student handed in."""

import contextlib
from collections.abc import Mapping
from pathlib import PurePosixPath

from autograder.engine.model.bundle import Bundle
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.notebook.choose import Candidate, choose_notebook, count_answers
from autograder.engine.notebook.normalise import mentioned, normalise, program_of
from autograder.engine.notebook.own_files import OwnFiles
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import (
    Notebook,
    Unreadable,
    clean_source,
    is_notebook_name,
    parse_notebook,
)
from autograder.engine.words import Message
from autograder.files import decode

Files = Mapping[str, bytes]
"""By path, with `/`. A mapping may raise `Unreadable` for a file that it cannot give."""


def decode_notebook(data: bytes) -> Notebook:
    text, codec = decode(data)
    notebook = parse_notebook(text)
    if codec != "utf-8" or text.encode() != data:
        name = {"utf-8": "UTF-8 (damaged)", "utf-8-sig": "UTF-8 (BOM)"}.get(codec, codec.upper()[:6])
        notebook.notes.insert(0, Message("note.encoding", {"encoding": name}))
    return notebook


def read_submission(files: Files, released: ReleasedNotebook) -> Notebook:
    expected = f"{released.assignment}.ipynb"
    paths = sorted(filter(is_notebook_name, files), key=lambda path: (PurePosixPath(path).name != expected, path))
    readable: dict[Candidate, tuple[str, Notebook]] = {}
    failures: dict[str, Unreadable] = {}
    for path in paths:
        try:
            notebook = decode_notebook(files[path])
        except Unreadable as failure:
            failures[clean_source(path)] = failure
            continue
        if _belongs(notebook, released):
            readable[Candidate(PurePosixPath(path).name, notebook)] = clean_source(path), notebook
    if not readable:
        raise next(iter(failures.values()), Unreadable("other-assignment" if paths else "no-notebook"))
    path, notebook = readable[choose_notebook(list(readable), released.assignment, released.exercises)]
    if failures and released.exercises and not count_answers(notebook, released.exercises):
        raise next(iter(failures.values()))  # their work is in the file that cannot be read
    if len(readable) > 1:
        notebook.notes.append(Message("note.several", {"count": len(readable), "name": path}))
    elif path != expected:
        notebook.notes.append(Message("note.renamed", {"name": path}))
    notebook.path = path
    notebook.notes += [Message("note.skipped-file", {"name": name}) for name in failures]
    return notebook


def own_files(files: Files, notebook: str) -> OwnFiles:
    return OwnFiles.beside(notebook, files, files.__getitem__)


def read_other_work(other_work: Mapping[str, Files], bundle: Bundle) -> dict[str, Program]:
    programs = {}
    for assignment, exercises in bundle.suppliers.items():
        files, paths = other_work.get(assignment, {}), {}
        with contextlib.suppress(Unreadable):  # its own grading says so
            for path in filter(is_notebook_name, files):
                with contextlib.suppress(Unreadable):
                    paths[Candidate(PurePosixPath(path).name, decode_notebook(files[path]))] = path
        if paths and (best := choose_notebook(list(paths), assignment, exercises)).notebook:
            programs[assignment] = program_of(normalise(best.notebook, exercises)[0], own_files(files, paths[best]))
    return programs


def _belongs(notebook: Notebook, released: ReleasedNotebook) -> bool:
    if notebook.assignment not in (None, released.assignment):
        # Another assignment's notebook may hold a pasted answer or two of this one.
        has_its_cells = any(cell.grade_id in released.answer_cells for cell in notebook.cells)
        return has_its_cells or 2 * len(mentioned(notebook, released.exercises)) > len(released.exercises)
    return bool(mentioned(notebook, released.answer_cells)) or not released.exercises
