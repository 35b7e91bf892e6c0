"""`attnkit demo`: a course, a made-up class, and plain nbgrader grading it."""

import subprocess
import sys
from pathlib import Path

import click
import nbformat

from autograder.build.create import create_course
from autograder.cli.courses import publish
from autograder.cli.grading import graded_class, nearby, show
from autograder.course.folder import Course
from autograder.engine.model.released import grade_id
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.reports.classroom import write_class_report
from autograder.reports.student import report_path

_ASSIGNMENT = "01_self_attention"
_RIGHT = {
    "softmax": """def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis=axis, keepdims=True))
    total = e.sum(axis=axis, keepdims=True)
    return e / total""",
    "causal_mask": """def causal_mask(n):
    return np.tril(np.ones((n, n))) == 1""",
    "project_qkv": """def project_qkv(x, w_q, w_k, w_v):
    return tuple(x @ w for w in (w_q, w_k, w_v))""",
    "attention_scores": """def attention_scores(q, k):
    dots = np.einsum("...id,...jd->...ij", q, k)
    return dots / np.sqrt(q.shape[-1])""",
    "attention": """def attention(q, k, v, mask=None):
    s = attention_scores(q, k)
    if mask is not None:
        s = np.where(mask, s, -1e9)
    w = softmax(s)
    return w @ v, w""",
    "self_attention": """def self_attention(x, w_q, w_k, w_v, causal=False):
    mask = causal_mask(x.shape[-2]) if causal else None
    return attention(*project_qkv(x, w_q, w_k, w_v), mask)""",
}
_NO_KEEPDIMS = ("sum(axis=axis, keepdims=True)", "sum(axis=axis)")
_SLIPS = {
    "s01": [],
    "s02": [_NO_KEEPDIMS],
    "s03": [_NO_KEEPDIMS, ("np.tril", "np.triu")],
    "s04": [(" / np.sqrt(q.shape[-1])", "")],
    "s05": [("np.where(mask, s, -1e9)", "s * mask")],
    "s06": [("return e / total", "return np.sqrt(e / total) / 2 + 0.1")],
}


def run_demo(folder: Path, language: str) -> None:
    marker = folder / ".attnkit" / "demo"
    click.echo(f"Making a course and a sample class in {folder} ...")
    course = Course(folder) if marker.exists() else create_course(folder, language)
    write_atomically(course.private / marker.name, b"")
    publish(course, course.taught)
    _hand_in(course)
    for command in ("autograde", "generate_feedback"):
        click.echo(f"$ nbgrader {command} {_ASSIGNMENT}")
        arguments = [sys.executable, "-m", "nbgrader", command, _ASSIGNMENT]
        done = subprocess.run(arguments, cwd=course.root, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise KitError(f"nbgrader {command} failed:\n{done.stderr[-2000:]}")
    released, grades, _ = graded_class(course, _ASSIGNMENT)
    lines = [""]
    for grade in grades:
        assert grade.result
        wrong = [name for name, item in grade.result.exercises.items() if item.status == "failed"]
        score = grade.status if grade.total is None else f"{grade.total:g} / {released.max_score:g}"
        lines.append(f"  {grade.student}  {score:>11}  {', '.join(wrong) or ' '.join(grade.result.notes)}")
    example = next(grade.result for grade in grades if grade.student == "s02" and grade.result)
    show([*lines, "", "What s02 is told:", f"  {example.exercises['softmax'].findings[0].message}", ""])
    show([f"That student's report: {nearby(report_path(course, _ASSIGNMENT, 's02'))}"])
    show([f"The class's report:    {nearby(write_class_report(course, released, grades, False))}"])


def _hand_in(course: Course) -> None:
    filename = f"{_ASSIGNMENT}.ipynb"
    untouched = (course.released / _ASSIGNMENT / filename).read_text(encoding="utf-8")

    def answered(slips: list[tuple[str, str]]) -> str:
        notebook = nbformat.reads(untouched, as_version=4)
        for cell in notebook.cells:
            if (name := grade_id(cell)) in _RIGHT:
                cell.source = _RIGHT[name]
                for old, new in slips:
                    cell.source = cell.source.replace(old, new)
        return str(nbformat.writes(notebook))

    files = {(student, filename): answered(slips) for student, slips in _SLIPS.items()}
    files["s07", f"Copy of {filename}"] = answered([])
    files["s08", filename] = untouched
    files["s09", filename] = untouched[:2000]
    for (student, name), text in files.items():
        write_atomically(course.submitted / student / _ASSIGNMENT / name, text.encode())
