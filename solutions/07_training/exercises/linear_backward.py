from collections.abc import Iterator

import torch
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(grad_output: torch.Tensor, x: torch.Tensor, w: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return backpropagate(grad_output, lambda x, w, b: functional.linear(x, w.T, b), x, w, w.new_zeros(w.shape[1]))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*tokens: int, d_in: int, d_out: int) -> Case:
        return Case(draw.normal(*tokens, d_out), draw.normal(*tokens, d_in), draw.weights(d_in, d_out))

    outer, batch, length, d_in, d_out = draw.sizes(5)
    yield Group.random(
        case(3, d_in=3, d_out=3),  # square: a missing transpose raises nothing
        case(4, d_in=2, d_out=3),
        case(length, d_in=d_in, d_out=d_out),
    )
    yield Group.random(
        case(3, 3, d_in=3, d_out=3),
        case(batch, length, d_in=d_in, d_out=d_out),
        case(outer, batch, length, d_in=d_in, d_out=d_out),
        title="batch-axes",
    )
    yield Group("axes-length-1", case(1, d_in=d_in, d_out=d_out), case(1, length, d_in=d_in, d_out=1))


GRAD_X = "grad_output @ w.T"
GRAD_W = "x_rows.T @ grad_rows"
GRAD_B = "grad_rows.sum(axis=0)"
PER_SEQUENCE = "(x.swapaxes(-1, -2) @ grad_output)"
SEQUENCES = f"{PER_SEQUENCE}.reshape(-1, *w.shape)"
NEAR_X = (r"\w*x\w*\s*=.*\bw\b", r"\bw\.(T|transpose|swapaxes)", r"\w*x\s*=")
NEAR_W = (r"(grad|d)_?w\w*(\[.*\])?\s*\+?=", r"\bx\w*\.(T|transpose|swapaxes)|einsum|tensordot", r"\.T\s*@")
NEAR_B = (r"(grad|d)_?b\w*(\[.*\])?\s*\+?=", r"sum|mean")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x", "grad_w", "grad_b"),
    mistakes=[
        Mistake("w-not-transposed", {GRAD_X: "grad_output @ w"}, near=NEAR_X),
        Mistake("grad-x-without-w", {GRAD_X: "grad_output.copy()"}, near=NEAR_X),
        Mistake("grad-w-transposed", {GRAD_W: "grad_rows.T @ x_rows"}, near=NEAR_W),
        Mistake(
            "x-not-transposed",
            [{GRAD_W: "x_rows @ grad_rows"}, {GRAD_W: "x.reshape(x.shape[-1], -1) @ grad_rows"}],
            near=(r"reshape\(\s*(x\.shape\[-1\]|d_?in)\s*,\s*-1", *NEAR_W),
        ),
        Mistake(
            "grad-w-averaged",
            [{GRAD_W: f"{GRAD_W} / len(x_rows)"}, {GRAD_W: f"{GRAD_W} / len(x)"}, {GRAD_W: f"{SEQUENCES}.mean(0)"}],
            near=(r"w\w*\s*=.*(mean|/)", *NEAR_W),
        ),
        Mistake(
            "grad-w-keeps-batch-axes",
            [{GRAD_W: PER_SEQUENCE}, {GRAD_W: f"{PER_SEQUENCE}.sum(0) if x.ndim > 2 else {PER_SEQUENCE}"}],
            near=NEAR_W,
        ),
        Mistake("grad-w-always-drops-an-axis", {GRAD_W: f"{PER_SEQUENCE}.sum(0)"}, near=NEAR_W),
        Mistake(
            "grad-w-from-one-sequence",
            [{GRAD_W: f"{SEQUENCES}[0]"}, {GRAD_W: f"{SEQUENCES}[-1]"}],
            near=(r"\s{8}\w*w\w*\s*=.*\[", r"w\w*\s*=.*\[\w+\]", *NEAR_W),
        ),
        Mistake(
            "summed-before-the-product",
            [
                {GRAD_W: "np.outer(x_rows.sum(0), grad_rows.sum(0))"},
                {
                    GRAD_W: "x.reshape(-1, *x.shape[-2:]).sum(0).T @ grad_output.reshape(-1, *grad_output.shape[-2:]).sum(0)"
                },
            ],
            near=(r"\bx\.sum|sum\(x\b", *NEAR_W),
        ),
        Mistake(
            "grad-b-averaged",
            [{GRAD_B: "grad_rows.mean(axis=0)"}, {GRAD_B: f"{GRAD_B} / len(x)"}],
            near=(r"b\w*\s*=.*(mean|/)", *NEAR_B),
        ),
        Mistake(
            "grad-b-keeps-token-axes",
            [{GRAD_B: "grad_output.sum(axis=0)"}, {GRAD_B: "grad_output.sum(axis=-2)"}, {GRAD_B: "grad_output.copy()"}],
            near=NEAR_B,
        ),
        Mistake(
            "grad-b-keeps-unit-axes",
            [
                {GRAD_B: "grad_rows.sum(axis=0, keepdims=True)"},
                {GRAD_B: "grad_output.sum(axis=tuple(range(x.ndim - 1)), keepdims=True)"},
            ],
            near=(r"keepdims", *NEAR_B),
        ),
        Mistake(
            "grad-b-summed-over-features",
            [{GRAD_B: "grad_output.sum(axis=-1)"}, {GRAD_B: "grad_rows.sum(axis=1)"}, {GRAD_B: "grad_rows.sum()"}],
            near=NEAR_B,
        ),
        Mistake(
            "grad-b-without-upstream", [{GRAD_B: "np.ones(w.shape[1])"}, {GRAD_B: "np.zeros(w.shape[1])"}], near=NEAR_B
        ),
    ],
)
