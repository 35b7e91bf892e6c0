"""What the engine needs from `grading.toml`, and about the grader's machine."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Tolerance:
    relative: float
    absolute: float


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: int
    output_mb: int
    files_mb: int


@dataclass(frozen=True)
class Versions:
    """Of the machine that grades."""

    python: list[int]
    numpy: str
    names: list[str]
    """NumPy's, as `np.name`."""
    dropped: list[str]
    """The names and keywords that an older NumPy has, and this one refuses."""


@dataclass(frozen=True)
class Rules:
    language: str
    reveal: str
    tolerance: Tolerance
    limits: Limits
    points: dict[str, float]
    shares: dict[str, float] = field(default_factory=dict)
    """What an answer earns whose only fault is this finding, by its id."""

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> "Rules":
        return cls(**{**plain, "tolerance": Tolerance(**plain["tolerance"]), "limits": Limits(**plain["limits"])})
