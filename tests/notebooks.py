"""Read, change and run notebooks in tests."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from autograder.build.localise import localise
from autograder.engine.words import Words

ROOT = Path(__file__).parents[1]
SOLUTIONS = ROOT / "solutions"
# Matplotlib warns "Glyph 29702 ... missing from font", but in a label with $...$ it logs "does not have a glyph".
MISSING_GLYPH = re.compile(r"Glyph \d+ .* missing from|does not have a glyph.*")


def read(path):
    return nbformat.read(path, as_version=4)


def solution(assignment, language=None):
    notebook = read(SOLUTIONS / assignment / f"{assignment}.ipynb")
    if language:
        localise(notebook, Words(language), ("en", "ja"))
    return notebook


def cell(notebook, grade_id):
    return next(cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade_id") == grade_id)


def run(notebook, folder, **options):
    """Run all cells in a real kernel. A cell that raises, or draws a character as a box, fails the test."""
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": str(folder)}}, **options).execute()
    assert not MISSING_GLYPH.findall(printed(notebook)), "a picture has characters that its font lacks"
    return notebook


def printed(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)
