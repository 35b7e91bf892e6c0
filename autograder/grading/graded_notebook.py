"""The notebook that formgrader shows. It has none of the student's outputs or metadata, and their text is inert."""

import json
import re
import textwrap
from typing import Any

from autograder.engine.model.bundle import Bundle
from autograder.engine.model.result import ExerciseResult, Result
from autograder.engine.notebook.normalise import normalise
from autograder.engine.words import Words
from autograder.grading.restore import restore
from autograder.grading.submission import Files, read_submission

_MAX_TEXT = 50_000


def graded_notebook(bundle: Bundle, files: Files, result: Result) -> str:
    released, words = bundle.notebook, bundle.words
    assert released
    own = normalise(read_submission(files, released), bundle.exercises)[0] if result.status == "graded" else []
    placed = restore(released, own, result)[0]
    scored = {item.cell: result.scored[item.name] for item in released.items if item.name in result.scored}
    heading = [words.say("report.unreadable")] if result.status == "unreadable" else []
    cells = [_cell("markdown", "\n".join(heading + result.notes))] if result.notes else []
    for place in placed:
        cell = dict(place.original)
        if place.is_answer and place.is_answered:
            cell["source"] = place.source if cell["cell_type"] == "code" else _inert(place.source)
        if place.label in scored:
            cell["outputs"] = _outputs(scored[place.label], words)
        cells += [cell, *(_cell(added.kind, added.source) for added in place.added)]
    cells = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)]
    notebook = {"cells": cells, "metadata": released.notebook["metadata"], "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False) + "\n"


def is_whole(notebook: bytes) -> bool:
    """False for a graded notebook that was cut short, or saved again by someone who opened it."""
    return notebook.rstrip().endswith(b'"nbformat_minor": 5}')


def _cell(kind: str, source: str) -> dict[str, Any]:
    if kind == "code":
        return {
            "cell_type": "code",
            "metadata": {},
            "source": source[:_MAX_TEXT],
            "outputs": [],
            "execution_count": None,
        }
    return {"cell_type": "markdown", "metadata": {}, "source": _inert(source)}


def _inert(text: str) -> str:
    """No HTML, Markdown or TeX survives: every ASCII sign becomes a character reference."""
    escaped = re.sub(r"[\n!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", text[:_MAX_TEXT])
    return f'<pre style="white-space:pre-wrap;font-family:inherit">{escaped}</pre>'


def _outputs(exercise: ExerciseResult, words: Words) -> list[dict[str, Any]]:
    """A reason on stdout and then a number: nbgrader's own way to give partial credit."""
    lines = [words.say(f"label.{exercise.status}"), *(finding.message for finding in exercise.findings)]
    width = int(words.say("language.line_width"))  # formgrader does not wrap
    return [
        {
            "output_type": "stream",
            "name": "stdout",
            "text": "".join(f"{textwrap.fill(line, width)}\n" for line in lines),
        },
        {
            "output_type": "execute_result",
            "execution_count": None,
            "metadata": {},
            "data": {"text/plain": repr(float(exercise.score))},
        },
    ]
