import codecs
import csv
import io
from datetime import datetime

import pytest

from autograder.errors import KitError
from autograder.lms.grades import GradeRow, escape_cell, write_csv, write_table


def read(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def test_a_column_per_exercise_and_no_total_is_not_zero(tmp_path):
    rows = [
        GradeRow("1", "山田, 太郎", "graded", {"b": 0.1 + 0.2, "a": 10.0}, 1.5, 8.8, 20.0),
        GradeRow("2", 'Ann "A"\nLee', "graded", {"a": 0.0, "b": 0.0}, 0.0, 0.0, 20.0),
        GradeRow("3", "", "unmarked", {"a": 4.0, "b": None}, 0.0, None, 20.0),
        GradeRow("4", "", "missing", {}, 0.0, None, 20.0),
    ]
    write_csv(rows, ["a", "b"], tmp_path / "grades.csv")
    assert (tmp_path / "grades.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert read(tmp_path / "grades.csv") == [
        ["student", "name", "status", "a", "b", "late_penalty", "total", "max_total"],
        ["1", "山田, 太郎", "graded", "10", "0.3", "1.5", "8.8", "20"],
        ["2", 'Ann "A"\nLee', "graded", "0", "0", "0", "0", "20"],
        ["3", "", "unmarked", "4", "", "0", "", "20"],
        ["4", "", "missing", "", "", "0", "", "20"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t1", "\r=1", "＝1+1", "　＋1"])
def test_no_text_becomes_a_formula(tmp_path, text):
    write_table([text], [[text]], tmp_path / "table.csv")
    assert read(tmp_path / "table.csv") == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (-1.5, "-1.5"),
        (-2, "-2"),
        (-0.0, "0"),
        (100.0, "100"),
        (1e-5, "0.00001"),
        (float("nan"), ""),
        ("Mary-Ann", "Mary-Ann"),
        (datetime(2026, 4, 1, 9), "2026-04-01 09:00:00"),
    ],
)
def test_other_values_stay_what_they_are(value, text):
    assert escape_cell(value) == text


def test_csv_is_not_written_under_a_workbook_name(tmp_path):
    with pytest.raises(KitError, match="grades.csv"):
        write_table(["a"], [], tmp_path / "grades.xlsx")
    assert not list(tmp_path.iterdir())
