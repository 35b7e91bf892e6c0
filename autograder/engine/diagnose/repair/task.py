"""Ask the confined child for a repair search, and read what it found."""

from dataclasses import dataclass, field
from typing import Any

from autograder.engine.diagnose.repair.candidates import SearchRequest
from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.search import Search
from autograder.engine.execute.outcome import Place, as_place, as_text
from autograder.engine.execute.protocol import Host
from autograder.engine.execute.session import Session
from autograder.engine.words import Message

_FACTS = ("old", "new", "name", "fixed")


@dataclass
class Step:
    kind: Kind
    place: Place | None
    facts: dict[str, str]

    @property
    def fix(self) -> Message | None:
        return Message("detail.fixed-line", self.facts) if self.facts["fixed"] else None

    @property
    def message(self) -> Message:
        return Message(f"edit.{self.kind.id}", self.facts)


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


class FindRepair(SearchRequest):
    def perform(self, host: Host) -> dict[str, Any]:
        return Search(Session(self.code, host), self).solve()

    def read(self, reply: dict[str, Any]) -> Repair:
        steps = [
            Step(Kind[step["kind"]], as_place(step["place"]), {key: as_text(step[key]) for key in _FACTS})
            for step in reply["steps"][:2]
        ]
        leaves = [name for name in reply["leaves"][:2] if name in self.pack.mistakes]
        return Repair(steps, bool(steps and reply["complete"]), leaves)
