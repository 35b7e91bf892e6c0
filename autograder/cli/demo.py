"""`attnkit demo`: a course, a made-up class, and plain nbgrader grading it."""

import re
import subprocess
import sys
from pathlib import Path

import click
import nbformat

from autograder.build.create import create_course
from autograder.cli.grading import grade_assignment, graded_class, nearby, show
from autograder.cli.publish import publish
from autograder.cli.returning import write_returns
from autograder.cli.term import write_totals
from autograder.course.folder import Course
from autograder.engine.model.released import grade_id
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradebook.term import add_up, read_classes
from autograder.reports.classroom import write_class_report
from autograder.reports.student import report_path
from autograder.reports.term import write_term_page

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
_NEXT_ASSIGNMENT = "03_position"
_ANSWERED_NEXT = {"s01": 3, "s02": 3, "s03": 1, "s04": 2, "s06": 0, "s07": 3, "s09": 3}
"""How many of its exercises each student gets through. The others hand in nothing."""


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
    _show_returns(course)
    _show_totals(course)


def _show_returns(course: Course) -> None:
    output = course.root / "feedback.zip"
    show(["", f"$ attnkit return {_ASSIGNMENT} --output {output.name}"])
    returns = write_returns(course, _ASSIGNMENT, output)
    show([*returns.lines(nearby(output)), *(f"  {path}" for path in returns.files)])
    show(["Work that was collected from Moodle or Canvas gets the zip for that system's bulk upload instead."])


def _show_totals(course: Course) -> None:
    _hand_in_next(course)
    show(["", f"$ attnkit grade {_NEXT_ASSIGNMENT}"])
    grade_assignment(course, _NEXT_ASSIGNMENT, jobs=None, student=None, force=False)
    term, output = add_up(course, read_classes(course)), course.root / "totals.csv"
    write_totals(term, output)
    names = "".join(f"{assignment.name:>19}" for assignment in term.assignments)
    lines = ["", "$ attnkit totals --output totals.csv", f"  student{names}  total so far"]
    for total in term.totals:
        scores = [score.status if score.points is None else f"{score.points:g}" for score in total.scores]
        percent = "none yet" if total.percent is None else f"{total.percent:.1f}%"
        line = f"  {total.student:7}{''.join(f'{score:>19}' for score in scores)}{percent:>14}"
        lines.append(f"{line}  falling behind" if total.is_behind else line)
    show([*lines, "", f"The totals:    {nearby(output)}", f"The term page: {nearby(write_term_page(course, term))}"])


def _hand_in_next(course: Course) -> None:
    name, filename = _NEXT_ASSIGNMENT, f"{_NEXT_ASSIGNMENT}.ipynb"
    solutions = {cell.grade_id: cell.source for cell in course.lessons[name].cells}
    for student, count in _ANSWERED_NEXT.items():
        notebook = nbformat.read(course.released / name / filename, as_version=4)
        for cell in notebook.cells:
            if grade_id(cell) in course.graded_exercises(name)[:count]:
                cell.source = re.sub(r".*### (BEGIN|END) SOLUTION\n?", "", solutions[grade_id(cell)])
        write_atomically(course.submitted / student / name / filename, nbformat.writes(notebook).encode())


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
