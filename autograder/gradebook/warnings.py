"""What an instructor must hear before they rely on grades. Every entry point says the same."""

from collections import defaultdict

from autograder.build.facts import outdated_facts
from autograder.course.seed import LostSeed
from autograder.engine.terminal import counted
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.configuration import late_setting_warnings, path_warnings
from autograder.gradebook.database import misplaced_gradebook
from autograder.gradebook.student_grade import StudentGrade

_MAX_NAMED = 10


def setting_warnings(gradebook: AssignmentGradebook) -> list[str]:
    config, course = gradebook.config, gradebook.course
    warnings = [*_in_any_case(gradebook), *late_setting_warnings(config), *path_warnings(course.root)]
    warnings += outdated_facts(course, gradebook.released, gradebook.due_dates.of_class)
    absent = [student for student in course.settings.late.extra_hours if not (course.submitted / student).is_dir()]
    if strangers := gradebook.strangers(absent):
        warnings.append(f"`late.extra_hours` in grading.toml has ids that the course lacks: {', '.join(strangers)}")
    return warnings


def grade_warnings(gradebook: AssignmentGradebook, grades: list[StudentGrade]) -> list[str]:
    """For grades that are about to leave, in an export or a report."""
    name, warnings = gradebook.released.assignment, _in_any_case(gradebook)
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
    warnings += _team_warnings(grades)
    return warnings + [line for grade in grades if grade.result for line in _unconfirmed_marks(grade)]


def lms_penalty_warnings(grades: list[StudentGrade]) -> list[str]:
    late = [grade.student for grade in grades if grade.total is not None and (grade.penalty or grade.late.slip_days)]
    if not late:
        return []
    return [
        f"These grades already allow for the lateness of {some_of(late)}. If the LMS has a late policy of its own, "
        "it will deduct as well: turn that off for this assignment."
    ]


def _team_warnings(grades: list[StudentGrade]) -> list[str]:
    teams = defaultdict(list)
    for grade in grades:
        if grade.result and (team := grade.record.get("team")):
            teams[str(team)].append(grade)
    return [
        f"{members[0].released.assignment}: the members of {team} differ before any late penalty: "
        f"{', '.join(f'{grade.student} has {grade.raw_score:g}' for grade in members)}. Check their manual marks."
        for team, members in teams.items()
        if len({grade.raw_score for grade in members}) > 1
    ]


def _in_any_case(gradebook: AssignmentGradebook) -> list[str]:
    warnings = gradebook.disagreements()
    if stray := misplaced_gradebook(gradebook.directory):
        warnings.append(
            f"nbgrader once misread this folder's name, and kept a second gradebook in {stray}. Marks in it do not "
            "count. Put it in the place of gradebook.db if it is the right one, or else move it away."
        )
    return warnings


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
