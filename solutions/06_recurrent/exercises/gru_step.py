from collections.abc import Iterator, Mapping

import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(x: torch.Tensor, h_prev: torch.Tensor, params: Mapping[str, torch.Tensor]) -> torch.Tensor:
    cell = cells.load(torch.nn.GRUCell(x.shape[-1], h_prev.shape[-1]), params)
    h: torch.Tensor = cell(cells.rows(x), cells.rows(h_prev))
    return h.reshape(h_prev.shape)


def cases(draw: Draw) -> Iterator[Group]:
    def case(d: int, d_h: int, *batch: int) -> Case:
        x, h_prev = draw.normal(*batch, d), cells.random_state(draw, *batch, d_h)
        return Case(x, h_prev, cells.random_params(draw, d, d_h, blocks=3))

    outer, batch, d, d_h = draw.sizes(4)
    yield Group.random(case(3, 3), case(d, d_h), case(d_h, d))
    yield Group.random(case(d, d_h, batch), case(3, 3, 3), case(d, d_h, outer, batch), title=cells.BATCHES, weight=2)
    yield Group(cells.ONE_UNIT, case(d, d_h, 1), case(d, 1, batch))


FROM_STATE = 'h_prev @ params["w_h"]'
RESET = "r * u_n"
BLEND = "(1 - z) * n + z * h_prev"
NEAR_CANDIDATE = (r"tanh", r"^\s*(n|cand\w*|h_(tilde|hat))\s*=")
NEAR_BLEND = (r"\(\s*1(\.0?)?\s*-\s*\w+\s*\)", r"\*\s*h_prev|h_prev\s*\*", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        cells.NO_BIAS,
        *cells.GATE_MISTAKES,
        Mistake(
            "gate-order",
            {"a_r, a_z, a_n =": "a_z, a_r, a_n =", "u_r, u_z, u_n =": "u_z, u_r, u_n ="},
            near=(*cells.NEAR_SPLIT, *cells.NEAR_SIGMOID),
        ),
        Mistake(
            "blocks-interleaved",
            {"np.split(": "(lambda part, count, axis: [part[..., k::count] for k in range(count)])("},
            near=(r"reshape|::", *cells.NEAR_SPLIT),
        ),
        Mistake("update-gate-inverted", {BLEND: "z * n + (1 - z) * h_prev"}, near=NEAR_BLEND),
        Mistake(
            "reset-before-weights",
            {RESET: '(r * h_prev) @ params["w_h"][:, -r.shape[-1]:]'},
            near=(r"\*\s*h_prev.*(@|w_?h)|h_prev\s*\*.*(@|w_?h)", *NEAR_CANDIDATE),
        ),
        Mistake("no-reset", [{RESET: "u_n"}, {RESET: "z * u_n"}], near=NEAR_CANDIDATE),
        Mistake(
            "reset-on-input",
            [{"a_n + r * u_n": "r * (a_n + u_n)"}, {"a_n + r * u_n": "r * a_n + u_n"}],
            near=NEAR_CANDIDATE,
        ),
        Mistake(
            "bias-on-state-side",
            [
                {FROM_STATE: FROM_STATE + ' + params["b"]'},
                {'params["w_x"] + params["b"]': 'params["w_x"]', FROM_STATE: 'params["b"] + ' + FROM_STATE},
            ],
            near=(r"""h_prev.*\+.*\bb\b""", r"\bb\b"),
        ),
        Mistake("state-counted-twice", {"np.tanh(a_n": "np.tanh(a_n + u_n"}, near=NEAR_CANDIDATE),
        Mistake("candidate-skips-weights", {RESET: "r * h_prev"}, near=NEAR_CANDIDATE),
        Mistake(
            "gates-ignore-state",
            {"(a_r + u_r, a_z + u_z)": "(a_r, a_z)"},
            near=(r"^\s*(r|reset\w*)\s*[=,]", *cells.NEAR_SIGMOID),
        ),
        Mistake(
            "candidate-not-tanh",
            [{"np.tanh(": "("}, {"np.tanh(": "(lambda v: 1 / (1 + np.exp(-v)))("}],
            near=(*NEAR_CANDIDATE, r"\br\s*\*|\*\s*r\b"),
        ),
        Mistake(
            "not-a-blend",
            [
                {BLEND: "n"},
                {BLEND: "n + z * h_prev"},
                {BLEND: "(1 - z) * n + h_prev"},
                {BLEND: "1 - z * n + z * h_prev"},
            ],
            near=NEAR_BLEND,
        ),
    ],
)
