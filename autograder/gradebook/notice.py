"""Where formgrader's total is not the export's, the graded notebook says so in its first cell."""

import html
import json
from pathlib import Path

from autograder.engine.words import Words
from autograder.files import write_atomically
from autograder.gradebook.late import SHOWN
from autograder.gradebook.student_grade import StudentGrade
from autograder.grading.graded_notebook import is_whole

_ID = "notice"


def write_notice(path: Path, grade: StudentGrade, words: Words) -> None:
    stored, text = path.read_bytes() if path.is_file() else b"", _text(grade, words)
    if not is_whole(stored) or not (text or f'"id": "{_ID}"'.encode() in stored):
        return
    notebook = json.loads(stored)
    cells = [cell for cell in notebook["cells"] if cell["id"] != _ID]
    if text:
        source = f'<div class="alert alert-warning">{html.escape(text)}</div>'
        cells.insert(0, {"cell_type": "markdown", "metadata": {}, "source": source, "id": _ID})
    if cells != notebook["cells"]:
        content = json.dumps(notebook | {"cells": cells}, ensure_ascii=False) + "\n"
        write_atomically(path, content.encode(errors="backslashreplace"))


def _text(grade: StudentGrade, words: Words) -> str:
    """A mark saved in formgrader does not rewrite it, so it holds no score."""
    sentences, late = [], grade.late
    if grade.status in ("unreadable", "unmarked"):
        sentences.append(words.say(f"nbgrader.{grade.status}"))
    if late.percent and late.due:
        sentences.append(words.say("nbgrader.late", due=late.due.strftime(SHOWN), days=late.days, percent=late.percent))
    return words.join(sentences)
