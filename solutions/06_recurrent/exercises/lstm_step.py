from collections.abc import Iterator, Mapping

import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    x: torch.Tensor, h_prev: torch.Tensor, c_prev: torch.Tensor, params: Mapping[str, torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    cell = cells.load(torch.nn.LSTMCell(x.shape[-1], h_prev.shape[-1]), params)
    h, c = cell(cells.rows(x), (cells.rows(h_prev), cells.rows(c_prev)))
    return h.reshape(h_prev.shape), c.reshape(c_prev.shape)


def cases(draw: Draw) -> Iterator[Group]:
    def case(d: int, d_h: int, *batch: int) -> Case:
        h_prev, c_prev = cells.random_state(draw, *batch, d_h), 3 * cells.random_state(draw, *batch, d_h)
        return Case(draw.normal(*batch, d), h_prev, c_prev, cells.random_params(draw, d, d_h, blocks=4))

    outer, batch, d, d_h = draw.sizes(4)
    yield Group.random(case(3, 3), case(d, d_h), case(d_h, d))
    yield Group.random(case(d, d_h, batch), case(4, 4, 4), case(d, d_h, outer, batch), title=cells.BATCHES, weight=2)
    yield Group(cells.ONE_UNIT, case(d, d_h, 1), case(d, 1, batch))


BLOCKS = "a_i, a_f, a_g, a_o ="
CANDIDATE = "np.tanh(a_g)"
KEPT = "f * c_prev"
WRITTEN = "i * g"
OUTPUT = "o * np.tanh(c)"
NEAR_CELL = (r"\*\s*c_prev|c_prev\s*\*", r"^\s*(c|cell|new_c|next_c)(_\w+)?\s*=", r"c_prev")
NEAR_OUTPUT = (r"^\s*(h|hidden|new_h|next_h)(_\w+)?\s*=.*(\*|tanh)", r"tanh\(\s*(new_|next_)?c", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("h", "c"),
    mistakes=[
        cells.NO_BIAS,
        *cells.GATE_MISTAKES,
        Mistake(
            "gate-order",
            [
                {BLOCKS: ", ".join(f"a_{block}" for block in order) + " ="}
                for order in ("ifog", "figo", "fiog", "igfo", "iofg", "fgio", "gifo")
            ],
            near=(*cells.NEAR_SPLIT, *NEAR_CELL),
        ),
        Mistake(
            "blocks-interleaved",
            {"np.split(total, 4, axis=-1)": "(total[..., k::4] for k in range(4))"},
            near=(r"reshape|::", *cells.NEAR_SPLIT),
        ),
        Mistake(
            "candidate-not-tanh",
            [{CANDIDATE: "1 / (1 + np.exp(-a_g))"}, {CANDIDATE: "a_g"}, {CANDIDATE: "np.tanh(1 / (1 + np.exp(-a_g)))"}],
            near=(r"^\s*(g|cand\w*|c_(tilde|hat|bar))\s*=", r"sig\w*\(|exp\(", *cells.NEAR_SPLIT),
        ),
        Mistake("forget-gate-inverted", {KEPT: "(1 - f) * c_prev"}, near=NEAR_CELL),
        Mistake(
            "cell-gate-unused",
            [{KEPT: "c_prev"}, {WRITTEN: "g"}, {WRITTEN: "(1 - f) * g"}, {KEPT: "(1 - i) * c_prev"}],
            near=NEAR_CELL,
        ),
        Mistake(
            "states-confused",
            [{KEPT: "f * h_prev"}, {"h_prev @": "c_prev @"}],
            near=(r"\*\s*h_prev|h_prev\s*\*", r"c_prev\s*@|dot\(c_prev", *NEAR_CELL),
        ),
        Mistake("output-from-old-cell", {"np.tanh(c)": "np.tanh(c_prev)"}, near=NEAR_OUTPUT),
        Mistake(
            "output-not-tanh-of-cell",
            [{OUTPUT: "o * c"}, {OUTPUT: "np.tanh(o * c)"}, {OUTPUT: "o / (1 + np.exp(-c))"}],
            near=NEAR_OUTPUT,
        ),
        Mistake(
            "no-output-gate",
            [{OUTPUT: "np.tanh(c)"}, {OUTPUT: "i * np.tanh(c)"}, {OUTPUT: "f * np.tanh(c)"}],
            near=NEAR_OUTPUT,
        ),
        Mistake(
            "cell-squashed",
            [{"return h, c": "return h, np.tanh(c)"}, {"h = o": "c = np.tanh(c); h = o"}],
            near=(r"^\s*(c|cell|new_c|next_c)(_(new|next|t))?\s*=.*tanh", r"return"),
        ),
        Mistake("old-cell-returned", {"return h, c": "return h, c_prev"}, near=r"return"),
    ],
)
