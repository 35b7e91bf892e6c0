"""Partial credit, precision and versions."""

from dataclasses import replace

import numpy as np
import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from grades import graded, grading, lost

from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.notebook.program import Program
from autograder.student.advice import about_versions

TRAINING, GPT = "07_training", "08_gpt"


def earned(course, assignment, name, ending):
    """The share that the right answer gets when its result `r` is changed so."""
    right = right_answers(assignment)[name].replace(f"def {name}(", "def right(")
    code = f"{right}\ndef {name}(*args, **kwargs):\n    r = right(*args, **kwargs)\n    return {ending}"
    bundle, executor = grading(course.root, assignment)
    return Assessment(bundle, Program([code]), executor).best(name).score


def test_each_returned_value_earns_its_share(pristine):
    name = "multi_head_attention_backward"
    five = earned(pristine, TRAINING, name, "r[0], r[1], r[2] | {'w_o': r[2]['w_o'] + 1}")
    lacking = earned(pristine, TRAINING, name, "r[0], r[1], {k: v for k, v in r[2].items() if k != 'w_o'}")
    two = earned(pristine, TRAINING, name, "r[0], r[1], {k: v + 1 for k, v in r[2].items()}")
    assert 100 * 5 / 6 <= five == lacking < 90 and 100 * 2 / 6 <= two < 50


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("attention_scores", "r[None]"),
        ("attention_scores", "r.ravel()"),
        ("attention", "r[::-1]"),
        ("attention", "r[0]"),
        ("attention", "(*r, 1)"),
    ],
)
def test_right_values_in_a_wrong_form_earn_about_half(pristine, name, ending):
    assert 35 < earned(pristine, FIRST, name, ending) < 70


def test_all_the_values_in_another_container_earn_no_less_than_all_but_one(pristine):
    two = earned(pristine, FIRST, "project_qkv", "r[:2]")
    assert earned(pristine, FIRST, "project_qkv", "dict(zip('qkv', r))") == two
    assert earned(pristine, FIRST, "project_qkv", "(*r, 1)") == two
    assert 0 < earned(pristine, FIRST, "project_qkv", "dict(q=r[0], k=r[1] + 1, v=0)") < two / 2
    assert earned(pristine, FIRST, "project_qkv", "dict(q=args[0], k=0 * r[1], v=1)") == 0


@pytest.mark.parametrize("ending", ["np.zeros_like(r)[None]", "(r + 1)[None]", "args[0].ravel()", "None"])
def test_wrong_values_in_a_wrong_form_earn_nothing(pristine, ending):
    assert earned(pristine, FIRST, "attention_scores", ending) == 0


def test_an_instructor_gives_a_mistake_its_share(course):
    in_place = NO_KEEPDIMS.replace("    e = ", "    x -= 1\n    e = ")
    for student, source in {"only": NO_KEEPDIMS, "two": in_place}.items():
        course.submit(student, course.answered(softmax=source))
    course.set("shares.softmax.sum-without-keepdims", 0.75)
    course.attnkit("grade", FIRST)
    assert course.scores("only")["softmax"] == 3 and course.scores("two")["softmax"] < 1.03
    course.set("shares.softmax.no-maximum", 0.5)
    assert "Did you mean `no-max`?" in course.attnkit("grade", FIRST, status=2)


QUERY_BY_QUERY = """def blockwise_attention(q, k, v, block_size):
    out = np.zeros((*q.shape[:-1], v.shape[-1]))
    for i in range(q.shape[-2]):
        out[..., i : i + 1, :] = softmax(attention_scores(q[..., i : i + 1, :], k)) @ v
    return out"""


def test_blockwise_attention_must_take_the_keys_in_blocks_and_may_copy_them(pristine):
    bundle, executor = grading(pristine.root, GPT)
    name = "blockwise_attention"
    result = Assessment(bundle, Program([QUERY_BY_QUERY]), executor).one(name)
    assert (result.score, result.findings[0].id) == (4.5, f"{name}.whole-row")
    copies = right_answers(GPT)[name].replace("):\n", "):\n    k, v = k.copy(), v.astype(float)\n", 1)
    assert Assessment(bundle, Program([copies]), executor).passes(name)


NARROW = """
def narrow(value):
    if isinstance(value, (dict, list, tuple)):
        return type(value)(map(narrow, value.items() if isinstance(value, dict) else value))
    return value.astype({dtype}) if isinstance(value, np.ndarray) and value.dtype.kind == "f" else value
def {name}(*args, **kwargs):
    return narrow(right(*narrow(args), **narrow(kwargs)))
"""


@pytest.mark.parametrize("dtype", ["np.float32", "'float32'"])
def test_float32_costs_nothing_in_any_exercise(pristine, dtype):
    for assignment, lesson in Course(pristine.root).lessons.items():
        bundle, executor = grading(pristine.root, assignment)
        for name, source in lesson.answers.items():
            code = source.replace(f"def {name}(", "def right(") + NARROW.format(name=name, dtype=dtype)
            if not any("max_bytes" in case.rule for case in bundle.hidden[name].cases):  # `narrow` copies everything
                assert Assessment(bundle, Program([code]), executor).passes(name), name


@pytest.mark.parametrize(
    ("dtype", "is_right"),
    [("'f4'", True), ("'<f4'", True), ("'f'", True), ("'single'", True), ("np.single", True), ("'f2'", False)],
)
def test_float32_costs_nothing_however_it_is_spelled(pristine, dtype, is_right):
    lines = f"):\n    x = np.asarray(x).astype({dtype})\n    assert x.dtype.kind == 'f'\n"
    lines += "    assert x.dtype == np.float32\n" if is_right else ""
    bundle, executor = grading(pristine.root, FIRST)
    program = Program([right_answers()["softmax"].replace("):\n", lines, 1)])
    assert Assessment(bundle, program, executor).passes("softmax") == is_right


OLDER = {
    "np.reshape(newshape=…)": "np.reshape(np.tri(n, dtype=bool), newshape=(n, n))",
    "np.in1d": "np.in1d(np.tri(n), [1]).reshape(n, n)",
    "float(array of shape (1,))": "np.tri(n) == float(np.ones(1))",
}


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="this NumPy still accepts them")
@pytest.mark.parametrize(("use", "expression"), OLDER.items())
def test_work_that_an_older_numpy_accepts_is_listed_for_a_person(pristine, use, expression):
    result = graded(pristine, pristine.answered(causal_mask=f"def causal_mask(n):\n    return {expression}"))
    assert list(lost(result)) == ["causal_mask"] and f"`{use}`" in result.doubts[0]
    assert result.exercises["causal_mask"].findings[0].id == "causal_mask.version.older-numpy"


@pytest.mark.parametrize(
    ("grader", "line", "warning"),
    [
        ({"dropped": ["np.tri(dtype=…)"]}, "pass", "check.numpy-refuses"),
        ({"names": []}, "pass", "check.numpy-refuses"),
        ({}, "import warnings; warnings.warn('old', DeprecationWarning)", "check.numpy-deprecated"),
        ({"python": [3, 9]}, "match n:\n        case 0: pass", "check.newer-python"),
        ({}, "pass", None),
    ],
)
def test_the_check_warns_of_what_the_graders_versions_refuse(pristine, grader, line, warning):
    bundle, executor = grading(pristine.root, FIRST)
    bundle = replace(bundle, hidden=None, versions=replace(bundle.versions, numpy="9.0.0", **grader))
    assessment = Assessment(
        bundle, Program([f"def causal_mask(n):\n    {line}\n    return np.tri(n, dtype=bool)"]), executor
    )
    assert [note.key for note in about_versions(assessment, assessment.best("causal_mask"))] == [warning] * bool(
        warning
    )
