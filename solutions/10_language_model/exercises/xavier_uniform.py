from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(n_in: int, n_out: int, rng: np.random.Generator) -> torch.Tensor:
    return torch.nn.init.xavier_uniform_(torch.empty(n_in, n_out, dtype=torch.float64))


def cases(draw: Draw) -> Iterator[Group]:
    shapes = (2, draw.integer(7, 9)), (draw.integer(9, 11), 3)
    yield Group.random(*(Case(*shape, draw.generator()).in_distribution() for shape in shapes))


LIMIT, DRAWN = "np.sqrt(6 / (n_in + n_out))", "rng.uniform(-limit, limit, size=(n_in, n_out))"
LIMIT_LINE, DRAW_LINE = r"^(?!def).*/", r"rng\."

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("limit-is-the-deviation", {"6 /": "2 /"}, near=LIMIT_LINE),
        Mistake("no-root", {LIMIT: "6 / (n_in + n_out)"}, near=LIMIT_LINE),
        Mistake("one-width-only", [{"6 / (n_in + n_out)": f"{n} / n_in"} for n in (1, 3, 6)], near=LIMIT_LINE),
        Mistake("normal", {DRAWN: "rng.normal(0, limit / np.sqrt(3), (n_in, n_out))"}, near=DRAW_LINE),
        Mistake("only-positive", {"(-limit,": "(0,"}, near=DRAW_LINE),
        Mistake("transposed", {"size=(n_in, n_out)": "size=(n_out, n_in)"}, near=DRAW_LINE),
    ],
)
