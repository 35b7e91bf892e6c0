"""Names that other people chose: decoding them, showing them and making file names of them."""

import re
import unicodedata

_NAME_BYTES = 120
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def encoding_of(data: bytes, western: str) -> str:
    """UTF-8, Japanese Windows' CP932, or else the given Western code page."""
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        # Accented Latin text is often valid CP932 too, but its "kanji" then stand inside Latin words.
        text = data.decode("cp932", errors="replace")
        if "\ufffd" not in text and re.search(r"(?<![A-Za-z])[^\x00-\x7f](?![A-Za-z])", text):
            return "cp932"
        return western
    return "utf-8"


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
