"""Run a solved lesson. One that trains for long sets `TRAINING_STEPS = N` on a line of its own."""

import json
import re

import notebooks
from nbformat.v4 import new_code_cell

from autograder.course.lesson import Lesson
from autograder.engine.words import Words

_STEPS = re.compile(r"^TRAINING_STEPS = [\d_]+", re.MULTILINE)


def trains_long(assignment):
    return any(_STEPS.search(cell.source) for cell in notebooks.solution(assignment).cells if cell.cell_type == "code")


def run(assignment, language, steps=None, last_cell=None):
    """The executed notebook. It must pass its own checks and draw its pictures."""
    notebook, folder = notebooks.solution(assignment, language), notebooks.SOLUTIONS / assignment
    if steps is not None:
        for cell in notebook.cells:
            cell.source = _STEPS.sub(f"TRAINING_STEPS = {steps}", cell.source)
    if last_cell:
        notebook.cells.append(new_code_cell(last_cell))
    text, count = notebooks.printed(notebooks.run(notebook, folder)), len(Lesson(folder).answers)
    assert Words(language).say("check.progress", passed=count, count=count) in text
    assert Words(language).say("check.waiting").partition("{")[0] not in text
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert "Glyph" not in text, "a picture has characters that its font lacks"
    return notebook


def in_full(assignment, measure):
    """The JSON object that the code `measure` prints in the kernel after the whole English lesson, plus `printed`."""
    notebook = run(assignment, "en", last_cell=measure)
    measured = json.loads("".join(output.text for output in notebook.cells.pop().outputs))
    return {**measured, "printed": notebooks.printed(notebook)}
