"""The log of faults that the kit survived, such as a diagnosis that failed after the score was settled."""

import contextlib
import os
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path


def log_path() -> Path:
    return Path(os.environ.get("ATTNKIT_LOG") or os.path.expanduser("~/.attnkit.log"))  # noqa: PTH111


def log_fault(what: str, details: str | None = None) -> None:
    """`details` are the traceback of the exception being handled, unless given."""
    entry = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {what}\n{details or traceback.format_exc()}\n"
    with contextlib.suppress(OSError), log_path().open("ab") as file:  # a full disk must not cost a grade
        file.write(entry.encode(errors="backslashreplace"))


@contextlib.contextmanager
def telling_of_faults(tell: Callable[[str], object]) -> Iterator[None]:
    """Say where the log is, if it has grown by the end."""
    before = _size()
    try:
        yield
    finally:
        if _size() > before:
            tell(f"The kit met a fault and went on. The details are at the end of {log_path()}")


def _size() -> int:
    return log_path().stat().st_size if log_path().is_file() else 0
