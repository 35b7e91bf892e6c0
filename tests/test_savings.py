"""What makes the kit quick changes no result. The times themselves are in `benchmarks/speed.py`."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest
from classes import struggling
from courses import FIRST, NO_KEEPDIMS, right_answers
from fault_table import add, edited
from grades import files_of, grading
from hypothesis import given
from hypothesis import strategies as st
from notebooks import ROOT
from sandboxed import LIMITS, function, outcome

from autograder.build import cache, compilers, precompiled
from autograder.course.folder import Course
from autograder.engine import attempts, judge
from autograder.engine.execute.protocol import Executor, Stopped
from autograder.engine.execute.subprocesses import SubprocessExecutor
from autograder.engine.model.rules import Tolerance
from autograder.gradebook.repeats import WithoutRepeats
from autograder.grading.grade import grade
from autograder.reports.highlight import highlighted


class Counting(Executor):
    def __init__(self, executor):
        self.executor, self.tasks = executor, []

    def reply_to(self, task):
        self.tasks.append(task)
        return self.executor.reply_to(task)

    @property
    def whole_runs(self):
        return sum(task.code.slice.is_whole for task in self.tasks if hasattr(task, "code"))


@pytest.fixture
def counted(pristine):
    bundle, executor = grading(pristine.root, FIRST)
    return bundle, Counting(executor)


def test_the_precompiled_cases_are_up_to_date():
    course = Course(ROOT)
    stale = [name for name in course.lessons if not precompiled.has(name, cache.sources_key(course, name))]
    assert not stale, "Run `attnkit release` in the repository, and commit autograder/build/precompiled/."


def test_they_are_what_the_compiler_makes(tmp_path):
    def without_decimals(content):  # their last digits depend on the processor
        exercises = json.loads(content.partition(b"\n")[2])["exercises"]
        return {
            name: (len(item["cases"]), item["effects"], [known["mistakes"] for known in item["behaviours"]])
            for name, item in exercises.items()
        }

    with compilers.in_the_background(ROOT, [(FIRST, None, str(tmp_path / "fresh"))]) as wait_for:
        wait_for(FIRST)
    assert without_decimals((tmp_path / "fresh").read_bytes()) == without_decimals(precompiled.read(FIRST))


def test_only_a_changed_assignment_is_compiled_on_a_new_machine(course, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_public_cache", lambda: tmp_path)
    monkeypatch.setattr(cache, "in_the_background", lambda root, jobs: [job[0] for job in jobs])
    changed = course.root / "solutions/09_tokenizer/exercises/count_pairs.py"
    changed.write_text(changed.read_text() + "# edited\n")
    assert cache.compiling(Course(course.root), [FIRST, "08_gpt", "09_tokenizer"], hidden=False) == ["09_tokenizer"]


def test_a_declaration_may_print(course):
    declaration = course.root / "solutions/00_numpy/exercises"
    path = min(declaration.glob("[!_]*.py"))
    path.write_text(path.read_text() + "print('looking\\n' * 100_000)\n")
    assert "Released" in course.attnkit("release", "00_numpy")


def test_leaving_out_whole_runs_changes_no_result(pristine, counted, monkeypatch):
    bundle, executor = counted
    notebooks = [
        edited(add("print(softmax(np.ones((2, 2))))", "softmax"), **answers)(pristine)
        for answers in struggling(list(right_answers()), 8)
    ]
    quick, few = [grade(bundle, files_of(notebook), executor) for notebook in notebooks], executor.whole_runs
    monkeypatch.setattr(attempts, "is_closed", lambda *_: False)
    assert [grade(bundle, files_of(notebook), executor) for notebook in notebooks] == quick
    assert executor.whole_runs - few > 3 * few + 8


@pytest.mark.parametrize(
    ("setting", "one"),
    [
        ("np.set_printoptions(precision=0)", "float(str(np.array([1.2]))[1:-1])"),
        ("import codecs\ncodecs.register_error('mark', codecs.replace_errors)", "len(b'\\xff'.decode(errors='mark'))"),
    ],
)
def test_a_setting_made_in_another_cell_reaches_the_answer(pristine, counted, setting, one):
    answer = f"def causal_mask(n):\n    return np.tri(n) * {one} == 1"
    notebook = edited(add(setting, "softmax"), causal_mask=answer)(pristine)
    assert grade(counted[0], files_of(notebook), counted[1]).exercises["causal_mask"].status == "passed"


def test_equal_code_is_diagnosed_once_and_other_code_is_not_taken_for_it(pristine, counted):
    bundle, executor = counted
    once = WithoutRepeats(executor)
    codes = [NO_KEEPDIMS, f"{NO_KEEPDIMS}\n# mine", f"\n{NO_KEEPDIMS}", NO_KEEPDIMS.replace("exp(", "exp2(")]
    counts = []
    for code in [NO_KEEPDIMS, *codes]:
        files = files_of(pristine.answered(softmax=code))
        executor.tasks.clear()
        assert grade(bundle, files, once) == grade(bundle, files, executor.executor)
        counts.append(sum(type(task).__name__ == "Investigate" for task in executor.tasks))
    assert counts == [1, 0, 0, 1, 1]


def test_a_stopped_run_is_not_held_against_the_next_student():
    with SubprocessExecutor(LIMITS) as own:
        executor = Counting(own)
        once = WithoutRepeats(executor)
        for _ in range(2):
            with pytest.raises(Stopped):
                outcome(once, function("os._exit(3)"))
    assert len(executor.tasks) == 2


def test_a_spare_interpreter_serves_one_task_and_is_replaced_if_it_dies():
    def children():
        return {child.pid for child in psutil.Process().children()} - others

    others = {child.pid for child in psutil.Process().children()}
    with SubprocessExecutor(replace(LIMITS, seconds=5)) as executor:
        executor.prepare()
        spares, get_pid = children(), function("return os.getpid()")
        assert {outcome(executor, get_pid).value for _ in spares} == spares != set()
        for pid in children():
            psutil.Process(pid).kill()
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        assert outcome(executor, get_pid).value not in spares
    assert not children()


def test_spare_interpreters_leave_nothing_when_the_kernel_is_killed(tmp_path):
    script = (
        "import os, autograder.engine.execute.subprocesses as s, autograder.engine.model.rules as r\n"
        "(executor := s.SubprocessExecutor(r.Limits(5, 128, 1, 1), confined=False)).prepare()\n"
        "print(len(os.listdir(os.environ['TMPDIR'])), flush=True); os._exit(0)"
    )
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}, stdout=-1)
    assert int(done.stdout) > 0
    for _ in range(600):
        time.sleep(0.1 if any(tmp_path.iterdir()) else 0)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "code",
    [
        "x = 'Hanako'",
        "x = f'{a} Hanako",
        'x = """a\nHanako',
        "x = rb'\\'Hanako'",
        "x = 1  # it's Hanako's",
        "x = 'a\\\nHanako'",
    ],
)
def test_colouring_keeps_every_line_and_anonymous_code_no_name(code):
    named, anonymous = highlighted(f"{code}\nif y < 1e-3: pass", False), highlighted(f"{code}\nif y: pass", True)
    assert len(named) == code.count("\n") + 2 and "y &lt; " in named[-1]
    assert "Hanako" in "".join(named) and "Hanako" not in "".join(anonymous)


NUMBERS = st.sampled_from([0.0, 1e-9, -1e-7, 1.0, 1.00001, 1.001, -3.0, 1e300, np.inf, -np.inf, np.nan])


@given(st.lists(st.tuples(NUMBERS, NUMBERS), max_size=3), st.sampled_from([{}, {"exact_zeros": True}, {"decimals": 2}]))
def test_the_short_cuts_of_comparing_agree_with_the_long_way(pairs, rule):
    expected, got = np.array(pairs).reshape(-1, 2).T
    tolerance = Tolerance(relative=1e-5, absolute=1e-6)
    assert bool(judge._compare(expected, got, rule, tolerance)) == judge.differs(expected, got, rule, tolerance).any()
