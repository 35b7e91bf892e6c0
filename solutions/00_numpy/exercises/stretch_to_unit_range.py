from collections.abc import Iterator

import torch
from textbook import EXAMPLE
from track_inputs import TRACK, groups_by_shape

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, axis: int = -2) -> torch.Tensor:
    low, high = torch.aminmax(x, dim=axis, keepdim=True)
    return (x - low) / (high - low)


def cases(draw: Draw) -> Iterator[Group]:
    yield Group(EXAMPLE, Case(TRACK), weight=0.5)
    yield from groups_by_shape(draw, lambda *shape: Case(draw.normal(*shape)), shortest=2)
    yield Group(
        "other-axes",
        Case(draw.normal(3, 3), axis=-1),
        Case(draw.normal(3, 3, 3), axis=0),
        Case(draw.normal(2, 5, 4), axis=-1),
        Case(draw.normal(2, 5, 3, 4), axis=1),
        weight=2,
    )


MIN, MAX = "x.min(axis=axis, keepdims=True)", "x.max(axis=axis, keepdims=True)"
AT_REDUCTION = r"min|max|ptp"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("without-keepdims", {", keepdims=True": ""}, near=AT_REDUCTION),
        Mistake("axis-ignored", {"axis=axis": "axis=-2"}, near=(r"min.*-2", AT_REDUCTION)),
        Mistake("whole-array", {MIN: "x.min()", MAX: "x.max()"}, near=AT_REDUCTION),
        Mistake("wrong-axis", [{"axis=axis": f"axis={axis}"} for axis in (0, 1, -1)], near=AT_REDUCTION),
        Mistake("divided-by-maximum", {"(high - low)": "high"}, near=r"/"),
        Mistake(
            "brackets-missing",
            [
                {"(x - low) / (high - low)": formula}
                for formula in ("x - low / high - low", "x - low / (high - low)", "(x - low) / high - low")
            ],
            near=r"/",
        ),
        Mistake("minimum-not-subtracted", {"(x - low)": "x"}, near=r"/"),
        Mistake(
            "axis-put-back-elsewhere",
            [{", keepdims=True)": f"){index}"} for index in ("[..., None, :]", "[..., None]", "[:, None]")],
            near=(r"None|newaxis|expand_dims|reshape", AT_REDUCTION),
        ),
    ],
)
