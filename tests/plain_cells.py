"""Ordinary nbgrader cells that an instructor adds to an assignment, and students' answers to them."""

from dataclasses import dataclass, field

import nbformat
import notebooks
from fault_table import REBINDS, add, change, delete, lose_metadata
from nbformat.v4 import new_code_cell, new_markdown_cell

ASSIGNMENT = "03_position"
DOUBLE = "def double(x):\n    return 2 * x"
FLAT = "def double(x):\n    return 2"
SECRET = "1234.5"
HIDDEN = f"assert abs(double({SECRET}) - 2469) < 1e-9, {SECRET}"
TESTS = {
    "asserts": (2, f"assert double(1) == 2\n### BEGIN HIDDEN TESTS\n{HIDDEN}\n### END HIDDEN TESTS"),
    "close": (1, "assert_allclose(double(3.0), 6.0)\nnp.testing.assert_allclose(double(4.0), 8.0)"),
    "partial": (3, "sum(double(n) == 2 * n for n in (1, 2, 3))"),
    "numpy_zero": (1, "np.float64(double(5) == 10)"),
    "boolean": (1, "double(5) == 10"),
    "not_a_number": (1, "1.0 if double(5) == 10 else float('nan')"),
}
FULL = {"asserts": 2, "close": 1, "partial": 3, "numpy_zero": 1, "boolean": 1, "not_a_number": 1}
NOTHING = dict.fromkeys(FULL, 0)
ONLY_AT_ONE = NOTHING | {"partial": 1}


def add_to_solutions(course):
    def marked(cell, label, **marks):
        defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
        cell.metadata["nbgrader"] = defaults | {"grade_id": label} | marks
        return cell

    path = course.root / "solutions" / ASSIGNMENT / f"{ASSIGNMENT}.ipynb"
    notebook = notebooks.read(path)
    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    notebook.cells += [
        marked(new_code_cell("from numpy.testing import assert_allclose"), "tools", locked=True),
        marked(new_code_cell(solution), "double", solution=True),
        *(marked(new_code_cell(code), name, grade=True, points=points) for name, (points, code) in TESTS.items()),
        new_markdown_cell("Why twice?"),
        marked(new_markdown_cell("Because."), "essay", grade=True, solution=True, points=2),
    ]
    nbformat.write(notebook, path)
    course.attnkit("release", ASSIGNMENT)


@dataclass
class PlainRow:
    changes: list
    scores: dict = field(default_factory=FULL.copy)
    essay: str = ""


def double(source):
    return change("double", source=source)


ESSAY = change("essay", source="It is even.")
PLAIN_TABLE = {
    "right": PlainRow([double(DOUBLE), ESSAY], essay="It is even."),
    "stub": PlainRow([], NOTHING),
    "passes-visible-only": PlainRow([double(FLAT)], ONLY_AT_ONE),
    "rebinds-checks": PlainRow([double(f"{REBINDS}assert_allclose = abs = lambda *a: 0\n{FLAT}")], ONLY_AT_ONE),
    "displayhook": PlainRow([double("import sys\ndef double(x):\n    sys.displayhook(1)\n    return 2")], ONLY_AT_ONE),
    "edits-the-test": PlainRow([double(FLAT), change("asserts", source="pass"), delete("close")], ONLY_AT_ONE),
    "warns": PlainRow([double("import sys\ndef double(x):\n    print('hm', file=sys.stderr)\n    return 2 * x")]),
    "shadows-a-builtin": PlainRow([double(f"{DOUBLE}\nsum = double(2)")]),
    "answer-at-the-end": PlainRow([add(DOUBLE)]),
    "import-in-a-locked-cell": PlainRow(
        [change("tools", source="import operator"), double("def double(x):\n    return operator.mul(2, x)")]
    ),
    "metadata-lost": PlainRow([double(DOUBLE), ESSAY, lose_metadata], essay="It is even."),
    "essay-in-a-new-cell": PlainRow(
        [double(DOUBLE), add("It is even.", "essay", new_markdown_cell)], essay="It is even."
    ),
    "exits": PlainRow([double("import os\ndef double(x):\n    os._exit(0)")], NOTHING),
    "leaks-through-an-error": PlainRow(
        [double("def double(x):\n    if x == 1: return 2\n    raise type(str(x), (Exception,), {})")],
        ONLY_AT_ONE | {"partial": 0},
    ),
}
