from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt
from gpt_projection_mistakes import PROJECTIONS

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, params: torch_gpt.Params, n_heads: int) -> tuple[torch.Tensor, torch.Tensor]:
    return torch_gpt.causal_attention(x, params, n_heads)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, n_heads: int) -> Case:
        return Case(draw.normal(*shape), gpt_inputs.attention(draw, shape[-1]), n_heads)

    batch, heads, length, d_head = draw.sizes(4)
    d = heads * d_head
    yield Group.random(case(3, 4, n_heads=2), case(4, 4, n_heads=2), case(length, d, n_heads=heads))
    yield Group.random(
        case(2, 2, 4, n_heads=2),
        case(batch, length, d, n_heads=heads),
        case(2, 3, 5, 8, n_heads=2),
        case(1, 3, 4, n_heads=2),
        title="batch-axes",
    )
    yield Group("one-token-or-one", case(1, 6, n_heads=3), case(3, 3, n_heads=1))
    x, params = draw.normal(4, 6), gpt_inputs.attention(draw, 6)
    other = Case(gpt_inputs.with_other_ending(draw, x, 2), params, 2)
    yield Group(gpt_inputs.FUTURE_TITLE, Case(x, params, 2).agrees_with(other, np.s_[:2], np.s_[:2], part=0))


MASK = "causal_mask(x.shape[-2])"

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    mistakes=[
        *PROJECTIONS,
        Mistake("not-causal", {MASK: "None"}, near=[r"attention\(", r"softmax"]),
        Mistake("mask-length-from-batch", {MASK: "causal_mask(x.shape[0])"}, near=r"shape\[0\]|len\("),
        Mistake("keys-and-values-swapped", {"k, v, " + MASK: "v, k, " + MASK}, near=[r"attention\(", r"w_k"]),
        Mistake(
            "weights-averaged",
            {"return output, weights": "return output, weights.mean(axis=-3)"},
            near=[r"mean", r"return"],
        ),
    ],
)
