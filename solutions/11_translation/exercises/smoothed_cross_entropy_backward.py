from collections.abc import Iterator
from typing import Any

import torch
from label_smoothing import SMOOTHING_MISTAKES, smoothed_loss, smoothing_groups
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    grad_output: float, logits: torch.Tensor, targets: torch.Tensor, smoothing: float = 0.1, pad_id: int = 0
) -> torch.Tensor:
    return backpropagate(grad_output, lambda leaf: smoothed_loss(leaf, targets, smoothing, pad_id), logits)[0]


def cases(draw: Draw) -> Iterator[Group]:
    def call(*args: Any, **options: Any) -> Case:
        return Case(float(draw.rng.uniform(1.2, 1.8)), *args, **options)

    return smoothing_groups(draw, call)


DIVISOR = " / counts.sum()"
DIVISOR_LINE = (r"return.*/", r"^(?!.*smoothing).*/", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("padding-in-the-divisor", {DIVISOR: " / targets.size"}, near=DIVISOR_LINE),
        Mistake("padding-has-a-gradient", {" * counts[..., None]": ""}, near=(r"softmax|prob.*-", r"return")),
        Mistake("upstream-unused", {"grad_output * error": "error"}, near=r"return"),
        *SMOOTHING_MISTAKES,
        Mistake("not-averaged", {DIVISOR: ""}, near=DIVISOR_LINE),
        Mistake(
            "sign",
            {"softmax(logits) - wanted": "wanted - softmax(logits)"},
            near=(r"-\s*(softmax|p\b|prob)", r"return"),
        ),
        Mistake("logits-for-probabilities", {"softmax(logits)": "logits"}, near=(r"logits\s*-", r"return")),
    ],
)
