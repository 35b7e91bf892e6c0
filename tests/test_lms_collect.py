import json
import os
import stat
import subprocess
import sys
import unicodedata
import zipfile

import pytest
from lms_samples import ASSIGNMENT, canvas_files, moodle_files, notebook, write_folder, write_zip, zip_bytes

from autograder.errors import KitError
from autograder.lms import archive, choose
from autograder.lms import collect as collect_module
from autograder.lms.collect import collect

A, B, C = notebook("a"), notebook("b"), notebook("c")
OTHER = notebook("other", "02_masks")
NAME = f"{ASSIGNMENT}.ipynb"


class Course:
    def __init__(self, root):
        self.root, self.submitted = root, root / "course" / "submitted"

    def collect(self, files, name_encoding=None):
        return self.collect_path(write_zip(self.root / "download.zip", files, name_encoding))

    def collect_path(self, source):
        result = collect(source, self.submitted, ASSIGNMENT)
        self.summary = "\n".join(result.lines())
        return result

    def notebooks(self):
        return {path.parent.parent.name: path.read_bytes() for path in self.submitted.glob(f"*/{ASSIGNMENT}/{NAME}")}

    def folder(self, student):
        return self.submitted / student / ASSIGNMENT

    def record(self, student):
        return json.loads((self.folder(student) / "submission.json").read_bytes())

    def state(self):
        return {path: path.stat().st_mtime_ns for path in self.submitted.rglob("*")}


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path)


@pytest.mark.parametrize("wrapper", ["", "Downloads/課題 1/"])
@pytest.mark.parametrize("write", [write_zip, write_folder])
@pytest.mark.parametrize(
    ("lms", "files"),
    [
        ("canvas", canvas_files({"101": A, "102": B})),
        ("moodle", moodle_files({"101": A, "102": B})),
        ("moodle", moodle_files({"101": A, "102": B}, flat=True)),
        ("moodle", {"A_101_assignsubmission_file_/x.ipynb": A, "b_c_102_assignsubmission_file_/1_2_y.ipynb": B}),
        (None, {"101.ipynb": A, "102.IPYNB": B}),
        (None, {"101.ipynb.txt": A, "102.zip": zip_bytes({"x.ipynb.json": B})}),
        (None, {"101/hw_1_2_final.ipynb": A, "102/hw_1_2_final.ipynb": B}),
        (None, {f"101/{ASSIGNMENT}/{NAME}": A, f"102/{ASSIGNMENT}/{NAME}": B}),
    ],
)
def test_every_format_gives_the_same_folders(course, lms, files, write, wrapper):
    clutter = {"__MACOSX/._a.ipynb": b"x", ".DS_Store": b"x", ".ipynb_checkpoints/a-checkpoint.ipynb": C}
    clutter[f"checker_{ASSIGNMENT}.zip"] = zip_bytes({"x.ipynb": C})
    source = write(course.root / "in", {wrapper + name: data for name, data in (files | clutter).items()})
    result = course.collect_path(source)
    assert course.notebooks() == {"101": A, "102": B}
    assert (result.lms, course.record("101")["lms"], result.skipped) == (lms, lms, [])
    assert (lms or "plain") in course.summary.lower()
    assert "2 new" in course.summary

    before = course.state()
    course.collect_path(source)
    assert course.state() == before
    assert "2 unchanged" in course.summary


def test_the_record(course):
    course.collect({"山田太郎_LATE_102_9001_Copy of 課題.ipynb": b"{cut off"})
    assert course.notebooks() == {"102": b"{cut off"}
    assert sorted(path.name for path in course.folder("102").iterdir()) == [NAME, "submission.json"]
    assert course.record("102") == {
        "format": 1,
        "name": "山田太郎",
        "lms": "canvas",
        "marked_late": True,
        "original_name": "Copy of 課題.ipynb",
        "notes": [],
        "attachment": 9001,
    }


@pytest.mark.parametrize("classmates", [{}, {"zoe_555_9555_a.ipynb": B}])
@pytest.mark.parametrize(
    ("name", "student", "late"),
    [
        (f"de_la_cruz2_101_9001_{NAME}", "101", False),
        (f"team_2_101_9001_{NAME}", "101", False),
        (f"team_2_LATE_101_9001_{NAME}", "101", True),
        (f"2026001_101_9001_{NAME}", "101", False),
        (f"doe_101_9001_2026001_{NAME}", "101", False),
        ("doe_101_9001_12_34_x_LATE_555_9999_y.ipynb", "101", False),
        ("doe_101_9001_Zoe_555_assignsubmission_file_x.ipynb", "101", False),
        (f"_101_9001_{NAME}", "101", False),
        (f"LATE_anon_x7Kq2_9001_{NAME}", "anon_x7Kq2", True),
    ],
)
def test_canvas_names(course, classmates, name, student, late):
    course.collect({name: A} | classmates)
    assert course.notebooks()[student] == A
    assert course.record(student)["marked_late"] is late


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ({f"s01/{NAME}": A}, ["s01"]),
        ({"s01/work.ipynb": A}, ["s01"]),
        ({f"s01/{NAME}": A, "s01/scratch.ipynb": B}, ["s01"]),
        ({f"s01/{ASSIGNMENT}/{NAME}": A, "s01/02_masks/02_masks.ipynb": OTHER}, ["s01"]),
        ({f"class/{NAME}": C, "class/ann.ipynb": A, "class/bo.ipynb": B, "README.txt": b""}, ["ann", "bo"]),
        ({"a_2026_10_15_x.ipynb": A, "b_2026_10_15_x.ipynb": B}, ["a_2026_10_15_x", "b_2026_10_15_x"]),
        ({unicodedata.normalize("NFD", "後藤 がく.ipynb"): A, "j.doe.ipynb": B}, ["j.doe", "後藤 がく"]),
        ({"a[1]*.ipynb": A, "con.ipynb": B, ".hidden/x.ipynb": C}, ["_con", "a_1__", "hidden"]),
        ({"20260001_1_report.ipynb": A}, ["20260001_1_report"]),
        ({"a" * 60_000 + ".ipynb": A}, ["a" * 120]),
        ({"あ" * 200 + ".ipynb": A}, ["あ" * 40]),
    ],
)
def test_ids_in_a_plain_folder(course, files, students):
    course.collect(files)
    assert sorted(course.notebooks()) == students


@pytest.mark.parametrize(
    ("student", "encoding"), [("表 ソ能", "cp932"), ("林", "cp932"), ("山田", "utf-8"), ("Jérôme Müller", "cp850")]
)
def test_names_in_zips_that_state_no_encoding(course, student, encoding):
    course.collect({f"{student}\\{NAME}": A, "bo.ipynb": B}, encoding)
    assert course.notebooks() == {student: A, "bo": B}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_windows_zip_that_was_unpacked_on_linux(course):
    course.collect_path(write_folder(course.root / "in", {os.fsdecode("山田.ipynb".encode("cp932")): A}))
    assert course.notebooks() == {"山田": A}


@pytest.mark.parametrize(
    "pair",
    [
        ("Ann.ipynb", "ann.ipynb"),
        ("ann.ipynb", "ann.ipynb"),
        ("ann.ipynb", "ann/x.ipynb"),
        ("a?.ipynb", "a*.ipynb"),
        ("が/x.ipynb", unicodedata.normalize("NFD", "が/y.ipynb")),
    ],
)
def test_collisions_are_reported_and_never_merged(course, pair):
    result = course.collect([(pair[0], A), (pair[1], B), ("cy.ipynb", C)])
    assert course.notebooks() == {"cy": C}
    assert sorted(skipped.path for skipped in result.skipped) == sorted(pair)
    assert "share the student id" in course.summary


def test_an_id_that_differs_in_case_from_a_collected_one(course):
    course.collect({"ann.ipynb": A})
    course.collect({"Ann.ipynb": B})
    assert course.notebooks() == {"ann": A}
    assert "differs only in case from ann" in course.summary


@pytest.mark.parametrize(
    "files",
    [
        {f"d_1_999_{NAME}": B, f"d_1_1000_{ASSIGNMENT}-1.ipynb": A},
        {"d_1_10_renamed.ipynb": A, f"d_1_11_{NAME}": OTHER, "d_1_12_scratch.ipynb": notebook("x", None)},
        {"d_1_10_x.ipynb": A, "d_1_11_report.pdf": b"%PDF"},
        {"d_1_10_x.zip": zip_bytes({NAME: notebook("raise NotImplementedError()"), f"Copy of {NAME}": A})},
        {"d_1_10_x.zip": zip_bytes({NAME: B, f"{ASSIGNMENT} (1).ipynb": A, f"{ASSIGNMENT}-checkpoint.ipynb": C})},
        {"d_1_10_x.zip": zip_bytes({"y.zip": zip_bytes({f"課題/{NAME}": A, "02_masks.ipynb": OTHER}, "cp932")})},
    ],
)
def test_the_notebook_for_this_assignment_wins_then_the_latest(course, files):
    assert course.collect(files).skipped
    assert course.notebooks() == {"1": A}


def test_a_damaged_last_attempt_is_taken_and_the_choice_is_noted(course):
    course.collect({f"d_1_10_{NAME}": A, f"d_1_11_{NAME}": A[:20]})
    assert course.notebooks() == {"1": A[:20]}
    assert course.record("1")["notes"] == [f"Of 2 notebooks, d_1_11_{NAME} was taken."]
    assert f"d_1_10_{NAME}: an earlier upload" in course.summary


def test_a_released_folder_handed_in_whole_needs_no_comment(course):
    result = course.collect({"d_1_10_x.zip": zip_bytes({NAME: A, f"checker_{ASSIGNMENT}.zip": b"PK"})})
    assert (course.notebooks(), result.skipped, course.record("1")["notes"]) == ({"1": A}, [], [])


@pytest.mark.parametrize(
    ("name", "placed"),
    [
        ("d_1_10_re:port.pdf", "re_port.pdf"),
        ("d_1_10_submission.json", "submission.json.file"),
        ("d_1_10_timestamp.txt", "timestamp.txt.file"),
        ("d_1_10_broken.zip", "broken.zip"),
        ("d_1_text.html", "text.html"),
        ("D_1_assignsubmission_onlinetext/onlinetext.html", "onlinetext.html"),
        ("1.py", "1.py"),
    ],
)
def test_something_else_is_placed_and_listed(course, name, placed):
    course.collect({name: b"data"})
    assert {path.name for path in course.folder("1").iterdir()} == {placed, "submission.json"}
    assert (course.folder("1") / placed).read_bytes() == b"data"
    assert "1: No notebook was found" in course.summary


def test_earlier_submissions_are_kept_and_an_older_attempt_never_replaces(course):
    for attachment, data in [(10, A), (20, B), (30, C)]:
        course.collect({f"d_1_{attachment}_{NAME}": data})
    history = course.submitted / "1" / ".earlier" / ASSIGNMENT
    assert [(history / number / NAME).read_bytes() for number in "12"] == [A, B]
    assert str(history / "2") in course.summary

    before = course.state()
    course.collect({f"d_1_20_{NAME}": B})
    assert (course.notebooks(), course.state()) == ({"1": C}, before)
    assert "a newer attempt is already collected" in course.summary


def test_collecting_another_courses_submitted_folder_takes_the_current_work(course):
    course.collect({"ann.ipynb": A})
    course.collect({"ann.ipynb": B})
    second = Course(course.root / "second")
    second.collect_path(course.submitted)
    assert second.notebooks() == {"ann": B}


def test_an_extension_in_canvas_clears_the_late_mark(course):
    course.collect({f"d_LATE_1_10_{NAME}": A})
    assert course.collect({f"d_1_10_{NAME}": A}).students["1"].outcome == "unchanged"
    assert course.record("1")["marked_late"] is False


def test_timestamps_are_carried_over_but_not_from_students(course):
    stamp = b"2026-04-06 09:00:00 UTC"
    handed_in = zip_bytes({NAME: B, "timestamp.txt": stamp})
    course.collect({f"ann/{NAME}": A, "ann/timestamp.txt": stamp, "bo.zip": handed_in})
    course.collect({f"C_3_assignsubmission_file/{NAME}": C, "C_3_assignsubmission_file/timestamp.txt": stamp})
    assert list(course.submitted.rglob("timestamp.txt")) == [course.folder("ann") / "timestamp.txt"]
    course.collect({"ann.ipynb": A})
    assert (course.folder("ann") / "timestamp.txt").read_bytes() == stamp


def test_nothing_is_written_outside_and_names_cannot_steer_the_terminal(course):
    link = zipfile.ZipInfo("link.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    bad = ["../up.ipynb", f"{course.root}/abs.ipynb", "..\\win.ipynb", "C:\\drive.ipynb", "a/../../b.ipynb"]
    result = course.collect([*((name, B) for name in bad), (link, b"x"), ("\x1b[2J\n.txt", b""), ("ann.ipynb", A)])
    assert course.notebooks() == {"ann": A}
    assert len(result.skipped) == 7
    outside = {path.name for path in course.root.rglob("*") if not path.is_relative_to(course.submitted)}
    assert outside == {"course", "download.zip"}
    assert all(line.isprintable() for line in result.lines())
    assert "\\x1b[2J\\n.txt" in course.summary


def test_links_are_followed_neither_in_the_source_nor_in_submitted(course):
    source = write_folder(course.root / "in", {"ann.ipynb": A, "bo.ipynb": B})
    elsewhere = write_folder(course.root / "elsewhere", {"secret.ipynb": C})
    (source / "cy.ipynb").symlink_to(elsewhere / "secret.ipynb")
    (source / "di").symlink_to(elsewhere)
    course.submitted.mkdir(parents=True)
    (course.submitted / "bo").symlink_to(elsewhere)
    result = course.collect_path(source)
    assert course.notebooks() == {"ann": A}
    assert {skipped.path for skipped in result.skipped} == {"bo.ipynb", "cy.ipynb", "di"}
    assert [path.name for path in elsewhere.iterdir()] == ["secret.ipynb"]


@pytest.mark.parametrize(
    ("module", "limits", "message"),
    [
        (archive, {"MAX_FILES": 2}, "2 files"),
        (archive, {"MAX_TOTAL_BYTES": 100}, "past the limit"),
        (archive, {"MAX_TOTAL_BYTES": 900_000}, "past the limit"),
        (archive, {"INFLATION_ALLOWED_UP_TO": 1000}, "100 times its own size"),
        (collect_module, {"MAX_STUDENTS": 2}, "2 students"),
    ],
)
def test_a_download_past_a_limit_writes_nothing(course, monkeypatch, module, limits, message):
    for name, value in limits.items():
        monkeypatch.setattr(module, name, value)
    with pytest.raises(KitError, match=message):
        course.collect({"a.ipynb": A, "b.ipynb": B, "c.zip": zip_bytes({NAME: bytes(1_000_000)})})
    assert not course.submitted.exists()


def nested(depth):
    return zip_bytes({"x.zip": nested(depth - 1)} if depth > 1 else {NAME: B})


def locked():
    data = bytearray(zip_bytes({NAME: B}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (nested(4), "nested more than 3 deep"),
        (nested(1)[:-30], "a damaged zip"),
        (locked(), "password"),
        (zip_bytes({NAME: bytes(20_000)}), "MB for one student"),
        (zip_bytes({NAME: bytes(6_000)}), "MB for one file"),
        (zip_bytes({f"{n}.ipynb": b"" for n in range(6)}), "5 notebooks and zips"),
        (zip_bytes({f"{n}.txt": b"" for n in range(11)}), "more than 10 files"),
        (zip_bytes({f"../{NAME}": B}), "leads out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_costs_only_its_student(course, monkeypatch, data, reason):
    monkeypatch.setattr(choose, "MAX_STUDENT_BYTES", 10_000)
    monkeypatch.setattr(choose, "MAX_STUDENT_FILES", 5)
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 5_000)
    monkeypatch.setattr(archive, "MAX_FILES_IN_INNER_ZIP", 10)
    course.collect({"a_1_10_x.zip": data, "b_2_11_x.zip": nested(3)})
    assert course.notebooks() == {"2": B}
    assert reason in course.record("1")["notes"][0]
    assert reason in course.summary


def test_a_file_damaged_in_the_download_does_not_replace_a_good_one(course):
    course.collect({"ann.ipynb": A})
    data = bytearray(zip_bytes({"ann.ipynb": B, "bo.ipynb": C}))
    data[60] ^= 0xFF
    (course.root / "bad.zip").write_bytes(data)
    course.collect_path(course.root / "bad.zip")
    assert course.notebooks() == {"ann": A, "bo": C}
    assert "ann.ipynb: damaged inside the zip" in course.summary


def test_a_folder_that_holds_the_download_is_not_one_student(course):
    source = write_folder(course.root / "in", {"submissions.zip": zip_bytes(canvas_files({"101": A, "102": B}))})
    with pytest.raises(KitError, match="submissions.zip: holds an LMS's download"):
        course.collect_path(source)


def test_wrong_arguments_name_their_cause(course):
    write_folder(course.root, {"cut.zip": zip_bytes({"a.ipynb": A})[:50], "notes/a.txt": b""})
    causes = {"none": "no file or folder", "cut.zip": "cut off", "notes": "a.txt: its name", ".": "overlaps"}
    for name, cause in causes.items():
        with pytest.raises(KitError, match=cause):
            course.collect_path(course.root / name)
    with pytest.raises(KitError, match="no assignment name"):
        collect(course.root / "notes", course.submitted, "../x")
    assert not course.submitted.exists()


def test_neither_nbgrader_nor_torch_is_imported():
    code = "import sys, autograder.lms.collect, autograder.lms.sheet; print({'nbgrader', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
