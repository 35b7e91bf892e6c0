from collections.abc import Iterator

import torch
from label_smoothing import SMOOTHING_MISTAKES, smoothed_loss, smoothing_groups

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(logits: torch.Tensor, targets: torch.Tensor, smoothing: float = 0.1, pad_id: int = 0) -> torch.Tensor:
    return smoothed_loss(logits, targets, smoothing, pad_id)


def cases(draw: Draw) -> Iterator[Group]:
    return smoothing_groups(draw, Case)


LOG_PROBS = "shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))"
MEAN = "losses[counts].mean()"
MEAN_LINE = (r"return.*(mean|sum|/)", r"mean|average", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("padding-in-the-divisor", {MEAN: "(losses * counts).mean()"}, near=MEAN_LINE),
        Mistake(
            "log-of-softmax",
            [
                {LOG_PROBS: "np.log(softmax(logits))"},
                *({LOG_PROBS: f"np.log(softmax(logits) + {floor})"} for floor in ("1e-9", "1e-10", "1e-12")),
            ],
            near=r"log\(",
        ),
        *SMOOTHING_MISTAKES,
        Mistake(
            "mean-of-sentence-means",
            {MEAN: "((losses * counts).sum(axis=-1) / counts.sum(axis=-1)).mean()"},
            near=MEAN_LINE,
        ),
        Mistake("not-averaged", {MEAN: "losses[counts].sum()"}, near=MEAN_LINE),
        Mistake("sign", {"-(wanted": "(wanted"}, near=(r"\*.*sum|sum.*\*", *MEAN_LINE)),
        Mistake(
            "mean-over-the-vocabulary", {"log_probs).sum(": "log_probs).mean("}, near=(r"\*.*mean|mean.*\*", *MEAN_LINE)
        ),
    ],
)
