"""One class through three assignments on each LMS, from the downloads to returned reports and totals."""

import json
import zipfile
from datetime import datetime, timedelta

import pytest
from courses import FIRST, NO_KEEPDIMS
from gradebooks import exported, points
from lms_samples import canvas_files, canvas_sheet, moodle_files, read_sheet, worksheet, write_sheet, write_zip

SECOND, THIRD = "02_multi_head", "03_position"
DUE = {FIRST: datetime(2026, 4, 20, 9), SECOND: datetime(2026, 4, 27, 9), THIRD: datetime(2026, 5, 4, 9)}
NAMES = {"S101": "Ann Lee", "S102": "Ann Lee", "S103": "山田 太郎", "S104": "Mia Roe"}
TEAMS = {"S101": "Red", "S102": "Blue", "S103": "Red", "S104": "Blue"}


class Moodle:
    """It numbers the participants anew each time, and a team has the number of somebody in the other team."""

    grade_column = -6

    def numbers(self, assignment):
        turn = list(DUE).index(assignment)
        return {student: str((index + turn) % 4 + 1) for index, student in enumerate(NAMES)}

    def address(self, assignment, student):
        if assignment == THIRD:
            return self.numbers(THIRD)["S102" if TEAMS[student] == "Red" else "S101"]
        return self.numbers(assignment)[student]

    def download(self, root, assignment, work, times):
        numbers, is_for_teams = self.numbers(assignment), assignment == THIRD
        names = {self.address(assignment, id): (TEAMS if is_for_teams else NAMES)[id] for id in work}
        notebooks = {self.address(assignment, id): data for id, data in work.items()}
        write_zip(root / "work.zip", moodle_files(notebooks, names, assignment=assignment))
        people = {numbers[id]: (name, id) for id, name in NAMES.items()}
        teams = {numbers[id]: team for id, team in TEAMS.items() if is_for_teams}
        shown = {numbers[id]: f"{time:%A, %d %B %Y, %I:%M %p}" for id, time in times.items()}
        return write_sheet(root / "sheet.csv", worksheet(people, teams=teams, times=shown))


class Canvas:
    grade_column = 6
    uploads = 9000

    def address(self, assignment, student):
        return student.removeprefix("S")

    def download(self, root, assignment, work, times):
        self.uploads += 10
        people = {id.removeprefix("S"): name for id, name in NAMES.items()}
        notebooks = {id.removeprefix("S"): data for id, data in work.items()}
        write_zip(root / "work.zip", canvas_files(notebooks, people, (), assignment, self.uploads))
        write_sheet(root / "sheet.csv", canvas_sheet(people, assignment))
        rows = [[id.removeprefix("S"), times.get(id, ""), TEAMS[id] if assignment == THIRD else ""] for id in NAMES]
        return write_sheet(root / "times.csv", [["canvas_user_id", "time", "group_name"], *rows])


def hand_in(course, lms, assignment, work, days_late=None):
    students = NAMES if assignment == THIRD else work
    times = {id: DUE[assignment] + timedelta(days=(days_late or {}).get(id, 0), hours=-1) for id in students}
    notebooks = {id: json.dumps(notebook).encode() for id, notebook in work.items()}
    sheet = lms.download(course.root, assignment, notebooks, times)
    if isinstance(lms, Canvas):
        course.attnkit("roster", "sheet.csv")
    course.attnkit("collect", assignment, "work.zip", "--sheet", sheet)
    course.attnkit("grade", assignment, "--jobs", 1)


def uploaded(course, lms, assignment):
    course.attnkit("export", assignment, "--into", "sheet.csv", "--output", "upload.csv")
    return [row[lms.grade_column] for row in read_sheet(course.root / "upload.csv")[-len(NAMES) :]]


def returned(course, assignment):
    """By the first number in the path, which is what both systems go by."""
    course.attnkit("return", assignment, "--output", "back.zip")
    with zipfile.ZipFile(course.root / "back.zip") as archive:
        return {next(filter(str.isdigit, name.split("_"))): archive.read(name).decode() for name in archive.namelist()}


def mark_in_pairs(course):
    course.attnkit("marks", "export", FIRST, "why_scale", "--output", "marks.csv", "--markers", "kim,lou")
    for marker in ("kim", "lou"):
        header, *rows = read_sheet(course.root / f"marks-{marker}.csv")
        assert rows
        for row in rows:
            row[header.index("mark")] = "5"
            row[header.index("comment")] = f"Only for {row[header.index('student')]}."
        write_sheet(course.root / f"marks-{marker}.csv", [header, *rows])
    course.attnkit("marks", "import", FIRST, "marks-kim.csv", "marks-lou.csv")


@pytest.mark.parametrize("system", [Moodle, Canvas])
def test_a_term(course, system):
    lms = system()
    for assignment, due in DUE.items():
        course.set(f"assignments.{assignment}.due", due)
    course.set(f"assignments.{FIRST}.points.why_scale", 5)
    course.set("late.timezone", "Asia/Tokyo")
    course.set("late.percent_per_day", 10)
    course.set("totals.drop_lowest", 1)
    course.attnkit("roster", write_sheet(course.root / "class.csv", [["id", "name"], *NAMES.items()]))

    # A namesake has a mistake, one student is two days late, and one hands in nothing.
    right, wrong = (course.answered(why_scale="The variance.", **cells) for cells in ({}, {"softmax": NO_KEEPDIMS}))
    hand_in(course, lms, FIRST, {"S101": right, "S102": wrong, "S103": right}, {"S103": 2})
    assert uploaded(course, lms, FIRST) == ["", "", "", ""]
    mark_in_pairs(course)
    log = course.attnkit("marks", "log", FIRST)
    assert "kim" in log and "lou" in log
    namesake = 4 * (25 - points(course)["softmax"] + course.scores("S102")["softmax"])
    assert namesake < 100
    assert uploaded(course, lms, FIRST) == ["100", f"{namesake:g}", "80", ""]
    reports = returned(course, FIRST)
    assert len(reports) == 3
    for student in ("S101", "S102", "S103"):
        report = reports[lms.address(FIRST, student)]
        assert [id for id in NAMES if f"Only for {id}." in report] == [student]
        assert ("keepdims" in report and "Fix this first" in report) == (student == "S102")

    # One hands in a blank notebook, and then the real one a day late.
    work = dict.fromkeys(NAMES, course.answered(SECOND))
    hand_in(course, lms, SECOND, work | {"S104": course.released(SECOND)})
    assert uploaded(course, lms, SECOND) == ["100", "100", "100", "0"]
    hand_in(course, lms, SECOND, work, {"S104": 1})
    assert uploaded(course, lms, SECOND) == ["100", "100", "100", "90"]
    assert "10% off" in returned(course, SECOND)[lms.address(SECOND, "S104")]

    hand_in(course, lms, THIRD, {"S101": course.answered(THIRD), "S102": course.released(THIRD)})
    assert uploaded(course, lms, THIRD) == ["100", "0", "100", "0"]
    reports = returned(course, THIRD)
    assert len(reports) == 2
    assert "Red" in reports[lms.address(THIRD, "S101")] and "Blue" in reports[lms.address(THIRD, "S102")]
    assert not any(student in report for student in NAMES for report in reports.values())

    course.attnkit("totals", "--output", "totals.csv")
    header, *rows = read_sheet(course.root / "totals.csv")
    totals = {row[0]: float(row[header.index("total_percent")]) for row in rows}
    assert totals == pytest.approx({"S101": 100, "S102": (namesake + 100) / 2, "S103": 100, "S104": 45}, abs=0.01)
    assert rows[-1][header.index(FIRST)] == exported(course)["S104"]["status"] == "missing"
