"""Drive a course folder as an instructor does."""

import contextlib
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nbformat
import notebooks
import tomlkit
from click.testing import CliRunner

from autograder.cli import main

FIRST = "01_self_attention"

NO_KEEPDIMS = """def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis=axis, keepdims=True))
    return e / e.sum(axis=axis)
"""


def attnkit(*arguments, cwd, status=0):
    """In this process, which saves importing nbgrader each time. A traceback fails the test."""
    with contextlib.chdir(cwd):
        done = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def right_answers(assignment=FIRST):
    cells = notebooks.solution(assignment, "en").cells
    return {
        cell.metadata.nbgrader.grade_id: "\n".join(line for line in cell.source.split("\n") if "SOLUTION" not in line)
        for cell in cells
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution")
    }


@dataclass
class CourseFolder:
    root: Path

    def copy_to(self, folder):
        shutil.copytree(self.root, folder)
        return CourseFolder(folder)

    def attnkit(self, *arguments, status=0):
        return attnkit(*arguments, cwd=self.root, status=status).output

    def nbgrader(self, *arguments, status=0, cwd=None, env=None):
        """The real command, in a process of its own."""
        command = [sys.executable, "-m", "nbgrader", *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd or self.root, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def set(self, key, value):
        """Set a dotted key of grading.toml."""
        path = self.root / "grading.toml"
        table = document = tomlkit.parse(path.read_text())
        *parents, last = key.split(".")
        for parent in parents:
            table = table.setdefault(parent, tomlkit.table())
        table[last] = value
        path.write_text(tomlkit.dumps(document))

    def released(self, assignment=FIRST):
        return notebooks.read(self.root / "assignments" / assignment / f"{assignment}.ipynb")

    def answered(self, assignment=FIRST, **answers):
        """The released notebook with right answers, except in the cells named here."""
        notebook = self.released(assignment)
        for name, source in (right_answers(assignment) | answers).items():
            notebooks.cell(notebook, name).source = source
        return notebook

    def submit(self, student, content, assignment=FIRST, filename=None):
        """`content` is a notebook, which need not be valid, or bytes."""
        path = self.root / "submitted" / student / assignment / (filename or f"{assignment}.ipynb")
        path.parent.mkdir(parents=True, exist_ok=True)
        is_notebook = isinstance(content, (dict, nbformat.NotebookNode))
        path.write_bytes(json.dumps(content, indent=1, ensure_ascii=False).encode() if is_notebook else content)
        return path

    def result(self, student, assignment=FIRST):
        return json.loads((self.root / "autograded" / student / assignment / "result.json").read_text())

    def scores(self, student, assignment=FIRST):
        return {name: item["score"] for name, item in self.result(student, assignment)["exercises"].items()}

    def report(self, student, assignment=FIRST):
        return self.root / "feedback" / student / assignment / f"{assignment}.html"
