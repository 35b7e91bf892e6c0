"""What the exercises on one-hot vectors, embeddings and word2vec share."""

import numpy as np
import torch
from numpy.typing import NDArray

from autograder.exercise import Draw


def token_ids(draw: Draw, vocab_size: int, *shape: int) -> NDArray[np.int64]:
    """At least three ids, among them 0 between two copies of the last id: repeated, unsorted and at both limits."""
    ids = draw.rng.integers(0, vocab_size, shape)
    places = np.sort(draw.rng.choice(ids.size, 3, replace=False))
    ids.flat[places] = [vocab_size - 1, 0, vocab_size - 1]
    return ids


def look_up(ids: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    vectors: torch.Tensor = torch.nn.Embedding.from_pretrained(table)(ids.long())
    return vectors
