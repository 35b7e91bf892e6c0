"""Bring a student's own answers from earlier notebooks into this one."""

import contextlib
import io
from collections.abc import Collection
from pathlib import Path

from autograder.engine.execute.loader import Loader, Namespace, functions_in
from autograder.engine.execute.protocol import StandIns
from autograder.engine.notebook.choose import Candidate, choose_notebook
from autograder.engine.notebook.normalise import normalise, program_of
from autograder.engine.notebook.program import Program
from autograder.engine.notebook.read import Unreadable, is_notebook_name, parse_notebook, read_bytes


def find_notebook(assignment: str, exercises: Collection[str], folder: Path) -> Program | None:
    """Among the assignment's notebooks next door and in this folder."""
    candidates = []
    for path in sorted([*(folder.parent / assignment).glob("*"), *folder.glob(f"*{assignment}*")]):
        if is_notebook_name(path.name):
            with contextlib.suppress(Unreadable):
                candidates.append(Candidate(path.name, parse_notebook(read_bytes(path))))
    notebook = choose_notebook(candidates, assignment, exercises).notebook if candidates else None
    return program_of(normalise(notebook, exercises)[0]) if notebook else None


def load_functions(stand_ins: StandIns) -> Namespace:
    with contextlib.redirect_stdout(io.StringIO()):
        return functions_in(Loader([name for name, _ in stand_ins]).load_each(stand_ins))
