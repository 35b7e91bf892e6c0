"""One step of beam search, a candidate at a time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Hypothesis(NamedTuple):
    score: float
    tokens: tuple[int, ...]


def candidates(
    beam: Iterable[Hypothesis], log_probs: Iterable[Sequence[float]], pad_id: int, end_id: int
) -> list[Hypothesis]:
    """All of them, the best first."""
    found = []
    for (score, tokens), row in zip(beam, log_probs, strict=True):
        options = [(pad_id, 0.0)] if end_id in tokens else enumerate(row)
        found += [Hypothesis(score + log_prob, (*tokens, token)) for token, log_prob in options]
    return sorted(found, reverse=True)
