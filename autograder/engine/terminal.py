"""Text for a terminal."""

import unicodedata

INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    """The text on one line, with whatever could steer a terminal spelled out."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in INVISIBLE else char
        for char in unicodedata.normalize("NFC", text)
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
