"""GPT-2's parts from PyTorch's operators. PyTorch stores each weight matrix transposed."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

Params = dict[str, Any]
Cache = tuple[Tensor, Tensor]


def norm(x: Tensor, params: Params) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], params["gamma"], params["beta"], eps=1e-5)


def feed_forward(x: Tensor, params: Params) -> Tensor:
    hidden = F.gelu(F.linear(x, params["w1"].T, params["b1"]), approximate="tanh")
    return F.linear(hidden, params["w2"].T, params["b2"])


def causal_attention(x: Tensor, params: Params, n_heads: int) -> tuple[Tensor, Tensor]:
    *batch, length, d = x.shape
    module = torch.nn.MultiheadAttention(d, n_heads, batch_first=True, dtype=torch.float64)
    module.load_state_dict(
        {
            "in_proj_weight": torch.cat([params[f"w_{name}"].T for name in "qkv"]),
            "in_proj_bias": torch.cat([params[f"b_{name}"] for name in "qkv"]),
            "out_proj.weight": params["w_o"].T,
            "out_proj.bias": params["b_o"],
        }
    )
    flat = x.reshape(-1, length, d)
    future = torch.ones(length, length, dtype=torch.bool).triu(1)
    with torch.no_grad():
        output, weights = module(flat, flat, flat, attn_mask=future, average_attn_weights=False)
    return output.reshape(x.shape), weights.reshape(*batch, n_heads, length, length)


def cached_attention(x: Tensor, params: Params, n_heads: int, cache: Cache | None) -> tuple[Tensor, Cache]:
    q, k, v = (
        F.linear(x, params[f"w_{name}"].T, params[f"b_{name}"]).unflatten(-1, (n_heads, -1)).transpose(-3, -2)
        for name in "qkv"
    )
    if cache is not None:
        k, v = torch.cat([cache[0], k], dim=-2), torch.cat([cache[1], v], dim=-2)
    # `is_causal` would align the mask top-left, and the new tokens are the last ones.
    key_positions = torch.arange(k.shape[-2])
    visible = key_positions <= key_positions[-x.shape[-2] :, None]
    heads = F.scaled_dot_product_attention(q, k, v, attn_mask=visible)
    return F.linear(heads.transpose(-3, -2).flatten(-2), params["w_o"].T, params["b_o"]), (k, v)


def add_feed_forward(x: Tensor, params: Params) -> Tensor:
    """The second half of a pre-norm layer."""
    return x + feed_forward(norm(x, params["norm2"]), params["ffn"])


def layer(x: Tensor, params: Params, n_heads: int) -> tuple[Tensor, Tensor]:
    attended, weights = causal_attention(norm(x, params["norm1"]), params["attn"], n_heads)
    return add_feed_forward(x + attended, params), weights


def embed(token_ids: Tensor, params: Params, start: int = 0) -> Tensor:
    positions = torch.arange(start, start + token_ids.shape[-1])
    return F.embedding(token_ids, params["token_embedding"]) + F.embedding(positions, params["position_embedding"])


def logits(x: Tensor, params: Params) -> Tensor:
    return F.linear(norm(x, params["final_norm"]), params["token_embedding"])
