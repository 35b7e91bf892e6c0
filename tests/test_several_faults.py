"""Every fault of an answer is named, each on its own lines, and nothing false is said."""

import random
import re
from collections import Counter
from dataclasses import asdict
from textwrap import dedent

import pytest
from diagnosis import by_rule, follow_the_advice, judge_all
from labelled import ANSWERS, assess_each, read_answers
from test_diagnosis import HOMES, assess, bundle_of  # noqa: F401

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.model.result import Finding
from autograder.engine.words import Words, kit_languages, kit_texts
from autograder.student.views import result_html, result_text

THREE = """
    def attention(q, k, v, mask=None):
        s = q @ k.T / np.sqrt(q.shape[-1])
        if mask is not None:
            s = s + mask
        w = softmax(s)
        return w @ v
"""
UNKNOWN = """
    def layer_norm(x, gamma, beta, eps=1e-6):
        centred = x - x.mean(-1, keepdims=True)
        spread = np.sqrt(x.var(-1, keepdims=True) + eps)
        unit = centred / spread
        odd = np.sin(unit * 3) ** 3
        return np.cos(odd) * gamma + beta
"""

# Each answer with its findings in order: the id without the exercise, and the lines.
NAMED = {
    "form, axes and a convention": (
        THREE,
        [("edit.return-missing", [6]), ("all-axes-reversed", [2]), ("mask-added", [4])],
    ),
    "an argument, one rank and overflow": (
        """
        def softmax(x, axis=-1):
            rows, columns = x.shape
            e = np.exp(x)
            return e / e.sum(1).reshape(rows, 1)
        """,
        [("slip.ignored-argument", [1]), ("slip.one-rank", [2, 4]), ("slip.overflow", [3])],
    ),
    "a known mistake behind a crash on every input": (
        """
        def merge_heads(x):
            b, h, t, d = x.shape
            return x.contiguous().reshape(b, t, h * d)
        """,
        [("crash.torch-method", [3]), ("reshape-alone", [2, 3]), ("slip.one-rank", [2, 3])],
    ),
    "weights on the left": (
        """
        def gpt_feed_forward(x, params):
            hidden = (params["w1"] @ x.T).T + params["b1"]
            return gelu(hidden) @ params["w2"] + params["b2"]
        """,
        [("edit.weights-on-the-left", [2])],
    ),
    "rounding, and a change in place": (
        """
        def next_token_probs(logits, temperature=1.0):
            logits /= temperature
            return np.round(softmax(logits), 2)
        """,
        [("edit.rounding", [3]), ("slip.in-place", [2])],
    ),
    "half precision": (
        "def attention_scores(q, k):\n    return (q.astype(np.float16) @ k.swapaxes(-1, -2)) / np.sqrt(q.shape[-1])",
        [("edit.half-precision", [2])],
    ),
    "a change in place that a crash hides": (
        """
        def softmax(x, axis=-1):
            top = x.max(dim=axis, keepdims=True)
            x -= top
            return np.exp(x) / np.exp(x).sum(axis, keepdims=True)
        """,
        [("edit.keyword", [2]), ("slip.in-place", [3])],
    ),
    "sublayers that are missing": (
        """
        def encoder_layer(x, params, n_heads, mask=None):
            out, weights = multi_head_attention(x, x, params["attn"], n_heads, mask)
            return np.sin(out), weights
        """,
        [("slip.unfinished", [1])],
    ),
    "placeholders, not a mistake in a step that is not there": (
        """
        def attention_backward(grad_output, q, k, v, mask=None):
            weights = attention(q, k, v, mask)[1]
            grad_q = np.zeros_like(q)  # TODO
            grad_k = np.zeros_like(k)
            return grad_q, grad_k, weights.swapaxes(-1, -2) @ grad_output
        """,
        [("slip.placeholder", [3, 4])],
    ),
    "an upper limit, not a number that is too small": (
        """
        def feed_forward(x, params):
            hidden = np.clip(x @ params["w1"] + params["b1"], 0, 2)
            return hidden @ params["w2"] + params["b2"]
        """,
        [("edit.limit", [2])],
    ),
    "an array that is never filled": (
        """
        def causal_mask(n):
            m = np.empty((n, n), dtype=bool)
            for i in range(n):
                m[i, : i + 1] = True
            return m
        """,
        [("edit.never-filled", [2])],
    ),
    "an additive mask, not a missing exp": (
        "def causal_mask(n):\n    return (1 - np.tri(n)) * -1e10",
        [("edit.additive-mask", [2])],
    ),
    "a flag that is never used is not used as the mask": (
        """
        def self_attention(x, w_q, w_k, w_v, causal=False):
            q, k, v = project_qkv(x, w_q, w_k, w_v)
            w = softmax(q @ k.T / np.sqrt(q.shape[1]))
            return w @ v, w
        """,
        [("causal-ignored", [2, 3]), ("slip.one-rank", [3])],
    ),
}


@pytest.mark.parametrize(("code", "expected"), NAMED.values(), ids=NAMED)
def test_every_fault_is_named_on_its_lines(assess, code, expected):  # noqa: F811
    findings = assess(code).findings
    assert [(finding.id.partition(".")[2], finding.lines) for finding in findings] == expected
    assert {finding.kind for finding in findings} == {"cause"}


# The notebook's cells, words that must be said, and words that must not.
NOT_FALSE = {
    "a test that raises has no wrong side": (
        ["def causal_mask(n):\n    if DEBUG:\n        print(n)\n    return np.tri(n, dtype=bool)"],
        "`DEBUG`",
        "one side",
    ),
    "a condition that has nothing to do with a mask": (
        [
            "def gelu(x):\n    y = x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2\n"
            "    return x if x is not None else y"
        ],
        "picks the wrong case",
        "In a mask",
    ),
    "a helper that a later cell overwrites": (
        [
            "def scale(q):\n    return np.sqrt(q.shape[-1])",
            "scale = 2.0",
            "def attention_scores(q, k):\n    return q @ k.swapaxes(-1, -2) / scale(q)",
        ],
        "replaces your function `scale`",
        "wrong size",
    ),
    "NumPy's own transpose of a matrix": (
        ["def attention_scores(q, k):\n    return q @ k.transpose(1, 0) / np.sqrt(q.shape[-1])"],
        "line 2",
        "PyTorch",
    ),
    "an index past the end is not the wrong size": (
        [
            """
            def top_k_filter(probs, k):
                least = np.sort(probs, axis=-1)[..., -k, None]
                kept = np.where(probs >= least, probs, 0.0)
                return kept / kept.sum(axis=-1, keepdims=True)
            """
        ],
        "larger than",
        "wrong size",
    ),
    "a missing step is marked with the note that stands for it": (
        [
            """
            def adam_step(param, grad, m, v, step, lr, beta1=0.9, beta2=0.98, eps=1e-9):
                m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * grad**2
                # TODO bias correction
                update = m / (np.sqrt(v) + eps)
                return param - lr * update, m, v
            """
        ],
        "lines 3",
        "line 5:",
    ),
    "a fault in integers, which are not followed": (
        [
            """
            def causal_mask(n):
                mask = np.zeros((n, n), dtype=bool)
                for t in range(n):
                    mask[t, t + 1 :] = True
                return mask
            """
        ],
        "in one of the marked lines",
        "line 5:",
    ),
    "an undefined fill": (
        [THREE.replace("s + mask", "np.where(mask, s, NEG)").replace("w @ v", "w @ v, w")],
        "`NEG` is not defined",
        "`mask` is what",
    ),
    "an undefined fill, whatever could stand there": (
        ["def additive_mask(mask):\n    return np.where(mask, 0.0, NEG)"],
        "`NEG` is not defined",
        "same number",
    ),
    "an argument that is handed back": (["def merge_heads(x):\n    return x"], "unfinished", "reshape"),
    "a float that no division made": (
        ["def warmup_lr(step, d_model=512, warmup_steps=4000):\n    return np.min(step**-0.5, step * d_model * 0.1)"],
        "line 2",
        "//",
    ),
    "a list that is ragged": (
        [
            """
            def clip_gradients(grads, max_norm):
                flat = []
                for g in grads.values():
                    flat.extend(g)
                norm = np.linalg.norm(np.array(flat))
                return {n: g * min(1, max_norm / (norm + 1e-12)) for n, g in grads.items()}
            """
        ],
        "line 5",
        "Indentation",
    ),
    "the lesson's formula for one sentence": (
        [
            "def linear_backward(grad_output, x, w):\n"
            "    return grad_output @ w.T, x.T @ grad_output, grad_output.sum(0)"
        ],
        "summed over every batch axis",
        "unpack",
    ),
    "a softmax for each block": (
        [
            """
            def blockwise_attention(q, k, v, block_size):
                outputs = []
                for start in range(0, k.shape[-2], block_size):
                    cut = slice(start, start + block_size)
                    outputs.append(attention(q, k[..., cut, :], v[..., cut, :])[0])
                return np.mean(outputs, axis=0)
            """
        ],
        "softmax of its own",
        "wrong entries",
    ),
}


@pytest.mark.parametrize(("cells", "said", "unsaid"), NOT_FALSE.values(), ids=NOT_FALSE)
def test_nothing_is_said_of_code_that_is_not_there(assess, cells, said, unsaid):  # noqa: F811
    messages = " ".join(finding.message for finding in assess(*cells).findings)
    assert said in messages and unsaid not in messages


@pytest.mark.parametrize(
    ("file", "id", "unsaid"),
    [
        ("homework_more", "q-028", "new value"),  # the step is superfluous, and its name innocent
        ("homework_twelve", "x-047", "wrong order"),  # the edit makes nearly every case crash
        ("tuning", "blockwise_attention-t04", "should read"),  # the edit leaves one block
    ],
)
def test_an_edit_that_only_seems_to_help_is_not_named(file, id, unsaid):
    ((_, result, _),) = assess_each([answer for answer in read_answers(ANSWERS / f"{file}.toml") if answer["id"] == id])
    assert result.findings and not any(unsaid in finding.message for finding in result.findings)


def test_without_a_cause_the_span_and_the_shapes_are_shown(assess):  # noqa: F811
    result = assess(UNKNOWN)
    (finding,) = result.findings
    assert (finding.kind, finding.lines) == ("symptom", [5, 6])
    assert "right up to `unit` on line 4" in finding.message
    assert [line for line, _ in finding.shapes] == [2, 3, 4, 5]
    assert re.search(r"▶5 \| odd = .* # odd: \(\d", result_text("layer_norm", result, Words()))
    assert "odd: (" in result_html("layer_norm", result, [], Words())


def test_the_first_finding_is_in_full_and_each_marks_its_own_lines(assess):  # noqa: F811
    page = result_html("attention", assess(THREE), [], Words())
    assert (page.count('<div class="ak-finding">'), page.count('<details class="ak-finding">')) == (1, 2)
    marked = re.findall(r'ak-marked" data-n="(\d)">.*?ak-badge">(\d)', page)
    assert marked == [("2", "2"), ("4", "3"), ("6", "1")]


def test_a_hint_is_given_once_and_the_lines_stay(assess):  # noqa: F811
    findings = assess(THREE, reveal="hint").findings
    assert [(finding.line, bool(finding.explanation)) for finding in findings] == [(6, True), (2, False), (4, False)]


def test_the_picture_tells_close_values_apart(assess):  # noqa: F811
    code = "def attention_scores(q, k):\n    return q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]) * 1.0003"
    yours, expected = ([cell for row in table["rows"] for cell in row] for table in assess(code).picture.tables[:2])
    first = next(index for index, (_, _, is_wrong) in enumerate(yours) if is_wrong)
    assert yours[first][0] != expected[first][0]


@pytest.mark.parametrize("language", kit_languages())
def test_no_cause_prints_the_fix(language):
    texts = kit_texts(language)
    said = [texts[f"edit.{kind.id}.{part}"] for kind in Kind for part in ("title", "explanation")]
    assert not [text for text in said if "{new}" in text or "{fixed}" in text]


def test_results_repeat(assess):  # noqa: F811
    assert asdict(assess(THREE)) == asdict(assess(THREE))


def test_batch_axes_are_found_from_the_reference_alone():
    practice = {name: bundle_of(HOMES[name]).practice[name] for name in ("attention", "linear_backward", "causal_mask")}
    assert practice["attention"].batching.item_axes == {"q": 2, "k": 2, "v": 2, "mask": 2}
    assert practice["linear_backward"].batching.joins == {"0": "stack", "1": "sum", "2": "sum"}
    assert practice["causal_mask"].batching is None


def test_the_rule_gives_a_finding_one_fault_and_no_credit_without_a_line():
    answer = {"verdict": "wrong", "fault": [{"kind": "formula", "lines": [2]}, {"kind": "axes", "lines": [2]}]}
    assert by_rule(answer, [Finding("cause", "f.edit.sign", 2)]) in [({0}, set()), ({1}, set())]
    assert by_rule(answer, [Finding("cause", "f.edit.sign", 2), Finding("cause", "f.slip.one-rank", 5)]) == (
        {0, 1},
        set(),
    )
    assert by_rule(answer, [Finding("cause", "f.edit.sign", None)]) == (set(), {0})
    assert by_rule(answer, [Finding("cause", "f.slip.in-place", 2), Finding("symptom", "f.symptom.more", 4)]) == (
        set(),
        {0, 1},
    )


def test_a_review_counts_only_for_the_findings_that_it_saw():
    answer = {"id": "a", "exercise": "causal_mask", "verdict": "wrong", "lines": [2]}
    answer["code"] = dedent(NAMED["an additive mask, not a missing exp"][0])
    for seen, false in (("causal_mask.edit.additive-mask 2", {0}), ("causal_mask.other 2", set())):
        (judged,) = judge_all([answer], {"a": {"findings": [seen], "named": [], "false": [1]}})
        assert judged.false == false


def test_a_seeded_sample_holds_the_figures():
    wrong = [answer for answer in read_answers(ANSWERS / "homework_tuning.toml") if answer["verdict"] == "wrong"]
    judged = judge_all(random.Random(0).sample(wrong, 40), {})
    counts = Counter(measure for item in judged for measure in item.measures)
    assert counts["caught"] == 40
    assert counts["all named"] >= 34
    assert counts["cause or span"] >= 39
    assert counts["false"] <= 3
    followed = list(follow_the_advice(judged[::4]))
    assert len(followed) > 10
    assert [which for _, which, harm in followed if harm] == []


@pytest.mark.parametrize(
    ("id", "untrue"),
    [
        ("h-003", "the last axis is always used"),
        ("h-012", "not booleans"),
        ("h-030", "lines 2–3: the mask"),
        ("h-052", "for it in `x.shape`, `np.swapaxes"),
        ("h-054", "is a tuple"),
        ("h-056", "has 2 axes"),
        ("h-059", "`length`"),
        ("h-066", "do not fit together"),
        ("h-135", "(dxk + dxv, g)"),
        ("q-014", "`1` is a fixed number"),
        ("q-036", "probs[np.arange"),
        ("q-058", "another result"),
        ("q-072", "no longer accepts"),
        ("q-081", "right in itself"),
        ("q-085", "hidden.T"),
        ("v-011", "code points"),
        ("v-011", "off by one"),
        ("v-012", "wrong operator"),
        ("v-017", "lies in one of the marked"),
        ("v-065", "lines 3, 9–10"),
        ("v-081", "does not depend on `end_id`"),
        ("u-095", "wrong size"),
        ("u-116", "has 4 axes"),
        ("x-007", "off by one"),
        ("x-010", "lines 2, 4"),
        ("x-011", "every practice case"),
        ("x-014", "len(ids) + 1"),
        ("x-016", "Right on the practice inputs"),
        ("x-021", "is right, so"),
        ("x-042", "wrong size"),
        ("x-042", "not the stub's"),
        ("x-047", "does not depend on"),
        ("y-032", "has no effect"),
        ("y-032", "gets a new value"),
        ("y-073", "lines 2, 4"),
        ("y-084", "w_h @ (dh"),
        ("z-028", "plain Adam"),
        ("z-030", "len(ids)"),
        ("z-031", "lines 2, 4"),
    ],
)
def test_an_edit_or_another_fault_puts_no_untrue_words_into_a_finding(assess, id, untrue):  # noqa: F811
    sets = {"h": "reviewed", "q": "more", "v": "more", "u": "twelve", "x": "twelve", "y": "public", "z": "public"}
    file = ANSWERS / f"homework_{sets[id[0]]}.toml"
    code = next(answer["code"] for answer in read_answers(file) if answer["id"] == id)
    findings = assess(code).findings
    assert findings and untrue not in " ".join(finding.message for finding in findings)
