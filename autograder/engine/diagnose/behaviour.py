"""Recognise a known mistake by what an answer returns, however it is spelled.

A wrong output is kept as a fingerprint: its layout and two fixed projections of its values. That identifies it,
takes little room in the students' checker, and cannot be turned back into code.
"""

import hashlib
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from autograder.engine.judge import Trial, Verdict
from autograder.engine.model.exercise import Behaviour, CompiledCase, CompiledExercise, Fingerprint

_CLOSE = 2e-6
_NOT_FINITE = "!"
_UNKNOWN = ("error", "structure")


def fingerprint(case: CompiledCase, verdict: Verdict) -> Fingerprint:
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
        layout += f"{_NOT_FINITE}{zlib.crc32(pattern.astype(np.uint8).tobytes()):x}"
    squashed = np.arcsinh(np.where(finite, flat, 0.0))  # one huge value must not drown the rest
    steps = np.arange(1.0, flat.size + 1) ** 2
    numbers = squashed @ np.sin(steps), squashed @ np.cos(steps), np.sqrt(squashed @ squashed)
    return [layout, *(float(f"{number:.8g}") for number in numbers)]


def fingerprints(trial: Trial) -> list[Fingerprint]:
    return [fingerprint(case, verdict) for case, verdict in zip(trial.pack.cases, trial.verdicts, strict=True)]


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


@dataclass
class Match:
    behaviour: Behaviour
    is_exact: bool
    """Otherwise they agree wherever both give finite numbers, and something else may be wrong too."""


def recognise(pack: CompiledExercise, mine: Sequence[Fingerprint], called: Collection[str]) -> Match | None:
    """`called` are the earlier exercises that the answer calls, whose mistakes it therefore cannot have made."""
    if not has_evidence(mine):
        return None
    known = [item for item in pack.behaviours if pack.mistakes[item.mistakes[0]].origin not in called]
    for behaviour in known:
        if all(map(are_equal, mine, behaviour.fingerprints)):
            return Match(behaviour, is_exact=True)
    agreeing = [(count, item) for item in known if (count := _agreements(mine, item))]
    if not agreeing:
        return None
    rank = max((count, -len(item.mistakes)) for count, item in agreeing)
    best = [item for count, item in agreeing if (count, -len(item.mistakes)) == rank]
    return Match(best[0], is_exact=False) if all(item.mistakes == best[0].mistakes for item in best) else None


def _agreements(mine: Sequence[Fingerprint], known: Behaviour) -> int:
    """On how many cases both give the same wrong finite numbers; 0 if any case contradicts."""
    count = 0
    for pair in zip(mine, known.fingerprints, strict=True):
        is_not_finite = [isinstance(item, list) and _NOT_FINITE in item[0] for item in pair]
        # NaN may be all that shows one mistake of a pair, so there it must be shared.
        may_differ = any(is_not_finite) if len(known.mistakes) == 1 else is_not_finite == [True, False]
        if may_differ or any(item is None or item in _UNKNOWN for item in pair):
            continue
        if not are_equal(*pair):
            return 0
        count += isinstance(pair[0], list) and pair[0][3] > 0
    return count


def digest(outcomes: Sequence[Fingerprint]) -> str:
    rounded = [[item[0], f"{item[1]:.4g}", f"{item[2]:.4g}"] if isinstance(item, list) else item for item in outcomes]
    return hashlib.sha256(str(rounded).encode()).hexdigest()[:12]
