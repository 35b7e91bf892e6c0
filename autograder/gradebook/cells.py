"""Keep the gradebook's picture of an assignment in step with its notebook."""

import json
from collections.abc import Iterator
from typing import Any

import nbformat
from nbgrader import api
from nbgrader.utils import compute_checksum

from autograder.course.folder import Course
from autograder.engine.model.released import ReleasedNotebook, nbgrader_metadata
from autograder.engine.words import Words
from autograder.gradebook.memory import Memory
from autograder.gradebook.submission import Submission

SET_ASIDE = "mark"
"""The topic under which the manual marks of dropped cells wait, by the grade's id."""


def register_cells(gradebook: Any, course: Course, released: ReleasedNotebook, memory: Memory) -> Any:
    """Unlike nbgrader's own step, this may add and remove cells after work has been handed in."""
    name, session = released.assignment, gradebook.db
    assignment = session.query(api.Assignment).filter_by(name=name).first()
    assignment = assignment or api.Assignment(name, course_id=gradebook.course_id)
    session.add(assignment)
    notebook = next((notebook for notebook in assignment.notebooks if notebook.name == name), None)
    notebook = notebook or api.Notebook(name=name, assignment=assignment)
    notebook.kernelspec = json.dumps(released.notebook["metadata"].get("kernelspec", {}))
    session.add(notebook)
    existing = {(type(cell), cell.name): cell for cell in [*notebook._base_cells, *notebook.source_cells]}
    with session.no_autoflush:
        for kind, label, values in _rows(released, course.words()):
            row = existing.pop((kind, label), None) or kind(name=label, notebook=notebook)
            for key, value in values.items():
                setattr(row, key, value)
            session.add(row)
    for row in existing.values():
        _retire(session, row, course, memory)
    _bring_back(session, {cell.id for cell in existing.values()}, course, memory)
    return assignment


def _rows(released: ReleasedNotebook, words: Words) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    for cell in released.cells:
        marks, cell_type = nbgrader_metadata(cell), cell["cell_type"]
        if not (label := marks.get("grade_id")):
            continue
        is_locked = not marks.get("solution") and bool(marks.get("grade") or marks.get("locked"))
        source = {"source": released.whole_sources[label], "checksum": marks.get("checksum")}
        if released.exercises and is_locked and marks.get("grade") and cell_type == "code":
            source = _refusal(cell, words)
        yield api.SourceCell, label, {"cell_type": cell_type, "locked": is_locked, **source}
        if marks.get("solution"):
            yield api.SolutionCell, label, {}
        if marks.get("grade") or marks.get("task"):
            kind = api.TaskCell if marks.get("task") else api.GradeCell
            yield kind, label, {"cell_type": cell_type, "max_score": float(marks["points"])}


def _refusal(test_cell: dict[str, Any], words: Words) -> dict[str, Any]:
    """Without the kit, nbgrader puts the gradebook's copy of each test cell into the notebook and runs that.

    So this gives no marks whichever checker the student holds, and needs nothing installed.
    """
    source = f"raise RuntimeError({words.say('nbgrader.not-in-charge')!r})"
    return {"source": source, "checksum": compute_checksum(nbformat.from_dict(test_cell | {"source": source}))}


def _retire(session: Any, cell: Any, course: Course, memory: Memory) -> None:
    """A dropped cell goes, unless a person marked or commented on it. Then it stays, and adds nothing to any total."""
    grades = session.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = session.query(api.Comment).filter_by(cell_id=cell.id).all()
    for grade in grades:
        if grade.manual_score is not None or grade.extra_credit:
            mark = {"manual": grade.manual_score, "extra": grade.extra_credit, "review": grade.needs_manual_grade}
            memory.remember(SET_ASIDE, grade.id, mark | {"work": _work(course, grade)})
    set_aside = memory.recall(SET_ASIDE)
    if any(grade.id in set_aside for grade in grades) or any(comment.manual_comment for comment in comments):
        cell.max_score = 0.0
        for grade in grades:
            grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade = 0.0, None, None, False
    else:
        for row in [*grades, *comments, cell]:
            session.delete(row)


def _bring_back(session: Any, dropped: set[str], course: Course, memory: Memory) -> None:
    for id, mark in memory.recall(SET_ASIDE).items():
        grade = session.get(api.Grade, id)
        if grade and grade.cell_id in dropped:
            continue
        if grade:
            grade.auto_score, grade.manual_score, grade.extra_credit = None, mark["manual"], mark["extra"]
            grade.needs_manual_grade = mark["review"] or mark["work"] != _work(course, grade)
        memory.forget(SET_ASIDE, id)


def _work(course: Course, grade: Any) -> str:
    return Submission(course.submitted / grade.student.id / grade.assignment.name).hash
