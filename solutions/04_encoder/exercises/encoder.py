from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import position_waves
import torch
from stack_mistakes import LAYER_LINE, STACK_MISTAKES
from torch_layers import encoder_params, padding, run_encoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor, layers: Sequence[Mapping[str, Any]], n_heads: int, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, list[torch.Tensor]]:
    x = x + position_waves.encode(torch.arange(x.shape[-2]), x.shape[-1])
    maps = []
    for params in layers:
        x, weights = run_encoder_layer(x, params, n_heads, mask)
        maps.append(weights)
    return x, maps


def cases(draw: Draw) -> Iterator[Group]:
    def stack(depth: int, d: int, d_ff: int = 5) -> list[dict[str, Any]]:
        return [encoder_params(draw, d, d_ff) for _ in range(depth)]

    yield Group.random(
        Case(draw.normal(3, 4), stack(2, 4), 2),
        Case(draw.normal(4, 4, 4), stack(2, 4, d_ff=4), 4),
        Case(draw.normal(1, draw.integer(4, 5), 6), stack(3, 6), 2),  # one sentence: `len(x)` positions broadcast
        Case(draw.normal(2, 1, 4, 6), stack(2, 6), 3),
    )
    yield Group("single-layer", Case(draw.normal(2, 3, 4), stack(1, 4), 1), weight=0.5)
    yield Group(
        "with-mask",
        Case(draw.normal(3, 4), stack(3, 4), 2, mask=draw.mask(3, 3)),
        Case(draw.normal(2, 3, 4), stack(2, 4), 2, mask=padding(draw, 2, 3)),
        weight=1.5,
    )
    x, layers = draw.normal(5, 4), stack(2, 4)
    yield Group(
        "padding-no-effect",
        Case(x, layers, 2, mask=np.arange(5)[None] < 3).agrees_with(Case(x[:3], layers, 2), mine=np.s_[:3], part=0),
        weight=0.5,
    )


exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    mistakes=[
        *STACK_MISTAKES,
        Mistake("mask-unused", {"n_heads, mask)": "n_heads)"}, near=LAYER_LINE),
        Mistake(
            "mask-in-first-layer-only",
            {"n_heads, mask)": "n_heads, None if maps else mask)"},
            near=(r"coder_layer(?!.*mask)", r"mask.*(if|none)", LAYER_LINE),
        ),
        Mistake(
            "residual-around-layer",
            {
                "state, weights = ": "change, weights = ",
                "        maps.append": "        state = state + change\n        maps.append",
            },
            near=(r"^\s{8,}.*\+", LAYER_LINE),
        ),
    ],
)
