from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(token_ids: torch.Tensor, pad_id: int) -> torch.Tensor:
    return torch.isin(token_ids, pad_id, invert=True).unsqueeze(1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(is_word: np.ndarray, pad_id: int) -> Case:
        words = draw.rng.choice([word for word in range(20) if word != pad_id], is_word.shape)
        if pad_id > 0:
            words[0] = 0  # an ordinary word, and below the padding id
        return Case(np.where(is_word, words, pad_id), pad_id)

    def padded_at_end(batch: int, length: int) -> np.ndarray:
        lengths = draw.rng.permutation(np.arange(1, length))[:batch]
        return np.arange(length) < np.append(lengths, [length] * (batch - len(lengths)))[:, None]

    batch, length = draw.integer(2, 4), draw.integer(6, 8)
    yield Group.random(
        case(padded_at_end(4, 4), 0),
        case(padded_at_end(batch, length), 0),
        case(padded_at_end(batch, length), draw.integer(2, 15)),
        case(padded_at_end(4, 4), draw.integer(2, 15)),
        case(padded_at_end(batch, length), -1),
    )
    yield Group(
        "padding-anywhere",
        case(padded_at_end(batch, length)[:, ::-1], 0),
        case(draw.mask(batch, length), draw.integer(2, 15)),
    )
    yield Group("one-sentence-or-no", case(padded_at_end(1, length), 0), case(np.ones((batch, length), dtype=bool), 20))


AXES = "[:, None, :]"
AT_COMPARISON = (r"[!=<>]=|[<>]|equal|astype", r"return")
AT_AXES = (r"None|newaxis|expand_dims|reshape", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("true-at-padding", {"!=": "=="}, near=AT_COMPARISON),
        Mistake("no-query-axis", {AXES: ""}, near=r"return"),
        Mistake("pad-id-ignored", [{"!= pad_id": "!= 0"}, {"!= pad_id": "> 0"}], near=(r"[=<>]\s*0\b", *AT_COMPARISON)),
        Mistake("compared-by-size", [{"!=": ">"}, {"!=": "<"}], near=AT_COMPARISON),
        Mistake(
            "padding-assumed-at-end",
            [
                {AXES: f".cumprod(axis=1).astype(bool){AXES}"},
                {"return is_word": "return (np.arange(is_word.shape[1]) < is_word.sum(axis=1, keepdims=True))"},
            ],
            near=(r"break|sum|count|argm|index", *AT_COMPARISON),
        ),
        Mistake("along-the-queries", {AXES: "[:, :, None]"}, near=AT_AXES),
        Mistake("new-axis-in-front", {AXES: "[None]"}, near=AT_AXES),
        Mistake("head-axis-included", {AXES: "[:, None, None, :]"}, near=AT_AXES),
        Mistake(
            "full-table",
            [{AXES: f"{AXES}.repeat(is_word.shape[1], axis=1)"}, {AXES: f"{AXES} & is_word[:, :, None]"}],
            near=(r"repeat|tile|broadcast|&", *AT_AXES),
        ),
        Mistake(
            "additive",
            {"token_ids != pad_id": "np.where(token_ids != pad_id, 0.0, -np.inf)"},
            near=(r"additive_mask|inf\b", r"return"),
        ),
    ],
)
