"""What a real kernel runs rightly is right."""

import json
import pickle
import random

import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from fault_table import BODY, WRONG, add, edited, softmax
from grades import graded, grading, lost
from habits import HABITS
from live_kernels import Kernel
from nbformat.v4 import new_output
from notebooks import cell

from autograder.engine.assess import Assessment
from autograder.engine.credit import score
from autograder.engine.execute.executors import new_executor
from autograder.engine.execute.outcome import Outcome
from autograder.engine.judge import Trial
from autograder.engine.model.values import arguments
from autograder.engine.notebook import read
from autograder.engine.notebook.program import Program

RIGHT = right_answers()


SCRATCH = ["1 / 0", "print(", "!echo", "x = q = mask = None", "import math as m", "%timeit -n1 -r1 1", "help(len)"]
SLIPS = [("keepdims=True", "keepdims=False"), ("np.sqrt", "np.abs"), ("w_k", "w_q")]


def with_habit(course, habit, name="softmax", code=None):
    first, *rest = HABITS[habit](name, code or RIGHT[name])
    return edited(*(add(source, name) for source in reversed(rest)), **{name: first})(course)


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_costs_nothing(pristine, habit):
    assert lost(graded(pristine, with_habit(pristine, habit))) == {}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_neither_hides_a_mistake_nor_gets_the_blame(pristine, habit):
    result = graded(pristine, with_habit(pristine, habit, code=NO_KEEPDIMS))
    assert lost(result) == {"softmax": 1.03}
    causes = [finding.id for finding in result.exercises["softmax"].findings if finding.kind == "cause"]
    assert causes in ([], ["softmax.sum-without-keepdims"])


MODULE = f"import numpy as np\n{RIGHT['softmax']}"


def test_a_module_that_a_cell_writes_or_that_is_handed_in_can_be_imported(pristine):
    written = edited(add("from m import softmax", "softmax"), softmax=f"%%writefile m.py\n{MODULE}")(pristine)
    assert lost(graded(pristine, written)) == {}
    imports = pristine.answered(softmax="from utils import softmax")
    assert lost(graded(pristine, imports, files={"utils.py": MODULE.encode()})) == {}
    assert lost(graded(pristine, imports, files={"utils.py": b"from scipy.special import softmax"})) == {"softmax": 0}


SOFTMAX, BARE_EXP = RIGHT["softmax"], RIGHT["softmax"].replace("np.exp", "exp")
IN_JUPYTER = "if get_ipython().__class__.__name__ == 'ZMQInteractiveShell':\n    from numpy import exp"
E_TO, TIMES_ONE = SOFTMAX.replace("np.exp", "np.e_to"), SOFTMAX.replace("return", "return ONE *")
# The cells from the answer cell on, and the files that are handed in with them.
RIGHT_IN_A_KERNEL = {
    "package": (["from utils.act import softmax"], {"utils/act.py": MODULE}),
    "relative-import": (
        ["from utils import softmax"],
        {"utils/__init__.py": "from .act import softmax", "utils/act.py": f"import torch\n{MODULE}"},
    ),
    "on-the-path": (["import sys; sys.path.append('lib')", "from act import softmax"], {"lib/act.py": MODULE}),
    "mkdir": (["!mkdir -p src", f"%%writefile src/act.py\n{MODULE}", "from src.act import softmax"], {}),
    "aimport": (["%aimport mine", "softmax = mine.softmax"], {"mine.py": MODULE}),
    "data": (
        ["import json\nAXIS = json.load(open('axis.json'))", SOFTMAX.replace("axis=-1", "axis=AXIS")],
        {"axis.json": "-1"},
    ),
    "default-below": ([SOFTMAX.replace("axis=-1", "axis=LAST"), "LAST = -ONE", "ONE = 1"], {}),
    "decorator-below": ([f"@same\n{SOFTMAX}", "def same(function): return function"], {}),
    "pylab": (["%pylab inline", BARE_EXP], {}),
    "in-jupyter": ([f"from IPython import get_ipython\n{IN_JUPYTER}", BARE_EXP], {}),
    "last-value": (["np.exp", "print(1)", "exp = _", BARE_EXP], {}),
    "await": (["async def get(): return np.exp\nexp = await get()", BARE_EXP], {}),
    "set-on-numpy": (["setattr(np, 'e_to', np.exp)", E_TO], {}),
    "set-on-an-alias": (["lib = np", "lib.e_to = np.exp", E_TO], {}),
    "set-on-another-import": (["import numpy", "numpy.e_to = np.exp", E_TO], {}),
    "set-on-a-function": (
        [SOFTMAX.replace("return", "return softmax.one *"), "def tune(f): f.one = 1", "tune(softmax)"],
        {},
    ),
    "shim-in-a-try": (
        ["try:\n    import numpy\n    numpy.e_to = np.exp\nexcept ImportError:\n    pass", E_TO],
        {},
    ),
    "exported-magic": (["ONE = 2", TIMES_ONE, "get_ipython().run_line_magic('time', 'ONE = 1')"], {}),
    "global-in-a-class": (["ONE = 2", TIMES_ONE, "class Setup:\n    global ONE\n    ONE = 1"], {}),
    "changed-default": (
        ["def config(c={'one': 2}):\n    return c", TIMES_ONE.replace("ONE", "config()['one']"), "config()['one'] = 1"],
        {},
    ),
    "written-file": (["np.save('one.npy', 1.0)", SOFTMAX.replace("np.exp", "np.load('one.npy') * np.exp")], {}),
    "namespace": (
        [NO_KEEPDIMS, SOFTMAX.replace("def softmax", "def mine"), "g = globals()", "g['softmax'] = mine"],
        {},
    ),
    "never-reached": (["ONE = 1", "1 / 0\nONE = 2", TIMES_ONE], {}),
    "env": (["%env ONE=1", "import os\nONE = int(os.environ['ONE'])", TIMES_ONE], {}),
    "user-ns": (["get_ipython().user_ns['ONE'] = 1", TIMES_ONE], {}),
    "run-with-a-variable": (["ROOT = './'", "%run {ROOT}one.py", TIMES_ONE], {"one.py": "ONE = 1"}),
    "not-on-colab": (["try:\n    import google.colab\nexcept ImportError:\n    ONE = 1", TIMES_ONE], {}),
    "not-installed": (["ONE = 1", "import not_installed\nONE = 2", TIMES_ONE], {}),
    "misspelt-numpy": (["import nunpy as np", "ONE = 1", TIMES_ONE], {}),
    "fallback": (["try:\n    from numexpr import exp\nexcept ImportError:\n    exp = np.exp", BARE_EXP], {}),
}


def with_cells(course, cells, files):
    notebook = edited(*(add(source, "softmax") for source in reversed(cells[1:])), softmax=cells[0])(course)
    return graded(course, notebook, files={path: text.encode() for path, text in files.items()})


@pytest.mark.parametrize("way", RIGHT_IN_A_KERNEL)
def test_what_is_right_in_a_kernel_loses_nothing(pristine, way):
    result = with_cells(pristine, *RIGHT_IN_A_KERNEL[way])
    assert lost(result) == {} and "syntax error" not in " ".join(result.notes)


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("from utils.act import softmax", {"utils/act.py": "from scipy.special import softmax"}),
        ("from scipy.special import softmax", {"scipy/special.py": MODULE}),
        (f"from joblib import cpu_count as exp\n{BARE_EXP}", {"joblib/empty.py": ""}),
        ("try:\n    from scipy.special import softmax\nexcept ImportError:\n    softmax = lambda x, axis=-1: x", {}),
    ],
)
def test_neither_a_module_nor_a_fallback_lets_a_library_in(pristine, source, files):
    assert lost(with_cells(pristine, [source], files)) == {"softmax": 0}


def test_a_module_that_was_not_handed_in_is_not_called_a_library(pristine):
    (finding,) = with_cells(pristine, ["from mine import softmax"], {}).exercises["softmax"].findings
    assert "`mine`, which is neither NumPy nor a file beside the notebook" in finding.message


def test_a_changed_data_file_is_graded_again(course):
    cells, _ = RIGHT_IN_A_KERNEL["data"]
    course.submit("ann", course.answered(softmax="\n".join(cells)))
    for axis, is_right in (("0", False), ("-1", True)):
        (course.root / "submitted/ann" / FIRST / "axis.json").write_text(axis)
        course.attnkit("grade", FIRST)
        assert (course.scores("ann")["softmax"] == 4) == is_right


@pytest.mark.parametrize(
    "changes",
    [
        [add("class Attention:\n    def __call__(self, x): return x\nattention = Attention()")],
        [add(WRONG, "softmax")],
        [add(WRONG, "test_softmax"), add("def top(x, axis): return x.max(axis, keepdims=True)")],
        [add("ONE = 2")],
    ],
    ids=["instance", "above-the-check", "helper-at-the-end", "global"],
)
def test_a_right_answer_in_its_own_cell_counts_with_a_note(pristine, changes):
    uses_helper = len(changes) == 2
    body = BODY.replace("x.max(axis=axis, keepdims=True)", "top(x, axis)") if uses_helper else BODY
    result = graded(pristine, edited(*changes, softmax=softmax("x = x * ONE", above="ONE = 1", then=body))(pristine))
    assert lost(result) == {}
    assert ["as it stands in its own cell" in note for note in result.notes] == [True]


def test_a_whole_run_leaves_the_graders_files_alone_even_unconfined(pristine, tmp_path):
    (tmp_path / "kept").write_text("kept")
    scratch = [
        f"import os; os.remove('{tmp_path}/kept')",
        f"open('{tmp_path}/new', 'w')",
        f"os.system('touch {tmp_path}/x')",
    ]
    bundle = grading(pristine.root, FIRST)[0]
    program = Program([*scratch, *HABITS["helper-as-pass"]("softmax", RIGHT["softmax"])])
    with new_executor(bundle.rules.limits, confined=False) as executor:
        assert Assessment(bundle, program, executor).passes("softmax")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kept"]


def test_limits_count_what_the_manual_says(pristine, monkeypatch):
    monkeypatch.setattr(read, "MAX_JSON_CONTAINERS", 2000)
    notebook = edited(add(f"table = '{';' * 30_000}'  # {';' * 30_000}"))(pristine)
    cell(notebook, "softmax").outputs = [new_output("stream", text='[[0.1 \\" 0.2]] {\\\\\n' * 5000)]
    assert lost(graded(pristine, notebook)) == {}
    notebook.metadata.more = [[]] * 2000
    assert graded(pristine, notebook).status == "unreadable"
    with pytest.raises(read.Unreadable, match="too-much-code"):
        read.parse_notebook(json.dumps({"cells": [{"source": "a=1;" * 20_001}]}))


def untidy_notebook(course, chance):
    notebook, old, new = course.answered(), *chance.choice(SLIPS)
    for name, code in RIGHT.items():
        head, body = code.split("\n", 1)
        code = f"{head}\n{body.replace(old, new)}" if chance.random() < 0.25 else code
        first, *rest = HABITS[chance.choice(list(HABITS))](name, code) if chance.random() < 0.7 else [code]
        rest.insert(chance.randint(0, len(rest)), chance.choice(SCRATCH))
        cell(notebook, name).source = first
        for source in reversed(rest):
            add(source, name)(notebook)
    if chance.random() < 0.5:
        add(f"def {chance.choice(list(RIGHT))}(*args): return 0")(notebook)
    return notebook


CALL_IN_THE_KERNEL = """
def _call_all():
    import pickle
    results = []
    for args, kwargs in pickle.load(open("calls", "rb")):
        try:
            results.append({name}(*args, **kwargs))
        except Exception:
            results.append(None)
    pickle.dump(results, open("results", "wb"))
_call_all()
"""


def scores_in_a_kernel(kernel, folder, notebook, bundle):
    """The hidden cases, run where each check stands, as nbgrader's own test cells would be."""
    kernel.run("%reset -f\nimport numpy as np\n_ = np.seterr(all='warn', under='ignore')")
    scores = {}
    for source in [item.source for item in notebook.cells if item.cell_type == "code"][1:]:
        if not source.startswith("kit.check("):
            if "kit." not in source:
                kernel.run(source)
            continue
        exercise, tolerance = bundle.hidden[source.split('"')[1]], bundle.rules.tolerance
        (folder / "calls").write_bytes(
            pickle.dumps([arguments(call) for case in exercise.cases for call in case.calls])
        )
        kernel.run(CALL_IN_THE_KERNEL.format(name=exercise.name))
        results = iter(pickle.loads((folder / "results").read_bytes()))
        trial = Trial.of(exercise, [[Outcome(next(results)) for _ in case.calls] for case in exercise.cases], tolerance)
        scores[exercise.name] = score(trial, bundle.rules.points[exercise.name], tolerance)
    return scores


def test_the_kit_never_scores_below_a_real_kernel(pristine, tmp_path):
    bundle, kernel, full = grading(pristine.root, FIRST)[0], Kernel(tmp_path), []
    try:
        for seed in range(20):
            notebook = untidy_notebook(pristine, random.Random(seed))
            theirs, ours = scores_in_a_kernel(kernel, tmp_path, notebook, bundle), graded(pristine, notebook).exercises
            assert {name: ours[name].score for name in theirs if ours[name].score < theirs[name]} == {}, (seed, theirs)
            full += [theirs[name] == ours[name].max_score for name in theirs]
    finally:
        kernel.close()
    assert 0.6 < sum(full) / len(full) < 1, "the notebooks must hold both right and wrong answers"
