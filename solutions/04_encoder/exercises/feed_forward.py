from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch.nn.functional import linear, relu
from torch_layers import feed_forward_params

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, params: Mapping[str, torch.Tensor]) -> torch.Tensor:
    return linear(relu(linear(x, params["w1"].T, params["b1"])), params["w2"].T, params["b2"])


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_ff: int) -> Case:
        x = draw.normal(*shape, scale=2)
        if x.ndim > 1:
            x[..., 1, :] = -x[..., 0, :]  # opposite words, so that the hidden units take both signs
        return Case(x, feed_forward_params(draw, shape[-1], d_ff))

    outer, batch, length, d = draw.sizes(4)
    yield Group.random(
        case(2, 3, d_ff=4),
        case(4, 4, d_ff=4),  # square: a transposed matrix or `*` raises nothing
        case(3, 3, 3, d_ff=3),
        case(batch, length, d, d_ff=7),
        case(outer, batch, length, d, d_ff=8),
    )
    yield Group("single-word", case(d, d_ff=9), Case(draw.normal(1, 5), feed_forward_params(draw, 5, 6)), weight=0.5)
    sentence, params = draw.normal(4, 4), feed_forward_params(draw, 4, 6)
    yield Group(
        "each-word-processed-on",
        Case(sentence, params).agrees_with(Case(sentence[:2], params), mine=np.s_[:2]),
        weight=0.5,
    )


RELU = "np.maximum(hidden, 0)"
OUTPUT = 'active @ params["w2"] + params["b2"]'
RELU_LINE = (r"maximum|minimum|clip|where|max\(|[<>]=?\s*0", r"relu", r"(@|dot|matmul|einsum).*w_?1", r"w_?1")
FIRST_LINE = (r"(@|dot|matmul|einsum).*w_?1", r"w_?1")
SECOND_LINE = r"(@|dot|matmul|einsum).*w_?2"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("no-relu", {RELU: "hidden"}, near=RELU_LINE),
        Mistake(
            "relu-on-output",
            [{OUTPUT: f"np.maximum({OUTPUT}, 0)"}, {RELU: "hidden", OUTPUT: f"np.maximum({OUTPUT}, 0)"}],
            near=(r"(maximum|relu).*w_?2", r"(maximum|relu)\(.*\b(out\w*|y|[ahz]2)\b", SECOND_LINE, r"maximum|relu"),
        ),
        Mistake(
            "relu-too-early",
            [{' + params["b1"]': "", RELU: f'{RELU} + params["b1"]'}, {"x @": "np.maximum(x, 0) @", RELU: "hidden"}],
            near=RELU_LINE,
        ),
        Mistake(
            "bias-missing",
            [{' + params["b2"]': ""}, {' + params["b1"]': ""}, {' + params["b1"]': "", ' + params["b2"]': ""}],
            near=(r"^(?!.*b_?1).*(@|dot|matmul).*w_?1", r"^(?!.*b_?2).*(@|dot|matmul).*w_?2", r"return"),
        ),
        Mistake(
            "wrong-activation",
            [
                {RELU: activation}
                for activation in (
                    "np.minimum(hidden, 0)",
                    "(hidden > 0)",
                    "np.abs(hidden)",
                    "np.tanh(hidden)",
                    "1 / (1 + np.exp(-hidden))",
                    "np.clip(hidden, 0, 1)",
                )
            ],
            near=(r"minimum|abs\(|tanh|exp\(|clip", *RELU_LINE),
        ),
        Mistake("max-for-maximum", {RELU: "np.max(hidden, 0)"}, near=(r"\bmax\(", *RELU_LINE)),
        Mistake("residual-inside", {"return ": "return x + "}, near=(r"\bx\s*\+|\+\s*x\b(?!\s*@)", r"return")),
        Mistake("no-second-layer", {OUTPUT: "active"}, near=r"return"),
        Mistake(
            "weights-transposed", {'["w1"]': '["w1"].T', '["w2"]': '["w2"].T'}, near=(r"\.T\b|transpose", *FIRST_LINE)
        ),
    ],
)
