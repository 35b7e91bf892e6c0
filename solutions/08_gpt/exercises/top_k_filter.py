from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
from token_filter_mistakes import FILTERING

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(probs: torch.Tensor, k: int) -> torch.Tensor:
    best = torch.topk(probs, min(k, probs.shape[-1]))
    return torch.zeros_like(probs).scatter(-1, best.indices, torch.nn.functional.normalize(best.values, p=1, dim=-1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, k: int) -> Case:
        return Case(gpt_inputs.distributions(draw, *shape), k).with_exact_zeros()

    outer, batch = draw.sizes(2)
    yield Group.random(case(4, k=2), case(7, k=3), case(9, k=draw.integer(5, 7)))
    yield Group.random(
        case(4, 4, k=2), case(batch, 7, k=4), case(3, 3, 3, k=2), case(outer, batch, 6, k=2), title="batch-axes"
    )
    with_zeros = draw.rng.permutation(np.append(gpt_inputs.distributions(draw, 3), [0, 0, 0]))
    yield Group("k-1-k-v", case(5, k=1), case(5, k=5), case(5, k=7), Case(with_zeros, 4).with_exact_zeros(), weight=2)


KEEP = "ranks < k"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        *FILTERING,
        Mistake(
            "one-too-few",
            [
                {KEEP: "ranks < k - 1"},
                {KEEP: "ranks < min(k, probs.shape[-1]) - 1"},
                {KEEP: "(ranks < k - 1) | (k >= probs.shape[-1])"},
            ],
            near=[r"[<>]", r"\bk\b"],
        ),
        Mistake("one-too-many", {KEEP: "ranks <= k"}, near=[r"\[.*\bk\b.*\]", r"[<>]"]),
        Mistake(
            "order-taken-for-rank",
            [{KEEP: "order < k"}, {KEEP: "order[..., ::-1] >= probs.shape[-1] - k"}],
            near=r"argsort",
        ),
        Mistake(
            "threshold-from-small-end",
            [{KEEP: "ranks < probs.shape[-1] - k"}, {KEEP: "ranks <= probs.shape[-1] - k"}],
            near=r"sort|partition",
        ),
        Mistake(
            "one-threshold-for-all-rows",
            {KEEP: "probs >= np.sort(probs, axis=None)[-min(k, probs.shape[-1])]"},
            near=[r"flatten|ravel|axis *= *None", r"sort|partition"],
        ),
    ],
)
