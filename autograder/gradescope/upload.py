"""What a student uploads: the notebook to grade, and perhaps their earlier ones."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from autograder.engine.notebook.read import Unreadable, is_notebook_name
from autograder.grading.folder import WorkFolder
from autograder.grading.submission import Files, decode_notebook

_MAX_FILE_MB = 50  # reading a notebook can take ten times its size, and the container has 768 MB


class Upload(WorkFolder):
    def __getitem__(self, name: str) -> bytes:
        if len(content := super().__getitem__(name)) > _MAX_FILE_MB * 2**20:
            raise Unreadable("too-large", limit=_MAX_FILE_MB)
        return content


@dataclass
class _Part(Mapping[str, bytes]):
    whole: Files
    paths: list[str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, path: str) -> bytes:
        return self.whole[path]


def other_work(upload: Files, assignments: Collection[str]) -> dict[str, Files]:
    """For each of these assignments that has notebooks here: those, and all the modules and data."""
    try:
        paths = list(upload) if assignments else []
    except Unreadable:  # grading says so
        return {}
    homes = {path: _home(upload, path, assignments) for path in paths if is_notebook_name(path)}
    return {
        name: _Part(upload, [path for path in paths if homes.get(path, name) == name])
        for name in assignments
        if name in homes.values()
    }


def _home(upload: Files, path: str, assignments: Collection[str]) -> str | None:
    """The assignment that a notebook says it is for, or else the last that its path names."""
    with contextlib.suppress(Unreadable):
        named = max((name for name in assignments if name in path), key=path.rindex, default=None)
        return decode_notebook(upload[path]).assignment or named
    return None
