"""The notebook that formgrader shows. It has none of the student's outputs or metadata, and their text is inert."""

import json
import re
import textwrap
from typing import Any

from autograder.engine.messages import say
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.model.result import ExerciseResult, Result
from autograder.grading.restore import PlacedCell

_MAX_TEXT = 50_000


def graded_notebook(template: ReleasedNotebook, slots: list[PlacedCell], result: Result) -> str:
    scored = {item.cell: result.scored[item.name] for item in template.items if item.name in result.scored}
    heading = [say("report.unreadable", result.language)] * (result.status == "unreadable")
    cells = [_cell("markdown", "\n".join(heading + result.notes))] if result.notes else []
    for slot in slots:
        cell = dict(slot.original)
        if slot.is_answer and slot.is_answered:
            cell["source"] = slot.source if cell["cell_type"] == "code" else _inert(slot.source)
        if slot.label in scored:
            cell["outputs"] = _outputs(scored[slot.label], result.language)
        cells += [cell, *(_cell(added.kind, added.source) for added in slot.added)]
    cells = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)]
    notebook = {"cells": cells, "metadata": template.notebook["metadata"], "nbformat": 4, "nbformat_minor": 5}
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


def _outputs(exercise: ExerciseResult, language: str) -> list[dict[str, Any]]:
    """A reason on stdout and then a number: nbgrader's own way to give partial credit."""
    lines = [say(f"label.{exercise.status}", language), *(finding.message for finding in exercise.findings)]
    width = 55 if language == "ja" else 110  # formgrader does not wrap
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
