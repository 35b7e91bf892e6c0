from collections.abc import Iterator

import textbook
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(q: torch.Tensor, k: torch.Tensor) -> tuple[float, float]:
    raw = torch.linalg.vecdot(q, k).var(correction=0).item()
    return raw, raw / q.size(-1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(n: int, d_k: int, mean: float = 0.0, scale: float = 1.0) -> Case:
        return Case(*(mean + draw.normal(2, n, d_k, scale=scale)))

    n, d_k = draw.sizes(2, low=5)
    yield Group(textbook.EXAMPLE, Case(textbook.Q, textbook.K))
    yield Group.random(case(3, 3), case(n, d_k), case(d_k, n), case(20, d_k + 5))
    yield Group("any-mean-spread", case(n, d_k, mean=2), case(n, d_k, scale=3))
    yield Group("sizes-1", case(n, 1), case(1, d_k), weight=0.5)


DOTS = "np.sum(q * k, axis=-1)"
ROOT = "np.sqrt(q.shape[-1])"
AT_DOTS = r"@|dot\(|matmul|einsum|\w\]?\s*\*\s*k"
AT_VARIANCE = (r"\bvar\(|std\(", r"\*\*\s*2|square|mean")
AT_SCALE = (r"sqrt|\*\*\s*-?0?\.5", r"/", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("raw", "scaled"),
    mistakes=[
        Mistake("all-pairs", {DOTS: "q @ k.T"}, near=AT_DOTS),
        Mistake("products-not-summed", [{DOTS: "q * k"}, {"np.sum(": "np.mean("}], near=AT_DOTS),
        Mistake("summed-across-rows", [{"axis=-1": "axis=0"}, {"axis=-1": "axis=None"}], near=(r"sum", AT_DOTS)),
        Mistake(
            "sample-variance",
            {"var(dots)": "var(dots, ddof=1)", "var(scores)": "var(scores, ddof=1)"},
            near=(r"ddof|-\s*1\s*\)", *AT_VARIANCE),
        ),
        Mistake("standard-deviation", {"np.var(": "np.std("}, near=(r"std\(", *AT_VARIANCE)),
        Mistake(
            "mean-not-subtracted",
            {"np.var(dots)": "np.mean(dots**2)", "np.var(scores)": "np.mean(scores**2)"},
            near=AT_VARIANCE,
        ),
        Mistake("variance-divided-by-root", {"np.var(scores)": f"np.var(dots) / {ROOT}"}, near=AT_SCALE),
        Mistake("divided-by-d", {ROOT: "q.shape[-1]"}, near=AT_SCALE),
        Mistake("scaled-by-rows", {"q.shape[-1]": "q.shape[0]"}, near=(r"shape|len\(", *AT_SCALE)),
        Mistake("not-scaled", {f" / {ROOT}": ""}, near=AT_SCALE),
        Mistake("theory-returned", {"np.var(dots)": "q.shape[-1]", "np.var(scores)": "1"}, near=r"return"),
    ],
)
