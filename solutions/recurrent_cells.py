"""What the RNN, LSTM and GRU exercises share: parameters, PyTorch's modules and common mistakes."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from autograder.exercise import Draw, Mistake, Text

BATCHES = Text("Batch axes", "バッチ軸")
ONE_STEP = Text("A sequence of length 1", "長さ 1 の系列")
ONE_UNIT = Text("A batch of one, a state of width 1", "大きさ 1 のバッチ、幅 1 の状態")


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

NO_BIAS = Mistake(
    "no-bias",
    {' + params["b"]': ""},
    near=NEAR_PRODUCT,
    en=(
        "the bias has no effect on the result",
        "The bias sets what each unit does when the input and the state are both 0. Without it the layer cannot learn that.",
        "Add `b` once, before the activation.",
    ),
    ja=(
        "バイアスが結果に反映されていません",
        "バイアスは、入力も状態も 0 のときの各ユニットのふるまいを決めます。バイアスがないと、層はそれを学習できません。",
        "活性化関数の前で `b` を 1 回足してください。",
    ),
)

GATE_MISTAKES = (
    Mistake(
        "sigmoid-mirrored",
        {"np.exp(-a)": "np.exp(a)"},
        near=NEAR_SIGMOID,
        en=(
            "the sigmoid is mirrored: every gate is 1 − σ(a)",
            "A large positive number should open a gate. Yours closes it. The values still lie between 0 and 1, so nothing looks wrong.",
            "Check the sign in the exponent: σ(10) must be close to 1.",
        ),
        ja=(
            "シグモイド関数が反転し、どのゲートも 1 − σ(a) になっています",
            "大きな正の値ではゲートが開くはずですが、逆に閉じています。値は 0 と 1 の間に収まるので、見た目では気づきにくい誤りです。",
            "指数の符号を確かめてください。σ(10) はほぼ 1 になるはずです。",
        ),
    ),
    Mistake(
        "gates-not-sigmoid",
        [
            {SIGMOID: "a"},
            {SIGMOID: "np.tanh(a)"},
            {SIGMOID: "np.exp(a) / np.exp(a).sum(axis=-1, keepdims=True)"},
            {SIGMOID: "1 + np.exp(-a)"},
        ],
        near=(r"softmax", *NEAR_SIGMOID, r"tanh", *NEAR_SPLIT),
        en=(
            "the gates are not the sigmoid of their blocks",
            "A gate says, for each unit by itself, what share to let through. So each entry must lie between 0 and 1, whatever the other entries are.",
            "Apply σ(a) = 1 / (1 + e^(−a)) to each gate's block, and mind the brackets around the denominator.",
        ),
        ja=(
            "ゲートが、対応するブロックのシグモイドになっていません",
            "ゲートは、ユニットごとに「どれだけ通すか」の割合を表します。そのため各要素は、ほかの要素とは無関係に 0 と 1 の間の値を取る必要があります。",
            "各ゲートのブロックに σ(a) = 1 / (1 + e^(−a)) を適用してください。分母のかっこにも注意しましょう。",
        ),
    ),
)
