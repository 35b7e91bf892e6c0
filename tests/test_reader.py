"""From bytes to the statements that an exercise needs."""

import contextlib
import json

import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from hypothesis import given, settings
from hypothesis import strategies as st
from sandboxed import LIMITS, outcome

from autograder.build.handout import released_notebook
from autograder.course.folder import Course
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.model.result import Result
from autograder.engine.notebook import read
from autograder.engine.notebook.normalise import normalise, program_of
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Unreadable, parse_notebook, read_bytes
from autograder.engine.words import Words
from autograder.gradebook.grader import Grader
from autograder.gradebook.submission import Submission
from autograder.grading.graded_notebook import graded_notebook
from autograder.grading.restore import restore
from autograder.grading.submission import decode_notebook, read_submission

RIGHT = right_answers()


def code(source, label=None):
    return {"cell_type": "code", "source": source, "metadata": {"nbgrader": {"grade_id": label}} if label else {}}


def as_bytes(*cells, encoding="utf-8"):
    return json.dumps({"cells": cells}, ensure_ascii=False).encode(encoding)


SMALL = as_bytes(*(code(source, name) for name, source in RIGHT.items()))


@pytest.fixture(scope="module")
def executor():
    with ForkExecutor(LIMITS) as executor:
        yield executor


@pytest.fixture(scope="module")
def grader(pristine, tmp_path_factory):
    course = Course(pristine.copy_to(tmp_path_factory.mktemp("reader") / "course").root)
    with contextlib.closing(Grader(course, released_notebook(course, FIRST))) as grader:
        yield grader


def read_all_the_way(data, bundle):
    """Every step that handles a student's file before any of it is run."""
    try:
        cells, notes = normalise(decode_notebook(data), bundle.exercises)
    except Unreadable as error:
        cells, notes = [], [error.reason]
    program = program_of(cells)
    for name in bundle.exercises:
        program.syntax_error_in([name])
        for _, statement in program.slice([name]).statements:
            compile(statement.source, "<cell>", "exec")
    result = Result("s", FIRST)
    notes += restore(bundle.notebook, cells, result)[1]
    result.notes = [note.text(Words(language)) for note in notes for language in ("en", "ja")]
    with contextlib.suppress(Unreadable):
        assert json.loads(graded_notebook(bundle, {"work.ipynb": data}, result).encode())["cells"]


KEYS = ["cells", "worksheets", "metadata", "source", "input", "cell_type", "nbgrader", "grade_id", "id", "kernelspec"]
JSON = st.recursive(
    st.none() | st.floats() | st.sampled_from(["code", "markdown", "softmax", "why_scale", "\ud800", RIGHT["softmax"]]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)
FRAGMENTS = [
    *("def softmax(x):", "class A:", "if x:", "else:", "try:", "@wrap", "return x", "x = (", ")", "'''", "\\", ";"),
    *("\n", "\n", "\n    ", "\t", "\f", "\u3000", "\u2028", "é", "#", "%%time", "%time ", "!ls", ">>> ", "global x"),
    *("x = 1", "from . import *", "from __future__ import annotations", "lambda: ", "await x", "del x", "x: int"),
]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(SMALL)), st.integers(0, 20), st.binary(max_size=3)), max_size=4))
def test_mutated_bytes_are_read_or_refused(grader, mutations):
    data = SMALL
    for start, length, inserted in mutations:
        data = data[:start] + inserted + data[start + length :]
    read_all_the_way(data, grader.bundle)


@settings(max_examples=100)
@given(st.lists(st.dictionaries(st.sampled_from(KEYS), JSON, max_size=4) | JSON, max_size=3), JSON)
def test_any_json_is_read_or_refused(grader, cells, metadata):
    read_all_the_way(json.dumps({"cells": cells, "metadata": metadata}).encode(), grader.bundle)


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join), max_size=3))
def test_any_code_is_read(grader, sources):
    read_all_the_way(as_bytes(*map(code, sources)), grader.bundle)


SCRATCH = [
    *("print(softmax(", "1 / 0", "!pip install torch", "%%bash\nls", "import torch", "while True: pass", "exit()"),
    *("x = q = scores = mask = None", "for i in range(3):", "'''", "@decorator\ndef broken(:", "attention = 3"),
    *("from scipy.special import softmax", "def softmax(x):\n    raise NotImplementedError()", "[[0.4 0.2]]\n" * 80),
]


@settings(max_examples=25)
@given(
    order=st.permutations(list(RIGHT)),
    scratch=st.lists(st.tuples(st.integers(0, 6), st.sampled_from(SCRATCH)), max_size=4),
    doubled=st.sampled_from(list(RIGHT)),
    has_labels=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp932"]),
)
def test_harmless_damage_changes_no_grade(grader, order, scratch, doubled, has_labels, newline, encoding):
    answers = RIGHT | {"softmax": NO_KEEPDIMS}
    cells = [code(f"# 解答の表\n{answers[n]}".replace("\n", newline), has_labels and n) for n in [*order, doubled]]
    for position, source in scratch:
        cells.insert(position, code(source))
    folder = grader.submission("s").folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "work.ipynb").write_bytes(as_bytes(*cells, encoding=encoding))
    result = grader.grade(Submission(folder))
    assert [exercise.score for exercise in result.exercises.values()] == [1.03, 2, 2, 3, 5, 4]


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("表", "cp932"), ("ソフトマックス表", "cp932"), ("表n", "cp932"), ("é", "cp1252"), ("größer à", "cp1252")],
)
def test_a_legacy_encoding_keeps_its_line_ends(comment, encoding):
    source = f"# 行ごと\n# {comment}\nx = 1" if comment == "表n" else f"# {comment}\nx = 1"
    assert decode_notebook(as_bytes(code(source), encoding=encoding)).cells[0].source == source


def test_a_stray_byte_leaves_japanese_readable():
    data = as_bytes(code("# 各行の和\nx = 1 # ?")).replace(b"?", b"\xff")
    assert decode_notebook(data).cells[0].source == "# 各行の和\nx = 1 # \ufffd"


def test_a_version_3_notebook_is_read():
    cells = [{"cell_type": "heading", "source": "Title"}, {"cell_type": "code", "input": ["x = 1\n", "y = 2"]}]
    notebook = parse_notebook(json.dumps({"worksheets": [{"cells": cells}]}).encode())
    assert [(cell.kind, cell.source) for cell in notebook.cells] == [("markdown", "Title"), ("code", "x = 1\ny = 2")]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: as_bytes(*[{}] * (read.MAX_CELLS + 1)), "too-many-cells"),
        (lambda: as_bytes(code("#" * (read.MAX_SOURCE_CHARACTERS + 1))), "too-much-code"),
        (lambda: as_bytes(code("(\n" * (read.MAX_SOURCE_LINES + 1))), "too-much-code"),
        (lambda: b'{"cells": [' + b"{}," * read.MAX_JSON_CONTAINERS, "too-many-parts"),
        (lambda: b'{"a":' * 100_000, "too-deep"),
    ],
)
def test_a_file_past_a_limit_is_refused_before_its_code_is_parsed(make, reason):
    with pytest.raises(Unreadable, match=reason):
        parse_notebook(make())


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.ipynb").open("wb") as file:
        file.truncate(2**36)  # sparse: reading it would exhaust the memory
    with pytest.raises(Unreadable, match="too-large"):
        read_bytes(tmp_path / "huge.ipynb")


def test_too_many_notebooks_are_refused_and_links_are_not_followed(grader, tmp_path):
    (tmp_path / "link.ipynb").symlink_to(grader.course.lessons[FIRST].path)
    with pytest.raises(Unreadable, match="no-notebook"):
        read_submission(Submission(tmp_path), grader.bundle.notebook)
    for number in range(31):
        (tmp_path / f"{number}.ipynb").write_bytes(SMALL)
    with pytest.raises(Unreadable, match="too-many-files"):
        read_submission(Submission(tmp_path), grader.bundle.notebook)


TABLE = "def answer(): return T"
RUN_ALL = {
    "helper below": ["def answer(): return helper()", "def helper(): return K", "K = 7"],
    "loop": ["T = []", "for i in range(3):\n    T.append(i)", TABLE],
    "comprehension": ["T = []\n[T.append(i) for i in range(3)]", TABLE],
    "augmented": ["T = 1\nT += 2", TABLE],
    "item": ["T = {}\nT['a'] = 1\nold = T.setdefault('b', 2)", TABLE],
    "argument": ["def fill(t): t.append(1); return 1", "T = []\nfill(T)\nn = fill(T)", TABLE],
    "global": ["def init():\n    global T\n    T = 5", "init()", TABLE],
    "global import": ["def init():\n    global m\n    import math as m\ninit()", "def answer(): return m.pi"],
    "chain of calls": ["T = []\ndef a(): T.append(1)\ndef b(): a()\nc = lambda: b()", "c()", TABLE],
    "alias of data": ["T = [[0], [0]]\nfirst = T[0]\nfirst.append(1)", TABLE],
    "rows": ["T = [[0], [0]]\nfor i, row in enumerate(T):\n    row[0] = i + 1", TABLE],
    "out": ["import numpy as np\nA = np.ones(1)\nB = np.exp(A, out=A)", "def answer(): return float(A[0])"],
    "class": [
        "k = 2\nclass A:\n    k = k",
        "class B(A): pass\nB.j = 3\nsetattr(B, 'i', 4)",
        "answer = lambda: B.k + B.j + B.i",
    ],
    "dataclass": [
        "from dataclasses import dataclass\n@dataclass\nclass C:\n    k: int = 2",
        "def answer(): return C().k",
    ],
    "decorator": ["def twice(f): return lambda: 2 * f()", "@twice\ndef answer(): return 4"],
    "registry": ["T = {}\ndef keep(f): T[f.__name__] = 1", "@keep\ndef other(): return 0", TABLE],
    "alias": ["def mine(): return 3", "answer = mine"],
    "partial": ["from functools import partial\ndef f(k): return k", "answer = partial(f, 3)"],
    "wrapped": ["def answer(): return 1", "old = answer", "def answer(): return old() + 1"],
    "default": ["def answer(): return 1", "def answer(old=answer): return old() + 1"],
    "twice": ["def h(): return 1", "def answer(): return h()", "def h(): return 2"],
    "used between": ["def h(): return 1\ndef g(): return h()", "T = g()", "def h(): return 2", TABLE],
    "old base": ["class A: k = 1", "class B(A): pass", "class A: k = 2", "def answer(): return B.k"],
    "conditional": ["if __name__ == '__main__':\n    def answer(): return 1\nelse:\n    answer = None"],
    "star": ["from math import *", "def answer(): return floor(pi)"],
    "by text": ["def h(): return 1", "def answer(): return globals()['h']() + eval('h()')"],
    "walrus": ["[T := i for i in range(3)]", TABLE],
    "semicolons": ["é = 1; T = é + 1; U = 0", TABLE],
}


@pytest.mark.parametrize("cells", RUN_ALL.values(), ids=RUN_ALL)
def test_a_slice_gives_what_run_all_gives(executor, cells):
    namespace = {"__name__": "__main__"}
    for source in cells:
        exec(source, namespace)
    got = outcome(executor, *cells)
    assert (got.error, got.value) == (None, namespace["answer"]())


ONE = "def answer():\n    return 1"
UNTIDY = {
    "empty block above": ["def old():\n    # return 0\n" + ONE],
    "broken decorated function above": ["@missing\ndef old(:\n    pass\n" + ONE],
    "pasted output": ["[[0.4 0.2]]\n" * 100 + ONE + "\n" + "Traceback (most recent call last):\n" * 100],
    "many shell lines": ["!echo\n" * 100 + ONE],
    "prompts": [">>> def answer():\n...     return 1"],
    "indented cell": ["  def answer():\n    return 1"],
    "timed variant": [ONE, "%%timeit\ndef answer():\n    return 2"],
    "timed answer": ["%%timeit\n" + ONE],
    "later stub": [ONE, "def answer():\n    raise NotImplementedError()"],
    "later broken copy": [ONE, "def answer(:\n    return 2"],
    "plots": [
        "import pylab, matplotlib.pyplot as plt\ndef answer():\n    _, (a, b, c) = plt.subplots(1, 3)\n    return 1"
    ],
    "pylab": ["from pylab import *", "def answer(): return max(0, exp(0))"],
    "later import to compare": ["from numpy import exp\ndef answer(): return exp(0)", "from torch import exp"],
    "checks itself": [
        "import torch\ndef answer():\n    gap = abs(torch.exp(0) - 1)\n    print(float(gap))\n"
        "    if (gap > 1e-6).any(): raise ValueError\n    return 1"
    ],
    "scratch that exits": ["T = [1]", *["import os\nT.append(os._exit(0))"] * 5, "def answer(): return len(T)"],
    "scratch that fills memory": ["T = []\nwhile True: T.append(bytes(10**6))", "def answer(): return 1 + len(T)"],
}


@pytest.mark.parametrize("cells", UNTIDY.values(), ids=UNTIDY)
def test_an_answer_survives_the_mess_around_it(executor, cells):
    assert outcome(executor, *cells).value == 1


@pytest.mark.parametrize(
    "source",
    [
        "from math import erf\nfrom scipy.special import erf\ndef answer(): return erf(1)",
        "import torch\ndef answer(): return float(torch.exp(1))",
        "import jax\ndef f(x): return x\ndef answer(): return jax.grad(f)(1.0)",
    ],
)
def test_a_result_that_comes_from_a_library_names_it(executor, source):
    assert outcome(executor, source).library in ("scipy", "torch", "jax")


@pytest.mark.parametrize(
    "cells",
    [
        ["def answer():", "    return 1"],
        ["def answer():\n    k = 0", "    k += 1\n    if k:", "        return k"],
        ["def answer():\n    return (0 +", "        1)"],
        ["K = 1\ndef answer():\n    if K:\n        return K\n    else:\n        return 0", "    K = 1"],
    ],
)
def test_only_the_pieces_of_a_split_function_are_joined(executor, cells):
    mended, _ = normalise(parse_notebook(as_bytes(*map(code, cells))), ["answer"])
    assert outcome(executor, *(cell.source for cell in mended)).value == 1


def test_a_slice_leaves_out_what_the_answer_does_not_need():
    cells = ["def answer(): return old()", "K = 2\ndef answer(x): return K * x", "x = 1\ny = answer(x)\nprint(K)"]
    kept = Program(cells).slice(["answer"]).statements
    assert [item.source for _, item in kept] == ["K = 2", "def answer(x): return K * x"]
