"""Give a submission's rows, with its marks and comments, to other students."""

from typing import Any

from nbgrader import api
from sqlalchemy import delete, insert, select, update

from autograder.errors import KitError


def move_submission(session: Any, assignment: str, old: str, new: list[str]) -> None:
    """The first of `new` gets the rows themselves, and the others, a team's members, copies."""
    handed = api.SubmittedAssignment.__table__
    assignment_id = session.scalar(select(api.Assignment.id).where(api.Assignment.name == assignment))
    rows = {row["student_id"]: row for row in _rows(session, handed, "assignment_id", assignment_id)}
    if old not in rows:
        return
    if taken := [student for student in new if student in rows and student != old]:
        raise KitError(
            f"The gradebook has {assignment} of both {old} and {taken[0]}, who are the same. Remove the one that "
            "should not count from submitted/ and from the gradebook, and run this again."
        )
    session.execute(update(handed).where(handed.c.id == rows[old]["id"]).values(student_id=new[0]))
    for student in new[1:]:
        copy = _copy(session, handed, rows[old], student_id=student)
        notebooks = api.SubmittedNotebook.__table__
        for notebook in _rows(session, notebooks, "assignment_id", rows[old]["id"]):
            notebook_copy = _copy(session, notebooks, notebook, assignment_id=copy)
            for table in (api.Grade.__table__, api.Comment.__table__):
                for row in _rows(session, table, "notebook_id", notebook["id"]):
                    _copy(session, table, row, notebook_id=notebook_copy)


def remove_if_unused(session: Any, student: str) -> None:
    """For an id that was only a number in a download."""
    handed, students = api.SubmittedAssignment.__table__, api.Student.__table__
    if not _rows(session, handed, "student_id", student):
        is_only_a_number = students.c.email.is_(None) & students.c.last_name.is_(None)
        session.execute(delete(students).where(students.c.id == student, is_only_a_number))


def _rows(session: Any, table: Any, column: str, value: object) -> list[Any]:
    return list(session.execute(select(table).where(table.c[column] == value)).mappings())


def _copy(session: Any, table: Any, row: Any, **changes: str) -> str:
    id: str = api.new_uuid()
    session.execute(insert(table).values({**row, **changes, "id": id}))
    return id
