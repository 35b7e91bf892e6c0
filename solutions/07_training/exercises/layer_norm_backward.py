from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    grad_output: torch.Tensor, x: torch.Tensor, gamma: torch.Tensor, eps: float = 1e-6
) -> tuple[torch.Tensor, ...]:
    def forward(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, gamma.shape, gamma, beta, eps)

    return backpropagate(grad_output, forward, x, gamma, torch.zeros_like(gamma))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, spread: float = 2.0, constant_row: bool = False, **options: float) -> Case:
        # Rows are never nearly constant by chance, so eps matters only where a case means it to.
        steps = draw.rng.permuted(np.broadcast_to(np.linspace(-1.5, 1.5, shape[-1]), shape), axis=-1)
        x = spread * (steps + draw.rng.uniform(-0.4, 0.4, shape)) + draw.normal(*shape[:-1], 1)
        if constant_row:
            x[..., 0, :] = 2.0
        return Case(draw.normal(*shape), x, 1 + draw.normal(shape[-1], scale=0.5), **options)

    batch, length, d = draw.sizes(3, low=3)  # a row of two normalises to ±1 and has next to no gradient
    yield Group.random(case(4, 4), case(3, 4), case(length, d))
    yield Group.random(case(3, 3, 3), case(batch, length, d), case(2, batch, length, d), title="batch-axes", weight=2.0)
    yield Group("another-eps", case(4, 4, eps=0.5), case(2, length, d, eps=0.1))
    yield Group("rows-barely-vary", case(4, 4, spread=0.001), case(length, d, constant_row=True))


SPREAD = "np.sqrt(x.var(axis=-1, keepdims=True) + eps)"
VIA_MEAN = "grad_hat.mean(axis=-1, keepdims=True)"
PROJECTION = "(grad_hat * x_hat).mean(axis=-1, keepdims=True)"
GAMMA = "(grad_output * x_hat)"
TOKEN_AXES = "tuple(range(x.ndim - 1))"
NEAR_X = (r"(grad_?x|\bdx)\s*=", r"mean.*mean", r"return")
NEAR_SPREAD = (r"eps|1e-", r"sqrt|std")
NEAR_GAMMA = (r"(grad|d)_?gamma\w*\s*\+?=", r"sum")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x", "grad_gamma", "grad_beta"),
    mistakes=[
        Mistake("statistics-held-constant", {"grad_hat - via_mean - via_variance": "grad_hat"}, near=NEAR_X),
        Mistake("no-mean-term", {VIA_MEAN: "0"}, near=NEAR_X),
        Mistake("no-variance-term", {f"x_hat * {PROJECTION}": "0"}, near=NEAR_X),
        Mistake(
            "variance-term-lacks-x-hat",
            [
                {f"x_hat * {PROJECTION}": PROJECTION},
                {PROJECTION: VIA_MEAN},
                {f"x_hat * {PROJECTION}": "(x_hat * grad_hat * x_hat).mean(axis=-1, keepdims=True)"},
                {f"x_hat * {PROJECTION}": f"x_hat * spread * {PROJECTION}"},
                {f"x_hat * {PROJECTION}": f"x_hat * spread**2 * {PROJECTION}"},
                {f"x_hat * {PROJECTION}": "x * (grad_hat * x).mean(axis=-1, keepdims=True)"},
            ],
            near=(r"mean\(.*\*|\*.*\)\.mean", *NEAR_X),
        ),
        Mistake(
            "no-gamma",
            {"grad_output * gamma": "grad_output"},
            near=(r"\b(g|\w*hat|\w*norm)\s*=\s*grad_output", *NEAR_X),
        ),
        Mistake(
            "gamma-outside-the-means",
            [
                {"grad_output * gamma": "grad_output", "grad_x = ": "grad_x = gamma * "},
                {"grad_hat.mean": "grad_output.mean", "(grad_hat * x_hat)": GAMMA},
                {"grad_hat.mean": "grad_output.mean"},
                {"(grad_hat * x_hat)": GAMMA},
            ],
            near=(r"grad_output.*mean|mean\(grad_output", r"\bgamma\b", *NEAR_X),
        ),
        Mistake(
            "not-divided-by-s",
            [
                {"via_variance) / spread": "via_variance)"},
                {"via_variance) / spread": "via_variance / spread)"},
                {"via_variance) / spread": "via_variance) * spread"},
                {"via_variance) / spread": "via_variance) / spread**2"},
            ],
            near=NEAR_X,
        ),
        Mistake(
            "sums-for-means",
            [
                {"grad_hat.mean": "grad_hat.sum", "x_hat).mean": "x_hat).sum"},
                {"grad_hat.mean": "grad_hat.sum"},
                {"x_hat).mean": "x_hat).sum"},
            ],
            near=(r"sum\(.*-1.*keepdims", *NEAR_X),
        ),
        Mistake(
            "term-added",
            [
                {"- via_mean": "+ via_mean"},
                {"- via_variance": "+ via_variance"},
                {"- via_mean - via_variance": "+ via_mean + via_variance"},
            ],
            near=NEAR_X,
        ),
        Mistake(
            "means-over-other-axes",
            [
                {VIA_MEAN: f"grad_hat.mean({axes})", PROJECTION: f"(grad_hat * x_hat).mean({axes})"}
                for axes in ("", "axis=0, keepdims=True", "axis=-2, keepdims=True", "axis=-1")
            ],
            near=(r"\b(g|grad\w*|d\w+)\b.*\.mean\(|mean\(\s*(g|grad|d)", *NEAR_X),
        ),
        Mistake("sample-variance", {"x.var(": "x.var(ddof=1, "}, near=(r"ddof|-\s*1\s*\)\s*$", r"var|std")),
        Mistake(
            "eps-misplaced",
            [
                {SPREAD: "x.std(axis=-1, keepdims=True) + eps"},
                {" + eps": ""},
                {" + eps": " + 1e-6"},
                {" + eps": " + 1e-5"},
                {"via_variance) / spread": "via_variance) / x.std(axis=-1, keepdims=True)"},
            ],
            near=NEAR_SPREAD,
        ),
        Mistake(
            "grad-gamma-lacks-x-hat",
            [
                {GAMMA: f"(grad_output * {factor})"}
                for factor in ("x", "(x - x.mean(axis=-1, keepdims=True))", "1", "gamma")
            ],
            near=NEAR_GAMMA,
        ),
        Mistake(
            "parameter-gradient-times-gamma",
            [
                {GAMMA: "(grad_hat * x_hat)"},
                {"grad_output.sum": "grad_hat.sum"},
                {GAMMA: "(grad_hat * x_hat)", "grad_output.sum": "grad_hat.sum"},
            ],
            near=(r"(grad|d)_?(gamma|beta)\s*=(?!.*grad_output)", *NEAR_GAMMA),
        ),
        Mistake(
            "parameter-gradients-averaged",
            [
                {".sum(axis=token_axes)": ".mean(axis=token_axes)"},
                {"x_hat).sum(axis=token_axes)": "x_hat).mean(axis=token_axes)"},
                {"grad_output.sum": "grad_output.mean"},
            ],
            near=(r"(gamma|beta)\w*\s*=.*mean", *NEAR_GAMMA),
        ),
        Mistake(
            "parameter-gradients-over-wrong-axes",
            [{TOKEN_AXES: axes} for axes in ("0", "-2", "(0, 1)", "()", "-1", "None")],
            near=(r"(gamma|beta)\w*\s*=.*(axis\s*=\s*\(?-?\d|sum\(\(?-?\d)", *NEAR_GAMMA),
        ),
    ],
)
