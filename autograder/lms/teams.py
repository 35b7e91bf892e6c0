"""Teams in a sheet. In Moodle's download, a team's folder looks like a participant's, and may have the same number."""

from autograder.lms.cells import student_key, tokens
from autograder.lms.layout import Sheet, titled
from autograder.lms.table import Row

_TEAMS = ("group", "group name", "team", "グループ", "チーム", "gruppe", "groupe", "grupo")


def has_teams(sheet: Sheet) -> bool:
    return bool(titled(sheet.header, _TEAMS))


def team_of(sheet: Sheet, row: Row) -> str | None:
    return next((row[column] for column in titled(sheet.header, _TEAMS)), None)


def members(sheet: Sheet, name: str) -> list[Row]:
    """Of the team that has this name in the download, where Moodle has left out some punctuation."""
    others = [c for c in range(len(sheet.header.cells)) if c not in (*sheet.id_columns, *sheet.name_columns)]
    for column in titled(sheet.header, _TEAMS) or others:
        exact = [row for row in sheet.people if name and row[column] == name]
        alike = [row for row in sheet.people if name and _letters(row[column]) == _letters(name) != ""]
        if exact or len({row[column] for row in alike}) == 1:
            return exact or alike
    return []


def participant(sheet: Sheet, number: str, name: str) -> Row | None:
    """The row with this number, unless it has another name. Older Moodles write the team's name in front."""
    row = next((row for row in sheet.people if sheet.key(row, sheet.id_columns[0]) == student_key(number)), None)
    return row if row and (not name or all(word in _letters(name) for word in tokens(sheet.name(row)))) else None


def _letters(text: str) -> str:
    return "".join(tokens(text))
