"""Writing files so that a killed run leaves each one whole."""

import hashlib
import os
from pathlib import Path

from autograder.errors import KitError


def write_atomically(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise KitError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or choose a place that you can write to."
        ) from error


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hasher.hexdigest()[:24]
