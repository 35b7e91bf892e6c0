from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch_gradients import backpropagate, mask_with_a_choice

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    grad_output: torch.Tensor, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, ...]:
    return backpropagate(grad_output, partial(functional.scaled_dot_product_attention, attn_mask=mask), q, k, v)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, d_k: int, d_v: int, **options: NDArray[np.bool_]) -> Case:
        q, k, v = draw.normal(*batch, tq, d_k), draw.normal(*batch, tk, d_k), draw.normal(*batch, tk, d_v)
        return Case(draw.normal(*batch, tq, d_v), q, k, v, **options)

    tq, tk, d_k, d_v = draw.sizes(4, low=3)
    uneven = partial(case, tq=tq, tk=tk, d_k=d_k, d_v=d_v)
    even = partial(case, tq=3, tk=3, d_k=3, d_v=3)  # a missing transpose raises nothing
    yield Group.random(even(), uneven(), case(tq=3, tk=3, d_k=2, d_v=4))
    yield Group.random(even(3), uneven(2), uneven(2, 3), title="batch-axes", weight=2.0)
    yield Group.random(
        even(mask=np.tri(3, dtype=bool)),
        even(3, mask=mask_with_a_choice(draw, 3, 3, 3)),
        uneven(2, 3, mask=mask_with_a_choice(draw, tq, tk)),
        uneven(2, mask=mask_with_a_choice(draw, 2, 1, tk)),
        title="with-mask",
        weight=2.0,
    )


SCALE = "np.sqrt(q.shape[-1])"
WEIGHTS = "_, weights = attention(q, k, v, mask)"
SOFTMAX = "softmax_backward(grad_weights, weights)"
Q_SCALE, K_SCALE = "@ k / root_d_k", "@ q / root_d_k"
NEAR_Q = (r"(grad|d)_?q\w*\s*=", r"@\s*k\b")
NEAR_K = (r"(grad_?k|\bdk)\w*\s*=.*(@|matmul|einsum)", r"@\s*q\b")
NEAR_V = (r"(grad_?v|\bdv)\w*\s*=.*(@|matmul|einsum)", r"@\s*grad_output")
NEAR_SCALE = (r"sqrt|\*\*\s*-?0?\.5", r"shape\[")
NEAR_WEIGHTS = (r"\battention\(", r"\bsoftmax\(", r"exp\(")
NEAR_SOFTMAX = (r"softmax_backward", r"(grad|d)_?s\w*\s*=")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_q", "grad_k", "grad_v"),
    mistakes=[
        Mistake("no-scale", {SCALE: "1.0"}, near=NEAR_Q),
        Mistake("grad-q-not-scaled", {Q_SCALE: "@ k"}, near=NEAR_Q),
        Mistake("grad-k-not-scaled", {K_SCALE: "@ q"}, near=NEAR_K),
        Mistake("multiplied-by-scale", {SCALE: f"1 / {SCALE}"}, near=(r"\*=?\s*(np\.sqrt|math\.sqrt|scale)", *NEAR_Q)),
        Mistake("divided-by-d-k", {SCALE: "q.shape[-1]"}, near=(r"/\s*(d_?k|\w\.shape)", *NEAR_Q)),
        Mistake(
            "scale-from-another-axis",
            [
                {SCALE: f"np.sqrt({size})", **forward}
                for size in ("v.shape[-1]", "k.shape[-2]", "q.shape[-2]", "q.shape[0]", "q.shape[1]")
                for forward in ({}, {"attention(q, ": f"attention(q * np.sqrt(q.shape[-1] / {size}), "})
            ],
            near=(r"shape\[|len\(", *NEAR_SCALE),
        ),
        Mistake("grad-v-scaled", {"@ grad_output\n": f"@ grad_output / {SCALE}\n"}, near=NEAR_V),
        Mistake(
            "weights-without-mask",
            [
                {"v, mask)": "v)"},
                {"v, mask)": "v)", SOFTMAX: f"{SOFTMAX} * (True if mask is None else mask)"},
                {"v, mask)": "v)\n    weights = weights * (True if mask is None else mask)"},
            ],
            near=NEAR_WEIGHTS,
        ),
        Mistake(
            "weights-without-scale",
            {"attention(q, ": f"attention(q * {SCALE}, "},
            near=(r"\bq\s*@|matmul\(q|einsum.*\bq\b", *NEAR_WEIGHTS),
        ),
        Mistake(
            "scores-for-weights",
            [
                {SOFTMAX: "softmax_backward(grad_weights, attention_scores(q, k))"},
                {
                    SOFTMAX: "softmax_backward(grad_weights, np.where(True if mask is None else mask, attention_scores(q, k), -np.inf))"
                },
                {WEIGHTS: "weights = attention_scores(q, k)"},
            ],
            near=NEAR_SOFTMAX,
        ),
        Mistake("softmax-arguments-swapped", {SOFTMAX: "softmax_backward(weights, grad_weights)"}, near=NEAR_SOFTMAX),
        Mistake("grad-k-not-transposed", {"grad_scores.swapaxes(-1, -2)": "grad_scores"}, near=NEAR_K),
        Mistake(
            "grad-k-transposed",
            {f"grad_scores.swapaxes(-1, -2) {K_SCALE}": "q.swapaxes(-1, -2) @ grad_scores / root_d_k"},
            near=NEAR_K,
        ),
        Mistake("grad-v-not-transposed", {"weights.swapaxes(-1, -2)": "weights"}, near=NEAR_V),
        Mistake(
            "grad-weights-misarranged",
            [
                {"grad_output @ v.swapaxes(-1, -2)": "grad_output @ v"},
                {"grad_output @ v.swapaxes(-1, -2)": "v @ grad_output.swapaxes(-1, -2)"},
            ],
            near=(r"grad_output.*\bv\b|\bv\b.*grad_output",),
        ),
        Mistake(
            "own-factor",
            [{"grad_scores @ k": "grad_scores @ q", "-2) @ q": "-2) @ k"}, {Q_SCALE: K_SCALE}, {K_SCALE: Q_SCALE}],
            near=(r"(grad|d)_?q\w*\s*=.*@\s*q\b", r"(grad|d)_?k\w*\s*=.*@\s*k\b", *NEAR_Q),
        ),
    ],
)
