"""What nbgrader's configuration files say about a course."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config import Config
from traitlets.config.loader import ConfigFileNotFound, PyFileConfigLoader

from autograder.course.folder import Course
from autograder.errors import KitError

CONFIG_FILE = "nbgrader_config.py"


def load_config(folders: Iterable[Path] = ()) -> Config:
    """The system's and the user's files, and then those in `folders`."""
    config = Config()
    for folder in [*reversed(jupyter_config_path()), *map(str, folders)]:
        try:
            config.merge(PyFileConfigLoader(CONFIG_FILE, folder).load_config())
        except ConfigFileNotFound:
            continue
        except Exception as error:
            raise KitError(f"{CONFIG_FILE} in {folder} fails with {type(error).__name__}: {error}. Mend it.") from error
    return config


def course_directory(course: Course) -> Any:
    """What nbgrader itself would make of its configuration files."""
    try:
        return CourseDirectory(config=load_config([course.root]), root=str(course.root))
    except TraitError as error:
        raise KitError(f"{CONFIG_FILE}: {error} Mend that line.") from error


def require_usual_structure(directory: Any) -> None:
    if directory.directory_structure != directory.trait_defaults("directory_structure"):
        raise KitError(
            f"The kit needs nbgrader's usual `CourseDirectory.directory_structure`. Remove it from {CONFIG_FILE}."
        )


def require_same_folders(course: Course, directory: Any) -> None:
    """Otherwise nbgrader and the kit would look in different places."""
    require_usual_structure(directory)
    for key in ("submitted_directory", "autograded_directory", "feedback_directory"):
        theirs, ours = getattr(directory, key), getattr(course.nbgrader, key)
        if course.root / theirs != course.root / ours:
            raise KitError(
                f"`CourseDirectory.{key}` is {theirs!r} in {CONFIG_FILE}, but the kit uses {ours!r}. "
                f'Remove it there, or write `{key} = "{theirs}"` under [nbgrader] in grading.toml.'
            )


def path_warnings(root: Path) -> list[str]:
    if "]" not in str(root).partition("[")[2]:
        return []
    return [
        f"nbgrader and formgrader find no notebooks in {root}, since they read [square brackets] in a path as a "
        "pattern. Rename the folder without them. `attnkit` works either way."
    ]


def late_setting_warnings(config: Config) -> list[str]:
    settings = {
        "LateSubmissionPlugin.penalty_method": config.LateSubmissionPlugin.get("penalty_method", "none") != "none",
        "AssignLatePenalties.plugin_class": "plugin_class" in config.AssignLatePenalties,
    }
    return [
        f"`{name}` in {CONFIG_FILE} has no effect on the kit's assignments. Their penalty is [late] in grading.toml."
        for name, is_set in settings.items()
        if is_set
    ]
