"""Lay a student's cells over the assignment's own, whatever was deleted, moved, doubled or stripped of metadata."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from autograder.engine.messages import LANGUAGES, Message, say
from autograder.engine.model.released import ReleasedNotebook, marking
from autograder.engine.notebook.read import Cell
from autograder.engine.notebook.source import parse_cell

_TEXT_STUBS = [say("release.your-answer", language) for language in LANGUAGES]


@dataclass
class PlacedCell:
    """One of the assignment's cells, and the cells that the student added after it."""

    original: dict[str, Any]
    source: str
    is_present: bool = False
    added: list[Cell] = field(default_factory=list)
    typed_in: str = ""
    """What the student wrote into one of the lesson's own text cells."""

    @property
    def label(self) -> str | None:
        return marking(self.original).get("grade_id")

    @property
    def is_answer(self) -> bool:
        return bool(marking(self.original).get("solution"))

    @property
    def is_answered(self) -> bool:
        return self.is_work(self.source)

    def is_work(self, source: str) -> bool:
        """Not the stub, in either language: the course's may have changed since the notebook was handed out."""
        return source.strip() not in ("", self.original["source"].strip(), *_TEXT_STUBS)


def restore(
    template: ReleasedNotebook, cells: list[Cell], graded_code: Mapping[str, str], lesson_texts: Collection[str]
) -> tuple[list[PlacedCell], list[Message]]:
    """`graded_code` is the cell that was graded for each exercise, wherever it stood."""
    slots = [PlacedCell(cell, cell["source"]) for cell in template.cells]
    by_label = {slot.label: slot for slot in slots if slot.label}
    by_source = {slot.source.strip(): slot for slot in slots}
    by_code = {code: by_label[name] for name, code in reversed(list(graded_code.items())) if code and name in by_label}
    questions = {
        _first_line(before.source): before
        for before, slot in zip(slots, slots[1:], strict=False)
        if slot.is_answer and slot.original["cell_type"] == before.original["cell_type"] == "markdown"
    }
    current, foreign = slots[0], []
    for cell in cells:
        slot = (
            by_code.get(cell.source)
            or by_label.get(cell.grade_id or cell.id or "")
            or by_source.get(cell.source.strip())
            or questions.get(_first_line(cell.source))
        )
        if slot is None:
            foreign += [cell.grade_id] if cell.grade_id else []
            if cell.source.strip() and cell.source not in lesson_texts:
                current.added.append(cell)
            continue
        current, slot.is_present = slot, True
        if cell.kind == "markdown" and not slot.is_answer:
            slot.typed_in = _new_lines(cell.source, slot.original["source"], lesson_texts)
        if slot.is_answer and slot.is_work(cell.source):
            if not slot.is_answered:
                slot.source = cell.source
            elif cell.source != slot.source:
                slot.added.append(cell)
    for name, code in graded_code.items():
        slot = by_label.get(name)
        if slot and code and code != slot.source:
            slot.added = [cell for cell in slot.added if cell.source != code] + [
                Cell("code", slot.source)
            ] * slot.is_answered
            slot.source = code
    notes = _find_written_answers(slots)
    if missing := [slot.label for slot in slots if slot.label and not slot.is_present]:
        notes.append(Message("note.restored", {"names": missing}))
    if foreign:
        notes.append(Message("note.foreign", {"names": foreign[:20]}))
    return slots, notes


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


def _find_written_answers(slots: list[PlacedCell]) -> list[Message]:
    """An answer typed in a new cell, in one that lost its metadata, or into the question, stands right beside it."""
    notes = []
    for before, slot in zip(slots, slots[1:], strict=False):
        if not slot.is_answer or slot.original["cell_type"] != "markdown":
            continue
        nearby = slot.added if slot.is_answered else before.added + slot.added
        texts = [cell for cell in nearby if cell.kind != "code" or cell.grade_id == slot.label]
        if not texts and not slot.is_answered:
            texts = list(filter(_is_prose, nearby))
        texts = [Cell("markdown", before.typed_in)] * bool(before.typed_in) + texts
        if texts:
            slot.source = "\n\n".join([slot.source] * slot.is_answered + [cell.source for cell in texts])
            before.added, slot.added = ([cell for cell in own.added if cell not in texts] for own in (before, slot))
            slot.is_present = True
        elif not slot.is_present:
            notes.append(Message("note.written-lost", {"name": slot.label}))
    return notes
