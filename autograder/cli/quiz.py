"""`attnkit quiz`."""

import click

_MAX_COPIES = 2000


@click.command()
@click.argument("assignment")
@click.option(
    "--copies",
    type=click.IntRange(1, _MAX_COPIES),
    metavar="N",
    help="Numbered sheets, in place of one for each student.",
)
def quiz(assignment: str, copies: int | None) -> None:
    """Write a printable quiz for each student, and its key.

    Students are those on the roster or with work handed in. If there are none, you get 30 numbered sheets.
    A quiz shows parts of the solutions, so give it after the due date.

    \b
    Example:
      attnkit quiz 01_self_attention
    """
    from autograder.cli.quizzes import run_quiz

    run_quiz(assignment, copies)
