from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits.reshape(-1, logits.shape[-1]), targets.reshape(-1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, offsets: Any = 0.0) -> Case:
        logits = draw.normal(*shape, scale=1.5) + offsets
        # Neighbouring targets differ, and the first is its row's least likely token, never the prediction.
        first = logits.reshape(-1, shape[-1])[0].argmin()
        steps = draw.rng.integers(1, shape[-1], int(np.prod(shape[:-1])))
        return Case(logits, ((first + steps.cumsum() - steps[0]) % shape[-1]).reshape(shape[:-1]))

    outer, batch, length = draw.sizes(3)
    vocabulary = draw.integer(6, 8)
    yield Group.random(
        case(4, 4),  # square: a missing keepdims raises nothing
        case(length, vocabulary),
        case(3, 3, 3),
        case(batch, length, vocabulary),
        case(outer, batch, length, vocabulary),
    )
    yield Group("single-prediction", case(vocabulary), case(1, vocabulary), weight=0.5)
    extremes = np.array([1000.0, 0.0, -1000.0])
    yield Group(
        "logits-1000",
        case(3, 4, offsets=1000.0),
        case(3, 4, offsets=extremes[:, None]),
        case(4, 3, offsets=extremes),
        weight=1.5,
    )
    yield Group("logits-1000-other-shapes", case(2, 2, 3, offsets=-extremes), case(4, offsets=1000.0), weight=0.5)


LOG_SUM = "np.log(np.exp(shifted).sum(axis=-1, keepdims=True))"
LOG_PROBS = f"shifted - {LOG_SUM}"
PROBS = "np.exp(shifted) / np.exp(shifted).sum(axis=-1, keepdims=True)"
MAX = "logits.max(axis=-1, keepdims=True)"
LOG_LINE = (r"log(2|10)?\(", r"return")
MEAN_LINE = (r"mean|average", r"return.*(sum|/)", r"return")
PICK_LINE = (r"take_along_axis|\[.*targets|eye\(", r"targets")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("log-of-softmax", {LOG_PROBS: f"np.log({PROBS})"}, near=LOG_LINE),
        Mistake(
            "probability-floored",
            [
                {LOG_PROBS: f"np.log({floored})"}
                for floor in ("1e-7", "1e-6", "1e-8", "1e-9", "1e-10", "1e-12", "1e-15", "1e-300")
                for floored in (f"{PROBS} + {floor}", f"np.maximum({PROBS}, {floor})")
            ],
            near=(r"\de-\d|clip|eps|tiny", *LOG_LINE),
        ),
        Mistake(
            "no-row-maximum",
            [{f" - {MAX}": ""}, {MAX: "logits.max()"}, {f" - {MAX}": "", LOG_PROBS: f"np.log({PROBS})"}],
            near=(r"max\(", r"exp\("),
        ),
        Mistake(
            "shift-in-one-term",
            [{"= shifted - ": "= logits - "}, {"= shifted - ": f"= shifted - {MAX} - "}],
            near=(r"log\(.*(exp|sum)", *LOG_LINE),
        ),
        Mistake("sign", {"-picked": "picked"}, near=(r"return.*(mean|sum)", *MEAN_LINE)),
        Mistake(
            "not-the-mean",
            [
                {".mean()": ".sum()"},
                {".mean()": ".sum() / len(logits)"},
                {".mean()": ".sum() / logits.shape[-2]"},
                {".mean()": ".sum() / logits.size"},
                {".mean()": ".sum() / logits.shape[-1]"},
            ],
            near=(r"/\s*(len|\w+\.s(hape|ize))", *MEAN_LINE),
        ),
        Mistake(
            "not-one-number",
            [
                {"float(-picked.mean())": "-picked[..., 0]"},
                {"float(-picked.mean())": "-picked.ravel()"},
                {"float(-picked.mean())": "-picked[..., 0].mean(axis=-1)"},
            ],
            near=MEAN_LINE,
        ),
        Mistake(
            "logarithm-base",
            [
                {"picked.mean()": "picked.mean() / np.log(2)"},
                {"picked.mean()": "picked.mean() / np.log(10)"},
                {"np.log(": "np.log2("},
                {"np.log(": "np.log10("},
            ],
            near=(r"log2|log10|log\((2|10)", *LOG_LINE),
        ),
        Mistake("no-logarithm", [{LOG_PROBS: PROBS}, {"np.log(np.exp": "(np.exp"}], near=(r"softmax|exp\(", r"return")),
        Mistake(
            "logits-not-normalised",
            [{LOG_PROBS: "logits"}, {LOG_PROBS: "shifted"}, {LOG_PROBS: "np.log(logits)"}],
            near=(r"log\(", *PICK_LINE),
        ),
        Mistake(
            "mean-before-logarithm",
            {"picked.mean()": "np.log(np.exp(picked).mean())"},
            near=(r"log\(.*mean", *MEAN_LINE),
        ),
        Mistake(
            "targets-of-all-rows",
            [
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs[..., targets]"},
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs[:, targets]"},
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs[targets]"},
            ],
            near=PICK_LINE,
        ),
        Mistake(
            "targets-unused",
            [
                {"np.asarray(targets)": "logits.argmax(axis=-1)"},
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs"},
            ],
            near=(r"argmax", *PICK_LINE, r"return"),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=-1, keepdims": f"axis={axis}, keepdims"} for axis in (0, 1, None)],
            near=(r"axis\s*=\s*[01]", r"sum\(", r"softmax"),
        ),
        Mistake(
            "without-keepdims",
            [{", keepdims=True": ""}, {MAX: "logits.max(axis=-1)"}, {"sum(axis=-1, keepdims=True)": "sum(axis=-1)"}],
            near=(r"^(?!.*(keepdims|None|expand_dims)).*\b(max|sum)\(", r"max\(|sum\("),
        ),
        Mistake(
            "softmax-twice",
            {"    log_probs =": f"    shifted = {PROBS}\n    log_probs ="},
            near=(r"softmax|next_token_probs", r"exp\("),
        ),
    ],
)
