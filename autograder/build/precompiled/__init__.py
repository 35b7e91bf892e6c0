"""The built-in course's practice cases, which come with the kit because compiling them takes a minute.

`attnkit release` in the kit's repository writes the files here. One is used only for the very sources and compiler
that it was made from.
"""

import gzip
import json
import zlib
from collections.abc import Mapping
from pathlib import Path

from autograder.files import write_atomically
from autograder.log import log_fault

_FOLDER = Path(__file__).parent
_KEYS = _FOLDER / "keys.json"


def read(name: str, key: str) -> bytes | None:
    try:
        return _stored(name) if json.loads(_KEYS.read_bytes()).get(name) == key else None
    except (OSError, EOFError, ValueError, zlib.error):
        log_fault(f"The precompiled cases of {name} cannot be read, so they are compiled")
        return None


def write(compiled: Mapping[str, tuple[str, bytes]]) -> None:
    """By assignment, its key and its file. Equal content leaves a file alone, whatever has become of its key."""
    for path in _FOLDER.glob("*.gz"):
        if path.stem not in compiled or _stored(path.stem) != compiled[path.stem][1]:
            path.unlink()
    for name, (_, content) in compiled.items():
        if not (path := _FOLDER / f"{name}.gz").exists():
            write_atomically(path, gzip.compress(content, mtime=0))
    keys = {name: key for name, (key, _) in compiled.items()}
    write_atomically(_KEYS, (json.dumps(keys, indent=1) + "\n").encode())


def _stored(name: str) -> bytes:
    return gzip.decompress((_FOLDER / f"{name}.gz").read_bytes())
