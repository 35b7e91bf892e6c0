"""`grade`, `report` and `export`."""

import statistics
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.course.folder import Course
from autograder.course.seed import LostSeed, write_seed
from autograder.course.sharing import is_shared, share_with_group
from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.gradebook.submission import submitters

if TYPE_CHECKING:
    from autograder.engine.model.released import ReleasedNotebook
    from autograder.gradebook.batch import Summary
    from autograder.gradebook.student_grade import StudentGrade

# nbgrader takes seconds to import, so each command first checks what it was given.


def show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(printable(line))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)


def nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _students(course: Course, name: str) -> list[str]:
    if students := submitters(course.submitted, name):
        return students
    raise KitError(f"There is nothing in submitted/STUDENT/{name}/. Run `attnkit collect {name} PATH` first.")


def _replace_lost_seed(course: Course) -> None:
    try:
        course.seed  # noqa: B018
    except LostSeed:
        write_seed(course.seed_path)
        warn(["The hidden tests' seed was lost, and is now a new one. Grade the other assignments again too."])


def _with_work(course: Course, student: str | None) -> list[str]:
    handed_in = {name: submitters(course.submitted, name) for name in course.taught}
    if not any(handed_in.values()):
        raise KitError("No assignment has any work in submitted/. Run `attnkit collect ASSIGNMENT PATH` first.")
    if names := [name for name, students in handed_in.items() if students and student in (None, *students)]:
        return names
    raise KitError(f"There is no work in submitted/{student}/. Check the id against the folders in submitted/.")


def run_grade(assignment: str | None, jobs: int | None, student: str | None, force: bool) -> None:
    course = Course.here()
    names = _with_work(course, student) if assignment is None else [course.assignment(assignment)]
    for name in names:
        if name != names[0]:
            click.echo()
        grade_assignment(course, name, jobs, student, force)


def _graded(course: Course, name: str, students: list[str], jobs: int | None, force: bool) -> "Summary":
    from autograder.gradebook import worker
    from autograder.gradebook.grader import confinement_warning
    from autograder.pool import all_cores, worker_pool

    count = min(jobs or all_cores(), len(students))
    with worker_pool(count, worker.prepare, course.root, course.limits) as pool:
        from autograder.gradebook.assignment import AssignmentGradebook
        from autograder.gradebook.batch import grade_class
        from autograder.gradebook.warnings import setting_warnings
        from autograder.reports.student import write_report

        with AssignmentGradebook(course, name, may_start_afresh=force) as gradebook:
            warn(setting_warnings(gradebook))
            if gradebook.was_lost:
                warn([f"The gradebook had lost {name}. It starts afresh, without earlier manual marks and comments."])
            if warning := confinement_warning(course):
                warn([warning])
            if force:
                _replace_lost_seed(course)
            return grade_class(gradebook, students, pool, force, lambda grade: write_report(course, grade))


def grade_assignment(course: Course, name: str, jobs: int | None, student: str | None, force: bool) -> None:
    started, students = time.monotonic(), _students(course, name)
    strangers = [other for other in course.settings.of(name).extensions if other not in students]
    if student is not None and student not in students:
        raise KitError(f"There is no submitted/{student}/{name}/. Check the id against the folders in submitted/.")
    summary = _graded(course, name, students if student is None else [student], jobs, force)
    warn(summary.warnings)
    lines = [f"{name}: {summary.graded} graded, {summary.unchanged} unchanged, in {time.monotonic() - started:.1f} s."]
    if totals := summary.totals:
        lines.append(f"Scores: mean {statistics.fmean(totals):.2f}, lowest {min(totals):g}, highest {max(totals):g}.")
    lines.append(f"Reports: {nearby(course.feedback / 'STUDENT' / name / f'{name}.html')}")
    if summary.moved:
        lines += [f"{counted(len(summary.moved), 'grade')} moved:", *(f"  {move}" for move in summary.moves())]
    if summary.without_a_time and course.settings.late.percent_per_day:
        lines.append(
            f"Counted as on time, for want of a timestamp.txt: {counted(summary.without_a_time, 'submission')}."
        )
    if strangers:
        lines.append(f"Extensions in grading.toml for ids that have handed in nothing: {', '.join(strangers)}")
    unmarked, others = summary.for_a_person()
    if unmarked:
        lines.append(f"Awaiting a mark, in formgrader or by `attnkit marks`: {counted(unmarked, 'submission')}.")
    if others:
        lines += ["These need a person:", *(f"  {line}" for line in others)]
    show(lines)


def graded_class(course: Course, name: str) -> "tuple[ReleasedNotebook, list[StudentGrade], list[str]]":
    """With the warnings that go with the grades."""
    from autograder.gradebook.assignment import AssignmentGradebook
    from autograder.gradebook.warnings import grade_warnings

    with AssignmentGradebook(course, name) as gradebook:
        grades = gradebook.student_grades()
        warnings = grade_warnings(gradebook, grades)
    if not any(grade.result for grade in grades):
        raise KitError(
            f"{name} has no grades for the present submissions and points. Run `attnkit grade {name}` first."
        )
    return gradebook.released, grades, warnings


def run_report(assignment: str, is_anonymous: bool) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    from autograder.reports.classroom import write_class_report

    released, grades, warnings = graded_class(course, name)
    warn(warnings)
    show([f"Wrote {nearby(write_class_report(course, released, grades, is_anonymous, warnings))}"])
    if is_shared(course):
        share_with_group(course, name)


def run_export(
    assignment: str, output: Path, sheet: Path | None, column: str | None, feedback: bool, feedback_column: str | None
) -> None:
    from autograder.gradebook.roster import read_roster
    from autograder.gradebook.warnings import lms_penalty_warnings
    from autograder.lms.grades import GradeRow, require_csv_name, write_csv
    from autograder.lms.sheet import fill_sheet

    course = Course.here()
    name = course.assignment(assignment)
    require_csv_name(output)
    released, grades, warnings = graded_class(course, name)
    warn(warnings)
    rows = [GradeRow.of(grade) for grade in grades]
    if sheet:
        from autograder.cli.comments import sheet_comments

        comments = sheet_comments(course, name, grades, feedback_column) if feedback else None
        warn(lms_penalty_warnings(grades))
        return show(fill_sheet(sheet, rows, name, output, column, comments, roster=read_roster(course)).lines())
    write_csv(rows, [item.name for item in released.items], output)
    counts = ", ".join(f"{count} {status}" for status, count in Counter(row.status for row in rows).items())
    return show([f"Wrote {output}: {counts}. Only graded work has a total."])
