"""Marking in bulk, with sheets as markers and their spreadsheets really treat them."""

import csv
import datetime
import io
import json
import re
import zipfile

import openpyxl
import pytest
from courses import FIRST, NO_KEEPDIMS
from frozen import unpack_frozen_course
from gradebooks import exported, grade, gradebook, mark, totals
from nbgrader import api
from notebooks import ROOT

from autograder.build.handout import released_notebook
from autograder.build.release import released_files
from autograder.course.folder import Course
from autograder.gradebook.batch import grading_lock
from autograder.gradebook.marks import Marks
from autograder.lms.marking_sheet import marking_guide

QUESTION, LONG_ID = "why_scale", "202712345678901"
ANSWERS = {
    "007": '=HYPERLINK("x") the variance, "roughly";\nis d_k',
    LONG_ID: "分散が大きくなるからです。\x1b" + "😀" * 20_000,
    "late": "It keeps the softmax soft.",
    "mute": "",
    "t1": "We think it is the variance.",
    "t2": "We think it is the variance.",
}


@pytest.fixture(scope="module")
def graded(pristine, tmp_path_factory):
    course = pristine.copy_to(tmp_path_factory.mktemp("marks") / "course")
    course.set(f"assignments.{FIRST}.points.{QUESTION}", 4)
    course.set(f"assignments.{FIRST}.due", datetime.datetime(2027, 4, 20))
    course.set("late.percent_per_day", 10)
    for student, answer in ANSWERS.items():
        wrong = {"softmax": NO_KEEPDIMS} if student == "mute" else {}
        path = course.submit(student, course.answered(why_scale=answer, **wrong))
        if student in ("t1", "t2"):
            path.with_name("submission.json").write_text(json.dumps({"format": 1, "team": "Red"}))
    course.submit("late", b"2027-04-20 12:00:00 UTC", filename="timestamp.txt")
    course.submit("pdf", b"%PDF-1", filename="work.pdf")
    grade(course, "attnkit")
    export(course)
    return course


@pytest.fixture
def course(graded, tmp_path):
    """With a fresh sheet, marks.csv."""
    return graded.copy_to(tmp_path / "course")


def export(course, *options, question=QUESTION, output="marks.csv", status=0):
    return course.attnkit("marks", "export", FIRST, question, "--output", output, *options, status=status)


def take(course, *arguments, status=0):
    return course.attnkit("marks", "import", FIRST, *(arguments or ["marks.csv"]), status=status)


def log(course, *options):
    return course.attnkit("marks", "log", FIRST, *options)


def rows(course, name="marks.csv"):
    with (course.root / name).open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def save(course, table, name="marks.csv", encoding="utf-8", delimiter=","):
    with (course.root / name).open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(table)


def fill(course, cells, name="marks.csv", source=None):
    """`cells` has each student's mark, or their cells by title."""
    table = rows(course, source or name)
    for student, value in cells.items():
        table[student] |= value if isinstance(value, dict) else {"mark": value}
    save(course, list(table.values()), name)


def given(course, cell=QUESTION):
    with gradebook(course) as database:
        grades = database.db.query(api.Grade).filter(api.Grade.manual_score.is_not(None))
        return {row.student.id: row.manual_score for row in grades if row.name == cell}


def comments(course):
    with gradebook(course) as database:
        return {row.student.id: row.manual_comment for row in database.db.query(api.Comment) if row.manual_comment}


def test_two_markers_from_export_to_reports_and_log(course):
    export(course, "--markers", "ann, bob", output="m.csv")
    ann, bob = rows(course, "m-ann.csv"), rows(course, "m-bob.csv")
    assert (list(ann), list(bob)) == (["007", "late", "mute"], [LONG_ID, "pdf", "t1"])
    assert ann["007"]["answer"] == "'" + ANSWERS["007"]
    assert len(bob[LONG_ID]["answer"].encode("utf-16-le")) < 2 * 32_767 and "Cut here" in bob[LONG_ID]["answer"]
    assert bob["t1"]["name"] == "Red (t1, t2)" and "Unreadable" in bob["pdf"]["note"]
    for first in (ann["007"], bob[LONG_ID]):
        assert "has variance $d_k$" in first["model_answer"] and "equal share" in first["rubric"]
        assert "**Question.**" in first["question_text"]

    fill(course, {"007": "0", "late": {"mark": "3", "comment": "Say *why*."}}, "m-ann.csv")
    fill(course, {"t1": "2.5"}, "m-bob.csv")
    said = take(course, "m-ann.csv", "m-bob.csv")
    assert "4 marks and 1 comment changed" in said and f"Still awaiting a mark: 1 student ({LONG_ID})" in said
    assert given(course) == {"007": 0, "late": 3, "t1": 2.5, "t2": 2.5}
    assert totals(course)["late"] == float(exported(course)["late"]["total"]) == 20.7
    report = course.report("late").read_text()
    assert "20.7 / 24" in report and "Say <em>why</em>." in report
    history = log(course)
    assert "ann (m-ann.csv)  late, why_scale, mark: none -> 3" in history
    assert "bob (m-bob.csv)  t2, why_scale, mark: none -> 2.5" in history

    assert "0 marks and 0 comments changed" in take(course, "m-ann.csv", "m-bob.csv")
    assert log(course) == history
    export(course, "--unmarked", output="rest.csv")
    assert list(rows(course, "rest.csv")) == [LONG_ID, "mute", "pdf"]


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp932", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_sheet_as_excel_saves_it(course, encoding, delimiter):
    earlier = "- Très bien 👍\nよい"
    mark(course, "late", QUESTION, 1 / 3, earlier)
    export(course)
    table, comment = rows(course), "Schön erklärt" if encoding == "cp1252" else "よく書けています"
    table["007"] |= {"student": "7", "mark": "1,5", "comment": comment}
    table[LONG_ID] |= {"student": "2.02712E+14", "mark": "２" if encoding == "cp932" else ",125"}
    save(course, list(table.values())[::-1], encoding=encoding, delimiter=delimiter)
    take(course)
    assert given(course) == {"007": 1.5, LONG_ID: 2 if encoding == "cp932" else 0.125, "late": 1 / 3}
    assert comments(course) == {"007": comment, "late": earlier}


def test_a_workbook(course):
    export(course, output="marks.xlsx")
    book = openpyxl.load_workbook(path := course.root / "marks.xlsx")
    sheet = book["marks"]
    assert [(cell.value, cell.data_type) for cell in (sheet["A2"], sheet["C2"])] == [
        ("007", "s"),
        (ANSWERS["007"], "s"),
    ]
    assert sheet.row_dimensions[3].height > 400 > sheet.row_dimensions[2].height and "long answer" in sheet["H3"].value
    assert "equal share" in book["guide"]["C2"].value
    sheet["D2"], sheet["D3"], sheet["D4"] = 0.5, datetime.date(2027, 5, 1), "=1+1"
    sheet["D2"].number_format = "0%"
    book.save(path)
    assert re.findall("the mark '(.*)' is not a number", take(course, path, status=2)) == [
        "50%",
        "2027-05-01 00:00:00",
        "=1+1",
    ]
    sheet["A2"], sheet["D3"], sheet["D4"], sheet["E4"] = 7, 0, "4", "一行目_x000D_\n二行目"
    sheet["D2"].number_format = sheet["D3"].number_format = "0.00"
    sheet.insert_rows(1, 2)
    book.move_sheet("guide", -1)
    book.save(path)
    take(course, path)
    assert (given(course), comments(course)) == ({"007": 0.5, LONG_ID: 0, "late": 4}, {"late": "一行目\n二行目"})


def test_bad_rows_are_all_named_and_stop_the_good_one(course):
    bad = [
        ({"mark": "4.5"}, "not between 0 and 4"),
        ({"mark": "-1"}, "not between 0 and 4"),
        ({"mark": "3/4"}, "not a number"),
        ({"mark": "nan"}, "not a number"),
        ({"comment": "#NAME?"}, "took it for a formula"),
        ({"mark": "1", "student": "007"}, "its key belongs to late"),
        ({"mark": "1", "student": "nobody"}, "its key belongs to late"),
        ({"mark": "1", "key": ""}, "is not from a sheet of"),
    ]
    table = rows(course)
    save(course, [table["007"] | {"mark": "2", "comment": "Good."}, *(table["late"] | cells for cells, _ in bad)])
    heading, *lines = take(course, status=2).splitlines()
    assert "Nothing was imported" in heading
    for number, (line, (_, cause)) in enumerate(zip(lines, bad, strict=True), 3):
        assert f"marks.csv, row {number} " in line and cause in line
    assert not given(course) and not comments(course)


def test_files_that_are_not_this_assignments_sheet(course):
    fill(course, {"007": "2"})
    content = (course.root / "marks.csv").read_bytes()
    for bad, cause in [
        (b"student,mark,comment\n007,2,\n", "not a marking sheet"),
        (b"", "not a marking sheet"),
        (b"PK\x03\x04 and no more", "not an .xlsx workbook"),
        (content[: content.index(b"roughly")], "cut off in row 2"),
        (content.replace(b"out_of", b"Mark"), "two columns titled 'mark'"),
        (content.replace(FIRST.encode(), b"02_multi_head"), "is a sheet of 02_multi_head"),
    ]:
        (course.root / "bad.csv").write_bytes(bad)
        assert cause in take(course, "marks.csv", "bad.csv", status=2)
    assert "Cannot read" in take(course, "absent.csv", status=2)
    with grading_lock(Course(course.root), FIRST):
        assert "Another run is grading" in take(course, status=2)
    assert not given(course)


def test_export_loses_nothing_and_explains_wrong_arguments(course):
    fill(course, {"007": "2"})
    assert "not imported" in export(course, status=2)
    assert rows(course)["007"]["mark"] == "2"
    (course.root / "own.csv").write_text("a,b\n")
    assert "so it stays" in export(course, output="own.csv", status=2)
    assert "Did you mean `why_scale`" in export(course, question="why_scal", status=2)
    assert "is neither" in export(course, output="marks.xls", status=2)
    assert "different names" in export(course, "--markers", "ann,Ann", status=2)
    assert "attnkit grade 03_position" in course.attnkit("marks", "log", "03_position", status=2)


def test_marks_that_someone_else_changed_since_the_export(course):
    fill(course, {"007": "1"}, "a.csv", "marks.csv")
    fill(course, {"007": "2"}, "b.csv", "marks.csv")
    assert "another row, in a.csv, gives 1" in take(course, "a.csv", "b.csv", status=2)
    take(course, "a.csv", "--marker", "ann")
    assert "ann (a.csv) has changed the mark of 007 to 1" in take(course, "b.csv", "--marker", "bob", status=2)
    fill(course, {"007": "1.5"}, "a.csv")
    assert "007, why_scale, mark: 1 -> 1.5" in take(course, "a.csv", "--marker", "ann")

    mark(course, "007", QUESTION, 4)
    take(course, "a.csv", "--marker", "ann")
    assert given(course) == {"007": 4}
    assert "keeps no name or time:\n  007, why_scale, mark: 4" in log(course)
    assert "someone in formgrader" in take(course, "b.csv", status=2)
    take(course, "b.csv", "--marker", "bob", "--overwrite")
    assert given(course) == {"007": 2}
    assert re.findall(r"(\w+) \(.*mark: (.*)", log(course)) == [
        ("ann", "none -> 1"),
        ("ann", "1 -> 1.5"),
        ("bob", "4 -> 2"),
    ]


def test_a_mark_saved_in_formgrader_during_the_import(course, monkeypatch):
    write = Marks.write
    monkeypatch.setattr(Marks, "write", lambda *arguments: (mark(course, "late", QUESTION, 4), write(*arguments)))
    fill(course, {"007": "1", "late": "2"})
    assert "has just changed the mark of late" in take(course, status=2)
    assert given(course) == {"late": 4}


def test_work_that_changed_since_the_export(course):
    mark(course, "t2", QUESTION, 3)
    fill(course, {"007": "1", "late": "2", "pdf": "1"})
    course.submit("007", course.answered(why_scale="A better answer."))
    course.submit("late", course.answered(why_scale=ANSWERS["late"], softmax=NO_KEEPDIMS))
    course.submit("t2", course.answered(why_scale="My own answer."))
    course.submit("pdf", b"%PDF-2", filename="work.pdf")
    assert f"Run `attnkit grade {FIRST}`, then import again" in take(course, status=2)
    grade(course, "attnkit")
    assert re.findall(r"the work of (\w+) has changed", take(course, status=2)) == ["007", "pdf"]
    fill(course, {"007": "", "pdf": ""})
    take(course)
    assert given(course) == {"late": 2, "t2": 3}

    export(course, "--unmarked")
    assert rows(course)["t2"]["mark"] == "" and "Marked 3 before" in rows(course)["t2"]["note"]
    assert "t2 has an unconfirmed manual mark" in take(course)
    fill(course, {"t2": "3"})
    assert "unconfirmed" not in take(course)


def test_overruling_an_exercise_and_taking_it_back(course):
    export(course, question="softmax")
    row = rows(course)["mute"]
    assert "e.sum(axis=axis)" in row["answer"] and "keepdims" in row["note"] and float(row["auto_score"]) < 4
    fill(course, {"mute": {"mark": "4", "comment": "A slip."}})
    take(course)
    assert exported(course)["mute"]["total"] == "20" and "A slip." in course.report("mute").read_text()
    fill(course, {"mute": {"mark": "", "comment": "Clear"}})
    assert "4 stays" in take(course)
    assert (given(course, "test_softmax"), comments(course)) == ({"mute": 4}, {})
    fill(course, {"mute": "clear"})
    take(course)
    assert exported(course)["mute"]["softmax"] == row["auto_score"]

    course.set("shares", {"softmax.sum-without-keepdims": 0.95})
    grade(course, "attnkit")
    fill(course, {"mute": "3"})
    assert "automatic score has moved" in take(course, status=2)


def test_points_that_are_0_or_have_changed(course):
    fill(course, {"007": "2"})
    course.set(f"assignments.{FIRST}.points.{QUESTION}", 0)
    assert "worth 0 points" in export(course, output="zero.csv")
    fill(course, {"007": "2"}, "zero.csv")
    assert "why_scale is worth 0 points" in take(course, "zero.csv", status=2)
    course.set(f"assignments.{FIRST}.points.{QUESTION}", 10)
    assert "marked out of 4" in take(course, status=2)
    take(course, "zero.csv")
    assert "22 / 30" in course.report("007").read_text()


def test_sheet_and_history_follow_work_to_another_student_id(course):
    fill(course, {"late": "1"})
    take(course)
    with gradebook(course) as database:
        database.add_student("s42")
        database.find_submission(FIRST, "late").student_id = "s42"
        database.db.commit()
    for folder in ("submitted", "autograded", "feedback"):
        (course.root / folder / "late").rename(course.root / folder / "s42")
    fill(course, {"late": "2"})
    take(course)
    assert given(course) == {"s42": 2}
    assert re.findall("s42, why_scale, mark: (.*)", log(course, "--student", "s42")) == ["none -> 1", "1 -> 2"]


def test_a_course_of_the_first_release(tmp_path):
    course = unpack_frozen_course(tmp_path)
    before = given(course)
    export(course)
    table = rows(course)
    assert table["101"]["rubric"] == "" and "分散は $d_k$" in table["101"]["model_answer"]
    fill(course, {"104": {"mark": "1", "comment": "よい説明です。"}})
    take(course)
    assert given(course) == before | {"104": 1} and "よい説明です。" in course.report("104").read_text()


def readable(content):
    """The letters of a file, or of a zip's files, however they are escaped."""
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return "".join(readable(archive.read(name)) for name in archive.namelist())
    text = re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), content.decode(errors="replace"))
    return re.sub(r"[\W_]", "", re.sub(r"&#?\w+;", "", text))


def test_every_question_has_a_guide_that_no_student_gets(course):
    fill(course, {"late": "1"})
    take(course)
    here, secrets = Course(course.root), []
    for name in here.lessons:
        released = released_notebook(here, name)
        (item,) = [item for item in released.items if item.kind == "written"]
        guide = marking_guide(here, released, item)
        english, japanese = (here.lessons[name].texts[code][f"{item.name}.rubric"] for code in ("en", "ja"))
        assert guide["rubric"] == english.strip() and english.count("\n- ") == japanese.count("\n- ") >= 3
        assert "。" in japanese and "。" in guide["model_answer"] and " the " in guide["model_answer"]
        secrets += "\n".join([english, japanese, guide["model_answer"]]).split("\n")
    secrets = [text for line in secrets if len(text := readable(line.encode())) > 15]
    assert sum(secret in readable((course.root / "marks.csv").read_bytes()) for secret in secrets) > 10

    folders = [course.root / "assignments", course.root / "feedback", ROOT / "assignments"]
    files = [path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()]
    course.set("language", "ja")
    files += released_files(Course(course.root), FIRST).values()
    assert len(secrets) > 100 and sum(content.startswith(b"PK") for content in files) == len(here.lessons) + 1
    everything = "".join(map(readable, files))
    assert not [secret for secret in secrets if secret in everything]
