from collections.abc import Iterator

import numpy as np
import torch
from torch_language_model import Model, arrays_of, forward, model_params, some_ids
from torch_layers import tensors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake

COLD, CLEAR_LEAD = 0.001, 0.2
"""At this temperature, a logit with this lead is drawn for certain."""
_PROBS: dict[tuple[object, ...], torch.Tensor] = {}
"""The oracle is called thousands of times on the same few windows."""


def oracle(
    prompt: torch.Tensor,
    model: Model,
    n_heads: int,
    n_new: int,
    length: int,
    rng: np.random.Generator,
    temperature: float = 1.0,
) -> torch.Tensor:
    ids, weights = prompt.tolist(), torch.cat([array.flatten() for array in arrays_of(model)]).numpy().tobytes()
    for _ in range(n_new):
        key = (weights, n_heads, temperature, *ids[-length:])
        if key not in _PROBS:
            _PROBS[key] = (forward(torch.tensor(ids[-length:]), model, n_heads)[0][-1] / temperature).softmax(dim=-1)
        ids.append(int(torch.multinomial(_PROBS[key], 1)))
    return torch.tensor(ids)


def cases(draw: Draw) -> Iterator[Group]:
    def drawn(temperature: float, low: float, high: float) -> Case:
        """One token, where the likeliest has a probability from `low` to `high` at temperature 1."""
        while True:
            model, prompt = model_params(draw, 4, 4), some_ids(draw, 4, 2)
            first, last = forward(tensors(prompt), tensors(model), 2)[0].softmax(dim=-1)
            if low < last.max() < high and (first - last).abs().max() > 0.4:
                options = {} if temperature == 1 else {"temperature": temperature}
                return Case(prompt, model, 2, 1, 3, draw.generator(), **options).in_distribution(calls=700)

    def certain(count: int, length: int) -> Case:
        """Three tokens that are not all alike. Reading one id more or less, or the first ids, gives others."""
        while True:
            model, prompt = model_params(draw, 4, 5), some_ids(draw, 5, count)
            model["attn"]["w_o"] *= 3
            parts = (np.s_[-length:], np.s_[:], np.s_[:length], np.s_[-1:], np.s_[-length - 1 :])
            paths = (_likeliest(prompt.tolist(), tensors(model), part) for part in parts)
            right = next(paths)
            if len(set(right)) > 1 and all(path and path != right for path in paths):
                return Case(prompt, model, 2, 3, length, draw.generator(), temperature=COLD)

    yield Group.random(drawn(1.0, 0.55, 0.62), drawn(4.0, 0.85, 0.95), certain(2, 3))
    yield Group("longer-than-a-window", certain(4, 2), certain(5, 3), weight=1.5)
    yield Group(
        "nothing-to-write", Case(some_ids(draw, 4, 3), model_params(draw, 4, 4), 2, 0, 2, draw.generator()), weight=0.25
    )


def _likeliest(ids: list[int], model: Model, read: slice) -> list[int]:
    """The next three tokens, or none if some choice is close."""
    for _ in range(3):
        logits, tokens = forward(torch.tensor(ids[read]), model, 2)[0][-1].topk(2)
        if logits[0] - logits[1] < CLEAR_LEAD:
            return []
        ids = [*ids, int(tokens[0])]
    return ids[-3:]


WINDOW, DRAW = "ids[-length:]", "rng.choice(len(probs), p=probs)"
WINDOW_LINE = (r"^(?!def).*length", r"lm_forward")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("always-the-likeliest", {DRAW: "probs.argmax()"}, near=r"argmax"),
        Mistake("probabilities-unused", {DRAW: "rng.choice(len(probs))"}, near=r"rng\."),
        Mistake("temperature-unused", {", temperature)": ")"}, near=r"softmax|next_token_probs"),
        Mistake("temperature-multiplied", {"[-1], temperature)": "[-1] * temperature)"}, near=r"^(?!def).*temperature"),
        Mistake("first-position-read", {"logits[-1]": "logits[0]"}, near=r"logits.*\[0|\]\[0\]"),
        Mistake("window-not-cut", {WINDOW: "ids"}, near=r"lm_forward"),
        Mistake("window-from-the-front", {WINDOW: "ids[:length]"}, near=WINDOW_LINE),
        Mistake("only-last-token-read", {WINDOW: "ids[-1:]"}, near=r"lm_forward"),
        Mistake("prompt-left-out", {"return ids": "return ids[len(prompt) :]"}, near=r"return"),
        Mistake(
            "result-cut",
            [{"return ids": "return ids[-length:]"}, {WINDOW: "(ids := ids[-length:])"}],
            near=(r"^(?!def).*length", r"return"),
        ),
    ],
)
