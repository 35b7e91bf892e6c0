from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import scaled_dot_product_attention

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, mask: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    head_mask = None if mask is None else mask.unsqueeze(-3)
    # Averaging the rows of an identity matrix gives the weights themselves.
    identity = torch.eye(k.shape[-2], dtype=k.dtype).expand(*k.shape[:-1], -1)
    return (
        scaled_dot_product_attention(q, k, v, head_mask, enable_gqa=True),
        scaled_dot_product_attention(q, k, identity, head_mask, enable_gqa=True),
    )


def cases(draw: Draw) -> Iterator[Group]:
    tq, tk, d_k, d_v = draw.sizes(4)

    def qkv(*batch: int, heads: int, kv_heads: int) -> list[NDArray[np.float64]]:
        return [
            draw.normal(*batch, heads, tq, d_k),
            draw.normal(*batch, kv_heads, tk, d_k),
            draw.normal(*batch, kv_heads, tk, d_v),
        ]

    yield Group.random(
        Case(draw.normal(4, 2, 2), draw.normal(2, 2, 2), draw.normal(2, 2, 2)),
        Case(*qkv(heads=6, kv_heads=2)),
        Case(*qkv(2, heads=6, kv_heads=3)),
        Case(*qkv(2, 3, heads=4, kv_heads=2)),
        weight=4,
    )
    yield Group.random(
        Case(*qkv(heads=4, kv_heads=2), mask=draw.mask(tq, tk)),
        Case(draw.normal(4, 4, 4, 4), draw.normal(4, 2, 4, 4), draw.normal(4, 2, 4, 4), mask=draw.mask(4, 4, 4)),
        Case(*qkv(2, heads=4, kv_heads=2), mask=draw.mask(2, 1, tk)),
        Case(*qkv(2, 2, heads=4, kv_heads=2), mask=draw.mask(tq, tk)),
        title="with-mask",
    )
    yield Group(
        "one-key-head-or",
        Case(*qkv(heads=3, kv_heads=1)),
        Case(draw.normal(3, 3, 3, 3), draw.normal(3, 3, 3, 3), draw.normal(3, 3, 3, 3)),
    )


KEYS = "np.repeat(k, group, axis=-3)"
VALUES = "np.repeat(v, group, axis=-3)"
TILED_KEYS = "np.concatenate([k] * group, axis=-3)"
TILED_VALUES = "np.concatenate([v] * group, axis=-3)"
HEAD_MASK = "mask[..., None, :, :]"

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    mistakes=[
        Mistake(
            "groups-interleaved", {KEYS: TILED_KEYS, VALUES: TILED_VALUES}, near=[r"tile|%|concat", r"reshape|repeat"]
        ),
        Mistake(
            "keys-and-values-grouped-differently",
            [{KEYS: TILED_KEYS}, {VALUES: TILED_VALUES}],
            near=[r"tile|%|concat", r"repeat"],
        ),
        Mistake(
            "wrong-group-size",
            [
                {KEYS: f"k[..., {index}, :, :]", VALUES: f"v[..., {index}, :, :]"}
                for index in ("np.arange(q.shape[-3]) // k.shape[-3]", "np.arange(q.shape[-3]) % group")
            ],
            near=[r"\b(i|h|head) *(//|%)|arange.*(//|%)", r"//|%"],
        ),
        Mistake(
            "one-shared-head",
            [
                {KEYS: "k[..., :1, :, :]", VALUES: "v[..., :1, :, :]"},
                {KEYS: "k.mean(axis=-3, keepdims=True)", VALUES: "v.mean(axis=-3, keepdims=True)"},
            ],
            near=[r"mean", r"\bk\["],
        ),
        Mistake(
            "queries-merged",
            {
                KEYS: "k",
                VALUES: "v",
                "attention(q, keys": "attention(q.reshape(*k.shape[:-2], group, *q.shape[-2:]).mean(axis=-3), keys",
            },
            near=[r"mean", r"reshape"],
        ),
        Mistake("mask-on-head-axis", {HEAD_MASK: "mask"}, near=[r"attention\(.*mask", r"mask"]),
        Mistake("mask-dropped", {HEAD_MASK: "None"}, near=[r"attention\(", r"softmax"]),
        Mistake(
            "heads-merged",
            {"return output, weights": "return np.concatenate(np.moveaxis(output, -3, 0), axis=-1), weights"},
            near=[r"merge_heads", r"return"],
        ),
    ],
)
