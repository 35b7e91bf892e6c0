"""Due dates and extensions stand in `grading.toml`, in nbgrader's gradebook, or in both.

The kit copies its own into the gradebook, and remembers which those are. What a person entered there is never changed.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from autograder.course.settings import Settings, in_zone
from autograder.gradebook.late import Lateness, lateness, read_timestamp, shown
from autograder.gradebook.memory import Memory
from autograder.gradebook.submission import Submission

_DUE, _EXTENSION = "due", "extension"


@dataclass
class DueDates:
    """All moments are in UTC."""

    settings: Settings
    assignment: str
    entered: datetime | None = None
    """The due date that a person gave the gradebook."""
    copied_extensions: dict[str, float] = field(default_factory=dict)
    """In seconds, by the id of the submission's row."""

    @classmethod
    def read(cls, settings: Settings, assignment: str, stored: datetime | None, memory: Memory) -> "DueDates":
        dates = cls(settings, assignment, copied_extensions=memory.recall(_EXTENSION))
        # Version 1.0.0 copied the date without remembering it.
        copied = memory.recall(_DUE).get("", _text(dates.configured()))
        if stored and _text(stored) != copied:
            dates.entered = stored.replace(tzinfo=UTC)
        return dates

    def configured(self, student: str | None = None) -> datetime | None:
        own = self.settings.of(self.assignment)
        due = own.due if student is None else own.extensions.get(student, own.due)
        return due and in_zone(due, self.settings).astimezone(UTC)

    @property
    def in_gradebook(self) -> datetime | None:
        return self.entered or self.configured()

    @property
    def of_class(self) -> datetime | None:
        return _later(self.entered, self.configured())

    def of_student(self, student: str, extension: timedelta | None) -> datetime | None:
        """`extension` is one that a person entered."""
        due = _later(self.configured(student), self._extended(extension) or self.entered)
        extra = timedelta(hours=self.settings.late.extra_hours.get(student, 0))
        return _later(due, self.of_class + extra) if extra and self.of_class else due

    def lateness(self, submission: Submission, extension: timedelta | None) -> Lateness:
        """Before slip days."""
        due, handed_in = (
            self.of_student(submission.student, extension),
            read_timestamp(submission.timestamp, self.settings),
        )
        is_marked_late = submission.record.get("marked_late") is True
        return lateness(self.settings, due, due != self.of_class, handed_in, is_marked_late)

    def entered_extension(self, row: Any) -> timedelta | None:
        stored: timedelta | None = row.extension
        return stored if stored and stored.total_seconds() != self.copied_extensions.get(row.id) else None

    def copy_due_date(self, assignment: Any, memory: Memory) -> None:
        copied = None if self.entered else self.configured()
        if not self.entered:
            assignment.duedate = copied and copied.replace(tzinfo=None)
        if memory.recall(_DUE) != {"": _text(copied)}:
            memory.remember(_DUE, "", _text(copied))

    def copy_extension(self, student: str, row: Any, memory: Memory) -> timedelta | None:
        """The extension that the submission's row should hold. nbgrader counts it from the gradebook's due date."""
        if entered := self.entered_extension(row):
            return entered
        due = self.of_student(student, None)
        extension = due - self.in_gradebook if due and self.in_gradebook else timedelta()
        if extension.total_seconds() != self.copied_extensions.get(row.id, 0):
            self.copied_extensions[row.id] = extension.total_seconds()
            memory.remember(_EXTENSION, row.id, extension.total_seconds())
        return extension or None

    def disagreements(self, extensions: dict[str, timedelta]) -> list[str]:
        """`extensions` are those that a person entered, by student."""
        pairs = {f"The due date of {self.assignment}": (self.entered, self.configured())}
        for student in sorted(extensions.keys() & self.settings.of(self.assignment).extensions):
            pairs[f"The extension for {student}"] = self._extended(extensions[student]), self.configured(student)
        return [
            f"{what} is {shown(entered, self.settings)} in nbgrader's gradebook and {shown(configured, self.settings)} "
            f"in grading.toml. The later, {shown(max(entered, configured), self.settings)}, counts. Remove one of them."
            for what, (entered, configured) in pairs.items()
            if entered and configured and entered != configured
        ]

    def _extended(self, extension: timedelta | None) -> datetime | None:
        return self.in_gradebook + extension if self.in_gradebook and extension else None


def _later(*moments: datetime | None) -> datetime | None:
    return max(filter(None, moments), default=None)


def _text(moment: datetime | None) -> str:
    return moment.replace(tzinfo=None).isoformat() if moment else ""
