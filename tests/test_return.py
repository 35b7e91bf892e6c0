"""Reports go back through the LMS: each to its own student, and none out of date."""

import html
import json
import re
import shutil
import zipfile
from datetime import datetime

import nbformat
import pytest
from browsing import jupyter_server, new_tab
from courses import FIRST, NO_KEEPDIMS
from gradebooks import full_marks, mark
from lms_samples import canvas_sheet, moodle_files, moodle_sheet, read_sheet, write_sheet, write_zip

from autograder.lms.addresses import NoAddress, address

PEOPLE = {
    "101": "Rita_7_Right",
    "102": "山田 太郎",
    "103": "山田 太郎",
    "104": "Cut, Carl",
    "105": "Wordy, Wanda",
    "106": "Markup, Mal",
}
MARKUP = '<img id=planted src=x onerror=window.planted=1>", =1+1; \\( é😀'
WRITTEN = "It costs $5 or $6.\n\nThe spread is $\\sqrt{d_k}$, so `a < b`. " + MARKUP
COMMENT = 9


@pytest.fixture(scope="module")
def graded(pristine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("return")
    course = pristine.copy_to(folder / "course")
    course.set(f"assignments.{FIRST}.points.why_scale", 2)
    work = {
        "101": course.answered(),
        "102": course.answered(softmax=NO_KEEPDIMS),
        "103": course.released(),
        "105": course.answered(softmax=NO_KEEPDIMS, why_scale=WRITTEN),
        "106": course.answered(softmax=f"def softmax(x, axis=-1):\n    raise ValueError({MARKUP!r})"),
    }
    files = {user: json.dumps(notebook).encode() for user, notebook in work.items()} | {"104": b'{"cells": [{'}
    course.attnkit("collect", FIRST, write_zip(folder / "all.zip", moodle_files(files, PEOPLE)))
    course.attnkit("grade", FIRST, "--jobs", 1)
    return course


@pytest.fixture
def course(graded, tmp_path):
    return graded.copy_to(tmp_path / "course")


def record(course, student, **keys):
    path = course.root / "submitted" / student / FIRST / "submission.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def from_canvas(course):
    for student in PEOPLE:
        record(course, student, lms="canvas", attachment=9000 + int(student))


def returned(course, *options):
    told = course.attnkit("return", FIRST, "--output", "back.zip", *options)
    with zipfile.ZipFile(course.root / "back.zip") as archive:
        return told, {name: archive.read(name).decode() for name in archive.namelist()}


def as_moodle_reads(files):
    """By the number in the path, which is split as its oldest and strictest version does."""
    parts = {tuple(path.split("_", 4)): text for path, text in files.items()}
    assert {path[2:] for path in parts} == {("assignsubmission", "file", f"/{FIRST}_feedback.html")}
    assert len({path[1] for path in parts}) == len(files)
    return {path[1]: text for path, text in parts.items()}


def canvas_ids(path):
    return tuple(piece for piece in path.split("_") if piece.isdigit())[:2]


def test_moodle_gives_each_their_own_report(course):
    told, files = returned(course)
    assert as_moodle_reads(files) == {user: course.report(user).read_text() for user in PEOPLE if user != "105"}
    assert "105: A written answer awaits" in told and "could not be read: 104" in told
    assert "not final" in as_moodle_reads(returned(course, "--unmarked")[1])["105"]

    mark(course, "105", "why_scale", 1.5, "Nearly there.")
    shutil.rmtree(course.root / "submitted")
    assert "Nearly there." in as_moodle_reads(returned(course)[1])["105"]


def test_canvas_gets_notebooks_under_its_two_ids(course):
    from_canvas(course)
    record(course, "101", name="2027", lms_id="555")
    record(course, "103", lms_id="anon_Ab3")
    record(course, "104", original_name="scan.pdf")
    told, files = returned(course)
    owners = {}
    for path, text in files.items():
        nbformat.validate(json.loads(text))
        owners[canvas_ids(path)] = re.search(r">(\d+) · ", text)[1]
    assert owners == {("555", "9101"): "101", ("102", "9102"): "102", ("104", "9104"): "104", ("106", "9106"): "106"}
    assert "103: Canvas gave it no number" in told and "renamed to .ipynb: 104\n" in told


@pytest.mark.parametrize(
    "name", ["12_34", "anon", "", None, "../a/b", "_", ".x", "x_9_assignsubmission_file", "\ud800"]
)
def test_no_name_changes_the_address(name):
    keys = {"name": name, "lms_id": "7", "attachment": 8}
    assert list(as_moodle_reads({address("moodle", "s", keys | {"lms": "moodle"}, FIRST).path: ""})) == ["7"]
    path = address("canvas", "s", keys | {"lms": "canvas"}, FIRST).path
    assert canvas_ids(path) == ("7", "8") and re.match(r"(?!anon_)[a-z]+_7_8_[^/]*$", path)


@pytest.mark.parametrize(
    ("layout", "keys"),
    [("moodle", {"lms_id": None}), ("moodle", {"lms_id": "0"}), ("moodle", {"lms": None}), ("canvas", {})],
)
def test_no_address_is_guessed(layout, keys):
    with pytest.raises(NoAddress):
        address(layout, "7", {"lms": layout} | keys, FIRST)


def test_other_systems_get_a_folder_each(course):
    record(course, "101", lms=None)
    told, files = returned(course)
    assert "101" not in as_moodle_reads(files) and "101: The work was not collected from Moodle" in told
    record(course, "102", lms="canvas")
    assert "--layout canvas" in course.attnkit("return", FIRST, "--output", "back.zip", status=2)
    expected = {f"{user}/{FIRST}_feedback.html": course.report(user).read_text() for user in PEOPLE if user != "105"}
    assert returned(course, "--layout", "folders")[1] == expected
    for student in PEOPLE:
        record(course, student, lms=None)
    assert returned(course)[1] == expected


def test_nothing_out_of_date_is_returned(course):
    mark(course, "102", "test_softmax", 1)
    course.submit("102", course.answered())
    course.submit("103", course.answered())
    course.attnkit("grade", FIRST, "--student", "102")
    told, files = returned(course)
    assert set(as_moodle_reads(files)) == {"101", "104", "106"}
    assert "102: A manual mark dates from before" in told and "103: Not graded since" in told

    course.set("language", "ja")
    assert "Fix this first" not in (page := as_moodle_reads(returned(course)[1])["106"]) and "行目" in page

    course.set("feedback.reveal", "hint")
    told = course.attnkit("return", FIRST, "--output", "back.zip", status=2)
    assert "Out of date" in told and "back.zip is from an earlier run" in told


def test_one_number_claimed_twice_goes_to_nobody(course):
    record(course, "101", lms_id="105")
    told, files = returned(course)
    assert set(as_moodle_reads(files)) == {"102", "103", "104", "106"}
    assert "101, 105: All would be returned to '105'" in told


def test_a_team_shares_one_file_with_nothing_personal(course):
    members = {"s-ann": "Ann Aoki", "s-bob": "Bob Baba"}
    for student, name in members.items():
        shutil.copytree(course.root / "submitted/102", course.root / "submitted" / student)
        record(course, student, name=name, team="Team_A", lms_id="7")
        (course.root / "submitted" / student / FIRST / "timestamp.txt").write_text("2027-04-20 09:00")
    course.set(f"assignments.{FIRST}.due", datetime(2027, 4, 20, 12))
    course.set(f"assignments.{FIRST}.extensions.s-ann", datetime(2027, 4, 29, 12))
    course.set("late.percent_per_day", 10)
    course.attnkit("grade", FIRST, "--jobs", 1)
    assert "extension" in course.report("s-ann").read_text()
    told, files = returned(course)
    ((number, page),) = as_moodle_reads(files).items()
    assert number == "7" and "Team_A" in page and "keepdims" in page
    assert not re.search("s-ann|s-bob|Aoki|Baba|extension|04-29", page)
    assert "Moodle would read this number as a team's" in told

    def refusal():
        return course.attnkit("return", FIRST, "--output", "back.zip", status=2)

    course.set(f"assignments.{FIRST}.due", datetime(2027, 4, 19, 12))
    assert "s-ann, s-bob: The team Team_A would share one file" in refusal()
    course.set(f"assignments.{FIRST}.due", datetime(2027, 4, 20, 12))
    mark(course, "s-bob", "test_softmax", None, "See me, Bob.")
    assert "s-ann, s-bob: The team Team_A would share one file" in refusal()
    own = returned(course, "--layout", "folders")[1]
    assert [path.split("/")[0] for path, text in own.items() if "See me" in text] == ["s-bob"]
    course.submit("s-ann", course.answered())
    assert "The team Team_A waits for s-ann" in refusal()


def test_a_late_team_from_the_download_to_the_zip_and_the_worksheet(course):
    for folder in ("submitted", "autograded"):
        shutil.rmtree(course.root / folder)
    course.set(f"assignments.{FIRST}.due", datetime(2026, 4, 3, 12))
    course.set("late.percent_per_day", 10)
    course.set("late.slip_days", 1)
    header, *people = moodle_sheet({"7": "Ann Aoki", "8": "Bob Baba"})
    rows = [[*header, "Group"], *([*row, "Owls"] for row in people)]
    work = moodle_files({"8": json.dumps(course.answered()).encode()}, {"8": "Owls"})
    sheet = write_sheet(course.root / "teams.csv", rows)
    course.attnkit("collect", FIRST, write_zip(course.root / "teams.zip", work), "--sheet", sheet)
    course.attnkit("grade", FIRST, "--jobs", 1)
    assert "Slip days" in course.report("u7@example.org").read_text()
    ((number, page),) = as_moodle_reads(returned(course)[1]).items()
    assert number == "8" and "20% off" in page and not re.search("Slip days|example.org|Aoki|Baba", page)
    assert all("20% off" in row[COMMENT] for row in commented(course, rows)[1][1:])

    course.set("late.cutoff_days", 1)
    assert "past the cut-off" in as_moodle_reads(returned(course)[1])["8"]
    assert all("past the cut-off" in row[COMMENT] for row in commented(course, rows)[1][1:])


def test_no_other_file_is_replaced(course, pristine):
    before = write_zip(course.root / "download.zip", {"a": b"b"}).read_bytes()
    assert "it stays" in course.attnkit("return", FIRST, "--output", "download.zip", status=2)
    assert (course.root / "download.zip").read_bytes() == before
    assert "must end in .zip" in course.attnkit("return", FIRST, "--output", "gradebook.db", status=2)
    assert "attnkit grade" in pristine.attnkit("return", FIRST, "--output", course.root / "new.zip", status=2)


def commented(course, rows, *options, encoding="utf-8", separator=","):
    sheet = write_sheet(course.root / "sheet.csv", rows, encoding, separator)
    told = course.attnkit("export", FIRST, "--into", sheet, "--output", "up.csv", "--feedback", *options)
    return told, read_sheet(course.root / "up.csv", encoding, separator)


def comments(rows):
    return {user: row[COMMENT] for user, row in zip(PEOPLE, rows[1:], strict=True)}


@pytest.mark.parametrize(
    ("language", "encoding", "separator"), [("en", "utf-8", ","), ("ja", "cp932", ";"), ("ja", "utf-16", "\t")]
)
def test_the_worksheet_tells_the_score_and_the_first_thing_to_fix(course, language, encoding, separator):
    course.set("language", language)
    sheet = moodle_sheet(PEOPLE, language)
    sheet[2] = sheet[2][:6]  # a spreadsheet may drop the end of a row
    rows = commented(course, sheet, encoding=encoding, separator=separator)[1]
    assert [row[:4] + row[5:6] for row in rows] == [row[:4] + row[5:6] for row in sheet]
    told = comments(rows)
    score, first, line = (
        ("Score", "Fix this first", "line 3") if language == "en" else ("得点", "最初に直すところ", "3 行目")
    )
    assert told["101"].startswith(f"<p>{score}: {full_marks(course) - 2} / {full_marks(course)}")
    assert first not in told["101"] and f"{first}: softmax" in told["103"]
    assert all(text in told["102"] for text in (f"{first}: softmax", line, "<code>keepdims"))
    assert told["104"] == told["105"] == ""
    assert MARKUP in html.unescape(told["106"]) and set(re.findall(r"</?(\w+)", told["106"])) == {"p", "code"}


def test_a_comment_says_no_more_than_the_course_reveals(course):
    rows = commented(course, moodle_sheet(PEOPLE))[1]
    course.set("feedback.reveal", "hint")
    course.attnkit("grade", FIRST, "--student", "102")
    told, rows = commented(course, rows)
    assert "look at this line again" in comments(rows)["102"] and "keepdims" not in comments(rows)["102"]
    assert comments(rows)["101"] == "" and "101: Out of date" in told and "was removed" in told


def test_a_teachers_comment_stays_and_the_kits_own_is_renewed(course):
    rows = moodle_sheet(PEOPLE)
    rows[1][COMMENT], rows[3][COMMENT] = 'Come and see me,\n"Rita".', '<p dir="ltr"><br></p>'
    told, rows = commented(course, rows)
    assert comments(rows)["101"] == 'Come and see me,\n"Rita".' and "101: Someone wrote or edited" in told

    rows[3][COMMENT] += '<img src="sketch.png">'
    rows[6][COMMENT] = html.unescape(re.sub("<[^>]*>", "", rows[6][COMMENT]))
    edited = comments(rows)["103"]
    for student in ("102", "103", "106"):
        mark(course, student, "test_softmax", 0.25)
    told, rows = commented(course, rows)
    assert comments(rows)["103"] == edited and "103: Someone wrote or edited" in told
    for student in ("102", "106"):
        assert re.match(r"<p>Score: \d+\.25 / ", comments(rows)[student])


def test_a_sheet_without_a_column_for_comments(course):
    def refusal(rows, *options):
        sheet = write_sheet(course.root / "sheet.csv", rows)
        return course.attnkit("export", FIRST, "--into", sheet, "--output", "up.csv", "--feedback", *options, status=2)

    assert "attnkit return" in refusal(canvas_sheet(PEOPLE))
    assert "Turn on 'Feedback comments'" in refusal([row[:COMMENT] for row in moodle_sheet(PEOPLE)])
    assert "no columns titled 'Grade' that can" in refusal(moodle_sheet(PEOPLE), "--feedback-column", "Grade")
    assert not (course.root / "up.csv").exists()
    assert "--into" in course.attnkit("export", FIRST, "--output", "up.csv", "--feedback", status=2)
    assert (
        "keepdims" in comments(commented(course, moodle_sheet(PEOPLE, "nl"), "--feedback-column", "Feedback")[1])["102"]
    )


def test_the_notebook_shows_the_report_in_jupyterlab(course, browser):
    from_canvas(course)
    files = returned(course, "--unmarked")[1]
    (course.root / "report.ipynb").write_text(next(text for path, text in files.items() if "_105_" in path))
    with jupyter_server(course) as (_, home, token), new_tab(browser) as tab:
        tab.home = home
        tab.page.goto(f"{home}lab/tree/report.ipynb?token={token}")
        report = tab.page.locator(".jp-RenderedMarkdown")
        report.locator("mjx-container").first.wait_for()
        assert report.locator("mjx-container").count() == 1
        assert all(text in report.inner_text() for text in ("Fix this first", "$5 or $6", "▶  3", "<img id=planted"))
        shade = report.locator("td", has_text="✗ 0.").first.evaluate("cell => getComputedStyle(cell).backgroundColor")
        red, _, blue = map(int, re.findall(r"\d+", shade))
        assert red < blue
        tab.assert_inert()
