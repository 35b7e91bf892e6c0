"""Putting one submission into `submitted/` without losing the one before it."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradebook.submission import TIMESTAMP, Submission
from autograder.lms.archive import Unusable

RECORD = "submission.json"
PASSED_OVER = "passed_over"
"""In the record of an attempt that the instructor put aside for an earlier one."""


@dataclass(frozen=True)
class Stored:
    outcome: Literal["new", "unchanged", "replaced"]
    earlier: Path | None = None


def history_of(folder: Path) -> Path:
    return folder.parent / ".earlier" / folder.name


def earlier_attempts(folder: Path) -> dict[int, Path]:
    return dict(sorted((int(path.name), path) for path in history_of(folder).glob("*/") if path.name.isdecimal()))


def shelve(folder: Path) -> Path:
    history_of(folder).mkdir(parents=True, exist_ok=True)
    return folder.rename(history_of(folder) / str(max(earlier_attempts(folder), default=0) + 1))


def write_record(folder: Path, record: Mapping[str, object]) -> None:
    write_atomically(folder / RECORD, _encoded({"format": 1, **record}))


def _encoded(record: Mapping[str, object]) -> bytes:
    return (json.dumps(record, ensure_ascii=False, indent=2) + "\n").encode()


def store(folder: Path, files: Mapping[str, bytes], record: Mapping[str, object]) -> Stored:
    """Make `folder` (submitted/STUDENT/ASSIGNMENT) hold `files`. Raises Unusable where what is there has to stay."""
    history = history_of(folder)
    incoming = folder.with_name(f".incoming-{folder.name}")
    for path in (folder.parent, folder, history.parent, history, incoming):
        if path.is_symlink() or path.is_file():
            raise Unusable(f"{path} is a link or a file, not a folder: move it away and collect again")
    contents = {**files, RECORD: _encoded(record)}
    try:
        is_taken = folder.is_dir() and any(folder.iterdir())
        if is_taken and _is_same(folder, files, record):
            for name, data in contents.items():
                if _content(folder / name) != data:
                    write_atomically(folder / name, data)
            return Stored("unchanged")

        for attempt in earlier_attempts(folder).values():
            if is_taken and Submission(attempt).record.get(PASSED_OVER) and _holds(attempt, files):
                raise Unusable("you chose an earlier attempt instead of this one")

        shutil.rmtree(incoming, ignore_errors=True)  # left by a run that was killed
        for name, data in contents.items():
            write_atomically(incoming / name, data)
        earlier = None
        if is_taken:
            earlier = shelve(folder)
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
    return (notebook in names) == (notebook in files) and _holds(folder, files)


def _holds(folder: Path, files: Mapping[str, bytes]) -> bool:
    names = {path.name for path in folder.iterdir()}
    # A timestamp may be added to a submission, and one that the instructor wrote stays.
    return all(_content(folder / name) == data for name, data in files.items() if name != TIMESTAMP or name in names)


def _attachment(folder: Path) -> object:
    try:
        return json.loads(_content(folder / RECORD) or b"{}").get("attachment")
    except (ValueError, AttributeError):
        return None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
