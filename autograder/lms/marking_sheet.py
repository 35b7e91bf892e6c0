"""The sheet that a marker fills in: writing it, and reading its rows back."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import Course
from autograder.engine.model.released import Item, ReleasedNotebook, grade_id
from autograder.engine.words import Words
from autograder.errors import KitError
from autograder.gradebook.marks import Answer, ExportedRow
from autograder.grading.additions import as_written
from autograder.lms.cells import folded
from autograder.lms.grades import escape_cell, write_table
from autograder.lms.workbook import Table, fitted, header_index, is_too_tall, read_tables, write_workbook

_NEEDED = ("student", "mark", "comment", "key")
_WIDTHS = {"name": 16, "answer": 80, "comment": 40, "note": 30, "question_text": 60, "model_answer": 110, "rubric": 60}
_SUMMARIES = ("", "total", "sum", "average", "mean", "合計", "平均")


@dataclass(frozen=True)
class SheetRow:
    """A student's answer, or the one that the members of a team share."""

    answers: list[Answer]
    key: str

    @property
    def exported(self) -> ExportedRow:
        first, ids = self.answers[0], [answer.id for answer in self.answers]
        state = first.work, first.auto, first.mark, first.comment, first.is_unconfirmed
        return ExportedRow(first.grade.student, first.item.name, first.item.points, ids, *state)


@dataclass(frozen=True)
class FilledRow:
    path: Path
    number: int
    student: str
    mark: str
    comment: str
    key: str
    marker: str
    assignment: str


def sheet_rows(answers: Iterable[Answer]) -> list[SheetRow]:
    """Members whose marks already differ keep their own rows, or the team's mark would silently replace them."""
    groups = defaultdict(list)
    for answer in answers:
        state = answer.work, answer.auto, answer.mark, answer.comment, answer.is_unconfirmed
        groups[answer.team or answer.id, state].append(answer)
    # The letter keeps a spreadsheet from reading the key as a number.
    return [SheetRow(group, f"k{secrets.token_hex(6)}") for group in groups.values()]


def deal(rows: Sequence[SheetRow], markers: Sequence[str]) -> dict[str, list[SheetRow]]:
    """In turn, and rows that need no reading last, so that everyone has as much to do."""
    ordered = sorted(rows, key=lambda row: (row.answers[0].mark is not None, not _shown_work(row.answers[0])))
    owners = {row.key: markers[turn % len(markers)] for turn, row in enumerate(ordered)}
    return {marker: [row for row in rows if owners[row.key] == marker] for marker in markers[: len(rows)]}


def marking_guide(course: Course, released: ReleasedNotebook, item: Item) -> dict[str, str]:
    lesson, labels = course.lessons[released.assignment], [grade_id(cell) for cell in released.cells]
    before = released.cells[: labels.index(item.name) + (item.kind == "task")]
    question = next((cell["source"] for cell in reversed(before) if cell["cell_type"] == "markdown"), "")
    return {
        "question_text": as_written(question),
        "model_answer": next(cell.source for cell in lesson.cells if cell.grade_id == item.name),
        "rubric": (Words(course.settings.language, lesson.texts).find(f"{item.name}.rubric") or "").strip(),
    }


def write_sheet(rows: Sequence[SheetRow], guide: dict[str, str], marker: str, output: Path) -> None:
    """The guide is a workbook's second worksheet, and the end of a CSV file's first row."""
    records = [_record(row, marker) for row in rows]
    header, explained = list(records[0]), [fitted(text) for text in guide.values()]
    table = [[fitted(cell) if isinstance(cell, str) else cell for cell in record.values()] for record in records]
    if output.suffix.lower() == ".xlsx":
        tables: dict[str, Sequence[Sequence[object]]] = {"marks": [header, *table], "guide": [list(guide), explained]}
        write_workbook(tables, _WIDTHS, ("mark", "comment"), output)
    else:
        first, *others = table
        write_table([*header, *guide], [[*first, *explained], *(row + [None] * len(guide) for row in others)], output)


def _record(row: SheetRow, marker: str) -> dict[str, object]:
    answer = row.answers[0]
    grade, item = answer.grade, answer.item
    members = ", ".join(member.grade.student for member in row.answers)
    return {
        "student": grade.student,
        "name": f"{answer.team} ({members})" if answer.team else grade.name or None,
        "answer": _shown_work(answer) or None,
        "mark": None if answer.is_unconfirmed else answer.mark,  # so that only a person confirms it
        "comment": answer.comment,
        "out_of": item.points,
        "auto_score": answer.auto,
        "note": " ".join(_notes(answer)) or None,
        "marker": marker or None,
        "assignment": grade.released.assignment,
        "question": item.name,
        "key": row.key,
    }


def _shown_work(answer: Answer) -> str:
    result, name = answer.grade.result, answer.item.name
    assert result
    return result.scored[name].code if name in result.scored else result.written.get(name, "")


def _notes(answer: Answer) -> Iterator[str]:
    grade, item, result = answer.grade, answer.item, answer.grade.result
    assert result
    if answer.is_unconfirmed:
        yield f"Marked {answer.mark:g} before the work or its automatic score changed. Enter a mark to confirm it."
    if result.status != "graded":
        yield f"Unreadable: look in submitted/{grade.student}/{result.assignment}/."
    elif item.name in result.scored:
        yield from (finding.title for finding in result.scored[item.name].findings[:1])
    elif item.kind == "task":
        yield "A task has no answer cell: read the notebook in formgrader."
    elif not _shown_work(answer):
        yield "No answer was found."
    if is_too_tall(_shown_work(answer), _WIDTHS["answer"]):
        yield "A long answer: open the cell to read all of it."
    if extra := grade.mark(item).extra:
        yield f"Extra credit of {extra:g} comes on top."


def read_filled_rows(path: Path) -> list[FilledRow]:
    if not (tables := read_tables(path, _NEEDED)):
        raise KitError(
            f"{path} is not a marking sheet: no row has all the titles {', '.join(_NEEDED)}. Start from a sheet that "
            "`attnkit marks export` wrote, and keep those columns: the key says which work the marker saw."
        )
    return [row for table in tables for row in _filled_rows(path, table)]


def _filled_rows(path: Path, table: Table) -> Iterator[FilledRow]:
    start = header_index(table, _NEEDED) or 0
    header = [folded(title) for title in table[start]]
    if twice := [title for title in _NEEDED if header.count(title) > 1]:
        raise KitError(f"{path} has two columns titled '{twice[0]}'. Rename the one that should not count.")
    for number, cells in enumerate(table[start + 1 :], start + 2):
        texts = defaultdict(str, zip(header, map(_unescaped, cells), strict=False))
        student, key = texts["student"], folded(texts["key"])
        is_summary = not key and not texts["answer"] and folded(student) in _SUMMARIES
        if key != "key" and not is_summary:  # pasting sheets together repeats their header
            mark, comment = texts["mark"], texts["comment"]
            yield FilledRow(path, number, student, mark, comment, key, texts["marker"], texts["assignment"])


def _unescaped(cell: str) -> str:
    text = cell.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip()
    return text[1:].strip() if text.startswith("'") and escape_cell(text[1:]) == text else text
