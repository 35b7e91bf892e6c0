"""Which kind of sheet it is, and where its header, people, ids and names are."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import KitError
from autograder.lms.cells import folded, number, student_key, tokens
from autograder.lms.filenames import Lms
from autograder.lms.table import SEPARATORS, Row, SheetFile, read_sheet_file

# The LMS's own id comes first: it wins when another column matches as many students.
_IDS = (
    *(
        "id",
        "identifier",
        "識別子",
        "canvas user id",
        "student id",
        "user id",
        "sis user id",
        "sis login id",
        "id number",
    ),
    *("idナンバー", "学籍番号", "学生番号", "username", "ユーザ名", "email address", "email", "メールアドレス"),
)
_NAMES = (
    *("student", "student name", "name", "full name", "lastname", "firstname", "last name", "first name", "surname"),
    *("フルネーム", "氏名", "名前", "姓", "名", "学生", "受講者", "受講生", "vollständiger name", "nom complet"),
)
_MAXIMUMS = ("maximum grade", "最大評点", "最大評定", "bestwertung", "note maximale", "calificación máxima")
_POINTS_ROWS = ("points possible", "配点", "満点")
_PARTICIPANT = re.compile(r"([^\W\d_][^\d@]+)([0-9]+)")
_PARTICIPANT_WORDS = ("participant", "参加者", "teilnehmer")
CANVAS_TITLE = re.compile(r"(.*?)\s*\(([0-9]+)\)", re.DOTALL)


@dataclass(frozen=True)
class Sheet:
    path: Path
    file: SheetFile
    separator: str
    lms: Lms | None
    header: Row
    people: list[Row]
    points_row: Row | None  # Canvas states the maximum in a row,
    maximum_column: int | None  # Moodle in a column
    id_columns: list[int]
    name_columns: list[int]

    def key(self, row: Row, column: int) -> str:
        match = _PARTICIPANT.fullmatch(folded(row[column]))
        is_participant = self.lms == "moodle" and column == self.id_columns[0]
        return student_key(match[2] if match and is_participant else row[column])

    def name(self, row: Row) -> str:
        return " ".join(filter(None, (row[column] for column in self.name_columns)))


def read_sheet(path: Path) -> Sheet:
    file = read_sheet_file(path)
    separator, header, body = _split(path, file)
    for row in body:
        if any(row.cells[len(header.cells) :]):
            raise KitError(
                f"Line {row.line} of {path} has more cells than the header, so its columns may have shifted. "
                "Put quotes around the cell that holds a separator, or download the sheet again."
            )
    body = [row for row in body if row.cells != header.cells]
    id_columns, name_columns = titled(header, _IDS), titled(header, _NAMES)
    maximum_column = next(iter(titled(header, _MAXIMUMS)), None)

    lms: Lms | None = None
    has_canvas_titles = titled(header, ["sis login id"]) or any(map(CANVAS_TITLE.fullmatch, map(folded, header.cells)))
    if id_columns and has_canvas_titles and maximum_column is None:
        lms = "canvas"
    elif (participants := _participant_column(header, body)) is not None:
        numbered = [row for row in body if _PARTICIPANT.fullmatch(folded(row[participants]))]
        maximum_column = _constant_column(header, numbered) if maximum_column is None else maximum_column
        is_named = folded(numbered[0][participants]).startswith(_PARTICIPANT_WORDS)
        if is_named or titled(header, _MAXIMUMS) or (maximum_column is not None and header.filled >= 6):
            lms, id_columns = "moodle", list(dict.fromkeys([participants, *id_columns]))
        elif id_columns or titled(header, ["student"]):
            maximum_column = None
        else:
            raise KitError(
                f"{path} has no title that marks a column of student ids, and no column with the same maximum grade "
                "in every row. If it is a Moodle worksheet, download it again, in English if this message recurs."
            )
    if not id_columns:  # a sheet of the instructor's own, or the kit's CSV
        id_columns = titled(header, ["student"])
        name_columns = [column for column in name_columns if column not in id_columns]
    if lms == "moodle" and not name_columns and id_columns[0] + 3 < (maximum_column or 0):
        # In every language the name follows the participant, unless anonymous marking leaves it out.
        name_columns = [column for column in [id_columns[0] + 1] if column not in id_columns]
    if not id_columns:
        raise _no_header(path)

    points_row = _points_row(path, body, id_columns, lms)
    people = [row for row in body if row is not points_row and any(tokens(row[column]) for column in id_columns)]
    if lms == "moodle":  # not a row of totals or a remark below the table
        people = [row for row in people if any(map(str.isdigit, row[id_columns[0]]))]
    if not people:
        raise KitError(f"{path} lists no students. Download it again with no filter set.")
    return Sheet(path, file, separator, lms, header, people, points_row, maximum_column, id_columns, name_columns)


def titled(header: Row, titles: Collection[str]) -> list[int]:
    """The columns that have one of the titles, in the titles' order."""
    found = [folded(cell.replace("_", " ")) for cell in header.cells]
    return [column for title in titles for column, cell in enumerate(found) if cell == title]


def _split(path: Path, file: SheetFile) -> tuple[str, Row, list[Row]]:
    """Try each separator: counting them misleads where names hold commas or a title stands above the header."""
    readings, faults = [], {}
    for separator in SEPARATORS:
        try:
            rows = file.rows(separator)
        except ValueError as error:
            faults[separator] = error
            continue
        if (index := _header_index(rows)) is not None:
            readings.append((separator, rows[index], rows[index + 1 :]))
    if readings:
        return max(readings, key=lambda reading: reading[1].filled)
    if fault := faults.get(max(SEPARATORS, key=file.text.count)):
        raise KitError(f"{path} is damaged or cut off: {fault}. Mend that line, or download the sheet again.")
    raise _no_header(path)


def _header_index(rows: list[Row]) -> int | None:
    top = range(min(len(rows), 50))
    least = min(2, max((rows[index].filled for index in top), default=0))  # a roster may be ids alone
    for titles in (_IDS, ["student"]):
        if found := [index for index in top if rows[index].filled >= least and titled(rows[index], titles)]:
            return max(found, key=lambda index: rows[index].filled)
    # Moodle in a language not listed: the header stands above the first participant.
    for index in top[1:]:
        first = next(filter(None, rows[index].cells))
        above = max(top[:index], key=lambda index: rows[index].filled)
        if rows[above].filled >= rows[index].filled > 2 and _PARTICIPANT.fullmatch(folded(first)):
            return above
    return None


def _no_header(path: Path) -> KitError:
    return KitError(
        f"Found no header with a column of student ids (such as 'ID' or 'Identifier') in {path}. Give Canvas's "
        "gradebook export or Moodle's grading worksheet, as CSV separated by commas, semicolons or tabs."
    )


def _participant_column(header: Row, body: list[Row]) -> int | None:
    """The column of Moodle's 'Participant 123': the first, unless a title says otherwise."""
    first = next(column for column, cell in enumerate(header.cells) if cell)
    for column in titled(header, _IDS[:3]) or [first]:
        matches = [_PARTICIPANT.fullmatch(folded(row[column])) for row in body if row[column] and row.filled > 1]
        prefixes = [match[1].strip() for match in matches if match]
        if len(set(prefixes)) == 1 and 2 * len(prefixes) >= len(matches):
            return column
    return None


def _constant_column(header: Row, people: list[Row]) -> int | None:
    """In any language, Moodle's maximum is the same number in every row, right after the grade."""
    found = [
        column
        for column in range(2, len(header.cells))
        if len({number(row[column], ".") for row in people}) == 1
        and number(people[0][column], ".") is not None
        and all(not row[column - 1] or number(row[column - 1], ".") is not None for row in people)
    ]
    return found[0] if len(found) == 1 else None


def _points_row(path: Path, body: list[Row], id_columns: list[int], lms: Lms | None) -> Row | None:
    rows = [row for row in body if any(folded(cell) in _POINTS_ROWS for cell in row.cells[:4])]
    if not rows and lms == "canvas":  # translated: the labelled row of numbers above the students
        for row in body:
            if any(row[column] for column in id_columns):
                break
            if row[0] and any(number(cell, ".") is not None for cell in row.cells):
                rows.append(row)
    if len({tuple(row.cells) for row in rows}) > 1:
        raise KitError(f"Lines {rows[0].line} and {rows[-1].line} of {path} both state points possible. Remove one.")
    return rows[0] if rows else None
