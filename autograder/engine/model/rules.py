"""What the engine needs from `grading.toml`."""

from dataclasses import dataclass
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
class Rules:
    language: str
    reveal: str
    tolerance: Tolerance
    limits: Limits
    points: dict[str, float]

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> "Rules":
        return cls(**{**plain, "tolerance": Tolerance(**plain["tolerance"]), "limits": Limits(**plain["limits"])})
