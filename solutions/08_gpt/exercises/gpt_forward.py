from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt
from gpt_layer_mistakes import OTHER_EPS, default_eps
from gpt_model_mistakes import EMBEDDING_AND_LOGITS, FINAL_NORM

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(token_ids: torch.Tensor, params: torch_gpt.Params, n_heads: int) -> tuple[torch.Tensor, list[torch.Tensor]]:
    x = torch_gpt.embed(token_ids, params)
    all_weights = []
    for layer in params["layers"]:
        x, weights = torch_gpt.layer(x, layer, n_heads)
        all_weights.append(weights)
    return torch_gpt.logits(x, params), all_weights


def cases(draw: Draw) -> Iterator[Group]:
    def case(
        *shape: int,
        vocabulary: int = 7,
        max_len: int = 9,
        d: int = 6,
        n_heads: int = 2,
        n_layers: int = 2,
        scale: float = gpt_inputs.ORDINARY,
    ) -> Case:
        params = gpt_inputs.model(draw, vocabulary, max_len, d, n_layers, scale)
        return Case(gpt_inputs.token_ids(draw, vocabulary, *shape), params, n_heads)

    outer, batch, length = draw.sizes(3)
    yield Group.random(case(3, vocabulary=4, d=4), case(5, n_heads=3, n_layers=3), case(length, d=8))
    yield Group.random(
        case(4, 4, vocabulary=4, d=4, n_heads=4), case(batch, length), case(outer, batch, length), title="batch-axes"
    )
    yield Group("one-token-or-max", case(1, n_layers=1), case(4, vocabulary=4, max_len=4, d=4))
    yield Group(gpt_inputs.EPS_TITLE, case(3, scale=gpt_inputs.TINY))
    ids, params = gpt_inputs.token_ids(draw, 7, 4), gpt_inputs.model(draw, 7, 9, 6, 2)
    other = Case((ids + np.array([0, 0, 1, 1])) % 7, params, 2)
    yield Group(gpt_inputs.FUTURE_TITLE, Case(ids, params, 2).agrees_with(other, np.s_[:2], np.s_[:2], part=0))


LOOP = 'for layer in params["layers"]:'
CALL = "x, weights = gpt_layer(x, layer, n_heads)"

exercise = Exercise(
    cases,
    oracle,
    returns=("logits", "weights"),
    mistakes=[
        *EMBEDDING_AND_LOGITS,
        default_eps(FINAL_NORM),
        OTHER_EPS,
        Mistake(
            "layers-not-chained",
            {LOOP: "embedded = x\n    " + LOOP, "gpt_layer(x,": "gpt_layer(embedded,"},
            near=r"gpt_layer",
        ),
        Mistake(
            "layer-reused",
            [{"gpt_layer(x, layer,": f'gpt_layer(x, params["layers"][{index}],'} for index in (0, -1)],
            near=r"gpt_layer",
        ),
        Mistake(
            "extra-residual",
            {CALL: "out, weights = gpt_layer(x, layer, n_heads)\n        x = x + out"},
            near=[r"\+=|(\w+) *= *\1 *\+ *(?!.*pos)", r"gpt_layer"],
        ),
        Mistake(
            "final-norm-in-loop",
            {
                f"\n    x = {FINAL_NORM}": "",
                CALL: CALL + '\n        x = layer_norm(x, **params["final_norm"], eps=1e-5)',
            },
            near=r"layer_norm",
        ),
    ],
)
