"""File names made of names that other people chose."""

import re
import unicodedata

from autograder.engine.terminal import INVISIBLE

_NAME_BYTES = 120
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(text: str) -> str:
    """One visible file name that every system accepts, and that nbgrader does not read as a glob pattern."""
    name = "".join(
        "_" if char in '<>:"/\\|?*[]' or unicodedata.category(char) in INVISIBLE else char
        for char in unicodedata.normalize("NFC", text)
    )
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". \u3000\xa0")
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name
