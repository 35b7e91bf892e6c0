"""Which grades may go back to their students through an LMS."""

from collections.abc import Sequence

from autograder.build.bundles import load_bundle
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.student_grade import StudentGrade


def withheld_reports(
    gradebook: AssignmentGradebook, grades: Sequence[StudentGrade], allows_unmarked: bool = False
) -> dict[str, str]:
    """By student, why their report must wait. The results of the others are put into the course's present words."""
    released, withheld = gradebook.released, {}
    words = load_bundle(gradebook.course, released.assignment, hidden=True, released=released).words
    for grade in grades:
        if reason := _reason(gradebook, grade, allows_unmarked):
            withheld[grade.student] = reason
        elif grade.result:
            grade.result.put_into(words)
    return withheld


def _reason(gradebook: AssignmentGradebook, grade: StudentGrade, allows_unmarked: bool) -> str | None:
    regrade = f"Run `attnkit grade {gradebook.released.assignment}`."
    if grade.result is None:
        return f"Not graded since the work or the points changed. {regrade}"
    if not grade.result.settings_hash:
        return f"The kit failed on this work. {regrade}"
    if gradebook.is_outdated(grade.result):
        return f"Out of date: the settings, the tests, the kit or work that it builds on changed. {regrade}"
    if grade.unconfirmed_marks:
        return "A manual mark dates from before the work or its score changed. Confirm or change it."
    if grade.status == "unmarked" and not allows_unmarked:
        return "A written answer awaits its mark. Mark it, or give --unmarked."
    return None
