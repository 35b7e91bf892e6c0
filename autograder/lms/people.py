"""Who the rows of a sheet are, under ids that last the term."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.gradebook.person import Person
from autograder.gradebook.student_grade import gradebook_id
from autograder.lms.cells import folded, student_key
from autograder.lms.layout import Sheet, titled
from autograder.lms.safe_names import safe_name
from autograder.lms.table import Row

_NUMBERS = ("id number", "idナンバー", "学籍番号", "学生番号", "student id", "sis user id")
_LOGINS = ("username", "ユーザ名", "sis login id")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+e\+[0-9]+")
_LONGEST = 128  # nbgrader's columns


def identify(sheet: Sheet, roster: Collection[Person]) -> dict[Row, Person]:
    """Somebody who is on the roster keeps that id. Names are not unique, so they never decide.

    A Moodle participant with no ID number, email address or user name is left out.
    """
    rows = list({tuple(row.cells): row for row in sheet.people if not _is_test_student(sheet, row)}.values())
    email = _email_column(sheet)
    first = sheet.id_columns[0]
    columns = [*titled(sheet.header, _NUMBERS), *email, *titled(sheet.header, _LOGINS)]
    columns = columns if sheet.lms else list(dict.fromkeys([first, *columns]))
    counts = Counter((column, student_key(row[column])) for row in rows for column in columns)
    known = {student_key(person.email): person.id for person in roster if person.email}
    known |= {student_key(person.id): person.id for person in roster}
    canvas_users = {student_key(person.lms_user_id): person.id for person in roster if person.lms_user_id}
    canvas_column = [first] if sheet.lms == "canvas" else titled(sheet.header, ["lms user id", "canvas user id"])

    people: dict[Row, Person] = {}
    lines: dict[str, int] = {}
    for row in rows:
        stated = [column for column in columns if row[column]]
        # A value that several rows share, such as a placeholder, identifies nobody.
        own = [column for column in stated if counts[column, student_key(row[column])] == 1]
        usable = own if sheet.lms else list(dict.fromkeys([*stated[:1], *own]))
        names = [_id(sheet, row, column) for column in usable or stated]
        canvas_id = next((student_key(row[column]) for column in canvas_column if row[column]), None)
        candidates = [canvas_users.get(canvas_id or ""), *(known.get(student_key(name)) for name in names)]
        if not (id := next(filter(None, [*candidates, canvas_id if sheet.lms else None, *names]), None)):
            continue
        if lines.setdefault(student_key(id), row.line) != row.line:
            raise KitError(
                printable(
                    f"Lines {lines[student_key(id)]} and {row.line} of {sheet.path} would both be the student {id}. "
                    "Correct the id or email address of one, or remove its line."
                )
            )
        address = next((folded(row[column])[:_LONGEST] for column in email if column in own), None)
        people[row] = Person(id, *_name(sheet, row), email=address, lms_user_id=canvas_id)
    return people


def _is_test_student(sheet: Sheet, row: Row) -> bool:
    return sheet.lms == "canvas" and folded(sheet.name(row)) in ("student, test", "test student", "テスト受講生")


def _email_column(sheet: Sheet) -> list[int]:
    """By its title, or in another language by what it holds."""
    return (
        titled(sheet.header, ["email address", "email", "e-mail", "メールアドレス"])
        or [
            column
            for column in range(len(sheet.header.cells))
            if 2 * sum(bool(_EMAIL.fullmatch(row[column])) for row in sheet.people) > len(sheet.people)
        ]
    )[:1]


def _id(sheet: Sheet, row: Row, column: int) -> str:
    text = re.sub(r'^="(.*)"$', r"\1", unicodedata.normalize("NFKC", row[column])).removeprefix("'").strip()
    if _ROUNDED.fullmatch(folded(text)):
        raise KitError(
            printable(
                f"Line {row.line} of {sheet.path} has the id {text}, which a spreadsheet has rounded. "
                "Use the file as it was downloaded, or format that column as text and enter the ids again."
            )
        )
    if student_key(text).isdigit() and not text.isdigit():  # 1,234 or 1234.0
        text = student_key(text)
    return gradebook_id(safe_name(folded(text) if "@" in text else text))


def _name(sheet: Sheet, row: Row) -> tuple[str, str]:
    last = titled(sheet.header, ["last name", "lastname", "surname", "姓"])
    first = titled(sheet.header, ["first name", "firstname", "名"])
    parts = [row[last[0]], row[first[0]]] if last and first else [*sheet.name(row).split(", ", 1), ""]
    # Formgrader puts names into its pages unescaped.
    parts = [re.sub(r"[\0-\x1f]", " ", part) for part in parts]
    safe = [" ".join(printable(part).split()).translate(str.maketrans('<>"', "‹›”"))[:_LONGEST] for part in parts]
    return safe[0], safe[1]
