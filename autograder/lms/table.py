"""A CSV file whose cells can be changed while every other byte stays as it is.

The csv module cannot do that: it forgets which cells were quoted and how each line ended.
"""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import KitError
from autograder.files import decode

SEPARATORS = ",;\t"
MAX_SHEET_BYTES = 50_000_000
_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(eq=False)
class Row:
    line: int
    cells: list[str] = field(default_factory=list)
    spans: list[tuple[int, int]] = field(default_factory=list)

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class SheetFile:
    bom: bytes
    text: str
    codec: str  # turns `text` back into exactly the file's bytes
    encoding: str  # what the bytes mean; CP932 has characters with two codes, so it would not give them back

    def rows(self, separator: str) -> list[Row]:
        """The rows that are not empty, their cells without quotes and outer spaces."""
        cell = re.compile(rf'(?: *"((?:[^"]++|"")*+)" *|(?!")([^{separator}\r\n]*))({separator}|\r\n|\n|\r|\Z)')
        rows = [Row(line=1)]
        position, line = 0, 1
        while match := cell.match(self.text, position):
            value = match[2] if match[1] is None else match[1].replace('""', '"')
            rows[-1].cells.append(value.encode(self.codec).decode(self.encoding, errors="replace").strip())
            rows[-1].spans.append((position, match.start(3)))
            if not match[3]:
                return [row for row in rows if row.filled]
            position = match.end()
            line += len(re.findall(r"\r\n|\n|\r", match[0]))
            if match[3] != separator:
                rows.append(Row(line))
        raise ValueError(f"a quotation mark on line {line} is not closed where its cell ends")

    def with_cells(self, columns: Mapping[int, Mapping[Row, str]], separator: str) -> bytes:
        """The file with new values, given by column and then by row. Its encoding must be able to hold them."""
        pieces, position = [], 0
        for row in sorted({row for values in columns.values() for row in values}, key=lambda row: row.line):
            cells = [self.text[start:end] for start, end in row.spans]
            for column, values in columns.items():
                if row in values:
                    cells += [""] * (column + 1 - len(cells))  # spreadsheets drop empty cells at a row's end
                    cells[column] = self._spelled(values[row], cells[column], separator)
            pieces += [self.text[position : row.spans[0][0]], separator.join(cells)]
            position = row.spans[-1][1]
        return self.bom + "".join([*pieces, self.text[position:]]).encode(self.codec)

    def _spelled(self, value: str, old: str, separator: str) -> str:
        if old.startswith('"') or separator in value or re.search(r'["\s]', value):
            value = '"' + value.replace('"', '""') + '"'
        return value.encode(self.encoding).decode(self.codec)


def read_sheet_file(path: Path) -> SheetFile:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}. Give the CSV file downloaded from the LMS.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise KitError(
            f"{path} is a workbook (.xlsx, .xls, .ods) or a zip, not a CSV file. "
            "Give the CSV file downloaded from the LMS, or save the workbook as 'CSV UTF-8'."
        )
    if len(data) > MAX_SHEET_BYTES:
        raise KitError(f"{path} is past the limit of {MAX_SHEET_BYTES // 1_000_000} MB. Is it the LMS's grade sheet?")

    bom = next((bom for bom in _BOMS if data.startswith(bom)), b"")
    encoding = _BOMS.get(bom) or decode(data)[1]
    codec = encoding if encoding.startswith("utf-16") else "latin-1"
    try:
        return SheetFile(bom, data[len(bom) :].decode(codec), codec, encoding)
    except UnicodeDecodeError as error:
        raise KitError(f"{path} is not a text file, or it is damaged. Download the CSV file again.") from error
