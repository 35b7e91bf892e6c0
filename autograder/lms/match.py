"""Which row of a sheet takes whose grade. Names are not unique, so they never make a match."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.gradebook.person import Person
from autograder.lms import teams
from autograder.lms.cells import student_key
from autograder.lms.grades import GradeRow
from autograder.lms.layout import Sheet
from autograder.lms.people import identify
from autograder.lms.table import Row


@dataclass
class Matches:
    by: str = "the roster"
    grades: dict[Row, GradeRow] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def match(sheet: Sheet, grades: Sequence[GradeRow], roster: Collection[Person], assignment: str) -> Matches:
    step = f"Run `attnkit merge {assignment} --sheet {sheet.path}`, grade, and export again."
    of_teams = [grade for grade in grades if _may_be_a_team(sheet, grade)]
    people = [grade for grade in grades if grade not in of_teams]
    lasting = [grade for grade in people if sheet.lms and "lms_id" in grade.record]
    if lasting:
        lasting += [grade for grade in people if grade.status == "missing"]
    matches = _by_column(sheet, [grade for grade in people if grade not in lasting])
    if not lasting and not matches.grades:
        lasting = [grade for grade in people if "lms_id" in grade.record or grade.record.get("lms") is None]
    if lasting and roster:
        for row, grade in _by_roster(sheet, lasting, roster).items():
            matches.grades.setdefault(row, grade)
    handed_in = [grade for grade in grades if grade.status != "missing"]
    if not any(grade in handed_in or not handed_in for grade in matches.grades.values()):
        if of_teams:
            raise KitError(f"The work was handed in by teams, and collected without the worksheet. {step}")
        raise _nobody_matches(sheet, grades)
    matches.warnings = [
        f"{grade.student} ({grade.name}) is a team, so nobody has its grade. {step}" for grade in of_teams
    ]
    return matches


def _may_be_a_team(sheet: Sheet, grade: GradeRow) -> bool:
    if sheet.lms != "moodle" or grade.record.get("lms") != "moodle" or "lms_id" in grade.record:
        return False
    name = str(grade.record.get("name") or "")
    is_unsure = teams.has_teams(sheet) and not (name and teams.participant(sheet, grade.student, name))
    return is_unsure or bool(teams.members(sheet, name))


def _by_roster(sheet: Sheet, grades: Sequence[GradeRow], roster: Collection[Person]) -> dict[Row, GradeRow]:
    by_id = {grade.student: grade for grade in grades}
    found = {row: by_id[person.id] for row, person in identify(sheet, roster).items() if person.id in by_id}
    for row, grade in found.items():
        number = None if grade.record.get("team") else grade.record.get("lms_id")
        if sheet.lms == grade.record.get("lms") == "moodle" and number not in (
            None,
            sheet.key(row, sheet.id_columns[0]),
        ):
            raise KitError(
                printable(
                    f"{sheet.path} is another assignment's worksheet: {grade.student} handed in as participant "
                    f"{number}, and is '{row[sheet.id_columns[0]]}' on line {row.line}. Download this assignment's."
                )
            )
    return found


def _by_column(sheet: Sheet, rows: Sequence[GradeRow]) -> Matches:
    """By the one column of ids that knows most of those who handed in."""
    grades = defaultdict(list)
    for grade in rows:
        grades[student_key(grade.student)].append(grade)
    handed_in = {student_key(grade.student) for grade in rows if grade.status != "missing"} or set(grades)
    known = {column: {sheet.key(row, column) for row in sheet.people} & handed_in for column in sheet.id_columns}
    column = max(known, key=lambda column: len(known[column]))
    if not known[column]:
        return Matches()

    matches = {}
    seen: dict[str, Row] = {}
    for row in sheet.people:
        key = sheet.key(row, column)
        if key not in grades:
            continue
        if len(grades[key]) > 1:
            students = " and ".join(grade.student for grade in grades[key])
            raise KitError(printable(f"Line {row.line} of {sheet.path} fits the students {students}. Rename one."))
        if seen.setdefault(key, row) is not row:
            lines = f"Lines {seen[key].line} and {row.line} of {sheet.path}"
            raise KitError(printable(f"{lines} have the same id, {row[column]}. Remove or correct one of them."))
        matches[row] = grades[key][0]
    return Matches(f"'{sheet.header[column]}'", matches)


def _nobody_matches(sheet: Sheet, rows: Sequence[GradeRow]) -> KitError:
    if not rows:
        return KitError("There are no grades to fill in. Collect and grade the assignment first.")
    column = sheet.id_columns[0]
    ours = next((grade for grade in rows if grade.status != "missing"), rows[0])
    return KitError(
        printable(
            f"Nobody who handed in matches a row of {sheet.path}: its column '{sheet.header[column]}' has ids like "
            f"'{sheet.people[0][column]}', and the course has ids like '{ours.student}'. Give this course's Canvas "
            "gradebook, or this very assignment's Moodle grading worksheet: Moodle numbers its participants anew "
            "for each assignment."
        )
    )
