from collections.abc import Iterator

import position_waves
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(k: int, d_model: int) -> torch.Tensor:
    position = abs(k) + 3  # any position gives the same product
    here, there = position_waves.encode(torch.tensor([position, position + k]), d_model)
    return torch.dot(here, there)


def cases(draw: Draw) -> Iterator[Group]:
    side = 2 * draw.integer(3, 12)
    yield Group.random(
        Case(draw.integer(3, 40), 4),
        Case(draw.integer(2, 9), 2 * draw.integer(3, 16)),
        Case(draw.integer(10, 40), 2 * draw.integer(3, 16)),
        Case(side, side),
        Case(draw.integer(130, 300), 6),  # past the end of a table of fixed length
    )
    distance = draw.integer(3, 20)
    yield Group(
        "negative-k-only-distance",
        Case(-draw.integer(3, 30), 2 * draw.integer(3, 8)),
        Case(-distance, 8).agrees_with(Case(distance, 8)),
    )
    yield Group("no-distance-single-pair", Case(0, 2 * draw.integer(3, 16)), Case(draw.integer(2, 9), 2))


SUM_LINE = (r"sum|mean|\+=|dot|@", r"return")
ROW_LINE = (r"\[[^\]]*\bk\b[^\]]*\]|\[\s*-1\s*\]", r"cos", r"dot|@")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        *position_waves.FREQUENCY_MISTAKES,
        Mistake(
            "normalised",
            [{".sum()": ".mean()"}, {".sum()": ".sum() / d_model"}, {".sum()": ".sum() / np.sqrt(d_model)"}],
            near=(r"mean|norm|sqrt", *SUM_LINE),
        ),
        Mistake(
            "term-per-column",
            [
                {"np.arange(d_model // 2)": "np.arange(d_model)"},
                {"np.arange(d_model // 2)": "np.arange(d_model) // 2"},
                {"np.arange(d_model // 2)": "np.arange(d_model) / 2"},
            ],
            near=(r"range\(", *SUM_LINE),
        ),
        Mistake(
            "sine-terms",
            [{"np.cos": "np.sin"}, {"np.cos(angles)": "(np.sin(angles) + np.cos(angles))"}],
            near=(r"sin", *SUM_LINE),
        ),
        Mistake("not-summed", {"float(np.cos(angles).sum())": "np.cos(angles)"}, near=(r"cos", r"return")),
        Mistake("cosine-of-sum", {"np.cos(angles)": "np.cos(angles.sum())"}, near=(r"cos", r"sum")),
        Mistake(
            "distance-off-by-one",
            [
                {"k * omega": "(k + 1) * omega"},
                {"k * omega": "(k - 1) * omega"},
                {"k * omega": "(abs(k) - 1) * omega"},
                {"k * omega": "(abs(k) + 1) * omega"},
            ],
            near=ROW_LINE,
        ),
        Mistake(
            "negative-row",
            [
                {"k * omega": f"(k if k >= 0 else {rows} + k) * omega"}
                for rows in ("abs(k) + 1", "abs(k) + 2", 100, 1000)
            ],
            near=ROW_LINE,
        ),
    ],
)
