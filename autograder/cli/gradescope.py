"""`attnkit gradescope`."""

from pathlib import Path

import click

from autograder.errors import KitError

_MEMORY_THAT_FITS_MB = 512  # beside the grader, in Gradescope's usual 768 MB


@click.command()
@click.argument("assignment")
@click.option("--output", type=click.Path(path_type=Path), required=True, metavar="FILE", help="The zip to write.")
@click.option(
    "--visibility",
    type=click.Choice(["visible", "after_due_date", "after_published", "hidden"]),
    default="visible",
    show_default=True,
    help="When students see their scores and feedback.",
)
def gradescope(assignment: str, output: Path, visibility: str) -> None:
    """Write an autograder zip for Gradescope.

    It holds the hidden cases and the solutions, so keep it from students.
    Make it again after you change the assignment or grading.toml.

    \b
    Example:
      attnkit gradescope 01_self_attention --output autograder.zip
      attnkit gradescope 01_self_attention --output autograder.zip --visibility after_due_date
    """
    from autograder.course.folder import Course

    course = Course.here()
    name, limits = course.assignment(assignment), course.settings.limits
    if output.suffix.lower() != ".zip":
        raise KitError(f"{output} is not a name for a zip. Give one that ends in .zip.")
    if any(output.resolve().is_relative_to(folder.resolve()) for folder in (course.released, course.solutions)):
        raise KitError(f"Students could get {output}, and it holds the solutions. Write it to another folder.")
    from autograder.build.bundles import load_bundle
    from autograder.build.handout import released_notebook
    from autograder.cli.grading import warn
    from autograder.files import write_atomically
    from autograder.gradescope.archive import autograder_zip

    released = released_notebook(course, name)
    bundle = load_bundle(course, name, hidden=True, released=released)
    write_atomically(output, autograder_zip(bundle, visibility, limits.require_confinement), mode=0o600)
    automatic = sum(item.points for item in released.items if item.kind in ("exercise", "test"))
    click.echo(f"Wrote {output}. It holds the hidden cases and the solutions, so keep it from students.")
    click.echo(f"In Gradescope, set the autograder's points to {automatic:g}.")
    if by_hand := [item for item in released.items if item.kind in ("written", "task") and item.points]:
        listed = ", ".join(f"{item.name} ({item.points:g})" for item in by_hand)
        click.echo(f"Turn on manual grading there, with a question for each of these: {listed}.")
    click.echo("Set the due date there too. The zip applies no late penalty.")
    if limits.memory_mb > _MEMORY_THAT_FITS_MB:
        needed = limits.memory_mb + 256
        warn([f"`limits.memory_mb` is {limits.memory_mb}. In Gradescope, choose a container with {needed} MB or more."])
