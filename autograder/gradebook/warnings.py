"""What an instructor must hear before they rely on grades. Every entry point says the same."""

from autograder.course.seed import LostSeed
from autograder.engine.terminal import counted
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.configuration import late_setting_warnings, path_warnings
from autograder.gradebook.student_grade import StudentGrade

_MAX_NAMED = 10


def setting_warnings(gradebook: AssignmentGradebook) -> list[str]:
    config, root = gradebook.config, gradebook.course.root
    return [*gradebook.disagreements(), *late_setting_warnings(config), *path_warnings(root)]


def grade_warnings(gradebook: AssignmentGradebook, grades: list[StudentGrade]) -> list[str]:
    """For grades that are about to leave, in an export or a report."""
    name, warnings = gradebook.released.assignment, gradebook.disagreements()
    try:
        if outdated := [grade.student for grade in grades if grade.result and gradebook.is_outdated(grade.result)]:
            warnings.append(
                f"{name}: out of date for {some_of(outdated)}. These grades were given before the settings, the tests, "
                f"the kit's version or work that they build on changed. {how_to_regrade(name)}"
            )
    except LostSeed as error:
        warnings.append(f"{name}: whether these grades are up to date is not known. {error}")
    if ungraded := [grade.student for grade in grades if grade.status == "ungraded"]:
        warnings.append(
            f"{name}: no grade for the present work and points of {some_of(ungraded)}. {how_to_regrade(name)}"
        )
    return warnings + [line for grade in grades if grade.result for line in _unconfirmed_marks(grade)]


def some_of(students: list[str]) -> str:
    more = ", ..." if len(students) > _MAX_NAMED else ""
    return f"{counted(len(students), 'student')} ({', '.join(students[:_MAX_NAMED])}{more})"


def how_to_regrade(assignment: str) -> str:
    return f"Run `attnkit grade {assignment}`, or autograde in nbgrader, and then do this again."


def _unconfirmed_marks(grade: StudentGrade) -> list[str]:
    lines = []
    for item in grade.unconfirmed_marks:
        auto = grade.auto_score(item)
        now = "" if auto is None else f", and the present work scores {auto:g}"
        lines.append(
            f"{grade.released.assignment}: {grade.student} has an unconfirmed manual mark for {item.name}. It is "
            f"{grade.mark(item).manual:g} of {item.points:g}, from before they were graded again{now}. "
            "In formgrader, change it or press Resolve."
        )
    return lines
