from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, params: torch_gpt.Params) -> torch.Tensor:
    return torch_gpt.feed_forward(x, params)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_ff: int) -> Case:
        return Case(draw.normal(*shape), gpt_inputs.feed_forward(draw, shape[-1], d_ff))

    outer, batch, length, d = draw.sizes(4)
    yield Group.random(case(3, 3, d_ff=3), case(length, d, d_ff=4 * d), case(3, 4, d_ff=2), weight=4)
    yield Group.random(
        case(3, 3, 3, d_ff=3), case(batch, length, d, d_ff=7), case(outer, batch, length, d, d_ff=7), title="batch-axes"
    )
    x, params = draw.normal(4, d), gpt_inputs.feed_forward(draw, d, 7)
    yield Group(
        "each-token-treated-alone",
        case(1, d, d_ff=7),
        Case(x, params).agrees_with(Case(gpt_inputs.with_other_ending(draw, x, 2), params), np.s_[:2], np.s_[:2]),
    )


OUTPUT = 'gelu(hidden) @ params["w2"] + params["b2"]'

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "relu",
            [{"gelu(hidden)": "np.maximum(hidden, 0)"}, {"gelu(hidden)": "gelu(np.maximum(hidden, 0))"}],
            near=r"maximum|relu|feed_forward|where",
        ),
        Mistake("no-activation", {"gelu(hidden)": "hidden"}, near=r"w1"),
        Mistake(
            "activation-on-output",
            [{OUTPUT: f"gelu({OUTPUT})"}, {OUTPUT: 'gelu(hidden @ params["w2"] + params["b2"])'}],
            near=[r"gelu.*w2", r"return"],
        ),
        Mistake(
            "activation-too-early",
            [
                {' + params["b1"]': "", "gelu(hidden)": '(gelu(hidden) + params["b1"])'},
                {"gelu(hidden)": "hidden", 'x @ params["w1"]': 'gelu(x) @ params["w1"]'},
            ],
            near=r"gelu",
        ),
        Mistake(
            "bias-missing",
            [{' + params["b1"]': "", ' + params["b2"]': ""}, {' + params["b1"]': ""}, {' + params["b2"]': ""}],
            near=[r"^(?!.*b1).*w1", r"w2"],
        ),
        Mistake("residual-inside", {"return ": "return x + "}, near=[r"\bx *\+|\+ *x\b", r"return"]),
    ],
)
