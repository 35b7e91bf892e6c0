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
    notes: list[Message] = field(default_factory=list)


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
    if text.count("[") + text.count("{") > MAX_JSON_CONTAINERS:  # each costs many times its size in memory
        raise Unreadable("too-many-parts")
    try:
        plain = json.loads(text, strict=False)
    except RecursionError as error:
        raise Unreadable("too-deep") from error
    except ValueError as error:
        raise Unreadable("broken-json", line=getattr(error, "lineno", 1)) from error
    notebook = Notebook(_cells(plain))
    about = _field(plain, "metadata", "attnkit")
    notebook.assignment, notebook.language = _text(_field(about, "assignment")), _text(_field(about, "language"))
    if notebook.assignment is None:  # Colab drops the notebook's own metadata
        named = {name for cell in notebook.cells for name in _SETUP_CALL.findall(cell.source)}
        notebook.assignment = named.pop() if len(named) == 1 else None
    kernel = _text(_field(plain, "metadata", "kernelspec", "name"))
    if kernel not in (None, "python3"):
        notebook.notes.append(Message("note.kernel", {"kernel": kernel}))
    return notebook


def _cells(plain: dict[str, Any]) -> list[Cell]:
    found = plain.get("cells")
    sheets = plain.get("worksheets")
    if found is None and isinstance(sheets, list) and sheets:  # nbformat 3
        found = _field(sheets[0], "cells")
    if not isinstance(found, list):
        raise Unreadable("not-a-notebook")
    if len(found) > MAX_CELLS:
        raise Unreadable("too-many-cells", limit=MAX_CELLS)
    cells = [_cell(item) for item in found if isinstance(item, dict)]
    code = "\n".join(cell.source for cell in cells if cell.kind == "code")
    if len(code) > MAX_SOURCE_CHARACTERS or code.count("\n") + code.count(";") > MAX_SOURCE_LINES:
        raise Unreadable("too-much-code", limit=MAX_SOURCE_CHARACTERS, lines=MAX_SOURCE_LINES)
    return cells


def _cell(plain: dict[str, Any]) -> Cell:
    source = plain.get("source", plain.get("input"))
    if isinstance(source, list):
        source = "".join(line for line in source if isinstance(line, str))
    kind = plain.get("cell_type")
    return Cell(
        "markdown" if kind == "heading" else kind if kind in ("markdown", "raw") else "code",
        clean_source(source if isinstance(source, str) else ""),
        _text(grade_id(plain)),
        _text(plain.get("id")) or _text(_field(plain, "metadata", "id")),  # Colab keeps the id in the metadata
    )


def clean_source(source: str) -> str:
    source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").removeprefix("\ufeff")
    return source.encode("utf-8", errors="replace").decode()  # JSON can carry lone surrogates


def _field(plain: Any, *keys: str) -> Any:
    for key in keys:
        plain = plain.get(key) if isinstance(plain, dict) else None
    return plain


def _text(value: Any) -> str | None:
    return clean_source(value[:200]) if isinstance(value, str) and value else None
