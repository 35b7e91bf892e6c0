"""Lay a student's cells over the assignment's own, whatever was deleted, moved, doubled or stripped of metadata."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from autograder.engine.model.released import ReleasedNotebook, grade_id, nbgrader_metadata
from autograder.engine.model.result import Result
from autograder.engine.notebook.read import Cell
from autograder.engine.notebook.source import parse_cell
from autograder.engine.words import Message
from autograder.grading.additions import as_written


@dataclass
class PlacedCell:
    """One of the assignment's cells, and the cells that the student added after it."""

    original: dict[str, Any]
    source: str
    text_stubs: list[str]
    is_present: bool = False
    added: list[Cell] = field(default_factory=list)
    typed_in: str = ""
    """What the student wrote into one of the lesson's own text cells."""

    @property
    def label(self) -> str | None:
        return grade_id(self.original)

    @cached_property
    def lesson_text(self) -> str:
        return as_written(self.original["source"])

    @property
    def is_answer(self) -> bool:
        return bool(nbgrader_metadata(self.original).get("solution"))

    @property
    def is_answered(self) -> bool:
        return self.is_work(self.source)

    def is_work(self, source: str) -> bool:
        """Not the stub, in any language: the course's may have changed since the notebook was handed out."""
        return source.strip() not in ("", self.lesson_text.strip(), *self.text_stubs)


def restore(released: ReleasedNotebook, cells: list[Cell], result: Result) -> tuple[list[PlacedCell], list[Message]]:
    """An exercise's answer is the cell that was graded, wherever it stood."""
    graded_code, lesson_texts = {name: item.code for name, item in result.exercises.items()}, released.lesson_texts
    placed = [PlacedCell(cell, as_written(cell["source"]), released.text_stubs) for cell in released.cells]
    by_label = {place.label: place for place in placed if place.label}
    by_source = {place.source.strip(): place for place in placed}
    by_code = {code: by_label[name] for name, code in reversed(list(graded_code.items())) if code and name in by_label}
    questions = {
        _first_line(before.source): before
        for before, place in zip(placed, placed[1:], strict=False)
        if place.is_answer and place.original["cell_type"] == before.original["cell_type"] == "markdown"
    }
    current, foreign = placed[0], []
    for cell in cells:
        if cell.kind != "code" and (written := as_written(cell.source)) != cell.source:
            if not written.strip():
                continue
            cell = replace(cell, source=written.strip())
        place = (
            by_code.get(cell.source)
            or by_label.get(cell.grade_id or cell.id or "")
            or by_source.get(cell.source.strip())
            or questions.get(_first_line(cell.source))
        )
        if place is None:
            foreign += [cell.grade_id] if cell.grade_id else []
            if cell.source.strip() and cell.source not in lesson_texts:
                current.added.append(cell)
            continue
        current, place.is_present = place, True
        if cell.kind == "markdown" and not place.is_answer:
            place.typed_in = _new_lines(cell.source, place.lesson_text, lesson_texts)
        if place.is_answer and place.is_work(cell.source):
            if not place.is_answered:
                place.source = cell.source
            elif cell.source != place.source:
                place.added.append(cell)
    for name, code in graded_code.items():
        place = by_label.get(name)
        if place and code and code != place.source:
            place.added = [cell for cell in place.added if cell.source != code]
            if place.is_answered:
                place.added.append(Cell("code", place.source))
            place.source = code
    notes = _find_written_answers(placed)
    if missing := [place.label for place in placed if place.label and not place.is_present]:
        notes.append(Message("note.restored", {"names": missing}))
    if foreign:
        notes.append(Message("note.foreign", {"names": foreign[:20]}))
    return placed, notes


def _first_line(source: str) -> str:
    return source.strip().partition("\n")[0]


def _new_lines(source: str, original: str, lesson_texts: Collection[str]) -> str:
    if source == original or source in lesson_texts:
        return ""
    known = {line.strip() for line in original.split("\n")}
    return "\n".join(line for line in source.split("\n") if line.strip() not in known).strip()


def _is_prose(cell: Cell) -> bool:
    """A text cell, or a code cell that holds only comments or what Python cannot read."""
    return cell.kind != "code" or all(item.source.startswith(("'", '"')) for item in parse_cell(cell.source).statements)


def _find_written_answers(placed: list[PlacedCell]) -> list[Message]:
    """An answer typed in a new cell, in one that lost its metadata, or into the question, stands right beside it."""
    notes = []
    for before, place in zip(placed, placed[1:], strict=False):
        if not place.is_answer or place.original["cell_type"] != "markdown":
            continue
        nearby = place.added if place.is_answered else before.added + place.added
        texts = [cell for cell in nearby if cell.kind != "code" or cell.grade_id == place.label]
        if not texts and not place.is_answered:
            texts = list(filter(_is_prose, nearby))
        if before.typed_in:
            texts.insert(0, Cell("markdown", before.typed_in))
        if texts:
            own_text = [place.source] if place.is_answered else []
            place.source = "\n\n".join(own_text + [cell.source for cell in texts])
            before.added, place.added = ([cell for cell in own.added if cell not in texts] for own in (before, place))
            place.is_present = True
        elif not place.is_present:
            notes.append(Message("note.written-lost", {"name": place.label}))
    return notes
