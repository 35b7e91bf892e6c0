"""Multi-head attention's parameters and masks, translated from our conventions to PyTorch's."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from autograder.exercise import Draw


def attention_params(draw: Draw, d: int) -> dict[str, NDArray[np.float64]]:
    """Four different random `(d, d)` matrices."""
    return {name: draw.weights(d, d) for name in ("w_q", "w_k", "w_v", "w_o")}


def load_attention(module: nn.MultiheadAttention, params: Mapping[str, torch.Tensor]) -> None:
    """Copy our weights into a float64 module and zero its biases. PyTorch stores each matrix transposed."""
    with torch.no_grad():
        module.in_proj_weight.copy_(torch.cat([params[name].T for name in ("w_q", "w_k", "w_v")]))
        module.out_proj.weight.copy_(params["w_o"].T)
        for bias in (module.in_proj_bias, module.out_proj.bias):
            if bias is not None:
                bias.zero_()


def blocked_mask(
    mask: torch.Tensor | None, batch_shape: Sequence[int], n_heads: int, tq: int, tk: int
) -> torch.Tensor | None:
    """Our mask (True may attend, no head axis) as the module's `(batch * heads, Tq, Tk)` one (True is blocked)."""
    if mask is None:
        return None
    per_sequence = mask.broadcast_to((*batch_shape, tq, tk)).reshape(-1, tq, tk)
    return ~per_sequence.repeat_interleave(n_heads, dim=0)
