"""The verdict on one submission. The gradebook, the graded notebook and every report are drawn from it."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, TypeVar

from autograder.engine.model.enums import Status
from autograder.engine.words import Message, Words
from autograder.errors import require_format

FORMAT = 1
T = TypeVar("T")
_NEEDS_A_LOOK: tuple[str, ...] = ("note.several", "note.skipped-file", "note.written-lost", "note.newer-python")
_NEEDS_A_LOOK += ("note.older-numpy", "note.standard-refused")


@dataclass
class Finding:
    kind: str
    """`cause` when the mistake is known on evidence, `symptom` when only its effect is."""
    id: str
    line: int | None
    message: str = ""
    title: str = ""
    """The part of `message` before the explanation, without exercise and line."""
    explanation: str = ""
    wording: list[dict[str, Any]] = field(default_factory=list)
    """The ids and facts that the texts are made from: the finding's own message, then its details."""
    lines: list[int] = field(default_factory=list)
    """All its lines, `line` among them."""
    shapes: list[list[Any]] = field(default_factory=list)
    """A line's number, and the shapes of the arrays that it makes."""
    pointer: str = ""
    """A line that names the section of the course that teaches this, if there is one."""

    def __post_init__(self) -> None:
        self.lines = self.lines or ([self.line] if self.line else [])

    @property
    def headline(self) -> str:
        return self.message.removesuffix(self.explanation).strip()

    def put_into(self, words: Words, exercise: str) -> None:
        message, *details = map(Message.from_json, self.wording)
        self.title = message.text(words)
        self.explanation = words.join(part.text(words) for part in (message.explanation(), *details))
        key = "label.finding-at" if self.line else "label.finding"
        key = "label.finding-at-lines" if len(self.lines) > 1 else key
        lines = words.say("language.between_names").join(_ranges(self.lines))
        self.message = words.join([words.say(key, name=exercise, line=lines, title=self.title), self.explanation])
        # By the message and not the id, so that a course that gives only hints does not give the cause away here.
        taught_in = words.find(f"taught-in.{message.key}")
        self.pointer = words.say(f"pointer.{taught_in}") if taught_in and taught_in != exercise else ""


def _ranges(numbers: list[int]) -> list[str]:
    firsts = [number for number in numbers if number - 1 not in numbers]
    lasts = [number for number in numbers if number + 1 not in numbers]
    return [f"{first}–{last}" if last > first else str(first) for first, last in zip(firsts, lasts, strict=True)]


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
    title_id: str = ""


@dataclass
class ExerciseResult:
    status: Status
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
    words_hash: str = ""
    other_work_hash: str = ""
    """Of the student's Python modules and other submissions, which an answer may rest on."""
    note_wording: list[dict[str, Any]] = field(default_factory=list)
    """The ids and facts that `notes` are made from."""

    @property
    def scored(self) -> dict[str, ExerciseResult]:
        return {**self.exercises, **self.tests}

    def put_into(self, words: Words) -> None:
        """Write all its texts afresh, which needs no student's code."""
        self.language, notes = words.language, [Message.from_json(note) for note in self.note_wording]
        self.notes = list(dict.fromkeys(note.text(words) for note in notes))
        self.doubts = list(dict.fromkeys(note.text(words) for note in notes if note.key in _NEEDS_A_LOOK))
        for name, exercise in self.scored.items():
            for finding in exercise.findings:
                finding.put_into(words, name)
            for group in exercise.groups:
                group.title = words.say(group.title_id)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> "Result":
        stored = json.loads(text)
        require_format(stored["format"], FORMAT, "result.json")
        result = _build(cls, stored)
        result.exercises = {name: _exercise(item) for name, item in stored.get("exercises", {}).items()}
        result.tests = {name: _exercise(item) for name, item in stored.get("tests", {}).items()}
        return result


def _exercise(stored: dict[str, Any]) -> ExerciseResult:
    exercise = _build(ExerciseResult, stored)
    exercise.status = Status(exercise.status)
    exercise.findings = [_build(Finding, finding) for finding in stored.get("findings", [])]
    exercise.groups = [_build(GroupResult, group) for group in stored.get("groups", [])]
    exercise.picture = _build(Picture, stored["picture"]) if stored.get("picture") else None
    return exercise


def _build(kind: type[T], stored: dict[str, Any]) -> T:
    """Unknown fields are skipped, so that adding one needs no new format."""
    return kind(**{item.name: stored[item.name] for item in fields(kind) if item.name in stored})  # type: ignore[arg-type]
