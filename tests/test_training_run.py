"""The closing run of 07_training learns its task, on the right gradients and a test set that it never saw."""

import json

import notebooks
import pytest
from nbformat.v4 import new_code_cell

ASSIGNMENT = "07_training"

# Runs as a last cell, since the run's results live in the kernel.
MEASURE = """
import json

def slopes(model, batch, rng, distance=1e-6):
    "For each parameter, the loss's slope in a random direction: by the backward pass, and by finite differences."
    grads = tiny_loss_and_grads(model, batch)[1]
    for part in model:
        for name, value in model[part].items():
            direction = rng.normal(size=value.shape)
            ahead, behind = (
                tiny_loss_and_grads({**model, part: {**model[part], name: value + move * direction}}, batch)[0]
                for move in (distance, -distance)
            )
            yield f"{part}.{name}", (np.sum(grads[part][name] * direction), (ahead - behind) / (2 * distance))

rng = np.random.default_rng(1)
model = tiny_init(rng)
for part in model.values():  # away from ones and zeros, so that the two norms differ
    for value in part.values():
        value += rng.normal(0, 0.1, value.shape)
prompts = tiny_run["test"][:, : TINY_LENGTH + 1]
print(json.dumps({
    "train": tiny_run["train"][:, :TINY_LENGTH].tolist(),
    "test": tiny_run["test"][:, :TINY_LENGTH].tolist(),
    "written": tiny_answer(tiny_run["model"], prompts).tolist(),
    "looks_at": tiny_forward(tiny_run["model"], tiny_run["test"][:, :-1])[1].mean(axis=(0, 1)).argmax(axis=-1).tolist(),
    "slopes": dict(slopes(model, tiny_run["train"][:4], rng)),
    **{key: tiny_run[key] for key in ("accuracy", "baseline")},
}))
"""


@pytest.fixture(scope="module")
def run():
    notebook = notebooks.solution(ASSIGNMENT, "en")
    notebook.cells.append(new_code_cell(MEASURE))
    notebooks.run(notebook, notebooks.SOLUTIONS / ASSIGNMENT)
    measured = json.loads("".join(output.text for output in notebook.cells.pop().outputs))
    return {**measured, "printed": notebooks.printed(notebook)}


def test_the_model_reverses_unseen_sequences(run):
    right = [
        digit == wanted
        for written, digits in zip(run["written"], run["test"], strict=True)
        for digit, wanted in zip(written, reversed(digits), strict=True)
    ]
    accuracy = sum(right) / len(right)
    assert accuracy >= 0.95
    assert run["accuracy"] == pytest.approx(accuracy)
    assert f"Token accuracy on 1,000 unseen sequences: {accuracy:.1%}" in run["printed"]


def test_the_baseline_is_at_chance_and_is_stated(run):
    assert run["baseline"] == pytest.approx(0.1, abs=0.02)
    assert f"Baseline (always the most common digit): {run['baseline']:.1%}" in run["printed"]


def test_no_test_sequence_is_trained_on(run):
    train, test = (set(map(tuple, run[name])) for name in ("train", "test"))
    assert (len(train), len(test)) == (20_000, 1_000)
    assert train.isdisjoint(test)


def test_each_answer_position_attends_to_its_mirror_image(run):
    assert run["looks_at"][8:] == [7, 6, 5, 4, 3, 2, 1, 0]


def test_the_whole_backward_pass_agrees_with_finite_differences(run):
    # The model would learn this task even with a path missing, so accuracy alone does not show this.
    backward, measured = ({name: pair[index] for name, pair in run["slopes"].items()} for index in (0, 1))
    assert len(backward) == 15
    assert backward == pytest.approx(measured, rel=1e-5, abs=1e-7)
