"""The verdict on one submission. The gradebook, the graded notebook and every report are drawn from it."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeVar

FORMAT = 1
T = TypeVar("T")


@dataclass
class Finding:
    kind: str
    """`cause` when the mistake is known on evidence, `symptom` when only its effect is."""
    id: str
    line: int | None
    message: str
    title: str = ""
    """The part of `message` before the explanation, without exercise and line."""
    explanation: str = ""


@dataclass
class Picture:
    """Their result beside the expected one, on a small practice input. Cells are text, so NaN stays valid JSON."""

    call: str
    part: str
    inputs: list[dict[str, Any]]
    tables: list[dict[str, Any]]


@dataclass
class GroupResult:
    title: str
    passed: int
    total: int


@dataclass
class ExerciseResult:
    status: str
    score: float
    max_score: float
    findings: list[Finding] = field(default_factory=list)
    groups: list[GroupResult] = field(default_factory=list)
    code: str = ""
    stand_ins: list[str] = field(default_factory=list)
    picture: Picture | None = None
    behaviour: str | None = None
    """Equal for wrong answers that give equal outputs."""


@dataclass
class Result:
    student: str
    assignment: str
    status: str = "graded"
    notes: list[str] = field(default_factory=list)
    exercises: dict[str, ExerciseResult] = field(default_factory=dict)
    tests: dict[str, ExerciseResult] = field(default_factory=dict)
    """Ordinary nbgrader test cells, by `grade_id`."""
    written: dict[str, str] = field(default_factory=dict)
    """Answers that a person marks, by `grade_id`. Empty text is no answer."""
    doubts: list[str] = field(default_factory=list)
    """The notes that a person should look at."""
    language: str = "en"
    unconfined: list[str] = field(default_factory=list)
    """Protections that this machine could not give."""
    submission_hash: str = ""
    settings_hash: str = ""

    @property
    def scored(self) -> dict[str, ExerciseResult]:
        return {**self.exercises, **self.tests}

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> "Result":
        plain = json.loads(text)
        if plain["format"] != FORMAT:
            raise ValueError(f"format {plain['format']} is not format {FORMAT}")
        result = _build(cls, plain)
        result.exercises = {name: _exercise(item) for name, item in plain.get("exercises", {}).items()}
        result.tests = {name: _exercise(item) for name, item in plain.get("tests", {}).items()}
        return result


def _exercise(plain: dict[str, Any]) -> ExerciseResult:
    exercise = _build(ExerciseResult, plain)
    exercise.findings = [_build(Finding, finding) for finding in plain.get("findings", [])]
    exercise.groups = [_build(GroupResult, group) for group in plain.get("groups", [])]
    exercise.picture = _build(Picture, plain["picture"]) if plain.get("picture") else None
    return exercise


def _build(kind: type[T], plain: dict[str, Any]) -> T:
    """Unknown fields are skipped, so that adding one needs no new format."""
    return kind(**{item.name: plain[item.name] for item in fields(kind) if item.name in plain})  # type: ignore[arg-type]
