from collections.abc import Iterator

import numpy as np
import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, axis: int = -1) -> torch.Tensor:
    return torch.softmax(x, dim=axis)


def cases(draw: Draw) -> Iterator[Group]:
    batch, heads, rows, columns = draw.sizes(4)
    yield Group.textbook(Case(textbook.SCORES).prints_as(textbook.WEIGHTS, textbook.DECIMALS))
    yield Group.random(
        Case(draw.normal(columns)),
        Case(draw.normal(3, 3)),  # square: a missing keepdims raises nothing
        Case(draw.normal(rows, columns)),
        Case(draw.normal(3, 3, 3)),
        Case(draw.normal(batch, heads, rows, columns)),
    )
    yield Group(
        "other-axes",
        Case(draw.normal(3, 3), axis=0),
        Case(draw.normal(batch, rows, columns), axis=1),
        Case(draw.normal(batch, heads, rows, columns), axis=-2),
    )
    offsets = np.array([[1000.0], [0.0], [-1000.0]])
    high = draw.normal(3, 3) + 1000
    yield Group(
        "scores-1000",
        Case(high),
        Case(draw.normal(3, 3) - 1000),
        Case(draw.normal(3, 3) + offsets),
        Case(draw.normal(3, 3) + offsets.T),
        weight=0.8,
    )
    yield Group(
        "scores-1000-first-axis",
        Case(draw.normal(3, 3) + offsets.T, axis=0),
        Case(high[0].copy()),  # some answers have a branch of their own for one axis
        weight=0.2,
    )
    hidden = np.where(draw.mask(4, 4), draw.normal(4, 4), -np.inf)
    yield Group("inf-gives-exactly-0", Case(hidden).with_exact_zeros())
    yield Group("rows-sum-1", Case(draw.normal(4, 4)).sums_to(1), Case(draw.normal(batch, rows, columns)).sums_to(1))


# Mistakes that would be indistinguishable in a pair replace these whole, so that they are not composed.
MAX = "x.max(axis=axis, keepdims=True)"
SUM = "exps.sum(axis=axis, keepdims=True)"
TABLES_ONLY = "=-1 if x.ndim == 2 else None"
AT_MAX = r"(?<!soft)max"
AT_SUM = r"sum|add\.reduce"
AT_EXP = r"exp\w*\(|\.e\s*\*\*"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "sum-without-keepdims",
            [{SUM: "exps.sum(axis=axis)"}, {f" - {MAX}": "", SUM: "exps.sum(axis=1)"}],
            near=AT_SUM,
        ),
        Mistake("max-without-keepdims", {MAX: "x.max(axis=axis)"}, near=AT_MAX),
        Mistake(
            "max-and-sum-without-keepdims", {MAX: "x.max(axis=axis)", SUM: "exps.sum(axis=axis)"}, near=(AT_MAX, AT_SUM)
        ),
        Mistake("no-max", {f" - {MAX}": ""}, near=AT_EXP),
        Mistake("axis-ignored", {"axis=axis": "axis=-1"}, near=(r"[(,=]\s*-1\b", AT_SUM)),
        Mistake(
            "wrong-axis",
            [{"axis=axis": f"axis={axis}"} for axis in (1, 0, -2)],
            near=(r"axis\s*=\s*-?\d", r"[(,]\s*(0|1|-2)\s*[,)]", AT_SUM),
        ),
        Mistake("global-max", {MAX: "x.max()"}, near=AT_MAX),
        Mistake("global-sum", {SUM: "exps.sum()"}, near=AT_SUM),
        Mistake(
            "sum-on-wrong-axis", [{"exps.sum(axis=axis": f"exps.sum(axis={axis}"} for axis in (0, -1, 1)], near=AT_SUM
        ),
        Mistake("max-on-wrong-axis", [{"x.max(axis=axis": f"x.max(axis={axis}"} for axis in (-1, 0, 1)], near=AT_MAX),
        Mistake("whole-array", {MAX: "x.max()", SUM: "exps.sum()"}, near=(AT_SUM, AT_MAX)),
        Mistake(
            "shift-floored-at-zero",
            {MAX: f"np.maximum({MAX}, 0)"},
            near=(r"initial|maximum\(", r"=\s*0(\.0*)?\s*$", AT_MAX),
        ),
        Mistake(
            "wrong-shift",
            [{"x.max(": "x.min("}, {"x.max(": "x.mean("}, {"shifted = x - ": "shifted = x + "}],
            near=(r"min|mean|average", AT_MAX),
        ),
        Mistake(
            "max-after-exp",
            {"shifted = x - ": "shifted = np.exp(x) - ", "np.exp(shifted)": "shifted"},
            near=(AT_EXP, AT_MAX),
        ),
        Mistake(
            "scores-squeezed",
            [{"shifted = x - ": "shifted = x / "}, {f"x - {MAX}": "np.clip(x, -500, 500)"}],
            near=(r"clip", r"/.*max", AT_MAX),
        ),
        Mistake("no-exp", [{"np.exp(shifted)": "shifted"}, {"np.exp(shifted)": "x"}], near=(AT_SUM, r"return")),
        Mistake("not-normalised", {f" / {SUM}": ""}, near=r"return"),
        Mistake(
            "total-of-something-else",
            [
                {"exps.sum(": "np.exp(x).sum("},
                {"exps.sum(": "x.sum("},
                {"exps.sum(": "shifted.sum("},
                {"return exps / ": "return np.exp(x) / "},
            ],
            near=(r"exp\(\s*x\s*\)", AT_SUM),
        ),
        Mistake("rounded", {"return exps / ": "return (exps / ", SUM: f"{SUM}).round(3)"}, near=r"round"),
        Mistake(
            "axis-put-back-elsewhere",
            [{", keepdims=True)": f"){index}"} for index in ("[:, None]", "[..., None]", ".reshape(-1, 1)")],
            near=(r"None\s*\]|newaxis|reshape", AT_SUM),
        ),
        Mistake(
            "only-rows-and-tables",
            {MAX: MAX.replace("=axis", TABLES_ONLY), SUM: SUM.replace("=axis", TABLES_ONLY)},
            near=(r"ndim|len\(.*shape", AT_SUM),
        ),
        Mistake(
            "axis-not-moved-back",
            {"return exps / ": "return np.moveaxis(exps / ", SUM: f"{SUM}, axis, -1)"},
            near=r"return",
        ),
        Mistake(
            "elementwise-maximum",
            [{MAX: "np.maximum(x, axis)"}, {MAX: "np.maximum(x, 0)"}],
            near=(r"maximum\(", AT_MAX),
        ),
    ],
)
