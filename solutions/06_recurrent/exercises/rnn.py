from collections.abc import Iterator, Mapping

import numpy as np
import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, h0: torch.Tensor, params: Mapping[str, torch.Tensor]) -> torch.Tensor:
    *batch, length, d = x.shape
    module = cells.load(torch.nn.RNN(d, h0.shape[-1], batch_first=True), params, suffix="_l0")
    states: torch.Tensor = module(x.reshape(-1, length, d), cells.rows(h0)[None])[0]
    return states.reshape(*batch, length, -1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(length: int, d: int, d_h: int, *batch: int) -> Case:
        x, h0 = draw.normal(*batch, length, d), cells.random_state(draw, *batch, d_h)
        return Case(x, h0, cells.random_params(draw, d, d_h))

    outer, batch, length, d, d_h = draw.sizes(5)
    yield Group.random(case(3, 3, 3), case(length, d, d_h), case(8, d, d_h))
    yield Group.random(
        case(length, d, d_h, batch), case(3, 3, 3, 3), case(length, d, d_h, outer, batch), title=cells.BATCHES, weight=2
    )
    yield Group(cells.ONE_STEP, case(1, d, d_h), case(1, d, d_h, batch))
    whole = case(4, d, d_h)
    x, h0, params = whole.args
    other_ending = Case(np.concatenate([x[:2], draw.normal(2, d)]), h0, params)
    yield Group("state-does-not-depend", whole.agrees_with(other_ending, np.s_[:2], np.s_[:2]), weight=0.5)


FROM_INPUT = 'x[..., t, :] @ params["w_x"]'
FROM_STATE = 'h @ params["w_h"]'
UPDATE = "h = np.tanh(total)"
STACK = "np.stack(states, axis=-2)"
NEAR_STATE = (r"(@|dot|matmul|einsum).*w_?h|w_?h.*(@|dot)", r"tanh", *cells.NEAR_PRODUCT)
NEAR_RESULT = (r"stack|np\.(as)?array\(\w+\)|concatenate", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        cells.NO_BIAS,
        Mistake(
            "h0-ignored",
            {"h = h0": "h = np.zeros_like(h0)"},
            near=(
                r"zeros(_like\(h0\)|\(h0\.shape\))",
                r"\[.*\w\s*-\s*1.*\]",
                r"^\s*(?-i:h|h_?(t|prev)|state|hidden)\s*=.*(zeros|\b0\b)",
                r"zeros",
                *NEAR_STATE,
            ),
        ),
        Mistake("state-not-carried", {FROM_STATE: 'h0 @ params["w_h"]'}, near=NEAR_STATE),
        Mistake("w-h-not-applied", [{FROM_STATE: "0"}, {FROM_STATE: "h"}], near=NEAR_STATE),
        Mistake(
            "weights-transposed",
            [
                {'params["w_h"]': 'params["w_h"].T'},
                {'params["w_x"]': 'params["w_x"].T'},
                {'params["w_h"]': 'params["w_h"].T', 'params["w_x"]': 'params["w_x"].T'},
            ],
            near=(r"\.T\b|transpose", r"w_?[hx]\W*\s*@", *NEAR_STATE),
        ),
        Mistake(
            "not-tanh",
            [
                {"np.tanh(total)": "total"},
                {"np.tanh(total)": "1 / (1 + np.exp(-total))"},
                {"np.tanh(total)": "np.maximum(total, 0)"},
                {"np.tanh(total)": "np.tan(total)"},
            ],
            near=(r"tan\(|exp\(|sigmoid|maximum|relu", *NEAR_STATE),
        ),
        Mistake(
            "term-outside-tanh",
            [
                {"np.tanh(total)": 'np.tanh(total - params["b"]) + params["b"]'},
                {"np.tanh(total)": f"np.tanh(total - {FROM_STATE}) + {FROM_STATE}"},
                {"np.tanh(total)": f"np.tanh({FROM_INPUT}) + total - {FROM_INPUT}"},
            ],
            near=r"tanh",
        ),
        Mistake(
            "carried-before-tanh", {UPDATE: "h = total", "states.append(h)": "states.append(np.tanh(h))"}, near=r"tanh"
        ),
        Mistake("last-state-only", {STACK: "states[-1]"}, near=r"return"),
        Mistake(
            "h0-in-result",
            [
                {"states = []": "states = [h0]"},
                {"states = []": "states = [h0]", "np.stack(states": "np.stack(states[:-1]"},
            ],
            near=(r"\[\s*h\w*(\.copy\(\))?\s*\]", r"append|\]\s*=\s*h", r"return"),
        ),
        Mistake(
            "last-state-repeated",
            {STACK: "np.stack([h] * len(states), axis=-2)"},
            near=(r"\[(:|\.\.\.)\]\s*=|out\s*=", r"append", r"\]\s*=", r"return"),
        ),
        Mistake(
            "time-axis-misplaced",
            [{"axis=-2": "axis=0"}, {"axis=-2": "axis=1"}, {"axis=-2": "axis=-1"}],
            near=NEAR_RESULT,
        ),
        Mistake(
            "reshaped-into-place",
            {STACK: "np.stack(states).reshape(x.shape[:-1] + (-1,))"},
            near=(r"(stack|array|concatenate).*reshape|return.*reshape", *NEAR_RESULT),
        ),
        Mistake(
            "loops-over-batch",
            [
                {"x.shape[-2]": "len(x)", "x[..., t, :]": "x[t]"},
                {"x.shape[-2]": "len(x)", "x[..., t, :]": "x[t]", "axis=-2": "axis=0"},
                {"x[..., t, :]": "x[t]"},
            ],
            near=(r"\bx\[\w+(,\s*:)?\]|\bin x\b", r"\bfor\b"),
        ),
    ],
)
