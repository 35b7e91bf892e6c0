from collections.abc import Iterator
from typing import Any

import numpy as np
import textbook
import torch
from torch.nn.functional import linear, scaled_dot_product_attention

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor, w_q: torch.Tensor, w_k: torch.Tensor, w_v: torch.Tensor, causal: bool = False
) -> tuple[torch.Tensor, ...]:
    q, k, v = (linear(x, w.T) for w in (w_q, w_k, w_v))
    # PyTorch returns no weights, but they are the output when the values are an identity matrix.
    identity = torch.eye(x.size(-2), dtype=x.dtype).expand(*x.shape[:-1], -1)
    return tuple(scaled_dot_product_attention(q, k, values, is_causal=causal) for values in (v, identity))


def cases(draw: Draw) -> Iterator[Group]:
    length, d, d_k, d_v = draw.sizes(4, low=4)

    def inputs(*batch: int) -> list[Any]:
        return [draw.normal(*batch, length, d), *(draw.weights(d, width) for width in (d_k, d_k, d_v))]

    def square(*batch: int) -> list[Any]:
        return [draw.normal(*batch, 3, 3), *(draw.weights(3, 3) for _ in range(3))]

    example = textbook.X, textbook.W_Q, textbook.W_K, textbook.W_V
    yield Group.textbook(
        Case(*example).prints_as((None, textbook.WEIGHTS), textbook.DECIMALS),
        Case(*example, causal=True).prints_as((None, textbook.CAUSAL_WEIGHTS), textbook.DECIMALS),
    )
    yield Group.random(
        Case(*square()), Case(*inputs()), Case(*square(3), causal=False), Case(*inputs(2, 3)), weight=2.5
    )
    yield Group.random(
        Case(*square(), causal=True),
        Case(*inputs(), causal=True),
        Case(*inputs(1), causal=True),  # a mask sized by this batch is 1×1, and silently hides nothing
        Case(*inputs(2), causal=True),
        Case(*inputs(3, 2), causal=True),
        weight=2.5,
        title="with-causal-mask-against",
    )
    yield Group("rows-sum-1", Case(*square(), causal=True).sums_to(1, part=1), weight=0.5)
    x, *matrices = inputs()
    other_ending = np.concatenate([x[:2], draw.normal(length - 2, d)])
    yield Group(
        "future-does-not-leak",
        Case(x, *matrices, causal=True).agrees_with(
            Case(other_ending, *matrices, causal=True), np.s_[:2], np.s_[:2], part=0
        ),
    )
    order = np.roll(np.arange(length), draw.integer(1, length - 1)).tolist()
    yield Group(
        "reordering-words-reorders-outputs",
        Case(x[order], *matrices).agrees_with(Case(x, *matrices), theirs=np.s_[order, :], part=0),
        weight=0.5,
    )


MASK = "causal_mask(x.shape[-2])"
CALL = "attention(q, k, v, mask)"
MASKED_LATE = """output, weights = attention(q, k, v)
    weights = weights if mask is None else weights * mask
    return {output}, weights"""
AT_CALL = (r"\battention\(", r"softmax|return")
AT_FLAG = (r"\bcausal\b", r"causal_mask|tri[lu]?\(", *AT_CALL)

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    divisor=Divisor(
        lambda x, w_q, w_k, w_v, causal=False: float(w_k.shape[-1] ** 0.5),
        part=1,
        before_softmax=True,
        near=(r"sqrt|\*\*", r"/", *AT_CALL),
    ),
    mistakes=[
        Mistake("causal-ignored", {"if causal else": "if False else"}, near=AT_CALL),
        Mistake("always-causal", {"if causal else": "if True else"}, near=AT_FLAG),
        Mistake("causal-reversed", {"if causal else": "if not causal else"}, near=AT_FLAG),
        Mistake("flag-as-mask", {"v, mask)": "v, causal)"}, near=AT_CALL),
        Mistake("mask-sized-by-batch", {"x.shape[-2]": "x.shape[0]"}, near=(r"shape|len\(", r"causal_mask")),
        Mistake(
            "mask-inverted",
            {"mask = causal_mask": "mask = ~causal_mask"},
            near=(r"~|logical_not|where|triu", r"causal_mask"),
        ),
        Mistake(
            "only-weights-masked",
            [{f"return {CALL}": MASKED_LATE.format(output=output)} for output in ("output", "weights @ v")],
            near=(r"where|\*|tril", *AT_CALL),
        ),
        Mistake(
            "not-projected",
            [{"attention(q, k, v,": "attention(x, x, x,"}, {"attention(q, k, v,": "attention(q, k, x,"}],
            near=AT_CALL,
        ),
        Mistake(
            "roles-swapped",
            [{"q, k, v = ": f"{order} = "} for order in ("k, q, v", "q, v, k")],
            near=(r"\bk\w*,\s*q|\bv\w*,\s*k|w_k,\s*w_q|w_v,\s*w_k", r"project_qkv", *AT_CALL),
        ),
    ],
)
