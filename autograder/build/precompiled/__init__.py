"""The built-in course's practice cases, which come with the kit because compiling them takes a minute.

`attnkit release` in the kit's repository writes the files here. One is used only for the very sources and compiler
that it was made from.
"""

import contextlib
import gzip
import json
import zlib
from collections.abc import Mapping
from pathlib import Path

from autograder.files import write_atomically

_FOLDER = Path(__file__).parent
_KEYS = _FOLDER / "keys.json"


def has(name: str, key: str) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return bool(json.loads(_KEYS.read_bytes()).get(name) == key)
    return False


def read(name: str) -> bytes | None:
    """None if it is damaged. It is then compiled like any other."""
    with contextlib.suppress(OSError, EOFError, zlib.error):
        return gzip.decompress((_FOLDER / f"{name}.gz").read_bytes())
    return None


def write(compiled: Mapping[str, tuple[str, bytes]]) -> None:
    """By assignment, its key and its file. Equal content leaves a file alone, whatever has become of its key."""
    for path in _FOLDER.glob("*.gz"):
        if path.stem not in compiled:
            path.unlink()
    for name, (_, content) in compiled.items():
        if read(name) != content:
            write_atomically(_FOLDER / f"{name}.gz", gzip.compress(content, mtime=0))
    keys = {name: key for name, (key, _) in compiled.items()}
    write_atomically(_KEYS, (json.dumps(keys, indent=1) + "\n").encode())
