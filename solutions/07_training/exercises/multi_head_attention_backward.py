from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch_attention import attention_params, blocked_mask
from torch_gradients import backpropagate, mask_with_a_choice

from autograder.exercise import Case, Draw, Exercise, Group, Mistake

NAMES = ("w_q", "w_k", "w_v", "w_o")


def oracle(
    grad_output: torch.Tensor,
    x_q: torch.Tensor,
    x_kv: torch.Tensor,
    params: Mapping[str, torch.Tensor],
    n_heads: int,
    mask: torch.Tensor | None = None,
) -> tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
    *batch, tq, d = x_q.shape
    tk = x_kv.shape[-2]
    module = nn.MultiheadAttention(d, n_heads, bias=False, batch_first=True, dtype=torch.float64)
    options = {"attn_mask": blocked_mask(mask, batch, n_heads, tq, tk)}

    def forward(x_q: torch.Tensor, x_kv: torch.Tensor, *matrices: torch.Tensor) -> torch.Tensor:
        weights = {"in_proj_weight": torch.cat(matrices[:3], dim=1).T, "out_proj.weight": matrices[3].T}
        memory = x_kv.reshape(-1, tk, d)
        inputs = x_q.reshape(-1, tq, d), memory, memory
        output: torch.Tensor = torch.func.functional_call(module, weights, inputs, options)[0]
        return output.reshape(x_q.shape)

    grad_x_q, grad_x_kv, *grads = backpropagate(grad_output, forward, x_q, x_kv, *(params[name] for name in NAMES))
    return grad_x_q, grad_x_kv, dict(zip(NAMES, grads, strict=True))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, d: int, heads: int, **options: NDArray[np.bool_]) -> Case:
        x_q, x_kv = draw.normal(*batch, tq, d), draw.normal(*batch, tk, d)
        return Case(draw.normal(*batch, tq, d), x_q, x_kv, attention_params(draw, d), heads, **options)

    tq, tk = draw.sizes(2, low=4)
    one_key_hidden = draw.rng.permutation(~np.eye(4, dtype=bool))  # another key in each row
    yield Group.random(
        case(tq=4, tk=4, d=4, heads=2),  # square: a missing transpose or the wrong input raises nothing
        case(tq=tq, tk=tk, d=6, heads=2),
        case(tq=3, tk=3, d=3, heads=1),
    )
    yield Group.random(
        case(2, tq=2, tk=2, d=4, heads=2),
        case(2, tq=tq, tk=tk, d=6, heads=3),
        case(3, 2, tq=2, tk=3, d=4, heads=2),
        title="batch-axes",
        weight=2.0,
    )
    yield Group.random(
        case(tq=tq, tk=tk, d=4, heads=2, mask=mask_with_a_choice(draw, tq, tk)),
        case(3, tq=tq, tk=tk, d=4, heads=2, mask=mask_with_a_choice(draw, 3, tq, tk)),
        # As many sequences as heads: a mask on the head axis raises nothing.
        case(2, tq=4, tk=4, d=4, heads=2, mask=one_key_hidden[:2].reshape(2, 1, 4)),
        case(2, 2, tq=2, tk=4, d=4, heads=2, mask=one_key_hidden.reshape(2, 2, 1, 4)),
        title="with-mask",
        weight=2.0,
    )
    x = draw.normal(2, 3, 4)
    yield Group(
        "causal-self-attention",
        Case(draw.normal(2, 3, 4), x, x, attention_params(draw, 4), 2, mask=np.tri(3, dtype=bool)),
    )


BOTH_PATHS = "via_keys + via_values"
FORWARD = "attention(q, k, v, head_mask)"
BACKWARD = "attention_backward(grad_heads, q, k, v, head_mask)"
SPLIT = "split_heads(grad_merged, n_heads)"
UNTRANSPOSED = {part: f'merge_heads(grad_{part}) @ params["w_{part}"]' for part in "qkv"}
NEAR_X_KV = (r"(grad|d)_?x_?kv\s*\+?=", r"(grad|d)_?x_?kv", r"^ {4}return", r"return")
NEAR_OUTPUT = (r"grad_output.*w_?o|w_?o.*grad_output", r"grad_output")
NEAR_BACKWARD = (r"attention_backward\(", r"softmax_backward")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x_q", "grad_x_kv", "grad_params"),
    mistakes=[
        Mistake("no-value-path", {BOTH_PATHS: "via_keys"}, near=(r"^\s*_\s*,.*w_?v", *NEAR_X_KV)),
        Mistake(
            "no-key-path",
            {BOTH_PATHS: "via_values"},
            near=(r"^\s*_\s*,.*w_?k", r"(grad|d)_?x_?kv.*=.*w_?v", *NEAR_X_KV),
        ),
        Mistake("paths-averaged", {BOTH_PATHS: f"({BOTH_PATHS}) / 2"}, near=(r"/\s*2|0?\.5\s*\*", *NEAR_X_KV)),
        Mistake(
            "input-gradients-mixed",
            [
                {"return grad_x_q, grad_x_kv,": "return grad_x_q + grad_x_kv, grad_x_q + grad_x_kv,"},
                {"return grad_x_q, grad_x_kv,": "return grad_x_q + grad_x_kv, grad_x_kv,"},
                {BOTH_PATHS: f"grad_x_q + {BOTH_PATHS}"},
                {
                    "return grad_x_q, grad_x_kv,": "total = grad_x_q + grad_x_kv if np.array_equal(x_q, x_kv) else None\n    return grad_x_q if total is None else total, grad_x_kv if total is None else total,"
                },
            ],
            near=(r"x_?q.*\+|\+.*x_?q", r"return"),
        ),
        Mistake(
            "not-back-through-w-o",
            {SPLIT: "split_heads(grad_output, n_heads)"},
            near=(r"split_heads\(\s*grad_output", *NEAR_OUTPUT),
        ),
        Mistake(
            "w-o-not-transposed",
            {SPLIT: 'split_heads(grad_output @ params["w_o"], n_heads)'},
            near=(r"grad_output\s*@", *NEAR_OUTPUT),
        ),
        Mistake(
            "projections-not-transposed",
            [
                {
                    "return grad_x_q,": f"return {UNTRANSPOSED['q']},",
                    BOTH_PATHS: f"{UNTRANSPOSED['k']} + {UNTRANSPOSED['v']}",
                },
                {"return grad_x_q,": f"return {UNTRANSPOSED['q']},"},
                {BOTH_PATHS: f"{UNTRANSPOSED['k']} + {UNTRANSPOSED['v']}"},
                {BOTH_PATHS: f"via_keys + {UNTRANSPOSED['v']}"},
                {BOTH_PATHS: f"{UNTRANSPOSED['k']} + via_values"},
            ],
            near=(r"(grad_?|\bd)[qkv]\w*\)?\s*@\s*(params\[.w_[qkv].\]|w_?[qkv]\b)(?!\.T)", *NEAR_X_KV),
        ),
        Mistake(
            "grad-w-o-from-wrong-input",
            [
                {"grad_output, merge_heads(heads),": f"grad_output, {wrong},"}
                for wrong in ("x_q", 'merge_heads(heads) @ params["w_o"]', "merge_heads(v)", "heads.reshape(x_q.shape)")
            ],
            near=(r"\bmulti_head_attention\(", r"(grad|d)_?w_?o.*=", *NEAR_OUTPUT),
        ),
        Mistake(
            "projection-with-wrong-input",
            [
                {"(grad_k), x_kv": "(grad_k), x_q"},
                {"(grad_v), x_kv": "(grad_v), x_q"},
                {"(grad_k), x_kv": "(grad_k), x_q", "(grad_v), x_kv": "(grad_v), x_q"},
                {"(grad_q), x_q": "(grad_q), x_kv"},
                {
                    "(grad_q), x_q": "(grad_q), merge_heads(q)",
                    "(grad_k), x_kv": "(grad_k), merge_heads(k)",
                    "(grad_v), x_kv": "(grad_v), merge_heads(v)",
                },
            ],
            near=(r"w_?[kv].*=.*\bx_q\b", r"w_?q.*=.*\bx_kv\b", r"(grad|d)_?w_?q.*="),
        ),
        Mistake(
            "projection-with-wrong-matrix",
            [
                {'x_kv, params["w_v"]': 'x_kv, params["w_k"]'},
                {'x_kv, params["w_k"]': 'x_kv, params["w_q"]'},
                {'x_kv, params["w_k"]': 'x_kv, params["w_v"]'},
            ],
            near=(r"(grad_?|\bd)v\b.*w_k", r"(grad_?|\bd)k\b.*w_[qv]", *NEAR_X_KV),
        ),
        Mistake(
            "not-back-through-projections",
            [
                {
                    "return grad_x_q,": "return merge_heads(grad_q),",
                    BOTH_PATHS: "merge_heads(grad_k) + merge_heads(grad_v)",
                },
                {"return grad_x_q,": "return merge_heads(grad_q),"},
                {BOTH_PATHS: "merge_heads(grad_k) + merge_heads(grad_v)"},
            ],
            near=(r"(grad|d)_?x_?(q|kv)\s*=\s*(merge|\w+\s*($|\+))", *NEAR_X_KV),
        ),
        Mistake(
            "mask-unused",
            {"None if mask is None else mask[..., None, :, :]": "None"},
            near=(r"\battention\(", *NEAR_BACKWARD),
        ),
        Mistake("mask-missing-backwards", {BACKWARD: "attention_backward(grad_heads, q, k, v)"}, near=NEAR_BACKWARD),
        Mistake("mask-missing-forwards", {FORWARD: "attention(q, k, v)"}, near=(r"\battention\(", r"\bsoftmax\(")),
        Mistake(
            "mask-without-head-axis",
            [
                {"mask[..., None, :, :]": "mask"},
                {BACKWARD: "attention_backward(grad_heads, q, k, v, mask)"},
                {FORWARD: "attention(q, k, v, mask)"},
            ],
            near=(r"attention(_backward)?\(.*\bmask\b", r"mask"),
        ),
        Mistake(
            "mask-head-axis-misplaced",
            [
                {"mask[..., None, :, :]": "mask[:, None]"},
                {"mask[..., None, :, :]": "mask[:, None] if mask.ndim > 2 else mask"},
            ],
            near=(r"mask\[|expand_dims", r"mask"),
        ),
        Mistake(
            "gradient-reshaped-only",
            [
                {SPLIT: "grad_merged.reshape(q.shape)"},
                {
                    "merge_heads(grad_q)": "grad_q.reshape(x_q.shape)",
                    "merge_heads(grad_k)": "grad_k.reshape(x_kv.shape)",
                    "merge_heads(grad_v)": "grad_v.reshape(x_kv.shape)",
                },
            ],
            near=(r"(grad|\bd)\w*\.reshape\((?!-1)", r"reshape"),
        ),
        Mistake(
            "scaled-by-full-width",
            [
                {
                    FORWARD: "attention(q / n_heads**0.5, k, v, head_mask)",
                    BACKWARD: "attention_backward(grad_heads, q / n_heads**0.5, k, v, head_mask)\n    grad_q = grad_q / n_heads**0.5",
                },
                {BACKWARD: f"{BACKWARD}\n    grad_q, grad_k = grad_q / n_heads**0.5, grad_k / n_heads**0.5"},
            ],
            near=r"sqrt|\*\*\s*-?0?\.5",
        ),
        Mistake("heads-not-split", {", n_heads)\n": ", 1)\n"}, near=NEAR_BACKWARD),
    ],
)
