"""Recognise a known mistake by what an answer returns, however it is spelled.

A wrong output is kept as a fingerprint: its layout and two fixed projections of its values. That identifies it,
takes little room in the students' checker, and cannot be turned back into code.
"""

import hashlib
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.engine.judge import Trial, Verdict
from autograder.engine.model.exercise import CompiledCase, Fingerprint
from autograder.engine.model.values import leaves

_CLOSE = 2e-6
NOT_FINITE = "!"
_WEIGHTS = np.sin(np.arange(1.0, 4097) ** 2)
_HIDDEN_SCORE = 1e6  # -1e9 and -inf count as the same


def fingerprint(case: CompiledCase, verdict: Verdict) -> Fingerprint:
    if case.is_sampled:  # enough to group a class's answers; `alike` recognises mistakes
        return f"{verdict.fault} {zlib.crc32(str(verdict.gaps).encode()):x}"
    if not case.at_full_precision:
        return None
    if verdict.has_right_values:
        return "ok"
    if verdict.fault not in ("shape", "values"):
        return verdict.fault
    flat = np.concatenate([part.got.ravel() for part in verdict.parts], dtype=float)
    layout = f"{zlib.crc32(str([part.got.shape for part in verdict.parts]).encode()):x}"
    finite = np.isfinite(flat)
    if not finite.all():
        pattern = np.isnan(flat) + 2 * (flat == np.inf) + 3 * (flat == -np.inf)
        layout += f"{NOT_FINITE}{zlib.crc32(pattern.astype(np.uint8).tobytes()):x}"
    squashed = np.arcsinh(np.where(finite, flat, 0.0))  # one huge value must not drown the rest
    sines, cosines = _directions(flat.size)
    numbers = squashed @ sines, squashed @ cosines, np.sqrt(squashed @ squashed)
    return [layout, *(float(f"{number:.8g}") for number in numbers)]


@lru_cache(maxsize=64)
def _directions(size: int) -> tuple[np.ndarray, np.ndarray]:
    steps = np.arange(1.0, size + 1) ** 2
    return np.sin(steps), np.cos(steps)


def fingerprints(trial: Trial) -> list[Fingerprint]:
    return [fingerprint(case, verdict) for case, verdict in zip(trial.exercise.cases, trial.verdicts, strict=True)]


def are_equal(mine: Fingerprint, theirs: Fingerprint) -> bool:
    if mine is None or theirs is None:  # not recorded
        return True
    if not (isinstance(mine, list) and isinstance(theirs, list)):
        return bool(mine == theirs)
    allowed = _CLOSE * theirs[3]
    return bool(mine[0] == theirs[0] and abs(mine[1] - theirs[1]) <= allowed and abs(mine[2] - theirs[2]) <= allowed)


def has_evidence(outcomes: Sequence[Fingerprint]) -> bool:
    """A crash identifies nothing: different mistakes crash on the same inputs."""
    return any(isinstance(outcome, list) or outcome == "memory" for outcome in outcomes)


def value_keys(value: Any) -> list[int]:
    """A checksum of each array's values in order, whatever its shape. Constant and integer arrays say too little."""
    if isinstance(value, (tuple, list)):
        return [key for item in value[-4:] if isinstance(item, np.ndarray) for key in value_keys(item)]
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fb" or not 1 < value.size <= _WEIGHTS.size:
        return []
    return [*_keys_of(value.tobytes(), value.dtype)]


@lru_cache(maxsize=256)  # an edit leaves most values as they were
def _keys_of(data: bytes, dtype: np.dtype) -> tuple[int, ...]:
    flat = np.frombuffer(data, dtype)
    if flat[0] == flat[-1] and (flat == flat[0]).all():
        return ()
    total = float(flat @ _WEIGHTS[: flat.size])
    if not abs(total) < _HIDDEN_SCORE:
        total = float(np.clip(flat, -_HIDDEN_SCORE, _HIDDEN_SCORE).dot(_WEIGHTS[: flat.size]) % 1e3)
    return (zlib.crc32(f"{flat.size} {total:.6g}".encode()),) if total == total else ()


def right_keys(case: CompiledCase) -> set[int]:
    """Of the reference's values on the way, and of the arguments themselves."""
    return {*case.values, *(key for leaf in leaves(case.inputs) for key in value_keys(leaf))}


def digest(outcomes: Sequence[Fingerprint]) -> str:
    rounded = [[item[0], f"{item[1]:.4g}", f"{item[2]:.4g}"] if isinstance(item, list) else item for item in outcomes]
    return hashlib.sha256(str(rounded).encode()).hexdigest()[:12]
