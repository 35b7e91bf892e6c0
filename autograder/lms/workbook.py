"""Tables that people fill in with a spreadsheet, as .xlsx or CSV."""

import csv
import io
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from autograder.errors import KitError
from autograder.files import decode, write_atomically
from autograder.lms.cells import folded
from autograder.lms.table import SEPARATORS

Table = list[list[str]]

_CELL_BYTES = 2 * 32_000  # Excel takes 32,767 units of UTF-16, and spills the rest of a CSV cell into new rows
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TO_FILL = PatternFill("solid", fgColor="FFF9DB")
_RULE = Border(bottom=Side("thin", color="BBBBBB"))
_LINE_HEIGHT, _MAX_LINES = 15, 27  # a row is at most 409 points high


def fitted(text: str) -> str:
    """As much of the text as a cell can hold."""
    text = _NOT_IN_XML.sub("\ufffd", text)
    kept = text.encode("utf-16-le")[:_CELL_BYTES].decode("utf-16-le", errors="ignore")
    return text if kept == text else f"{kept}\n[Cut here: the whole text is in formgrader.]"


def is_too_tall(text: str, width: int) -> bool:
    return _lines(text, width) > _MAX_LINES


def _lines(text: str, width: int) -> int:
    """Wrapping at spaces leaves about a tenth of each line empty."""
    lengths = [sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in line) for line in text.split("\n")]
    return sum(max(1, math.ceil(length / (0.9 * width))) for length in lengths)


def write_workbook(
    tables: Mapping[str, Sequence[Sequence[object]]], widths: Mapping[str, int], to_fill: Collection[str], output: Path
) -> None:
    """A worksheet for each table, whose first row holds the titles that `widths` and `to_fill` name."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tables.items():
        sheet, titles = book.create_sheet(name), [str(title) for title in rows[0]]
        sheet.freeze_panes = "B2"
        for number, row in enumerate(rows, 1):  # not every spreadsheet fits a row to its text on opening
            wrapped = [(str(value), widths[title]) for title, value in zip(titles, row, strict=True) if title in widths]
            lines = max(_lines(text, width) for text, width in wrapped)
            sheet.row_dimensions[number].height = _LINE_HEIGHT * min(lines + 1, _MAX_LINES)
        for column, title in enumerate(titles, 1):
            sheet.column_dimensions[get_column_letter(column)].width = widths.get(title, 12)
            for number, row in enumerate(rows, 1):
                cell = sheet.cell(number, column, row[column - 1])
                cell.alignment = Alignment(wrap_text=title in widths, horizontal="left", vertical="top")
                cell.border = _RULE
                if isinstance(cell.value, str):  # text, even if it starts with = or looks like a number
                    cell.data_type, cell.quotePrefix = "s", True
                if number == 1:
                    cell.font = Font(bold=True)
                elif title in to_fill:
                    cell.fill = _TO_FILL
    content = io.BytesIO()
    book.save(content)
    write_atomically(output, content.getvalue())


def read_tables(path: Path, titles: Collection[str]) -> list[Table]:
    """Each table in the file that has a row with all the `titles`. Empty rows stay, so that rows keep their numbers."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}. Check its name, then try again.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return [table for table in _worksheets(path, data) if header_index(table, titles) is not None]
    text = decode(data)[0]
    for separator in SEPARATORS:
        table: Table = []
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            table.extend(rows)
        except csv.Error as error:
            if header_index(table, titles) is not None:
                raise KitError(
                    f"{path} is damaged or cut off in row {len(table) + 1}: {error}. Mend that row, or save it again."
                ) from None
        if header_index(table, titles) is not None:
            return [table]
    return []


def header_index(table: Table, titles: Collection[str]) -> int | None:
    return next((index for index, row in enumerate(table[:50]) if set(map(folded, row)).issuperset(titles)), None)


def _worksheets(path: Path, data: bytes) -> list[Table]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it would not save again
            values, formulas = (openpyxl.load_workbook(io.BytesIO(data), data_only=only) for only in (True, False))
    except Exception as error:  # the library passes on whatever its zip and XML readers raise
        raise KitError(
            f"{path} is not an .xlsx workbook, or it is damaged or has a password. Save it as .xlsx or 'CSV UTF-8'."
        ) from error
    return [
        [[_text(cell, formulas[sheet.title][cell.coordinate].value) for cell in row] for row in sheet.iter_rows()]
        for sheet in values.worksheets
    ]


def _text(cell: Any, formula: object) -> str:
    """A formula that was never worked out is not an empty cell, and 50% is not half a point."""
    if cell.value is None:
        return "" if formula is None or cell.data_type == "str" else str(formula)
    if cell.data_type != "n":
        return str(unescape(str(cell.value)))
    return f"{cell.value:.0%}" if "%" in cell.number_format else f"{cell.value:.6f}".rstrip("0").rstrip(".")
