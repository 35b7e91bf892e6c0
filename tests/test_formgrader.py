"""A whole assignment with formgrader's buttons alone, in Chromium."""

import getpass
import re
from datetime import UTC, datetime, timedelta

import nbformat
import notebooks
import pytest
from browsing import jupyter_server, new_tab, visit
from courses import FIRST, NO_KEEPDIMS, right_answers
from gradebooks import configure, exported, share_an_exchange
from playwright.sync_api import expect

STUDENT = getpass.getuser()
OUTSIDER = "by-email"


class Formgrader:
    def __init__(self, tab, server):
        self.tab, self.page, self.server = tab, tab.page, server

    def open(self, path):
        assert visit(self.tab, self.server, path)

    def row(self, name):
        return self.page.locator("#main-table tr", has_text=name)

    def press(self, name, button, outcome="Success"):
        """The lines of the log in the dialog that follows."""
        self.row(name).locator(f".{button} a").click()
        dialog = self.page.locator(".modal.in")
        expect(dialog.locator(".modal-title")).to_have_text(outcome, timeout=120_000)
        log = dialog.locator(".panel-warning pre").all_inner_texts()
        self.page.reload(wait_until="networkidle")
        if button not in ("release", "collect"):  # those are nbgrader's own
            assert all(len(line) <= 72 for line in "".join(log).splitlines())  # the dialog would cut them off
        return "".join(log).replace("\n  ", " ").splitlines()

    def scores(self):
        """As the list of submissions and the list for manual grading show them."""
        self.open(f"manage_submissions/{FIRST}")
        shown = {student: self.row(student).locator(".score").inner_text() for student in (STUDENT, OUTSIDER)}
        self.open(f"gradebook/{FIRST}/{FIRST}")
        assert sorted(self.page.locator("#main-table .score").all_inner_texts()) == sorted(shown.values())
        return shown

    def open_work(self, student):
        self.open(f"manage_students/{student}/{FIRST}")
        self.row(FIRST).locator(".name a").click()
        self.page.wait_for_load_state("networkidle")


@pytest.fixture
def formgrader(course, browser):
    course.home = share_an_exchange(course)
    course.set("late.percent_per_day", 10)
    course.set(f"assignments.{FIRST}.points.why_scale", 2)
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    with jupyter_server(course) as server, new_tab(browser) as tab:
        yield Formgrader(tab, server)


def hand_in(course):
    course.nbgrader("fetch_assignment", FIRST, cwd=course.home)
    notebook = notebooks.read(path := course.home / FIRST / f"{FIRST}.ipynb")
    for name, source in (right_answers() | {"softmax": NO_KEEPDIMS, "why_scale": "The variance is $d_k$."}).items():
        notebooks.cell(notebook, name).source = source
    nbformat.write(notebook, path)
    course.nbgrader("submit", FIRST, cwd=course.home)


def totals(course):
    return {student: f"{row['total']} / {row['max_total']}" for student, row in exported(course).items()}


def set_due_date(formgrader, due):
    formgrader.open("manage_assignments")
    formgrader.row(FIRST).locator(".edit a").click()
    formgrader.page.fill(".modal.in .modal-duedate", due.strftime("%Y-%m-%dT%H:%M"))
    with formgrader.page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
        formgrader.page.click(".modal.in .save")
    formgrader.open("manage_assignments")


def test_from_generate_to_feedback(formgrader, course):
    page, now = formgrader.page, datetime.now(UTC)
    formgrader.open("manage_assignments")
    log = formgrader.press(FIRST, "assign")
    assert log[0].startswith("[WARNING] `LateSubmissionPlugin.penalty_method`")
    assert not [line for line in log if "DEBUG" in line]
    formgrader.press(FIRST, "release")
    hand_in(course)
    formgrader.press(FIRST, "collect")
    path = course.submit(OUTSIDER, course.answered())
    path.with_name("timestamp.txt").write_text("2020-04-21 10:30 +09:00\r\n", encoding="utf-16")
    set_due_date(formgrader, now + timedelta(days=1))

    formgrader.open(f"manage_submissions/{FIRST}")
    assert "2020-04-21 01:30:00 UTC" in formgrader.row(OUTSIDER).inner_text()
    for student in (STUDENT, OUTSIDER):
        formgrader.press(student, "autograde")
        assert "needs autograding" not in formgrader.row(student).inner_text()
    formgrader.open_work(STUDENT)
    assert "no total until" in page.locator(".cell").first.inner_text() and not exported(course)[STUDENT]["total"]
    for field, text in (("why_scale", "1.5"), ("test_softmax", "4"), ("why_scale-comment", "Say **why**.")):
        with page.expect_response(lambda response: response.request.method == "PUT" and response.ok):
            page.fill(f"#{field}", text)
            page.locator(f"#{field}").blur()
    assert formgrader.scores() == totals(course) == {STUDENT: "21.5 / 22", OUTSIDER: "20 / 22"}

    # Formgrader has no place for a penalty, so the notebook says what its total leaves out.
    set_due_date(formgrader, now - timedelta(hours=30))
    formgrader.press(FIRST, "generate-feedback")
    row = exported(course)[STUDENT]
    assert (row["late_penalty"], row["total"], formgrader.scores()[STUDENT]) == ("4.3", "17.2", "21.5 / 22")
    formgrader.open_work(STUDENT)
    assert "leave out the penalty of 20%" in page.locator(".cell").first.inner_text()

    formgrader.open("manage_assignments")
    log = formgrader.press(FIRST, "release-feedback")
    assert log[0].startswith(f"[WARNING] Not sent to 1 student ({OUTSIDER})")
    course.nbgrader("fetch_feedback", FIRST, cwd=course.home)
    (report,) = course.home.glob(f"{FIRST}/feedback/*/{FIRST}.html")
    assert re.search(r"17\.2 / 22.*Say <strong>why</strong>", report.read_text(), re.DOTALL)

    course.set(f"assignments.{FIRST}.points.softmax", 6)
    formgrader.open(f"manage_submissions/{FIRST}")
    assert "needs autograding" in formgrader.row(STUDENT).inner_text()
    formgrader.open("manage_assignments")
    for button in ("release-feedback", "generate-feedback"):
        assert "the points or the settings have changed" in formgrader.press(FIRST, button, "Error")[0]
