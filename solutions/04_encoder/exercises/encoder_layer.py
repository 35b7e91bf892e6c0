from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch_layers import encoder_params, padding, run_encoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor, params: Mapping[str, Any], n_heads: int, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    return run_encoder_layer(x, params, n_heads, mask)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, n_heads: int, d_ff: int = 7, **options: Any) -> Case:
        return Case(draw.normal(*shape), encoder_params(draw, shape[-1], d_ff), n_heads, **options)

    length = draw.integer(4, 5)
    yield Group.random(
        case(3, 4, n_heads=2),
        case(length, 6, n_heads=1),
        case(4, 4, 4, n_heads=4, d_ff=4),
        case(2, length, 6, n_heads=3),
        case(1, 3, length, 6, n_heads=2),
    )
    yield Group(
        "with-mask",
        case(3, 4, n_heads=2, mask=draw.mask(3, 3)),
        case(2, 3, 4, n_heads=2, mask=padding(draw, 2, 3)),  # batch = heads
        case(3, length, 6, n_heads=2, mask=draw.mask(length, length)),
        case(2, 2, 3, 4, n_heads=2, mask=draw.mask(2, 2, 3, 3)),
        weight=2,
    )
    x, params = draw.normal(5, 4), encoder_params(draw, 4, 6)
    yield Group(
        "padding-no-effect",
        Case(x, params, 2, mask=np.arange(5)[None] < 3).agrees_with(Case(x[:3], params, 2), mine=np.s_[:3], part=0),
        weight=0.5,
    )
    yield Group(
        "reordering-words-reorders-output",
        Case(x[::-1].copy(), params, 2).agrees_with(Case(x, params, 2), theirs=np.s_[::-1], part=0),
        weight=0.5,
    )


FIRST = 'layer_norm(x + attended, **params["norm1"])'
SECOND = 'layer_norm(mixed + fed, **params["norm2"])'
ATTENTION_LINE = r"multi_head_attention"
FEED_LINE = r"feed_forward"
NORM_LINE = r"layer_norm"
FIRST_LINE = (r"layer_norm\(.*(norm|\bn|\bg|gamma|ln)_?1", NORM_LINE, ATTENTION_LINE)
SECOND_LINE = (r"layer_norm\(.*(norm|\bn|\bg|gamma|ln)_?2", r"layer_norm.*feed_forward", FEED_LINE)

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    mistakes=[
        Mistake("mask-unused", {"n_heads, mask)": "n_heads)"}, near=ATTENTION_LINE),
        Mistake(
            "causal-mask",
            [
                {"n_heads, mask)": "n_heads, np.tri(x.shape[-2], dtype=bool))"},
                {"n_heads, mask)": "n_heads, np.tri(x.shape[-2], dtype=bool) if mask is None else mask)"},
            ],
            near=(r"causal|tril", ATTENTION_LINE),
        ),
        Mistake(
            "no-attention-residual", [{"x + attended": "attended"}, {"x + attended": "2 * attended"}], near=FIRST_LINE
        ),
        Mistake("no-feed-forward-residual", [{"mixed + fed": "fed"}, {"mixed + fed": "2 * fed"}], near=SECOND_LINE),
        Mistake(
            "second-residual-source",
            [{"mixed + fed": "x + fed"}, {"mixed + fed": "attended + fed"}, {"mixed + fed": "(x + attended) + fed"}],
            near=SECOND_LINE,
        ),
        Mistake(
            "feed-forward-input",
            [{"feed_forward(mixed": f"feed_forward({source}"} for source in ("x", "attended", "x + attended")],
            near=FEED_LINE,
        ),
        Mistake(
            "pre-norm",
            {
                "attention(x, x,": 'attention(*[layer_norm(x, **params["norm1"])] * 2,',
                FIRST: "x + attended",
                "feed_forward(mixed": 'feed_forward(layer_norm(mixed, **params["norm2"])',
                SECOND: "mixed + fed",
            },
            near=NORM_LINE,
        ),
        Mistake(
            "norm-before-add",
            [
                {"layer_norm(x + ": "x + layer_norm(", "layer_norm(mixed + ": "mixed + layer_norm("},
                {"layer_norm(x + ": "x + layer_norm("},
                {"layer_norm(mixed + ": "mixed + layer_norm("},
            ],
            near=(r"\+=?\s*layer_norm|layer_norm\(.*\)\s*\+", NORM_LINE),
        ),
        Mistake(
            "norm-missing",
            [{FIRST: "x + attended"}, {SECOND: "mixed + fed"}, {FIRST: "x + attended", SECOND: "mixed + fed"}],
            near=(r"^(?!.*layer_norm).*\+", r"return"),
        ),
        Mistake(
            "wrong-norm-parameters",
            [
                {'"norm2"': '"norm1"'},
                {'"norm1"': '"norm2"'},
                {
                    'attended, **params["norm1"]': 'attended, **params["norm2"]',
                    'fed, **params["norm2"]': 'fed, **params["norm1"]',
                },
            ],
            near=(
                r"layer_norm.*(feed_forward|\bff|\bfed|\bf\b|dense).*norm1",
                r"layer_norm.*norm2",
                r"return.*layer_norm",
                FEED_LINE,
            ),
        ),
        Mistake(
            "gamma-beta-swapped",
            {
                f'**params["{name}"]': f'params["{name}"]["beta"], params["{name}"]["gamma"]'
                for name in ("norm1", "norm2")
            },
            near=(r"beta.*gamma", NORM_LINE),
        ),
        Mistake("no-feed-forward", [{SECOND: "mixed"}, {"mixed + fed": "mixed"}], near=(FEED_LINE, r"return")),
        Mistake(
            "weights-averaged",
            {"return output, weights": "return output, weights.mean(axis=-3)"},
            near=(r"mean", r"return"),
        ),
    ],
)
