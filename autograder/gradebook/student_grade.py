"""A student's grade: the result, the instructor's marks and the late policy together."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from autograder.course.folder import Course
from autograder.engine.model.enums import Status
from autograder.engine.model.released import Item, ReleasedNotebook, check_cell_of
from autograder.engine.model.result import Result
from autograder.engine.notebook.read import clean_source
from autograder.engine.words import Message
from autograder.gradebook.due_dates import DueDates
from autograder.gradebook.late import Lateness, read_timestamp
from autograder.gradebook.submission import kept_submission

GradeStatus = Literal["graded", "unmarked", "unreadable", "ungraded", "missing"]

_UNSAFE_IN_FORMGRADER = re.compile(r'[<>"&%\\\x00-\x1f\ud800-\udfff]')
_MAX_ID_LENGTH = 128


def gradebook_id(student: str) -> str:
    """Formgrader puts an id into its pages unescaped, and a database takes only valid Unicode of some length."""
    safe = _UNSAFE_IN_FORMGRADER.sub("_", student)[:_MAX_ID_LENGTH]
    return student if safe == student else f"{safe[:100]}~{hashlib.sha256(os.fsencode(student)).hexdigest()[:8]}"


@dataclass
class Mark:
    """A row of the gradebook."""

    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    needs_review: bool = False

    @property
    def score(self) -> float | None:
        score = self.auto if self.manual is None else self.manual
        return None if score is None else score + (self.extra or 0)


def _add_up(scores: Iterable[float | None], penalty: float | None = None) -> float:
    return round(sum(score or 0.0 for score in scores) - (penalty or 0), 4)


def _penalty(raw_score: float, percent: float) -> float:
    return round(max(raw_score, 0.0) * percent / 100, 2)


@dataclass
class GradebookEntry:
    """All that the gradebook holds on one submission."""

    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    penalty: float | None = None
    extension: timedelta | None = None
    """One that a person entered."""
    name: str = ""
    late_percent: float | None = None
    """That `penalty` was worked out with."""

    @property
    def is_marked(self) -> bool:
        return any(mark.manual is not None for mark in self.marks.values())

    def last_total(
        self, released: ReleasedNotebook, earlier_scores: Mapping[str, float], present_percent: float
    ) -> float | None:
        """What the last run's scores and lateness came to, with the marks given since. None if that was no total."""
        # An exercise that has been added or dropped since then shows in `earlier_scores`, not in the gradebook.
        automatic = {item.name for item in released.items if item.kind in ("exercise", "test")}
        added = automatic - earlier_scores.keys() if earlier_scores else set()
        items = [item for item in released.items if item.cell in self.marks and item.name not in added]
        marks = [self.marks[item.cell] for item in items]
        for name in earlier_scores.keys() - {item.name for item in released.items}:
            kept = self.marks.get(check_cell_of(name)) or self.marks.get(name, Mark())
            marks.append(Mark(earlier_scores[name], kept.manual, kept.extra))
        was_unread = any(self.marks[item.cell].auto is None for item in items if item.name in automatic)
        was_open = any(mark.needs_review and (was_unread or mark.score is None) for mark in marks)
        if was_open or all(mark.score is None for mark in marks):
            return None
        raw_score = _add_up(mark.score for mark in marks)
        if self.late_percent is not None:
            return _add_up([raw_score], _penalty(raw_score, self.late_percent))
        # Version 1.0.0 kept only the penalty's points, which a later mark makes wrong.
        is_stale = self.penalty and any(mark.manual is not None or mark.extra for mark in marks)
        return _add_up([raw_score], _penalty(raw_score, present_percent) if is_stale else self.penalty)


@dataclass
class StudentGrade:
    student: str
    name: str
    released: ReleasedNotebook
    result: Result | None
    """None when the submission is not graded, or has changed since."""
    entry: GradebookEntry
    late: Lateness = Lateness()
    handed_in: datetime | None = None
    has_submitted: bool = True
    doubts: list[Message] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)
    """Its submission.json."""

    def auto_score(self, item: Item) -> float | None:
        if not self.result or self.result.status != "graded":
            return None
        if item.name in self.result.scored:
            return self.result.scored[item.name].score
        is_blank = item.kind == "written" and not self.result.written.get(item.name)
        return 0.0 if is_blank or not item.points else None  # without a score, extra credit would not count

    def mark(self, item: Item) -> Mark:
        return self.entry.marks.get(item.cell, Mark())

    def score(self, item: Item) -> float | None:
        mark = self.mark(item)
        is_unread = self.result is None or (self.result.status != "graded" and mark.needs_review)
        return None if is_unread else replace(mark, auto=self.auto_score(item)).score

    def verdict(self, item: Item) -> Status | None:
        """The automatic one, unless a manual mark contradicts it: full marks are a pass, and less is none."""
        if not self.result or not (outcome := self.result.scored.get(item.name)):
            return None
        manual = self.mark(item).manual
        if manual is None or manual == outcome.score or not item.points:
            return outcome.status
        return Status.PASSED if manual >= item.points else Status.FAILED

    @property
    def unconfirmed_marks(self) -> list[Item]:
        """Manual marks that were given before the work, or its automatic score, changed."""
        return [
            item for item in self.released.items if self.mark(item).manual is not None and self.mark(item).needs_review
        ]

    @property
    def status(self) -> GradeStatus:
        if self.result is None:
            return "ungraded" if self.has_submitted else "missing"
        is_open = any(self.score(item) is None for item in self.released.items if item.points)
        if self.result.status != "graded":  # unless the instructor has marked all of it by hand
            return "unreadable" if is_open or not self.released.max_score else "graded"
        return "unmarked" if is_open else "graded"

    @property
    def raw_score(self) -> float:
        return _add_up(map(self.score, self.released.items))

    @property
    def penalty(self) -> float:
        return _penalty(self.raw_score, self.late.percent)

    @property
    def score_so_far(self) -> float:
        return _add_up([self.raw_score], self.penalty)

    @property
    def total(self) -> float | None:
        return self.score_so_far if self.status == "graded" else None

    @property
    def needs_a_person(self) -> list[Message]:
        result = self.result or Result("", "")
        notes = result.notes if self.status == "unreadable" else result.doubts
        reasons = [Message(f"person.{self.status}")] if self.status in ("unreadable", "ungraded", "unmarked") else []
        reasons += [Message("person.note", {"note": note}) for note in notes]
        marked = [(item, self.mark(item)) for item in self.released.items if self.mark(item).manual is not None]
        if self.unconfirmed_marks:
            reasons.append(Message("person.resubmitted"))
        if names := [item.name for item, mark in marked if (mark.manual or 0) > item.points]:
            reasons.append(Message("person.above-maximum", {"names": names}))
        return reasons + self.doubts


def student_grade(
    course: Course,
    released: ReleasedNotebook,
    student: str,
    result: Result | None,
    entry: GradebookEntry,
    dates: DueDates,
    slip_days: Callable[[str], int],
) -> StudentGrade:
    assignment = released.assignment
    folder, submission = course.submitted / student / assignment, kept_submission(course, student, assignment)
    record, doubts = submission.record, []
    if isinstance(notes := record.get("notes"), list):  # what `attnkit collect` had to decide
        doubts += [Message("person.note", {"note": clean_source(str(note))}) for note in notes[:10]]
    handed_in = None
    if text := submission.timestamp:
        handed_in = read_timestamp(text, course.settings)
        if not handed_in:
            doubts.append(Message("person.bad-timestamp"))
    if gradebook_id(student) != student:
        doubts.append(Message("person.odd-id"))
    late = dates.lateness(submission, entry.extension)
    if late.days:
        late = late.after_slip_days(slip_days(student), course.settings)
    if handed_in is None and record.get("marked_late") is True and course.settings.late.percent_per_day:
        doubts.append(Message("person.marked-late"))
    name = clean_source(record["name"]) if isinstance(record.get("name"), str) else ""
    return StudentGrade(
        student, entry.name or name, released, result, entry, late, handed_in, folder.is_dir(), doubts, record
    )
