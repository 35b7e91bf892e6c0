from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import textbook
import torch
from torch import nn
from torch_attention import attention_params, blocked_mask, load_attention

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake


def oracle(
    x_q: torch.Tensor,
    x_kv: torch.Tensor,
    params: Mapping[str, torch.Tensor],
    n_heads: int,
    mask: torch.Tensor | None = None,
) -> tuple[torch.Tensor, torch.Tensor]:
    *batch, tq, d = x_q.shape
    tk = x_kv.size(-2)
    module = nn.MultiheadAttention(d, n_heads, bias=False, batch_first=True, dtype=torch.float64)
    load_attention(module, params)
    queries, memory = x_q.reshape(-1, tq, d), x_kv.reshape(-1, tk, d)
    blocked = blocked_mask(mask, batch, n_heads, tq, tk)
    with torch.no_grad():
        output, weights = module(queries, memory, memory, attn_mask=blocked, average_attn_weights=False)
    return output.reshape(x_q.shape), weights.reshape(*batch, n_heads, tq, tk)


def cases(draw: Draw) -> Iterator[Group]:
    heads, batch = draw.rng.permutation([2, 3]).tolist()
    tq, tk, d_head = draw.sizes(3, low=4)
    d = heads * d_head

    def inputs(*axes: int) -> list[Any]:
        return [draw.normal(*axes, tq, d), draw.normal(*axes, tk, d), attention_params(draw, d), heads]

    def square(*axes: int) -> list[Any]:
        """Three words and three heads of width 3, so that no confusion of axes raises an error."""
        return [*draw.normal(2, *axes, 3, 9), attention_params(draw, 9), 3]

    one_head = {"w_q": textbook.W_Q, "w_k": textbook.W_K, "w_v": textbook.W_V, "w_o": np.eye(2)}
    yield Group.textbook(
        Case(textbook.X, textbook.X, one_head, 1).prints_as((None, textbook.WEIGHTS[None]), textbook.DECIMALS),
        weight=0.5,
    )
    x = draw.normal(3, 4)
    yield Group.random(
        Case(x, x, attention_params(draw, 4), 2), Case(*inputs()), Case(*square(3)), Case(*inputs(2, batch))
    )
    yield Group.random(
        Case(*square(), mask=draw.mask(3, 3)),
        Case(*square(3), mask=draw.mask(3, 1, 3)),
        Case(*inputs(batch), mask=draw.mask(tq, tk)),
        Case(*inputs(batch), mask=draw.mask(batch, tq, tk)),
        Case(*square(3, 3), mask=draw.mask(3, 3, 1, 3)),
        Case(*inputs(2, batch), mask=draw.mask(batch, 1, tk)),
        title="random-masks-against-pytorch",
    )
    yield Group("rows-sum-1", Case(*inputs(), mask=draw.mask(tq, tk)).sums_to(1, part=1), weight=0.5)
    x, _, params, n_heads = square()
    other_ending = np.concatenate([x[:2], draw.normal(1, 9)])
    yield Group(
        "with-causal-mask-future",
        Case(x, x, params, n_heads, mask=textbook.MASK).agrees_with(
            Case(other_ending, other_ending, params, n_heads, mask=textbook.MASK), np.s_[:2], np.s_[:2], part=0
        ),
        weight=0.5,
    )
    order = [2, 0, 1]
    yield Group(
        "reordering-words-reorders-outputs",
        Case(x[order], x[order], params, n_heads).agrees_with(
            Case(x, x, params, n_heads), theirs=np.s_[order, :], part=0
        ),
        weight=0.5,
    )


HEAD_AXIS = "np.expand_dims(mask, -3)"
W_O = ' @ params["w_o"]'
AT_CALL = (r"\battention\(", r"softmax")
AT_HEAD_AXIS = (r"mask\w*\)?\[|expand_dims|newaxis|mask\w*\.reshape", r"\battention\(|where", r"mask")
AT_SCALE = (r"sqrt|\*\*", r"/", *AT_CALL)
AT_KEYS, AT_VALUES = r"^\s*k\w*\s*=", r"^\s*v\w*\s*="

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "weights"),
    divisor=Divisor(
        lambda x_q, x_kv, params, n_heads, mask=None: float((x_q.shape[-1] / n_heads) ** 0.5),
        part=1,
        before_softmax=True,
        near=AT_SCALE,
    ),
    mistakes=[
        Mistake("scaled-by-model-width", {"attention(q,": "attention(q / np.sqrt(n_heads),"}, near=AT_SCALE),
        Mistake("mask-without-head-axis", {HEAD_AXIS: "mask"}, near=AT_HEAD_AXIS),
        Mistake(
            "head-axis-misplaced",
            [
                {HEAD_AXIS: "mask[:, None]"},
                {HEAD_AXIS: "mask[:, None] if mask.ndim > 2 else mask"},
                {HEAD_AXIS: "mask[:, None] if mask.ndim == 3 else mask"},
                {HEAD_AXIS: "np.expand_dims(mask, -2)"},
            ],
            near=AT_HEAD_AXIS,
        ),
        Mistake("mask-ignored", {"v, mask)": "v)"}, near=AT_CALL),
        Mistake(
            "mask-inverted",
            {"expand_dims(mask,": "expand_dims(~mask,"},
            near=(r"additive_mask|~|logical_not", r"where", *AT_CALL),
        ),
        Mistake("no-output-projection", {W_O: ""}, near=(r"merge_heads|concatenate", r"return")),
        Mistake(
            "weights-transposed",
            [{'"]': '"].T'}, {W_O: f"{W_O}.T"}],
            near=(r"w_?[qkvo].{0,2}\.T\b", r"\.T\b|transpose", r"w_o"),
        ),
        Mistake(
            "keys-or-values-from-x-q",
            [
                {"x_kv @": "x_q @"},
                {"k = split_heads(x_kv": "k = split_heads(x_q"},
                {"v = split_heads(x_kv": "v = split_heads(x_q"},
            ],
            near=(r"x_q[^,]*w_[kv]", r"project_qkv\(\s*x_q", AT_KEYS),
        ),
        Mistake("queries-from-x-kv", {"(x_q @": "(x_kv @"}, near=(r"x_kv[^,]*w_q", r"project_qkv\(\s*x_kv", r"w_q")),
        Mistake("keys-from-another-matrix", [{'"w_k"': '"w_q"'}, {'"w_k"': '"w_v"'}], near=(AT_KEYS, r"x_kv")),
        Mistake("values-from-another-matrix", [{'"w_v"': '"w_k"'}, {'"w_v"': '"w_q"'}], near=(AT_VALUES, r"x_kv")),
        Mistake("keys-and-values-swapped", {", k, v,": ", v, k,"}, near=(r"\bv\w*,\s*k", AT_KEYS, *AT_CALL)),
        Mistake(
            "not-projected",
            {f' @ params["{name}"]': "" for name in ("w_q", "w_k", "w_v")},
            near=(r"split_heads", r"x_q"),
        ),
        Mistake(
            "one-wide-head",
            [
                {", n_heads)": ", 1)"},
                {"split_heads(": "(", ", n_heads)": ")", "merge_heads(heads)": "heads", HEAD_AXIS: "mask"},
            ],
            near=(r"split_heads", *AT_CALL),
        ),
        Mistake("weights-averaged", {"], weights": "], weights.mean(axis=-3)"}, near=(r"mean|sum", r"return")),
        Mistake("heads-not-merged", {f"merge_heads(heads){W_O}": "heads"}, near=r"return"),
    ],
)
