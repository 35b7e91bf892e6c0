"""What filled marking sheets would change in the gradebook, and why a row cannot be taken."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from autograder.engine.terminal import printable
from autograder.gradebook.marks import Answer, Change, ExportedRow, Field, Marks, Value
from autograder.lms.cells import folded, number, student_key
from autograder.lms.grades import format_number
from autograder.lms.marking_sheet import FilledRow
from autograder.lms.workbook import fitted

CLEAR = "clear"
"""In a cell, it takes the mark or comment away. A blank cell changes nothing."""

_SPREADSHEET_ERROR = re.compile(r"#[A-ZÄÖÜ/0!¿¡]+[!?]|#N/A|#NV|Err:\d+")
_REWRITTEN_ID = re.compile(
    r"\d{12,}|[-+.\d]+[-.e_][-+.\d]+|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]?\d+|.*[^ -~].*"
)
"""Ids that a spreadsheet saves beyond recognition: as 1.23E+11, as a date, or with ? for a letter."""


class _BadRow(Exception):
    """The cause and the next step."""


@dataclass
class Checked:
    changes: dict[tuple[str, Field], Change] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    students: set[str] = field(default_factory=set)
    """Everyone for whom the sheets hold a mark or a comment, new or not."""


class SheetCheck:
    def __init__(self, marks: Marks, marker: str | None, account: str, may_overwrite: bool = False) -> None:
        """The marker is `marker`, else the one that a row names, else `account`."""
        self._marks, self._marker, self._account, self._may_overwrite = marks, marker, account, may_overwrite
        self._time = datetime.now(UTC).isoformat()
        self._ids = {student_key(row.student) for row in marks.exported.values()}
        self._checked = Checked()

    def of(self, rows: Iterable[FilledRow]) -> Checked:
        self._checked = Checked()
        for row in rows:
            try:
                self._check(row)
            except _BadRow as problem:
                self._checked.problems.append(f"{_place(row)}: {problem}")
        return self._checked

    def _check(self, row: FilledRow) -> None:
        exported = self._marks.exported.get(row.key)
        if exported is None:
            if row.mark or row.comment:
                raise _BadRow(
                    f"its key, {shown(row.key or None)}, is not from a sheet of {self._marks.released.assignment} "
                    "in this gradebook. Enter the mark in a row that `attnkit marks export` wrote."
                )
            return
        if (row.mark or row.comment) and not self._is_same_student(row.student, exported.student):
            raise _BadRow(
                f"its key belongs to {exported.student}. The id was changed, or only some columns were sorted. "
                "Undo that, or export again."
            )
        for id in exported.answers:
            if answer := self._marks.answers.get(id):
                self._check_cell(row, exported, answer, "mark", row.mark)
                self._check_cell(row, exported, answer, "comment", row.comment)
            elif row.mark or row.comment:
                raise _BadRow(f"this work on {exported.question} is no longer graded. Delete the row.")

    def _is_same_student(self, cell: str, student: str) -> bool:
        if student_key(cell) == student_key(student):
            return True
        return bool(_REWRITTEN_ID.fullmatch(folded(student))) and student_key(cell) not in self._ids

    def _check_cell(self, row: FilledRow, exported: ExportedRow, answer: Answer, field: Field, cell: str) -> None:
        student, marker = answer.grade.student, self._marker or row.marker or self._account
        now, seen = (answer.mark, exported.mark) if field == "mark" else (answer.comment, exported.comment)
        given = None if field == "mark" and exported.is_unconfirmed else seen
        history = [change for change in self._marks.history.get(answer.id, []) if change.field == field]
        # A marker who corrects their sheet after an import starts from what they gave then.
        own = [old for old in history if (old.key, old.marker, old.file) == (row.key, marker, row.path.name)]
        if own:
            seen = given = own[-1].after
        if not cell:
            if given is not None and now is not None:
                self._checked.warnings.append(
                    f"{_place(row)}: the {field} was emptied, and {shown(now)} stays. To remove it, write {CLEAR}."
                )
            return
        self._checked.students.add(student)
        wanted = _value(field, cell, exported.points)
        if _is_same(wanted, given) and (wanted is not None or seen is None):
            return
        confirms = field == "mark" and answer.is_unconfirmed
        if _is_same(wanted, now) and not confirms:
            return
        _require_same_work(exported, answer)
        _require_allowed(field, wanted, exported, answer)
        if not (_is_same(now, seen) or _is_same(wanted, now) or self._may_overwrite):
            last = history[-1] if history and _is_same(history[-1].after, now) else None
            who = f"{last.marker} ({last.file})" if last else "someone in formgrader"
            raise _BadRow(
                f"{who} has changed the {field} of {student} to {shown(now)} since the export, and this row says "
                f"{shown(wanted)}. Empty the cell to keep theirs, or add --overwrite."
            )
        change = Change(
            answer.id, student, exported.question, field, now, wanted, marker, row.path.name, row.key, self._time
        )
        other = self._checked.changes.setdefault((answer.id, field), change)
        if not _is_same(wanted, other.after):
            raise _BadRow(
                f"it gives the {field} {shown(wanted)}, and another row, in {other.file}, gives {shown(other.after)}. "
                "Empty one of them."
            )


def _value(field: Field, cell: str, points: float) -> Value:
    if folded(cell) == CLEAR:
        return None
    if field == "comment":
        return cell
    text = re.sub(r"^[.,]", r"0\g<0>", folded(cell).removeprefix("+"))
    mark = number(text)
    if mark is None and points < 1000:  # then 1,125 has no thousands
        mark = number(text, "," if "," in text else ".")
    if mark is None:
        raise _BadRow(f"the mark {shown(cell)} is not a number. Write one such as 1.5, or leave the cell blank.")
    return mark


def _is_same(value: Value, other: Value) -> bool:
    """`value` may be `other` after a spreadsheet has saved it, with ? for what its encoding lacks."""
    if isinstance(value, str) and isinstance(other, str):
        saved = [fitted(other).encode(codec, "replace").decode(codec) for codec in ("utf-8", "cp932", "cp1252")]
        return any(_plain(value) == _plain(text) for text in [other, *saved])
    if isinstance(value, float) and isinstance(other, float):
        return abs(value - other) < 1e-6
    return value == other


def _plain(text: str) -> list[str]:
    return re.sub(r"\?+", "?", text).split()


def _require_same_work(exported: ExportedRow, answer: Answer) -> None:
    if answer.work is None:
        raise _BadRow(
            f"the work of {answer.grade.student}, or the points, changed after it was graded. "
            f"Run `attnkit grade {answer.grade.released.assignment}`, then import again."
        )
    if answer.work != exported.work:
        raise _BadRow(
            f"the work of {answer.grade.student} has changed since the export. "
            "Delete this row, then export again to mark the new work."
        )


def _require_allowed(field: Field, value: Value, exported: ExportedRow, answer: Answer) -> None:
    name, points, assignment = answer.item.name, answer.item.points, answer.grade.released.assignment
    if field == "comment" and answer.comment_id is None:
        raise _BadRow(f"nbgrader keeps no comment on the test cell {name}. Empty the comment.")
    if isinstance(value, str) and _SPREADSHEET_ERROR.fullmatch(value):
        raise _BadRow(f"the comment is {value}: the spreadsheet took it for a formula. Type it again after a '.")
    if isinstance(value, str) and "\ufffd" in value:
        raise _BadRow("the comment has letters that cannot be read. Save the sheet as .xlsx or 'CSV UTF-8'.")
    if not isinstance(value, float):
        return
    if value and not points:
        raise _BadRow(
            f"{name} is worth 0 points. Give it some under [assignments.{assignment}.points] in grading.toml, "
            f"run `attnkit grade {assignment}`, then import this sheet again."
        )
    if exported.points and exported.points != points:
        raise _BadRow(
            f"it was marked out of {exported.points:g}, and {name} is now worth {points:g}. "
            "Export again and enter the marks there, or put the points back."
        )
    if answer.item.kind in ("exercise", "test") and exported.points and answer.auto != exported.auto:
        raise _BadRow(
            f"the automatic score has moved from {shown(exported.auto)} to {shown(answer.auto)} since the export. "
            "Delete this row, then export again if you still want to overrule it."
        )
    if not 0 <= value <= points:
        raise _BadRow(f"the mark {shown(value)} is not between 0 and {points:g}. Extra credit is given in formgrader.")


def _place(row: FilledRow) -> str:
    return f"{row.path}, row {row.number} ({row.student})"


def shown(value: Value) -> str:
    if isinstance(value, str):
        return f"'{printable(value)}'"
    return "none" if value is None else format_number(value, decimals=6)
