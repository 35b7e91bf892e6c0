"""Which column of a sheet takes the grades."""

import re

from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.lms.cells import folded, tokens
from autograder.lms.layout import CANVAS_TITLE, Sheet, titled

_MOODLE_GRADES = ("grade", "評点", "評定", "成績", "bewertung", "note", "calificación")
_MOODLE_SCALES = ("scale", "評価尺度", "尺度")
_CANVAS_FIXED = re.compile(r"^(section|integration id|root account)$|(current|final|override) (score|points|grade)")
_FILLERS = {"assignment", "homework", "hw", "lab", "課題", "宿題", "演習", "第", "回", "real", "実データ"}


def find_column(sheet: Sheet, assignment: str, wanted: str | None) -> int:
    if sheet.lms == "moodle" and sheet.maximum_column is None and titled(sheet.header, _MOODLE_SCALES):
        raise KitError(
            f"In {sheet.path} the assignment is graded on a scale, which takes no points. "
            "Set its grade type to 'Point' in Moodle and download the worksheet again."
        )
    titles = {column: title for column, title in enumerate(sheet.header.cells) if title and _is_open(sheet, column)}
    if wanted is not None:
        found = [column for column, title in titles.items() if title == wanted.strip()]
        found = found or [column for column, title in titles.items() if folded(wanted) in _spellings(title)]
    elif sheet.lms == "moodle":
        named = [] if titled(sheet.header, _MOODLE_GRADES) else _named_after(assignment, titles)
        found = named or _moodle_grade(sheet)
    else:
        found = _named_after(assignment, titles)
    if len(found) == 1:
        return found[0]

    subject = f"'{wanted}'" if wanted is not None else f"the grades of {assignment}"
    choices = ", ".join(f"'{sheet.header[column]}'" for column in found or titles) or "(none)"
    if len({sheet.header[column] for column in found}) == 1:
        problem = f"has {len(found)} columns titled '{sheet.header[found[0]]}'. Remove all but one."
    elif found:
        problem = f"has {len(found)} columns that could be {subject}. Choose with --column: {choices}."
    else:
        problem = f"has no column for {subject}. Choose with --column one of those that take grades: {choices}."
    raise KitError(printable(f"{sheet.path} {problem}"))


def _is_open(sheet: Sheet, column: int) -> bool:
    if column in (*sheet.id_columns, *sheet.name_columns, sheet.maximum_column):
        return False
    title = folded(sheet.header[column])
    if sheet.lms != "canvas" or CANVAS_TITLE.fullmatch(title):
        return True
    is_read_only = sheet.points_row is not None and folded(sheet.points_row[column]).startswith("(")
    return not is_read_only and not _CANVAS_FIXED.search(title)


def _spellings(title: str) -> set[str]:
    """The whole title, and for Canvas also its name or its id alone."""
    match = CANVAS_TITLE.fullmatch(folded(title))
    return {folded(title), *(match.groups() if match else ())}


def _moodle_grade(sheet: Sheet) -> list[int]:
    found = titled(sheet.header, _MOODLE_GRADES)
    if sheet.maximum_column is None:
        return found
    before = sheet.maximum_column - 1
    if found:
        # "Note" is French for the grade, but also a column that an instructor adds.
        is_repeated = len({folded(sheet.header[column]) for column in found}) < len(found)
        return [before] if before in found and not is_repeated else found
    # An unknown title is taken only where the column is, as in every worksheet, empty or numbers.
    return [before] if all(re.fullmatch(r"[0-9.,]*", row[before]) for row in sheet.people) else []


def _named_after(assignment: str, titles: dict[int, str]) -> list[int]:
    """'01_self_attention', or else 'Week 2: 01_self_attention', 'HW 1: Self-Attention' or 'Self attention'."""
    wanted = tokens(assignment)
    topic = wanted[1:] if len(wanted) > 1 and wanted[0].isdigit() else wanted
    exact, close = [], []
    for column, title in titles.items():
        match = CANVAS_TITLE.fullmatch(folded(title))
        name = match[1] if match else folded(title)
        if tokens(name) == wanted:
            exact.append(column)
        elif name.endswith((f" {folded(assignment)}", f":{folded(assignment)}")) or [
            word for word in tokens(name) if word not in _FILLERS
        ] in (wanted, topic):
            close.append(column)
    return exact or close
