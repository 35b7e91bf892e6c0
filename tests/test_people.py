"""One lasting id for each person: rosters, Moodle's participants and teams, and other systems' downloads."""

import json
import re

import pytest
from courses import FIRST, NO_KEEPDIMS
from gradebooks import exported, gradebook, mark
from lms_samples import (
    canvas_files,
    canvas_sheet,
    moodle_files,
    notebook,
    read_sheet,
    worksheet,
    write_sheet,
    write_zip,
)

from autograder.errors import KitError
from autograder.gradebook.person import Person
from autograder.lms import layout
from autograder.lms.collect import collect
from autograder.lms.people import identify

CLASS = {"1": ("Ann Lee", "007"), "2": ("山田 太郎", "S2"), "3": ("Ann Lee", "S3"), "4": ("Pat O'Neil", "S4")}
NAMES = {user: name.replace("'", "") for user, (name, _) in CLASS.items()}
TEAMS = {"1": "Team_B", "2": "Team A", "3": "Team A", "4": "Default group"}


def people_in(tmp_path, rows, roster=(), **form):
    return list(identify(layout.read_sheet(write_sheet(tmp_path / "a.csv", rows, **form)), roster).values())


def work(course, **answers):
    return json.dumps(course.answered(**answers)).encode()


def filed(course):
    return sorted(path.parent.name for path in course.root.glob(f"submitted/*/{FIRST}"))


def filled(course):
    course.attnkit("export", FIRST, "--into", "sheet.csv", "--output", "up.csv")
    return [row[-6] for row in read_sheet(course.root / "up.csv")[1:]]


@pytest.mark.parametrize(
    "form",
    [{}, {"encoding": "cp932", "line_end": "\r\n"}, {"encoding": "utf-16", "separator": "\t"}, {"separator": ";"}],
)
def test_a_plain_roster_however_it_was_saved(tmp_path, form):
    rows = [
        ["Class list"],
        [],
        ["学籍番号", "姓", "名", "Email"],
        ['="007"', "山田", "太郎", "T@example.org"],
        ["S2", "<b>", "", ""],
    ]
    assert people_in(tmp_path, rows, **form) == [
        Person("007", "山田", "太郎", "t@example.org"),
        Person("S2", "‹b›", ""),
    ]


def test_a_roster_of_ids_alone(tmp_path):
    assert [person.id for person in people_in(tmp_path, [["id"], ["a"], ["../b"]])] == ["a", "_b"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["7", "Ann"], ["007", "Bob"]], "Lines 2 and 3 .* would both be the student"),
        ([["2.0271E+11", "Ann"]], "Line 2 .* a spreadsheet has rounded"),
    ],
)
def test_a_roster_with_doubtful_ids_is_refused(tmp_path, rows, message):
    with pytest.raises(KitError, match=message):
        people_in(tmp_path, [["id", "name"], *rows])


def test_the_rosters_id_comes_first_then_the_id_number_then_the_email(tmp_path):
    rows = worksheet(CLASS)
    rows[1][2], rows[3][2] = "7", ""  # as Excel saves 007
    roster = [Person("007"), Person("taro", email="S2@example.org")]
    assert [person.id for person in people_in(tmp_path, rows, roster)] == ["007", "taro", "s3@example.org", "S4"]


def test_a_shared_placeholder_identifies_nobody(tmp_path):
    rows = worksheet(CLASS)
    rows[1][2] = rows[2][2] = "none"
    assert [person.id for person in people_in(tmp_path, rows)][:2] == ["007@example.org", "s2@example.org"]


def test_canvas_work_is_filed_under_the_rosters_ids_and_exported_back(course):
    write_sheet(course.root / "class.csv", [["id", "name"], ["S101", "Jane"], ["S102", "Taro"], ["101", "Not Jane"]])
    write_sheet(course.root / "sheet.csv", canvas_sheet())
    assert "3 new" in course.attnkit("roster", "class.csv")
    assert "1 new" in course.attnkit("roster", "sheet.csv")
    course.attnkit("collect", FIRST, write_zip(course.root / "a.zip", canvas_files({"101": work(course)})))
    course.attnkit("grade", FIRST, "--jobs", 1)
    statuses = {student: row["status"] for student, row in exported(course).items()}
    assert statuses == {"S101": "graded", "S102": "missing", "101": "missing", "103": "missing"}
    course.attnkit("export", FIRST, "--into", "sheet.csv", "--output", "up.csv")
    assert [row[6] for row in read_sheet(course.root / "up.csv")[3:]] == ["100", "", ""]


def test_work_under_participant_numbers_is_merged_with_its_marks(course):
    # The first person's ID number is the second's participant number.
    people = CLASS | {"1": ("Ann Lee", "2")}
    files = moodle_files({"1": work(course), "2": work(course, softmax=NO_KEEPDIMS)}, NAMES)
    write_sheet(course.root / "sheet.csv", worksheet(people))
    assert "add --sheet" in course.attnkit("collect", FIRST, write_zip(course.root / "a.zip", files))
    course.attnkit("grade", FIRST, "--jobs", 1)
    mark(course, "2", "test_softmax", 3, "Nearly.")

    course.attnkit("merge", FIRST, "--sheet", "sheet.csv")
    assert filed(course) == ["2", "S2"]
    course.attnkit("grade", FIRST, "--jobs", 1)
    totals = {student: (row["status"], row["total"]) for student, row in exported(course).items()}
    assert totals == {"2": ("graded", "20"), "S2": ("graded", "19"), "S3": ("missing", ""), "S4": ("missing", "")}
    assert "Nearly." in course.report("S2").read_text() and "Nearly." not in course.report("2").read_text()
    assert filled(course) == ["100", "95", "", ""]

    assert "2 unchanged" in course.attnkit("collect", FIRST, "a.zip", "--sheet", "sheet.csv")
    assert "Add --sheet" in course.attnkit("collect", FIRST, "a.zip", status=2)
    write_sheet(course.root / "other.csv", worksheet({f"1{user}": person for user, person in people.items()}))
    assert "this very assignment's" in course.attnkit("collect", FIRST, "a.zip", "--sheet", "other.csv", status=2)
    refusal = course.attnkit("export", FIRST, "--into", "other.csv", "--output", "up.csv", status=2)
    assert "another assignment's worksheet" in refusal


@pytest.mark.parametrize("language", ["en", "nl"])
def test_a_team_is_never_taken_for_the_participant_with_its_number(course, language):
    files = moodle_files({"1": work(course), "2": work(course, softmax="pass")}, {"1": "Team A", "2": "Team B"})
    files[f"Default group_assignsubmission_file/{FIRST}.ipynb"] = json.dumps(course.released()).encode()
    write_sheet(course.root / "sheet.csv", worksheet(CLASS, language, TEAMS))
    course.attnkit("collect", FIRST, write_zip(course.root / "a.zip", files))
    course.attnkit("grade", FIRST, "--jobs", 1)
    mark(course, "1", "test_softmax", 2)
    assert "by teams" in course.attnkit("export", FIRST, "--into", "sheet.csv", "--output", "up.csv", status=2)

    course.attnkit("collect", FIRST, "a.zip", "--sheet", "sheet.csv")
    course.attnkit("grade", FIRST, "--jobs", 1)
    assert filled(course) == ["80", "90", "90", "0"]
    with gradebook(course) as database:
        assert len(database.students) == len(CLASS)
    mark(course, filed(course)[2], "test_softmax", 4)
    assert "members of Team A differ" in course.attnkit("export", FIRST, "--output", "out.csv")


def test_work_is_merged_after_submitted_was_archived(course):
    write_sheet(course.root / "sheet.csv", worksheet(CLASS))
    course.attnkit("collect", FIRST, write_zip(course.root / "a.zip", moodle_files({"2": work(course)}, NAMES)))
    course.attnkit("grade", FIRST, "--jobs", 1)
    (course.root / "submitted").rename(course.root / "archive")
    course.attnkit("merge", FIRST, "--sheet", "sheet.csv")
    assert filled(course) == ["", "100", "", ""]


def test_a_participant_with_another_name_is_not_placed(course):
    files = moodle_files({"1": notebook(), "2": notebook(), "4": notebook()}, NAMES | {"1": "Somebody Else"})
    write_sheet(course.root / "sheet.csv", worksheet(CLASS, "ja"))
    told = course.attnkit("collect", FIRST, write_zip(course.root / "a.zip", files), "--sheet", "sheet.csv")
    assert filed(course) == ["S2", "S4"] and "not in the worksheet" in told


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        (r"([^/@]+)@", "class/{id}@u9@work.ipynb"),
        (r"@([^/@]+)@", "u9@{id}@work.ipynb"),
        (r"\(([^()]+)\)/(?:Submission|timestamp)", "HW (1)/Lee, Ann({id})/Submission attachment(s)/work (1).ipynb"),
    ],
)
def test_id_patterns_of_the_manual(tmp_path, pattern, path):
    files = {path.format(id=id): notebook(id) for id in ("s1", "s2")} | {"notes.txt": b""}
    files["HW (1)/Lee, Ann(s1)/timestamp.txt"] = b"20270420090000123"
    done = collect(write_zip(tmp_path / "a.zip", files), tmp_path / "in", FIRST, id_pattern=re.compile(pattern))
    assert {id: (tmp_path / "in" / id / FIRST / f"{FIRST}.ipynb").read_bytes() for id in done.students} == {
        id: notebook(id) for id in ("s1", "s2")
    }
    assert (tmp_path / "in/s1" / FIRST / "timestamp.txt").exists() == ("Submission" in path)


@pytest.mark.parametrize(
    "names",
    [
        [f"hw/{FIRST}{end}.ipynb" for end in ("", " (1)", " (2)", " (3)")],
        [f"hw/{FIRST}{end}.ipynb" for end in ("", "_ann", "_bob", "_cy")],
        [f"hw_2027_1{number}_final.ipynb" for number in range(4)],
        ["notes/a.txt", *(f"hw/{name}.ipynb" for name in ("ann", "bob", "cy", "di"))],
    ],
)
def test_four_notebooks_never_become_one_student(tmp_path, names):
    with pytest.raises(KitError, match=r"4 notebooks .* one student.*--id-pattern"):
        collect(write_zip(tmp_path / "a.zip", {name: notebook(name) for name in names}), tmp_path / "in", FIRST)
    assert not (tmp_path / "in").exists()


def test_a_date_in_front_of_everybodys_name_is_no_canvas_id(tmp_path):
    files = {f"2027_4_20_{name}.ipynb": notebook(name) for name in ("ann", "bob")}
    assert len(collect(write_zip(tmp_path / "a.zip", files), tmp_path / "in", FIRST).students) == 2
