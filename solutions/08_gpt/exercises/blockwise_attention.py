from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake

# A block of scores below takes 82 kB, and the whole table 5.2 MB.
MEMORY = 2_000_000


def oracle(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, block_size: int) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(q, k, v)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, block_size: int, d_k: int = 3, d_v: int = 2) -> Case:
        return Case(
            draw.normal(*batch, tq, d_k), draw.normal(*batch, tk, d_k), draw.normal(*batch, tk, d_v), block_size
        )

    def offset(per_query: list[float], per_block: list[float]) -> Case:
        """Ordinary scores plus an offset for each query and one for each block of two keys, in two more columns."""
        per_key = np.repeat(per_block, 2)
        tq, tk = len(per_query), len(per_key)
        q = np.column_stack([draw.normal(tq, 2), per_query, np.full(tq, 2)])  # 2 is √d_k
        k = np.column_stack([draw.normal(tk, 2), np.full(tk, 2), per_key])
        return Case(q, k, draw.normal(tk, 2), 2)

    outer, batch, tq, d_k, d_v = draw.sizes(5)
    yield Group.random(
        case(tq=4, tk=4, block_size=2, d_k=4, d_v=4),
        case(tq=tq, tk=9, block_size=3, d_k=d_k, d_v=d_v),
        case(4, tq=4, tk=4, block_size=2, d_k=4, d_v=4),
        case(outer, batch, tq=tq, tk=8, block_size=4, d_k=d_k, d_v=d_v),
    )
    yield Group(
        "any-block-size",
        case(tq=4, tk=8, block_size=3),
        case(batch, tq=5, tk=4, block_size=1),
        case(tq=4, tk=5, block_size=7),
    )
    yield Group(
        "scores-1000",
        offset([1000, 0, -1000], [0, 0, 0]),
        offset([0, 0, 0], [1000, -1000, 1000]),
        offset([0, 0, 0], [-1000, 0, 1000]),
        weight=2,
    )
    # One query's scores for all of these keys take 320 kB. A softmax over them holds three such rows at once,
    # and an honest answer at most two, if it copies `k` and `v`. The values repeat, which keeps the checker small.
    keys, values = (np.tile(draw.normal(97, 1), (413, 1)) for _ in range(2))
    yield Group(
        "thousands-keys-within-memory",
        case(tq=160, tk=4096, block_size=64, d_k=2, d_v=1).within_memory(MEMORY),
        Case(draw.normal(2, 1), keys, values, 500).within_memory(800_000),
        weight=7,
    )


NEW_MAX = "np.maximum(running_max, scores.max(axis=-1, keepdims=True))"
SCORES = "attention_scores(q, k[..., block, :])"
BLOCK_SOFTMAX = "(exps := np.exp(scores - scores.max(axis=-1, keepdims=True))) / exps.sum(axis=-1, keepdims=True)"
QUERY_BY_QUERY = "return np.concatenate([attention(q[..., [i], :], k, v)[0] for i in range(q.shape[-2])], axis=-2)"
LOOP = "range(0, k.shape[-2], block_size)"
NEAR_TOTAL = [r"\+.*\.?sum\(", r"sum\("]
NEAR_WEIGHTED = [r"\+.*@ *v", r"@ *v|einsum"]

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "whole-table",
            {SCORES: "attention_scores(q, k)[..., block]", LOOP: "[0]", "first + block_size": "None"},
            near=[
                r"attention(_scores)?\( *q[^,]*, *k *[,)]",
                r"q *@ *(np\.swapaxes\()?k[.,]",
                r"append",
                r"scores|attention",
            ],
        ),
        Mistake(
            "whole-row",
            {"    running_max = np.full(": f"    {QUERY_BY_QUERY}\n    running_max = np.full("},
            near=r"\bfor\b",
        ),
        Mistake(
            "nothing-rescaled",
            {"rescale * total": "total", "rescale * weighted": "weighted"},
            near=[r"\+=", *NEAR_TOTAL],
        ),
        Mistake("total-not-rescaled", {"rescale * total": "total"}, near=NEAR_TOTAL),
        Mistake("weighted-sum-not-rescaled", {"rescale * weighted": "weighted"}, near=NEAR_WEIGHTED),
        Mistake(
            "correction-inverted",
            [
                {"np.exp(running_max - new_max)": "np.exp(new_max - running_max)"},
                {"np.exp(running_max - new_max)": "np.exp(new_max - running_max) if first else 0"},
            ],
            near=[r"exp\(\w*(new|_n)\w* *- *\w*m", r"exp\("],
        ),
        Mistake("maximum-not-carried", {"running_max = new_max": "pass"}, near=[r"maximum", r"max"]),
        Mistake(
            "terms-from-block-maximum",
            {"np.exp(scores - new_max)": "np.exp(scores - scores.max(axis=-1, keepdims=True))"},
            near=[r"exp\( *s", r"exp\("],
        ),
        Mistake(
            "softmax-per-block",
            [
                {"np.exp(scores - new_max)": BLOCK_SOFTMAX, "np.exp(running_max - new_max)": "1"},
                {
                    "np.exp(scores - new_max)": BLOCK_SOFTMAX,
                    "np.exp(running_max - new_max)": "1",
                    "weighted / total": "weighted",
                },
            ],
            near=r"softmax|attention\(",
        ),
        Mistake("not-divided", {"weighted / total": "weighted"}, near=r"return"),
        Mistake(
            "last-block-dropped",
            {LOOP: "range(0, k.shape[-2] // block_size * block_size, block_size)"},
            near=[r"//", r"range\("],
        ),
        Mistake(
            "blocks-counted-from-queries", {LOOP: "range(0, q.shape[-2], block_size)"}, near=[r"range\(", r"q\.shape"]
        ),
        Mistake("maximum-starts-at-zero", {"-np.inf": "0.0"}, near=[r"\bm\w* *=.*(zeros|\b0)", r"zeros"]),
        Mistake("no-maximum", {NEW_MAX: "0.0"}, near=r"exp\("),
        Mistake("maximum-can-fall", {NEW_MAX: "scores.max(axis=-1, keepdims=True)"}, near=r"max"),
        Mistake("one-maximum-for-all-queries", {NEW_MAX: "np.maximum(running_max, scores.max())"}, near=r"max"),
    ],
)
