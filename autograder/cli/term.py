"""The work of `totals`, and of `report` for the whole term."""

from collections import Counter
from pathlib import Path

from autograder.cli.grading import nearby, show, warn
from autograder.course.folder import Course
from autograder.course.sharing import is_shared, share_with_group
from autograder.engine.terminal import counted
from autograder.gradebook.ids import NotPeople
from autograder.gradebook.term import Term, add_up, read_classes
from autograder.gradebook.warnings import some_of
from autograder.lms.grades import require_csv_name, write_table
from autograder.reports.classroom import write_class_report
from autograder.reports.term import term_page_path, write_term_page


def run_totals(output: Path) -> None:

    course = Course.here()
    require_csv_name(output)
    term = add_up(course, read_classes(course))
    warn(term.warnings)
    write_totals(term, output)
    counts = Counter(total.status for total in term.totals)
    show([f"Wrote {output}: {', '.join(f'{count} {status}' for status, count in counts.most_common())}."])
    show(_explanation(course, term))


def write_totals(term: Term, output: Path) -> None:

    names = [assignment.name for assignment in term.assignments]
    rows = (
        [
            total.student,
            total.name,
            total.status,
            *(score.status if score.points is None else score.points for score in total.scores),
            total.missing,
            " ".join(assignment.name for assignment in total.dropped),
            total.percent,
        ]
        for total in term.totals
    )
    write_table(["student", "name", "status", *names, "missing", "dropped", "total_percent"], rows, output)


def _explanation(course: Course, term: Term) -> list[str]:

    lines = [
        f"  {one.name}: out of {one.max_score:g}, weight {one.weight:g} ({term.share(one):.3g}% of the total)"
        for one in term.assignments
    ]
    if drop_lowest := course.settings.totals.drop_lowest:
        lines.append(f"Dropped for each student: the {counted(drop_lowest, 'lowest score')}, but never the only one.")
    if term.to_come:
        lines.append(f"Not counted, since nobody has handed them in: {', '.join(term.to_come)}.")
    if missing := [total.student for total in term.totals if total.missing]:
        lines.append(f"Missing work counts as 0 for {some_of(missing)}.")
    if waiting := [total.student for total in term.totals if total.waiting]:
        lines.append(f"No total for {some_of(waiting)}, whose work waits for you. `attnkit grade` says why.")
    return lines


def run_term_report(is_anonymous: bool) -> None:
    """Each assignment's class report, and the term page."""
    course = Course.here()
    classes = read_classes(course)
    for one in classes:
        warn(one.warnings)
        if one.is_graded:
            grades = list(one.grades.values())
            page = write_class_report(course, grades[0].released, grades, is_anonymous, one.warnings)
            show([f"Wrote {nearby(page)}"])
    if is_anonymous:
        show(["The term page is about each student, so --anonymous leaves it out."])
    else:
        try:
            show([f"Wrote {nearby(write_term_page(course, add_up(course, classes)))}"])
        except NotPeople as error:
            term_page_path(course).unlink(missing_ok=True)  # an earlier one would pass for today's
            warn([f"The term page is left out. {error}"])
    if is_shared(course):
        share_with_group(course, classes[0].assignment.name)
