"""`attnkit totals`."""

from pathlib import Path

import click


@click.command()
@click.option("--output", type=click.Path(path_type=Path), required=True, metavar="FILE", help="The CSV file to write.")
def totals(output: Path) -> None:
    """Write each person's total over all assignments, as CSV.

    `weight` and `drop_lowest` come from grading.toml. Missing work counts as 0 once it is due.
    Someone whose work is ungraded, unreadable or awaits a mark gets no total.

    \b
    Example:
      attnkit totals --output totals.csv
    """
    from autograder.cli.term import run_totals

    run_totals(output)
