"""Slip days are used up by themselves, in the order of the class's due dates."""

from datetime import timedelta
from functools import cached_property
from itertools import takewhile
from typing import Any

from nbgrader import api
from sqlalchemy import select

from autograder.course.folder import Course
from autograder.gradebook.due_dates import DueDates
from autograder.gradebook.memory import Memory
from autograder.gradebook.student_grade import gradebook_id
from autograder.gradebook.submission import kept_submission


class SlipDays:
    def __init__(self, course: Course, assignment: str, session: Any) -> None:
        self._course, self._assignment, self._session = course, assignment, session

    def available(self, student: str) -> int:
        """For this assignment, after those that were due before it."""
        left = self._course.settings.late.slip_days
        for dates, extensions in self._earlier if left else ():
            submission = kept_submission(self._course, student, dates.assignment)
            late = dates.lateness(submission, extensions.get(gradebook_id(student)))
            left -= late.after_slip_days(left, self._course.settings).slip_days
        return left

    @cached_property
    def _earlier(self) -> list[tuple[DueDates, dict[str, timedelta | None]]]:
        settings, session = self._course.settings, self._session
        stored = dict(session.execute(select(api.Assignment.name, api.Assignment.duedate)).all())
        dates = {
            name: DueDates.read(settings, name, stored.get(name), Memory(session, name)) for name in self._course.taught
        }
        due = {name: moment for name in dates if (moment := dates[name].of_class)}
        names = sorted(due, key=due.__getitem__)
        earlier = takewhile(lambda name: name != self._assignment, names)
        return [(dates[name], self._extensions(dates[name])) for name in earlier]

    def _extensions(self, dates: DueDates) -> dict[str, timedelta | None]:
        handed = api.SubmittedAssignment
        query = select(handed.id, handed.student_id, handed.extension).join(api.Assignment)
        rows = self._session.execute(query.where(api.Assignment.name == dates.assignment))
        return {row.student_id: dates.entered_extension(row) for row in rows}
