"""Tell students what an assignment asks of them: difficulty, time, points and due date."""

import html
import json
import re
from datetime import UTC, datetime
from typing import Any

from nbformat import NotebookNode, from_dict

from autograder.course.folder import Course
from autograder.course.lesson import MAX_DIFFICULTY, Estimate
from autograder.course.settings import Settings, in_zone
from autograder.engine.model.released import ReleasedNotebook, grade_id
from autograder.engine.words import Words
from autograder.grading.additions import addition

_SUMMARY = "attnkit-summary"


def add_facts(notebook: NotebookNode, course: Course, name: str, words: Words, due: datetime | None) -> None:
    """In cells of their own, which grading never sees: a new estimate or due date changes no result."""
    released = ReleasedNotebook(name, notebook, {}, course.graded_exercises(name), [], [], [])
    points, estimates = _points(released), course.lessons[name].estimates
    cells: list[Any] = []
    for cell in notebook.cells:
        label = grade_id(cell) or ""
        is_dropped = label in course.settings.of(name).dropped_exercises
        if line := _of_answer(estimates.get(label, Estimate()), points.get(label), is_dropped, words):
            cells.append(_cell(f"attnkit-facts-{len(cells)}", [line]))
        cells.append(cell)
    minutes = [estimates.get(label, Estimate()).minutes for label in released.answer_cells]
    totals = [words.say("release.total", points=_counted_points(released.max_score, words)), _time(minutes, words)]
    if due:
        totals.append(words.say("release.due", due=_with_zone(due, course.settings)))
    summary = _cell(_SUMMARY, [_joined(totals), words.say("release.may-change" + ("-due" if due else ""))])
    summary.metadata["attnkit"] = {"points": points, "due": _stored(due, course.settings)}
    cells.insert(1 if cells and cells[0].cell_type == "markdown" and not grade_id(cells[0]) else 0, summary)
    if notebook.nbformat_minor < 5:  # which has no ids
        for cell in cells:
            cell.pop("id", None)
    notebook.cells = cells


def summary_of(released: NotebookNode) -> str:
    """Its total points, time and due date, as one line of plain text."""
    cell = next(cell for cell in released.cells if "points" in cell.metadata.get("attnkit", {}))
    return html.unescape(re.sub(r"<[^<>]*>|\*\*", "", cell.source.partition("\n")[0]))


def outdated_facts(course: Course, released: ReleasedNotebook, due: datetime | None) -> list[str]:
    """A warning if the notebook in `assignments/` tells students what no longer holds."""
    name = released.assignment
    path = course.released / name / f"{name}.ipynb"
    try:
        cells = json.loads(path.read_bytes())["cells"]
        shown = next(cell["metadata"]["attnkit"] for cell in cells if "points" in cell["metadata"].get("attnkit", {}))
        wrong = ["points"] if shown["points"] != _points(released) else []
        wrong += ["a due date"] if shown["due"] not in (None, _stored(due, course.settings)) else []
    except (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration):
        return []  # it was not released, or not with them
    if not wrong:
        return []
    return [
        f"{path.relative_to(course.root).as_posix()} shows {' and '.join(wrong)} that you have since changed. "
        f"Run `attnkit release {name}`, and tell the students who already have it."
    ]


def _points(released: ReleasedNotebook) -> dict[str, float]:
    return {item.name: item.points for item in released.items}


def _of_answer(estimate: Estimate, points: float | None, is_dropped: bool, words: Words) -> str:
    parts = []
    if level := estimate.difficulty:
        stars = "★" * level + "☆" * (MAX_DIFFICULTY - level)
        parts.append(words.say("release.difficulty", stars=stars))
    if estimate.minutes:
        parts.append(words.say("release.time", time=_duration(estimate.minutes, words)))
    if is_dropped:
        parts.append(words.say("release.not-graded"))
    elif points is not None and (points or parts):
        parts.append(f"**{_counted_points(points, words)}**")
    return _joined(parts)


def _time(minutes: list[int | None], words: Words) -> str:
    if not (total := sum(filter(None, minutes))):
        return ""
    return words.say("release.time" if all(minutes) else "release.time-at-least", time=_duration(total, words))


def _duration(total: int, words: Words) -> str:
    hours, minutes = divmod(total, 60)
    key = "hours-minutes" if hours and minutes else "hours" if hours else "minutes"
    return words.say(f"release.{key}", hours=hours, minutes=minutes)


def _counted_points(points: float, words: Words) -> str:
    return words.say("release.one-point" if points == 1 else "release.points", points=f"{points:.10g}")


def _with_zone(due: datetime, settings: Settings) -> str:
    local = in_zone(due, settings)
    offset = f"UTC{local.isoformat()[-6:]}" if local.utcoffset() else "UTC"
    zone = ", ".join(dict.fromkeys([settings.late.timezone, offset]))
    return f"{local:%Y-%m-%d %H:%M} ({zone})"


def _stored(due: datetime | None, settings: Settings) -> str | None:
    return in_zone(due, settings).astimezone(UTC).isoformat() if due else None


def _joined(parts: list[str]) -> str:
    return " · ".join(filter(None, parts))


def _cell(id: str, paragraphs: list[str]) -> Any:
    source = "\n\n".join(addition(html.escape(text, quote=False)) for text in paragraphs)
    return from_dict({"cell_type": "markdown", "id": id, "metadata": {"editable": False}, "source": source})
