"""A folder of work that was handed in. Nothing here writes to it, and no link in it is followed."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from autograder.engine.notebook.own_files import MAX_MB
from autograder.engine.notebook.read import Unreadable, is_notebook_name, read_bytes

MAX_FILES = 5000
MAX_NOTEBOOKS = 30


@dataclass
class WorkFolder(Mapping[str, bytes]):
    """Its notebooks, and the modules and data that came with them, by path. Each is read only when it is asked for."""

    folder: Path
    not_work: ClassVar[tuple[str, ...]] = ()

    def __iter__(self) -> Iterator[str]:
        if self.notebooks is None:
            raise Unreadable("too-many-files", limit=MAX_FILES, notebooks=MAX_NOTEBOOKS)
        return (path.relative_to(self.folder).as_posix() for path in self._paths or ())

    def __len__(self) -> int:
        return len(self._paths or ())

    def __getitem__(self, name: str) -> bytes:
        return read_bytes(self.folder / name)

    @cached_property
    def _paths(self) -> list[Path] | None:
        found, count = [], 0
        for current, folders, files in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith((".", "__")) and name != "site-packages"]
            count += len(files) + len(folders)
            paths = [Path(current, name) for name in files if not name.startswith("._") and name not in self.not_work]
            plain = [path for path in paths if path.is_file() and not path.is_symlink()]
            found += [path for path in plain if is_notebook_name(path.name) or path.stat().st_size <= MAX_MB * 2**20]
            if count > MAX_FILES:
                return None
        return sorted(found)

    @cached_property
    def notebooks(self) -> list[Path] | None:
        """None when there are too many files to look through."""
        found = [path for path in self._paths or () if is_notebook_name(path.name)]
        return None if self._paths is None or len(found) > MAX_NOTEBOOKS else found
