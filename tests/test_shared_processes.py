"""One notebook's runs may share a process. That changes no result, and no classmate ever comes into it."""

import contextlib
import math
from dataclasses import replace

import pytest
from classes import struggling
from courses import FIRST, NO_KEEPDIMS, right_answers
from grades import grading
from sandboxed import LIMITS, outcome

from autograder.engine.assess import Assessment
from autograder.engine.execute import processes
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.subprocesses import SubprocessExecutor
from autograder.engine.notebook.program import Program
from autograder.gradebook.repeats import WithoutRepeats

RIGHT = right_answers()


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    monkeypatch.setattr(processes, "_SHARED_SECONDS", 60)


@pytest.fixture(scope="module")
def bundle(pristine):
    return grading(pristine.root, FIRST)[0]


def recording(kind):
    class Recording(kind):
        """Keeps the tasks of each process."""

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.processes, self._tasks = [], []

        def reply_to(self, task):
            self._task = task
            return super().reply_to(task)

        def _exchange(self, request, stays):
            self._tasks.append(self._task)
            return super()._exchange(request, stays)

        def _end_child(self):
            self.processes.append(self._tasks)
            self._tasks = []
            super()._end_child()

    return Recording


@pytest.fixture(scope="module", params=[ForkExecutor, SubprocessExecutor])
def executor(request, bundle):
    with recording(request.param)(bundle.rules.limits) as executor:
        yield executor


def assess(bundle, executor, **answers):
    return Assessment(bundle, Program(list((RIGHT | answers).values())), executor).all()


def failed(results):
    return [name for name, result in results.items() if result.status != "passed"]


def with_line(name, line):
    """The right answer, with a line before it that only its slice needs."""
    wrapper = f"def {name}(*args, **options):\n    {line}\n    return plain_{name}(*args, **options)"
    return f"{RIGHT[name]}\nplain_{name} = {name}\n{wrapper}"


def test_a_notebook_has_one_process_for_its_marks_and_one_for_each_diagnosis(bundle, executor):
    executor.processes.clear()
    assess(bundle, executor)
    assess(bundle, executor, softmax=NO_KEEPDIMS)
    first, second, diagnosis = executor.processes
    assert [task.code.name for task in first] == [task.code.name for task in second] == list(RIGHT)
    assert not any(task.explain for task in first + second)
    assert diagnosis[0].explain and [type(task).__name__ for task in diagnosis] == ["RunCases", "Investigate"]


def test_sharing_changes_no_result(bundle, monkeypatch):
    students = struggling(list(RIGHT), 8)
    with recording(ForkExecutor)(bundle.rules.limits) as executor:
        shared, few = [assess(bundle, executor, **answers) for answers in students], len(executor.processes)
        monkeypatch.setattr(executor, "sharing", contextlib.nullcontext)
        assert [assess(bundle, executor, **answers) for answers in students] == shared
    assert len(executor.processes) - few > 2 * few


@pytest.mark.parametrize(
    "line",
    [
        "np.exp = np.log",
        "setattr(np, 'exp', np.log)",
        "vars(np)['exp'] = np.log",
        "np.set_printoptions(precision=1)",
        "np.seterr(all='warn')",
        "import sys",
        "np.save('mask.npy', np.ones(2))",
        "np.ndarray(3)",
        "np.divide(np.ones(2), 2, where=False)",
    ],
)
def test_code_that_can_change_or_see_its_process_runs_alone(bundle, line):
    with recording(ForkExecutor)(bundle.rules.limits) as executor:
        assert failed(assess(bundle, executor, causal_mask=with_line("causal_mask", line))) == []
    assert [[task.code.name for task in tasks] for tasks in executor.processes[:2]] == [["softmax"], ["causal_mask"]]


def test_the_random_numbers_start_afresh_for_each_task(bundle):
    line = "assert np.random.get_state()[1][0] in (0, {0}); np.random.seed({0})"
    with recording(ForkExecutor)(bundle.rules.limits) as executor:
        answers = {name: with_line(name, line.format(seed)) for name, seed in (("causal_mask", 7), ("project_qkv", 8))}
        results = assess(bundle, executor, **answers)
    assert results["project_qkv"].status == "passed"
    assert [task.code.name for task in executor.processes[0]][:4] == list(RIGHT)[:4]


@pytest.fixture
def unchecked(monkeypatch):
    """As if the code had found a way past the look at its source."""
    monkeypatch.setattr("autograder.engine.execute.protocol.is_self_contained", lambda code: not code.is_whole)


@pytest.mark.parametrize("then", ["os._exit(0)", "os.write(out, b'noise')", "time.sleep(999)"])
def test_a_spoilt_process_costs_the_next_exercise_nothing(bundle, executor, unchecked, then):
    forger = (
        "import os, sys, time\ndef softmax(x, axis=-1):\n    frame = sys._getframe()\n"
        "    while 'host' not in frame.f_locals: frame = frame.f_back\n"
        "    out = frame.f_locals['host'].descriptor\n"
        f"    os.write(out, b'{{\"reply\": {{}}}}\\n')\n    time.sleep(0.05)\n    {then}\n    os._exit(0)"
    )
    own = bundle.with_rules(points=dict.fromkeys(["softmax", "causal_mask"], 1))
    with type(executor)(replace(own.rules.limits, seconds=0.5)) as quick:
        quick._seconds = 3  # without fork, the limit by the clock
        assert failed(assess(own, quick, softmax=forger)) == ["softmax"]


def test_a_reply_from_a_spoilt_process_never_serves_a_classmate(unchecked):
    spoil, look = "def answer():\n    np.pi = 3", "def answer():\n    return np.pi"
    with WithoutRepeats(ForkExecutor(LIMITS)) as executor:
        with executor.sharing():
            assert [outcome(executor, code).value for code in (spoil, look)] == [None, 3]
        with executor.sharing():
            assert outcome(executor, look).value == math.pi
