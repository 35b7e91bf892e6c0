from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake

NAMES = ("w1", "b1", "w2", "b2")


def oracle(
    grad_output: torch.Tensor, x: torch.Tensor, params: Mapping[str, torch.Tensor]
) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
    def forward(
        x: torch.Tensor, w1: torch.Tensor, b1: torch.Tensor, w2: torch.Tensor, b2: torch.Tensor
    ) -> torch.Tensor:
        return functional.linear(functional.relu(functional.linear(x, w1.T, b1)), w2.T, b2)

    grad_x, *grads = backpropagate(grad_output, forward, x, *(params[name] for name in NAMES))
    return grad_x, dict(zip(NAMES, grads, strict=True))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*tokens: int, d: int, d_ff: int, at_zero: bool = False) -> Case:
        x, w1, b1 = draw.normal(*tokens, d), draw.weights(d, d_ff), draw.normal(d_ff, scale=0.5)
        # For the first token, the bias opens one gate and shuts another against the sign of `x @ w1`.
        first = x.reshape(-1, d)[0]
        w1[:, :2] *= np.sign(first @ w1[:, :2]) * [-1, 1]
        b1[:2] = -first @ w1[:, :2] + draw.rng.uniform(0.2, 1, 2) * [1, -1]
        if at_zero:
            x[..., -1, :], b1[2:] = 0, 0
        params = {"w1": w1, "b1": b1, "w2": draw.weights(d_ff, d), "b2": draw.normal(d)}
        return Case(draw.normal(*tokens, d), x, params)

    batch, length, d, d_ff = draw.sizes(4, low=3)
    yield Group.random(
        case(4, d=4, d_ff=4),  # square: the wrong matrix or the wrong input raises nothing
        case(3, d=2, d_ff=4),
        case(length, d=d, d_ff=d_ff),
    )
    yield Group.random(
        case(3, 3, d=3, d_ff=3),
        case(batch, length, d=d, d_ff=d_ff),
        case(2, batch, length, d=d, d_ff=d_ff),
        title="batch-axes",
    )
    yield Group("relu-exactly-0", case(3, d=4, d_ff=4, at_zero=True), case(2, length, d=d, d_ff=d_ff, at_zero=True))


GATE = "grad_hidden * (z > 0)"
NEAR_GATE = (r"[<>]", r"(grad|d)_?(z|pre)\w*\s*=", r"(grad|d)_?w_?1")
NEAR_FIRST = (r"(grad|d)_?w_?1.*=", r"linear_backward.*w1")
NEAR_SECOND = (r"(grad|d)_?w_?2.*=", r"grad_output")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x", "grad_params"),
    mistakes=[
        Mistake("no-gate", {GATE: "grad_hidden"}, near=NEAR_GATE),
        Mistake(
            "gate-on-the-gradient",
            [{GATE: "np.maximum(grad_hidden, 0)"}, {GATE: "np.maximum(grad_hidden, 0) * (z > 0)"}],
            near=(r"maximum\(.*\b(grad|d)_?h", *NEAR_GATE),
        ),
        Mistake(
            "times-activation",
            [{GATE: "grad_hidden * hidden"}, {GATE: "grad_hidden * z"}],
            near=(r"(grad|d)_?\w+\s*=.*\*", *NEAR_GATE),
        ),
        Mistake("gate-inverted", [{"z > 0": "z < 0"}, {"z > 0": "z <= 0"}], near=NEAR_GATE),
        Mistake(
            "gate-open-at-zero",
            [{"z > 0": "z >= 0"}, {"(z > 0)": "np.heaviside(z, 0.5)"}],
            near=(r">=|<\s*0|heaviside|sign", *NEAR_GATE),
        ),
        Mistake(
            "gate-from-another-array",
            [{"z > 0": "x > 0"}, {"z > 0": "grad_output > 0"}, {"z > 0": 'x @ params["w1"] > 0'}],
            near=NEAR_GATE,
        ),
        Mistake("hidden-without-bias", {' + params["b1"]': ""}, near=(r"\bx\s*@|(dot|matmul)\(x", r"w1")),
        Mistake(
            "grad-w2-from-wrong-input",
            [{"grad_output, hidden,": f"grad_output, {wrong},"} for wrong in ("z", "x", "1.0 * (z > 0)")],
            near=NEAR_SECOND,
        ),
        Mistake(
            "grad-w1-from-wrong-input",
            [{"grad_z, x,": "grad_z, z,"}, {"grad_z, x,": "grad_z, hidden,"}],
            near=NEAR_FIRST,
        ),
        Mistake(
            "grad-b1-not-gated",
            {'"b1": grad_b1': '"b1": grad_hidden.reshape(-1, z.shape[-1]).sum(0)'},
            near=(r"(grad|d)_?b_?1.*=", r"b1.*sum"),
        ),
        Mistake(
            "grad-w1-not-gated",
            {'"w1": grad_w1': '"w1": linear_backward(grad_hidden, x, params["w1"])[1]'},
            near=NEAR_FIRST,
        ),
        Mistake(
            "grad-x-not-gated",
            {"return grad_x,": 'return grad_hidden @ params["w1"].T,'},
            near=(r"(grad_?x|\bdx)\b.*=", r"return"),
        ),
        Mistake(
            "residual-added",
            {"return grad_x,": "return grad_x + grad_output,"},
            near=(r"\+=?\s*grad_output|grad_output\s*\+", r"return"),
        ),
        Mistake(
            "gate-after-second-layer",
            {
                "grad_hidden, grad_w2": 'grad_output = grad_output * (hidden @ params["w2"] + params["b2"] > 0)\n    grad_hidden, grad_w2'
            },
            near=(r"grad_output.*[<>]|[<>].*grad_output", *NEAR_SECOND),
        ),
    ],
)
