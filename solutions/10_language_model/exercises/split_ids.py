from collections.abc import Iterator

import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(ids: torch.Tensor, share: float) -> tuple[torch.Tensor, ...]:
    n_held = int(len(ids) * share)
    return tuple(torch.split(ids, [len(ids) - n_held, n_held]))


def cases(draw: Draw) -> Iterator[Group]:
    def case(count: int, share: float) -> Case:
        return Case(draw.rng.permutation(50)[:count], share)

    yield Group.random(case(4, 0.25), case(8 * draw.integer(1, 3), 0.125), case(4 * draw.integer(2, 5), 0.75))
    yield Group("rounded-down", case(4 * draw.integer(1, 4) + 3, 0.25), case(8 * draw.integer(1, 2) + 1, 0.375))
    yield Group("nothing-held-out", case(draw.integer(3, 7), 0.0), case(draw.integer(3, 7), 0.125))


RESULT, COUNT = "ids[:border], ids[border:]", "int(len(ids) * share)"

exercise = Exercise(
    cases,
    oracle,
    returns=("train", "held_out"),
    mistakes=[
        Mistake("minus-zero", {RESULT: "ids[:-n_held], ids[-n_held:]"}, near=r"\[.*-"),
        Mistake("first-part-held-out", {RESULT: "ids[n_held:], ids[:n_held]"}, near=r"\[.*:"),
        Mistake("share-is-trained-on", {"len(ids) - n_held": "n_held"}, near=(r"^(?!def).*share", r"\[.*:")),
        Mistake(
            "rounded-otherwise",
            [{COUNT: "round(len(ids) * share)"}, {COUNT: "len(ids) - int(len(ids) * (1 - share))"}],
            near=r"^(?!def).*share",
        ),
        Mistake("held-out-is-trained-on", {RESULT: "ids, ids[border:]"}, near=r"return"),
    ],
)
