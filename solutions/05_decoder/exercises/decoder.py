from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import position_waves
import torch
from stack_mistakes import INPUT, LAYER_LINE, LOOP_LINE, STACK_MISTAKES
from torch_layers import decoder_params, padding, run_decoder_layer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor,
    memory: torch.Tensor,
    layers: Sequence[Mapping[str, Any]],
    n_heads: int,
    memory_mask: torch.Tensor | None = None,
) -> torch.Tensor:
    x = x + position_waves.encode(torch.arange(x.shape[-2]), x.shape[-1])
    for params in layers:
        x = run_decoder_layer(x, memory, params, n_heads, memory_mask)
    return x


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, source: int, depth: int, n_heads: int, d_ff: int = 5, **options: Any) -> Case:
        *batch, _, d = shape
        layers = [decoder_params(draw, d, d_ff) for _ in range(depth)]
        return Case(draw.normal(*shape), draw.normal(*batch, source, d), layers, n_heads, **options)

    yield Group.random(
        case(3, 4, source=3, depth=2, n_heads=2),
        case(4, 4, 4, source=4, depth=2, n_heads=4, d_ff=4),
        case(1, 4, 6, source=5, depth=3, n_heads=2),  # one sentence: `len(x)` positions broadcast
        case(2, 1, 4, 6, source=5, depth=1, n_heads=3),
    )
    yield Group(
        "with-memory-mask",
        case(3, 4, source=3, depth=2, n_heads=1, memory_mask=draw.mask(3, 3)),
        case(2, 3, 4, source=5, depth=2, n_heads=2, memory_mask=padding(draw, 2, 5)),
        weight=1.5,
    )
    x, memory, layers = draw.normal(4, 4), draw.normal(4, 4), [decoder_params(draw, 4, 5) for _ in range(2)]
    yield Group(
        "future-does-not-leak",
        Case(x, memory, layers, 2).agrees_with(Case(x[:2], memory, layers, 2), mine=np.s_[:2]),
        weight=0.5,
    )
    yield Group(
        "padding-memory-no-effect",
        Case(x, memory, layers, 2, memory_mask=np.arange(4)[None] < 3).agrees_with(Case(x, memory[:3], layers, 2)),
        weight=0.5,
    )


MEMORY_WITH_POSITIONS = "memory + positional_encoding(memory.shape[-2], width), params"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        *STACK_MISTAKES,
        Mistake("memory-mask-unused", {"n_heads, memory_mask)": "n_heads)"}, near=LAYER_LINE),
        Mistake(
            "causal-memory-mask",
            {"n_heads, memory_mask)": "n_heads, causal_mask(length))"},
            near=(r"coder_layer.*causal", r"causal|tril", LAYER_LINE),
        ),
        Mistake(
            "positions-in-memory",
            [{"memory, params": MEMORY_WITH_POSITIONS}, {INPUT: "x", "memory, params": MEMORY_WITH_POSITIONS}],
            near=(r"memory\s*\+|\+\s*memory", r"^\s*\w+\s*=\s*\w+\(memory\)", r"positional_encoding"),
        ),
        Mistake(
            "memory-not-passed",
            [{"state, memory,": "state, state,"}, {"state, memory,": "memory, state,"}],
            near=LAYER_LINE,
        ),
        Mistake(
            "residual-around-layer", {"= decoder_layer(": "= state + decoder_layer("}, near=(r"^\s{8,}.*\+", LAYER_LINE)
        ),
        Mistake(
            "layers-skipped",
            [{"in layers:": "in layers[:1]:"}, {"in layers:": "in layers[:-1]:"}, {"in layers:": "in layers[1:]:"}],
            near=(r"^\s{8,}return", LOOP_LINE, LAYER_LINE),
        ),
    ],
)
