"""A row of nbgrader's student table, as data that needs no nbgrader."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Person:
    id: str
    last_name: str | None = None
    first_name: str | None = None
    email: str | None = None
    lms_user_id: str | None = None
    """Canvas's. Moodle's downloads hold no such id."""
