from collections.abc import Iterator

import torch
import word_vectors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(token_ids: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    return word_vectors.look_up(token_ids, table)


def cases(draw: Draw) -> Iterator[Group]:
    def case(vocab_size: int, d: int, *shape: int) -> Case:
        return Case(word_vectors.token_ids(draw, vocab_size, *shape), draw.normal(vocab_size, d))

    outer, batch = draw.sizes(2)
    length, vocab_size, d = draw.sizes(3, low=5)
    yield Group.random(
        case(3, 3, 3),
        case(vocab_size, d, length),
        case(vocab_size, d, batch, length),
        case(3, 3, 3, 3),
        case(vocab_size, d, outer, batch, length),
    )
    yield Group(
        "words-do-not-occur", Case(word_vectors.token_ids(draw, vocab_size - 2, length), draw.normal(vocab_size, d))
    )
    yield Group(
        "single-token",
        Case(draw.rng.integers(1, vocab_size, 1), draw.normal(vocab_size, d)),
        Case(draw.rng.integers(1, vocab_size, (batch, 1)), draw.normal(vocab_size, d)),
    )


ROWS = "table[token_ids]"
NEAR_ROWS = (r"table\S*\[|take|@|dot|matmul|einsum", r"return")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("ids-from-one", {ROWS: "table[token_ids - 1]"}, near=(r"-\s*1\s*\]", *NEAR_ROWS)),
        Mistake(
            "columns-for-rows",
            [{ROWS: "table.T[token_ids]"}, {ROWS: "table[:, token_ids]"}],
            near=(r"\.T\b|transpose|\[\s*(:|\.\.\.)\s*,", *NEAR_ROWS),
        ),
        Mistake("table-flattened", {ROWS: "np.take(table, token_ids)"}, near=(r"take|flat|ravel", *NEAR_ROWS)),
        Mistake(
            "position-for-id",
            {ROWS: "table[np.zeros_like(token_ids) + np.arange(token_ids.shape[-1])]"},
            near=NEAR_ROWS,
        ),
        Mistake(
            "tokens-pooled",
            [{ROWS: ROWS + ".sum(axis=-2)"}, {ROWS: ROWS + ".mean(axis=-2)"}],
            near=(r"sum|mean|average|\+=", *NEAR_ROWS),
        ),
        Mistake("batch-flattened", {ROWS: "table[token_ids.ravel()]"}, near=r"return"),
        Mistake(
            "scaled",
            [{ROWS: ROWS + " * np.sqrt(table.shape[-1])"}, {ROWS: ROWS + " / np.sqrt(table.shape[-1])"}],
            near=(r"sqrt|\*\*", r"return"),
        ),
        Mistake(
            "zero-as-padding",
            {ROWS: ROWS + " * (token_ids != 0)[..., None]"},
            near=(r"[=!]=\s*0|>\s*0|\bif\b", *NEAR_ROWS),
        ),
    ],
)
