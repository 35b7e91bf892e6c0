from collections.abc import Iterator

import numpy as np
import recurrent_cells as cells
import torch

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake


def oracle(decoder_state: torch.Tensor, encoder_states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    def attend(values: torch.Tensor) -> torch.Tensor:
        query = decoder_state.unsqueeze(-2)
        return torch.nn.functional.scaled_dot_product_attention(query, encoder_states, values, scale=1.0).squeeze(-2)

    # PyTorch's operator does not return the weights, but it gives them when the values are the identity.
    *batch, length, _ = encoder_states.shape
    return attend(encoder_states), attend(torch.eye(length, dtype=torch.float64).repeat(*batch, 1, 1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(length: int, d_h: int, *batch: int) -> Case:
        return Case(cells.random_state(draw, *batch, d_h), draw.normal(*batch, length, d_h))

    def shifted(*offsets: float) -> Case:
        """One more feature adds an offset to all the scores of a sequence, so the weights do not saturate."""
        decoder_state, encoder_states = case(length, d_h + 1, len(offsets)).args
        decoder_state[:, 0], encoder_states[:, :, 0] = np.array(offsets) / 10, 10.0
        return Case(decoder_state, encoder_states)

    outer, batch, length, d_h = draw.sizes(4)
    yield Group.random(case(3, 3), case(length, d_h), case(7, d_h + 6))
    yield Group.random(
        case(length, d_h, batch), case(3, 3, 3), case(length, d_h, outer, batch), title=cells.BATCHES, weight=2
    )
    yield Group(cells.ONE_STEP, case(1, d_h), case(1, d_h, batch), weight=0.5)
    high = shifted(1000, 1000)
    yield Group("scores-1000", high, shifted(1000, 0, -1000), Case(*(batched[0].copy() for batched in high.args)))
    yield Group("weights-sum-1", case(length, d_h, batch).sums_to(1, part=1), weight=0.5)


SCORES = "(encoder_states @ decoder_state[..., None])[..., 0]"
WEIGHTS = "softmax(scores)"
WEIGHTED = "weights[..., None] * encoder_states"
NEAR_SCORES = (r"decoder_state.*encoder_states|encoder_states.*decoder_state", r"@|dot|matmul|einsum")
NEAR_WEIGHTS = (r"softmax|exp\(", r"^\s*(w|weights?|alpha|a)\s*=", *NEAR_SCORES)
NEAR_CONTEXT = (r"^\s*(c|ctx|context\w*)\s*\+?=", r"(weight|alpha).*encoder_states", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("context", "weights"),
    divisor=Divisor(
        lambda decoder_state, encoder_states: 1.0, part=1, before_softmax=True, near=(r"sqrt|\*\*|mean|/", *NEAR_SCORES)
    ),
    mistakes=[
        Mistake(
            "scaled",
            {SCORES: SCORES + " / np.sqrt(decoder_state.shape[-1])"},
            near=(r"sqrt|\*\*|attention(_scores)?\(", *NEAR_SCORES),
        ),
        Mistake(
            "cosine",
            {
                SCORES: SCORES
                + " / np.linalg.norm(encoder_states, axis=-1) / np.linalg.norm(decoder_state, axis=-1, keepdims=True)"
            },
            near=(r"norm", *NEAR_SCORES),
        ),
        Mistake(
            "scores-summed-over-time",
            {SCORES: "(encoder_states * decoder_state[..., None, :]).sum(axis=-2)"},
            near=NEAR_SCORES,
        ),
        Mistake("states-not-lined-up", {SCORES: "(encoder_states * decoder_state).sum(axis=-1)"}, near=NEAR_SCORES),
        Mistake(
            "no-softmax",
            [
                {WEIGHTS: "scores"},
                {WEIGHTS: "scores / scores.sum(axis=-1, keepdims=True)"},
                {WEIGHTS: "np.exp(scores)"},
            ],
            near=(r"/.*sum", *NEAR_WEIGHTS),
        ),
        Mistake(
            "softmax-across-batch",
            [{WEIGHTS: "softmax(scores, axis=0)"}, {WEIGHTS: "softmax(scores.ravel()).reshape(scores.shape)"}],
            near=(r"softmax", r"/.*sum", *NEAR_WEIGHTS),
        ),
        Mistake(
            "softmax-of-one-score",
            [
                {WEIGHTS: "np.ones_like(scores)"},
                {WEIGHTS: "np.ones_like(scores)", "return context, weights": "return context, weights[..., None]"},
            ],
            near=NEAR_WEIGHTS,
        ),
        Mistake("averaged-twice", {"weighted.sum(": "weighted.mean("}, near=(r"mean|/\s*(T\b|len)", *NEAR_CONTEXT)),
        Mistake(
            "not-summed-over-time",
            [
                {"weighted.sum(axis=-2)": "weighted"},
                {"weighted.sum(axis=-2)": "weighted.sum(axis=-1)"},
                {"weighted.sum(axis=-2)": "weighted.sum(axis=0)"},
                {"weighted.sum(axis=-2)": "weighted.sum(axis=1)"},
            ],
            near=NEAR_CONTEXT,
        ),
        Mistake(
            "weights-not-used",
            [
                {WEIGHTED: "scores[..., None] * encoder_states"},
                {WEIGHTED: "encoder_states / scores.shape[-1]"},
                {WEIGHTED: "(scores == scores.max(axis=-1, keepdims=True))[..., None] * encoder_states"},
            ],
            near=NEAR_CONTEXT,
        ),
        Mistake(
            "weights-along-features",
            [{WEIGHTED: "weights[..., None, :] * encoder_states"}, {WEIGHTED: "weights * encoder_states"}],
            near=NEAR_CONTEXT,
        ),
        Mistake(
            "batch-read-as-matrix",
            [
                {"weighted.sum(axis=-2)": "weights @ encoder_states"},
                {"weighted.sum(axis=-2)": "weights @ encoder_states", SCORES: "encoder_states @ decoder_state"},
                {SCORES: "encoder_states @ decoder_state"},
                {
                    "weighted.sum(axis=-2)": "np.dot(weights, encoder_states)",
                    SCORES: "np.dot(encoder_states, decoder_state)",
                },
            ],
            near=(
                r"encoder_states\s*(@|,|\.dot\()\s*decoder_state(?![\[.])",
                r"@\s*encoder_states|dot\(.*encoder_states",
                *NEAR_SCORES,
            ),
        ),
        Mistake(
            "decoder-state-averaged", {WEIGHTED: "weights[..., None] * decoder_state[..., None, :]"}, near=NEAR_CONTEXT
        ),
        Mistake("scores-returned", {"return context, weights": "return context, scores"}, near=r"return"),
        Mistake(
            "helper-axis-left",
            [
                {"return context, weights": "return context[..., None, :], weights[..., None, :]"},
                {"return context, weights": "return context[..., None, :], weights"},
                {"return context, weights": "return context, weights[..., None, :]"},
                {"return context, weights": "return context, weights[..., None]"},
            ],
            near=(r"return",),
        ),
        Mistake(
            "time-axis-squeezed",
            [{"return context, weights": "return context, weights.squeeze()"}, {WEIGHTS: "softmax(scores.squeeze())"}],
            near=(r"squeeze\(\s*\)", r"squeeze", r"return"),
        ),
    ],
)
