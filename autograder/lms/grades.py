"""Grades as a CSV file that a spreadsheet opens safely."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradebook.student_grade import GradeStatus, StudentGrade


@dataclass(frozen=True)
class GradeRow:
    """One student's grade for one assignment. `total` is after the penalty, and None unless `status` is "graded"."""

    student: str
    name: str
    status: GradeStatus
    scores: Mapping[str, float | None]
    late_penalty: float
    total: float | None
    max_total: float
    record: Mapping[str, object] = field(default_factory=dict)
    """Its submission.json."""

    @classmethod
    def of(cls, grade: StudentGrade) -> "GradeRow":
        scores = {item.name: grade.score(item) for item in grade.released.items}
        return cls(
            grade.student,
            grade.name,
            grade.status,
            scores,
            grade.penalty,
            grade.total,
            grade.released.max_score,
            grade.record,
        )


def write_csv(rows: Sequence[GradeRow], columns: Sequence[str], output: Path) -> None:
    """Write a row per student, with a column for each exercise in `columns`."""
    header = ["student", "name", "status", *columns, "late_penalty", "total", "max_total"]
    table = (
        [row.student, row.name, row.status, *map(row.scores.get, columns), row.late_penalty, row.total, row.max_total]
        for row in rows
    )
    write_table(header, table, output)


def write_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], output: Path, encoding: str = "utf-8-sig"
) -> None:
    """Write any table, escaping every cell. Pass numbers as numbers: the text "-1" would be escaped."""
    refuse_workbook_name(output)
    text = io.StringIO()
    writer = csv.writer(text)
    for row in (header, *rows):
        writer.writerow(map(escape_cell, row))
    # Without a BOM, Excel reads the file in the system's legacy encoding.
    write_atomically(output, text.getvalue().encode(encoding, errors="backslashreplace"))


def escape_cell(value: object) -> str:
    """The cell's text: blank for None, and behind an apostrophe where a spreadsheet would run it as a formula."""
    if value is None:
        return ""
    if isinstance(value, float):
        return format_number(value, decimals=6) if math.isfinite(value) else ""
    if isinstance(value, int):
        return str(value)
    text = str(value)
    # Japanese Excel also takes the full-width signs for formulas.
    narrow = unicodedata.normalize("NFKC", text)
    is_formula = narrow.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r", "\n"))
    return f"'{text}" if is_formula else text


def format_number(value: float, decimals: int) -> str:
    """The number without an exponent, trailing zeros or the noise of summing floats."""
    return f"{value:z.{decimals}f}".rstrip("0").rstrip(".")


def require_csv_name(output: Path) -> None:
    refuse_workbook_name(output)
    if output.exists() and output.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise KitError(f"{output} exists and is not a CSV file, so it stays. Name a file such as grades.csv.")


def refuse_workbook_name(output: Path) -> None:
    if output.suffix.lower() in {".xlsx", ".xlsm", ".xls", ".ods"}:
        raise KitError(
            f"The output is CSV, which a spreadsheet would not open under the name {output.name}. "
            f"Use --output {output.with_suffix('.csv')}."
        )
