"""Putting one submission into `submitted/` without losing the one before it."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.lms.archive import Unusable
from autograder.lms.owners import TIMESTAMP

RECORD = "submission.json"


@dataclass(frozen=True)
class Stored:
    outcome: Literal["new", "unchanged", "replaced"]
    earlier: Path | None = None


def store(folder: Path, files: Mapping[str, bytes], record: Mapping[str, object]) -> Stored:
    """Make `folder` (submitted/STUDENT/ASSIGNMENT) hold `files`. Raises Unusable where what is there has to stay."""
    history = folder.parent / ".earlier" / folder.name
    incoming = folder.with_name(f".incoming-{folder.name}")
    for path in (folder.parent, folder, history.parent, history, incoming):
        if path.is_symlink() or path.is_file():
            raise Unusable(f"{path} is a link or a file, not a folder: move it away and collect again")
    contents = {**files, RECORD: (json.dumps(record, ensure_ascii=False, indent=2) + "\n").encode()}
    try:
        is_taken = folder.is_dir() and any(folder.iterdir())
        if is_taken and _is_same(folder, files, record):
            for name, data in contents.items():
                if _content(folder / name) != data:
                    write_atomically(folder / name, data)
            return Stored("unchanged")

        shutil.rmtree(incoming, ignore_errors=True)  # left by a run that was killed
        for name, data in contents.items():
            write_atomically(incoming / name, data)
        earlier = None
        if is_taken:
            history.mkdir(parents=True, exist_ok=True)
            used = {path.name for path in history.iterdir()}
            earlier = folder.rename(history / next(name for name in map(str, count(1)) if name not in used))
        elif folder.is_dir():
            folder.rmdir()
        incoming.rename(folder)
    except OSError as error:
        raise KitError(f"Cannot write {folder}: {error.strerror}. Mend that and collect again.") from error
    return Stored("replaced", earlier) if earlier else Stored("new")


def _is_same(folder: Path, files: Mapping[str, bytes], record: Mapping[str, object]) -> bool:
    """Whether the submission in `folder` is this one. Raises Unusable if it is a better one."""
    there, here = _attachment(folder), record.get("attachment")
    if isinstance(there, int) and isinstance(here, int) and here < there:
        raise Unusable("a newer attempt is already collected")
    names = {path.name for path in folder.iterdir()}
    if not files and names != {RECORD}:
        raise Unusable("the submission collected earlier stays, as this one cannot be read")
    notebook = f"{folder.name}.ipynb"
    if (notebook in names) != (notebook in files):
        return False
    # A timestamp may be added to a submission, and one that the instructor wrote stays.
    return all(_content(folder / name) == data for name, data in files.items() if name != TIMESTAMP or name in names)


def _attachment(folder: Path) -> object:
    try:
        return json.loads(_content(folder / RECORD) or b"{}").get("attachment")
    except (ValueError, AttributeError):
        return None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
