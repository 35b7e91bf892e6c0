"""Names that other people chose: showing them and making file names of them."""

import re
import unicodedata

_NAME_BYTES = 120
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def printable(text: str) -> str:
    """The text on one line, with whatever could steer a terminal spelled out."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _INVISIBLE else char
        for char in unicodedata.normalize("NFC", text)
    )


def safe_name(text: str) -> str:
    """One visible file name that every system accepts, and that nbgrader does not read as a glob pattern."""
    name = "".join(
        "_" if char in '<>:"/\\|?*[]' or unicodedata.category(char) in _INVISIBLE else char
        for char in unicodedata.normalize("NFC", text)
    )
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". \u3000\xa0")
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
