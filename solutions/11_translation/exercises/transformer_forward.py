from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch_translation import SOURCE_TOKENS, Model, model_params, sentences, transformer

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(source: torch.Tensor, inputs: torch.Tensor, model: Model, n_heads: int, pad_id: int = 0) -> torch.Tensor:
    return transformer(model, n_heads, pad_id)(source, inputs)


def cases(draw: Draw) -> Iterator[Group]:
    def written(batch: int, length: int, n_tokens: int) -> Any:
        return np.array([[1, *draw.rng.permutation(np.arange(2, n_tokens))[: length - 1]] for _ in range(batch)])

    def case(
        batch: int, s: int, t: int, *, d: int, n_tokens: int, n_heads: int = 2, padded: bool = False, **options: int
    ) -> Case:
        source = sentences(draw, batch, s, options.get("pad_id", 0), padded)
        model = model_params(draw, d, n_tokens, depths=(2, 1) if d == 6 else (1, 2) if d == 8 else (1, 1))
        return Case(source, written(batch, t, n_tokens), model, n_heads, **options)

    yield Group.random(
        case(1, 3, 3, d=4, n_tokens=4),
        case(2, 5, 3, d=6, n_tokens=SOURCE_TOKENS, n_heads=3),  # either table takes either sentence's ids
        case(2, 3, 4, d=8, n_tokens=9),
    )
    yield Group(
        "padded-sources",
        case(3, 3, 3, d=4, n_tokens=SOURCE_TOKENS, padded=True),
        case(2, 5, 3, d=4, n_tokens=6, n_heads=1, padded=True),
        case(2, 4, 2, d=4, n_tokens=5, padded=True, pad_id=6),
        weight=2,
    )
    source, inputs, model = sentences(draw, 1, 4), written(1, 3, 5), model_params(draw, 4, 5)
    yield Group(
        "future-does-not-leak",
        Case(source, inputs, model, 2).agrees_with(Case(source, inputs[:, :2], model, 2), mine=np.s_[:, :2]),
        weight=0.5,
    )


SCALE = 'np.sqrt(model["source_embedding"].shape[-1])'
SOURCE_ROWS, TARGET_ROWS = "[source] * scale", "[inputs] * scale"
LOGITS = 'state @ model["w_out"] + model["b_out"]'
ENCODER_MASK, DECODER_MASK = '"encoder"], n_heads, source_mask', '"decoder"], n_heads, source_mask'
ENCODER_LINE, DECODER_LINE, EMBEDDING_LINE = r"\bencoder\(", r"\bdecoder\(", r"_embedding.\]\s*\["

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "embeddings-not-scaled",
            [{SCALE: "1.0"}, {TARGET_ROWS: "[inputs]"}, {SOURCE_ROWS: "[source]"}],
            near=(rf"^(?!.*\*).*{EMBEDDING_LINE}", EMBEDDING_LINE),
        ),
        Mistake(
            "positions-twice",
            {
                SOURCE_ROWS: f"{SOURCE_ROWS} + positional_encoding(source.shape[1], round(scale**2))",
                TARGET_ROWS: f"{TARGET_ROWS} + positional_encoding(inputs.shape[1], round(scale**2))",
            },
            near=r"positional_encoding",
        ),
        Mistake("decoder-sees-padding", {DECODER_MASK: '"decoder"], n_heads'}, near=DECODER_LINE),
        Mistake("encoder-sees-padding", {ENCODER_MASK: '"encoder"], n_heads'}, near=ENCODER_LINE),
        Mistake("no-padding-mask", {"padding_mask(source, pad_id)": "None"}, near=(ENCODER_LINE, DECODER_LINE)),
        Mistake(
            "probabilities-returned", {LOGITS: f"softmax({LOGITS})"}, near=(r"softmax|next_token_probs", r"return")
        ),
        Mistake("no-output-bias", {' + model["b_out"]': ""}, near=(r"w_out", r"return")),
        Mistake("no-output-layer", {LOGITS: "state"}, near=r"return"),
        Mistake(
            "wrong-scale",
            [
                {SCALE: f"1 / {SCALE}"},
                {SCALE: f"{SCALE} ** 2"},
                {SCALE: f"{SCALE} / np.sqrt(n_heads)"},
                {"].shape[-1])": "].shape[0])"},
            ],
            near=(r"sqrt|\*\*", EMBEDDING_LINE),
        ),
        Mistake(
            "wrong-table",
            [
                {'"target_embedding"][inputs]': '"source_embedding"][inputs]'},
                {'"source_embedding"][source]': '"target_embedding"][source]'},
            ],
            near=(r"source_embedding.*inputs|target_embedding.*source", EMBEDDING_LINE),
        ),
        Mistake(
            "inputs-shifted-again",
            {TARGET_ROWS: "[shift_right(inputs)] * scale"},
            near=(r"shift_right", EMBEDDING_LINE),
        ),
        Mistake("encoder-skipped", {"target_rows, memory,": "target_rows, source_rows,"}, near=DECODER_LINE),
        Mistake("padding-is-zero", {"(source, pad_id)": "(source, 0)"}, near=r"padding_mask|!="),
        Mistake(
            "causal-memory-mask", {DECODER_MASK: '"decoder"], n_heads, causal_mask(inputs.shape[1])'}, near=DECODER_LINE
        ),
    ],
)
