"""A student's earlier work is theirs to build on."""

import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from fault_table import add
from grades import graded, grading, lost

SECOND, ENCODER, DECODER, TRAINING = "02_multi_head", "04_encoder", "05_decoder", "07_training"
EXTENDED = "def causal_mask(n, past=0):\n    return np.tri(n, n + past, past, dtype=bool)"
ADD_NORM = "def add_norm(x, change, p):\n    return layer_norm(x + change, **p)"
DECODER_LAYER = right_answers(DECODER)["decoder_layer"]
USES_PAST = DECODER_LAYER.replace("causal_mask(", "causal_mask(past=0, n=")
USES_HELPER = DECODER_LAYER.replace("):\n", "):\n    add_norm(np.eye(2), 1, {'gamma': 1, 'beta': 0})\n", 1)


def with_helper(course, **answers):
    notebook = course.answered(ENCODER, **answers)
    add(ADD_NORM)(notebook)
    return notebook


def test_an_added_parameter_is_found_in_the_earlier_submission(pristine):
    later = pristine.answered(DECODER, decoder_layer=USES_PAST)
    result = graded(pristine, later, pristine.answered(causal_mask=EXTENDED, softmax=NO_KEEPDIMS))
    assert (lost(result), result.notes) == ({}, [])
    assert "causal_mask" not in result.exercises["decoder_layer"].stand_ins


def test_a_second_fault_is_named_and_not_the_added_parameter(pristine):
    wrong = USES_PAST.replace("norm3", "norm2")
    result = graded(pristine, pristine.answered(DECODER, decoder_layer=wrong), pristine.answered(causal_mask=EXTENDED))
    assert "causal_mask" not in " ".join(finding.message for finding in result.exercises["decoder_layer"].findings)


def test_without_that_submission_the_report_says_what_was_used(pristine):
    result = graded(pristine, pristine.answered(DECODER, decoder_layer=USES_PAST))
    assert lost(result) == {"decoder_layer": 0}
    assert "standard version of `causal_mask`" in result.doubts[0] and FIRST in result.doubts[0]
    result = graded(pristine, pristine.answered(DECODER, decoder_layer=USES_HELPER))
    assert "If it is a helper of yours" in " ".join(result.notes)


def test_a_helper_is_found_there_and_gets_right_versions_of_what_it_calls(pristine):
    earlier = with_helper(pristine, layer_norm="def layer_norm(x, gamma, beta, eps=1e-6):\n    raise ValueError")
    assert lost(graded(pristine, pristine.answered(DECODER, decoder_layer=USES_HELPER), earlier)) == {}


def test_handing_in_the_earlier_work_later_grades_again(course):
    course.submit("ann", course.answered(DECODER, decoder_layer=USES_HELPER), DECODER)
    course.attnkit("grade", DECODER)
    assert course.scores("ann", DECODER)["decoder_layer"] == 0
    course.submit("ann", with_helper(course), ENCODER)
    assert "1 graded" in course.attnkit("grade", DECODER)
    assert course.scores("ann", DECODER)["decoder_layer"] == 6


CALLS_ONE_HOT = """def cross_entropy_backward(grad_output, logits, targets):
    return grad_output * (softmax(logits) - one_hot(targets, logits.shape[-1])) / np.size(targets)"""
OWN_ONE_HOT = "def one_hot(size, ids):\n    return np.eye(size)[ids]\n"


@pytest.mark.parametrize(
    "source",
    [CALLS_ONE_HOT, OWN_ONE_HOT + CALLS_ONE_HOT.replace("targets, logits.shape[-1]", "logits.shape[-1], targets")],
)
def test_an_exercise_of_an_unrelated_assignment_is_supplied_unless_they_have_their_own(pristine, source):
    assert lost(graded(pristine, pristine.answered(TRAINING, cross_entropy_backward=source))) == {}


def test_nothing_is_supplied_that_builds_on_this_assignment(pristine):
    assert not grading(pristine.root, FIRST)[0].neighbours
    assert list(grading(pristine.root, SECOND)[0].neighbours) == ["06_recurrent"]
    cheat = "def softmax(x, axis=-1):\n    return next_token_probs(np.swapaxes(x, axis, -1)).swapaxes(axis, -1)"
    assert lost(graded(pristine, pristine.answered(softmax=cheat), pristine.answered(DECODER))) == {"softmax": 0}
