"""The three executors keep one contract."""

import os
import random
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from notebooks import ROOT
from sandboxed import LIMITS, function, outcome

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.assess import Assessment
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.in_process import InProcessExecutor
from autograder.engine.execute.protocol import Code, Stopped
from autograder.engine.execute.subprocesses import SubprocessExecutor
from autograder.engine.execute.tasks import Inputs, RunCases
from autograder.engine.notebook.program import Program


@pytest.fixture(scope="module", params=[ForkExecutor, SubprocessExecutor, InProcessExecutor])
def executor(request):
    with request.param(replace(LIMITS, seconds=1)) as executor:
        yield executor


def test_values_come_back_as_data(executor):
    value = outcome(executor, function("return np.eye(2), {1: 'a', (2, 3): [None]}, object()")).value
    assert (value[0].tolist(), value[1], value[2].type_name) == ([[1, 0], [0, 1]], {1: "a", (2, 3): [None]}, "object")


@pytest.mark.parametrize(
    ("body", "kind"), [("1 / 0", "ZeroDivisionError"), ("exit()", "SystemExit"), ("input()", "EOFError")]
)
def test_an_error_has_its_line(executor, body, kind):
    error = outcome(executor, "", function(body)).error
    assert (error.type, error.place) == (kind, (1, 3))


def test_endless_recursion_is_placed_at_the_call(executor):
    error = outcome(executor, function("np.ones(2).mean()\nreturn answer()")).error
    assert (error.type, error.place) == ("RecursionError", (0, 4))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("while True:\n    try:\n        while True: pass\n    except: pass", "time"),
        ("import itertools\nreturn sum(1 for _ in itertools.count())", "time"),
        ("from itertools import count\nreturn min(map(abs, count()))", "time"),
        ("return list(filter(lambda i: False, range(10**15)))", "time"),
        ("while True: print('x' * 1000)", "output"),
        ("return np.zeros(10**6)", "result"),
        ("return np.ones(10**15)", "memory"),
    ],
)
def test_a_runaway_is_stopped_and_the_next_answer_runs(executor, body, reason):
    with pytest.raises(Stopped) as stopped:
        outcome(executor, function(body))
    assert stopped.value.reason == reason
    assert outcome(executor, function("return 1")).value == 1


def test_in_a_browser_calls_that_return_get_three_times_the_limit():
    source = function("end = time.process_time() + 0.1\nwhile time.process_time() < end: pass")
    code = Code("answer", Program([source]).slice(["answer"]), [], [], ["answer"])
    executor = InProcessExecutor(replace(LIMITS, seconds=0.3))

    def call(times):
        return executor.run(RunCases(code, [Inputs([{"args": [], "kwargs": {}}] * times)], []))[0]

    assert [item.error for item in call(5)] == [None] * 5
    with pytest.raises(Stopped):
        call(10)


def test_a_scratch_line_that_hangs_is_left_out(executor):
    assert outcome(executor, "T = [1]\nwhile True: T[0] = 1", "def answer(): return T").value == [1]


def test_another_library_is_named(executor):
    assert outcome(executor, "import torch\ndef answer(): return torch.ones(1).numpy()").library == "torch"


def test_random_numbers_repeat_and_the_callers_state_stays(executor, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = random.getstate(), np.random.get_state()[1].tolist(), np.geterr(), sys.meta_path[:]
    body = (
        "import random\nprint(1)\nopen('file', 'w')\nnp.seterr(all='raise')\nreturn random.random(), np.random.rand()"
    )
    assert outcome(executor, function(body)).value == (random.Random(0).random(), np.random.RandomState(0).rand())
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), np.geterr(), sys.meta_path)
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [])


def test_the_callers_settings_and_own_modules_stay(executor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("notes")
    module.__file__, module.SEEN = str(tmp_path / "notes.py"), []
    monkeypatch.setitem(sys.modules, "notes", module)
    before = np.get_printoptions(), sys.getrecursionlimit(), dict(os.environ)
    source = """import os, sys, notes
def answer():
    np.set_printoptions(precision=2)
    sys.setrecursionlimit(10**6)
    os.environ["PLANTED"] = "1"
    notes.SEEN.append(1)
    return notes.SEEN"""
    code = Code("answer", Program([source]).slice(["answer"]), [], [], ["answer"], {"notes.py": b"SEEN = [0]"})
    assert executor.run(RunCases(code, [Inputs([{"args": [], "kwargs": {}}])], []))[0][0].value == [0, 1]
    assert before == (np.get_printoptions(), sys.getrecursionlimit(), dict(os.environ))
    assert (sys.modules["notes"], module.SEEN) == (module, [])


def test_a_notebook_gets_the_same_verdicts_and_causes(executor):
    loop = "def attention_scores(q, k):\n    i = 0\n    while i < 3:\n        i += 1\n    return q @ k.T / i"
    answers = right_answers() | {"softmax": NO_KEEPDIMS, "attention_scores": loop}
    bundle, program = load_bundle(Course(ROOT), FIRST, hidden=False), Program(list(answers.values()))
    with type(executor)(bundle.rules.limits) as own:  # the search needs more than the fixture's one second
        results = Assessment(bundle, program, own).all()
    assert [name for name, result in results.items() if result.findings] == ["softmax", "attention_scores"]
    with ForkExecutor(bundle.rules.limits) as usual:
        assert results == Assessment(bundle, program, usual).all()
