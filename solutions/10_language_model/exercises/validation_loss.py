from collections.abc import Iterator

import torch
from torch_language_model import Model, forward, model_params, some_ids

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(ids: torch.Tensor, model: Model, n_heads: int, length: int) -> torch.Tensor:
    logits = torch.cat([forward(window, model, n_heads)[0] for window in ids[:-1].split(length)])
    return torch.nn.functional.cross_entropy(logits, ids[1:])


def cases(draw: Draw) -> Iterator[Group]:
    def case(count: int, length: int) -> Case:
        return Case(some_ids(draw, 5, count), model_params(draw, 4, 5), 2, length)

    yield Group.random(case(7, 3), case(9, 4), case(7, 2))
    yield Group("shorter-last-window", case(8, 3), case(7, 4), case(6, 3), weight=2)
    yield Group("shorter-than-a-window", case(3, 4), case(2, 3), weight=0.5)


STARTS, WEIGHT, MEAN = "range(0, len(inputs), length)", " * len(logits)", "total / len(targets)"
MEAN_LINE, LOOP_LINE = (r"return.*(/|mean)", r"/|mean", r"return"), r"range|while|//"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "windows-count-equally", {WEIGHT: "", MEAN: f"total / len({STARTS})"}, near=(r"cross_entropy", *MEAN_LINE)
        ),
        Mistake(
            "last-window-dropped",
            {"ids[:-1], ids[1:]": "ids[: (n := (len(ids) - 1) // length * length)], ids[1 : n + 1]"},
            near=LOOP_LINE,
        ),
        Mistake("last-window-counted-as-full", {WEIGHT: " * length"}, near=r"\* *length|length *\*"),
        Mistake("means-not-weighted", {WEIGHT: ""}, near=(r"cross_entropy", *MEAN_LINE)),
        Mistake("divided-by-all-ids", {MEAN: "total / len(ids)"}, near=MEAN_LINE),
        Mistake("not-averaged", {MEAN: "total"}, near=MEAN_LINE),
        Mistake("perplexity-returned", {MEAN: f"np.exp({MEAN})"}, near=r"exp|perplexity"),
        Mistake("one-long-window", {"    total = 0.0": "    total, length = 0.0, len(ids)"}, near=r"lm_forward"),
        Mistake("targets-not-shifted", {"ids[:-1], ids[1:]": "ids[:-1], ids[:-1]"}, near=r"cross_entropy"),
    ],
)
