import math
from collections.abc import Iterator

import textbook
import torch

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake


def oracle(q: torch.Tensor, k: torch.Tensor) -> torch.Tensor:
    return torch.einsum("...id,...jd->...ij", q, k) / math.sqrt(q.size(-1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, tq: int, tk: int, d_k: int) -> Case:
        return Case(draw.normal(*batch, tq, d_k), draw.normal(*batch, tk, d_k))

    outer, batch, tq, tk = draw.sizes(4)
    d_k = draw.integer(7, 8)  # unlike every other size, and no perfect square
    yield Group(textbook.EXAMPLE, Case(textbook.Q, textbook.K))
    yield Group.random(
        case(tq=3, tk=3, d_k=3),
        case(tq=tq, tk=tq, d_k=d_k),
        case(tq=tq, tk=tk, d_k=d_k + 3),
        case(batch, tq=tq, tk=tk, d_k=d_k),
    )
    yield Group(
        "batch-axes",
        case(3, tq=3, tk=3, d_k=3),
        case(batch, tq=1, tk=tk, d_k=d_k),
        case(outer, batch, tq=tq, tk=tk, d_k=d_k),
    )


KEYS = "np.swapaxes(k, -1, -2)"
ROOT = "np.sqrt(q.shape[-1])"
AT_PRODUCT = r"@|dot\(|matmul|einsum"
AT_SCALE = (r"sqrt|\*\*", r"/", AT_PRODUCT)

exercise = Exercise(
    cases,
    oracle,
    divisor=Divisor(lambda q, k: float(q.shape[-1] ** 0.5), near=AT_SCALE),
    mistakes=[
        Mistake("no-scale", {f" / {ROOT}": ""}, near=(AT_PRODUCT, r"return")),
        Mistake("divided-by-d", {ROOT: "q.shape[-1]"}, near=AT_SCALE),
        Mistake(
            "all-axes-reversed",
            [{KEYS: "k.T"}, {f"q @ {KEYS}": "np.dot(q, k.T)"}],
            near=(r"\.T\b|transpose", AT_PRODUCT),
        ),
        Mistake("multiplied-by-root", {"products / ": "products * "}, near=AT_SCALE),
        Mistake(
            "half-for-root",
            [{ROOT: "(q.shape[-1] / 2)"}, {ROOT: "q.shape[-1] / 2"}],
            near=(r"1\s*/\s*2|\*\s*0?\.5|/\s*2", *AT_SCALE),
        ),
        Mistake(
            "root-of-another-axis",
            [{"q.shape[-1]": size} for size in ("k.shape[-2]", "q.shape[-2]", "len(q)", "len(k)", "q.shape[1]")],
            near=(r"shape|len\(", *AT_SCALE),
        ),
        Mistake("keys-not-transposed", {KEYS: "k"}, near=AT_PRODUCT),
        Mistake(
            "keys-reshaped", {KEYS: "k.reshape(*k.shape[:-2], k.shape[-1], k.shape[-2])"}, near=(r"reshape", AT_PRODUCT)
        ),
        Mistake("dot-across-batch", {f"q @ {KEYS}": f"np.dot(q, {KEYS})"}, near=(r"dot\(|inner", AT_PRODUCT)),
        Mistake("rows-are-keys", {f"q @ {KEYS}": "k @ np.swapaxes(q, -1, -2)"}, near=AT_PRODUCT),
        Mistake(
            "queries-transposed",
            {f"q @ {KEYS}": "np.swapaxes(q, -1, -2) @ k"},
            near=(r"\.T\b|transpose|swapaxes", AT_PRODUCT),
        ),
        Mistake(
            "elementwise-product",
            [{"q @ ": "q * "}, {f"q @ {KEYS}": "q * k"}, {f"q @ {KEYS}": "(q * k).sum(axis=-1)"}],
            near=r"\*|multiply",
        ),
        Mistake(
            "softmax-too-early",
            {
                f"return products / {ROOT}": f"exps = np.exp(products / {ROOT})\n    return exps / exps.sum(-1, keepdims=True)"
            },
            near=r"softmax|exp\(",
        ),
    ],
)
