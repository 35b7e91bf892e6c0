from collections.abc import Iterator

import numpy as np
import torch
import word_vectors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    center_ids: torch.Tensor, context_ids: torch.Tensor, w_in: torch.Tensor, w_out: torch.Tensor
) -> torch.Tensor:
    scores = word_vectors.look_up(center_ids.flatten(), w_in) @ w_out
    return torch.nn.functional.cross_entropy(scores, context_ids.flatten().long())


def cases(draw: Draw) -> Iterator[Group]:
    def case(vocab_size: int, d: int, *shape: int) -> Case:
        centers = word_vectors.token_ids(draw, vocab_size, *shape)
        contexts = (centers + draw.rng.integers(1, vocab_size, shape)) % vocab_size
        # The pairs (last, 0) and (0, 1) keep the set of pairs from being its own mirror image.
        contexts[centers == 0] = 1
        contexts[centers == vocab_size - 1] = 0
        return Case(centers, contexts, draw.normal(vocab_size, d), draw.weights(d, vocab_size))

    outer, batch = draw.sizes(2)
    pairs, vocab_size, d = draw.sizes(3, low=5)
    yield Group.random(case(3, 3, 3), case(vocab_size, d, pairs), case(vocab_size, d, pairs + 4))
    yield Group.random(
        case(vocab_size, d, batch, pairs),
        case(3, 3, 3, 3),
        case(vocab_size, d, outer, batch, pairs),
        title="batch-axes",
        weight=2,
    )
    w_in, w_out = draw.normal(vocab_size, d), draw.weights(d, vocab_size)
    first, second, third = draw.rng.permutation(vocab_size)[:3]
    yield Group(
        "single-pair-repeated-pairs",
        Case(np.array([first]), np.array([second]), w_in, w_out),
        Case(np.array([first, first, first, third]), np.array([second, second, third, third]), w_in, w_out),
    )


SCORES = "centers @ w_out"
PICK = "np.take_along_axis(probs, context_ids[..., None], axis=-1)[..., 0]"
LOSSES = "-np.log(observed)"
MEAN = "float(losses.mean())"
NEAR_MEAN = (r"mean|average", r"return.*/", r"sum", r"return")
NEAR_PICK = (r"context_ids.*\]|take_along|one_hot\(context", r"context")
NEAR_SCORES = (r"@|dot|matmul|einsum", r"w_out")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "sum-for-mean", {MEAN: "float(losses.sum())"}, near=(r"return.*sum|log.*sum|sum.*log", r"\+=|-=", r"return")
        ),
        Mistake(
            "not-all-pairs-counted",
            [{MEAN: "float(losses.sum() / len(center_ids))"}, {MEAN: "float(losses.sum() / center_ids.shape[-1])"}],
            near=(r"len\(|shape\[", *NEAR_MEAN),
        ),
        Mistake(
            "not-one-number",
            [{MEAN: "losses"}, {MEAN: "losses.mean(axis=-1)"}, {MEAN: "losses.mean(axis=0)"}],
            near=NEAR_MEAN,
        ),
        Mistake("mean-over-vocabulary", {MEAN: "float(losses.mean() / w_out.shape[-1])"}, near=NEAR_MEAN),
        Mistake("no-minus", {"-np.log": "np.log"}, near=(r"log\(", r"return")),
        Mistake("log-base", {"log(observed)": "log(observed) / np.log({value})"}, values=(2, 10), near=r"log(2|10)?\("),
        Mistake("no-log", [{LOSSES: "-observed"}, {LOSSES: "observed"}], near=NEAR_MEAN),
        Mistake("log-of-mean", {"(observed)": "(observed.mean())"}, near=(r"log\(", *NEAR_MEAN)),
        Mistake(
            "roles-swapped",
            {"embedding_lookup(center_ids": "embedding_lookup(context_ids", "probs, context_ids": "probs, center_ids"},
            near=(r"w_in.*context|context.*w_in", r"w_in"),
        ),
        Mistake("all-combinations", {PICK: "probs[..., context_ids]"}, near=NEAR_PICK),
        Mistake(
            "other-entries-picked",
            [
                {PICK: "probs"},
                {PICK: "probs[np.arange(len(probs)), context_ids]"},
                {PICK: "probs[context_ids]"},
                {PICK: "probs.max(axis=-1)"},
            ],
            near=(*NEAR_PICK, r"log\(", r"return"),
        ),
        Mistake(
            "log-of-zero",
            {PICK: "probs * (context_ids[..., None] == np.arange(probs.shape[-1]))"},
            near=(r"log\(", *NEAR_PICK),
        ),
        Mistake(
            "softmax-not-over-vocabulary",
            [
                {"softmax(scores)": "softmax(scores, axis=0)"},
                {"softmax(scores)": "softmax(scores, axis=-2)"},
                {"softmax(scores)": "softmax(scores.ravel()).reshape(scores.shape)"},
                {PICK: f"softmax({PICK.replace('probs', 'scores')})"},
            ],
            near=(r"softmax", r"sum.*exp|exp.*sum|/.*sum"),
        ),
        Mistake(
            "not-normalised",
            [{"softmax(scores)": "np.exp(scores)"}, {"softmax(scores)": "1 / (1 + np.exp(-scores))"}],
            near=(r"exp\(|sigmoid", *NEAR_SCORES),
        ),
        Mistake("one-table-for-both", {SCORES: "centers @ w_in.T"}, near=NEAR_SCORES),
        Mistake("scaled", {SCORES: "centers @ w_out / np.sqrt(w_out.shape[0])"}, near=(r"sqrt|\*\*", *NEAR_SCORES)),
    ],
)
