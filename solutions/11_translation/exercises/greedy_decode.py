from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch_translation import CLEAR_LEAD, Model, sentences, transformer, writing_model

from autograder.exercise import Case, Draw, Exercise, Group, Mistake

MAX_LEN = 4


def oracle(
    source: torch.Tensor, model: Model, n_heads: int, max_len: int, pad_id: int = 0, start_id: int = 1, end_id: int = 2
) -> torch.Tensor:
    forward, rows = transformer(model, n_heads, pad_id), []
    for sentence in source:
        tokens = [start_id]
        while len(tokens) <= max_len and tokens[-1] != end_id:
            tokens.append(int(forward(sentence[None], torch.tensor([tokens]))[0, -1].argmax()))
        rows.append(tokens[1:] + [pad_id] * (max_len + 1 - len(tokens)))
    return torch.tensor(rows)


def cases(draw: Draw) -> Iterator[Group]:
    def pool(pad_id: int = 0, start_id: int = 1, end_id: int = 2) -> tuple[Model, NDArray[np.int64]]:
        """A model and three sources, whose translations end after two tokens, after three, and not at all."""
        while True:
            sources = sentences(draw, 24, 5, pad_id)
            model, log_probs = writing_model(draw, sources, MAX_LEN, pad_id, start_id)
            paths = [_path(log_probs, row, start_id) for row in range(len(sources))]
            rows = [
                next((row for row, path in enumerate(paths) if _ends_at(path, place, end_id)), None)
                for place in (1, 2, None)
            ]
            if None not in rows:
                return model, sources[np.array(rows)]

    (model, sources), (other_model, other_sources) = pool(), pool()
    yield Group.random(
        Case(sources, model, 2, MAX_LEN),
        Case(other_sources[::-1].copy(), other_model, 2, MAX_LEN),
        Case(sources[1:], model, 2, 3),
    )
    yield Group("all-end-early", Case(sources[:2], model, 2, 5), Case(other_sources[:1], other_model, 2, MAX_LEN))
    yield Group("cut-at-max-len", Case(other_sources, other_model, 2, 2), weight=0.5)
    ids = {"pad_id": 5, "start_id": 3, "end_id": 0}
    model, sources = pool(**ids)
    yield Group("other-special-ids", Case(sources, model, 2, MAX_LEN, **ids))


def _path(log_probs: Mapping[tuple[int, ...], NDArray[np.float64]], row: int, start_id: int) -> list[int]:
    """The likeliest tokens, on past the end token. Empty if some choice is close."""
    tokens = [start_id]
    for _ in range(MAX_LEN):
        scores = log_probs[tuple(tokens)][row]
        if np.diff(np.sort(scores))[-1] < CLEAR_LEAD:
            return []
        tokens.append(int(scores.argmax()))
    return tokens[1:]


def _ends_at(path: list[int], place: int | None, end_id: int) -> bool:
    if place is None:
        return end_id not in path and len(set(path)) > 1
    return end_id in path and path.index(end_id) == place


FILL = "        chosen = np.where(finished, pad_id, chosen)\n"
FINISH = "        finished = finished | (chosen == end_id)\n"
APPEND = "        written = np.column_stack([written, chosen])\n"
RESULT = "written[:, 1:]"
PADDED = f"np.pad({RESULT}, [(0, 0), (0, max_len + 1 - written.shape[1])], constant_values=pad_id)"
END_LINE = r"^(?!def).*end_id"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("writes-past-the-end", {FILL: ""}, near=(END_LINE, r"argmax")),
        Mistake("start-token-returned", [{RESULT: "written"}, {RESULT: "written[:, :-1]"}], near=r"return"),
        Mistake("end-token-lost", {FILL + FINISH: FINISH + FILL}, near=(END_LINE, r"where")),
        Mistake(
            "stops-short",
            {APPEND: f"{APPEND}        if finished.all():\n            break\n"},
            near=(r"break", r"return"),
        ),
        Mistake(
            "stops-at-the-first-end",
            [
                {APPEND: f"{APPEND}        if finished.any():\n            break\n", RESULT: PADDED},
                {APPEND: f"{APPEND}        if finished.any():\n            break\n"},
            ],
            near=(r"any\(", END_LINE),
        ),
        Mistake("end-forgotten", {"finished | (chosen == end_id)": "chosen == end_id"}, near=END_LINE),
        Mistake("filled-with-end-tokens", {"finished, pad_id,": "finished, end_id,"}, near=(r"where|full", END_LINE)),
        Mistake("first-position-read", {"logits[:, -1]": "logits[:, 0]"}, near=(r"\[.*\b0\b.*\]", r"argmax")),
        Mistake("only-last-token-fed", {"(source, written,": "(source, written[:, -1:],"}, near=r"transformer_forward"),
        Mistake("pad-id-not-passed", {"n_heads, pad_id)": "n_heads)"}, near=r"transformer_forward"),
    ],
)
