"""Put a notebook's cells in working order, and say what had to be mended."""

import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from autograder.engine.notebook.own_files import OwnFiles
from autograder.engine.notebook.program import Program, continues, join
from autograder.engine.notebook.read import Cell, Notebook
from autograder.engine.notebook.source import defined_in, parse_cell
from autograder.engine.words import Message

_MAX_JOINS = 100


def normalise(notebook: Notebook, exercises: Collection[str]) -> tuple[list[Cell], list[Message]]:
    notes = list(notebook.notes)
    cells: list[Cell] = []
    joins = 0
    for cell in notebook.cells:
        if cell.kind != "code" and cell.grade_id in exercises and _is_only_answer(cell, notebook):
            cell = replace(cell, kind="code")
            notes.append(Message("note.cell-type", {"name": cell.grade_id}))
        previous = next((earlier for earlier in reversed(cells[-4:]) if earlier.kind == "code"), None)
        may_join = previous and cell.kind == "code" and cell.source.strip() and joins < _MAX_JOINS
        if previous and may_join and continues(previous.source, cell.source):
            joins += 1
            previous.source = join(previous.source, cell.source)
            notes.append(Message("note.split"))
        else:
            cells.append(replace(cell))
    return cells, notes + _observations(notebook, cells, exercises)


def _is_only_answer(text: Cell, notebook: Notebook) -> bool:
    """Turning a cell into text is also how an old attempt is put aside, and that must not replace the new one."""
    name = text.grade_id
    code = (cell.source for cell in notebook.cells if cell.kind == "code" and name in defined_in(cell.source))
    return name in defined_in(text.source) and not any(
        item.kind == "def" and name in item.binds for source in code for item in parse_cell(source).statements
    )


def program_of(cells: list[Cell], files: OwnFiles | None = None) -> Program:
    """Cell indices stay those of `cells`."""
    sources = [cell.source if cell.kind == "code" else "" for cell in cells]
    return Program(sources, [cell.grade_id for cell in cells], files=files)


def _observations(notebook: Notebook, cells: list[Cell], exercises: Collection[str]) -> list[Message]:
    notes: list[Message] = []
    labels = [cell.grade_id for cell in cells if cell.grade_id]
    parsed = [(cell, parse_cell(cell.source)) for cell in cells if cell.kind == "code"]
    answers = [
        (name, cell)
        for cell, code in parsed
        for item in code.statements
        if item.kind == "def"
        for name in item.binds
        if name in exercises
    ]
    if not labels:
        notes.append(Message("note.no-metadata"))
    elif moved := {name for name, cell in dict(answers).items() if cell.grade_id != name}:
        notes.append(Message("note.other-cell", {"names": sorted(moved)}))
    if doubled := [label for label, count in Counter(labels).items() if count > 1]:
        notes.append(Message("note.duplicated", {"names": doubled[:20]}))
    if twice := [name for name, count in Counter(name for name, _ in answers).items() if count > 1]:
        notes.append(Message("note.defined-twice", {"names": twice}))
    order = [label for label in dict.fromkeys(labels) if label in exercises]
    if order != [name for name in exercises if name in order]:
        notes.append(Message("note.reordered"))
    if any(code.has_magics for _, code in parsed):
        notes.append(Message("note.magics"))
    if any(code.broken for _, code in parsed):
        notes.append(Message("note.syntax"))
    errors = [error for _, code in parsed for error in code.broken]
    is_newer = notebook.python > sys.version_info[:2]
    if any("f-string" in error.message or (is_newer and error.defines) for error in errors):
        notes.append(Message("note.newer-python"))
    return notes


def mentioned(notebook: Notebook, names: Collection[str]) -> set[str]:
    """Which of these exercises or cells the notebook has a trace of: its cell, or a `def`."""
    labels = {cell.grade_id for cell in notebook.cells}
    defined = {name for cell in notebook.cells if cell.kind == "code" for name in defined_in(cell.source)}
    return {name for name in names if name in labels or name in defined}


def merge_notes(read: list[Message], assessed: list[Message]) -> list[Message]:
    """What is said of a second definition must not stand where the first was graded after all."""
    as_in_own_cell = {note.facts["name"] for note in assessed if note.key == "note.own-cell"}
    merged = []
    for note in read:
        if note.key not in ("note.other-cell", "note.defined-twice"):
            merged.append(note)
        elif names := [name for name in note.facts["names"] if name not in as_in_own_cell]:
            merged.append(Message(note.key, {"names": names}))
    return merged + assessed
