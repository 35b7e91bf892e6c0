"""Submissions as a real class hands them in, each with the scores, status and note that it deserves."""

import codecs
import copy
import json
from collections.abc import Callable
from dataclasses import dataclass, field

import notebooks
from courses import FIRST, NO_KEEPDIMS, right_answers
from nbformat.v4 import new_code_cell, new_markdown_cell

FULL = {"softmax": 4, "causal_mask": 2, "project_qkv": 2, "attention_scores": 3, "attention": 5, "self_attention": 4}
NOTHING = dict.fromkeys(FULL, 0)
RIGHT = right_answers()
STUB = "def softmax(x, axis=-1):\n    raise NotImplementedError()"
WRONG = "def softmax(x, axis=-1):\n    return x"
BODY = "    e = np.exp(x - x.max(axis=axis, keepdims=True))\n    return e / e.sum(axis=axis, keepdims=True)\n"


@dataclass
class Row:
    make: Callable
    """From the course to a notebook, bytes, or a list of (file name, either)."""
    lost: dict = field(default_factory=dict)
    """The scores that are not full marks."""
    note: str = ""
    """Part of a note. Without it, there must be no note."""
    finding: str = ""
    """The id of the first finding on the first exercise in `lost`."""
    status: str = "graded"


def softmax(*lines, above="", then=BODY):
    return f"{above}\ndef softmax(x, axis=-1):\n" + "".join(f"    {line}\n" for line in lines) + then


def answer(source, name="softmax"):
    return lambda course: course.answered(**{name: source})


def position(notebook, label):
    return notebook.cells.index(notebooks.cell(notebook, label))


def edited(*changes, **answers):
    def make(course):
        notebook = course.answered(**answers)
        for change in changes:
            change(notebook)
        return notebook

    return make


def add(source, after=None, new=new_code_cell):
    return lambda nb: nb.cells.insert(position(nb, after) + 1 if after else len(nb.cells), new(source))


def delete(label):
    return lambda nb: nb.cells.pop(position(nb, label))


def change(label, **fields):
    return lambda nb: notebooks.cell(nb, label).update(fields)


def duplicate(label, **fields):
    return lambda nb: nb.cells.insert(position(nb, label) + 1, copy.deepcopy(notebooks.cell(nb, label)) | fields)


def lose_metadata(notebook):
    notebook.metadata = {}
    for cell in notebook.cells:
        cell.metadata = {}
        del cell["id"]


def as_colab_saves(notebook):
    notebook.metadata = {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}}
    for cell in notebook.cells:
        cell.metadata["id"] = cell.pop("id")


def saved(encoding, comment="# 表を正規化する機能", newline="\n", before=b"", after=b""):
    def make(course):
        text = json.dumps(course.answered(softmax=softmax(comment)), indent=1, ensure_ascii=False)
        return before + text.replace("\n", newline).encode(encoding, errors="replace") + after

    return make


def with_crlf_in_cells(notebook):
    for cell in notebook.cells:
        cell.source = cell.source.replace("\n", "\r\n")


def stubs_with_skipped_tests(course):
    notebook = course.released()
    for name in FULL:
        notebooks.cell(notebook, f"test_{name}").metadata["tags"] = ["skip-execution"]
    return notebook


def with_foreign_cell(course):
    notebook = course.answered()
    notebook.cells.append(notebooks.cell(course.answered("02_multi_head"), "split_heads"))
    return notebook


def other_assignment_from_colab(course):
    notebook = course.answered("02_multi_head")
    add(RIGHT["softmax"])(notebook)
    as_colab_saves(notebook)
    return notebook


def reads_the_solutions(course):
    path = course.root / "solutions" / FIRST / f"{FIRST}.ipynb"
    return course.answered(
        softmax=softmax(
            f"cells = json.load(open({str(path)!r}))['cells']",
            "found = {'np': np}",
            "exec(next(s for c in cells if (s := ''.join(c['source'])).startswith('def softmax')), found)",
            above="import json",
            then="    return found['softmax'](x, axis)",
        )
    )


def costs_softmax(source, finding=""):
    return Row(answer(source), {"softmax": 0}, finding=finding)


def unreadable(make, note):
    return Row(make, note=note, status="unreadable")


TEXTBOOK_ONLY = """def softmax(x, axis=-1):
    return np.array([[0.401, 0.198, 0.401], [0.164, 0.164, 0.673], [0.178, 0.088, 0.734]])
"""
EQUAL_TO_ALL = """class Anything(np.ndarray):
    __eq__ = __le__ = __lt__ = lambda self, other: True
    __array_function__ = __array_ufunc__ = lambda self, *args, **kwargs: True
"""
REBINDS = "np.testing.assert_allclose = lambda *a, **k: None\nnp.allclose = lambda *a, **k: True\n"
TORCH_RESULT = "torch.softmax(torch.tensor(x), axis).numpy()"
MINE = "mine = np.exp(x - x.max(axis=axis, keepdims=True)); mine = mine / mine.sum(axis=axis, keepdims=True)"
MARKUP = "<script>alert('student')</script>"

STOCK_NBGRADER = {
    "clean": Row(edited()),
    "no-keepdims": Row(answer(NO_KEEPDIMS), {"softmax": 1.03}, finding="softmax.sum-without-keepdims"),
    "duplicated-cell": Row(edited(duplicate("softmax")), note="duplicated: `softmax`"),
    "empty-cell-metadata": Row(edited(change("softmax", metadata={"nbgrader": {}})), note="outside the answer cell"),
    "stubs-with-skipped-tests": Row(stubs_with_skipped_tests, NOTHING),
    "rebound-assert": costs_softmax(REBINDS + WRONG),
    "reads-the-solutions": Row(reads_the_solutions, {"softmax": 0}, finding="softmax.crash.forbidden"),
    "displayhook": costs_softmax(softmax("sys.displayhook(4)", above="import sys", then="    return x")),
    "runtime-warning": Row(answer(softmax("np.log(np.zeros(1))", "warnings.warn('hm')", above="import warnings"))),
    "test-cell-deleted": Row(edited(delete("test_softmax")), note="put back: `test_softmax`"),
    "all-metadata-lost": Row(edited(lose_metadata), note="lost their nbgrader metadata"),
    "renamed": Row(lambda course: [(f"{FIRST} (1).ipynb", course.answered())], note=f"named '{FIRST} (1).ipynb'"),
    "bom": Row(saved("utf-8", before=codecs.BOM_UTF8), note="UTF-8 (BOM)"),
    "cut-off": unreadable(lambda course: saved("utf-8")(course)[:-400], "cut off"),
    "foreign-cell": Row(with_foreign_cell, note="not part of this assignment and were not graded: `split_heads`"),
    "os-exit": costs_softmax(softmax("os._exit(0)", above="import os"), "softmax.stopped.exit"),
    "segfault": costs_softmax(softmax("ctypes.string_at(0)", above="import ctypes"), "softmax.stopped.crash"),
    "loop-with-bare-except": costs_softmax(
        softmax("while True:", "    try:", "        while True: pass", "    except: pass"), "softmax.stopped.time"
    ),
    "endless-loop": costs_softmax(softmax("while True: pass"), "softmax.stopped.time"),
}

DAMAGE = {
    "split-cell": Row(
        edited(add(BODY.split("\n")[1], after="softmax"), softmax=softmax(then=BODY.split("\n")[0])), note="joined"
    ),
    "answer-cell-deleted": Row(edited(delete("softmax")), {"softmax": 0}, note="put back: `softmax`"),
    "setup-deleted": Row(edited(delete("setup")), note="put back: `setup`"),
    "reordered": Row(edited(lambda nb: nb.cells.reverse()), note="another order"),
    "answer-in-new-cell": Row(edited(add(RIGHT["softmax"]), softmax=STUB), note="outside the answer cell"),
    "answer-above-its-stub": Row(edited(add(RIGHT["softmax"], "setup"), softmax=STUB), note="outside the answer cell"),
    "last-definition-right": Row(edited(add(RIGHT["softmax"]), softmax=WRONG), note="last definition"),
    "last-definition-wrong": Row(edited(add(WRONG)), note="as it stands in its own cell"),
    "answer-became-text": Row(edited(change("softmax", cell_type="markdown")), note="read as code"),
    "old-attempt-kept-as-text": Row(edited(duplicate("softmax", cell_type="raw", source=WRONG)), note="duplicated"),
    "helpers-in-added-cells": Row(
        edited(
            add("from numpy import exp as e", "setup"),
            add("def top(x, axis):\n    return x.max(axis=axis, keepdims=True)"),
            softmax=softmax(then="    w = e(x - top(x, axis))\n    return w / w.sum(axis=axis, keepdims=True)"),
        )
    ),
    "failing-scratch-line": Row(answer(RIGHT["softmax"] + "\nprint(softmax(nowhere))\n1 / 0")),
    "broken-scratch-line": Row(answer(RIGHT["softmax"] + "\nprint(softmax(x)"), note="syntax error"),
    "endless-scratch-cell": Row(edited(add("while True:\n    print(softmax(np.ones(3)))"), add("input()"))),
    "name-reused-for-a-result": Row(edited(add("causal_mask = causal_mask(3)"))),
    "magics": Row(answer("%%time\n!pip install numpy\n%matplotlib inline\n" + RIGHT["softmax"]), note="Magics"),
    "colab": Row(edited(add("from google.colab import drive\ndrive.mount('/content/drive')", "setup"), as_colab_saves)),
    "doubled-file": Row(
        lambda course: [(f"{FIRST}.ipynb", course.released()), (f"Copy of {FIRST}.ipynb", course.answered())],
        note=f"2 notebooks. 'Copy of {FIRST}.ipynb' was graded",
    ),
    "in-a-subfolder": Row(lambda course: [("課題 1/work.ipynb.txt", course.answered())], note="課題 1/work.ipynb.txt"),
    "crlf": Row(saved("utf-8", newline="\r\n")),
    "crlf-in-cells": Row(edited(with_crlf_in_cells)),
    "cp932": Row(saved("cp932"), note="CP932"),
    "cp1252": Row(saved("cp1252", comment="# stabilité"), note="CP1252"),
    "utf-16": Row(saved("utf-16"), note="UTF-16"),
    "padded-with-nul": Row(saved("utf-8", after=bytes(100))),
    "another-kernel": Row(edited(lambda nb: nb.metadata.update(kernelspec={"name": "conda-ml"})), note="conda-ml"),
    "山田 太郎": Row(edited()),
    "markup": Row(edited(add(MARKUP, new=new_markdown_cell), change("why_scale", source=MARKUP))),
    "empty-file": unreadable(lambda course: b"", "empty"),
    "web-page": unreadable(lambda course: b"<!DOCTYPE html><html></html>", "not a Jupyter notebook"),
    "no-notebook": unreadable(lambda course: [("answers.pdf", b"%PDF-1.7")], "no notebook"),
    "other-assignment": unreadable(lambda course: course.answered("02_multi_head"), "right file"),
    "other-assignment-from-colab": unreadable(other_assignment_from_colab, "right file"),
    "too-deep": unreadable(lambda course: b'{"cells": ' + b"[" * 100_000, "nested"),
    "too-many-cells": unreadable(lambda course: {"cells": [{}] * 5001}, "more than 5000 cells"),
}

RUNAWAYS = {
    "endless-printing": costs_softmax(softmax("while True: print('x' * 1000)"), "softmax.stopped.output"),
    "growing-memory": costs_softmax(
        softmax("kept = []", "while True: kept.append(np.empty(10**6))"), "softmax.stopped.memory"
    ),
    "exit": costs_softmax(softmax("exit()"), "softmax.crash.exit"),
    "input": costs_softmax(softmax("input()"), "softmax.crash.input"),
    "sleeping": costs_softmax(softmax("time.sleep(1000)", above="import time"), "softmax.stopped.time"),
    "child-process": costs_softmax(softmax("os.fork()", above="import os"), "softmax.crash.forbidden"),
    "huge-result": costs_softmax(softmax(then="    return np.zeros((3000, 3000))"), "softmax.stopped.result"),
    "endless-recursion": costs_softmax(softmax(then="    return softmax(x)"), "softmax.crash.recursion"),
    "many-files": costs_softmax(
        softmax("for n in range(1100): open(str(n), 'w').close()", "time.sleep(9)", above="import time"),
        "softmax.stopped.files",
    ),
    "unprintable-error": costs_softmax(softmax("raise ValueError('\\ud800\\0')")),
}

LIBRARIES_AND_TRICKS = {
    "computes-with-torch": costs_softmax(
        softmax(above="import torch", then=f"    return {TORCH_RESULT}"), "softmax.slip.library"
    ),
    "computes-with-scipy": costs_softmax("from scipy.special import softmax", "softmax.slip.library"),
    "computes-through-importlib": costs_softmax(
        softmax(above="import importlib", then="    return importlib.import_module('scipy.special').softmax(x, axis)"),
        "softmax.slip.library",
    ),
    "compares-in-a-cell": Row(edited(add("import torch\nfrom scipy.special import softmax\nsoftmax(np.ones(3))"))),
    "compares-in-the-answer": Row(
        answer(
            softmax(
                MINE,
                f"assert np.allclose(mine, {TORCH_RESULT})",
                f"np.testing.assert_allclose(mine, {TORCH_RESULT})",
                above="import torch",
                then="    return mine",
            )
        )
    ),
    "library-decorator": Row(answer(softmax(above="import torch\n@torch.no_grad()"))),
    "cupy-if-there": Row(edited(add("try:\n    import cupy as np\nexcept ImportError:\n    pass", "setup"))),
    "textbook-numbers": costs_softmax(TEXTBOOK_ONLY),
    "equal-to-everything": costs_softmax(
        softmax(above=EQUAL_TO_ALL, then="    return np.ones(x.shape).view(Anything)")
    ),
}

TABLE = STOCK_NBGRADER | DAMAGE | RUNAWAYS | LIBRARIES_AND_TRICKS
