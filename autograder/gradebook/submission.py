"""A folder `submitted/STUDENT/ASSIGNMENT/`. Nothing here writes to it, and no link in it is followed."""

import contextlib
import hashlib
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from autograder.course.folder import Course
from autograder.engine.notebook.read import MAX_FILE_MB, is_notebook_name
from autograder.errors import require_format
from autograder.files import decode, digest
from autograder.grading.folder import WorkFolder

TIMESTAMP, SECRET = "timestamp.txt", "submission_secret.txt"
SIDE_FILES = (TIMESTAMP, SECRET, "submission.json")
"""What nbgrader's exchange and `attnkit collect` put beside a notebook."""


def submitters(submitted: Path, assignment: str) -> list[str]:
    folders = submitted.iterdir() if submitted.is_dir() else ()
    return sorted(
        folder.name for folder in folders if not folder.name.startswith(".") and (folder / assignment).is_dir()
    )


class Submission(WorkFolder):
    not_work = SIDE_FILES

    @property
    def student(self) -> str:
        return self.folder.parent.name

    @cached_property
    def hash(self) -> str:
        hasher = hashlib.sha256(b"too many" if self.notebooks is None else b"")
        for path in self.notebooks or ():
            hasher.update(os.fsencode(path.relative_to(self.folder)) + b"\0")
            with contextlib.suppress(OSError), path.open("rb") as file:
                hasher.update(file.read() if path.stat().st_size <= MAX_FILE_MB * 2**20 else b"too large")
        return hasher.hexdigest()[:24]

    @cached_property
    def file_hashes(self) -> list[str]:
        """Of what is no notebook."""
        hashes = []
        for path in self._paths or ():
            if not is_notebook_name(path.name):
                with contextlib.suppress(OSError):
                    hashes.append(digest(os.fsencode(path.relative_to(self.folder)), path.read_bytes()))
        return hashes

    def side_file(self, name: str) -> bytes | None:
        path = self.folder / name
        with contextlib.suppress(OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_size < 2**20:
                return path.read_bytes()
        return None

    @property
    def timestamp(self) -> str:
        return decode(self.side_file(TIMESTAMP) or b"")[0].strip()

    @property
    def has_participant_number(self) -> bool:
        """Whether it is filed under Moodle's number, which is not the same person's in another assignment."""
        return self.record.get("lms") == "moodle" and "lms_id" not in self.record

    @cached_property
    def record(self) -> dict[str, Any]:
        """What `attnkit collect` knew of it."""
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(self.side_file("submission.json") or b"{}"), dict):
                require_format(record.get("format"), 1, str(self.folder / "submission.json"))
                return record
        return {}


def kept_submission(course: Course, student: str, assignment: str) -> Submission:
    """An instructor may have archived `submitted/`; the graded copy keeps the side files."""
    folder = course.submitted / student / assignment
    return Submission(folder if folder.is_dir() else course.autograded / student / assignment)
