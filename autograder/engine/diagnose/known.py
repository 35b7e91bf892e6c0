"""Recognise known mistakes by what an answer returns, on all the cases or on some."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from autograder.engine.diagnose.behaviour import NOT_FINITE, are_equal, has_evidence
from autograder.engine.model.exercise import Behaviour, CompiledExercise, Fingerprint, KnownMistake


@dataclass(frozen=True)
class Known:
    id: str
    facts: dict[str, float] = field(default_factory=dict)
    sign: list[int] = field(default_factory=list, compare=False)
    """See `Behaviour.signs`."""


def exactly(
    exercise: CompiledExercise, mine: Sequence[Fingerprint], called: Collection[str], *, telling: int = 0
) -> list[Known]:
    """The mistake, or the pair, that gives the same on every case that is not set aside as `None`.

    `called` are the earlier exercises that the answer calls, whose mistakes it therefore cannot have made.
    At least `telling` cases must show finite wrong numbers.
    """
    if not has_evidence(mine):
        return []
    for behaviour in _possible(exercise, called):
        if all(map(are_equal, mine, behaviour.fingerprints)):
            pairs = list(zip(mine, behaviour.fingerprints, strict=True))
            shows_elsewhere = any(own is None and isinstance(theirs, list) for own, theirs in pairs)
            # NaN alone does not tell pairs apart, and one case among few can be a coincidence.
            needed = 2 if shows_elsewhere else len(behaviour.mistakes) - 1
            if sum(_is_telling(own) for own in mine) >= max(telling, needed):
                return _named(behaviour)
    return []


def in_part(exercise: CompiledExercise, mine: Sequence[Fingerprint], called: Collection[str]) -> list[Known]:
    """The mistake that gives the very same wrong numbers on two cases or more, while something else spoils others."""
    if exercise.is_coarse:
        return []
    scored = []
    for behaviour in _possible(exercise, called):
        pairs = [pair for pair in zip(mine, behaviour.fingerprints, strict=True) if None not in pair]
        same = sum(_is_telling(own) and are_equal(own, theirs) for own, theirs in pairs)
        is_refuted = any(own == "ok" and theirs != "ok" for own, theirs in pairs)
        other = sum(_is_telling(own) and _is_telling(theirs) and not are_equal(own, theirs) for own, theirs in pairs)
        if same > 1 and not is_refuted and (not other or (same > 2 and len(behaviour.mistakes) == 1)):
            scored.append(((same, -len(behaviour.mistakes)), behaviour))
    best = [behaviour for score, behaviour in scored if score == max(score for score, _ in scored)]
    shared = [known for item in best[:1] for known in _named(item)]
    return [known for known in shared if all(known.id in item.mistakes for item in best)]


def _possible(exercise: CompiledExercise, called: Collection[str]) -> list[Behaviour]:
    def is_possible(mistake: KnownMistake) -> bool:
        # An earlier exercise's mistake can be about an argument that this one does not have.
        return mistake.origin not in called and all(name in exercise.parameters for name in mistake.ignores)

    return [item for item in exercise.behaviours if is_possible(exercise.mistakes[item.mistakes[0]])]


def _is_telling(outcome: Fingerprint) -> bool:
    """Different mistakes give the same NaN, the same zeros and the same crash."""
    return isinstance(outcome, list) and NOT_FINITE not in outcome[0] and outcome[3] > 0


def _named(behaviour: Behaviour) -> list[Known]:
    facts = {} if behaviour.value is None else {"value": behaviour.value}
    return [Known(id, facts, sign or []) for id, sign in zip_longest(behaviour.mistakes, behaviour.signs)]
