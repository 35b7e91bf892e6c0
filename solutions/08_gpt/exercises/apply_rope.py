from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, positions: torch.Tensor, base: float = 10000.0) -> torch.Tensor:
    # A pair of columns is a complex number, and a rotation is a product with a point on the unit circle.
    n_pairs = x.shape[-1] // 2
    frequencies = torch.logspace(0, -1, n_pairs + 1, base=base, dtype=torch.float64)[:-1]
    angles = torch.outer(positions.double(), frequencies)
    pairs = torch.view_as_complex(x.reshape(*x.shape[:-1], n_pairs, 2).contiguous())
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)).flatten(-2)


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, length = draw.sizes(3)
    yield Group.random(
        Case(draw.normal(4, 4), np.arange(4)),
        Case(draw.normal(3, 6), np.arange(3)),
        Case(draw.normal(4, 4, 4), np.arange(4)),
        Case(draw.normal(batch, heads, length, 8), np.arange(length)),
        weight=4,
    )
    yield Group.random(
        Case(draw.normal(1, 6), np.array([draw.integer(5, 30)])),
        Case(draw.normal(batch, length, 6), np.arange(length) + draw.integer(5, 30)),
        Case(draw.normal(3, 8), np.array([draw.integer(500, 900), 0, draw.integer(3, 9)])),
        Case(draw.normal(3, 2), np.array([2, 5, 9])),
        title="positions-do-not-count",
    )
    yield Group(
        "another-base",
        Case(draw.normal(3, 4), np.arange(3), base=100.0),
        Case(draw.normal(heads, 5, 6), np.arange(5), base=500000.0),
        weight=2,
    )


EXPONENTS = "-np.arange(0, d_head, 2) / d_head"
PAIRS = "x[..., 0::2], x[..., 1::2]"
HALVES = "x[..., : d_head // 2], x[..., d_head // 2 :]"
INTERLEAVE = "np.stack([first, second], axis=-1).reshape(x.shape)"
SIDE_BY_SIDE = "np.concatenate([first, second], axis=-1)"
FIRST = "even * cos - odd * sin"
SECOND = "even * sin + odd * cos"
NEAR_FREQUENCY = [r"base|10000", r"arange"]
NEAR_ROTATION = [r"cos.*sin|sin.*cos(?!\()", r"sin"]

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "halves-for-pairs",
            [{PAIRS: HALVES, INTERLEAVE: SIDE_BY_SIDE}, {PAIRS: HALVES}],
            near=[r"x\[.*(// *2|half)|split", r"concat"],
        ),
        Mistake("not-interleaved", {INTERLEAVE: SIDE_BY_SIDE}, near=[r"concat|stack", r"return"]),
        Mistake(
            "angles-laid-out-for-other-pairing",
            [
                {
                    FIRST: "even * np.tile(cos, 2)[:, 0::2] - odd * np.tile(sin, 2)[:, 0::2]",
                    SECOND: "even * np.tile(sin, 2)[:, 1::2] + odd * np.tile(cos, 2)[:, 1::2]",
                },
                {
                    INTERLEAVE: "x * np.repeat(cos, 2, axis=-1)"
                    " + np.concatenate([-x[..., d_head // 2 :], x[..., : d_head // 2]], axis=-1) * np.repeat(sin, 2, axis=-1)"
                },
            ],
            near=r"tile|concat|repeat",
        ),
        Mistake(
            "turned-backwards",
            {FIRST: "even * cos + odd * sin", SECOND: "odd * cos - even * sin"},
            near=[r"shift_matrix", *NEAR_ROTATION],
        ),
        Mistake(
            "not-a-rotation",
            [
                {FIRST: "even * cos + odd * sin"},
                {SECOND: "odd * cos - even * sin"},
                {SECOND: "even * sin - odd * cos"},
                {SECOND: "even * cos + odd * sin"},
                {"np.cos(angles), np.sin(angles)": "np.sin(angles), np.cos(angles)"},
            ],
            near=NEAR_ROTATION,
        ),
        Mistake(
            "even-column-overwritten",
            {SECOND: "first * sin + odd * cos"},
            near=[r"1::2\] *=", r"\+ *1\] *=", *NEAR_ROTATION],
        ),
        Mistake(
            "positions-ignored",
            [{"positions[:, None]": "np.arange(x.shape[-2])[:, None]"}],
            near=[r"arange\((?!0, *d).*(T|len|shape\[-2\])", r"(theta|angle)\w* *=", r"range\("],
        ),
        Mistake(
            "positions-taken-as-consecutive",
            {"positions[:, None]": "(positions[0] + np.arange(x.shape[-2]))[:, None]"},
            near=r"positions",
        ),
        Mistake("base-ignored", {"base ** ": "10000.0 ** "}, near=[r"10000|1e4", r"positional_encoding|shift_matrix"]),
        Mistake(
            "wrong-exponent",
            [
                {EXPONENTS: "-np.arange(d_head // 2) / d_head"},
                {EXPONENTS: "-2 * np.arange(0, d_head, 2) / d_head"},
                {EXPONENTS: "-np.arange(2, d_head + 1, 2) / d_head"},
            ],
            near=NEAR_FREQUENCY,
        ),
        Mistake("frequencies-inverted", {EXPONENTS: "np.arange(0, d_head, 2) / d_head"}, near=NEAR_FREQUENCY),
    ],
)
