from collections.abc import Iterator

import numpy as np
import torch
from torch_language_model import adamw

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    param: torch.Tensor,
    grad: torch.Tensor,
    m: torch.Tensor,
    v: torch.Tensor,
    step: int,
    lr: float,
    weight_decay: float = 0.1,
) -> tuple[torch.Tensor, ...]:
    return adamw(param, grad, m, v, step, lr, weight_decay)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, step: int, **options: float) -> Case:
        m, v = draw.normal(*shape, scale=0.5), draw.rng.uniform(0.1, 1.0, shape)
        if step == 1:
            m, v = np.zeros(shape), np.zeros(shape)
        # A large rate, so that a wrong update is not lost beside the parameter.
        return Case(draw.normal(*shape), draw.normal(*shape), m, v, step, float(draw.rng.uniform(0.2, 0.6)), **options)

    rows, columns = draw.sizes(2)
    yield Group.random(
        case(3, 3, step=2),
        case(columns, step=1),
        case(rows, columns, step=draw.integer(3, 9), weight_decay=0.4),
        case(rows, columns, step=draw.integer(100, 200), weight_decay=0.7),
    )
    yield Group("no-decay", case(rows, columns, step=3, weight_decay=0.0), weight=0.5)


DECAY, STEP = "lr * weight_decay * param", "return adam_step(decayed, grad, m, v, step, lr)"
DECAY_LINE = r"^(?!def).*weight_decay"

exercise = Exercise(
    cases,
    oracle,
    returns=("new_param", "new_m", "new_v"),
    mistakes=[
        Mistake("decay-in-the-gradient", {"(decayed, grad,": "(param, grad + weight_decay * param,"}, near=DECAY_LINE),
        Mistake("decay-without-lr", {DECAY: "weight_decay * param"}, near=DECAY_LINE),
        Mistake("decay-without-param", {DECAY: "lr * weight_decay"}, near=DECAY_LINE),
        Mistake("grows", {"param - lr": "param + lr"}, near=DECAY_LINE),
        Mistake(
            "new-parameter-decayed",
            {
                STEP: "new, m, v = adam_step(param, grad, m, v, step, lr)\n    return new * (1 - lr * weight_decay), m, v"
            },
            near=DECAY_LINE,
        ),
        Mistake("other-beta2", {STEP: STEP.replace("lr)", "lr, beta2=0.999)")}, near=r"0?\.999"),
    ],
)
