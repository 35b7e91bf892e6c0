import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from beam_candidates import Hypothesis, candidates
from torch_translation import CLEAR_LEAD, Model, sentences, transformer, writing_model

from autograder.exercise import Case, Draw, Exercise, Group, Mistake

MAX_LEN = 4


@dataclass
class Search:
    """A whole beam search. `after` gives the log-probabilities that follow a prefix."""

    after: Callable[[tuple[int, ...]], Sequence[float]]
    max_len: int
    width: int
    pad_id: int = 0
    start_id: int = 1
    end_id: int = 2

    def __post_init__(self) -> None:
        self.beams, self.is_clear = [[Hypothesis(0.0, (self.start_id,))]], True
        for _ in range(self.max_len):
            beam = self.beams[-1]
            log_probs = [[] if self.end_id in tokens else self.after(tokens) for _, tokens in beam]
            ranked = candidates(beam, log_probs, self.pad_id, self.end_id)
            self.is_clear &= _is_clear(ranked[: self.width + 1])
            self.beams.append(ranked[: self.width])

    def ranking(self, alpha: float, step: int = -1) -> list[Hypothesis]:
        """The beam after a step, by normalised score and without the start token and the padding."""
        written = [(score, tuple(t for t in tokens[1:] if t != self.pad_id)) for score, tokens in self.beams[step]]
        return sorted((Hypothesis(score / len(tokens) ** alpha, tokens) for score, tokens in written), reverse=True)

    def best(self, alpha: float = 0.0, step: int = -1) -> tuple[int, ...]:
        return self.ranking(alpha, step)[0].tokens


def _is_clear(ranked: Sequence[Hypothesis]) -> bool:
    return all(better.score - worse.score > CLEAR_LEAD for better, worse in itertools.pairwise(ranked))


def oracle(
    source: torch.Tensor,
    model: Model,
    n_heads: int,
    max_len: int,
    width: int,
    alpha: float = 0.0,
    pad_id: int = 0,
    start_id: int = 1,
    end_id: int = 2,
) -> tuple[torch.Tensor, float]:
    forward = transformer(model, n_heads, pad_id)

    def after(prefix: tuple[int, ...]) -> list[float]:
        return forward(source[None], torch.tensor([prefix]))[0, -1].log_softmax(dim=-1).tolist()

    score, tokens = Search(after, max_len, width, pad_id, start_id, end_id).ranking(alpha)[0]
    return torch.tensor(tokens), score


def _beats_greedy(search: Search) -> bool:
    """The winner was not in the lead after the first step."""
    return search.best()[0] != search.best(step=1)[0]


def _ends_early(search: Search) -> bool:
    """The winner has a word and ends, while another hypothesis goes on."""
    return len(search.best()) == 2 and len(search.ranking(0.0)[1].tokens) > 2


def _ends_late(search: Search) -> bool:
    """The winner ends after another hypothesis has."""
    return len(search.best()) > 2 and search.best()[-1] == search.end_id and _has_ended(search, step=2)


def _never_ends(search: Search) -> bool:
    """The winner is cut off, although another hypothesis has ended."""
    return search.end_id not in search.best() and _has_ended(search, step=MAX_LEN)


def _is_overtaken(search: Search) -> bool:
    """A short hypothesis leads and ends, but one that goes on after that is better per token."""
    longest = max(len(search.best()), 2)
    return len(search.best(alpha=1.0)) > longest and search.end_id in search.best(step=2)


def _leads_late(search: Search) -> bool:
    """A short hypothesis takes the lead only in the last step, and a longer one is better per token."""
    leaders = [beam[0].tokens for beam in search.beams[:-1]]
    return len(search.best()) < len(search.best(alpha=1.0)) and not any(search.end_id in tokens for tokens in leaders)


def _has_ended(search: Search, step: int) -> bool:
    return any(search.end_id in tokens for _, tokens in search.beams[step])


def cases(draw: Draw) -> Iterator[Group]:
    pools: dict[int, list[Any]] = {}

    def case(width: int, is_telling: Callable[[Search], bool], max_len: int = MAX_LEN, **options: Any) -> Case:
        """The first model and source, of those drawn so far or else of new ones, whose search is as wanted."""
        ids = {"pad_id": 0, "start_id": 1, "end_id": 2} | {key: id for key, id in options.items() if key != "alpha"}
        pool = pools.setdefault(ids["pad_id"], [])
        for index in itertools.count():
            if index == len(pool):
                sources = sentences(draw, 24, 5, ids["pad_id"])
                model, log_probs = writing_model(draw, sources, MAX_LEN, ids["pad_id"], ids["start_id"])
                for row, source in enumerate(sources):
                    if (source != ids["pad_id"]).sum() > 1 and ids["pad_id"] in source:
                        pool.append((source, model, {prefix: rows[row] for prefix, rows in log_probs.items()}))
            source, model, table = pool[index]
            search = Search(table.__getitem__, max_len, width, **ids)
            if search.is_clear and _is_clear(search.ranking(options.get("alpha", 0.0))) and is_telling(search):
                break
        return Case(source, model, 2, max_len, width, **options)

    yield Group.random(case(2, _beats_greedy, max_len=3), case(2, _ends_early), case(3, _ends_late))
    yield Group("cut-at-max-len", case(3, _never_ends))
    yield Group(
        "length-normalisation",
        case(2, _is_overtaken, alpha=1.0),
        case(3, _leads_late, max_len=3, alpha=1.0),
        case(3, lambda search: len(search.best(0.6)) == 2 and _ends_early(search), alpha=0.6),
        weight=2,
    )
    yield Group("width-1", case(1, lambda search: len(search.best()) == 3), weight=0.5)
    others = {"pad_id": 5, "start_id": 3, "end_id": 0}
    yield Group("other-special-ids", case(2, _ends_early, **others), case(3, _ends_late, **others))


STOP = "(beam == end_id).any(axis=-1).all()"
LOG_PROBS = "np.log(softmax(logits[:, -1]))"
LENGTHS = "lengths**alpha"
TOKENS = "beam[best, 1 : lengths[best] + 1]"
ALPHA_LINE, STOP_LINE = r"^(?!def).*alpha", (r"\bif\b.*end_id|\bif\b.*(any|all)\(", r"break|while")

exercise = Exercise(
    cases,
    oracle,
    returns=("tokens", "score"),
    mistakes=[
        Mistake("logits-as-scores", {LOG_PROBS: "logits[:, -1]"}, near=(r"beam_step", r"transformer_forward")),
        Mistake("padding-returned", {TOKENS: "beam[best, 1:]"}, near=r"return"),
        Mistake("start-token-returned", {TOKENS: "beam[best, : lengths[best] + 1]"}, near=r"return"),
        Mistake("start-token-counted", {LENGTHS: "(lengths + 1) ** alpha"}, near=(r"len\(|sum\(", ALPHA_LINE)),
        Mistake(
            "padding-counted",
            [{LENGTHS: "(beam.shape[1] - 1) ** alpha"}, {LENGTHS: "max_len**alpha"}],
            near=(r"shape|len\(", ALPHA_LINE),
        ),
        Mistake("other-length-penalty", {LENGTHS: "((5 + lengths) / 6) ** alpha"}, near=ALPHA_LINE),
        Mistake("stops-at-the-first-end", {STOP: "(beam == end_id).any()"}, near=STOP_LINE),
        Mistake("stops-when-the-leader-ends", {STOP: "end_id in beam[0]"}, near=STOP_LINE),
        Mistake("not-normalised", {f"scores / {LENGTHS}": "scores"}, near=r"return"),
        Mistake("chosen-before-normalising", {"normalised.argmax()": "0"}, near=(r"\[0", r"argmax", r"return")),
        Mistake("raw-score-returned", {"float(normalised[best])": "float(scores[best])"}, near=r"return"),
        Mistake("probabilities-as-scores", {LOG_PROBS: "softmax(logits[:, -1])"}, near=r"softmax|next_token_probs"),
        Mistake(
            "only-finished-can-win",
            {
                "normalised.argmax()": "np.where((beam == end_id).any(axis=-1), normalised, -np.inf).argmax()",
            },
            near=(r"argmax|max\(", r"return"),
        ),
        Mistake(
            "starts-with-copies",
            {"np.array([[start_id]]), np.zeros(1)": "np.full((width, 1), start_id), np.zeros(width)"},
            near=r"^(?!def).*start_id",
        ),
        Mistake(
            "special-ids-not-passed",
            [{"width, pad_id, end_id)": "width)"}, {"n_heads, pad_id)": "n_heads)"}],
            near=(r"^(?!.*pad_id).*(beam_step|transformer_forward)\(", r"beam_step"),
        ),
    ],
)
