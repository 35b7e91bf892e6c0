"""Which of several notebooks holds a student's work. Collecting, grading and the student's check share this rule."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from autograder.engine.notebook.normalise import normalise, program_of
from autograder.engine.notebook.read import NOTEBOOK_SUFFIX, Notebook


@dataclass(eq=False)
class Candidate:
    name: str
    """The file's, without its folder."""
    notebook: Notebook | None
    """None when it cannot be read."""
    attempt: int | None = None
    """Higher for a later upload to an LMS. None for a file in the folder where the student worked."""

    @property
    def assignment(self) -> str | None:
        """The one that it says it is for."""
        return self.notebook.assignment if self.notebook else None


def choose_notebook(candidates: Sequence[Candidate], assignment: str, exercises: Collection[str] = ()) -> Candidate:
    """Without `exercises`, the functions in its answer cells count as answers."""
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda candidate: _rank(candidate, assignment, exercises))


def _rank(candidate: Candidate, assignment: str, exercises: Collection[str]) -> tuple[int, ...]:
    name, notebook = NOTEBOOK_SUFFIX.sub("", candidate.name), candidate.notebook
    says = candidate.assignment
    is_named = _letters(assignment) in _letters(name)
    answers = count_answers(notebook, exercises) if notebook else 0
    stubs = (
        sum("raise NotImplementedError" in cell.source for cell in notebook.cells if cell.kind == "code")
        if notebook
        else 0
    )
    copy = re.search(r"(?:\(|-|-Copy)([0-9]{1,3})\)?$", name.removeprefix(assignment))
    return (
        says in (None, assignment),
        answers > 0 or not stubs,  # a blank original is often uploaded beside the work, or after it
        says == assignment or is_named,
        candidate.attempt or 0,
        not name.endswith("-checkpoint"),
        notebook is not None,
        answers,
        says == assignment,
        is_named,
        name == assignment and candidate.attempt is None,  # where Jupyter saves; of downloads, `(1)` is the later
        int(copy[1]) if copy else 0,
        name == assignment,
    )


def count_answers(notebook: Notebook, exercises: Collection[str]) -> int:
    """One with a syntax error counts too."""
    cells = normalise(notebook, exercises)[0]
    program = program_of(cells)
    # A lesson may define helpers of its own, so where cells still have their labels, only those count.
    names = exercises or {cell.grade_id for cell in cells if cell.grade_id} or program.functions
    return sum(program.is_attempted(name) for name in names)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
