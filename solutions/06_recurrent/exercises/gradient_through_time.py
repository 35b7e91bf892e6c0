from collections.abc import Iterator

import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(grad_last: torch.Tensor, states: torch.Tensor, w_h: torch.Tensor) -> torch.Tensor:
    # The inputs are not given, so recover what they and the bias added at each step, and run the RNN again.
    added = torch.atanh(states[..., 1:, :]) - states[..., :-1, :] @ w_h
    with torch.enable_grad():
        chain = [states[..., 0, :].clone().requires_grad_()]
        for step in added.unbind(-2):
            chain.append(torch.tanh(step + chain[-1] @ w_h))
        return torch.stack(torch.autograd.grad(chain[-1], chain, grad_last), dim=-2)


def cases(draw: Draw) -> Iterator[Group]:
    def case(length: int, d_h: int, *batch: int, gain: float = 1.0) -> Case:
        states = cells.random_state(draw, *batch, length, d_h)
        return Case(draw.normal(*batch, d_h), states, gain * draw.weights(d_h, d_h))

    outer, batch = draw.sizes(2)
    length, d_h = draw.sizes(2, low=5)
    yield Group.random(case(3, 3), case(2, d_h), case(length, d_h))
    yield Group.random(
        case(length, d_h, batch), case(3, 3, 3), case(length, d_h, outer, batch), title=cells.BATCHES, weight=2
    )
    yield Group("small-large-weights", case(8, d_h, gain=0.5), case(8, d_h, gain=4.0))
    yield Group(cells.ONE_STEP, case(1, d_h), case(1, d_h, batch), weight=0.5)


STATE = "states[..., t, :]"
SLOPE = "1 - h**2"
STEP = "(grad * slope) @ w_h.T"
STEPS = "range(states.shape[-2] - 1, 0, -1)"
NEAR_SLOPE = (r"\b1(\.0?)?\s*-", r"\*\*|square", r"@|dot|matmul|einsum")
NEAR_PRODUCT = (r"@|dot|matmul|einsum", r"w_h", *NEAR_SLOPE)
NEAR_RESULT = (r"stack|np\.(as)?array\(\w+(\[::-1\])?\)|concatenate", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("no-transpose", {"w_h.T": "w_h"}, near=NEAR_PRODUCT),
        Mistake("no-weights", {" @ w_h.T": ""}, near=NEAR_SLOPE),
        Mistake("no-slope", {SLOPE: "1"}, near=NEAR_PRODUCT),
        Mistake("tanh-twice", [{SLOPE: "1 - np.tanh(h)**2"}], near=(r"tanh|cosh", *NEAR_SLOPE)),
        Mistake(
            "wrong-slope",
            [{SLOPE: "h * (1 - h)"}, {SLOPE: "1 - h"}, {SLOPE: "(1 - h)**2"}, {SLOPE: "1 + h**2"}],
            near=NEAR_SLOPE,
        ),
        Mistake(
            "slope-of-another-step",
            [
                {STATE: "states[..., t - 1, :]"},
                {STATE: "states[..., -1, :]"},
                {STATE: "states[..., states.shape[-2] - t, :]"},
                {STATE: "states[..., states.shape[-2] - t - 1, :]"},
            ],
            near=(r"states\[", *NEAR_SLOPE),
        ),
        Mistake("slope-after-weights", {STEP: "(grad @ w_h.T) * slope"}, near=NEAR_PRODUCT),
        Mistake(
            "gradient-before-tanh",
            {"grads[::-1], axis=-2)": "grads[::-1], axis=-2) * (1 - states**2)"},
            near=(r"append|insert|\]\s*=", *NEAR_SLOPE),
        ),
        Mistake(
            "not-chained",
            {"(grad * slope)": "(grad_last * slope)"},
            near=(r"grad_last.*[*@]|[*@].*grad_last", *NEAR_PRODUCT),
        ),
        Mistake(
            "accumulated",
            [{"grad = (": "grad = grad + ("}, {"grad = (": "grad = grad_last + ("}],
            near=(r"\+=", r"\+.*@|@.*\+", *NEAR_PRODUCT),
        ),
        Mistake("time-reversed", {"grads[::-1]": "grads"}, near=NEAR_RESULT),
        Mistake(
            "one-step-too-far",
            [
                {STEPS: "range(states.shape[-2] - 1, -1, -1)"},
                {STEPS: "range(states.shape[-2] - 1, -1, -1)", "grads = [grad]": "grads = []"},
            ],
            near=(r"\bfor\b|\bwhile\b", r"append|insert|\]\s*="),
        ),
        Mistake(
            "last-step-missing",
            [{"grads = [grad]": "grads = []"}, {"grads = [grad]": "grads = [0 * grad]"}],
            near=(r"=\s*\[\]|zeros|empty", r"return"),
        ),
        Mistake("earliest-only", {"np.stack(grads[::-1], axis=-2)": "grads[-1]"}, near=r"return"),
        Mistake(
            "time-axis-misplaced",
            [{"axis=-2": "axis=0"}, {"axis=-2": "axis=1"}, {"axis=-2": "axis=-1"}],
            near=NEAR_RESULT,
        ),
    ],
)
