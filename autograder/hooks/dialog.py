"""Formgrader's dialogs show a step's whole log, in which the first lines are all that is seen."""

import io
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_ENTRY = re.compile(r"^(?=\[(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)\] )", re.MULTILINE)
_WIDTH = 72  # a dialog does not wrap


@contextmanager
def warnings_first(step: Any) -> Iterator[None]:
    """Afterwards, errors and warnings lead what nbgrader has captured of `step`'s log, and debugging lines are gone."""
    try:
        yield
    finally:
        for handler in step.log.handlers:
            if isinstance(captured := getattr(handler, "stream", None), io.StringIO):
                entries = [entry for entry in _ENTRY.split(captured.getvalue()) if not entry.startswith("[DEBUG] ")]
                entries.sort(key=lambda entry: not entry.startswith(("[WARNING] ", "[ERROR] ", "[CRITICAL] ")))
                lines = "".join(entries).splitlines()
                if getattr(step.coursedir.parent, "name", None) == "formgrade":
                    lines = [
                        textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
                    ]
                captured.seek(0)
                captured.truncate()
                captured.writelines(f"{line}\n" for line in lines)
