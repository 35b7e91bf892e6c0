"""An assignment's notebook as plain data, so that workers need not import nbgrader."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any


def check_cell_of(exercise: str) -> str:
    """The `grade_id` of the cell that carries an exercise's points."""
    return f"test_{exercise}"


def marking(cell: dict[str, Any]) -> dict[str, Any]:
    """A cell's nbgrader metadata."""
    metadata: dict[str, Any] = cell["metadata"].get("nbgrader", {})
    return metadata


@dataclass(frozen=True)
class Item:
    """Something that has points."""

    name: str
    cell: str
    """The `grade_id` that holds its grade."""
    kind: str
    """`exercise`, `test` for a plain nbgrader test cell, `written` or `task` for what a person marks."""
    points: float


@dataclass
class ReleasedNotebook:
    assignment: str
    notebook: dict[str, Any]
    """As released."""
    whole_sources: dict[str, str]
    """By `grade_id`, hidden tests included."""
    exercises: list[str]

    @property
    def cells(self) -> list[dict[str, Any]]:
        cells: list[dict[str, Any]] = self.notebook["cells"]
        return cells

    @cached_property
    def items(self) -> list[Item]:
        exercise_of = {check_cell_of(name): name for name in self.exercises}
        items = []
        for marks in map(marking, self.cells):
            if marks.get("grade") or marks.get("task"):
                cell = marks["grade_id"]
                kind = "task" if marks.get("task") else "written" if marks["solution"] else "test"
                items.append(
                    Item(
                        exercise_of.get(cell, cell),
                        cell,
                        "exercise" if cell in exercise_of else kind,
                        float(marks["points"]),
                    )
                )
        return items

    @property
    def max_score(self) -> float:
        return sum(item.points for item in self.items)
