"""What a sheet's cells mean, however a spreadsheet has spelled them."""

import re
import unicodedata
from collections.abc import Iterable

_DECIMAL = re.compile(r"-?(?:[0-9]+([.,])(?:[0-9]{1,2}|[0-9]{4,5})|[0-9][0-9.,' ]*[.,' ][0-9]{3}([.,])[0-9]{1,2})")


def folded(text: str) -> str:
    """The text without differences of case, width and spacing."""
    visible = "".join(char for char in text if char != "\0" and unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def tokens(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in re.findall(r"[0-9]+|[a-z]+|[^\W_0-9a-z]+", folded(text))]


def student_key(text: str) -> str:
    """An id in a form that survives a spreadsheet, which drops leading zeros and may format it as a number."""
    key = re.sub(r'^="(.*)"$', r"\1", folded(text)).removeprefix("'")
    if re.fullmatch(r"[0-9]{1,3}([,. '][0-9]{3})+", key):
        key = re.sub(r"\D", "", key)
    number = re.fullmatch(r"0*([0-9]+)(?:[.,]0{1,2})?", key)
    return number[1] if number else key


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark in the first cell that shows one beyond doubt."""
    match = next(filter(None, map(_DECIMAL.fullmatch, map(folded, cells))), None)
    return match[1] or match[2] if match else None


def number(cell: str, mark: str | None = None) -> float | None:
    """None for text, and for the likes of 1,000 unless `mark` says which the decimal mark is."""
    text = folded(cell).removeprefix("'")
    if re.fullmatch(r"[0-9]([.,][0-9]+)?e[+-][0-9]{2}", text):
        return float(text.replace(",", "."))
    mark = decimal_mark([text]) or mark
    if mark:
        text = re.sub(rf"(?<=[0-9])[^0-9{mark}](?=[0-9]{{3}}(?![0-9]))", "", text).replace(mark, ".")
    return float(text) if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?" if mark else r"-?[0-9]{1,15}", text) else None
