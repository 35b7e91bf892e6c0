"""The bundle: one versioned value with all that assessing an assignment needs."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.migrate import bundle_from_format_1
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.model.rules import Rules, Versions
from autograder.engine.words import Words
from autograder.errors import require_format

FORMAT = 2


@dataclass
class Bundle:
    assignment: str
    rules: Rules
    exercises: list[str]
    prerequisites: dict[str, list[str]]
    """The exercises of each assignment that this one builds on, in order."""
    practice: dict[str, CompiledExercise]
    texts: dict[str, dict[str, str]]
    """The course's own words, by language and id."""
    neighbours: dict[str, list[str]] = field(default_factory=dict)
    """The exercises of the other assignments that an answer may call: those that do not build on this one."""
    signatures: dict[str, str] = field(default_factory=dict)
    """Of every exercise that an answer may call."""
    versions: Versions | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    """What is released beside the notebook. A checker has only the Python modules."""

    # A student's checker has none of the rest.
    hidden: dict[str, CompiledExercise] | None = None
    """Without them, the practice cases decide."""
    references: dict[str, list[str]] = field(default_factory=dict)
    """For each exercise, the statements of its lesson's reference answers: the source of stand-ins."""
    notebook: ReleasedNotebook | None = None

    @property
    def earlier(self) -> list[str]:
        return [name for names in self.prerequisites.values() for name in names]

    @property
    def suppliers(self) -> dict[str, list[str]]:
        return self.prerequisites | self.neighbours

    @cached_property
    def supplied(self) -> list[str]:
        return [name for names in self.suppliers.values() for name in names]

    def before(self, name: str) -> list[str]:
        everything = self.earlier + self.exercises
        return everything[: everything.index(name)]

    @cached_property
    def words(self) -> Words:
        return Words(self.rules.language, self.texts)

    def with_rules(self, **changes: Any) -> "Bundle":
        return replace(self, rules=replace(self.rules, **changes))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "assignment": self.assignment,
            "rules": asdict(self.rules),
            "exercises": self.exercises,
            "prerequisites": self.prerequisites,
            "practice": {name: exercise.to_json() for name, exercise in self.practice.items()},
            "texts": self.texts,
            "neighbours": self.neighbours,
            "signatures": self.signatures,
            "versions": self.versions and asdict(self.versions),
            "hidden": self.hidden and {name: exercise.to_json() for name, exercise in self.hidden.items()},
            "references": self.references,
            "notebook": self.notebook and asdict(self.notebook),
            "files": {name: content.hex() for name, content in self.files.items()},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Bundle":
        require_format(stored["format"], FORMAT, "The bundle")
        stored = bundle_from_format_1(stored) if stored["format"] == 1 else stored
        bundle = cls(**{key: value for key, value in stored.items() if key != "format"})
        bundle.rules = Rules.from_json(stored["rules"])
        bundle.practice = _exercises(stored["practice"])
        bundle.versions = Versions(**stored["versions"]) if bundle.versions else None
        bundle.hidden = _exercises(stored["hidden"]) if bundle.hidden else None
        bundle.notebook = ReleasedNotebook(**stored["notebook"]) if bundle.notebook else None
        bundle.files = {name: bytes.fromhex(content) for name, content in stored.get("files", {}).items()}
        return bundle


def _exercises(stored: dict[str, Any]) -> dict[str, CompiledExercise]:
    return {name: CompiledExercise.from_json(exercise) for name, exercise in stored.items()}
