from collections.abc import Iterator

import torch
from torch_language_model import Factors, Model, dropout_factors, forward, model_params, some_ids

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(ids: torch.Tensor, model: Model, n_heads: int, factors: Factors = (1.0, 1.0)) -> tuple[torch.Tensor, ...]:
    return forward(ids, model, n_heads, factors)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d: int = 4, vocab_size: int = 5, n_heads: int = 2, dropped: bool = False) -> Case:
        options = {"factors": tuple(dropout_factors(draw, *shape, d) for _ in range(2))} if dropped else {}
        return Case(some_ids(draw, vocab_size, *shape), model_params(draw, d, vocab_size), n_heads, **options)

    yield Group.random(case(4, vocab_size=4), case(3), case(2, 4, d=6, n_heads=3), case(3, 2, 5, vocab_size=6))
    yield Group("with-dropout", case(3, dropped=True), case(2, 3, dropped=True), weight=1.5)


FIRST, SECOND = "h = x + factors[0] * attended", "y = h + factors[1] * fed"
POSITIONS = " + positional_encoding(length, table.shape[-1])"
ATTENTION_LINE, TABLE_LINE, FACTOR_LINE = r"multi_head_attention", r"\[ids\]|lookup", r"^(?!def).*factors"

exercise = Exercise(
    cases,
    oracle,
    returns=("logits", "x", "h", "y"),
    mistakes=[
        Mistake("no-positions", {POSITIONS: ""}, near=TABLE_LINE),
        Mistake(
            "embeddings-scaled", {"table[ids]": "table[ids] * np.sqrt(table.shape[-1])"}, near=(r"sqrt", TABLE_LINE)
        ),
        Mistake("no-causal-mask", {", causal_mask(length)": ""}, near=ATTENTION_LINE),
        Mistake("keys-not-normalised", {"(normed, normed,": "(normed, x,"}, near=ATTENTION_LINE),
        Mistake(
            "residual-from-normed",
            [
                {"h = x +": "h = normed +"},
                {"h = x +": "h = normed +", "y = h +": 'y = layer_norm(h, **model["norm2"]) +'},
            ],
            near=r"\+",
        ),
        Mistake(
            "post-norm",
            {
                'layer_norm(x, **model["norm1"])': "x",
                'layer_norm(h, **model["norm2"])': "h",
                FIRST: 'h = layer_norm(x + factors[0] * attended, **model["norm1"])',
                SECOND: 'y = layer_norm(h + factors[1] * fed, **model["norm2"])',
            },
            near=r"norm[12]",
        ),
        Mistake(
            "residual-dropped-too",
            {FIRST: "h = factors[0] * (x + attended)", SECOND: "y = factors[1] * (h + fed)"},
            near=FACTOR_LINE,
        ),
        Mistake("one-factor-twice", {"factors[1]": "factors[0]"}, near=FACTOR_LINE),
        Mistake("no-final-norm", {'layer_norm(y, **model["final_norm"])': "y"}, near=(r"output", r"return")),
        Mistake(
            "normalised-y-returned",
            {"return logits, x, h, y": "return logits, x, h, final"},
            near=(r"final_norm", r"return"),
        ),
        Mistake("probabilities-returned", {"return logits,": "return softmax(logits),"}, near=r"softmax|probs"),
    ],
)
