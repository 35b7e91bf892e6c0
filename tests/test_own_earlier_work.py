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
    assert not [name for name in grading(pristine.root, FIRST)[0].neighbours if name > FIRST]
    assert [name for name in grading(pristine.root, SECOND)[0].neighbours if name > FIRST] == ["06_recurrent"]
    cheat = "def softmax(x, axis=-1):\n    return next_token_probs(np.swapaxes(x, axis, -1)).swapaxes(axis, -1)"
    assert lost(graded(pristine, pristine.answered(softmax=cheat), pristine.answered(DECODER))) == {"softmax": 0}


HEADS = right_answers(SECOND)["multi_head_attention"]
WRAPPERS = {
    "def": "_old = attention\ndef attention(q, k, v, mask=None, heads=False):\n    return _old(q, k, v, mask)",
    "decorator": "def lenient(f):\n    return lambda *args, heads: f(*args)\nattention = lenient(attention)",
}
CALLS_THE_WRAPPER = HEADS.replace("v, mask)", "v, mask, heads=True)")


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_of_an_earlier_function_gets_a_right_one_to_wrap(pristine, wrapper):
    later = pristine.answered(SECOND, multi_head_attention=f"{WRAPPERS[wrapper]}\n{CALLS_THE_WRAPPER}")
    assert lost(graded(pristine, later)) == {}
    assert lost(graded(pristine, later, pristine.answered(attention="def attention(*args): return 0"))) == {}


def test_a_wrapper_may_rely_on_its_authors_own_parameter(pristine):
    wrapper = WRAPPERS["def"].replace("v, mask)", "v, mask, quiet=True)")
    later = pristine.answered(SECOND, multi_head_attention=f"{wrapper}\n{CALLS_THE_WRAPPER}")
    own = right_answers()["attention"].replace("mask=None)", "mask=None, quiet=False)")
    assert lost(graded(pristine, later, pristine.answered(attention=own))) == {}


SWAP = "def swap(x, a, b):\n    return np.swapaxes(x, a, b)"
SWAP_MODULE = {"mine.py": f"import numpy as np\n{SWAP}".encode()}
# Cells of the first notebook, and what the second then calls in place of `np.swapaxes`.
TOOLS = {
    "lambda": (["swap_1 = lambda x, a, b: np.swapaxes(x, a, b)"], "swap_1"),
    "partial": (["from functools import partial\nswap_2 = partial(np.swapaxes)"], "swap_2"),
    "instance": (["class Ops:\n    swap = staticmethod(np.swapaxes)\nops = Ops()"], "ops.swap"),
    "fallback": (["try:\n    from absent import swap_3\nexcept ImportError:\n    swap_3 = np.swapaxes"], "swap_3"),
    "module": (["from mine import swap"], "swap"),
    "written": (["%%writefile made.py\nfrom numpy import swapaxes as swap_4", "from made import swap_4"], "swap_4"),
    "import": (["import numpy as xp"], "xp.swapaxes"),
    "constant": (["SWAPS = [np.swapaxes]"], "SWAPS[0]"),
    "reused": ([SWAP.replace("swap(", "swap_5("), "swap_5 = swap_5(np.eye(2), 0, 1)"], "swap_5"),
}


def with_tools(course):
    notebook = course.answered()
    for source in [*(source for cells, _ in TOOLS.values() for source in cells), "table = [np.swapaxes]"]:
        add(source)(notebook)
    return notebook


def merging_with(call):
    return right_answers(SECOND)["merge_heads"].replace("np.swapaxes", call)


@pytest.mark.parametrize("tool", TOOLS)
def test_every_kind_of_helper_carries_over(pristine, tool):
    later = pristine.answered(SECOND, merge_heads=merging_with(TOOLS[tool][1]))
    assert lost(graded(pristine, later, with_tools(pristine), other_files=SWAP_MODULE)) == {}


def test_scratch_data_stays_behind_and_the_report_says_where(pristine):
    result = graded(pristine, pristine.answered(SECOND, merge_heads=merging_with("table[0]")), with_tools(pristine))
    assert lost(result) == {"merge_heads": 0}
    assert f"a variable of your notebook for {FIRST}" in result.exercises["merge_heads"].findings[0].message


def test_a_module_next_door_can_be_imported(pristine):
    imports = f"import sys\nsys.path.append('../{FIRST}')\nfrom mine import swap\n"
    later = pristine.answered(SECOND, merge_heads=imports + merging_with("swap"))
    assert lost(graded(pristine, later, pristine.answered(), other_files=SWAP_MODULE)) == {}
