"""Reading files however they were saved, and writing them so that a killed run leaves each one whole."""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from autograder.errors import KitError

_LONG_ASCII_RUN = re.compile(rb"(?<=[\0-\x7f]{4})[\0-\x7f]+(?=[\0-\x7f]{4})")


def decode(data: bytes, western: str = "cp1252") -> tuple[str, str]:
    """The text and its codec: Unicode, Japanese Windows' CP932, or the `western` code page."""
    codec: str = json.detect_encoding(data)
    if codec == "utf-8":
        # Among pages of ASCII, the library would overlook the one name that tells.
        sample, known = _LONG_ASCII_RUN.sub(b" ", data), ["utf_8", "cp932", western]
        matches = from_bytes(sample, threshold=math.inf, cp_isolation=known, preemptive_behaviour=False)
        codec = min(matches, key=_rank).encoding.replace("_", "-") if matches else codec
    return data.decode(codec, errors="replace"), codec


def _rank(match: CharsetMatch) -> tuple[bool, float, bool]:
    """The library scores "João" and "Jo縊" alike, but a kanji does not stand inside a Latin word."""
    is_inside_words = match.encoding == "cp932" and not re.search(r"(?<![A-Za-z])[^\0-\x7f](?![A-Za-z])", str(match))
    return match.encoding != "utf_8", match.chaos, is_inside_words


def read_text(path: Path) -> str:
    return decode(path.read_bytes())[0]


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if mode is not None:
                partial.touch(mode=0o600)
            partial.write_bytes(data)
            if mode is not None:
                partial.chmod(mode)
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


def digest_of_files(folder: Path, paths: Iterable[Path]) -> str:
    """Of their names from `folder`, the same on every system, and their content."""
    return digest(*(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" + path.read_bytes() for path in paths))
