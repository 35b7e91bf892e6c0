"""Where nbgrader would misread a course that the kit reads rightly, and has no setting that could help."""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from nbgrader.apps.api import NbGraderAPI
from traitlets.config import Application, Config

from autograder.build.handout import released_notebook
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.gradebook.configuration import path_warnings
from autograder.gradebook.database import escaped_url, is_misread
from autograder.gradebook.grader import valid_result
from autograder.gradebook.late import read_timestamp
from autograder.gradebook.submission import Submission

_STOCK_TIMESTAMP = NbGraderAPI.get_submitted_timestamp
_STOCK_AUTOGRADED = NbGraderAPI.get_autograded_students


def mend_gradebook_path(c: Config, root: Path) -> None:
    if is_misread(root):
        c.CourseDirectory.setdefault("db_url", escaped_url(root))


@cache  # nbgrader loads its configuration many times
def warn_of_path(root: Path) -> None:
    """nbgrader gives up on such a path before the kit's turn comes."""
    if Application.initialized():
        for warning in path_warnings(root):
            Application.instance().log.error("%s", warning)


def mend_lists() -> None:
    """Formgrader's lists have no hook, so two methods are replaced. For other assignments they call nbgrader's."""
    NbGraderAPI.get_submitted_timestamp = _submitted_timestamp
    NbGraderAPI.get_autograded_students = _autograded_students


def _autograded_students(api: Any, assignment_id: str) -> set[str]:
    """Work that the export has no grade for shows as "needs autograding", and not with an old score."""
    students: set[str] = _STOCK_AUTOGRADED(api, assignment_id)
    if not students or not (course := _course_of(api, assignment_id)):
        return students
    try:
        released = released_notebook(course, assignment_id)
        return {student for student in students if valid_result(course, released, student)}
    except KitError:  # the Autograde button says what is wrong
        return set()


def _submitted_timestamp(api: Any, assignment_id: str, student_id: str) -> datetime | None:
    """nbgrader drops an offset such as `+09:00`, and one file that it cannot parse empties the whole list."""
    if not (course := _course_of(api, assignment_id)):
        theirs: datetime | None = _STOCK_TIMESTAMP(api, assignment_id, student_id)
        return theirs
    moment = read_timestamp(Submission(course.submitted / student_id / assignment_id).timestamp, course.settings)
    return moment and moment.replace(tzinfo=None)


def _course_of(api: Any, assignment: str) -> Course | None:
    """None unless the kit grades the assignment. Formgrader makes a new `api` for each request."""
    if not hasattr(api, "attnkit_course"):
        api.attnkit_course = Course(Path(api.coursedir.root))
    course: Course = api.attnkit_course
    try:
        is_the_kits = (course.root / "grading.toml").is_file() and assignment in course.lessons and course.settings
    except KitError:  # the list must still open, and each of its buttons says what is wrong
        return None
    return course if is_the_kits else None
