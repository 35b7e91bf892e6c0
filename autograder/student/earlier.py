"""Bring a student's own answers from earlier notebooks into this one."""

import contextlib
import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from autograder.engine.execute.runner import Given
from autograder.engine.execute.session import compile_cell
from autograder.engine.notebook.normalise import normalise, program_of
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Unreadable, is_notebook_name, read_notebook


def find_notebook(assignment: str, exercises: Collection[str], folder: Path) -> Program | None:
    """Of the assignment's notebooks next door or in this folder, the newest with the most answers."""
    paths = [*(folder.parent / assignment).glob("*"), *folder.glob(f"*{assignment}*")]
    found = []
    for path in paths:
        if is_notebook_name(path.name):
            with contextlib.suppress(Unreadable, OSError):
                program = program_of(normalise(read_notebook(path), exercises)[0])
                found.append((sum(bool(program.definition(name)) for name in exercises), path.stat().st_mtime, program))
    return max(found, key=lambda entry: entry[:2])[2] if found else None


def load_functions(given: Given) -> dict[str, Any]:
    """Each gets a namespace of its own, so that two notebooks' helpers and globals never meet."""
    functions: dict[str, Any] = {}
    for name, code in given:
        namespace = {"__name__": "__main__", "np": np, **functions}
        for _, statement in code.statements:
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                exec(compile_cell("\n" * (statement.line - 1) + statement.source, name), namespace)
            if statement.kind == "def" and name in statement.binds and name in namespace:
                functions[name] = namespace[name]
        if name not in functions and callable(namespace.get(name)):
            functions[name] = namespace[name]
    return functions
