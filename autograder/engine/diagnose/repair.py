"""Ask the confined child for a repair search, and read what it found."""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.engine.diagnose.bench import SearchRequest
from autograder.engine.diagnose.evidence import Clue, Evidence
from autograder.engine.diagnose.search import search
from autograder.engine.execute.outcome import Place, as_place, as_text
from autograder.engine.execute.protocol import Host, Stopped
from autograder.engine.execute.runner import Runner
from autograder.engine.execute.session import Session
from autograder.engine.model.rules import Tolerance
from autograder.engine.words import Message

_FULL_BUDGET = 700_000
_LINE_ONLY_BUDGET = 120_000
_FACTS = ("old", "new", "name", "fixed")


@dataclass
class Step:
    kind: str
    place: Place | None
    facts: dict[str, str]

    @property
    def fix(self) -> Message | None:
        return Message("detail.fixed-line", self.facts) if self.facts["fixed"] else None

    def clue(self) -> Clue:
        return Clue("cause", f"edit.{self.kind}", self.place, Message(f"edit.{self.kind}", self.facts), fix=self.fix)


@dataclass
class Repair:
    steps: list[Step] = field(default_factory=list)
    is_complete: bool = False
    """Whether every practice case passes after the steps."""
    leaves: list[str] = field(default_factory=list)
    """Known mistakes that remain after the first step."""

    @property
    def is_single(self) -> bool:
        return self.is_complete and len(self.steps) == 1


def find_repair(
    evidence: Evidence,
    runner: Runner,
    tolerance: Tolerance,
    called: list[str],
    suspect: Place | None,
    *,
    only_the_line: bool,
) -> Repair:
    """With the cause already known, a short search for its line will do. Edits of the `suspect` line come first."""
    pack = evidence.trial.pack
    pack = replace(pack, mistakes={}, behaviours=[]) if only_the_line else pack
    budget = _LINE_ONLY_BUDGET if only_the_line else _FULL_BUDGET
    with contextlib.suppress(Stopped):
        return runner.run(
            lambda code: FindRepair(code, pack, tolerance, budget, not only_the_line, suspect, called, evidence.others)
        )
    return Repair()


class FindRepair(SearchRequest):
    def perform(self, host: Host) -> dict[str, Any]:
        return search(Session(self.code, host), self)

    def read(self, reply: dict[str, Any]) -> Repair:
        steps = [
            Step(str(step["kind"]), as_place(step["place"]), {key: as_text(step[key]) for key in _FACTS})
            for step in reply["steps"][:2]
        ]
        leaves = [name for name in reply["leaves"][:2] if name in self.pack.mistakes]
        return Repair(steps, bool(steps and reply["complete"]), leaves)
