from collections.abc import Iterator

import numpy as np
import torch
from torch_gradients import backpropagate
from torch_language_model import some_ids

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(grad_output: torch.Tensor, ids: torch.Tensor, vocab_size: int) -> torch.Tensor:
    table = torch.zeros(vocab_size, grad_output.shape[-1], dtype=torch.float64)
    return backpropagate(grad_output, lambda leaf: torch.nn.functional.embedding(ids, leaf), table)[0]


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d: int, vocab_size: int) -> Case:
        return Case(draw.normal(*shape, d), some_ids(draw, vocab_size, *shape), vocab_size)

    yield Group.random(
        case(4, d=4, vocab_size=4),
        case(6, d=3, vocab_size=5),
        case(2, 5, d=3, vocab_size=4),
        case(3, 2, 5, d=4, vocab_size=6),
    )
    yield Group("no-token-repeats", Case(draw.normal(3, 2), draw.rng.permutation(4)[:3], 6))
    yield Group("one-token-throughout", Case(draw.normal(2, 3, 4), np.full((2, 3), draw.integer(0, 3)), 5))


ADD = "np.add.at(grad_table, ids, grad_output)"
COUNTS = "np.maximum(np.bincount(ids.ravel(), minlength=vocab_size), 1)[:, None]"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("repeats-overwritten", {ADD: "grad_table[ids] += grad_output"}, near=r"\] *\+?="),
        Mistake(
            "averaged",
            [{"return grad_table": f"return grad_table / {divisor}"} for divisor in ("ids.size", COUNTS)],
            near=r"/|mean",
        ),
        Mistake("table-too-short", {"((vocab_size,": "((ids.max() + 1,"}, near=r"max|zeros"),
        Mistake("transposed", {"return grad_table": "return grad_table.T"}, near=(r"\.T|@", r"return")),
    ],
)
