from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch_layers import decoder_params, padding, run_decoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor,
    memory: torch.Tensor,
    params: Mapping[str, Any],
    n_heads: int,
    memory_mask: torch.Tensor | None = None,
) -> torch.Tensor:
    return run_decoder_layer(x, memory, params, n_heads, memory_mask)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, source: int, n_heads: int, d_ff: int = 7, **options: Any) -> Case:
        *batch, _, d = shape
        return Case(
            draw.normal(*shape), draw.normal(*batch, source, d), decoder_params(draw, d, d_ff), n_heads, **options
        )

    yield Group.random(
        case(3, 4, source=3, n_heads=2),  # equal lengths: a mask or an input in the wrong place raises nothing
        case(4, 4, 4, source=4, n_heads=4, d_ff=4),
        case(1, 4, 6, source=3, n_heads=2),  # one sentence: a causal mask of size `len(x)` broadcasts
        case(2, 1, 4, 6, source=5, n_heads=3),
    )
    yield Group(
        "with-memory-mask",
        case(3, 4, source=3, n_heads=1, memory_mask=draw.mask(3, 3)),
        case(2, 3, 4, source=3, n_heads=2, memory_mask=padding(draw, 2, 3)),  # batch = heads
        case(3, 4, 6, source=5, n_heads=2, memory_mask=padding(draw, 3, 5)),
        weight=2,
    )
    x, memory, params = draw.normal(4, 4), draw.normal(4, 4), decoder_params(draw, 4, 6)
    other_ending = np.concatenate([x[:2], draw.normal(2, 4)])
    yield Group(
        "future-does-not-leak",
        Case(x, memory, params, 2).agrees_with(Case(other_ending, memory, params, 2), np.s_[:2], np.s_[:2]),
    )
    yield Group(
        "padding-memory-no-effect",
        Case(x, memory, params, 2, memory_mask=np.arange(4)[None] < 3).agrees_with(Case(x, memory[:3], params, 2)),
        weight=0.5,
    )


# The array that goes into each sublayer, the sublayer's output, and the norm that follows.
STEPS = [("x", "recalled", "norm1"), ("first", "consulted", "norm2"), ("second", "fed", "norm3")]
NO_NORM = [{f'layer_norm({given} + {made}, **params["{norm}"])': f"{given} + {made}"} for given, made, norm in STEPS]
NO_ADD = [{f"{given} + {made}": made} for given, made, _ in STEPS]
ADDED_TO_ITSELF = [{f"{given} + {made}": f"2 * {made}"} for given, made, _ in STEPS]
LATE_ADD = [{f"layer_norm({given} + ": f"{given} + layer_norm("} for given, _, _ in STEPS]
TRIANGLE = "np.tri(x.shape[-2], memory.shape[-2], dtype=bool)"
SELF_LINE = (r"multi_head_attention.*self", r"multi_head_attention")
CROSS_LINE = (r"multi_head_attention.*cross", r"multi_head_attention.*memory", r"cross")
NORM_LINE = r"layer_norm"


def all_or_one(edits: list[dict[str, str]]) -> list[dict[str, str]]:
    """The same slip in all three sublayers, or in just one of them."""
    return [{old: new for edit in edits for old, new in edit.items()}, *edits]


def norm_line(number: int) -> str:
    return rf"layer_norm\(.*(norm|\bn|\bg|gamma|ln)_?{number}"


exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("not-causal", {"n_heads, causal)": "n_heads)"}, near=SELF_LINE),
        Mistake(
            "wrong-triangle",
            [
                {"= causal_mask(": "= ~causal_mask("},
                {"shape[-2])": "shape[-2]).T"},
                {"causal_mask(x.shape[-2])": "np.tri(x.shape[-2], k=1, dtype=bool)"},
            ],
            near=(r"tri[ul]?\(|~", r"causal_mask", *SELF_LINE),
        ),
        Mistake("memory-mask-unused", {"n_heads, memory_mask)": "n_heads)"}, near=CROSS_LINE),
        Mistake(
            "memory-mask-in-self-attention",
            [
                {"n_heads, memory_mask)": "n_heads, mask=causal)", "n_heads, causal)": "n_heads, memory_mask)"},
                {"n_heads, causal)": "n_heads, mask=memory_mask)"},
            ],
            near=SELF_LINE,
        ),
        Mistake(
            "causal-cross-attention",
            [
                {"n_heads, memory_mask)": f"n_heads, mask={mask})"}
                for causal in ("causal", TRIANGLE)
                for mask in (
                    causal,
                    f"{causal} if memory_mask is None else memory_mask",
                    f"{causal} if memory_mask is None else {causal} & memory_mask",
                )
            ],
            near=CROSS_LINE,
        ),
        Mistake(
            "memory-unused",
            [
                {"(first, memory,": "(first, first,"},
                {"(first, memory,": "(first, x,"},
                {"first + consulted": "first"},
                {'layer_norm(first + consulted, **params["norm2"])': "first"},
            ],
            near=CROSS_LINE,
        ),
        Mistake(
            "queries-from-memory",
            [{"(first, memory,": "(memory, first,"}, {"(first, memory,": "(memory, memory,"}],
            near=CROSS_LINE,
        ),
        Mistake(
            "cross-attention-queries",
            [{"attention(first,": f"attention({source},"} for source in ("x", "recalled", "x + recalled")],
            near=CROSS_LINE,
        ),
        Mistake(
            "wrong-attention-parameters",
            [
                {'"cross_attn"': '"self_attn"'},
                {'"self_attn"': '"cross_attn"'},
                {
                    'x, params["self_attn"]': 'x, params["cross_attn"]',
                    'memory, params["cross_attn"]': 'memory, params["self_attn"]',
                },
            ],
            near=(r"memory\b.*self_attn", r"cross_attn", r"self_attn"),
        ),
        Mistake(
            "residual-missing",
            [*all_or_one(NO_ADD), *all_or_one(ADDED_TO_ITSELF)],
            near=(r"\b(\w+)\s*\+\s*\1\b", r"layer_norm\([^+]*$", NORM_LINE),
        ),
        Mistake(
            "second-residual-source",
            [
                {"first + consulted": "x + consulted"},
                {"first + consulted": "memory + consulted"},
                {"first + consulted": "x + consulted", "second + fed": "x + fed"},
            ],
            near=(norm_line(2), *CROSS_LINE),
        ),
        Mistake(
            "feed-forward-wiring",
            [
                {"second + fed": "x + fed"},
                {"second + fed": "first + fed"},
                *({"feed_forward(second": f"feed_forward({source}"} for source in ("x", "first", "consulted")),
            ],
            near=(r"layer_norm.*feed_forward", r"feed_forward\(\s*(x|\w*1)\s*,", norm_line(3), r"feed_forward"),
        ),
        Mistake(
            "pre-norm",
            {
                **all_or_one(NO_NORM)[0],
                "attention(x, x,": 'attention(*[layer_norm(x, **params["norm1"])] * 2,',
                "attention(first,": 'attention(layer_norm(first, **params["norm2"]),',
                "feed_forward(second": 'feed_forward(layer_norm(second, **params["norm3"])',
            },
            near=NORM_LINE,
        ),
        Mistake("norm-before-add", all_or_one(LATE_ADD), near=(r"\+=?\s*layer_norm|layer_norm\(.*\)\s*\+", NORM_LINE)),
        Mistake("norm-missing", all_or_one(NO_NORM), near=(r"^(?!.*layer_norm).*\+", r"return")),
        Mistake(
            "norm-reused",
            [
                {'"norm3"': '"norm2"'},
                {'"norm3"': '"norm1"'},
                {'"norm2"': '"norm1"'},
                {'"norm2"': '"norm1"', '"norm3"': '"norm1"'},
            ],
            near=(
                r"layer_norm.*(feed_forward|\bff|\bfed|\bf\b|dense).*(norm|\bn)[12]",
                r"layer_norm.*cross.*(norm|\bn)1",
                r"return.*layer_norm",
                r"feed_forward",
            ),
        ),
        Mistake(
            "no-feed-forward",
            [{'layer_norm(second + fed, **params["norm3"])': "second"}, {"second + fed": "second"}],
            near=(r"feed_forward", r"return"),
        ),
    ],
)
