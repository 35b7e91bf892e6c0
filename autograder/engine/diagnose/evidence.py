"""What is known about a failing answer. What costs a run is worked out when a detector first asks for it."""

import ast
import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.clues import Clue
from autograder.engine.diagnose.crashes import explain_error
from autograder.engine.diagnose.repair.kinds import Trait
from autograder.engine.diagnose.repair.task import FindRepair, Repair
from autograder.engine.diagnose.repair.tree import keys_in
from autograder.engine.execute.outcome import Error, Place
from autograder.engine.execute.protocol import Stopped
from autograder.engine.execute.runner import Runner
from autograder.engine.judge import Trial
from autograder.engine.model.rules import Tolerance
from autograder.engine.notebook.program import Program, Slice

_FULL_BUDGET, _LINE_ONLY_BUDGET = 700_000, 120_000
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
    def match(self) -> behaviour.Match | None:
        return behaviour.recognise(self.trial.pack, behaviour.fingerprints(self.trial), self.called)

    @cached_property
    def crash(self) -> Clue | None:
        keys = list(dict.fromkeys(keys_in(self.trial.pack.cases[0].inputs)))
        return min((explain_error(error, keys) for error in self.errors), key=lambda c: c.kind != "cause", default=None)

    @cached_property
    def repair(self) -> Repair:
        repair = self.search(deep=True)
        if repair.steps and self.crash and self.crash.kind == "cause" and not repair.is_single:
            # Deleting what crashes only trades the crash for another mistake.
            return Repair() if Trait.REMOVING in repair.steps[0].kind.traits else repair
        return repair

    def search(self, *, deep: bool, suspect: Place | None = None) -> Repair:
        """With the cause already known, a short search for its line will do. Edits of the `suspect` line come first."""
        pack = self.trial.pack if deep else replace(self.trial.pack, mistakes={}, behaviours=[])
        request = pack, self.tolerance, _FULL_BUDGET if deep else _LINE_ONLY_BUDGET, deep, suspect, self.called
        with contextlib.suppress(Stopped):
            return self.runner.run(lambda code: FindRepair(code, *request, self.earlier))
        return Repair()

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
