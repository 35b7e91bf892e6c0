"""The modules and data that lie beside a notebook. Only those that its code names are read."""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from autograder.engine.notebook.read import Unreadable, is_notebook_name

MAX_FILES = 50
MAX_MB = 5
_NEITHER_SOURCE_NOR_DATA = (".zip", ".whl", ".pyc", ".so", ".pyd")


@dataclass
class OwnFiles:
    readers: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    """By path from the notebook's folder."""

    @classmethod
    def beside(cls, notebook: str, paths: Iterable[str], read: Callable[[str], bytes]) -> "OwnFiles":
        """Handing in may have changed the folders, so a module is also found by its name alone."""
        folder, placed, loose = PurePosixPath(notebook).parent, {}, {}
        for name in sorted(paths):
            path = PurePosixPath(name)
            if is_notebook_name(name) or path.suffix in _NEITHER_SOURCE_NOR_DATA or ".." in path.parts:
                continue
            if path.is_relative_to(folder) and not path.is_absolute():
                placed[str(path.relative_to(folder))] = partial(read, name)
            if path.suffix == ".py" and path.stem != "__init__":
                loose[path.name] = partial(read, name)
        folders = {parent.name for path in placed for parent in PurePosixPath(path).parents}
        return cls({name: reader for name, reader in loose.items() if name[:-3] not in folders} | placed)

    def named_in(self, code: str) -> dict[str, bytes]:
        """And those that the modules among them name."""
        found: dict[str, bytes] = {}
        waiting, sources = sorted(self.readers, key=lambda path: not path.endswith(".py")), [code]
        room = MAX_MB * 2**20
        while waiting and sources:
            source = sources.pop()
            words = set(re.findall(r"\w+", source))
            for path in [path for path in waiting if _is_named(PurePosixPath(path), source, words)][:MAX_FILES]:
                waiting.remove(path)
                with contextlib.suppress(Unreadable):
                    if len(found) < MAX_FILES and len(content := self.readers[path]()) <= room:
                        found[path], room = content, room - len(content)
                        sources += [content.decode(errors="replace")] if path.endswith(".py") else []
        return found


def _is_named(path: PurePosixPath, source: str, words: set[str]) -> bool:
    return path.name in source or (path.suffix == ".py" and path.stem in words) or path.parent.name in words
