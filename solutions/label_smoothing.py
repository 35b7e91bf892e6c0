"""What the label-smoothed loss and its gradient share: PyTorch's loss, the inputs, and mistakes in the wanted distribution."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from autograder.exercise import Case, Draw, Group, Mistake


def smoothed_loss(logits: torch.Tensor, targets: torch.Tensor, smoothing: float, pad_id: int) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(
        logits.flatten(end_dim=-2), targets.flatten(), ignore_index=pad_id, label_smoothing=smoothing
    )


def smoothing_groups(draw: Draw, call: Callable[..., Case]) -> Iterator[Group]:
    """`call` makes a case of logits, targets and options."""

    def case(*shape: int, padded: bool = False, offsets: Any = 0.0, **options: Any) -> Case:
        *batch, length, n_tokens = shape
        pad_id = options.get("pad_id", 0)
        words = draw.rng.permutation([token for token in range(n_tokens) if token != pad_id])
        targets = np.resize(words, shape[:-1])
        if padded:  # the first sentence by one token, the next by two, and so on
            lengths = length - (1 + np.arange(int(np.prod(batch)))) % length
            targets = np.where(np.arange(length) < lengths.reshape(*batch, 1), targets, pad_id)
        return call(draw.normal(*shape, scale=1.5) + offsets, targets, **options)

    outer, batch, length = draw.sizes(3)
    n_tokens = draw.integer(6, 8)
    yield Group.random(
        case(4, 4),  # square: a missing axis raises nothing
        case(batch, length, n_tokens),
        case(3, 3, 3, smoothing=0.3),
        case(outer, batch, length, n_tokens, smoothing=0.2),
    )
    yield Group(
        "padded-targets",
        case(4, 4, padded=True),
        case(2, 4, n_tokens, padded=True, smoothing=0.25),
        case(3, 3, 3, padded=True),
        case(2, 3, 5, padded=True, pad_id=4),
        weight=2,
    )
    yield Group("no-smoothing", case(length, n_tokens, smoothing=0.0), weight=0.5)
    extremes = np.array([1000.0, 0.0, -1000.0])
    yield Group("extreme-logits", case(3, 4, offsets=extremes[:, None]), case(4, 3, offsets=extremes))


# Both references have these pieces.
WANTED = "(1 - smoothing) * is_target + smoothing / n_tokens"
COUNTS = "targets != pad_id"
SMOOTHING_LINE = (r"smoothing\s*/", r"^(?!def).*smoothing")
PAD_LINE = (r"^(?!def).*pad_id", r"[!=]=|>\s*0", r"return")

SMOOTHING_MISTAKES = [
    Mistake("padding-counted", {COUNTS: "targets >= 0"}, near=PAD_LINE),
    Mistake(
        "spread-over-the-others",
        {WANTED: "np.where(is_target, 1 - smoothing, smoothing / (n_tokens - 1))"},
        near=(r"-\s*1\s*\)", *SMOOTHING_LINE),
    ),
    Mistake(
        "target-without-its-share",
        {WANTED: "np.where(is_target, 1 - smoothing, smoothing / n_tokens)"},
        near=(r"1(\.0)?\s*-\s*smoothing", *SMOOTHING_LINE),
    ),
    Mistake("smoothing-not-divided", {"smoothing / n_tokens": "smoothing"}, near=SMOOTHING_LINE),
    Mistake("target-not-lowered", {"(1 - smoothing) * is_target": "is_target"}, near=SMOOTHING_LINE),
    Mistake("not-smoothed", {WANTED: "1.0 * is_target"}, near=SMOOTHING_LINE),
    Mistake(
        "shares-swapped", {WANTED: "smoothing * is_target + (1 - smoothing) / n_tokens"}, near=SMOOTHING_LINE[::-1]
    ),
    Mistake("padding-is-zero", {COUNTS: "targets != 0"}, near=(r"[!=]=\s*0|>\s*0", *PAD_LINE)),
]
