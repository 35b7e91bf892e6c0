from collections.abc import Iterator

import numpy as np
import torch
from beam_candidates import Hypothesis, candidates
from torch_translation import CLEAR_LEAD

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    beam: torch.Tensor, scores: torch.Tensor, log_probs: torch.Tensor, width: int, pad_id: int = 0, end_id: int = 2
) -> tuple[torch.Tensor, torch.Tensor]:
    hypotheses = map(Hypothesis, scores.tolist(), map(tuple, beam.tolist()))
    new_scores, new_beam = zip(*candidates(hypotheses, log_probs.tolist(), pad_id, end_id)[:width], strict=True)
    return torch.tensor(new_beam), torch.tensor(new_scores, dtype=torch.float64)


def cases(draw: Draw) -> Iterator[Group]:
    def case(rows: list[list[int]], n_tokens: int, width: int, parents: list[int], **ids: int) -> Case:
        """`parents` is the row that each of the best candidates must continue."""
        pad_id, end_id = ids.get("pad_id", 0), ids.get("end_id", 2)
        while True:
            scores = -np.sort(draw.rng.uniform(0.5, 3.0, len(rows)))
            logits = draw.normal(len(rows), n_tokens)
            log_probs = logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)
            ranked = candidates(map(Hypothesis, scores, map(tuple, rows)), log_probs, pad_id, end_id)
            is_clear = np.all(-np.diff([score for score, _ in ranked]) > CLEAR_LEAD)
            if is_clear and [rows.index(list(tokens[:-1])) for _, tokens in ranked[: len(parents)]] == parents:
                return Case(np.array(rows), scores, log_probs, width, **ids)

    yield Group.random(
        case([[1, 3], [1, 4]], 5, 2, parents=[1, 0]),
        case([[1, 4, 3], [1, 5, 5], [1, 3, 4]], 6, 3, parents=[0, 1, 0]),
        case([[1, 3, 4], [1, 4, 4], [1, 4, 3], [1, 3, 3]], 5, 4, parents=[0, 0, 1]),
        case([[1, 3, 3, 4], [1, 4, 3, 3], [1, 4, 4, 3], [1, 3, 4, 4], [1, 4, 3, 4]], 5, 3, parents=[1, 0]),
    )
    yield Group(
        "finished-hypotheses",
        case([[1, 3, 2], [1, 4, 3], [1, 3, 4]], 5, 3, parents=[0, 1]),
        case([[1, 3, 4], [1, 2, 0], [1, 4, 2]], 5, 3, parents=[1, 0, 2]),
        case([[1, 3, 4], [1, 4, 4], [1, 3, 2]], 5, 2, parents=[0, 1]),  # the finished one drops out
        case([[1, 3, 2], [1, 2, 0]], 4, 2, parents=[0, 1]),
        weight=3,
    )
    yield Group("first-step", case([[1]], 6, 3, parents=[0]), weight=0.5)
    yield Group(
        "fewer-candidates-than-width", case([[1]], 4, 6, parents=[0]), case([[1, 2], [1, 3]], 4, 7, parents=[0])
    )
    yield Group("other-special-ids", case([[3, 2, 1], [3, 1, 0], [3, 0, 4]], 5, 3, parents=[1, 2], pad_id=4, end_id=0))


FINISHED = "(beam == end_id).any(axis=-1)"
BLOCK, CARRY = "    totals[finished] = -np.inf\n", "    totals[finished, pad_id] = scores[finished]\n"
BEST = "np.argsort(-totals.ravel())[:kept]"
KEPT = "min(width, np.isfinite(totals).sum())"
END_LINE, PAD_LINE, SORT_LINE = r"^(?!def).*end_id", r"^(?!def).*pad_id", r"sort|partition"

exercise = Exercise(
    cases,
    oracle,
    returns=("new_beam", "new_scores"),
    mistakes=[
        Mistake("finished-extended", {BLOCK + CARRY: ""}, near=(END_LINE, r"\+")),
        Mistake("only-last-token-checked", {FINISHED: "beam[:, -1] == end_id"}, near=END_LINE),
        Mistake("width-not-capped", {KEPT: "width"}, near=(r":\s*width|-\s*width", SORT_LINE)),
        Mistake("finished-dropped", {CARRY: ""}, near=(r"continue|inf", END_LINE)),
        Mistake(
            "finished-pays-for-padding",
            {"= scores[finished]": "= scores[finished] + log_probs[finished, pad_id]"},
            near=PAD_LINE,
        ),
        Mistake("finished-also-extended", {BLOCK: ""}, near=(PAD_LINE, END_LINE)),
        Mistake("finished-score-lost", {"= scores[finished]": "= 0.0"}, near=PAD_LINE),
        Mistake("filled-with-end-tokens", {"[finished, pad_id]": "[finished, end_id]"}, near=END_LINE),
        Mistake("scores-not-added", {"scores[:, None] + log_probs": "log_probs.copy()"}, near=r"^(?!def).*log_probs"),
        Mistake(
            "worst-kept",
            {BEST: "np.argsort(np.where(np.isfinite(totals), totals, np.inf).ravel())[:kept]"},
            near=SORT_LINE,
        ),
        Mistake("best-last", {BEST: f"{BEST}[::-1]"}, near=SORT_LINE),
        Mistake(
            "one-candidate-a-row",
            {"    kept =": "    totals[totals < totals.max(axis=-1, keepdims=True)] = -np.inf\n    kept ="},
            near=(r"argmax", SORT_LINE),
        ),
        Mistake("rows-not-followed", {"beam[rows]": "beam[:kept]"}, near=(r"stack|concatenate", r"return")),
    ],
)
