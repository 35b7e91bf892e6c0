"""Parameters of encoder and decoder layers, and PyTorch's own layers loaded with them."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch_attention import attention_params, blocked_mask, load_attention

from autograder.exercise import Draw

EPS = 1e-6

Layer = TypeVar("Layer", nn.TransformerEncoderLayer, nn.TransformerDecoderLayer)


def norm_params(draw: Draw, d: int) -> dict[str, NDArray[np.float64]]:
    """`gamma` stays away from 0 and from 1, so that it neither hides a column nor goes unnoticed."""
    return {"gamma": 1 + draw.rng.choice([-1, 1], d) * draw.rng.uniform(0.2, 0.6, d), "beta": draw.normal(d, scale=0.5)}


def feed_forward_params(draw: Draw, d: int, d_ff: int) -> dict[str, NDArray[np.float64]]:
    return {
        "w1": draw.weights(d, d_ff),
        "b1": draw.normal(d_ff, scale=0.5),
        "w2": draw.weights(d_ff, d),
        "b2": draw.normal(d, scale=0.5),
    }


def encoder_params(draw: Draw, d: int, d_ff: int) -> dict[str, Any]:
    return {
        "attn": attention_params(draw, d),
        "ffn": feed_forward_params(draw, d, d_ff),
        "norm1": norm_params(draw, d),
        "norm2": norm_params(draw, d),
    }


def decoder_params(draw: Draw, d: int, d_ff: int) -> dict[str, Any]:
    return {
        "self_attn": attention_params(draw, d),
        "cross_attn": attention_params(draw, d),
        "ffn": feed_forward_params(draw, d, d_ff),
        "norm1": norm_params(draw, d),
        "norm2": norm_params(draw, d),
        "norm3": norm_params(draw, d),
    }


def padding(draw: Draw, batch: int, length: int) -> NDArray[np.bool_]:
    """A `(batch, 1, length)` padding mask. Every sentence is padded, and neighbours differ if `length` is 3 or more."""
    words = 1 + (draw.integer(0, length) + np.arange(batch)) % (length - 1)
    return np.arange(length) < words[:, None, None]


@torch.no_grad()
def run_encoder_layer(
    x: torch.Tensor, params: Mapping[str, Any], n_heads: int, mask: torch.Tensor | None
) -> tuple[torch.Tensor, torch.Tensor]:
    *batch_shape, length, _ = x.shape
    layer = loaded_layer(nn.TransformerEncoderLayer, params, n_heads)
    load_attention(layer.self_attn, params["attn"])
    source, blocked = _one_batch_axis(x), blocked_mask(mask, batch_shape, n_heads, length, length)
    # The layer discards its attention weights, so its attention module is asked for them separately.
    _, weights = layer.self_attn(source, source, source, attn_mask=blocked, average_attn_weights=False)
    return layer(source, src_mask=blocked).reshape(x.shape), weights.reshape(*batch_shape, n_heads, length, length)


@torch.no_grad()
def run_decoder_layer(
    x: torch.Tensor, memory: torch.Tensor, params: Mapping[str, Any], n_heads: int, memory_mask: torch.Tensor | None
) -> torch.Tensor:
    *batch_shape, length, _ = x.shape
    layer = loaded_layer(nn.TransformerDecoderLayer, params, n_heads)
    load_attention(layer.self_attn, params["self_attn"])
    load_attention(layer.multihead_attn, params["cross_attn"])
    output: torch.Tensor = layer(
        _one_batch_axis(x),
        _one_batch_axis(memory),
        tgt_mask=torch.ones(length, length, dtype=torch.bool).triu(1),
        memory_mask=blocked_mask(memory_mask, batch_shape, n_heads, length, memory.shape[-2]),
    )
    return output.reshape(x.shape)


def loaded_layer(kind: type[Layer], params: Mapping[str, Any], n_heads: int) -> Layer:
    """A post-norm layer with our feed-forward and norm parameters.

    It stays in training mode: without dropout that computes the same, and keeps PyTorch off its fused fast path.
    """
    ffn = params["ffn"]
    d, d_ff = ffn["w1"].shape
    layer = kind(d, n_heads, d_ff, dropout=0.0, layer_norm_eps=EPS, batch_first=True, dtype=torch.float64)
    layer.linear1.load_state_dict({"weight": ffn["w1"].T, "bias": ffn["b1"]})
    layer.linear2.load_state_dict({"weight": ffn["w2"].T, "bias": ffn["b2"]})
    for name, module in layer.named_children():
        if isinstance(module, nn.LayerNorm):
            module.load_state_dict({"weight": params[name]["gamma"], "bias": params[name]["beta"]})
    return layer


def _one_batch_axis(x: torch.Tensor) -> torch.Tensor:
    return x.reshape(-1, *x.shape[-2:])


def tensors(nest: Any) -> Any:
    """Nested dicts and lists of arrays, as an oracle would get them."""
    if isinstance(nest, dict):
        return {key: tensors(part) for key, part in nest.items()}
    return [tensors(part) for part in nest] if isinstance(nest, list) else torch.tensor(nest)
