"""The form in which each detector reports."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.engine.execute.outcome import Place
from autograder.engine.words import Message


@dataclass
class Clue:
    """A finding before it is put into a language and cut to what the course reveals."""

    kind: str
    id: str
    place: Place | None
    message: Message
    details: Sequence[Message] = ()
    fix: Message | None = None
    is_secret: bool = True
    """False where the student's own run would say as much, so that even a course that gives only hints says it."""
    is_only_fault: bool = False
    """It is proved that this cause alone accounts for every failing case."""
    is_blocking: bool = False
    """It spoils every call, so the student can see nothing else before it is mended."""
    also: Sequence[Place] = ()
    """Its further lines."""
    shapes: Sequence[tuple[Place, str]] = ()
    """To show beside the code."""

    def mark(self, places: Sequence[Place]) -> None:
        if places:
            self.place, *self.also = places

    def mark_span(self, places: Sequence[Place]) -> None:
        """One of these is probably at fault, and it is not known which. The likeliest comes first."""
        self.mark(places)
        if len({*places}) > 1:
            self.details = [*self.details, Message("detail.somewhere")]


def cause(key: str, place: Place | None, /, *, is_secret: bool = True, **facts: object) -> Clue:
    return Clue("cause", key, place, Message(key, facts), is_secret=is_secret)


def symptom(key: str, place: Place | None = None, /, **facts: object) -> Clue:
    return Clue("symptom", key, place, Message(key, facts), is_secret=False)
