"""`attnkit`. A command imports its work only when it runs, so that `--help` answers at once."""

import atexit
import gc
import io
import sys
from pathlib import Path
from typing import Any

import click

from autograder import __version__
from autograder.cli.gradescope import gradescope
from autograder.cli.marks import marks
from autograder.cli.quiz import quiz
from autograder.cli.returning import return_reports
from autograder.cli.site import site
from autograder.cli.totals import totals
from autograder.engine.words import kit_languages
from autograder.errors import KitError
from autograder.log import telling_of_faults

_PATH = click.Path(path_type=Path)
_LANGUAGE = click.Choice(kit_languages())
_TIME_FORMAT = click.option("--time-format", metavar="FORMAT", help="Of the sheet's times, as in '%d.%m.%Y %H:%M'.")


class _Failure(click.ClickException):
    exit_code = 2  # 1 means that a check ran and something did not pass


def _quicken_imports() -> None:
    gc.set_threshold(50_000)  # importing makes many objects, and no garbage
    atexit.register(gc.freeze)  # nor is there a need to collect them at the end
    # nbformat's jsonschema imports this for a check that notebooks do not need, and it takes over a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")  # a console that cannot show ✓ or Japanese
        _quicken_imports()
        try:
            with telling_of_faults(lambda text: click.echo(text, err=True)):
                return super().invoke(ctx)
        except KitError as error:
            raise _Failure(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _Failure(f"{error}. Check the path, its permissions and the free space, then try again.") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="attnkit")
def main() -> None:
    """An autograded course in which students build the Transformer in NumPy.

    All commands but demo, init and check run in a course folder. `attnkit COMMAND --help` says more.

    \b
    Example:
      attnkit init course && cd course
      attnkit collect 01_self_attention ~/Downloads/submissions.zip
      attnkit grade 01_self_attention
      attnkit report 01_self_attention
      attnkit export 01_self_attention --output grades.csv
    """


@main.command()
@click.argument("folder", metavar="[DIR]", type=_PATH, default="attnkit-demo")
@click.option("--lang", type=_LANGUAGE, default="en", show_default=True, help="Language of lessons and feedback.")
def demo(folder: Path, lang: str) -> None:
    """Make a course and a sample class, and grade it.

    The class is graded by plain `nbgrader autograde`. DIR is attnkit-demo unless you name another.

    \b
    Example:
      attnkit demo
    """
    from autograder.cli.demo import run_demo

    run_demo(folder, lang)


@main.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--lang", type=_LANGUAGE, default="en", show_default=True, help="Language of lessons and feedback.")
def init(folder: Path, lang: str) -> None:
    """Make a course, released and ready to grade.

    The course is your own copy: upgrading the kit never changes it.

    \b
    Example:
      attnkit init my-course --lang ja
    """
    from autograder.cli.publish import run_init

    run_init(folder, lang)


@main.command()
@click.argument("assignments", metavar="ASSIGNMENT...", nargs=-1, required=True)
@click.option(
    "--lang", type=_LANGUAGE, help="Language of lessons and feedback, in a course that has none yet.  [default: en]"
)
def add(assignments: tuple[str, ...], lang: str | None) -> None:
    """Add the kit's assignments to an nbgrader course, or to an older course.

    Run it in the course's folder. It says what it changed, and overwrites nothing.
    The course's own assignments stay with nbgrader.

    \b
    Example:
      attnkit add 01_self_attention 02_multi_head
    """
    from autograder.cli.add import run_add

    run_add(list(assignments), lang)


@main.command()
@click.argument("assignment", required=False)
def release(assignment: str | None) -> None:
    """Rebuild assignments/ from solutions/ and grading.toml.

    \b
    Example:
      attnkit release 01_self_attention
    """
    from autograder.cli.courses import run_release

    run_release(assignment)


main.add_command(site)
main.add_command(gradescope)


@main.command()
@click.argument("assignment")
@click.argument("exercise")
def new(assignment: str, exercise: str) -> None:
    """Scaffold an exercise of your own.

    Adds its cells, its declaration and its points. A new ASSIGNMENT is created.

    \b
    Example:
      attnkit new 12_modern rms_norm
    """
    from autograder.cli.courses import run_new

    run_new(assignment, exercise)


@main.command()
@click.argument("assignment", required=False)
def verify(assignment: str | None) -> None:
    """Check the exercises themselves, as their author.

    Every solution passes, every stub scores 0, every known mistake is caught and gets its own name,
    and the release is current and holds no answer. Exits with 1 when something is wrong.

    \b
    Example:
      attnkit verify 01_self_attention
    """
    from autograder.cli.courses import run_verify

    sys.exit(0 if run_verify(assignment) else 1)


@main.command()
@click.argument("file", type=_PATH)
@click.option("--json", "as_json", is_flag=True, help="Print a result.json instead of text.")
@click.option("--watch", is_flag=True, help="Check again whenever the file is saved.")
def check(file: Path, as_json: bool, watch: bool) -> None:
    """Check a notebook on the practice cases, as a student.

    Exits with 1 when an exercise does not pass.

    \b
    Example:
      attnkit check 01_self_attention.ipynb --watch
    """
    from autograder.cli.check import run_check

    sys.exit(0 if run_check(file, as_json, watch) else 1)


@main.command()
@click.argument("file", type=_PATH)
def roster(file: Path) -> None:
    """Read the list of the class into the gradebook.

    FILE is a CSV file with a column `id`, a Canvas gradebook or a Moodle grading worksheet. Nobody is removed.

    \b
    Example:
      attnkit roster class.csv
    """
    from autograder.cli.people import run_roster

    run_roster(file)


@main.command()
@click.argument("assignment")
@click.argument("path", type=_PATH)
@click.option(
    "--sheet", type=_PATH, metavar="FILE", help="Moodle's grading worksheet, or a CSV file of times or teams."
)
@_TIME_FORMAT
@click.option("--id-pattern", metavar="REGEX", help="For other systems: its group finds the id in each file's path.")
def collect(assignment: str, path: Path, sheet: Path | None, time_format: str | None, id_pattern: str | None) -> None:
    """Put an LMS zip or a folder of notebooks into submitted/.

    PATH is a Canvas zip, a Moodle zip or a folder. With Moodle, add --sheet: only the worksheet says who each
    participant is, who is in a team, and when the work came.

    \b
    Example:
      attnkit collect 01_self_attention submissions.zip --sheet worksheet.csv
    """
    if time_format and not sheet:
        raise click.UsageError("--time-format is the form of a sheet's times, so it needs --sheet FILE.")
    from autograder.cli.people import run_collect

    run_collect(assignment, path, sheet, time_format, id_pattern)


@main.command()
@click.argument("assignment")
@click.option("--sheet", type=_PATH, required=True, metavar="FILE", help="Its Moodle worksheet, or Canvas's gradebook.")
@_TIME_FORMAT
def merge(assignment: str, sheet: Path, time_format: str | None) -> None:
    """Move work from the LMS's numbers to the students' own ids.

    For work that was collected without --sheet. Marks, comments and earlier attempts move with it.

    \b
    Example:
      attnkit merge 01_self_attention --sheet worksheet.csv
    """
    from autograder.cli.people import run_merge

    run_merge(assignment, sheet, time_format)


@main.command()
@click.argument("assignment")
@click.argument("student")
@click.argument("number", type=int, required=False)
def attempt(assignment: str, student: str, number: int | None) -> None:
    """List a student's attempts, or let an earlier one count.

    It counts with its own time, for their whole team, and until they hand in something new.

    \b
    Example:
      attnkit attempt 01_self_attention s01
      attnkit attempt 01_self_attention s01 1
    """
    from autograder.cli.people import run_attempt

    run_attempt(assignment, student, number)


@main.command()
@click.argument("assignment", required=False)
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Submissions at a time.  [default: all cores]")
@click.option("--student", metavar="ID", help="Grade this student only.")
@click.option(
    "--force", is_flag=True, help="Also grade what has not changed, and go on if the gradebook or the seed is lost."
)
def grade(assignment: str | None, jobs: int | None, student: str | None, force: bool) -> None:
    """Grade submitted/, and write the gradebook and the reports.

    Only new or changed submissions are graded, or all of them when the settings changed. Manual marks are kept.
    Without ASSIGNMENT, it takes every assignment that has work.

    \b
    Example:
      attnkit grade 01_self_attention
    """
    from autograder.cli.grading import run_grade

    run_grade(assignment, jobs, student, force)


main.add_command(marks)


@main.command()
@click.argument("assignment", required=False)
@click.option("--anonymous", is_flag=True, help="Hide who is who, for showing the page in class.")
def report(assignment: str | None, anonymous: bool) -> None:
    """Write the class's report: what to teach again.

    Without ASSIGNMENT, it writes one for every assignment that has grades, and the term page, reports/term.html.

    \b
    Example:
      attnkit report 01_self_attention --anonymous
    """
    if assignment is None:
        from autograder.cli.term import run_term_report

        return run_term_report(anonymous)
    from autograder.cli.grading import run_report

    return run_report(assignment, anonymous)


@main.command()
@click.argument("assignment")
@click.option("--output", type=_PATH, required=True, metavar="FILE", help="The CSV file to write.")
@click.option("--into", "sheet", type=_PATH, metavar="SHEET", help="Fill in a copy of this Canvas or Moodle sheet.")
@click.option("--column", metavar="TITLE", help="With --into: the sheet's column, if its title is not found.")
@click.option("--feedback", is_flag=True, help="With --into: tell the score and the first thing to fix, in Moodle.")
@click.option("--feedback-column", metavar="TITLE", help="With --feedback: its column, if the title is not found.")
def export(
    assignment: str, output: Path, sheet: Path | None, column: str | None, feedback: bool, feedback_column: str | None
) -> None:
    """Write grades as CSV, or into the LMS's own sheet.

    \b
    Example:
      attnkit export 01_self_attention --output grades.csv
      attnkit export 01_self_attention --into canvas.csv --output upload.csv
    """
    if column and not sheet:
        raise click.UsageError("--column names a column of the sheet, so it needs --into SHEET.")
    feedback = feedback or feedback_column is not None
    if feedback and not sheet:
        raise click.UsageError("--feedback fills a column of Moodle's grading worksheet, so it needs --into SHEET.")
    from autograder.cli.grading import run_export

    run_export(assignment, output, sheet, column, feedback, feedback_column)


main.add_command(return_reports)
main.add_command(totals)
main.add_command(quiz)
