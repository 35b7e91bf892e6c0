"""What every way of running a student's code has in common."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from autograder.engine.execute.outcome import Place
from autograder.engine.model.enums import TextEnum
from autograder.engine.model.rules import Limits
from autograder.engine.notebook.program import Slice
from autograder.engine.notebook.self_contained import is_self_contained

R = TypeVar("R", covariant=True)
T = TypeVar("T")
E = TypeVar("E", bound="Executor")

StandIns = list[tuple[str, Slice]]
"""Functions loaded before the student's code, each in a namespace of its own, in this order."""


@dataclass(frozen=True)
class Code:
    """All that is loaded to call one function of a notebook."""

    name: str
    slice: Slice
    stand_ins: StandIns
    replaced: list[str]
    """The stand-ins that the student's code sees. The others only serve these."""
    exercises: list[str]
    files: Mapping[str, bytes] = field(default_factory=dict)
    """By path from the notebook's folder. Another assignment's lie next door: `../01_self_attention/utils.py`."""
    folders: Mapping[str, str] = field(default_factory=dict)
    """Of the stand-ins that come from a notebook next door."""
    extended: tuple[str, ...] = ()
    """Stand-ins that the student's code finds at its start, and replaces with its own: `old = attention`."""
    has_libraries: bool = True
    """Otherwise their imports fail, as on a machine without them."""

    @property
    def is_self_contained(self) -> bool:
        """Then it does in a shared process what it would do in a new one, and leaves that as good as new."""
        slices = [self.slice, *(code for _, code in self.stand_ins)]
        return not self.files and all(map(is_self_contained, slices))


class Limit(TextEnum):
    """Why a run was stopped."""

    TIME = "time"
    MEMORY = "memory"
    OUTPUT = "output"
    RESULT = "result"
    FILES = "files"
    EXIT = "exit"
    CRASH = "crash"


class Stopped(Exception):
    """The code ended without a reply."""

    def __init__(self, reason: Limit, place: Place | None = None, statement: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.place = reason, place
        self.statement = statement
        """The top-level statement that was running, if the function had not been called yet."""


class Host(Protocol):
    """The executor, as a task sees it while it runs beside the student's code."""

    limits: Limits
    watchdog: Callable[[], bool] | None
    """Where no timer can stop a loop, the code is compiled to call this on every pass."""

    def announce(self, statement: int | None) -> None:
        """A top-level statement begins. After None, the function's own time starts."""

    def allow(self, seconds: float) -> None:
        """Start the clock again."""


class Task(Protocol[R]):
    @property
    def code(self) -> Code: ...

    def perform(self, host: Host) -> dict[str, Any]:
        """Beside the student's code. The reply is JSON data."""

    def read(self, reply: dict[str, Any]) -> R:
        """Beside the grade. The student's code may have written the reply, so every field is coerced."""


class Executor(ABC):
    is_for_grading = True
    """False where the code shares a process with the expected values."""

    @abstractmethod
    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        """Have the task performed within the limits, or raise `Stopped`."""

    def run(self, task: Task[T]) -> T:
        reply = self.reply_to(task)
        with _reading_reply():
            return task.read(reply)

    @contextlib.contextmanager
    def sharing(self) -> Iterator[None]:
        """The tasks within may use one process, which saves most of their cost. They must be one student's."""
        yield

    def prepare(self) -> None:  # noqa: B027
        """Begin what the first task would have to wait for, and return at once."""

    def close(self) -> None:  # noqa: B027  (most executors hold nothing)
        pass

    def __enter__(self: E) -> E:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


@contextlib.contextmanager
def _reading_reply() -> Iterator[None]:
    try:
        yield
    except MALFORMED as error:
        raise Stopped(Limit.CRASH) from error
