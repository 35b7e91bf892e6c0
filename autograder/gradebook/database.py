"""Open nbgrader's gradebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbgrader import api, dbutil
from sqlalchemy import URL, exc, make_url

from autograder.errors import KitError

_SQLITE_WAIT_SECONDS = 120  # for a formgrader that is writing


@contextmanager
def explaining_database_errors() -> Iterator[None]:
    try:
        yield
    except (exc.SQLAlchemyError, api.InvalidEntry) as error:
        reason = str(getattr(error, "orig", error)).strip().split("\n")[0]
        raise KitError(
            f"The gradebook cannot be used: {reason}. Check `CourseDirectory.db_url` in nbgrader_config.py "
            "and that the database is available, then run this again. Finished results are kept."
        ) from error


def usual_url(root: Path | str) -> str:
    """As nbgrader writes it: unescaped, so that a `?` in the path ends the file's name."""
    return f"sqlite:///{Path(root, 'gradebook.db')}"


def escaped_url(root: Path | str) -> str:
    return URL.create("sqlite", database=str(Path(root, "gradebook.db"))).render_as_string()


def is_misread(root: Path | str) -> bool:
    return make_url(usual_url(root)).database != make_url(escaped_url(root)).database


def gradebook_url(directory: Any) -> URL:
    with explaining_database_errors():
        if directory.db_url != usual_url(directory.root):
            return make_url(directory.db_url)
    return make_url(escaped_url(directory.root))


def _schema_version() -> str | None:
    from alembic.script import ScriptDirectory

    return ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()


def open_gradebook(directory: Any) -> Any:
    # For a new gradebook, nbgrader would ask the `alembic` command, which takes seconds and may not be on PATH.
    api.get_alembic_version = _schema_version
    url = gradebook_url(directory)
    if url.get_backend_name() == "sqlite" and "timeout" not in url.query:
        url = url.update_query_dict({"timeout": str(_SQLITE_WAIT_SECONDS)})
    with explaining_database_errors():
        try:
            return api.Gradebook(url, directory.course_id or "default_course")
        except ImportError as error:
            raise KitError(
                f"The gradebook's driver is missing ({error}). For PostgreSQL: pip install 'psycopg[binary]'"
            ) from error


def is_absent(directory: Any) -> bool:
    """Opening an SQLite file that is not there would make an empty one."""
    url = gradebook_url(directory)
    return url.get_backend_name() == "sqlite" and not url.query and not Path(url.database or "").exists()


def misplaced_gradebook(directory: Any) -> Path | None:
    """What nbgrader alone, or version 1.0.0, has made of a path that it misreads."""
    if not is_misread(directory.root) or gradebook_url(directory) != make_url(escaped_url(directory.root)):
        return None
    stray = Path(make_url(usual_url(directory.root)).database or "")
    return stray if stray.is_file() else None


def lost_gradebook(directory: Any, assignment: str) -> KitError:
    url = gradebook_url(directory)
    where = url.database if url.get_backend_name() == "sqlite" else url.render_as_string()
    problem = "is missing" if is_absent(directory) else f"has no record of {assignment}"
    stray = misplaced_gradebook(directory)
    step = f"It may be the file {stray}: move that back." if stray else "Restore it from your backup."
    return KitError(
        f"{assignment} has been graded, but the gradebook, {where}, {problem}, so manual marks and comments would be "
        f"left out. {step} To go on without them, run `attnkit grade {assignment} --force`."
    )
