"""Each layer of the diagnosis, on answers spelled unlike the reference."""

import ast
import builtins
import contextlib
import itertools
import json
import tomllib
from dataclasses import asdict
from functools import cache
from textwrap import dedent

import pytest
from courses import NO_KEEPDIMS
from notebooks import ROOT

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.diagnose.repair.edits import LESS_LIKELY, LIKELY
from autograder.engine.diagnose.repair.edits.flow import branches
from autograder.engine.diagnose.repair.tree import Code, Knowledge
from autograder.engine.diagnose.syntax import quote
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.html import picture_html
from autograder.engine.notebook.program import Program
from autograder.engine.words import Words, kit_texts

COURSE = Course(ROOT)
HOMES = {exercise: lesson.name for lesson in COURSE.lessons.values() for exercise in lesson.answers}
bundle_of = cache(lambda assignment: load_bundle(COURSE, assignment, hidden=False))


@pytest.fixture(scope="module")
def assess():
    with ForkExecutor(COURSE.rules("01_self_attention").limits) as executor:

        def run(*cells, **rules):
            cells = [dedent(cell).strip("\n") for cell in cells]
            name = next(name for name in HOMES if f"def {name}(" in cells[-1])
            bundle = bundle_of(HOMES[name])
            return Assessment(bundle.with_rules(**rules), Program(cells), executor).one(name)

        yield run


def softmax(*lines):
    return "\n    ".join(["def softmax(x, axis=-1):", *lines])


def attention(*lines):
    return "\n    ".join(["def attention(q, k, v, mask=None):", "s = attention_scores(q, k)", *lines])


SHIFTED = "e = np.exp(x - x.max(axis, keepdims=True))"
MASKED = ("if mask is not None:", "    s = np.where(mask, s, -np.inf)")
ENCODING = """
    def positional_encoding(max_len, d_model):
        pe = np.zeros((max_len, d_model))
        for p in range(max_len):
            for i in range(0, d_model, 2):
                angle = p / BASE ** (i / d_model)
                pe[p, i], pe[p, i + 1] = np.sin(angle), np.cos(angle)
        return pe
"""

CAUSES = {
    "known, in a spelling of its own": (
        softmax(SHIFTED, "z = np.add.reduce(e, axis)", "return e * z ** -1"),
        [("softmax.sum-without-keepdims", 3)],
        "keepdims",
    ),
    "the max, not the sum": (
        softmax("e = np.exp(x - np.amax(x, axis=axis))", "return e / e.sum(axis, keepdims=True)"),
        [("softmax.max-without-keepdims", 2)],
        "maximum",
    ),
    "a divisor that no catalogue lists": (
        "def attention_scores(q, k):\n    return q @ k.swapaxes(-1, -2) / 7.3",
        [("attention_scores.divisor", 2)],
        "7.3",
    ),
    "a listed base": (ENCODING.replace("BASE", "1000"), [("positional_encoding.wrong-base", 5)], "1000,"),
    "an unlisted base": (ENCODING.replace("BASE", "12345"), [("positional_encoding.edit.constant", 5)], "`12345`"),
    "an earlier exercise's mistake, inline": (
        attention(*MASKED, "e = np.exp(s - s.max(-1, keepdims=True))", "w = e / e.sum(-1)", "return w @ v, w"),
        [("softmax.sum-without-keepdims", 6)],
        "keepdims",
    ),
    "if mask": (
        attention("if mask:", MASKED[1], "w = softmax(s)", "return w @ v, w"),
        [("attention.edit.none-test", 3)],
        "is not None",
    ),
    "a swapped tuple and a known mistake": (
        attention("w = softmax(s)", "return w, w @ v"),
        [("attention.edit.return-order", 4), ("attention.mask-ignored", 3)],
        "wrong order",
    ),
    "no return": (
        softmax(SHIFTED, "p = e / e.sum(axis, keepdims=True)"),
        [("softmax.edit.no-return", 3)],
        "not returned",
    ),
    "changed in place, in a helper": (
        "def shift(a, axis):\n    a -= a.max(axis, keepdims=True)\n    return a\n"
        + softmax("e = np.exp(shift(x, axis))", "return e / e.sum(axis, keepdims=True)"),
        [("softmax.slip.in-place", 2)],
        "`x`",
    ),
    "a leftover global": (
        "demo = np.eye(3)\n"
        + softmax("e = np.exp(demo - demo.max(axis, keepdims=True))", "return e / e.sum(axis, keepdims=True)"),
        [("softmax.edit.global", 3)],
        "`demo`",
    ),
    "one rank only": (
        "def split_heads(x, n_heads):\n    b, t, d = x.shape\n"
        "    return x.reshape(b, t, n_heads, -1).transpose(0, 2, 1, 3)",
        [("split_heads.slip.one-rank", 2)],
        "3 axes",
    ),
    "a full-width character": (softmax("return np.exp(x）"), [("softmax.syntax.wide-character", 2)], "`)`"),
    "an undefined helper is not 'a step too many'": (
        'def feed_forward(x, params):\n    return relu(x @ params["w1"] + params["b1"]) @ params["w2"] + params["b2"]',
        [("feed_forward.crash.undefined", 2)],
        "`relu`",
    ),
    "a key that does not exist": (
        'def feed_forward(x, params):\n    p = params["ffn"]\n'
        '    return np.maximum(x @ p["W1"] + p["b1"], 0) @ p["W2"]',
        [("feed_forward.crash.key", 2), ("feed_forward.edit.key", 3), ("feed_forward.bias-missing", 3)],
        "`ffn`",
    ),
    "a special case that is wrong": (
        "def merge_heads(x):\n    if x.ndim == 3:\n        return np.cos(x).sum(0) ** 3\n"
        "    return np.concatenate(list(np.moveaxis(x, -3, 0)), -1)",
        [("merge_heads.edit.branch", 3)],
        "`x.ndim == 3`",
    ),
    "one name for two things": (
        "def layer_norm(x, gamma, beta, eps=1e-6):\n    mu = x.mean(-1, keepdims=True)\n    c = x - mu\n"
        "    x = x ** 2\n"
        "    v = x.mean(-1, keepdims=True) - x.mean(-1, keepdims=True) ** 2\n"
        "    return gamma * c / np.sqrt(v + eps) + beta",
        [("layer_norm.edit.reused-name", 4)],
        "`x`",
    ),
    "a renamed parameter": (
        softmax(SHIFTED, "return e / e.sum(axis, keepdims=True)").replace("axis", "dim"),
        [("softmax.slip.signature", 1)],
        "`softmax(x, axis=-1)`",
    ),
    "a builtin hidden by a scratch line": (
        "max = 3\n" + softmax("e = np.exp(x - np.apply_along_axis(lambda r: [max(r)], axis, x))", "return e"),
        [("softmax.slip.shadowed", 1)],
        "`max`",
    ),
    "a library behind a star import": (
        "from scipy.special import *\n" + softmax("return np.exp(x - logsumexp(x, axis, keepdims=True))"),
        [("softmax.slip.library", 3)],
        "`scipy`",
    ),
    "0s and 1s": (
        "def causal_mask(n):\n    return np.tril(np.ones((n, n)))",
        [("causal_mask.slip.not-boolean", 2)],
        "~mask",
    ),
}


@pytest.mark.parametrize(("code", "expected", "words"), CAUSES.values(), ids=CAUSES)
def test_cause_and_line(assess, code, expected, words):
    result = assess(code)
    assert [(finding.id, finding.line) for finding in result.findings] == expected
    assert {finding.kind for finding in result.findings} == {"cause"}
    assert words in result.findings[0].message
    assert result.score < result.max_score


def test_a_mask_of_numbers_gets_partial_credit(assess):
    assert 0 < assess("def causal_mask(n):\n    return np.tril(np.ones((n, n)))").score < 2


def test_an_unknown_mistake_gets_its_symptom_and_no_guess(assess):
    (finding,) = assess(softmax("return np.cos(x) ** 3 * x.size + axis")).findings
    assert (finding.kind, finding.id, finding.line) == ("symptom", "softmax.symptom.values", 2)
    assert "smallest practice input" in finding.message


def test_an_own_raise_is_not_taken_for_the_stubs(assess):
    findings = assess(softmax("raise ValueError(x.shape[axis])")).findings
    assert [(finding.kind, finding.id) for finding in findings] == [("symptom", "softmax.crash.other")]


def test_a_shape_error_shows_the_students_own_operands(assess):
    (finding,) = assess(softmax("table = np.ones((9, 11, 13)) * axis", "return np.cos(x) @ table")).findings
    assert (finding.id, finding.line) == ("softmax.crash.shapes", 3)
    assert "`table` is `(9, 11, 13)`" in finding.message


def test_a_line_in_another_cell_is_quoted(assess):
    helper = "def total(e, axis):\n    return e.sum(axis=axis)"
    (finding,) = assess(helper, softmax(SHIFTED, "return e / total(e, axis)")).findings
    assert (finding.id, finding.line) == ("softmax.sum-without-keepdims", None)
    assert "return e.sum(axis=axis)" in finding.message


def test_a_wrong_gradient_is_told_from_the_right_ones(assess):
    code = """
        def linear_backward(grad_output, x, w):
            rows, g = x.reshape(-1, x.shape[-1]), grad_output.reshape(-1, w.shape[1])
            return grad_output @ w.T, rows.T @ g, g.mean(0)
    """
    assert "Wrong: `grad_b`. Right on the practice inputs: `grad_x`, `grad_w`." in assess(code).findings[0].message


def test_reveal_decides_how_much_is_said(assess):
    hint, cause, fix = (assess(NO_KEEPDIMS, reveal=level).findings[0] for level in ("hint", "cause", "fix"))
    assert hint.line == cause.line == fix.line == 3
    assert "keepdims" not in hint.message
    assert "keepdims" in cause.message and "keepdims=True" not in cause.message
    assert "return e / e.sum(axis=axis, keepdims=True)" in fix.message


def test_japanese(assess):
    assert (
        assess(NO_KEEPDIMS, language="ja")
        .findings[0]
        .message.startswith("softmax の 3 行目: 合計を取るときに軸が消えています")
    )


def test_the_search_repeats_and_survives_edits_that_loop(assess):
    code = softmax("i = 0", "while i < 3:", "    i += 1", "return np.cos(x) ** 3 * i + axis")
    assert asdict(assess(code)) == asdict(assess(code))


@pytest.mark.parametrize(
    ("returned", "shown"),
    [
        ("x * np.nan", "NaN"),
        ("x * 0 - np.inf", "-inf"),
        ("x * 1e300", "e+"),
        ("np.zeros((0, 3))", "(0, 3)"),
        ("np.float64(7)", "7.000"),
        ("np.ones((2, 2, 2, 40, 50))", "[0, 0, 0, 0:6, 0:6]"),
        ("x > 99", "False"),
    ],
)
def test_the_picture_takes_any_shape_and_value(assess, returned, shown):
    result = assess(softmax(f"return {returned}"))
    assert shown in picture_html(result.picture, Words())
    assert json.loads(json.dumps(asdict(result), allow_nan=False))["status"] == "failed"


def test_a_fault_in_the_diagnosis_keeps_the_score(assess, monkeypatch):
    score = assess(NO_KEEPDIMS).score
    monkeypatch.setattr("autograder.engine.explain.diagnose", lambda *arguments: 1 / 0)
    result = assess(NO_KEEPDIMS)
    assert (result.score, result.findings[0].id) == (score, "softmax.symptom.unexplained")
    assert "Rows sum to 1" in result.findings[0].message


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_every_edit_of_real_answers_can_be_made_and_undone():
    """A generator that raised would silently end the search, in a process that tells nobody."""
    answers = tomllib.loads((ROOT / "benchmarks/answers/long_tail.toml").read_text(encoding="utf-8"))["answer"]
    known = Knowledge(
        {"__builtins__": vars(builtins), "softmax": lambda x, axis=-1: x}, {}, ["w1", "w2"], [1e4], ["softmax"]
    )
    kinds = set()
    for answer in answers[::3]:
        for _, statement in Program([answer["code"]]).statements:
            module = ast.parse(statement.source)
            before, code = ast.dump(module), Code(module, known)
            for generate in (branches, *LIKELY, *LESS_LIKELY):
                for edit in itertools.islice(generate(code), 20):
                    kinds.add(edit.kind)
                    assert edit.at.node.lineno and quote(edit.at.node)
                    with edit.applied(), contextlib.suppress(SyntaxError, ValueError):
                        compile(module, "<edited>", "exec")
            assert ast.dump(module) == before
    assert len(kinds) > 35
    assert {f"edit.{kind.id}.title" for kind in kinds} <= set(kit_texts("en"))
