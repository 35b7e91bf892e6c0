"""Filling grades into a copy of the sheet downloaded from Canvas or Moodle."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from itertools import chain
from pathlib import Path

from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradebook.person import Person
from autograder.lms.cells import decimal_mark, folded, number, tokens
from autograder.lms.column import find_column
from autograder.lms.comments import Comments, fill_comments
from autograder.lms.filenames import Lms
from autograder.lms.grades import GradeRow, format_number, refuse_workbook_name
from autograder.lms.layout import Sheet, read_sheet, titled
from autograder.lms.match import match
from autograder.lms.table import Row

_KINDS = {"canvas": "Canvas gradebook", "moodle": "Moodle worksheet", None: "sheet"}
_WITHOUT_TOTAL = {
    "missing": "missing: nothing was handed in",
    "unreadable": "unreadable: the submission could not be graded",
    "unmarked": "unmarked: a written answer awaits its mark",
    "ungraded": "ungraded: submitted, but not graded yet",
}
_NEVER_FILLED = {"ex": "excused", "excused": "excused", "免除": "excused", "n/a": "Canvas takes no grade for them"}


@dataclass
class Filled:
    output: Path
    lms: Lms | None
    column: str
    matched_by: str
    grades: dict[str, float] = field(default_factory=dict)  # by student, as they stand in the sheet
    changed: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    not_in_sheet: list[str] = field(default_factory=list)
    not_in_course: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    scaling: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The summary for the terminal."""
        lines = [
            f"Wrote {self.output}: {counted(len(self.grades), 'grade')} in the column '{self.column}' "
            f"of the {_KINDS[self.lms]}, matched by {self.matched_by}.",
            *self.scaling,
            *self.comments,
        ]
        sections = {
            "Changed from the sheet's value": self.changed,
            "Not filled in": self.left,
            "In the sheet, but with no submission here; not filled in": self.not_in_course,
            "In the course, but not in the sheet": self.not_in_sheet,
            "Check before uploading": self.warnings,
        }
        for heading, items in sections.items():
            if items:
                lines += [f"{heading}:", *(f"  {item}" for item in items)]
        if self.lms == "moodle":
            # Moodle reads "Last modified (grade)" as an English date, and else takes its own grade to be newer.
            lines.append("If Moodle's preview skips grades, allow it to update records modified more recently.")
        return [printable(line) for line in lines]


def fill_sheet(
    sheet: Path,
    rows: Sequence[GradeRow],
    assignment: str,
    output: Path,
    column: str | None = None,
    comments: Comments | None = None,
    *,
    roster: Collection[Person] = (),
) -> Filled:
    """Write a copy of `sheet` to `output` in which only the cells of graded students differ."""
    table = read_sheet(sheet)
    if output.exists() and output.samefile(sheet):
        raise KitError(
            f"--output is the sheet itself, {sheet}. Give another name, so that the download stays as it is."
        )
    refuse_workbook_name(output)
    target = find_column(table, assignment, column)
    matches = match(table, rows, roster, assignment)
    mark = _decimal_mark(table, target)

    filled = Filled(output, table.lms, table.header[target], matches.by, warnings=matches.warnings)
    values = {}
    for row in table.people:
        grade, old = matches.grades.get(row), row[target]
        who = (
            _who(grade.student, table.name(row) or grade.name)
            if grade
            else _who(row[table.id_columns[0]], table.name(row))
        )
        stays = f" (the sheet's {old} stays)" if old else ""
        if grade is None:
            filled.not_in_course.append(who + stays)
        elif reason := _NEVER_FILLED.get(folded(old)):
            filled.left.append(f"{who}: {reason}{stays}")
        elif grade.status != "graded" or grade.total is None:
            filled.left.append(f"{who}: {_WITHOUT_TOTAL.get(grade.status, 'no total')}{stays}")
        else:
            maximum = _maximum(table, row, target, mark)
            filled.grades[grade.student] = value = _scale(grade.total, grade.max_total, maximum, filled)
            if number(old, mark) != value:
                # Both systems take a point from any user; a spreadsheet that writes semicolons expects a comma.
                fallback = "," if table.separator == ";" and not table.lms else "."
                values[row] = format_number(value, decimals=2).replace(".", mark or fallback)
                if old not in ("", "-"):
                    filled.changed.append(f"{who}: {old} -> {values[row]}")
            filled.warnings += [f"{who}: {doubt}" for doubt in _doubts(table, row, grade, value, maximum)]
    filled.not_in_sheet = _not_in_sheet(rows, {grade.student for grade in matches.grades.values()})
    filled.warnings += _upload_warnings(table)
    columns = {target: values}
    if comments:
        students = {row: grade.student for row, grade in matches.grades.items()}
        commented = fill_comments(table, comments, students, filled.grades, target)
        columns[commented.column], filled.comments = commented.values, commented.lines()
    write_atomically(output, table.file.with_cells(columns, table.separator))
    return filled


def _maximum_cell(sheet: Sheet, row: Row, target: int) -> tuple[Row, int] | None:
    if sheet.maximum_column is not None:
        return row, sheet.maximum_column
    return (sheet.points_row, target) if sheet.points_row and sheet.points_row[target] else None


def _decimal_mark(sheet: Sheet, target: int) -> str | None:
    maximums = filter(None, (_maximum_cell(sheet, row, target) for row in sheet.people))
    others = [c for c in range(len(sheet.header.cells)) if c not in (*sheet.id_columns, *sheet.name_columns)]
    return decimal_mark(
        chain(
            (row[column] for row, column in maximums),
            (row[target] for row in sheet.people),
            (row[column] for row in filter(None, [sheet.points_row, *sheet.people]) for column in others),
        )
    )


def _maximum(sheet: Sheet, row: Row, target: int, mark: str | None) -> float | None:
    if not (cell := _maximum_cell(sheet, row, target)):
        return None
    row, column = cell
    maximum = number(row[column], mark)
    if maximum is None or maximum <= 0:
        raise KitError(
            printable(
                f"Line {row.line} of {sheet.path} gives '{row[column]}' as the maximum for '{sheet.header[target]}', "
                "and grades cannot be scaled to that. Set the assignment's points in the LMS and download the sheet "
                "again, or write the maximum as a plain number above 0, such as 100."
            )
        )
    return maximum


def _scale(total: float, max_total: float, maximum: float | None, filled: Filled) -> float:
    ours = format_number(max_total, decimals=2)
    if maximum is None:
        note = f"The sheet states no maximum, so the grades are out of {ours}."
    elif max_total <= 0:
        raise KitError("The assignment is worth no points, so there is nothing to scale. Set them in grading.toml.")
    else:
        total = total / max_total * maximum
        note = "" if maximum == max_total else f"Scaled from {ours} points to {format_number(maximum, decimals=2)}."
    if note and note not in filled.scaling:
        filled.scaling.append(note)
    return float(Decimal(f"{total:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def _doubts(sheet: Sheet, row: Row, grade: GradeRow, value: float, maximum: float | None) -> list[str]:
    doubts = []
    # An initial is part of almost any name.
    ours, theirs = ([w for w in tokens(name) if len(w.encode()) > 1] for name in (grade.name, sheet.name(row)))
    is_alike = any(word in "".join(theirs) for word in ours) or any(word in "".join(ours) for word in theirs)
    if ours and theirs and not is_alike and grade.name != grade.student and not grade.record.get("team"):
        doubts.append(f"the id matches, but the work was handed in as '{grade.name}'")
    if sheet.lms == "moodle":
        if maximum is not None and not 0 <= value <= maximum:
            doubts.append(f"Moodle will skip {value:g}, which is not between 0 and the maximum")
        locks = titled(sheet.header, ["grade can be changed", "評点変更可"])
        if any(folded(row[column]) in ("no", "いいえ") for column in locks):
            doubts.append("the grade is locked or overridden in Moodle, which will skip it")
    return doubts


def _not_in_sheet(rows: Sequence[GradeRow], matched: set[str]) -> list[str]:
    absent = [grade for grade in rows if grade.student not in matched]
    lines = [f"{_who(grade.student, grade.name)}: {grade.status}" for grade in absent if grade.status != "missing"]
    # One line, as with Moodle these include every participant number of the other assignments.
    if missing := [grade.student for grade in absent if grade.status == "missing"]:
        lines.append(f"with nothing handed in: {', '.join(missing)}")
    return lines


def _upload_warnings(sheet: Sheet) -> list[str]:
    warnings = []
    if sheet.lms and sheet.header.line > 1:
        warnings.append(f"The header is on line {sheet.header.line}; the LMS expects it first. Delete the lines above.")
    if sheet.lms and sheet.file.encoding != "utf-8":
        warnings.append(f"The copy is in {sheet.file.encoding.upper()}, like the sheet; the LMS expects UTF-8.")
    return warnings


def _who(student: str, name: str) -> str:
    return f"{student} ({name})" if name and name != student else student
