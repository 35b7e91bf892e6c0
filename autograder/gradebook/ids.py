"""Which ids are people's. Adding up the others would split one person in two, or join two in one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.gradebook.roster import read_roster
from autograder.gradebook.submission import Submission, kept_submission
from autograder.gradebook.warnings import some_of


class NotPeople(KitError):
    """Some work is filed under an id that is not its author's for the term."""


class Ids:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._canvas_numbers = {person.lms_user_id for person in read_roster(course) if person.lms_user_id != person.id}

    def require_people(self, students_by_assignment: Mapping[str, Iterable[str]]) -> None:
        faults = defaultdict(list)
        for name, students in students_by_assignment.items():
            for student in students:
                if fault := self._fault(kept_submission(self._course, student, name)):
                    faults[name, fault].append(student)
        lines = [f"{name}: the work of {some_of(ids)} is filed under {fault}" for (name, fault), ids in faults.items()]
        if lines:
            raise NotPeople(" ".join(["There are no totals until each person has one id.", *lines]))

    def is_a_person(self, student: str) -> bool:
        """The gradebook also has the ids of assignments that are dropped or have no weight."""
        work = [kept_submission(self._course, student, name) for name in self._course.lessons]
        kept = [submission for submission in work if submission.folder.is_dir()]
        return not kept or not all(map(self._fault, kept))

    def _fault(self, submission: Submission) -> str | None:
        """What the id is instead, and the next step."""
        merge = f"attnkit merge {submission.folder.name} --sheet"
        if submission.has_participant_number:
            return (
                "Moodle's numbers, which differ for each assignment. "
                f"Download its grading worksheet, and run `{merge} WORKSHEET`."
            )
        if submission.record.get("lms") != "canvas" or "lms_id" in submission.record:
            return None
        if submission.student in self._canvas_numbers:
            return f"Canvas's numbers, though the roster has other ids. Export the gradebook, and run `{merge} SHEET`."
        if submission.student.startswith("anon_"):
            return "Canvas's anonymous ids. To leave the assignment out, set `weight = 0` for it in grading.toml."
        return None
