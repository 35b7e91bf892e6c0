"""What is known about a failing answer, and the form in which each layer of diagnosis reports on it."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from autograder.engine.execute.outcome import Error, Place
from autograder.engine.judge import Trial
from autograder.engine.notebook.program import Program, Slice
from autograder.engine.words import Message

_ASIDE = re.compile(r"\s*(def |print\(|import |from |assert |[\"'])")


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


def cause(key: str, place: Place | None, /, *, is_secret: bool = True, **facts: object) -> Clue:
    return Clue("cause", key, place, Message(key, facts), is_secret=is_secret)


def symptom(key: str, place: Place | None = None, /, **facts: object) -> Clue:
    return Clue("symptom", key, place, Message(key, facts), is_secret=False)


@dataclass
class Evidence:
    trial: Trial
    """On the practice cases. Nothing of the hidden ones may reach a message."""
    program: Program
    code: Slice
    others: frozenset[str]
    """The other exercises. The fault is not in them: they passed, or stand-ins took their place."""

    @property
    def name(self) -> str:
        return self.trial.pack.name

    @cached_property
    def function(self) -> tuple[int, ast.FunctionDef] | None:
        cell, statement = self.program.definition(self.name) or (0, None)
        node = ast.parse("\n" * (statement.line - 1) + statement.source).body[0] if statement else None
        return (cell, node) if isinstance(node, ast.FunctionDef) else None

    @cached_property
    def errors(self) -> list[Error]:
        return [
            outcome.error for index in self.trial.failing for outcome in self.trial.outcomes[index] if outcome.error
        ]

    def text_at(self, place: Place | None) -> str:
        lines = (
            self.program.sources[place[0]].split("\n") if place and place[0] in range(len(self.program.sources)) else []
        )
        return lines[place[1] - 1] if place and 0 < place[1] <= len(lines) else ""

    def lines(self) -> Iterator[tuple[Place, str]]:
        """The lines of the answer and then of its helpers, without comments and prints."""
        own = [
            placed
            for placed in self.code.statements
            if placed[1].kind != "import" and not placed[1].binds & self.others
        ]
        for cell, statement in sorted(own, key=lambda placed: self.name not in placed[1].binds):
            without_docstrings = re.sub(r'(?s)("""|\'\'\').*?\1', lambda m: "\n" * m[0].count("\n"), statement.source)
            for offset, line in enumerate(without_docstrings.split("\n")):
                line = line.partition("#")[0]
                if line.strip() and not _ASIDE.match(line):
                    yield (cell, statement.line + offset), line

    def locate(self, patterns: Sequence[str]) -> Place | None:
        lines = list(self.lines())
        for pattern in patterns:
            for place, line in lines:
                if re.search(pattern, line[:500], re.IGNORECASE):
                    return place
        return lines[0][0] if len(lines) == 1 else None

    def last_return(self) -> Place | None:
        if not self.function:
            return None
        cell, node = self.function
        last = node.body[-1]
        return cell, last.lineno if isinstance(last, ast.Return) else last.end_lineno or last.lineno
