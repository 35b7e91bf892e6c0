"""Times from sheets, the cut-off, slip days, standing extra time, and the choice among attempts."""

import json
from datetime import UTC, datetime

import pytest
from courses import FIRST
from gradebooks import exported, totals
from lms_samples import canvas_files, moodle_files, worksheet, write_sheet, write_zip

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.lms.layout import read_sheet
from autograder.lms.times import read_times

SECOND = "02_multi_head"


@pytest.fixture
def time_of(pristine, tmp_path):
    settings = Course(pristine.root).settings
    settings = settings.model_copy(update={"late": settings.late.model_copy(update={"timezone": "Asia/Tokyo"})})

    def read(cell, time_format=None):
        sheet = read_sheet(write_sheet(tmp_path / "times.csv", [["id", "when"], ["s1", cell]]))
        return list(read_times(sheet, settings, time_format).values())

    return read


@pytest.mark.parametrize(
    "cell",
    [
        "Sunday, 4 April 2027, 9:05 PM",
        "Sunday, April 4, 2027, 9:05\u202fPM",
        "4 Apr 2027 21:05",
        "2027年 04月 4日(日曜日) 21:05",
        "2027年4月4日(日) 午後9時5分",
        "2027/4/4 21:05",
        "2027-04-04 9:05:00 pm",
        "2027-04-04T12:05:00Z",
        "2027-04-04 08:05 -04:00",
        "2027-04-04 21:05 JST",
        "20270404120500000",
    ],
)
def test_times_as_sheets_spell_them(time_of, cell):
    assert time_of(cell) == [datetime(2027, 4, 4, 12, 5, tzinfo=UTC)]


@pytest.mark.parametrize(
    "cell",
    [
        "04/05/2027 21:05",
        "4 April 2027",
        "April 4, 9:05 PM",
        "4 April 2027 21:05 XYZ",
        "Sonntag, 4. Mai 2027",
        "46481.9",
    ],
)
def test_a_doubtful_time_is_refused(time_of, cell):
    with pytest.raises(KitError, match=r"Line 2 .*--time-format"):
        time_of(cell)


def test_a_stated_format(time_of):
    assert time_of("04/05/2027 21:05", "%d/%m/%Y %H:%M") == [datetime(2027, 5, 4, 12, 5, tzinfo=UTC)]


@pytest.fixture
def strict(course):
    course.set("late.percent_per_day", 10)
    course.set(f"assignments.{FIRST}.due", datetime(2027, 4, 20, 9))
    course.set(f"assignments.{SECOND}.due", datetime(2027, 4, 27, 9))
    return course


def test_times_of_canvas_work_come_from_any_csv(strict):
    answered = json.dumps(strict.answered()).encode()
    write_zip(strict.root / "a.zip", canvas_files({"101": answered, "102": answered}, late=["101"]))
    write_sheet(
        strict.root / "t.csv", [["ID", "Submitted at"], ["101", "2027-04-25 08:00"], ["101", "2027-04-19 08:00"]]
    )
    assert "102: The sheet has no time" in strict.attnkit("collect", FIRST, "a.zip", "--sheet", "t.csv")
    strict.attnkit("grade", FIRST, "--jobs", 1)
    assert totals(strict) == {"101": 10, "102": 20}
    write_sheet(strict.root / "t.csv", [["ID", "Submitted at"], ["ann", "2027-04-25 08:00"]])
    assert "no time for anybody" in strict.attnkit("collect", FIRST, "a.zip", "--sheet", "t.csv", status=2)


def test_slip_days_the_cut_off_and_extra_time(strict):
    for key, value in {"slip_days": 3, "cutoff_days": 5, "extra_hours": {"extra": 48, "typo": 1}}.items():
        strict.set(f"late.{key}", value)
    days_late = {"spread": (2, 2), "cut": (6, 3), "extra": (2, 6)}
    for student, days in days_late.items():
        for assignment, due, late in zip((FIRST, SECOND), (20, 27), days, strict=True):
            moment = datetime.fromordinal(datetime(2027, 4, due).toordinal() + late)
            path = strict.submit(student, strict.answered(assignment), assignment)
            path.with_name("timestamp.txt").write_text(f"{moment:%Y-%m-%d} 08:00")
    for assignment in (SECOND, FIRST):  # the order of grading does not matter
        assert "lacks: typo" in strict.attnkit("grade", assignment, "--jobs", 1)
    assert totals(strict, FIRST) == {"spread": 20, "cut": 0, "extra": 20}
    assert totals(strict, SECOND) == {"spread": 18, "cut": 20, "extra": 18}
    assert "past the cut-off" in strict.report("cut").read_text()
    assert "Slip days used for this assignment: 2. Left after it: 1." in strict.report("spread").read_text()


def test_an_earlier_attempt_can_be_chosen_and_stays_chosen(strict):
    def collect(files, time):
        write_sheet(strict.root / "s.csv", worksheet({"1": ("Ann Lee", "S1")}, times={"1": time}))
        return strict.attnkit("collect", FIRST, write_zip(strict.root / "a.zip", files), "--sheet", "s.csv")

    def total():
        strict.attnkit("grade", FIRST, "--jobs", 1)
        return exported(strict)["S1"]["total"]

    answered = moodle_files({"1": json.dumps(strict.answered()).encode()}, {"1": "Ann Lee"})
    pdf = {"Ann Lee_1_assignsubmission_file/work.pdf": b"%PDF"}
    collect(answered, "Monday, 19 April 2027, 9:00 AM")
    assert f"attnkit attempt {FIRST} S1 1" in collect(pdf, "Friday, 23 April 2027, 9:00 AM")
    assert total() == ""
    assert "work.pdf (no notebook)" in strict.attnkit("attempt", FIRST, "S1")
    assert "no earlier attempt 5" in strict.attnkit("attempt", FIRST, "S1", 5, status=2)
    strict.attnkit("attempt", FIRST, "S1", 1)
    assert "you chose an earlier attempt" in collect(pdf, "Friday, 23 April 2027, 9:00 AM")
    assert total() == "20"
    collect(answered, "Sunday, 25 April 2027, 9:00 AM")
    assert total() == "10"
    assert "it will deduct as well" in strict.attnkit("export", FIRST, "--into", "s.csv", "--output", "up.csv")
