from collections.abc import Iterator

import textbook
import torch
from torch import nn

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(n: int) -> torch.Tensor:
    return nn.Transformer.generate_square_subsequent_mask(n) == 0


def cases(draw: Draw) -> Iterator[Group]:
    yield Group.textbook(Case(3).prints_as(textbook.MASK, 0))
    yield Group.random(*(Case(n) for n in draw.sizes(4, low=5)), Case(draw.integer(10, 16)))
    yield Group("very-short-sentences", Case(1), Case(2), Case(4))


MASK = "np.tril(np.ones((n, n), dtype=bool))"
AT_TRIANGLE = (r"tri[lu]?\b", r"[<>]", r"range\(.*\b[ij]\b", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("upper-triangle", {"np.tril": "np.triu"}, near=(r"triu|\.T\b", *AT_TRIANGLE)),
        Mistake("true-means-blocked", {"return ": "return ~"}, near=(r"~|logical_not|==\s*0", *AT_TRIANGLE)),
        Mistake("diagonal-blocked", {"dtype=bool))": "dtype=bool), -1)"}, near=AT_TRIANGLE),
        Mistake("one-future-word", {"dtype=bool))": "dtype=bool), 1)"}, near=AT_TRIANGLE),
        Mistake(
            "additive",
            [{MASK: f"np.where({MASK}, 0.0, {fill})"} for fill in ("-np.inf", "-1e9")],
            near=(r"inf|1e\+?\d", r"return"),
        ),
        Mistake("nothing-hidden", {"np.tril": ""}, near=AT_TRIANGLE),
        Mistake("diagonal-only", {MASK: "np.eye(n, dtype=bool)"}, near=(r"eye|identity|diag|==", *AT_TRIANGLE)),
        Mistake("fixed-size", {"(n, n)": "(3, 3)"}, near=(r"\b3\b", r"True|array")),
    ],
)
