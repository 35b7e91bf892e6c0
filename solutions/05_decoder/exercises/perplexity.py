from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits.reshape(-1, logits.shape[-1]), targets.reshape(-1)).exp()


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, scale: float = 1.5) -> Case:
        steps = draw.rng.integers(1, shape[-1], int(np.prod(shape[:-1])))  # neighbouring targets differ
        return Case(draw.normal(*shape, scale=scale), (steps.cumsum() % shape[-1]).reshape(shape[:-1]))

    outer, batch, length = draw.sizes(3)
    vocabulary = draw.integer(6, 8)
    yield Group.random(
        case(4, 4),
        case(length, vocabulary),
        case(3, 3, 3),
        case(batch, length, vocabulary),
        case(outer, batch, length, vocabulary),
    )
    yield Group("single-prediction", case(vocabulary), case(1, vocabulary), weight=0.5)
    yield Group("blind-guessing-gives-size", case(length, vocabulary, scale=0), weight=0.5)


LOSS = "cross_entropy(logits, targets)"
EXP = "np.exp(mean_loss)"
EXP_LINE = (r"exp2?\(|\*\*|pow", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("no-exponential", {EXP: "mean_loss"}, near=r"return"),
        Mistake("reciprocal", {"exp(mean_loss": "exp(-mean_loss"}, near=(r"exp\(\s*-", *EXP_LINE)),
        Mistake("wrong-base", {"np.exp(": "{value} ** ("}, values=(2, 10), near=EXP_LINE),
        Mistake(
            "mean-of-perplexities",
            [
                {EXP: "np.mean([np.exp(cross_entropy(logits[at], targets[at])) for at in np.ndindex(targets.shape)])"},
                {
                    EXP: "np.mean([np.exp(cross_entropy(logits[at], targets[at])) for at in np.ndindex(targets.shape[:-1])])"
                },
            ],
            near=(r"mean", *EXP_LINE),
        ),
        Mistake(
            "averaged-twice",
            [{LOSS: f"{LOSS} / targets.size"}, {LOSS: f"{LOSS} / len(targets)"}],
            near=(r"/", *EXP_LINE),
        ),
        Mistake(
            "probabilities-for-logits",
            {"entropy(logits,": "entropy(np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True),"},
            near=(r"softmax|next_token_probs", r"cross_entropy"),
        ),
    ],
)
