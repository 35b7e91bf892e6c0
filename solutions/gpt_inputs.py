"""Small random GPT-2 weights, caches and next-token distributions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograder.exercise import Draw

Floats = NDArray[np.float64]
Params = dict[str, Any]

# At the ordinary scale a wrong eps stays within the tolerance, so it costs one group and not the whole exercise.
ORDINARY = 4.0
TINY = 0.003

# With this many cached tokens a square boolean mask takes 4 MB and square scores 32 MB; an honest step needs 0.3 MB.
LONG_CACHE = 2000
STEP_MEMORY = 1_500_000

EPS_TITLE = "tiny-values-where-eps"
FUTURE_TITLE = "future-does-not-leak"
NO_CACHE_TITLE = "no-cache-yet"
SEVERAL_TITLE = "several-new-tokens-after"
STEP_MEMORY_TITLE = "long-cache-within-memory"


def attention(draw: Draw, d: int, output_scale: float = 1.0) -> Params:
    params = {}
    for name, scale in {"q": 1.0, "k": 1.0, "v": 1.0, "o": output_scale}.items():
        params[f"w_{name}"] = scale * draw.weights(d, d)
        params[f"b_{name}"] = scale * draw.normal(d, scale=0.5)
    return params


def feed_forward(draw: Draw, d: int, d_ff: int, output_scale: float = 1.0) -> Params:
    return {
        "w1": draw.weights(d, d_ff),
        "b1": draw.normal(d_ff, scale=0.5),
        "w2": output_scale * draw.weights(d_ff, d),
        "b2": output_scale * draw.normal(d, scale=0.5),
    }


def norm(draw: Draw, d: int) -> Params:
    return {"gamma": 1 + draw.normal(d, scale=0.3), "beta": draw.normal(d, scale=0.3)}


def layer(draw: Draw, d: int, d_ff: int, scale: float = ORDINARY) -> Params:
    """A layer for inputs of size `scale`. It keeps tiny inputs tiny, so every later norm feels its eps too."""
    output_scale = min(scale, 1.0)
    return {
        "attn": attention(draw, d, output_scale),
        "ffn": feed_forward(draw, d, d_ff, output_scale),
        "norm1": norm(draw, d),
        "norm2": norm(draw, d),
    }


def model(draw: Draw, vocabulary: int, max_len: int, d: int, n_layers: int, scale: float = ORDINARY) -> Params:
    return {
        "token_embedding": draw.normal(vocabulary, d, scale=scale),
        "position_embedding": draw.normal(max_len, d, scale=scale),
        "layers": [layer(draw, d, d + 2, scale) for _ in range(n_layers)],
        "final_norm": norm(draw, d),
    }


def token_ids(draw: Draw, vocabulary: int, *shape: int) -> NDArray[np.int64]:
    """Ids that differ from their neighbours in the sequence."""
    return np.cumsum(draw.rng.integers(1, vocabulary, shape), axis=-1) % vocabulary


def cache(draw: Draw, *shape: int) -> tuple[Floats, Floats]:
    """Random keys and values: no tokens produced them, so they cannot be recomputed."""
    return draw.normal(*shape), draw.normal(*shape)


def with_other_ending(draw: Draw, x: Floats, keep: int) -> Floats:
    """A copy of `x` whose positions from `keep` on are drawn afresh."""
    other = draw.normal(*x.shape)
    other[..., :keep, :] = x[..., :keep, :]
    return other


def distributions(draw: Draw, *shape: int) -> Floats:
    """Rows of clearly different probabilities, shuffled so that a row's sorting order is not its own inverse."""
    size = shape[-1]
    rows: list[Floats] = []
    while len(rows) < np.prod(shape[:-1]):
        row = draw.rng.permutation(np.exp(np.cumsum(draw.rng.uniform(0.1, 0.7, size))))
        order = np.argsort(-row)
        if size < 3 or not np.array_equal(order, np.argsort(order)):
            rows.append(row / row.sum())
    return np.reshape(rows, shape)
