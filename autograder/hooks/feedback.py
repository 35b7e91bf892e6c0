"""Which grades may be told to a student."""

from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.grader import valid_result
from autograder.gradebook.student_grade import StudentGrade


def reportable_grade(gradebook: AssignmentGradebook, student: str) -> StudentGrade | None:
    """With the latest marks and dates. None when the work must be graded again first."""
    result = valid_result(gradebook.course, gradebook.released, student)
    # Version 1.0.0 left no `words_hash`. All its results differ from today's, so they pass, with a warning.
    if not result or (result.words_hash and gradebook.is_outdated(result)):
        return None
    return gradebook.record({student: result})[0]
