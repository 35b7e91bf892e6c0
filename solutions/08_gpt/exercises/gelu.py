from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.gelu(x, approximate="tanh")


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, rows, columns = draw.sizes(4)
    yield Group.random(
        Case(np.linspace(-3, 3, 9) + draw.normal(9, scale=0.1)),  # covers the bend, where the variants differ
        Case(draw.normal(3, 3)),
        Case(draw.normal(rows, columns, scale=2)),
        Case(draw.normal(3, 3, 3)),
        Case(draw.normal(batch, heads, rows, columns)),
        weight=6,
    )
    yield Group("zero-values-near-it", Case(np.array([0.0, -0.5, 0.5])), Case(draw.normal(4, scale=0.01)))
    yield Group("values-1000", Case(np.array([-1000, -30, 1, 30, 1000]) + draw.normal(5)))


GATE = "0.5 * (1 + np.tanh(np.sqrt(2 / np.pi) * cubic))"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "exact-form", {GATE: '0.5 * (1 + np.vectorize(__import__("math").erf)(x / np.sqrt(2)))'}, near=r"erf|cdf"
        ),
        Mistake("sigmoid-form", {GATE: "0.5 * (1 + np.tanh(0.851 * x))"}, near=r"1\.702|sigmoid|exp"),
        Mistake("gate-only", {"x * gate": "gate"}, near=[r"return", r"tanh"]),
        Mistake("half-missing", {"0.5 * (1": "(1"}, near=[r"return", r"tanh"]),
        Mistake(
            "one-misplaced",
            [{"(1 + np.tanh": "(np.tanh"}, {"x * gate": "0.5 * x + 2 * gate - 1"}],
            near=[r"tanh", r"return"],
        ),
        Mistake(
            "root-on-first-term",
            {"np.sqrt(2 / np.pi) * cubic": "np.sqrt(2 / np.pi) * x + (cubic - x)"},
            near=[r"0\.0447", r"sqrt"],
        ),
        Mistake(
            "wrong-root-factor",
            [
                {"np.sqrt(2 / np.pi)": factor}
                for factor in (
                    "(2 / np.pi)",
                    "np.sqrt(np.pi / 2)",
                    "np.sqrt(2) / np.pi",
                    "2 / np.sqrt(np.pi)",
                    "np.sqrt(2 * np.pi)",
                    "1",
                )
            ],
            near=[r"pi", r"tanh"],
        ),
        Mistake(
            "wrong-cubic-term",
            [
                {"0.044715 * x**3": term}
                for term in (
                    "0",
                    "0.044715 * x**2",
                    "0.044715 * x * 3",
                    "(0.044715 * x) ** 3",
                    "-0.044715 * x**3",
                    "0.44715 * x**3",
                    "0.0044715 * x**3",
                    "0.04715 * x**3",
                    "0.04475 * x**3",
                    "0.0447 * x**3",
                )
            ],
            near=[r"0?\.0*4", r"tanh"],
        ),
        Mistake(
            "tanh-overflows",
            [
                {"np.tanh(": "(lambda u: (np.exp(u) - np.exp(-u)) / (np.exp(u) + np.exp(-u)))("},
                {"np.tanh(": "(lambda u: (np.exp(2 * u) - 1) / (np.exp(2 * u) + 1))("},
                {"np.tanh(": "(lambda u: (1 - np.exp(-2 * u)) / (1 + np.exp(-2 * u)))("},
            ],
            near=r"exp\(|sinh|\be *\*\*",
        ),
        Mistake("relu", {"x * gate": "np.maximum(x, 0)"}, near=r"maximum|where|> *0"),
    ],
)
