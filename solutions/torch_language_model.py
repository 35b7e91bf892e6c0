"""The one-layer language model of assignment 10: its parameters, and its forward pass and update in PyTorch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import position_waves
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch_adam import adam
from torch_attention import attention_params
from torch_gradients import backpropagate
from torch_layers import EPS, feed_forward_params, norm_params

from autograder.exercise import Draw

Part = Mapping[str, torch.Tensor]
Model = Mapping[str, Part]
Factors = Sequence[torch.Tensor | float]


def model_params(draw: Draw, d: int, vocab_size: int) -> dict[str, dict[str, NDArray[np.float64]]]:
    return {
        "embedding": {"table": draw.normal(vocab_size, d)},
        "norm1": norm_params(draw, d),
        "attn": attention_params(draw, d),
        "norm2": norm_params(draw, d),
        "ffn": feed_forward_params(draw, d, 7),
        "final_norm": norm_params(draw, d),
        "output": {"w": draw.weights(d, vocab_size), "b": draw.normal(vocab_size, scale=0.5)},
    }


def some_ids(draw: Draw, vocab_size: int, *shape: int) -> NDArray[np.int64]:
    """Neighbours differ. With more places than tokens less one, a token repeats and one is absent."""
    tokens = draw.rng.permutation(vocab_size)[1:]
    return tokens[np.cumsum(draw.rng.integers(1, len(tokens), shape), axis=-1) % len(tokens)]


def dropout_factors(draw: Draw, *shape: int) -> NDArray[np.float64]:
    return draw.mask(*shape) / 0.6


def normed(x: torch.Tensor, norm: Part) -> torch.Tensor:
    return functional.layer_norm(x, x.shape[-1:], norm["gamma"], norm["beta"], EPS)


def residual_block(h: torch.Tensor, norm: Part, ffn: Part, factor: torch.Tensor | float) -> torch.Tensor:
    hidden = functional.linear(normed(h, norm), ffn["w1"].T, ffn["b1"]).relu()
    return h + factor * functional.linear(hidden, ffn["w2"].T, ffn["b2"])


def forward(ids: torch.Tensor, model: Model, n_heads: int, factors: Factors = (1.0, 1.0)) -> tuple[torch.Tensor, ...]:
    table, attn, output = model["embedding"]["table"], model["attn"], model["output"]
    x = functional.embedding(ids, table) + position_waves.encode(torch.arange(ids.shape[-1]), table.shape[-1])
    projected = (normed(x, model["norm1"]) @ attn[name] for name in ("w_q", "w_k", "w_v"))
    q, k, v = (rows.unflatten(-1, (n_heads, -1)).transpose(-3, -2) for rows in projected)
    heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    h = x + factors[0] * (heads.transpose(-3, -2).flatten(-2) @ attn["w_o"])
    y = residual_block(h, model["norm2"], model["ffn"], factors[1])
    return functional.linear(normed(y, model["final_norm"]), output["w"].T, output["b"]), x, h, y


def loss_and_gradients(
    inputs: torch.Tensor, targets: torch.Tensor, model: Model, n_heads: int, factors: Factors
) -> tuple[torch.Tensor, Model]:
    def loss(*arrays: torch.Tensor) -> torch.Tensor:
        logits = forward(inputs, laid_out(model, arrays), n_heads, factors)[0]
        return functional.cross_entropy(logits.flatten(end_dim=-2), targets.flatten())

    return loss(*arrays_of(model)), laid_out(model, backpropagate(1.0, loss, *arrays_of(model)))


def adamw(
    param: torch.Tensor, grad: torch.Tensor, m: torch.Tensor, v: torch.Tensor, step: int, lr: float, decay: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    return adam(param, grad, m, v, step, lr=lr, beta1=0.9, beta2=0.98, eps=1e-9, weight_decay=decay)


def arrays_of(model: Mapping[str, Mapping[str, Any]]) -> list[Any]:
    return [array for part in model.values() for array in part.values()]


def laid_out(model: Mapping[str, Mapping[str, Any]], arrays: Sequence[Any]) -> dict[str, dict[str, Any]]:
    """The inverse of `arrays_of`."""
    remaining = iter(arrays)
    return {name: {key: next(remaining) for key in part} for name, part in model.items()}
