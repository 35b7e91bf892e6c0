"""What the RNN, LSTM and GRU exercises share: parameters, PyTorch's modules and common mistakes."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from autograder.exercise import Draw, Mistake

BATCHES = "batch-axes"
ONE_STEP = "sequence-length-1"
ONE_UNIT = "batch-one-state-width"


def random_params(draw: Draw, d: int, d_h: int, blocks: int = 1) -> dict[str, NDArray[np.float64]]:
    width = blocks * d_h
    return {"w_x": draw.weights(d, width), "w_h": draw.weights(d_h, width), "b": draw.normal(width, scale=0.5)}


def random_state(draw: Draw, *shape: int) -> NDArray[np.float64]:
    """Values that a tanh can give, away from 0, where a state has no effect, and from ±1, where it has no slope."""
    sizes = draw.rng.uniform(0.2, 0.8, shape)
    return np.where(draw.normal(*shape) < 0, -sizes, sizes)


def load(module: torch.nn.Module, params: Mapping[str, torch.Tensor], suffix: str = "") -> torch.nn.Module:
    """PyTorch stores the transposed weights, and has a second bias, which stays 0."""
    values = {
        "weight_ih": params["w_x"].T,
        "weight_hh": params["w_h"].T,
        "bias_ih": params["b"],
        "bias_hh": torch.zeros_like(params["b"]),
    }
    module.double().load_state_dict({name + suffix: value for name, value in values.items()})
    return module.requires_grad_(False)


def rows(vectors: torch.Tensor) -> torch.Tensor:
    """PyTorch's cells take a single batch axis."""
    return vectors.reshape(-1, vectors.shape[-1])


SIGMOID = "1 / (1 + np.exp(-a))"
NEAR_PRODUCT = (r"(@|dot|matmul|einsum).*w_?x|w_?x.*(@|dot)", r"@|dot|matmul|einsum")
NEAR_SIGMOID = (r"exp\(", r"sig\w*\(", r"^\s*[ifr]\w*\s*[=,]")
NEAR_SPLIT = (r"split|reshape", r"\[.*:.*\]")

NO_BIAS = Mistake("no-bias", {' + params["b"]': ""}, near=NEAR_PRODUCT)

GATE_MISTAKES = (
    Mistake("sigmoid-mirrored", {"np.exp(-a)": "np.exp(a)"}, near=NEAR_SIGMOID),
    Mistake(
        "gates-not-sigmoid",
        [
            {SIGMOID: "a"},
            {SIGMOID: "np.tanh(a)"},
            {SIGMOID: "np.exp(a) / np.exp(a).sum(axis=-1, keepdims=True)"},
            {SIGMOID: "1 + np.exp(-a)"},
        ],
        near=(r"softmax", *NEAR_SIGMOID, r"tanh", *NEAR_SPLIT),
    ),
)
