import csv

import pytest
from lms_samples import ASSIGNMENT, canvas_sheet, moodle_sheet, read_sheet, write_sheet

from autograder.errors import KitError
from autograder.lms.grades import GradeRow
from autograder.lms.sheet import fill_sheet

PEOPLE = {"101": "Doe, Jane", "102": "山田 太郎", "103": 'Lee; "Al"'}


def grade(student, total, status="graded", name=""):
    return GradeRow(student, name, status, {}, 0.0, total, 20.0)


GRADES = [grade("101", 17.5), grade("102", 0.0), grade("103", None, "unmarked")]


@pytest.fixture
def fill(tmp_path):
    def run(rows, grades=GRADES, column=None, **form):
        sheet = tmp_path / "sheet.csv"
        sheet.write_bytes(rows) if isinstance(rows, bytes) else write_sheet(sheet, rows, **form)
        filled = fill_sheet(sheet, grades, ASSIGNMENT, run.output, column)
        run.summary = "\n".join(filled.lines())
        return filled

    run.output = tmp_path / "filled.csv"
    return run


@pytest.mark.parametrize("above", [[], [["Grades; spring, week 1"], [], ["", ""]]])
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "form",
    [
        {},
        {"encoding": "utf-8-sig", "line_end": "\r\n", "quoting": csv.QUOTE_ALL},
        {"encoding": "cp932", "separator": ";"},
        {"encoding": "utf-16", "separator": "\t", "line_end": "\r\n"},
        {"encoding": "utf-16-be", "line_end": "\r"},
    ],
)
@pytest.mark.parametrize("kind", ["canvas", "en", "ja", "nl"])
def test_only_the_grades_differ_from_the_sheet(fill, tmp_path, kind, form, mark, above):
    def rows(cells):
        if kind == "canvas":
            table = canvas_sheet(PEOPLE, points=f"100{mark}00", cells=cells)
        else:
            table = moodle_sheet(PEOPLE, kind, f"100{mark}00", cells)
        return [*above, *table[:-1], [], table[-1], [""] * 8]

    assert fill(rows({}), **form).lms == ("canvas" if kind == "canvas" else "moodle")
    expected = write_sheet(tmp_path / "expected.csv", rows({"101": f"87{mark}5", "102": "0"}), **form)
    assert fill.output.read_bytes() == expected.read_bytes()
    assert "Scaled from 20 points to 100." in fill.summary
    assert "103" in fill.summary


def test_odd_bytes_short_rows_and_mixed_line_ends_stay(fill):
    # FB FC is the code that Windows gives the first character of "髙橋"; Python would write another.
    sheet = b'ID,Name,01_self_attention,Memo\r\n101,\xfb\xfc\x8b\xb4%s\n"102",=A1,%s,"a\r\nb"'
    fill(sheet % (b"", b""))
    assert fill.output.read_bytes() == sheet % (b",17.5", b"0")
    assert "no maximum" in fill.summary


@pytest.mark.parametrize("language", ["en", "nl"])
def test_a_worksheet_that_was_edited_by_hand(fill, language):
    header, *people = moodle_sheet(language=language)
    people[0][5], people[1][5], people[1][1] = "1.00E+02", "１００", "a\0b"
    filled = fill([header, ["", "", "", "", "(points)"], *people, ["Total", "", "", "", "", "300"]])
    assert (filled.grades, filled.not_in_course) == ({"101": 87.5, "102": 0}, [])


def test_work_without_a_total_is_never_a_zero(fill):
    statuses = {"1": "missing", "2": "unreadable", "3": "unmarked", "4": "ungraded"}
    grades = [grade(user, None, status) for user, status in statuses.items()]
    grades += [grade(user, 10.0) for user in "5679"]
    cells = {"2": "55.00", "5": "EX", "6": "N/A", "7": "40.00"}
    fill(canvas_sheet({user: f"P{user}" for user in "12345678"}, cells=cells), grades)
    assert [row[6] for row in read_sheet(fill.output)[3:]] == ["", "55.00", "", "", "EX", "N/A", "50", ""]
    for user, status in statuses.items():
        assert f"{user} (P{user}): {status}" in fill.summary
    for text in ["55.00 stays", "5 (P5): excused", "40.00 -> 50", "not filled in:\n  8 (P8)", "sheet:\n  9: graded"]:
        assert text in fill.summary


@pytest.mark.parametrize(
    ("points", "total", "cell"),
    [("1,000.00", 17.5, "875"), ("1.000,00", 0.01, "0,5"), ("10", 2.25, "1.13"), ("２０", 7.0, "7"), ("", 7.5, "7.5")],
)
def test_scaling(fill, points, total, cell):
    fill(canvas_sheet(points=points), [grade("101", total)])
    assert read_sheet(fill.output)[3][6] == cell


@pytest.mark.parametrize("points", ["0.00", "1,000", "ten"])
def test_a_maximum_that_is_unclear_or_zero_is_refused(fill, points):
    with pytest.raises(KitError, match=f"Line 3 .* '{points}'"):
        fill(canvas_sheet(points=points))
    assert not fill.output.exists()


@pytest.mark.parametrize(
    "title", ["Self-Attention", "HW 1: Self attention", "課題１ Self Attention", f"A: {ASSIGNMENT}"]
)
def test_the_column_is_found_by_the_assignments_name(fill, title):
    assert fill(canvas_sheet(title=title)).column == f"{title} (77)"


@pytest.mark.parametrize("title", ["Self-attention quiz", "HW 2: Self attention", "11_self_attention", "第1回"])
def test_another_title_needs_the_flag(fill, title):
    with pytest.raises(KitError, match=rf"--column.*'Quiz \(76\)', '{title} \(77\)'\.$"):
        fill(canvas_sheet(title=title))
    for column in (title, f"{title} (77)", "77"):
        assert fill(canvas_sheet(title=title), column=column).column == f"{title} (77)"


def test_two_columns_that_fit_are_an_error(fill):
    rows = canvas_sheet()
    rows[0][5] = f"{ASSIGNMENT} (76)"
    with pytest.raises(KitError, match="2 columns.*--column"):
        fill(rows)
    assert fill(rows, column="76").grades == {"101": 4.38, "102": 0}


@pytest.mark.parametrize("column", ["ID", "Student", "Section", "Current Score"])
def test_the_flag_cannot_overwrite_what_is_not_a_grade(fill, column):
    with pytest.raises(KitError, match="no column"):
        fill(canvas_sheet(), column=column)


def test_canvas_with_translated_titles(fill):
    rows = canvas_sheet()
    rows[0][:5] = ["受講者", "ID", "SIS ユーザー ID", "SIS ログイン ID", "セクション"]
    rows[2][0] = "    可能なポイント"
    assert fill(rows).grades == {"101": 87.5, "102": 0}


def test_ids_from_a_plain_folder_match_another_column_of_ids(fill):
    filled = fill(canvas_sheet(), [grade("login101", 10.0), grade("login102", 20.0), grade("103", 5.0)])
    assert (filled.matched_by, filled.grades) == ("'SIS Login ID'", {"login101": 50, "login102": 100})
    assert filled.not_in_sheet == ["103: graded"]


@pytest.mark.parametrize("cell", ["01001", "1001.0", "1,001", " １００１ ", '="1001"'])
def test_ids_as_spreadsheets_spell_them(fill, cell):
    assert fill([["学籍番号", ASSIGNMENT], [cell, ""]], [grade("1001", 7.0)]).grades == {"1001": 7}


def test_an_own_sheets_ids_are_not_taken_for_participant_numbers(fill):
    with pytest.raises(KitError, match="Nobody"):
        fill([["ID", ASSIGNMENT], ["ab101", ""], ["ab102", ""]])


def test_doubts_are_listed(fill):
    rows = moodle_sheet()
    rows[2][6] = "No"
    filled = fill(rows, [grade("101", 21.0, name="Jane Doe"), grade("102", 5.0), grade("103", 5.0, name="Team B")])
    assert [warning[:3] for warning in filled.warnings] == ["101", "102", "103"]
    for warning, text in zip(filled.warnings, ["skip 105", "locked", "handed in as 'Team B'"], strict=True):
        assert text in warning


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (b"PK\x03\x04...", r"\.xlsx.*CSV UTF-8"),
        (b"", "no header"),
        (b"<html>Log in</html>", "no header"),
        (b'ID,01_self_attention\n101,\n"102,\n', "line 3 is not closed"),
        (b"Name,ID,01_self_attention\nDoe, Jane,101,5\n", "Line 2 .* more cells"),
        (b"ID,01_self_attention\n101,\n101,\n", "Lines 2 and 3 .* same id"),
        (b"Identifier,Grade,Scale\nParticipant 101,,Good\n", "on a scale"),
        (moodle_sheet({"901": "Doe, Jane"}), "anew for each assignment"),
        (moodle_sheet(language="nl", maximum=""), "same maximum grade"),
        (moodle_sheet({}), "lists no students"),
        (canvas_sheet({}), "lists no students"),
    ],
)
def test_a_sheet_that_cannot_be_filled_names_the_cause(fill, sheet, cause):
    with pytest.raises(KitError, match=cause):
        fill(sheet)
    assert not fill.output.exists()


def test_the_download_is_never_overwritten(tmp_path):
    sheet = write_sheet(tmp_path / "sheet.csv", canvas_sheet())
    (tmp_path / "link.csv").symlink_to(sheet)
    for output in (sheet, tmp_path / "link.csv"):
        with pytest.raises(KitError, match="the sheet itself"):
            fill_sheet(sheet, GRADES, ASSIGNMENT, output)
    assert read_sheet(sheet) == canvas_sheet()


def test_names_cannot_steer_the_terminal(fill):
    lines = fill(canvas_sheet({"101": "A", "103": "B\x1b[2J\nC"})).lines()
    assert any("B\\x1b[2J\\nC" in line for line in lines)
    assert all(line.isprintable() for line in lines)
