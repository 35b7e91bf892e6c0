from collections.abc import Iterator

import numpy as np
import position_waves
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(max_len: int, d_model: int) -> torch.Tensor:
    return position_waves.encode(torch.arange(max_len), d_model)


def cases(draw: Draw) -> Iterator[Group]:
    pairs, side = draw.integer(3, 9), 2 * draw.integer(3, 7)
    yield Group.random(
        Case(draw.integer(11, 24), 2 * draw.integer(2, 5)),
        Case(draw.integer(3, 9), 2 * draw.integer(6, 12)),
        Case(draw.integer(13, 20), 2 * draw.integer(3, 6)),
        Case(side, side),
        Case(pairs, 2 * pairs),  # as many positions as frequencies: an element-wise product raises nothing
    )
    yield Group("small-tables", Case(4, 4), Case(1, 6), Case(draw.integer(3, 6), 2))
    short = draw.integer(3, 5)
    yield Group("row-does-not-depend", Case(short + 4, 6).agrees_with(Case(short, 6), mine=np.s_[:short]), weight=0.5)


SINE = "np.sin(positions * omega)"
COSINE = "np.cos(positions * omega)"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        *position_waves.FREQUENCY_MISTAKES,
        Mistake(
            "column-for-pair",
            {SINE: "np.sin(positions * omega**2)", COSINE: "np.cos(positions * omega**2 * 10000.0 ** (-2 / d_model))"},
            near=position_waves.FREQUENCY_LINE,
        ),
        Mistake(
            "cosine-frequency",
            [
                {COSINE: "np.cos(positions * omega * 10000.0 ** (-1 / d_model))"},
                {COSINE: "np.cos(positions * omega * 10000.0 ** (-2 / d_model))"},
                {
                    SINE: "np.sin(positions * omega**2)",
                    COSINE: "np.cos(positions * omega**2 * 10000.0 ** (-1 / d_model))",
                },
            ],
            near=(r"cos.*(\*\*|pow)", r"\+\s*1\s*\)\s*/", *position_waves.FREQUENCY_LINE, r"cos"),
        ),
        Mistake(
            "side-by-side",
            {"[:, 0::2]": "[:, : d_model // 2]", "[:, 1::2]": "[:, d_model // 2 :]"},
            near=(r"concat|stack|np\.c_|block", r"sin"),
        ),
        Mistake("sine-cosine-swapped", {"0::2] =": "1 :: 2] =", "1::2] =": "0 :: 2] ="}, near=r"sin|cos"),
        Mistake(
            "no-cosine",
            [{"np.cos": "np.sin"}, {"np.cos": "0 * np.cos"}, {"np.cos(": "("}],
            near=(r"1::2|\+\s*1\s*\]", r"cos", r"sin"),
        ),
        Mistake("no-sine", [{"np.sin": "np.cos"}, {"np.sin": "0 * np.sin"}], near=(r"0?::2", r"cos")),
        Mistake(
            "positions-from-one",
            {"np.arange(max_len)": "np.arange(1, max_len + 1)"},
            near=(r"(range|linspace)\(\s*1(\.0?)?\s*,", r"pos\w*\s*\+\s*1", r"(range|linspace)\(.*max_len"),
        ),
        Mistake(
            "no-outer-product", {"[:, None]": ""}, near=(r"pos\w*\s*[*/]|\*\s*pos", r"(range|linspace)\(.*max_len")
        ),
        Mistake(
            "exponent-denominator",
            [{"/ d_model)": f"/ {width})"} for width in ("max_len", "512", "(d_model - 1)", "max(d_model - 2, 1)")],
            near=position_waves.FREQUENCY_LINE,
        ),
        Mistake(
            "extra-batch-axis",
            {"return table": "return table[None]"},
            near=(r"\[\s*(None|np\.newaxis)\s*(,\s*(\.\.\.|:\s*,\s*:)\s*)?\]|expand_dims|\(\(\s*1\s*,", r"return"),
        ),
    ],
)
