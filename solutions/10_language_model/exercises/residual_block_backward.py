from collections.abc import Iterator

import torch
from torch_gradients import backpropagate
from torch_language_model import Part, arrays_of, dropout_factors, laid_out, residual_block
from torch_layers import feed_forward_params, norm_params

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    grad_output: torch.Tensor, h: torch.Tensor, norm: Part, ffn: Part, factor: torch.Tensor | float = 1.0
) -> tuple[torch.Tensor, Part, Part]:
    parts = {"norm": norm, "ffn": ffn}

    def block(h: torch.Tensor, *arrays: torch.Tensor) -> torch.Tensor:
        return residual_block(h, **laid_out(parts, arrays), factor=factor)

    grad_h, *others = backpropagate(grad_output, block, h, *arrays_of(parts))
    grads = laid_out(parts, others)
    return grad_h, grads["norm"], grads["ffn"]


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_ff: int = 7, dropped: bool = False) -> Case:
        d, options = shape[-1], {"factor": dropout_factors(draw, *shape)} if dropped else {}
        norm, ffn = norm_params(draw, d), feed_forward_params(draw, d, d_ff)
        return Case(draw.normal(*shape), draw.normal(*shape, scale=2), norm, ffn, **options)

    yield Group.random(case(4, 4, d_ff=4), case(3, 5), case(2, 3, 4), case(2, 3, 5, 4))
    yield Group("with-dropout", case(3, 4, dropped=True), case(2, 3, 4, dropped=True), weight=1.5)


SUM, NETWORK_LINE, NORM_LINE = "grad_output + via_branch", r"feed_forward_backward", r"layer_norm_backward"
FACTOR_LINE = r"^(?!def).*factor"

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_h", "grad_norm", "grad_ffn"),
    mistakes=[
        Mistake("no-direct-path", {SUM: "via_branch"}, near=(NORM_LINE, r"return")),
        Mistake("no-branch", {SUM: "grad_output"}, near=r"return"),
        Mistake(
            "direct-path-through-norm",
            {SUM: "via_branch", "(grad_normed, h,": "(grad_normed + grad_output, h,"},
            near=(r"\+", NORM_LINE),
        ),
        Mistake("direct-path-dropped-too", {SUM: f"factor * {SUM}"}, near=FACTOR_LINE),
        Mistake("network-given-h", {"grad_output, normed,": "grad_output, h,"}, near=NETWORK_LINE),
        Mistake("norm-given-its-output", {"(grad_normed, h,": "(grad_normed, normed,"}, near=NORM_LINE),
        Mistake("norm-skipped", {SUM: "grad_output + grad_normed"}, near=r"\+"),
        Mistake(
            "factor-too-late",
            [
                {"factor * grad_output": "grad_output", "(grad_normed, h,": "(factor * grad_normed, h,"},
                {"factor * grad_output": "grad_output", "+ via_branch": "+ factor * via_branch"},
            ],
            near=FACTOR_LINE,
        ),
    ],
)
