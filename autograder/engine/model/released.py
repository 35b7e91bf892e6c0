"""An assignment's released notebook and its cells' nbgrader metadata, as data that needs no nbgrader."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any


def check_cell_of(exercise: str) -> str:
    """The `grade_id` of the cell that carries an exercise's points."""
    return f"test_{exercise}"


def nbgrader_metadata(cell: Mapping[str, Any]) -> dict[str, Any]:
    """Empty where a cell has none, or something else in its place."""
    metadata = cell.get("metadata")
    own = metadata.get("nbgrader") if isinstance(metadata, dict) else None
    return own if isinstance(own, dict) else {}


def grade_id(cell: Mapping[str, Any]) -> str | None:
    label = nbgrader_metadata(cell).get("grade_id")
    return label if isinstance(label, str) else None


def new_nbgrader_metadata(label: str, **roles: Any) -> dict[str, Any]:
    """`roles` are `solution`, `grade`, `locked` and `points`."""
    usual = {"grade": False, "locked": False, "solution": False, "task": False, "schema_version": 3}
    return {"nbgrader": usual | {"grade_id": label} | roles}


@dataclass(frozen=True)
class Item:
    """Something that has points."""

    name: str
    cell: str
    """The `grade_id` that holds its grade."""
    kind: str
    """`exercise`, `test` for an ordinary nbgrader test cell, `written` or `task` for what a person marks."""
    points: float


@dataclass
class ReleasedNotebook:
    assignment: str
    notebook: dict[str, Any]
    """As released."""
    whole_sources: dict[str, str]
    """By `grade_id`, hidden tests included."""
    exercises: list[str]
    """Those that are graded."""
    lesson_texts: list[str]
    """The lesson's own cells in every language. None of them is a student's work."""
    text_stubs: list[str]
    """What stands in an unanswered text cell, in every language."""
    answer_names: list[str]
    """The names that the reference answers bind."""

    @property
    def cells(self) -> list[dict[str, Any]]:
        cells: list[dict[str, Any]] = self.notebook["cells"]
        return cells

    @cached_property
    def answer_cells(self) -> set[str]:
        return {marks["grade_id"] for marks in map(nbgrader_metadata, self.cells) if marks.get("solution")}

    @cached_property
    def items(self) -> list[Item]:
        exercise_of = {check_cell_of(name): name for name in self.exercises}
        items = []
        for marks in map(nbgrader_metadata, self.cells):
            if marks.get("grade") or marks.get("task"):
                cell = marks["grade_id"]
                if cell in exercise_of:
                    kind = "exercise"
                elif marks.get("task"):
                    kind = "task"
                else:
                    kind = "written" if marks["solution"] else "test"
                items.append(Item(exercise_of.get(cell, cell), cell, kind, float(marks["points"])))
        return items

    @property
    def max_score(self) -> float:
        return sum(item.points for item in self.items)
