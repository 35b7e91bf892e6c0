from collections.abc import Iterator

import gpt_inputs
import torch
import torch_gpt
from gpt_projection_mistakes import PROJECTIONS

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor, params: torch_gpt.Params, n_heads: int, cache: torch_gpt.Cache | None = None
) -> tuple[torch.Tensor, torch_gpt.Cache]:
    return torch_gpt.cached_attention(x, params, n_heads, cache)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, past: int, new: int, n_heads: int = 2, d_head: int = 2) -> Case:
        d = n_heads * d_head
        cache = {"cache": gpt_inputs.cache(draw, *batch, n_heads, past, d_head)} if past else {}
        return Case(draw.normal(*batch, new, d), gpt_inputs.attention(draw, d), n_heads, **cache)

    batch, heads, past, d_head = draw.sizes(4)
    yield Group.random(
        case(past=3, new=1),
        case(past=1, new=1, n_heads=3),
        case(batch, past=past, new=1, n_heads=heads, d_head=d_head),
        title="one-new-token-after",
    )
    yield Group.random(
        case(past=1, new=3),
        case(2, past=2, new=2),
        case(past=past, new=3, n_heads=heads, d_head=d_head),
        case(2, 3, past=5, new=4, d_head=3),
        title=gpt_inputs.SEVERAL_TITLE,
    )
    yield Group(gpt_inputs.NO_CACHE_TITLE, case(past=0, new=3), case(batch, past=0, new=4, n_heads=3), weight=2)
    yield Group(
        gpt_inputs.STEP_MEMORY_TITLE,
        *(case(past=gpt_inputs.LONG_CACHE, new=new, n_heads=1).within_memory(gpt_inputs.STEP_MEMORY) for new in (1, 2)),
        weight=4,
    )


MASK = "np.tri(n_new, n_keys, n_keys - n_new, dtype=bool)"
ATTEND = "keys, values, mask)"
GROWN = "output, (keys, values)"
NEAR_MASK = [r"tri[lu]?\(|causal_mask|arange", r"mask"]

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "cache"),
    mistakes=[
        *PROJECTIONS,
        Mistake("mask-top-left", {MASK: "np.tri(n_new, n_keys, dtype=bool)"}, near=NEAR_MASK),
        Mistake(
            "new-tokens-unmasked",
            [
                {MASK: "None"},
                {MASK: MASK + " if cache is None else None"},
                {MASK: "None if cache is None else " + MASK},
            ],
            near=[r"mask *= *None", r"past\w* *= *k(eys)?\.shape", r"attention\(", r"softmax"],
        ),
        Mistake(
            "mask-off-by-one",
            [
                {"n_keys - n_new, dtype": "n_keys - n_new + 1, dtype"},
                {"n_keys - n_new, dtype": "n_keys - n_new - 1, dtype"},
            ],
            near=NEAR_MASK,
        ),
        Mistake("cache-not-attended", {ATTEND: "k, v, np.tri(n_new, dtype=bool))"}, near=[r"attention\(", r"softmax"]),
        Mistake("cache-ignored", {"if cache is not None:": "if False:"}, near=[r"cache", r"attention\("]),
        Mistake("cache-not-grown", [{GROWN: "output, (k, v)"}, {GROWN: "output, (cache or (k, v))"}], near=r"return"),
        Mistake(
            "newest-first",
            [{"[cache[0], k]": "[k, cache[0]]", "[cache[1], v]": "[v, cache[1]]"}, {"[cache[1], v]": "[v, cache[1]]"}],
            near=r"concat|append|stack",
        ),
        Mistake(
            "cache-halves-mixed-up",
            [
                {"[cache[0], k]": "[cache[1], k]", "[cache[1], v]": "[cache[0], v]"},
                {"[cache[1], v]": "[cache[0], v]"},
                {GROWN: "output, (values, keys)"},
            ],
            near=[r"cache\[|= *cache", r"return"],
        ),
        Mistake("key-bias-missing", {' + params["b_k"]': ""}, near=r"w_k"),
        Mistake(
            "square-table",
            {MASK: "np.tri(n_keys, dtype=bool)[-n_new:]"},
            near=[r"causal_mask|tri[lu]?\(", r"zeros|pad", r"mask"],
        ),
    ],
)
