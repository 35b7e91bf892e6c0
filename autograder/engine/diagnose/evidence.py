"""What is known about a failing answer. What costs a run is worked out when a detector first asks for it."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.alike import only_alike
from autograder.engine.diagnose.clues import Clue
from autograder.engine.diagnose.crashes import explain_error
from autograder.engine.diagnose.known import Known, exactly
from autograder.engine.diagnose.repair.task import Investigate, Report
from autograder.engine.diagnose.repair.tree import keys_in
from autograder.engine.diagnose.syntax import argument_returned, blanks_returned, unread_parameters
from autograder.engine.execute.outcome import Error, Place
from autograder.engine.execute.protocol import Stopped
from autograder.engine.execute.runner import Runner
from autograder.engine.judge import Trial
from autograder.engine.model.rules import Tolerance
from autograder.engine.notebook.program import Program, Slice

_BUDGET = 570_000
_SHORT = 2
_LEFT_FOR_LATER = re.compile(
    r"#.*(todo|fixme|code here|not (yet|done)|later|あとで|後で|未完)|^\s*(pass|\.\.\.)\s*(#|$)", re.IGNORECASE
)
_ASIDE = re.compile(r"\s*(def |print\(|import |from |assert |[\"'])")


@dataclass
class Evidence:
    trial: Trial
    """On the practice cases. Nothing of the hidden ones may reach a message."""
    program: Program
    runner: Runner
    tolerance: Tolerance
    earlier: frozenset[str]
    """The earlier exercises. The fault is not in them: they passed, or stand-ins took their place."""

    @property
    def code(self) -> Slice:
        return self.runner.code.slice

    @cached_property
    def called(self) -> list[str]:
        return sorted(self.code.names.union(*(code.names for _, code in self.runner.code.stand_ins)) & self.earlier)

    @cached_property
    def known(self) -> list[Known]:
        """The known mistakes that give the very same results on every case."""
        if self.placeholders:
            return []
        if self.trial.exercise.is_sampled:
            return [Known(id, facts) for id, facts in only_alike(self.trial)]
        return exactly(self.trial.exercise, behaviour.fingerprints(self.trial), self.called)

    @cached_property
    def report(self) -> Report:
        if self.trial.exercise.is_sampled:
            return Report(known=self.known, is_complete=bool(self.known))
        exercise, budget = self.trial.exercise, 0 if self.placeholders else _BUDGET
        if self.placeholders:  # zeros are what many a mistake gives too
            exercise = replace(exercise, behaviours=[])
        with contextlib.suppress(Stopped):
            return self.runner.run(
                lambda code: Investigate(code, exercise, self.tolerance, self.earlier, self.called, budget, self.known)
            )
        return Report(known=self.known, is_complete=bool(self.known))

    @cached_property
    def placeholders(self) -> list[tuple[Place, str]]:
        """Returned variables that are set to zeros or `None` and never filled in, where the result is wrong."""
        if not self.function:
            return []
        (cell, function), exercise = self.function, self.trial.exercise
        alike = exactly(exercise, behaviour.fingerprints(self.trial), self.called)
        own = exercise.mistakes[alike[0].id] if len(alike) == 1 else None
        if own and own.is_a_placeholder and own.origin == self.name:
            return []
        if name := argument_returned(function):
            return [((cell, function.body[-1].lineno), name)]
        parts = [part for index in self.trial.failing for part in self.trial.verdicts[index].parts if part.fault]
        is_blank = any(part.got is None or (isinstance(part.got, np.ndarray) and not part.got.any()) for part in parts)
        if not is_blank and not any("NoneType" in error.message for error in self.errors):
            return []
        return [((cell, line), text) for line, text in blanks_returned(function)]

    @cached_property
    def unread(self) -> list[str]:
        return unread_parameters(self.function[1]) if self.function else []

    @cached_property
    def crash(self) -> Clue | None:
        return min(map(self.explain, self.errors), key=lambda clue: clue.kind != "cause", default=None)

    @property
    def always_crashes(self) -> bool:
        return all(outcomes[0].error for outcomes in self.trial.outcomes)

    def explain(self, error: Error) -> Clue:
        keys = list(dict.fromkeys(keys_in(self.trial.exercise.cases[0].inputs)))
        return explain_error(error, keys, "\n".join(line for _, line in self.lines()))

    @property
    def span(self) -> list[Place]:
        """The lines among which a fault must lie, unless that is nearly all of them."""
        return self.unless_everything(self.report.suspects)

    def unless_everything(self, places: Sequence[Place]) -> list[Place]:
        own = sorted({place for place in places if self.function and place[0] == self.function[0]})
        return own if len(own) <= _SHORT or len(own) < len(list(self.lines())) else []

    @property
    def name(self) -> str:
        return self.trial.exercise.name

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

    @cached_property
    def returns_booleans(self) -> bool:
        values = [outcome.value for outcomes in self.trial.outcomes for outcome in outcomes]
        return all(isinstance(value, np.ndarray) and value.dtype == bool for value in values)

    def is_own(self, quote: str) -> bool:
        """What is quoted after an edit may hold that edit, which the student never wrote."""
        texts = (ast.unparse(ast.parse(statement.source)) for _, statement in self.code.statements)
        return any(quote.removesuffix("...") in text for text in texts)

    def text_at(self, place: Place | None) -> str:
        is_known = place and place[0] in range(len(self.program.sources))
        lines = self.program.sources[place[0]].split("\n") if place and is_known else []
        return lines[place[1] - 1] if place and 0 < place[1] <= len(lines) else ""

    def lines(self) -> Iterator[tuple[Place, str]]:
        """The lines of the answer and then of its helpers, without comments and prints."""
        own = [(c, item) for c, item in self.code.statements if item.kind != "import" and not item.binds & self.earlier]
        for cell, statement in sorted(own, key=lambda placed: self.name not in placed[1].binds):
            without_docstrings = re.sub(r'(?s)("""|\'\'\').*?\1', lambda m: "\n" * m[0].count("\n"), statement.source)
            for offset, line in enumerate(without_docstrings.split("\n")):
                line = line.partition("#")[0]
                if line.strip() and not _ASIDE.match(line):
                    yield (cell, statement.line + offset), line

    def note_for_later(self, about: Sequence[str] = ("",)) -> Place | None:
        """The first TODO or `pass` in the answer's function that has one of these words in it, or just above it."""
        if not self.function:
            return None
        cell, node = self.function
        for line in range(node.lineno + 1, (node.end_lineno or 0) + 1):
            text, above = self.text_at((cell, line)), self.text_at((cell, line - 1)).strip()
            context = (text + above if above.startswith("if ") else text).lower()
            if _LEFT_FOR_LATER.search(text) and any(word.lower() in context for word in about):
                return cell, line
        return None

    def first_line(self) -> Place | None:
        return (self.function[0], self.function[1].lineno) if self.function else None

    def fitting(self, patterns: Sequence[str], among: Sequence[Place]) -> list[Place]:
        texts = {place: text[:500] for place, text in self.lines() if place in among}
        fit = {place for place, text in texts.items() if any(re.search(p, text, re.IGNORECASE) for p in patterns)}
        return [place for place in among if place in fit]

    def locate(self, patterns: Sequence[str]) -> Place | None:
        """The line that the best pattern fits, if it fits one alone."""
        places = [place for place, _ in self.lines()]
        found = next((lines for pattern in patterns if (lines := self.fitting([pattern], places))), places)
        return found[0] if len(found) == 1 else None

    def last_return(self) -> Place | None:
        if not self.function:
            return None
        cell, node = self.function
        last = node.body[-1]
        return cell, last.lineno if isinstance(last, ast.Return) else last.end_lineno or last.lineno
