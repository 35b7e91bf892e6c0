from collections.abc import Iterator
from typing import Any

import numpy as np
import textbook
import torch
from torch.nn.functional import scaled_dot_product_attention

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake


def oracle(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    # PyTorch returns no weights, but they are the output when the values are an identity matrix.
    identity = torch.eye(k.size(-2), dtype=k.dtype).expand(*k.shape[:-1], -1)
    return scaled_dot_product_attention(q, k, v, mask), scaled_dot_product_attention(q, k, identity, mask)


def cases(draw: Draw) -> Iterator[Group]:
    outer, batch, tq, tk, d_v = draw.sizes(5)
    d_k = 8

    def inputs(*axes: int) -> list[Any]:
        return [draw.normal(*axes, tq, d_k), draw.normal(*axes, tk, d_k), draw.normal(*axes, tk, d_v)]

    def square(*axes: int) -> list[Any]:
        return list(draw.normal(3, *axes, 3, 3))

    example = textbook.Q, textbook.K, textbook.V
    yield Group.textbook(
        Case(*example).prints_as((None, textbook.WEIGHTS), textbook.DECIMALS),
        Case(*example, mask=textbook.MASK).prints_as((None, textbook.CAUSAL_WEIGHTS), textbook.DECIMALS),
    )
    yield Group.random(Case(*square()), Case(*inputs()), Case(*square(3)), Case(*inputs(outer, batch)), weight=2)
    yield Group.random(
        Case(*square(), mask=draw.mask(3, 3)),
        Case(*square(), mask=textbook.MASK[::-1].copy()),  # one row hides nothing
        Case(*square(3), mask=draw.mask(3, 3)),
        Case(*square(3), mask=draw.mask(3, 1, 3)),
        Case(*inputs(batch), mask=draw.mask(tq, tk)),
        Case(*inputs(batch), mask=draw.mask(batch, tq, tk)),
        Case(*inputs(outer, batch), mask=draw.mask(outer, 1, 1, tk)),
        title="random-masks-against-pytorch",
    )
    # The first feature moves each row of scores by about 1000, so the weights do not saturate.
    far_q, far_k, far_v = square()
    far_q[:, 0], far_k[:, 0] = (42.0, -42.0, 42.0), 42.0
    yield Group(
        "rows-sum-1",
        Case(far_q, far_k, far_v).sums_to(1, part=1),
        Case(*inputs(batch), mask=draw.mask(tq, tk)).sums_to(1, part=1),
    )
    yield Group("visible-score-exactly-0", Case(*example, mask=textbook.MASK.T.copy()), weight=0.5)
    q, k, v = square()
    other_k, other_v = (np.concatenate([rows[:2], draw.normal(1, 3)]) for rows in (k, v))
    yield Group(
        "hidden-key-does-not",
        Case(q, k, v, mask=textbook.MASK).agrees_with(
            Case(q, other_k, other_v, mask=textbook.MASK), np.s_[:2], np.s_[:2], part=0
        ),
    )


SCORES = "attention_scores(q, k)"
FILL = "np.where(mask, scores, -np.inf)"
WEIGHTS = "weights = softmax(scores)"
OUTPUT = "weights @ v"
ROOT = "np.sqrt(q.shape[-1])"
AT_MASKING = (r"where|\[.*mask.*\]\s*[-+]?=|[-+*]=?\s*\(?[~\w\s-]*mask|mask\w*\)?\s*\*", r"inf\b|1e", r"mask")
AT_SOFTMAX = (r"softmax", r"exp\(")
AT_OUTPUT = (r"(@|\*|dot\(|matmul\(|einsum\().*\bv\b", r"return")
AT_SCALE = (r"sqrt|\*\*", r"/", r"scores")

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    divisor=Divisor(lambda q, k, v, mask=None: float(q.shape[-1] ** 0.5), part=1, before_softmax=True, near=AT_SCALE),
    mistakes=[
        Mistake("mask-ignored", {FILL: "scores"}, near=(*AT_MASKING, *AT_SOFTMAX)),
        Mistake(
            "mask-inverted",
            [
                {"np.where(mask,": "np.where(~mask,"},
                {FILL: "np.where(mask, -1e9, scores)"},
                {FILL: "scores - 1e9 * mask"},
            ],
            near=AT_MASKING,
        ),
        Mistake("hidden-scores-zero", {FILL: "scores * mask"}, near=(r"1e-\d", *AT_MASKING)),
        Mistake(
            "mask-after-softmax",
            [
                {
                    FILL: "scores",
                    WEIGHTS: f"{WEIGHTS}\n    if mask is not None: weights = np.where(mask, weights, {fill})",
                }
                for fill in ("0.0", "-np.inf", "-1e9")
            ]
            + [{FILL: "scores", " v, weights": " v, weights if mask is None else weights * mask"}],
            near=AT_MASKING,
        ),
        Mistake("scaled-twice", {SCORES: f"{SCORES} / {ROOT}"}, near=AT_SCALE),
        Mistake(
            "softmax-over-queries",
            [{"softmax(scores)": f"softmax(scores, axis={axis})"} for axis in (-2, 0, 1)],
            near=(r"softmax", r"sum"),
        ),
        Mistake(
            "mask-used-as-index",
            [{f"scores = {FILL}": f"scores[~mask] = {fill}"} for fill in ("-np.inf", "-1e9")],
            near=(r"\[.*mask.*\]\s*[-+]?=", *AT_MASKING),
        ),
        Mistake("scores-mix-values", [{OUTPUT: "scores @ v"}, {"softmax(scores)": "scores"}], near=AT_OUTPUT),
        Mistake(
            "hidden-scores-positive", [{"-np.inf": "np.inf"}, {"-np.inf": "1e9"}], near=(r"inf\b|1e|nan", *AT_MASKING)
        ),
        Mistake("zero-times-infinity", {FILL: "scores + (1 - mask) * -np.inf"}, near=(r"inf\b", *AT_MASKING)),
        Mistake("mask-added", {FILL: "scores + mask"}, near=AT_MASKING),
        Mistake(
            "causal-mask-assumed",
            [
                {"np.where(mask,": "np.where(np.tri(scores.shape[-1], dtype=bool),"},
                {"np.where(mask,": "np.where(np.tri(*scores.shape[-2:], dtype=bool),"},
            ],
            near=(r"causal_mask|tri[lu]?\(", *AT_MASKING),
        ),
        Mistake(
            "none-hides-everything",
            [{"if mask is not None:": "if True:"}, {"if mask is not None:": "if True:", "-np.inf": "-1e9"}],
            near=AT_MASKING,
        ),
        Mistake(
            "scaled-after-softmax",
            [
                {"softmax(scores)": f"softmax(scores * {ROOT}) / {ROOT}"},
                {"softmax(scores)": f"softmax(scores) / {ROOT}"},
            ],
            near=AT_SCALE,
        ),
        Mistake("scores-returned", [{" v, weights": " v, scores"}, {" v, weights": f" v, {SCORES}"}], near=r"return"),
        Mistake(
            "values-not-used",
            [{OUTPUT: "weights @ k"}, {OUTPUT: "weights @ q"}],
            near=(r"(@|dot\(|matmul\().*\b[kq]\b\)?\s*(,.*)?$", r"return"),
        ),
        Mistake(
            "not-a-weighted-mean",
            [{OUTPUT: product} for product in ("weights * v", "v @ weights", "np.swapaxes(weights, -1, -2) @ v")],
            near=AT_OUTPUT,
        ),
        Mistake("values-across-batch", {OUTPUT: "np.dot(weights, v)"}, near=AT_OUTPUT),
        Mistake(
            "mask-transposed",
            {"np.where(mask,": "np.where(np.swapaxes(mask, -1, -2),"},
            near=(r"mask\w*\.(T\b|swapaxes|transpose)|(swapaxes|transpose)\(\s*mask", *AT_MASKING),
        ),
    ],
)
