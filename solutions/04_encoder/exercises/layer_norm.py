from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch_layers

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    return torch.nn.functional.layer_norm(x, x.shape[-1:], gamma, beta, eps)


def cases(draw: Draw) -> Iterator[Group]:
    def words(*shape: int) -> Any:
        """Rows whose means are far from 0 and whose variances are far from 1."""
        return draw.normal(*shape, scale=3) + draw.normal(*shape[:-1], 1, scale=3)

    def case(x: Any, **options: float) -> Case:
        norm = torch_layers.norm_params(draw, x.shape[-1])
        return Case(x, norm["gamma"], norm["beta"], **options)

    outer, batch, length = draw.sizes(3)
    d = draw.integer(6, 7)
    yield Group.random(
        case(words(d)),
        case(words(4, 4)),  # square: a missing keepdims raises nothing
        case(words(3, 3, 3)),
        case(words(batch, length, d)),
        case(words(outer, batch, length, d)),
    )
    yield Group(
        "other-values-eps", case(draw.normal(3, 4), eps=0.5), case(draw.normal(batch, length, d, scale=0.2), eps=0.01)
    )
    with_constant_row = words(3, 4)
    with_constant_row[1] = draw.integer(1, 5)  # a whole number, so that its variance is exactly 0
    yield Group("tiny-constant-rows", case(draw.normal(length, d, scale=0.001)), case(with_constant_row))
    sentence, norm = words(4, 4), torch_layers.norm_params(draw, 4).values()
    yield Group(
        "each-word-normalised-on",
        Case(sentence, *norm).agrees_with(Case(sentence[:2], *norm), mine=np.s_[:2]),
        weight=0.5,
    )


MEAN = "x.mean(axis=-1, keepdims=True)"
VARIANCE = "x.var(axis=-1, keepdims=True)"
ROOT = "np.sqrt(variance + eps)"
AFFINE = "gamma * normalised + beta"
VARIANCE_LINE = (r"\bvar\(|\bstd\(", r"\*\*\s*2|square", r"var")
ROOT_LINE = (r"sqrt|\*\*\s*\(?-?0?\.5", r"eps", r"/")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "sample-variance", {"x.var(": "x.var(ddof=1, "}, near=(r"ddof", r"(\w|\])\s+-\s*1\s*\)", *VARIANCE_LINE)
        ),
        Mistake("eps-outside-root", {ROOT: "(np.sqrt(variance) + eps)"}, near=(r"eps", *ROOT_LINE)),
        Mistake("root-of-deviation", {"x.var(": "x.std("}, near=(r"sqrt\(.*(std|σ|sigma)", r"\bstd\(", *ROOT_LINE)),
        Mistake("no-root", {ROOT: "(variance + eps)"}, near=(r"/.*(var|eps)", *ROOT_LINE)),
        Mistake(
            "no-eps", [{" + eps)": ")"}, {ROOT: "np.sqrt(variance) + eps"}], near=(r"/.*(std|sqrt|σ|sigma)", *ROOT_LINE)
        ),
        Mistake(
            "eps-fixed",
            [{"+ eps)": f"+ {value})"} for value in ("1e-6", "1e-5", "1e-8", "1e-12")],
            near=(r"\de-\d|0\.000", *ROOT_LINE),
        ),
        Mistake(
            "whole-array",
            [{"axis=-1": "axis=None"}, {"mean(axis=-1": "mean(axis=None"}, {"var(axis=-1": "var(axis=None"}],
            near=(r"\b(mean|var|std)\((\w+)?\s*,?\s*(keepdims=True)?\)", r"mean\(|var\(|std\("),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=-1": f"axis={axis}"} for axis in ("0", "1", "-2", "(-2, -1)")],
            near=(r"axis\s*=\s*\(?(0|1|-2)", r"mean\(|var\(|std\("),
        ),
        Mistake(
            "without-keepdims",
            [{", keepdims=True": ""}, {MEAN: "x.mean(axis=-1)"}, {VARIANCE: "x.var(axis=-1)"}],
            near=(r"^(?!.*(keepdims|None|expand_dims)).*\b(mean|var|std|sum)\(", r"mean\(|var\(|std\("),
        ),
        Mistake(
            "not-centred", [{"(x - mean)": "x"}, {"(x - mean)": "x", "x.var(": "(x**2).mean("}], near=(r"/", r"mean")
        ),
        Mistake(
            "only-mean-divided",
            [{"(x - mean)": "x - mean"}, {AFFINE: f"gamma * x - mean / {ROOT} + beta"}],
            near=(r"-\s*\w+\s*/", r"/"),
        ),
        Mistake(
            "not-the-variance",
            [{"x.var(": "((x - mean) ** 2).sum("}, {"x.var(": "(x**2).mean("}, {"x.var(": "np.abs(x - mean).mean("}],
            near=(r"\*\*\s*2|square|abs\(|norm\(", *VARIANCE_LINE),
        ),
        Mistake(
            "not-normalised",
            [{"gamma * normalised": "gamma * x"}, {"gamma * normalised": "gamma * (x - mean)"}],
            near=r"gamma",
        ),
        Mistake(
            "gamma-or-beta-unused",
            [{AFFINE: "normalised"}, {" + beta": ""}, {"gamma * ": ""}],
            near=(r"gamma|beta", r"return"),
        ),
        Mistake("gamma-beta-swapped", {AFFINE: "beta * normalised + gamma"}, near=r"gamma|beta"),
        Mistake(
            "beta-too-early",
            [
                {AFFINE: "gamma * (normalised + beta)"},
                {AFFINE: f"(gamma * (x - mean) + beta) / {ROOT}"},
                {AFFINE: f"gamma * (x - mean) / ({ROOT} + beta)"},
            ],
            near=r"beta",
        ),
    ],
)
