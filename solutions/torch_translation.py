"""Parameters of a whole encoder-decoder, and `nn.Transformer` loaded with them."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import position_waves
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import embedding, linear
from torch_attention import load_attention
from torch_layers import decoder_params, encoder_params, loaded_layer, tensors

from autograder.exercise import Draw

Model = Mapping[str, Any]
Forward = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

SOURCE_TOKENS = 7
CLEAR_LEAD = 1e-3
"""Two scores that a decoder must put in order differ by this much, so that rounding cannot swap them."""


def model_params(draw: Draw, d: int, n_tokens: int, depths: tuple[int, int] = (1, 1)) -> dict[str, Any]:
    """`n_tokens` is the size of the target vocabulary, and `depths` counts the encoder's and the decoder's layers."""
    return {
        "source_embedding": draw.normal(SOURCE_TOKENS, d, scale=d**-0.5),
        "target_embedding": draw.normal(n_tokens, d, scale=d**-0.5),
        "encoder": [encoder_params(draw, d, 5) for _ in range(depths[0])],
        "decoder": [decoder_params(draw, d, 5) for _ in range(depths[1])],
        "w_out": draw.weights(d, n_tokens),
        "b_out": draw.normal(n_tokens, scale=0.5),
    }


def sentences(draw: Draw, batch: int, length: int, pad_id: int = 0, padded: bool = True) -> NDArray[np.int64]:
    """Source ids `(batch, length)`. When `padded`, the first has padding, and neighbours differ in length."""
    words = [token for token in range(SOURCE_TOKENS) if token != pad_id]
    ids = np.array([draw.rng.permutation(words)[:length] for _ in range(batch)])
    lengths = length - (1 + np.arange(batch)) % length if padded else np.full(batch, length)
    return np.where(np.arange(length) < lengths[:, None], ids, pad_id)


def transformer(model: Model, n_heads: int, pad_id: int) -> Forward:
    """From source ids `(B, S)` and decoder inputs `(B, T)` to logits. With more inputs, the sources take turns."""
    encoders = [loaded_layer(nn.TransformerEncoderLayer, params, n_heads) for params in model["encoder"]]
    decoders = [loaded_layer(nn.TransformerDecoderLayer, params, n_heads) for params in model["decoder"]]
    for encoder, params in zip(encoders, model["encoder"], strict=True):
        load_attention(encoder.self_attn, params["attn"])
    for decoder, params in zip(decoders, model["decoder"], strict=True):
        load_attention(decoder.self_attn, params["self_attn"])
        load_attention(decoder.multihead_attn, params["cross_attn"])
    d = len(model["w_out"])
    # Stacks of our own have no final norm, as in the paper. The layers go in afterwards, or they would be reinitialised.
    network = nn.Transformer(
        d,
        n_heads,
        custom_encoder=nn.TransformerEncoder(encoders[0], 0, enable_nested_tensor=False),
        custom_decoder=nn.TransformerDecoder(decoders[0], 0),
        batch_first=True,
    )
    network.encoder.layers.extend(encoders)
    network.decoder.layers.extend(decoders)

    def embed(ids: torch.Tensor, table: str) -> torch.Tensor:
        return embedding(ids, model[table] * d**0.5) + position_waves.encode(torch.arange(ids.shape[1]), d)

    @torch.no_grad()
    def forward(source: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
        turns, padding = len(inputs) // len(source), source == pad_id
        memory = network.encoder(embed(source, "source_embedding"), src_key_padding_mask=padding)
        output = network.decoder(
            embed(inputs, "target_embedding"),
            memory.repeat(turns, 1, 1),
            tgt_mask=torch.ones(inputs.shape[1], inputs.shape[1], dtype=torch.bool).triu(1),
            memory_key_padding_mask=padding.repeat(turns, 1),
        )
        return linear(output, model["w_out"].T, model["b_out"])

    return forward


def writing_model(
    draw: Draw, sources: NDArray[np.int64], max_len: int, pad_id: int, start_id: int
) -> tuple[dict[str, Any], dict[tuple[int, ...], NDArray[np.float64]]]:
    """A model of two heads that writes three words and the end token, and never padding or the start token.

    With it comes each source's log-probabilities after every prefix, to choose telling cases from.
    """
    model = model_params(draw, d=6, n_tokens=6)
    # A plain random model repeats one token, whatever it reads.
    layer = model["decoder"][0]
    layer["cross_attn"]["w_o"] *= 2
    for norm in ("norm1", "norm2", "norm3"):
        layer[norm]["beta"] *= 0.2
    model["target_embedding"] *= 2
    model["w_out"] *= 1.5
    model["b_out"][[pad_id, start_id]] = -30.0

    written = [token for token in range(6) if token not in (pad_id, start_id)]
    inputs = [(start_id, *rest) for rest in itertools.product(written, repeat=max_len - 1)]
    logits = transformer(tensors(model), 2, pad_id)(
        torch.tensor(sources), torch.tensor(inputs).repeat_interleave(len(sources), dim=0)
    )
    log_probs = logits.log_softmax(dim=-1).unflatten(0, (len(inputs), len(sources))).numpy()
    return model, {ids[: t + 1]: log_probs[i, :, t] for i, ids in enumerate(inputs) for t in range(max_len)}
