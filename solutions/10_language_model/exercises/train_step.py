from collections.abc import Iterator
from typing import Any

import torch
from torch_language_model import (
    Factors,
    Model,
    adamw,
    arrays_of,
    dropout_factors,
    laid_out,
    loss_and_gradients,
    model_params,
    some_ids,
)

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    model: Model,
    m: Model,
    v: Model,
    inputs: torch.Tensor,
    targets: torch.Tensor,
    n_heads: int,
    step: int,
    lr: float,
    weight_decay: float = 0.1,
    factors: Factors = (1.0, 1.0),
) -> tuple[Any, ...]:
    loss, grads = loss_and_gradients(inputs, targets, model, n_heads, factors)
    updated = [
        adamw(param, grad, first, second, step, lr, weight_decay * (param.dim() == 2))
        for param, grad, first, second in zip(*map(arrays_of, (model, grads, m, v)), strict=True)
    ]
    return *(laid_out(model, arrays) for arrays in zip(*updated, strict=True)), loss


def cases(draw: Draw) -> Iterator[Group]:
    def case(batch: int, step: int, **options: Any) -> Case:
        model, ids = model_params(draw, 4, 5), some_ids(draw, 5, batch, 4)
        m = laid_out(model, [draw.normal(*array.shape, scale=0.2) for array in arrays_of(model)])
        v = laid_out(model, [draw.rng.uniform(0.05, 0.2, array.shape) for array in arrays_of(model)])
        return Case(model, m, v, ids[:, :-1], ids[:, 1:], 2, step, float(draw.rng.uniform(0.2, 0.5)), **options)

    yield Group.random(case(1, 2), case(2, draw.integer(3, 9), weight_decay=0.5))
    yield Group("with-dropout", case(2, 3, factors=tuple(dropout_factors(draw, 2, 3, 4) for _ in range(2))))


DECAY, RETURN = "weight_decay if param.ndim == 2 else 0.0", "return new_model, new_m, new_v, loss"
DECAY_LINE = (r"ndim|shape|^(?!def).*weight_decay", r"adamw?_step")

exercise = Exercise(
    cases,
    oracle,
    returns=("new_model", "new_m", "new_v", "loss"),
    mistakes=[
        Mistake("everything-decays", {DECAY: "weight_decay"}, near=DECAY_LINE),
        Mistake("nothing-decays", {DECAY: "0.0"}, near=DECAY_LINE),
        Mistake(
            "default-decay", [{"lr, decay)": "lr)"}, {DECAY: "0.1 if param.ndim == 2 else 0.0"}], near=DECAY_LINE[::-1]
        ),
        Mistake(
            "table-does-not-decay",
            {"param.ndim == 2": 'name.startswith("w")'},
            near=(r"startswith|\bin\b.*[\"']w", *DECAY_LINE),
        ),
        Mistake("old-averages-returned", {RETURN: "return new_model, m, v, loss"}, near=r"return"),
        Mistake("step-off-by-one", {"step, lr, decay": "step + 1, lr, decay"}, near=(r"step *\+", r"adamw_step")),
        Mistake(
            "loss-after-the-update",
            {RETURN: "return new_model, new_m, new_v, lm_gradients(inputs, targets, new_model, n_heads, factors)[0]"},
            near=(r"lm_(forward|gradients)\(.*new", r"return"),
        ),
    ],
)
