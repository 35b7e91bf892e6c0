"""Every assignment's grades, gathered by person."""

from dataclasses import dataclass
from datetime import UTC, datetime

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.due_dates import DueDates
from autograder.gradebook.ids import Ids
from autograder.gradebook.late import shown
from autograder.gradebook.student_grade import StudentGrade
from autograder.gradebook.submission import submitters
from autograder.gradebook.totals import Score, StudentTotal, TermAssignment
from autograder.gradebook.warnings import grade_warnings


@dataclass
class ClassGrades:
    """Of one assignment."""

    assignment: TermAssignment
    grades: dict[str, StudentGrade]
    due_dates: DueDates
    warnings: list[str]

    @property
    def is_graded(self) -> bool:
        return any(grade.result for grade in self.grades.values())

    def score(self, student: str, now: datetime) -> Score:
        grade = self.grades.get(student)
        if grade is None or grade.status == "missing":
            due = grade.late.due if grade else self.due_dates.of_student(student, None)
            return Score(self.assignment, "not_due" if due and now <= due else "missing")
        if grade.status == "graded" and grade.unconfirmed_marks:
            return Score(self.assignment, "unconfirmed")
        return Score(self.assignment, grade.status, grade.total, grade.late.percent > 0)


@dataclass
class Term:
    assignments: list[TermAssignment]
    to_come: list[str]
    """Assignments that will count, and that nobody has handed in."""
    totals: list[StudentTotal]
    warnings: list[str]
    as_of: datetime

    def share(self, assignment: TermAssignment) -> float:
        """In percent, before any is dropped."""
        return 100 * assignment.weight / (sum(other.weight for other in self.assignments) or 1)


def read_classes(course: Course) -> list[ClassGrades]:
    """Of each assignment that has work, by due date if all have one."""
    names = [name for name in course.taught if submitters(course.submitted, name) or course.has_results(name)]
    if not names:
        raise KitError("No assignment has any work yet. Run `attnkit collect ASSIGNMENT PATH` and `attnkit grade`.")
    classes = [_read_class(course, name) for name in names]
    if not any(one.is_graded for one in classes):
        raise KitError("No assignment has grades for the present submissions and points. Run `attnkit grade` first.")
    dates = {one.assignment.name: one.assignment.due for one in classes if one.assignment.due}
    return sorted(classes, key=lambda one: dates[one.assignment.name]) if len(dates) == len(classes) else classes


def _read_class(course: Course, name: str) -> ClassGrades:
    with AssignmentGradebook(course, name) as gradebook:
        grades = gradebook.student_grades()
        warnings = grade_warnings(gradebook, grades)
    max_score, dates = gradebook.released.max_score, gradebook.due_dates
    assignment = TermAssignment(name, max_score, course.settings.of(name).weight if max_score else 0, dates.of_class)
    return ClassGrades(assignment, {grade.student: grade for grade in grades}, dates, warnings)


def add_up(course: Course, classes: list[ClassGrades]) -> Term:
    now, settings = datetime.now(UTC), course.settings
    assignments = [one.assignment for one in classes]
    ids = Ids(course)
    ids.require_people({one.assignment.name: one.grades for one in classes if one.assignment.weight})
    begun = [assignment.name for assignment in assignments]
    to_come = [name for name in course.taught if name not in begun and settings.of(name).weight]
    names: dict[str, str] = {}
    for one in classes:
        names |= {student: grade.name or names.get(student, "") for student, grade in one.grades.items()}
    totals = [
        StudentTotal(student, name, [one.score(student, now) for one in classes], settings.totals, bool(to_come))
        for student, name in sorted(names.items())
        if ids.is_a_person(student)
    ]
    warnings = [warning for one in classes for warning in one.warnings]
    warnings += [
        f"{name} was due on {shown(due, settings)}, but has no work, so it counts for nobody. "
        f"Run `attnkit collect {name} PATH`, or set `drop = true` for it in grading.toml."
        for name in to_come
        if (due := DueDates(settings, name).configured()) and due < now
    ]
    return Term(assignments, to_come, totals, warnings, now)
