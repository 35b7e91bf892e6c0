"""From an LMS's download to its filled-in sheet, through the commands."""

import json
from datetime import datetime

import pytest
from courses import FIRST, NO_KEEPDIMS
from gradebooks import exported, full_marks, mark
from lms_samples import canvas_files, canvas_sheet, moodle_files, moodle_sheet, read_sheet, write_sheet, write_zip

PEOPLE = {
    "101": "Right, Rita",
    "102": "山田 太郎",
    "103": "Stub, Sam",
    "104": "Cut, Carl",
    "105": "Wordy, Wanda",
    "106": "Missing, Mia",
}


def hand_ins(course):
    course.set(f"assignments.{FIRST}.points.why_scale", 5)
    work = {
        "101": course.answered(),
        "102": course.answered(softmax=NO_KEEPDIMS),
        "103": course.released(),
        "105": course.answered(why_scale="The variance grows."),
    }
    return {user: json.dumps(notebook).encode() for user, notebook in work.items()} | {"104": b'{"cells": [{'}


def percent(course, score):
    return round(100 * score / full_marks(course), 2)


def column(rows, index):
    cells = [row[index].replace(",", ".") for row in rows[-len(PEOPLE) :]]
    return dict(zip(PEOPLE, (float(cell) if cell else None for cell in cells), strict=True))


def expected(course):
    automatic = full_marks(course) - 5
    graded = {"101": automatic, "102": sum(course.scores("102").values()), "103": 0}
    assert 0 < graded["102"] < automatic
    return dict.fromkeys(PEOPLE) | {user: percent(course, score) for user, score in graded.items()}


def test_canvas(course, tmp_path):
    course.set(f"assignments.{FIRST}.due", datetime(2027, 4, 20, 12))
    course.set("late.percent_per_day", 25)
    download = write_zip(tmp_path / "submissions.zip", canvas_files(hand_ins(course), PEOPLE, late={"105"}))
    sheet = write_sheet(tmp_path / "gradebook.csv", canvas_sheet(PEOPLE), "utf-8-sig")
    assert "Canvas" in course.attnkit("collect", FIRST, download)
    told = course.attnkit("grade", FIRST)
    assert "104: Unreadable" in told and "105: A written answer awaits" in told

    def upload():
        told = course.attnkit("export", FIRST, "--into", sheet, "--output", "upload.csv")
        return told, read_sheet(course.root / "upload.csv")

    told, rows = upload()
    assert column(rows, 6) == expected(course)
    assert [row[:6] + row[7:] for row in rows] == [row[:6] + row[7:] for row in canvas_sheet(PEOPLE)]
    assert all(word in told for word in ("unreadable", "unmarked", "Missing, Mia"))
    assert {user: (row["status"], row["total"]) for user, row in exported(course).items() if user > "102"} == {
        "103": ("graded", "0"),
        "104": ("unreadable", ""),
        "105": ("unmarked", ""),
    }

    mark(course, "105", "why_scale", 5)
    assert column(upload()[1], 6) == expected(course) | {"105": 75}

    # Carl hands in again, and Rita hands in nothing for the next assignment.
    again = canvas_files({"104": json.dumps(course.answered()).encode()}, PEOPLE, first_attachment=9900)
    course.attnkit("collect", FIRST, write_zip(tmp_path / "again.zip", again))
    assert exported(course)["104"]["status"] == "ungraded"
    assert "1 graded, 4 unchanged" in course.attnkit("grade", FIRST, "--jobs", 1)
    assert column(upload()[1], 6)["104"] == expected(course)["101"]
    second = "02_multi_head"
    later = canvas_files({"102": json.dumps(course.answered(second)).encode()}, PEOPLE, assignment=second)
    course.attnkit("collect", second, write_zip(tmp_path / "later.zip", later))
    course.attnkit("grade", second)
    rows = exported(course, second)
    assert (rows["101"]["status"], rows["101"]["total"]) == ("missing", "")
    assert rows["102"]["total"] == rows["102"]["max_total"]


@pytest.mark.parametrize(("language", "encoding", "separator"), [("ja", "cp932", ","), ("nl", "utf-8-sig", ";")])
def test_moodle(course, tmp_path, language, encoding, separator):
    files = moodle_files(hand_ins(course), PEOPLE, flat=language == "nl")
    assert "Moodle" in course.attnkit("collect", FIRST, write_zip(tmp_path / "all.zip", files, "cp932"))
    course.attnkit("grade", FIRST, "--jobs", 1)
    rows = moodle_sheet(PEOPLE, language, "100,00" if separator == ";" else "100.00")
    sheet = write_sheet(tmp_path / "worksheet.csv", rows, encoding, separator, "\r\n")
    course.attnkit("export", FIRST, "--into", sheet, "--output", "upload.csv")
    assert column(read_sheet(course.root / "upload.csv", encoding, separator), 4) == expected(course)
    assert "山田 太郎" in course.report("102").read_text()
