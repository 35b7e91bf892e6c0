from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(grad_output: float, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    def loss(logits: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(logits.flatten(0, -2), targets.flatten().long())

    return backpropagate(grad_output, loss, logits)[0]


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, upstream: float | None = None, offset: NDArray[np.float64] | float = 0.0) -> Case:
        logits = draw.normal(*shape) + offset
        targets = draw.rng.integers(shape[-1], size=shape[:-1])
        # The first token is predicted wrongly, and the second has another target.
        targets.flat[0] = logits.argmin(axis=-1).flat[0]
        targets.flat[1:2] = (targets.flat[0] + 1) % shape[-1]
        return Case(upstream or float(draw.rng.uniform(1.2, 1.8) * draw.rng.choice([-1, 1])), logits, targets)

    outer, batch, length, words = draw.sizes(4)
    yield Group.random(case(3, 4), case(3, 3, 3), case(batch, length, words), case(outer, batch, length, words))
    yield Group.random(
        case(3, 3, upstream=1.0), case(batch, length, words, upstream=1.0), title="upstream-gradient-1", weight=2.0
    )
    offsets = np.array([[1000.0], [0.0], [-1000.0]])
    yield Group("logits-1000", case(3, 3, offset=offsets), case(3, 3, offset=offsets.T))
    yield Group("single-token", case(1, words))


ERROR = "predicted - one_hot"
ONE_HOT = "np.arange(logits.shape[-1]) == targets[..., None]"
COUNT = "/ targets.size"
NEAR_COUNT = (r"/=?\s*\(?(n\b|len|\w+\.(size|shape))", r"return")
NEAR_ERROR = (r"-=", r"-\s*(one_?hot|np\.eye|y\b)", r"\w\s*-\s*[a-z]", r"return")


def through_softmax(gradient: str) -> str:
    """The code that takes a gradient of the probabilities back to the logits."""
    return f"predicted * ({gradient} - ({gradient} * predicted).sum(-1, keepdims=True))"


exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("not-divided-by-count", {f" {COUNT}": ""}, near=r"return"),
        Mistake(
            "count-of-one-axis",
            [{COUNT: "/ len(targets)"}, {COUNT: "/ targets.shape[-1]"}, {COUNT: "/ np.prod(targets.shape[:2])"}],
            near=(r"len\(|shape\[(0|-2)\]|targets\.shape\[", *NEAR_COUNT),
        ),
        Mistake(
            "count-includes-vocabulary",
            [{COUNT: "/ logits.size"}, {COUNT: "/ logits.shape[-1]"}],
            near=(r"(logits|probs|p|grad\w*)\.size", *NEAR_COUNT, r"/"),
        ),
        Mistake("no-upstream", {"grad_output * ": ""}, near=r"return"),
        Mistake("wrong-sign", {ERROR: "one_hot - predicted"}, near=NEAR_ERROR),
        Mistake("no-target-term", {ERROR: "predicted"}, near=(r"-=", r"softmax|exp", r"return")),
        Mistake(
            "only-target-entries",
            [{ERROR: "(predicted - 1) * one_hot"}, {ERROR: "-1.0 * one_hot"}],
            near=(r"zeros", *NEAR_ERROR),
        ),
        Mistake(
            "ones-in-the-wrong-places",
            [{ONE_HOT: "np.isin(np.arange(logits.shape[-1]), targets)"}, {ERROR: "predicted - 1"}],
            near=(r"\[(\.\.\.|:)\s*,.*target", *NEAR_ERROR),
        ),
        Mistake(
            "target-ids-subtracted",
            [{ERROR: "predicted - targets[..., None]"}, {ERROR: "predicted - targets"}],
            near=(r"-\s*targets", *NEAR_ERROR),
        ),
        Mistake(
            "not-probabilities",
            [
                {"softmax(logits)": "logits"},
                {"softmax(logits)": "logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)"},
                {"softmax(logits)": "np.exp(logits - logits.max(axis=-1, keepdims=True))"},
            ],
            near=(r"log\(|exp\(", r"logits\.copy|logits\s*-", *NEAR_ERROR),
        ),
        Mistake(
            "gradient-of-probabilities", {ERROR: "-1.0 * one_hot / predicted"}, near=(r"/\s*\(?(p\b|prob)", *NEAR_ERROR)
        ),
        Mistake(
            "divides-by-probability",
            [
                {ERROR: through_softmax(gradient)}
                for gradient in (
                    "np.where(one_hot, -1 / predicted, 0)",
                    "(-1.0 * one_hot / predicted)",
                    "(-1.0 * one_hot / (predicted + 1e-12))",
                    "(-1.0 * one_hot / (predicted + 1e-7))",
                )
            ],
            near=(r"/\s*\(?(p\b|y\b|prob|np\.(clip|maximum))", r"softmax_backward"),
        ),
        Mistake(
            "through-softmax-twice", {ERROR: through_softmax(f"({ERROR})")}, near=(r"softmax_backward", *NEAR_ERROR)
        ),
        Mistake(
            "factor-on-one-term",
            [
                {f"grad_output * error {COUNT}": f"grad_output * (predicted - one_hot {COUNT})"},
                {f"grad_output * error {COUNT}": f"grad_output * predicted - one_hot {COUNT}"},
                {f"grad_output * error {COUNT}": f"grad_output * (predicted {COUNT} - one_hot)"},
                {f"grad_output * error {COUNT}": f"predicted - one_hot * grad_output {COUNT}"},
            ],
            near=NEAR_COUNT,
        ),
    ],
)
