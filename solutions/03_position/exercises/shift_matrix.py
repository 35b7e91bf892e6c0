from collections.abc import Iterator

import position_waves
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(k: int, d_model: int) -> torch.Tensor:
    # The encoding obeys d/dpos PE = G PE, so a shift by k is the matrix exponential of kG.
    quarter_turn = torch.tensor([[0.0, 1.0], [-1.0, 0.0]], dtype=torch.float64)
    generator = torch.kron(torch.diag(position_waves.frequencies(d_model)), quarter_turn)
    return torch.matrix_exp(k * generator)


def cases(draw: Draw) -> Iterator[Group]:
    side = 2 * draw.integer(3, 6)
    yield Group.random(
        Case(draw.integer(3, 40), 4),
        Case(draw.integer(2, 20), 6),
        Case(draw.integer(21, 40), 2 * draw.integer(4, 5)),
        Case(side, side),
    )
    yield Group(
        "shifts-backwards-negative-k",
        Case(-1, 4),
        Case(-draw.integer(2, 9), 6),
        Case(-draw.integer(10, 30), 8),
        weight=1.5,
    )
    yield Group("no-shift-single-block", Case(0, 6), Case(draw.integer(2, 9), 2))


BLOCK = "[[cos, sin], [-sin, cos]]"
PLACE = "[start : start + 2, start : start + 2]"
BLOCK_LINE = (r"-\s*(np\.|math\.)?s(in|\b)", r"\[\s*\[", r"sin")
PLACE_LINE = (r"\w\[[^\]]*,[^\]]*\]\s*=", r"block|kron|diag")
ANGLE_LINE = (r"\bk\s*[*/]|\*\s*k\b", r"angle|theta", r"sin|cos")

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        *position_waves.FREQUENCY_MISTAKES,
        Mistake("turns-backwards", {BLOCK: "[[cos, -sin], [sin, cos]]"}, near=BLOCK_LINE),
        Mistake(
            "sines-share-a-sign",
            [{"[-sin,": "[sin,"}, {"[[cos, sin]": "[[cos, -sin]"}],
            near=(r"\[\s*\[", r"\+\s*1\s*,[^+]*\].*sin", r"sin"),
        ),
        Mistake(
            "sines-on-the-diagonal",
            [
                {BLOCK: "[[sin, cos], [-cos, sin]]"},
                {BLOCK: "[[sin, cos], [cos, -sin]]"},
                {BLOCK: "[[-sin, cos], [cos, sin]]"},
            ],
            near=(r"\[\s*\[", r"sin|cos"),
        ),
        Mistake("shift-unused", {"k * omega": "omega"}, near=ANGLE_LINE),
        Mistake("sign-of-shift-lost", {"k * omega": "abs(k) * omega"}, near=(r"abs\(", *ANGLE_LINE)),
        Mistake("blocks-overlap", {"start = pair * 2": "start = pair"}, near=PLACE_LINE),
        Mistake(
            "pairs-not-neighbours",
            {PLACE: "[pair :: d_model // 2, pair :: d_model // 2]"},
            near=(r"block|concat|stack|kron", *PLACE_LINE),
        ),
        Mistake(
            "blocks-missing",
            [
                {"range(d_model // 2)": "range(1)"},
                {"range(d_model // 2)": "[d_model // 2 - 1]"},
                {"range(d_model // 2)": "range(d_model // 2 - 1)"},
                {"range(d_model // 2)": "range(0, d_model // 2, 2)"},
            ],
            near=(r"^\s{8,}return", r"\bfor\b"),
        ),
        Mistake(
            "negative-row",
            [
                {"k * omega": f"(k if k >= 0 else {rows} + k) * omega"}
                for rows in ("abs(k) + 1", "abs(k) + 2", 100, 1000)
            ],
            near=(r"\[\s*k\s*[\],]", r"positional_encoding"),
        ),
        Mistake(
            "integer-matrix",
            {"(d_model, d_model))": "(d_model, d_model), dtype=int)"},
            near=(r"\bint\b|int(32|64)|\[\s*0\s*(\]|for)|full\(", r"zeros|array\("),
        ),
    ],
)
