from collections.abc import Iterator

import textbook
import torch
from torch.nn.functional import linear

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, w_q: torch.Tensor, w_k: torch.Tensor, w_v: torch.Tensor) -> tuple[torch.Tensor, ...]:
    return tuple(linear(x, w.T) for w in (w_q, w_k, w_v))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d_k: int, d_v: int) -> Case:
        return Case(draw.normal(*shape), *(draw.weights(shape[-1], width) for width in (d_k, d_k, d_v)))

    outer, batch, length, d, d_k, d_v = draw.sizes(6)
    yield Group(textbook.EXAMPLE, Case(textbook.X, textbook.W_Q, textbook.W_K, textbook.W_V))
    yield Group.random(
        case(3, 3, d_k=3, d_v=3),
        case(length, d, d_k=d, d_v=d),
        case(length, d, d_k=d_k, d_v=d_k + 3),  # the three widths add up to a multiple of 3
        case(batch, length, d, d_k=d_k, d_v=d_v),
    )
    yield Group(
        "batch-axes",
        case(3, 3, 3, d_k=3, d_v=3),
        case(1, 1, d, d_k=d_k, d_v=d_v),
        case(outer, batch, length, d, d_k=d_k, d_v=d_v),
    )


AT_PRODUCT = r"@|dot|matmul|einsum"

exercise = Exercise(
    cases,
    oracle,
    returns=("q", "k", "v"),
    mistakes=[
        Mistake(
            "keys-from-another-matrix", [{"@ w_k": "@ w_q"}, {"@ w_k": "@ w_v"}], near=(r"^\s*k\w*\s*=", AT_PRODUCT)
        ),
        Mistake(
            "values-from-another-matrix", [{"@ w_v": "@ w_k"}, {"@ w_v": "@ w_q"}], near=(r"^\s*v\w*\s*=", AT_PRODUCT)
        ),
        Mistake(
            "weights-transposed",
            {"w_q, x @ w_k, x @ w_v": "w_q.T, x @ w_k.T, x @ w_v.T"},
            near=(r"\.T\b|transpose|swapaxes", AT_PRODUCT),
        ),
        Mistake("weights-on-the-left", {f"x @ {w}": f"{w} @ x" for w in ("w_q", "w_k", "w_v")}, near=AT_PRODUCT),
        Mistake("elementwise-product", {" @ ": " * "}, near=r"\*|multiply"),
        Mistake(
            "projections-chained",
            {"x @ w_k, x @ w_v": "x @ w_q @ w_k, x @ w_q @ w_k @ w_v"},
            near=(r"^\s*k\w*\s*=", AT_PRODUCT),
        ),
        Mistake(
            "equal-widths-assumed",
            {"x @ w_q, x @ w_k, x @ w_v": "np.split(x @ np.hstack([w_q, w_k, w_v]), 3, axis=-1)"},
            near=(r"split|//\s*3", AT_PRODUCT),
        ),
    ],
)
