from collections.abc import Iterator

import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor) -> torch.Tensor:
    return (x.unsqueeze(-1) * x.unsqueeze(-2)).mean(dim=-3)


def cases(draw: Draw) -> Iterator[Group]:
    yield Group(EXAMPLE, Case(TRACK), weight=0.5)
    yield from groups_by_shape(draw, lambda *shape: Case(draw.normal(*shape)))


TRANSPOSED, LENGTH = "np.swapaxes(x, -1, -2)", "x.shape[-2]"
AT_PRODUCT = r"@|dot\(|matmul|einsum"
AT_LENGTH = (r"shape|len\(", r"/")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "all-axes-reversed",
            [{TRANSPOSED: "x.T"}, {f"{TRANSPOSED} @ x": "np.dot(x.T, x)"}],
            near=(r"\.T\b|transpose", AT_PRODUCT),
        ),
        Mistake("length-counted-from-front", [{LENGTH: "len(x)"}, {LENGTH: "x.shape[1]"}], near=AT_LENGTH),
        Mistake("dot-across-batch", {f"{TRANSPOSED} @ x": f"np.dot({TRANSPOSED}, x)"}, near=(r"dot\(", AT_PRODUCT)),
        Mistake("summed-over-coordinates", {f"{TRANSPOSED} @ x": f"x @ {TRANSPOSED}"}, near=AT_PRODUCT),
        Mistake("not-divided", {f" / {LENGTH}": ""}, near=r"return"),
        Mistake(
            "entries-averaged",
            [{f"products / {LENGTH}": f"products.mean({axis})"} for axis in ("", "axis=-2")],
            near=r"mean",
        ),
        Mistake("divided-by-steps", {LENGTH: f"({LENGTH} - 1)"}, near=(r"-\s*1\b(?![],])", *AT_LENGTH)),
        Mistake("length-of-last-axis", {LENGTH: "x.shape[-1]"}, near=AT_LENGTH),
        Mistake(
            "elementwise-product", [{" @ ": " * "}, {f"{TRANSPOSED} @ ": "x * "}], near=r"\w\s*\*|\)\s*\*|multiply"
        ),
        Mistake(
            "track-reshaped",
            {TRANSPOSED: "x.reshape(*x.shape[:-2], x.shape[-1], -1)"},
            near=(r"reshape", AT_PRODUCT),
        ),
    ],
)
