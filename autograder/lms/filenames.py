"""What a file's name says: its kind, and the student that Canvas or Moodle wrote in front of it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from autograder.engine.notebook.read import NOTEBOOK_SUFFIX, is_notebook_name
from autograder.lms.safe_names import safe_name

Lms = Literal["canvas", "moodle"]

_MOODLE = re.compile(r"(?:(.*?)_)??([0-9]{1,18})_assignsubmission_[a-z]+(?:_(.*))?", re.DOTALL)
_MOODLE_DEFAULT_TEAM = re.compile(r"([^_]+)_assignsubmission_[a-z]+(?:_(.*))?", re.DOTALL)
# A lookahead, to find overlapping readings. Ids never start with 0, which tells them from "01_self_attention".
_CANVAS_IDS = re.compile(r"_(?=([1-9][0-9]{0,17})_([1-9][0-9]{0,17})_(.+))", re.DOTALL)
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?(anon_(?![0-9]+_)[A-Za-z0-9]+)_(?:([0-9]{1,18})_)?(.+)", re.DOTALL)
_CANVAS_TEXT = re.compile(r"(.*)_([1-9][0-9]{0,17})_((?:text|link)\.html)", re.DOTALL)


@dataclass(frozen=True)
class Label:
    student: str
    file_name: str  # as the student named it
    name: str | None = None
    late: bool = False
    attachment: int | None = None  # Canvas's; it grows with every upload
    note: str | None = None


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def is_checker(name: str) -> bool:
    return name.startswith("checker_") and is_zip(name)


def stem(name: str) -> str:
    return NOTEBOOK_SUFFIX.sub("", name) if is_notebook_name(name) else name.rsplit(".", 1)[0]


def moodle_labels(names: Collection[str]) -> dict[str, Label]:
    matches = filter(None, map(_MOODLE.fullmatch, names))
    labels = {
        match[0]: Label(match[2], match[3] or "", match[1] or None)
        for match in matches
        if not _CANVAS_IDS.search(match[1] or "")  # then it is only what a student called a file on Canvas
    }
    default = filter(None, map(_MOODLE_DEFAULT_TEAM.fullmatch, names))
    return {match[0]: Label(safe_name(match[1]), match[2] or "", match[1]) for match in default} | labels


def canvas_labels(names: Collection[str], assignment: str) -> dict[str, Label]:
    readings = {name: found for name in names if (found := _canvas_readings(name))}
    usual = {_digits(found[0]) for found in readings.values() if len(found) == 1}
    return {name: _likeliest(found, usual, assignment) for name, found in readings.items()}


def _canvas_readings(file: str) -> list[Label]:
    """A name that ends in a number, or a file name that starts with one, gives more than one reading."""
    if match := _CANVAS_ANONYMOUS.fullmatch(file):
        return [Label(match[2], match[4], None, bool(match[1]), int(match[3]) if match[3] else None)]
    readings = [
        _canvas_label(file[: match.start()], match[1], int(match[2]), match[3]) for match in _CANVAS_IDS.finditer(file)
    ]
    if match := _CANVAS_TEXT.fullmatch(file):
        return readings or [_canvas_label(match[1], match[2], None, match[3])]
    # Numbers further on, beyond the first run of them, are the student's own text.
    head = re.match(r".*?_[0-9]+_[0-9]+_(?:[0-9]+_)*(?:LATE_[0-9]+_[0-9]+_)?", file, re.DOTALL)
    within = [label for label in readings if head and len(file) - len(label.file_name) <= head.end()]
    return within or readings[:1]


def _canvas_label(front: str, student: str, attachment: int | None, file_name: str) -> Label:
    name = re.sub(r"(^|_)LATE$", "", front)
    return Label(student, file_name, None if name in ("", "anon") else name, name != front, attachment)


def _digits(label: Label) -> tuple[int, int]:
    return len(label.student), len(str(label.attachment))


def _likeliest(readings: list[Label], usual: set[tuple[int, int]], assignment: str) -> Label:
    """Canvas itself takes the first pair of numbers; a later pair wins only if the first is unlike the class's."""
    first = readings[0]
    if len(readings) == 1 or first.late or _digits(first) in usual:
        return first
    better = [label for label in readings if _digits(label) in usual]
    if not better and len(first.student) <= 2:
        better = [label for label in readings if label.late or label.file_name.startswith(assignment)]
    chosen = better[0] if better else first
    others = " or ".join(sorted({label.student for label in readings if label is not chosen}))
    return replace(chosen, note=f"The file's name could also mean Canvas user {others}: check the id.")
