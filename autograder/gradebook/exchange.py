"""`nbgrader collect --before-duedate` knows one due date for the class, so it passes over work in an extension."""

import glob
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.late import read_timestamp, shown
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.submission import SECRET, Submission

_USUAL_ROOT = "/usr/local/share/nbgrader/exchange"


def collect_again(gradebook: AssignmentGradebook, grade: StudentGrade) -> str | None:
    """What to tell the instructor, if the exchange may hold work that counts."""
    course, due = gradebook.course, gradebook.due_dates.in_gradebook
    name, student, own_due = grade.released.assignment, grade.student, grade.late.due
    if not (due and own_due and grade.handed_in) or own_due <= due:
        return None
    folder = course.submitted / student / name
    command = f"`nbgrader collect {name} --student {shlex.quote(student)} --update`"
    deadline = own_due.astimezone(UTC) + timedelta(minutes=course.settings.late.grace_minutes)
    if not (handed_in := _handed_in(gradebook, student)):  # the exchange is elsewhere
        if grade.handed_in > due or not Submission(folder).side_file(SECRET):
            return None
        return (
            f"{student} has until {shown(own_due, course.settings)}, which `collect --before-duedate` does not know. "
            f"If you used it, collect their work again: {command}."
        )
    in_time = max((moment for moment in handed_in if moment <= deadline), default=grade.handed_in)
    if in_time == grade.handed_in:
        return None
    step = f"Collect their work again: {command}."
    if in_time != max(handed_in):  # that would fetch the newest, which is late
        step = f"Collect their work again, by putting {handed_in[in_time]} in place of {folder}."
    when = shown(in_time, course.settings)
    return f"{student} handed in at {when}, within their time, and that is not what was graded. {step}"


def _handed_in(gradebook: AssignmentGradebook, student: str) -> dict[datetime, Path]:
    inbound = Path(gradebook.config.Exchange.get("root", _USUAL_ROOT), gradebook.directory.course_id, "inbound")
    prefix = f"{student}+{gradebook.released.assignment}+"
    return {
        moment: path
        for path in map(Path, glob.glob(glob.escape(str(inbound / prefix)) + "*"))  # noqa: PTH207  (never raises)
        if (moment := read_timestamp(path.name.removeprefix(prefix).rpartition("+")[0], gradebook.course.settings))
    }
