"""The people of a course, in nbgrader's own student table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from nbgrader import api

from autograder.course.folder import Course
from autograder.gradebook.configuration import course_directory
from autograder.gradebook.database import explaining_database_errors, is_absent, lost_gradebook, open_gradebook
from autograder.gradebook.person import Person


@contextmanager
def transaction(course: Course) -> Iterator[Any]:
    directory = course_directory(course)
    if is_absent(directory) and (graded := [name for name in course.lessons if course.has_results(name)]):
        raise lost_gradebook(directory, graded[0])
    with open_gradebook(directory) as gradebook, explaining_database_errors():
        yield gradebook.db
        gradebook.db.commit()


def read_roster(course: Course) -> list[Person]:
    if is_absent(course_directory(course)):
        return []
    with transaction(course) as session:
        rows = session.query(api.Student).all()
        return [Person(row.id, row.last_name, row.first_name, row.email, row.lms_user_id) for row in rows]


def enrol(course: Course, people: Iterable[Person], *, overwrite: bool) -> None:
    """Nobody is removed, and nothing that is known becomes blank."""
    with transaction(course) as session:
        rows = {row.id: row for row in session.query(api.Student)}
        for person in people:
            row = rows.get(person.id) or api.Student(id=person.id)
            details = asdict(person)
            has_name = bool(row.last_name or row.first_name)
            if (person.last_name or person.first_name) and (overwrite or not has_name):
                row.last_name, row.first_name = person.last_name or "", person.first_name or ""
            for key in ("email", "lms_user_id"):
                if details[key] and (overwrite or not getattr(row, key)):
                    setattr(row, key, details[key])
            session.add(row)
