"""`attnkit return`. It imports its work only when it runs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autograder.course.folder import Course
    from autograder.gradebook.student_grade import StudentGrade
    from autograder.lms.addresses import Layout
    from autograder.lms.returns import Returns


@click.command("return")
@click.argument("assignment")
@click.option("--output", type=click.Path(path_type=Path), required=True, metavar="FILE", help="The zip to write.")
@click.option(
    "--layout",
    type=click.Choice(["moodle", "canvas", "folders"]),
    help="The kind of zip.  [default: as the work was collected]",
)
@click.option("--unmarked", is_flag=True, help="Also return work whose written answer awaits its mark.")
def return_reports(assignment: str, output: Path, layout: "Layout | None", unmarked: bool) -> None:
    """Write the students' reports as a zip for the LMS's bulk upload.

    Reports are made from the gradebook as it is now. One that is out of date, or that might reach someone else,
    is left out and listed.

    \b
    Example:
      attnkit return 01_self_attention --output feedback.zip
    """
    from autograder.cli.grading import show
    from autograder.course.folder import Course

    course = Course.here()
    show(write_returns(course, course.assignment(assignment), output, layout, unmarked).lines(output))


def write_returns(
    course: "Course", name: str, output: Path, layout: "Layout | None" = None, allows_unmarked: bool = False
) -> "Returns":
    from autograder.lms.returns import check_output, collected_layout, gather_returns

    check_output(output)
    from autograder.cli.grading import warn
    from autograder.errors import KitError
    from autograder.gradebook.assignment import AssignmentGradebook
    from autograder.gradebook.returnable import withheld_reports
    from autograder.reports.notebook import report_notebook
    from autograder.reports.student import student_report

    if not course.has_results(name):
        raise KitError(f"{name} has no reports yet. Run `attnkit grade {name}` first.")
    with AssignmentGradebook(course, name) as gradebook:
        grades = [grade for grade in gradebook.student_grades() if grade.status != "missing"]
        withheld = withheld_reports(gradebook, grades, allows_unmarked)
        warn(gradebook.disagreements())
    layout = layout or collected_layout(grades)

    def render(grade: "StudentGrade") -> str:
        page = student_report(course, grade)
        return report_notebook(page) if layout == "canvas" else page

    returns = gather_returns(layout, grades, withheld, render)
    returns.write(output)
    return returns
