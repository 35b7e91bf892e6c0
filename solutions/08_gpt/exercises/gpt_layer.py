from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt
from gpt_layer_mistakes import NORM1, NORM2, OTHER_EPS, PRE_NORM_LAYER, default_eps

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, params: torch_gpt.Params, n_heads: int) -> tuple[torch.Tensor, torch.Tensor]:
    return torch_gpt.layer(x, params, n_heads)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, n_heads: int, d_ff: int = 7, scale: float = gpt_inputs.ORDINARY) -> Case:
        return Case(draw.normal(*shape, scale=scale), gpt_inputs.layer(draw, shape[-1], d_ff, scale), n_heads)

    batch, heads, length, d_head = draw.sizes(4)
    d = heads * d_head
    yield Group.random(case(3, 4, n_heads=2), case(4, 4, n_heads=1, d_ff=4), case(length, d, n_heads=heads))
    yield Group.random(
        case(4, 4, 4, n_heads=4, d_ff=4),
        case(batch, length, d, n_heads=heads),
        case(2, 3, 5, 8, n_heads=2),
        title="batch-axes",
    )
    yield Group(
        gpt_inputs.EPS_TITLE,
        case(3, 4, n_heads=2, scale=gpt_inputs.TINY),
        case(2, 4, 6, n_heads=3, scale=gpt_inputs.TINY),
        weight=2,
    )
    x, params = draw.normal(4, 6), gpt_inputs.layer(draw, 6, 7)
    other = Case(gpt_inputs.with_other_ending(draw, x, 2), params, 2)
    yield Group(gpt_inputs.FUTURE_TITLE, Case(x, params, 2).agrees_with(other, np.s_[:2], np.s_[:2], part=0))


ATTENTION = 'attended, weights = gpt_attention(normed, params["attn"], n_heads)'
WITHOUT_BIASES = """q, k, v = (split_heads(normed @ params["attn"][name], n_heads) for name in ("w_q", "w_k", "w_v"))
    heads, weights = attention(q, k, v, {mask})
    attended = merge_heads(heads) @ params["attn"]['w_o']"""

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    mistakes=[
        *PRE_NORM_LAYER,
        default_eps(NORM1, NORM2),
        OTHER_EPS,
        Mistake(
            "attention-of-assignment-2",
            [{ATTENTION: WITHOUT_BIASES.format(mask=mask)} for mask in ("causal_mask(x.shape[-2])", "None")],
            near=[r"multi_head_attention", r"attention"],
        ),
    ],
)
