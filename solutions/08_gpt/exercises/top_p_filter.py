from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
from token_filter_mistakes import FILTERING

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(probs: torch.Tensor, p: float) -> torch.Tensor:
    # A token stays when the tokens more probable than it have not reached p together.
    more_probable = probs.unsqueeze(-2) > probs.unsqueeze(-1)
    ahead = (probs.unsqueeze(-2) * more_probable).sum(dim=-1)
    return torch.nn.functional.normalize(probs * (ahead < p), p=1, dim=-1)


def just_under_one(draw: Draw) -> gpt_inputs.Floats:
    """A distribution whose running total never quite reaches 1."""
    while True:
        row = gpt_inputs.distributions(draw, 9)
        if np.cumsum(np.sort(row)[::-1])[-1] < 1:
            return row


def cases(draw: Draw) -> Iterator[Group]:
    def cut_at(count: int, *shape: int) -> Case:
        """The first row keeps `count` tokens."""
        probs = gpt_inputs.distributions(draw, *shape)
        totals = np.cumsum(np.sort(probs.reshape(-1, shape[-1])[0])[::-1])
        p = totals[count - 2] + draw.rng.uniform(0.3, 0.7) * (totals[count - 1] - totals[count - 2])
        return Case(probs, float(p)).with_exact_zeros()

    outer, batch = draw.sizes(2)
    flat_and_peaked = draw.rng.permuted(np.array([[0.3, 0.26, 0.24, 0.2], [0.85, 0.07, 0.05, 0.03]]), axis=-1)
    yield Group.random(cut_at(2, 4), cut_at(3, 7), cut_at(6, 9))
    yield Group.random(
        cut_at(3, 4, 4), cut_at(4, batch, 7), cut_at(2, 3, 3, 3), cut_at(3, outer, batch, 6), title="batch-axes"
    )
    # Sixteenths add up without rounding, so every way of summing lands on p exactly.
    sixteenths = draw.rng.permutation(np.array([8, 4, 3, 1, 0, 0]) / 16)
    yield Group(
        "where-cut-falls",
        Case(flat_and_peaked, 0.7).with_exact_zeros(),
        Case(sixteenths, 0.75).with_exact_zeros(),
        Case(gpt_inputs.distributions(draw, 5), 0.05).with_exact_zeros(),
        Case(just_under_one(draw), 1.0),
        weight=3,
    )


KEEP = "totals - ranked < p"
FIRST = "(np.arange(probs.shape[-1]) == 0)"
NEAR_CUT = [r"[<>]=? *p\b|\bp *[<>]|searchsorted", r"cumsum"]

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        *FILTERING,
        Mistake(
            "crossing-token-dropped",
            [
                {KEEP: "totals <= p"},
                {KEEP: "totals < p"},
                {KEEP: f"(totals <= p) | {FIRST}"},
                {KEEP: f"(totals < p) | {FIRST}"},
            ],
            near=NEAR_CUT,
        ),
        Mistake("goes-on-at-exactly-p", {KEEP: "totals - ranked <= p"}, near=NEAR_CUT),
        Mistake(
            "total-never-reaches-p",
            {KEEP: "np.arange(probs.shape[-1]) <= np.argmax(totals >= p, axis=-1)[..., None]"},
            near=[r"argmax", *NEAR_CUT],
        ),
        Mistake(
            "not-sorted",
            {"np.argsort(-probs, axis=-1)": "np.argsort(0 * probs, axis=-1, kind='stable')"},
            near=r"cumsum",
        ),
        Mistake(
            "order-not-undone",
            [
                {"np.argsort(order, axis=-1)": "order"},
                {"np.take_along_axis(keep_ranked, np.argsort(order, axis=-1), axis=-1)": "keep_ranked"},
                {
                    "np.argsort(order, axis=-1)": "order",
                    "np.where(keep, probs, 0.0)": "np.where(keep, np.take_along_axis(ranked, order, axis=-1), 0.0)",
                },
            ],
            near=[r"take_along_axis\((?!probs)", r"where|\* *(keep|mask)", r"argsort"],
        ),
        Mistake("p-as-threshold", [{KEEP: "ranked >= p"}, {KEEP: f"(ranked >= p) | {FIRST}"}], near=NEAR_CUT),
    ],
)
