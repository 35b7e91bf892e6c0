from collections.abc import Iterator

import numpy as np
import torch
from torch_gradients import backpropagate, mask_with_a_choice

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(grad_output: torch.Tensor, probs: torch.Tensor, axis: int = -1) -> torch.Tensor:
    # The log-probabilities are scores whose softmax is `probs`.
    return backpropagate(grad_output, lambda x: torch.softmax(x, dim=axis), probs.log())[0]


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, masked: bool = False, **options: int) -> Case:
        exps = np.exp(draw.normal(*shape))
        if masked:
            exps *= mask_with_a_choice(draw, *shape)
        return Case(draw.normal(*shape), exps / exps.sum(axis=options.get("axis", -1), keepdims=True), **options)

    batch, heads, rows, columns = draw.sizes(4)
    yield Group.random(
        case(3, 3),  # square: a missing keepdims raises nothing
        case(columns),
        case(rows, columns),
        case(3, 3, 3),
        case(batch, heads, rows, columns),
    )
    yield Group(
        "other-axes", case(3, 3, axis=0), case(batch, rows, columns, axis=1), case(batch, heads, rows, columns, axis=-2)
    )
    yield Group("probabilities-0", case(4, 4, masked=True), case(batch, rows, 5, masked=True))
    yield Group("rows-gradient-sum-0", case(4, 4).sums_to(0), case(batch, rows, columns).sums_to(0))


PRODUCTS = "(grad_output * probs)"
SUM = ".sum(axis=axis, keepdims=True)"
RESULT = "probs * (grad_output - weighted_mean)"
NEAR_SUM = (r"sum|mean|einsum", r"return")
NEAR_RESULT = (r"\*.*\s-\s|\s-\s.*\*", r"\w\s*-\s*[\w(]", r"\*", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "diagonal-only",
            {RESULT: "grad_output * probs * (1 - probs)"},
            near=(r"1(\.0?)?\s*-", r"\*\*\s*2", *NEAR_RESULT),
        ),
        Mistake("no-sum-term", {RESULT: "probs * grad_output"}, near=NEAR_RESULT),
        Mistake(
            "straight-through",
            {RESULT: "grad_output.copy()"},
            near=(r"softmax_backward", r"(scores|_s|ds)\s*=", r"return"),
        ),
        Mistake(
            "no-outer-factor",
            [{RESULT: "grad_output - weighted_mean"}, {RESULT: "(probs * grad_output - weighted_mean)"}],
            near=NEAR_RESULT,
        ),
        Mistake(
            "log-softmax-formula",
            [{RESULT: f"grad_output - probs * grad_output{SUM}"}, {RESULT: "grad_output - probs * weighted_mean"}],
            near=NEAR_RESULT,
        ),
        Mistake(
            "sum-not-weighted",
            [{PRODUCTS: "grad_output"}, {PRODUCTS + SUM: "grad_output.mean(axis=axis, keepdims=True)"}],
            near=NEAR_SUM,
        ),
        Mistake("mean-for-sum", {".sum(": ".mean("}, near=(r"mean\(", *NEAR_SUM)),
        Mistake("sum-without-keepdims", {", keepdims=True": ""}, near=NEAR_SUM),
        Mistake(
            "wrong-axis",
            [{"axis=axis": f"axis={axis}"} for axis in (-1, 0, 1, -2)],
            near=(r"axis\s*=\s*-?\d", *NEAR_SUM),
        ),
        Mistake("sum-over-everything", {SUM: ".sum()"}, near=NEAR_SUM),
        Mistake(
            "wrong-sign",
            [{"- weighted_mean": "+ weighted_mean"}, {"grad_output - weighted_mean": "weighted_mean - grad_output"}],
            near=(r"\*.*\s[-+]\s|\s[-+]\s.*\*", *NEAR_RESULT),
        ),
        Mistake(
            "softmax-applied-again",
            {
                "weighted_mean = ": "probs = np.exp(probs) / np.exp(probs).sum(axis, keepdims=True)\n    weighted_mean = "
            },
            near=(r"softmax\(|exp\(",),
        ),
        Mistake(
            "no-upstream",
            [{RESULT: "probs * (1 - probs)"}, {RESULT: "np.zeros_like(probs)"}],
            near=(r"1(\.0?)?\s*-", *NEAR_RESULT),
        ),
        Mistake("cross-entropy-shortcut", {RESULT: "probs - grad_output"}, near=NEAR_RESULT),
    ],
)
