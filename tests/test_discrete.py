"""Text, and lists and dicts of integers: judged exactly, in any container, and explained in their own words."""

import json
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.engine.diagnose.behaviour import are_equal, fingerprints
from autograder.engine.diagnose.picture import picture_of
from autograder.engine.diagnose.symptoms import describe_symptom
from autograder.engine.execute.outcome import Outcome
from autograder.engine.judge import Trial
from autograder.engine.model.exercise import CompiledCase, CompiledExercise, CompiledGroup
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import decode, encode
from autograder.engine.words import Words

LENIENT = Tolerance(0.5, 0.5)
Pair = namedtuple("Pair", "left right")


def sent(value):
    return decode(json.loads(json.dumps(encode(value))))


def trial_of(expected, got, send=sent):
    case = CompiledCase(0, [{"args": encode([["a`b"], 2]), "kwargs": {}}], {"kind": "equal"}, encode(expected))
    exercise = CompiledExercise("f", ["pieces", "n"], "f(pieces, n)", [CompiledGroup("label.random", 1, True)], [case])
    return Trial.of(exercise, [[Outcome(send(got))]], LENIENT)


def test_bytes_cross_the_wire_as_values_and_as_keys():
    value = {(b"a", b"\xff\0"): [b"", b"\0"], 3: b"x"}
    assert sent(value) == value


ALIKE = [
    (b"a\xff", [bytearray(b"a\xff"), np.bytes_(b"a\xff"), [97, 255]]),
    ("ab", [np.str_("ab")]),
    ([1, 2], [(1, 2), b"\1\2", range(1, 3), deque([1, 2]), np.array([1, 2], np.uint8), [1.0, np.int64(2)]]),
    ([], [(), b"", np.array([]), np.empty((0, 2))]),
    ([(1, 2), (3, 4)], [[[1, 2], [3, 4]], np.array([[1, 2], [3, 4]]), {Pair(1, 2): 0, (3, 4): 1}.keys()]),
    ({(1, 2): 2, (2, 1): 1}, [Counter([(2, 1), (1, 2), (1, 2)]), OrderedDict({(np.int64(2), 1): 1.0, Pair(1, 2): 2})]),
    ({}, [Counter(), defaultdict(int)]),
]
UNLIKE = [
    (b"ab", ["ab", b"ac", b"ab\0", [97, 354], None]),
    ("ab", [b"ab", ["a", "b"], [97, 98], "ab ", "a\ud800"]),
    ([50000, 2], [[50001, 2], [50000.5, 2], [2, 50000], [[50000, 2]], {50000, 2}, ["50000", "2"], [np.nan, 2]]),
    ([], [None, "", {}, 0, [0], [[]]]),
    ([(1, 2)], [[1, 2], [(2, 1)], {(1, 2): 256}, [(1, 2, 256)]]),
    ({(1, 2): 2}, [{(1, 2): 2, (2, 1): 0}, {b"\1\2": 2}, {"(1, 2)": 2}, [((1, 2), 2)], {(1, 2): [2]}]),
]


@pytest.mark.parametrize("send", [sent, lambda value: value], ids=["as graded", "in repair search"])
def test_only_the_container_is_free(send):
    for table, passes in ((ALIKE, True), (UNLIKE, False)):
        for expected, answers in table:
            for got in answers:
                assert trial_of(expected, got, send).passed == passes, (expected, got)


@pytest.mark.parametrize(
    ("expected", "got", "title"),
    [
        ([5, 256, 7], [5, 97, 110, 7], "`result[1]` is `97`, and should be `256`"),
        ([5, 6], [[5], [6]], "`result[0]` is `[5]`, and should be `5`"),
        ([5, 6, 7], [5, 6], "`result` ends too early: `7` should come next"),
        ([], [(1, 2)], "`result` goes on with `(1, 2)` where it should end"),
        ([5, 6], [6, 5], "`result` has the right items in the wrong order"),
        ([(1, 2), (3, 4)], [(1, 2), (3, 5)], "`result[1]` is `(3, 5)`, and should be `(3, 4)`"),
        ({(1, 2): 3}, {}, "`result` lacks the key `(1, 2)`"),
        ({}, {(1, 2): 0}, "`result` has the key `(1, 2)`, which should not be there"),
        (
            {(1, 2): 3},
            {"1,2": 3},
            "`result` lacks the key `(1, 2)`, and has the key `'1,2'`, which should not be there",
        ),
        ({(1, 2): 3}, {(1, 2): 2}, "`result[(1, 2)]` is `2`, and should be `3`"),
        (b"a\xff", b"a", "`result` is `b'a'`, and should be `b'a\\xff'`"),
        ("x" * 99 + "a", "x" * 99 + "`", "`result` is `…'xxxxxx\\x60'`, and should be `…'xxxxxxa'`"),
        (([1, 2], 0.5), ([1], 0.5), "`result[0]` ends too early: `2` should come next"),
    ],
)
def test_a_difference_is_put_in_words_that_fit(expected, got, title):
    message = describe_symptom(trial_of(expected, got)).message
    assert message.text(Words()) == title
    for language in ("en", "ja"):
        assert "`f(pieces=['a\\x60b'], n=2)`" in message.explanation().text(Words(language))


def cells(expected, got):
    tables = picture_of(trial_of(expected, got), LENIENT).tables
    return [[[("✗" if mark else "") + text for text, _, mark in row] for row in table["rows"]] for table in tables]


def test_the_picture_marks_where_two_results_part():
    assert cells([5, 256, 7], [5, 97, 110, 7]) == [[["5", "✗97", "110", "7"]], [["5", "256", "7"]]]
    assert cells([(1, 2), (3, 4)], [(1, 2)]) == [[["(1, 2)"], ["✗–"]], [["(1, 2)"], ["(3, 4)"]]]
    assert cells({1: 2, 3: 4}, {1: 2}) == [[["3", "✗–"], ["1", "2"]], [["3", "4"], ["1", "2"]]]
    assert "✗-1" in cells(list(range(99)), [*range(50), -1, *range(51, 99)])[0][0]


IDS = st.integers(0, 2)
RESULTS = st.one_of(
    st.lists(IDS, max_size=3),
    st.lists(st.tuples(IDS, IDS), min_size=1, max_size=2),
    st.dictionaries(st.tuples(IDS, IDS), IDS, max_size=2),
    st.text("a`\n", max_size=2),
)


@given(RESULTS, RESULTS, RESULTS)
def test_any_two_results_are_judged_by_equality_explained_and_told_apart(expected, got, other):
    trial, second = trial_of(expected, got), trial_of(expected, other)
    assert trial.passed == (got == expected)
    if trial.verdicts[0].fault in ("shape", "values"):
        assert describe_symptom(trial).message.text(Words()).startswith("`result")
        assert "✗" in str(cells(expected, got)[0])
        assert are_equal(*fingerprints(trial), *fingerprints(second)) == (got == other)
