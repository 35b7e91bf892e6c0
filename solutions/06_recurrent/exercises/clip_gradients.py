from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(grads: Mapping[str, torch.Tensor], max_norm: float) -> dict[str, torch.Tensor]:
    clipped = {name: grad.clone() for name, grad in grads.items()}
    parameters = [torch.nn.Parameter(torch.zeros_like(grad)) for grad in clipped.values()]
    for parameter, grad in zip(parameters, clipped.values(), strict=True):
        parameter.grad = grad
    torch.nn.utils.clip_grad_norm_(parameters, max_norm)
    return clipped


def cases(draw: Draw) -> Iterator[Group]:
    def grad(norm: float, *shape: int) -> NDArray[np.float64]:
        values = draw.normal(*shape)
        return values * float(norm * draw.rng.uniform(0.95, 1.05) / np.linalg.norm(values))

    def layer(*norms: float) -> dict[str, NDArray[np.float64]]:
        return {"w_x": grad(norms[0], d, d_h), "w_h": grad(norms[1], d_h, d_h), "b": grad(norms[2], d_h)}

    # PyTorch divides by norm + 1e-6. Every clipped norm is above 2, so answers with and without that term pass.
    depth, d, d_h = draw.sizes(3)
    yield Group.random(
        Case({"w": grad(5, 3, 3)}, 2.0),
        Case(layer(6, 3, 1), 1.5),
        Case({"table": grad(2, d, d_h), "kernels": grad(3, depth, d, d_h)}, 0.25),
        Case(layer(300, 4000, 200), 5.0),
    )
    yield Group("one-norm-for-all", Case(layer(3, 3, 3), 4.0), Case({"w": grad(8, 3, 3), "b": np.zeros(3)}, 3.0))
    yield Group(
        "small-gradients-stay-they",
        Case(layer(2, 2, 2), 4.0),
        Case({"w": grad(0.1, 3, 3), "b": grad(0.2, 3)}, 0.5),
        Case({"w": np.zeros((d, d_h)), "b": np.zeros(d_h)}, 1.0),
    )


SQUARES = "sum(np.sum(grad**2) for grad in grads.values())"
NORM = "np.sqrt(squares)"
RATIO = "max_norm / norm"
TEST = "norm > max_norm"
SCALED = "grad * scale"
NEAR_NORM = (r"linalg\.norm|sqrt", r"\*\*|square|abs", r"sum")
NEAR_RATIO = (r"max_norm\s*/|/\s*\(?max_norm", r"/", r"max_norm")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "each-array-alone", {SCALED: "grad * (max_norm / max(np.linalg.norm(grad), max_norm))"}, near=NEAR_NORM
        ),
        Mistake(
            "each-entry-alone",
            [{SCALED: "np.clip(grad, -max_norm, max_norm)"}, {SCALED: "np.minimum(grad, max_norm)"}],
            near=(r"clip\(|minimum|where", r"max_norm"),
        ),
        Mistake("always-rescaled", [{TEST: "True"}, {TEST: "norm > 0"}], near=NEAR_RATIO),
        Mistake(
            "test-reversed",
            [{TEST: "norm < max_norm"}, {TEST: "0 < norm < max_norm"}],
            near=(r"\bif\b.*[<>]|\bmax(imum)?\(", *NEAR_RATIO),
        ),
        Mistake("nothing-clipped", {SCALED: "grad"}, near=(r"^\s*(\w+)\s*(\*=|=\s*\1\s*\*)", r"return")),
        Mistake("no-square-root", {NORM: "squares"}, near=NEAR_NORM),
        Mistake(
            "norms-added",
            [
                {NORM: "sum(np.linalg.norm(grad) for grad in grads.values())"},
                {"np.sum(grad**2)": "np.linalg.norm(grad)"},
            ],
            near=NEAR_NORM,
        ),
        Mistake(
            "another-norm",
            [
                {NORM: "sum(np.abs(grad).sum() for grad in grads.values())"},
                {NORM: "max(np.abs(grad).max() for grad in grads.values())"},
                {"np.sum(grad**2)": "np.mean(grad**2)"},
                {"np.sum(grad**2)": "np.sum(grad)**2"},
                {"np.sum(grad**2)": "np.linalg.norm(grad, 2)**2"},
            ],
            near=NEAR_NORM,
        ),
        Mistake(
            "one-array-measured",
            [
                {SQUARES: "np.sum(list(grads.values())[-1]**2)"},
                {SQUARES: "np.sum(list(grads.values())[0]**2)"},
                {SQUARES: "max(np.sum(grad**2) for grad in grads.values())"},
            ],
            near=(r"\*\*\s*2|square", *NEAR_NORM),
        ),
        Mistake("unit-length", {RATIO: "1 / norm"}, near=NEAR_RATIO),
        Mistake(
            "not-divided-by-norm", {RATIO: "max_norm"}, near=(r"\*\s*max_norm|max_norm\s*\*|=\s*max_norm", *NEAR_RATIO)
        ),
        Mistake("ratio-inverted", {RATIO: "norm / max_norm"}, near=NEAR_RATIO),
        Mistake("zero-divided-by-zero", {"else 1.0": "else norm / norm"}, near=(r"/\s*\(?\w*norm", *NEAR_RATIO)),
    ],
)
