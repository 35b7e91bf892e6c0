"""The arithmetic of a term: weights, dropping the lowest, and when there is no total."""

import statistics
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from autograder.course.settings import TotalsTable
from autograder.gradebook.student_grade import GradeStatus

ScoreStatus = GradeStatus | Literal["unconfirmed", "not_due"]
TotalStatus = ScoreStatus | Literal["complete", "so_far"]

WAITING: tuple[ScoreStatus, ...] = ("ungraded", "unreadable", "unmarked", "unconfirmed")
"""For a person, in the order in which that person would see to them."""
RECENT = 2
"""How many assignments say whether someone is falling behind."""


@dataclass(frozen=True)
class TermAssignment:
    name: str
    max_score: float
    weight: float
    due: datetime | None = None


@dataclass(frozen=True)
class Score:
    """One person's, on one assignment."""

    assignment: TermAssignment
    status: ScoreStatus
    points: float | None = None
    """After the late penalty. Only graded work has them."""
    is_late: bool = False

    @property
    def percent(self) -> float | None:
        """What it counts as. None while that is not known."""
        if self.status == "missing":
            return 0.0
        if self.points is None or not self.assignment.max_score:
            return None
        return 100 * self.points / self.assignment.max_score


@dataclass
class StudentTotal:
    student: str
    name: str
    scores: list[Score]
    """In the term's order."""
    policy: TotalsTable
    has_more_to_come: bool = False
    """The course has assignments that nobody has handed in."""

    @property
    def _weighted(self) -> list[Score]:
        return [score for score in self.scores if score.assignment.weight]

    @cached_property
    def _known(self) -> dict[TermAssignment, float]:
        return {score.assignment: score.percent for score in self._weighted if score.percent is not None}

    @property
    def waiting(self) -> list[Score]:
        return [score for score in self._weighted if score.status in WAITING]

    @property
    def missing(self) -> int:
        return sum(score.status == "missing" for score in self._weighted)

    @property
    def status(self) -> TotalStatus:
        statuses = {score.status for score in self._weighted}
        for status in WAITING:
            if status in statuses:
                return status
        if not self._known:
            return "not_due"
        return "so_far" if self.has_more_to_come or "not_due" in statuses else "complete"

    @cached_property
    def dropped(self) -> list[TermAssignment]:
        """Of equal scores the heavier goes, which is better for the student. One always stays."""
        if self.waiting:
            return []
        ranked = sorted(self._known, key=lambda assignment: (round(self._known[assignment], 6), -assignment.weight))
        return ranked[:-1][: self.policy.drop_lowest]

    @property
    def percent(self) -> float | None:
        if self.waiting or not self._known:
            return None
        kept = [assignment for assignment in self._known if assignment not in self.dropped]
        return round(statistics.fmean([self._known[one] for one in kept], [one.weight for one in kept]), 2)

    @property
    def recent_percent(self) -> float | None:
        recent = list(self._known.values())[-RECENT:]
        return round(statistics.fmean(recent), 1) if recent else None

    @property
    def is_behind(self) -> bool:
        return self.recent_percent is not None and self.recent_percent < self.policy.behind_percent
