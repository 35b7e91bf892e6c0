"""The sinusoids of the positional encoding, and the mistakes in their frequencies that three exercises share."""

import torch

from autograder.exercise import Mistake


def frequencies(d_model: int) -> torch.Tensor:
    """A geometric series from 1 down to just before 1/10000, one term for each pair of columns."""
    return torch.logspace(0, -4, d_model // 2 + 1, dtype=torch.float64)[:-1]


def encode(positions: torch.Tensor, d_model: int) -> torch.Tensor:
    """One row for each position: the imaginary and real parts of points that turn on the unit circle."""
    points = torch.exp(1j * torch.outer(positions.double(), frequencies(d_model)))
    return torch.view_as_real(points).flip(-1).flatten(-2)


FREQUENCY_LINE = (r"10_?00|1\d*(\.0*)?e\d", r"\*\*|pow|exp\(|logspace")

# Each reference writes its frequencies as `10000.0 ** (-2 * pair / d_model)`.
FREQUENCY_MISTAKES = [
    Mistake("wrong-base", {"10000.0": "{value}"}, values=(1000, 100000, 10), near=FREQUENCY_LINE),
    Mistake("frequencies-inverted", {"** (-": "** ("}, near=(r"(sin|cos)\([^)]*/\s*(om|w\b|freq|ω)", *FREQUENCY_LINE)),
    Mistake("exponent-doubled", {"2 * pair": "4 * pair"}, near=(r"2(\.0)?\s*\*\s*[\w(].*/\s*d", *FREQUENCY_LINE)),
    Mistake("exponent-halved", {"2 * pair": "1 * pair"}, near=FREQUENCY_LINE),
    Mistake(
        "pairs-from-one",
        {"pair / d_model": "(pair + 1) / d_model"},
        near=(r"range\(\s*[12]\s*,", r"\+\s*[12]\s*\)\s*/", *FREQUENCY_LINE),
    ),
    Mistake(
        "exponent-rounded",
        [{"/ d_model)": "// d_model)"}, {"(-2 * pair / d_model)": "-(2 * pair // d_model)"}],
        near=(r"//\s*d", *FREQUENCY_LINE, r"sin|cos"),
    ),
]
