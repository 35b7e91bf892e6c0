"""Where a lesson asks for scores of ±1000, an answer that puts them into `exp` as they are loses marks."""

import pytest
from courses import right_answers
from grades import grading

from autograder.engine.assess import Assessment
from autograder.engine.notebook.program import Program

FORMS = {
    "quotient": "np.log(np.exp(z) / np.exp(z).sum(axis, keepdims=True))",
    "log-sum-exp": "z - np.log(np.exp(z).sum(axis, keepdims=True))",
}
HELPERS = """
def log_shares(z, axis=-1):
    if {shifts}:
        z = z - z.max(axis, keepdims=True)
    return {form}

def shares(z, axis=-1):
    return np.exp(log_shares(z, axis))
"""
OWN_ANSWERS = {
    "softmax": "def softmax(x, axis=-1):\n    return shares(x, axis)",
    "cross_entropy": "def cross_entropy(logits, targets):\n"
    "    return -np.take_along_axis(log_shares(logits), np.asarray(targets)[..., None], -1).mean()",
}
ONE_ROW_TOO = [
    ("01_self_attention", "softmax"),
    ("05_decoder", "next_token_probs"),
    ("05_decoder", "cross_entropy"),
    ("06_recurrent", "seq2seq_attention"),
]
ALL = [*ONE_ROW_TOO, ("01_self_attention", "attention"), ("07_training", "cross_entropy_backward")]


def score(course, assignment, name, shifts, form="log-sum-exp"):
    answer = OWN_ANSWERS.get(name) or right_answers(assignment)[name].replace("softmax(", "shares(")
    bundle, executor = grading(course.root, assignment)
    code = HELPERS.format(shifts=shifts, form=FORMS[form]) + answer
    return Assessment(bundle, Program([code]), executor).best(name).score


@pytest.mark.parametrize(("assignment", "name"), ALL)
def test_a_shifted_log_sum_exp_gets_full_marks(pristine, assignment, name):
    assert score(pristine, assignment, name, "True") == 100


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("assignment", "name"), ALL)
def test_no_shift_loses_marks(pristine, assignment, name, form):
    assert 0 < score(pristine, assignment, name, "False", form) < 100


@pytest.mark.parametrize(("assignment", "name"), ONE_ROW_TOO)
def test_no_shift_for_a_single_row_loses_marks(pristine, assignment, name):
    assert 0 < score(pristine, assignment, name, "z.ndim > 1") < 100
