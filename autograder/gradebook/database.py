"""Open nbgrader's gradebook, and keep its picture of an assignment in step with the notebook."""

import json
import os
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

from jupyter_core.paths import jupyter_config_path
from nbgrader import api
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import exc, make_url
from traitlets import TraitError
from traitlets.config import Config
from traitlets.config.loader import ConfigFileNotFound, PyFileConfigLoader

from autograder.course.folder import Course
from autograder.engine.model.released import ReleasedNotebook, nbgrader_metadata
from autograder.errors import KitError
from autograder.gradebook.late import in_zone

_SQLITE_WAIT_SECONDS = 120  # for a formgrader that is writing


def course_directory(course: Course) -> Any:
    """What nbgrader itself would make of its configuration files."""
    config = Config()
    for folder in [*reversed(jupyter_config_path()), str(course.root)]:
        try:
            config.merge(PyFileConfigLoader("nbgrader_config.py", folder).load_config())
        except ConfigFileNotFound:
            continue
        except Exception as error:
            raise KitError(
                f"nbgrader_config.py in {folder} fails with {type(error).__name__}: {error}. Mend it."
            ) from error
    try:
        return CourseDirectory(config=config, root=str(course.root))
    except TraitError as error:
        raise KitError(f"nbgrader_config.py: {error} Mend that line.") from error


def require_usual_folders(directory: Any) -> None:
    """Otherwise nbgrader and the kit would look in different places."""
    for key in ("submitted_directory", "autograded_directory", "feedback_directory", "directory_structure"):
        if getattr(directory, key) != directory.trait_defaults(key):
            raise KitError(
                f"The kit needs nbgrader's usual `CourseDirectory.{key}`. Remove it from nbgrader_config.py."
            )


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


def open_gradebook(directory: Any) -> Any:
    # A new gradebook runs `alembic`, which is not on PATH when a virtual environment is used without activating it.
    scripts = sysconfig.get_path("scripts")
    if scripts not in os.environ.get("PATH", "").split(os.pathsep):
        os.environ["PATH"] = scripts + os.pathsep + os.environ.get("PATH", "")
    with explaining_database_errors():
        url = make_url(directory.db_url)
        if url.get_backend_name() == "sqlite" and "timeout" not in url.query:
            url = url.update_query_dict({"timeout": str(_SQLITE_WAIT_SECONDS)})
        try:
            return api.Gradebook(url, directory.course_id or "default_course")
        except ImportError as error:
            raise KitError(
                f"The gradebook's driver is missing ({error}). For PostgreSQL: pip install 'psycopg[binary]'"
            ) from error


def register(gradebook: Any, course: Course, released: ReleasedNotebook) -> Any:
    """Unlike nbgrader's own step, this may add and remove cells after work has been handed in."""
    name, session = released.assignment, gradebook.db
    assignment = session.query(api.Assignment).filter_by(name=name).first()
    assignment = assignment or api.Assignment(name, course_id=gradebook.course_id)
    if due := course.settings.of(name).due:
        assignment.duedate = in_zone(due, course.settings).astimezone(UTC).replace(tzinfo=None)
    session.add(assignment)
    notebook = next((notebook for notebook in assignment.notebooks if notebook.name == name), None)
    notebook = notebook or api.Notebook(name=name, assignment=assignment)
    notebook.kernelspec = json.dumps(released.notebook["metadata"].get("kernelspec", {}))
    session.add(notebook)
    existing = {(type(cell), cell.name): cell for cell in [*notebook._base_cells, *notebook.source_cells]}
    with session.no_autoflush:
        for kind, label, values in _rows(released):
            row = existing.pop((kind, label), None) or kind(name=label, notebook=notebook)
            for key, value in values.items():
                setattr(row, key, value)
            session.add(row)
    for row in existing.values():
        _retire(session, row)
    session.commit()
    return notebook


def _rows(released: ReleasedNotebook) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    for cell in released.cells:
        marks, cell_type = nbgrader_metadata(cell), cell["cell_type"]
        if not (label := marks.get("grade_id")):
            continue
        is_locked = not marks.get("solution") and bool(marks.get("grade") or marks.get("locked"))
        source = {"source": released.whole_sources[label], "checksum": marks.get("checksum"), "locked": is_locked}
        yield api.SourceCell, label, {"cell_type": cell_type, **source}
        if marks.get("solution"):
            yield api.SolutionCell, label, {}
        if marks.get("grade") or marks.get("task"):
            kind = api.TaskCell if marks.get("task") else api.GradeCell
            yield kind, label, {"cell_type": cell_type, "max_score": float(marks["points"])}


def _retire(session: Any, cell: Any) -> None:
    """A dropped cell goes, unless a person marked or commented on it: then it stays, worth nothing."""
    grades = session.query(api.Grade).filter_by(cell_id=cell.id).all()
    comments = session.query(api.Comment).filter_by(cell_id=cell.id).all()
    if any(g.manual_score is not None or g.extra_credit for g in grades) or any(c.manual_comment for c in comments):
        cell.max_score = 0.0
        for grade in grades:
            grade.auto_score, grade.needs_manual_grade = 0.0, False
    else:
        for row in [*grades, *comments, cell]:
            session.delete(row)
