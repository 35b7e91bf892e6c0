"""`attnkit marks`. Each command imports its work only when it runs."""

from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.group()
def marks() -> None:
    """Mark one question for the whole class, in a spreadsheet.

    \b
    Example:
      attnkit marks export 01_self_attention why_scale --output marks.xlsx
      attnkit marks import 01_self_attention marks.xlsx
      attnkit marks log 01_self_attention
    """


@marks.command("export")
@click.argument("assignment")
@click.argument("question")
@click.option("--output", type=_PATH, required=True, metavar="FILE", help="The .xlsx or .csv file to write.")
@click.option("--markers", metavar="NAMES", help="Share the answers out: ann,bob writes FILE-ann and FILE-bob.")
@click.option("--unmarked", is_flag=True, help="Only answers without a manual mark, or with one to confirm.")
def export(assignment: str, question: str, output: Path, markers: str | None, unmarked: bool) -> None:
    """Write everyone's answer to a question, with the model answer and rubric.

    QUESTION is a written question, or an exercise whose automatic score you want to overrule.

    \b
    Example:
      attnkit marks export 01_self_attention why_scale --output marks.xlsx --markers ann,bob
    """
    from autograder.cli.marking import run_export

    run_export(assignment, question, output, markers, unmarked)


@marks.command("import")
@click.argument("assignment")
@click.argument("files", metavar="FILE...", type=_PATH, nargs=-1, required=True)
@click.option("--marker", metavar="NAME", help="Who marked.  [default: the sheet's marker, else your login]")
@click.option("--overwrite", is_flag=True, help="Also replace what someone else has changed since the export.")
def import_(assignment: str, files: tuple[Path, ...], marker: str | None, overwrite: bool) -> None:
    """Read marks and comments from filled sheets, and update the reports.

    Nothing is written unless every row is good. A blank cell changes nothing, and `clear` takes a mark or comment away.

    \b
    Example:
      attnkit marks import 01_self_attention marks-ann.xlsx marks-bob.xlsx
    """
    from autograder.cli.marking import run_import

    run_import(assignment, list(files), marker, overwrite)


@marks.command("log")
@click.argument("assignment")
@click.option("--student", metavar="ID", help="This student only.")
def log(assignment: str, student: str | None) -> None:
    """List who changed which mark or comment, and when.

    \b
    Example:
      attnkit marks log 01_self_attention
    """
    from autograder.cli.marking import run_log

    run_log(assignment, student)
