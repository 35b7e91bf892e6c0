from collections.abc import Iterator

import torch
import word_vectors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(token_ids: torch.Tensor, vocab_size: int) -> torch.Tensor:
    return torch.nn.functional.one_hot(token_ids.long(), vocab_size).double()


def cases(draw: Draw) -> Iterator[Group]:
    def case(vocab_size: int, *shape: int, unused: int = 0) -> Case:
        return Case(word_vectors.token_ids(draw, vocab_size - unused, *shape), vocab_size)

    outer, batch = draw.sizes(2)
    length, vocab_size = draw.sizes(2, low=7)
    yield Group.random(
        case(vocab_size, length), case(vocab_size, batch, length), case(4, 4, 4), case(vocab_size, outer, batch, length)
    )
    yield Group("words-do-not-occur", case(4, 4, unused=1), case(vocab_size, batch, length, unused=2))
    yield Group(
        "single-token",
        Case(draw.rng.integers(1, vocab_size, 1), vocab_size),
        Case(draw.rng.integers(1, vocab_size, (batch, 1)), vocab_size),
    )


COLUMNS = "np.arange(vocab_size)"
RESULT = "matches.astype(float)"
NEAR_ONES = (r"\]\s*=\s*\w", r"eye|identity|==|put_along", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "ids-from-one",
            [
                {COLUMNS: "np.arange(1, vocab_size + 1)"},
                {"token_ids[..., None]": "(token_ids[..., None] - 1) % vocab_size"},
            ],
            near=(r"[-+]\s*1\b|range\(1", *NEAR_ONES),
        ),
        Mistake(
            "width-from-the-ids",
            [{COLUMNS: "np.arange(token_ids.max() + 1)"}, {COLUMNS: "np.unique(token_ids)"}],
            near=(r"max|unique|set\(", r"zeros|eye|identity|arange"),
        ),
        Mistake(
            "one-column-too-many",
            {COLUMNS: "np.arange(vocab_size + 1)"},
            near=(r"\+\s*1\b", r"zeros|eye|identity|arange"),
        ),
        Mistake(
            "whole-columns-set",
            [
                {RESULT: "np.ones(matches.shape) * matches.reshape(-1, matches.shape[-1]).any(axis=0)"},
                {RESULT: "np.ones(matches.shape) * matches.any(axis=-2, keepdims=True)"},
            ],
            near=NEAR_ONES,
        ),
        Mistake(
            "one-sequence-only",
            [
                {
                    "return "
                    + RESULT: f"out = np.zeros({shape}); out[np.arange(len(token_ids)), token_ids] = 1; return out"
                }
                for shape in ("(len(token_ids), vocab_size)", "token_ids.shape + (vocab_size,)")
            ],
            near=(r"arange.*\]\s*=", *NEAR_ONES),
        ),
        Mistake(
            "bag-of-words",
            [{RESULT: "matches.any(axis=-2).astype(float)"}, {RESULT: "matches.sum(axis=-2).astype(float)"}],
            near=(r"sum|any|bincount|zeros", *NEAR_ONES),
        ),
        Mistake(
            "vocabulary-axis-not-last",
            [{RESULT: "np.moveaxis(matches, -1, 0).astype(float)"}, {RESULT: "matches.swapaxes(-1, -2).astype(float)"}],
            near=(r"\.T\b|transpose|swapaxes", r"zeros", *NEAR_ONES),
        ),
        Mistake("batch-flattened", {RESULT: "matches.reshape(-1, matches.shape[-1]).astype(float)"}, near=r"return"),
        Mistake("id-in-place-of-one", {RESULT: "matches * 1.0 * token_ids[..., None]"}, near=NEAR_ONES),
    ],
)
