"""Autograd as the oracle of a backward pass, and masks that leave it something to compute."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from autograder.exercise import Draw


def backpropagate(
    grad_output: torch.Tensor | float, forward: Callable[..., torch.Tensor], *inputs: torch.Tensor
) -> tuple[torch.Tensor, ...]:
    """The gradient of each input of `forward(*inputs)`, when its output has the upstream gradient `grad_output`."""
    with torch.enable_grad():
        leaves = [tensor.detach().clone().requires_grad_() for tensor in inputs]
        return torch.autograd.grad((forward(*leaves) * grad_output).sum(), leaves)


def mask_with_a_choice(draw: Draw, *shape: int) -> NDArray[np.bool_]:
    """A mask whose first row hides exactly one of three or more keys. A row with a single key has no gradient."""
    mask = draw.mask(*shape)
    first_row = mask.reshape(-1, shape[-1])[0]
    first_row[:] = np.arange(shape[-1]) != first_row.argmin()
    return mask
