"""The closing run of 11_translation learns its task, on the right gradients and dates that it never saw."""

import pytest
import solved
from dateutil import parser

MEASURE = """
import json

def slopes(model, batch, rng, distance=1e-6):
    "For each parameter, the slope of the student's own model in a random direction: backward, and measured."
    for param, grad in date_arrays(model, date_gradients(model, *batch)[1]):
        direction, losses = rng.normal(size=param.shape), []
        for move in (distance, -2 * distance):
            param += move * direction
            logits = transformer_forward(batch[0], shift_right(batch[1]), model, DATE_HEADS)
            losses.append(smoothed_cross_entropy(logits, batch[1]))
        param += distance * direction
        yield np.sum(grad * direction), (losses[0] - losses[1]) / (2 * distance)

rng = np.random.default_rng(1)
print(json.dumps({
    "train": date_run["train"], "test": date_run["test"], "written": demo_written,
    "slopes": list(slopes(date_init(rng), date_batch(date_run["train"][:4]), rng)),
}))
"""


@pytest.fixture(scope="module")
def run():
    return solved.in_full("11_translation", MEASURE)


def test_unseen_dates_are_translated_exactly(run):
    wanted = [parser.parse(words).date().isoformat() for words, _ in run["test"]]
    share = sum(written == iso for written, iso in zip(run["written"], wanted, strict=True)) / 1000
    assert share >= 0.95
    assert f"Exactly right on 1,000 unseen dates: {share:.1%}" in run["printed"]


def test_no_test_date_is_trained_on(run):
    assert {iso for _, iso in run["test"]}.isdisjoint(iso for _, iso in run["train"])


def test_the_whole_backward_pass_agrees_with_finite_differences(run):
    backward, measured = zip(*run["slopes"], strict=True)
    assert len(backward) == 34
    assert backward == pytest.approx(measured, rel=1e-4, abs=1e-7)


def test_the_run_shows_what_the_written_question_asks_about(run):
    (usual,), (reordered,) = (
        [line for line in run["printed"].split("\n") if f"{words}  ->" in line and "per token" in line]
        for words in ("3rd of May, 2027", "2027 May 3")
    )
    assert "2027-05-03" in usual and float(usual.split()[-1]) == pytest.approx(0.9, abs=0.03)
    assert "2027-05-03" not in reordered
