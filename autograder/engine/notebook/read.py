"""Find and parse a notebook, however it was named."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.engine.model.released import grade_id
from autograder.engine.words import Message

MAX_FILE_MB = 100
MAX_CELLS = 5000
MAX_CELL_CHARACTERS = 200_000
MAX_SOURCE_CHARACTERS = 1_000_000
MAX_SOURCE_LINES = 20_000
MAX_JSON_CONTAINERS = 3_000_000

NOTEBOOK_SUFFIX = re.compile(r"\.ipynb(\.txt|\.json|\.ipynb)*\s*$", re.IGNORECASE)
_PADDING = " \t\r\n\0\x1a\ufeff"  # left around a file by interrupted copies and old Windows tools
_STRING_OR_COMMENT = re.compile(r"""(?s:"{3}.*?(?:"{3}|\Z)|'{3}.*?(?:'{3}|\Z))|"[^"\n]*"?|'[^'\n]*'?|#.*""")
_SETUP_CALL = re.compile(r"""^kit = start\(["']([^"'\n]{1,200})["']""", re.MULTILINE)


class Unreadable(Exception):
    def __init__(self, key: str, **facts: Any) -> None:
        super().__init__(key)
        self.reason = Message(f"unreadable.{key}", facts)


@dataclass
class Cell:
    kind: str
    source: str
    grade_id: str | None = None
    id: str | None = None


@dataclass
class Notebook:
    cells: list[Cell]
    assignment: str | None = None
    """Which assignment the notebook's metadata says it is."""
    language: str | None = None
    python: tuple[int, ...] = ()
    """The version that it was last run with."""
    notes: list[Message] = field(default_factory=list)
    path: str = ""
    """Among the files of its submission."""


def is_notebook_name(name: str) -> bool:
    return bool(NOTEBOOK_SUFFIX.search(name))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_FILE_MB * 2**20:
                raise Unreadable("too-large", limit=MAX_FILE_MB)
            return file.read()
    except OSError as error:
        raise Unreadable("cannot-open", reason=error.strerror) from error


def parse_notebook(data: bytes | str) -> Notebook:
    text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), errors="replace")
    text = text.rstrip(_PADDING).lstrip("\ufeff")
    if not text:
        raise Unreadable("empty")
    if not text.lstrip().startswith("{"):
        raise Unreadable("not-a-notebook")
    if _has_too_many_containers(text):  # each costs many times its size in memory
        raise Unreadable("too-many-parts")
    try:
        stored = json.loads(text, strict=False)
    except RecursionError as error:
        raise Unreadable("too-deep") from error
    except ValueError as error:
        raise Unreadable("broken-json", line=getattr(error, "lineno", 1)) from error
    notebook = Notebook(_cells(stored))
    about = _field(stored, "metadata", "attnkit")
    notebook.assignment, notebook.language = _text(_field(about, "assignment")), _text(_field(about, "language"))
    if notebook.assignment is None:  # Colab drops the notebook's own metadata
        named = {name for cell in notebook.cells for name in _SETUP_CALL.findall(cell.source)}
        notebook.assignment = named.pop() if len(named) == 1 else None
    version = _text(_field(stored, "metadata", "language_info", "version")) or ""
    notebook.python = tuple(map(int, re.findall(r"[0-9]{1,3}", version)[:2]))
    kernel = _text(_field(stored, "metadata", "kernelspec", "name"))
    if kernel not in (None, "python3", "python"):  # the last is JupyterLite's
        notebook.notes.append(Message("note.kernel", {"kernel": kernel}))
    return notebook


def _has_too_many_containers(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_JSON_CONTAINERS:
        return False
    outside_strings = re.sub(r'"[^"]*"', "", text.replace("\\\\", "").replace('\\"', ""))
    return outside_strings.count("[") + outside_strings.count("{") > MAX_JSON_CONTAINERS


def _count_lines(code: str) -> int:
    """A `;` between statements starts a new one."""
    return code.count("\n") + _STRING_OR_COMMENT.sub("", code).count(";")


def _cells(stored: dict[str, Any]) -> list[Cell]:
    found = stored.get("cells")
    sheets = stored.get("worksheets")
    if found is None and isinstance(sheets, list) and sheets:  # nbformat 3
        found = _field(sheets[0], "cells")
    if not isinstance(found, list):
        raise Unreadable("not-a-notebook")
    if len(found) > MAX_CELLS:
        raise Unreadable("too-many-cells", limit=MAX_CELLS)
    cells = [_cell(item) for item in found if isinstance(item, dict)]
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    if len(code) > MAX_SOURCE_CHARACTERS or _count_lines(code) > MAX_SOURCE_LINES:
        raise Unreadable("too-much-code", limit=MAX_SOURCE_CHARACTERS, lines=MAX_SOURCE_LINES)
    return cells


def _cell(stored: dict[str, Any]) -> Cell:
    source = stored.get("source", stored.get("input"))
    if isinstance(source, list):
        source = "".join(line for line in source if isinstance(line, str))
    kind = stored.get("cell_type")
    return Cell(
        "markdown" if kind == "heading" else kind if kind in ("markdown", "raw") else "code",
        clean_source(source if isinstance(source, str) else ""),
        _text(grade_id(stored)),
        _text(stored.get("id")) or _text(_field(stored, "metadata", "id")),  # Colab keeps the id in the metadata
    )


def clean_source(source: str) -> str:
    source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").removeprefix("\ufeff")
    return source.encode("utf-8", errors="replace").decode()  # JSON can carry lone surrogates


def _field(stored: Any, *keys: str) -> Any:
    for key in keys:
        stored = stored.get(key) if isinstance(stored, dict) else None
    return stored


def _text(value: Any) -> str | None:
    return clean_source(value[:200]) if isinstance(value, str) and value else None
