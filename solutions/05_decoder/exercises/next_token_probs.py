from collections.abc import Iterator

import torch

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake


def oracle(logits: torch.Tensor, temperature: float = 1.0) -> torch.Tensor:
    return torch.softmax(logits / temperature, dim=-1)


def cases(draw: Draw) -> Iterator[Group]:
    batch, length, vocabulary = draw.sizes(3, low=3)
    cold, hot = draw.integer(4, 8) / 10, draw.integer(22, 35) / 10
    yield Group.random(
        Case(draw.normal(vocabulary), temperature=cold),
        Case(draw.normal(3, 3), temperature=hot),
        Case(draw.normal(length, vocabulary), temperature=cold),
        Case(draw.normal(3, 3, 3), temperature=cold),
        Case(draw.normal(batch, length, vocabulary), temperature=hot),
    )
    yield Group("default-temperature", Case(draw.normal(length, vocabulary)), weight=0.5)
    close = draw.normal(3, 4, scale=0.001) + 5
    yield Group(
        "very-low-temperatures",
        Case(close, temperature=0.001),
        Case(draw.normal(3, 4, scale=0.01) + [[20.0], [0.0], [-20.0]], temperature=0.01),
        Case(close[0].copy(), temperature=0.001),
    )
    yield Group("rows-sum-1", Case(draw.normal(4, 4), temperature=hot).sums_to(1), weight=0.5)


SOFTMAX = "softmax(tempered, axis=-1)"
DIVISION = "logits / temperature"
TEMPERATURE_LINE = (r"[/*]=?.*temperature", r"temperature", r"softmax|exp\(")
SOFTMAX_LINE = (r"softmax|exp\(", r"return")

exercise = Exercise(
    cases,
    oracle,
    divisor=Divisor(lambda logits, temperature=1.0: temperature, before_softmax=True, near=TEMPERATURE_LINE),
    mistakes=[
        Mistake("temperature-unused", {DIVISION: "logits"}, near=TEMPERATURE_LINE),
        Mistake("temperature-multiplied", {DIVISION: "logits * temperature"}, near=TEMPERATURE_LINE),
        Mistake(
            "temperature-after-softmax",
            [
                {DIVISION: "logits", SOFTMAX: f"{SOFTMAX} / temperature"},
                {DIVISION: "logits", SOFTMAX: f"{SOFTMAX} ** (1 / temperature)"},
            ],
            near=TEMPERATURE_LINE,
        ),
        Mistake(
            "softmax-twice",
            [{DIVISION: "softmax(logits) / temperature"}, {SOFTMAX: f"softmax({SOFTMAX})"}],
            near=SOFTMAX_LINE,
        ),
        Mistake(
            "not-probabilities", [{SOFTMAX: "tempered"}, {SOFTMAX: f"np.log({SOFTMAX})"}], near=(r"log\(", r"return")
        ),
        Mistake("wrong-axis", [{"axis=-1": f"axis={axis}"} for axis in (0, 1, -2)], near=(r"axis", *SOFTMAX_LINE)),
        Mistake(
            "last-position-only",
            [
                {"= logits": "= logits[..., -1, :]"},
                {"= logits": "= logits[-1]"},
                {"= logits": "= (logits if logits.ndim == 1 else logits[..., -1, :])"},
            ],
            near=(r"\[[^\]]*-1[^\]]*\]", *SOFTMAX_LINE),
        ),
    ],
)
