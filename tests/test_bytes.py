"""Bytes as an argument or a result."""

import json

import numpy as np
import pytest

from autograder.engine.diagnose.symptoms import describe_symptom
from autograder.engine.execute.outcome import Outcome
from autograder.engine.judge import Trial
from autograder.engine.model.exercise import CompiledCase, CompiledExercise, CompiledGroup
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import decode, encode


def sent(value):
    return decode(json.loads(json.dumps(encode(value))))


def trial_of(expected, got):
    case = CompiledCase(0, [{"args": [], "kwargs": {}}], {"kind": "equal"}, encode(expected))
    exercise = CompiledExercise("join", [], "join()", [CompiledGroup("label.random", 1, True)], [case])
    return Trial.of(exercise, [[Outcome(sent(got))]], Tolerance(0, 0))


def test_bytes_cross_the_wire_as_values_and_as_keys():
    value = {(b"a", b"\xff\0"): [b"", b"\0"], 3: b"x"}
    assert sent(value) == value


@pytest.mark.parametrize("got", [b"a\xff", bytearray(b"a\xff"), np.bytes_(b"a\xff")])
def test_any_kind_of_bytes_passes(got):
    assert trial_of(b"a\xff", got).passed


@pytest.mark.parametrize(("expected", "got"), [(b"ab", "ab"), ("ab", b"ab"), (b"ab", b"ac"), (b"ab", b"ab\0")])
def test_other_bytes_and_text_do_not(expected, got):
    assert not trial_of(expected, got).passed


def test_wrong_bytes_are_shown_as_bytes():
    facts = describe_symptom(trial_of(b"a\xff", b"a")).message.facts
    assert (facts["got"], facts["wanted"]) == ("b'a'", "b'a\\xff'")
