"""What the oracle says of a case that has a generator among its arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from autograder.engine.distribution import figures_of, profile_of
from autograder.engine.model.samples import FIRST_ENTRY, MAX_NUMBERS, SIZE, sample
from autograder.engine.model.values import arguments, leaves
from autograder.exercise_checks import require

_NUMBERS_IN_A_SAMPLE = 12_000
_MIN_CALLS, _MAX_CALLS = 500, 4000
_TRIAL_CALLS = 20
_CALLS_WITHOUT_CHANCE = 300  # a nearly certain result would fail right answers now and then


def oracle_distribution(oracle: Callable[..., Any], call: dict[str, Any], calls: int | None) -> dict[str, Any]:
    """The rest of a sampled case's rule."""
    generators = _generators(call)
    require(generators, "`in_distribution` needs `draw.generator()` among the case's arguments.")
    # The bound on false alarms is for independent samples, and an answer may draw just as the oracle does.
    call = _with_other_seeds(call)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(generators[0].integers(2**32)))
        size = sample(oracle, call, _TRIAL_CALLS)[:, SIZE].max()
        calls = calls or int(np.clip(_NUMBERS_IN_A_SAMPLE // max(size, 1), _MIN_CALLS, _MAX_CALLS))
        table = sample(oracle, _with_other_seeds(call), 5 * calls)
    size = table[:, SIZE].max()
    require(
        0 < size <= MAX_NUMBERS,
        f"the result holds {size:.0f} numbers, and `in_distribution` takes 1 to {MAX_NUMBERS}. Change its sizes.",
    )
    width = max(int(table[:calls, SIZE].max()), 1)
    table = table[:, : FIRST_ENTRY + width]
    return {"calls": calls, "width": width, "profile": profile_of(table), "figures": figures_of(table)}


def require_no_chance(oracle: Callable[..., Any], call: dict[str, Any]) -> None:
    if _generators(call):
        table = sample(oracle, call, _CALLS_WITHOUT_CHANCE, width=10_000)
        require(
            np.allclose(table, table[0], rtol=1e-9, atol=1e-12),
            "the result depends on chance, so a right answer that draws in another way would fail. "
            "Add `.in_distribution()`, or choose arguments that leave nothing to chance.",
        )


def _generators(call: dict[str, Any]) -> list[np.random.Generator]:
    return [leaf for leaf in leaves(arguments(call)) if isinstance(leaf, np.random.Generator)]


def _with_other_seeds(encoded: Any) -> Any:
    if isinstance(encoded, list):
        return [*map(_with_other_seeds, encoded)]
    if not isinstance(encoded, dict):
        return encoded
    if encoded.get("@") == "generator":
        return encoded | {"seed": (encoded["seed"] + 2**40) % 2**63}
    return {key: _with_other_seeds(item) for key, item in encoded.items()}
