"""`attnkit site`."""

from importlib.util import find_spec
from pathlib import Path

import click

from autograder.errors import KitError

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option("--pyodide", type=_PATH, metavar="FOLDER", help="Serve this copy of Pyodide, for a closed network.")
@click.option("--lang", metavar="LANGUAGE", help="In the kit's repository, which has several.  [default: the course's]")
def site(folder: Path, pyodide: Path | None, lang: str | None) -> None:
    """Build a web site where students work with nothing installed.

    It holds the released assignments and JupyterLite. Put DIR on GitHub Pages or any web server with HTTPS.
    Building it again does not touch the work that students keep in their browsers. It needs the kit's `site` extra.

    \b
    Example:
      attnkit site public
      attnkit site public --pyodide ~/Downloads/pyodide
    """
    from autograder.course.folder import Course

    course = Course.here()
    if not all(map(find_spec, ("jupyterlite_core", "jupyterlite_pyodide_kernel"))):
        raise KitError('This needs JupyterLite. In the kit\'s repository, run `pip install ".[site]"`, then try again.')
    from autograder.browser.contents import released_assignment
    from autograder.browser.pyodide import LocalPyodide
    from autograder.browser.site import require_own_folder, write_site
    from autograder.cli.grading import warn
    from autograder.gradebook.assignment import class_due_date

    language = lang or course.settings.language
    if language not in (languages := course.languages if course.is_repository else [course.settings.language]):
        raise KitError(
            f"The assignments are released in {' and '.join(languages)}, not in {language}. "
            "For another language, set `language` in grading.toml and run `attnkit release`."
        )
    if not course.taught:
        raise KitError("The course has no assignment to show. Remove a `drop = true` from grading.toml.")
    require_own_folder(folder, course)
    local = LocalPyodide.read(pyodide) if pyodide else None
    assignments = [released_assignment(course, name, language, class_due_date(course, name)) for name in course.taught]
    write_site(folder, assignments, course.words(language), local)
    click.echo(f"Built the site in {folder}. Put it on a web server with HTTPS, and give students its address.")
    warn(
        [
            f"{path.relative_to(course.root).as_posix()} is not on the site, as `attnkit release` did not write it. "
            f"Put a file that students need beside the notebook in {course.solutions.name}/."
            for assignment in assignments
            for path in assignment.left_out
        ]
    )
    if local and not local.has_matplotlib:
        warn([f"{pyodide} lacks matplotlib or a package that it needs. Checks will work, but there are no pictures."])
