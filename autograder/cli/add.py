"""`attnkit add`: the kit's assignments in an nbgrader course, or newer ones in a course of the kit's."""

import os
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from autograder.build.add import Addition, settings_for_a_joined_course
from autograder.cli.grading import show, warn
from autograder.cli.publish import publish
from autograder.course.folder import BUILT_IN, Course
from autograder.course.settings import NbgraderTable, load_settings
from autograder.course.sharing import share_files
from autograder.errors import KitError
from autograder.files import read_text
from autograder.gradebook.configuration import (
    CONFIG_FILE,
    course_directory,
    path_warnings,
    require_same_folders,
    require_usual_structure,
)
from autograder.gradebook.database import gradebook_url, misplaced_gradebook

_STEPS = ("GenerateAssignment", "Autograde", "GenerateFeedback")
_HOOK = """

# Attention Kit grades the assignments in grading.toml, and nbgrader all others. Keep this at the end.
try:
    from autograder.hooks import join
except ImportError:
    import warnings

    warnings.warn("Attention Kit is not installed here: do not generate or grade its assignments.")
else:
    join(get_config(), __file__{options})
"""


def run_add(assignments: list[str], language: str | None) -> None:
    course = Course.around(Path.cwd()) or Course(Path.cwd())
    directory, settings_path = _directory_of(course), course.root / "grading.toml"
    is_joining = not settings_path.exists()
    if is_joining:
        course.nbgrader = _folders_of(course, directory)
        folders = course.nbgrader.model_dump(exclude={"grades_ordinary_assignments"}, exclude_defaults=True)
        settings = settings_for_a_joined_course(folders, language or "en")
    else:
        # Not `course.settings`: a table may name an assignment that is about to be added.
        own = load_settings(settings_path, BUILT_IN / settings_path.name).language
        if language not in (None, own):
            raise KitError(f"This course is in {own!r}. Leave out --lang, or change grading.toml.")
        settings = tomlkit.parse(read_text(settings_path))
    require_same_folders(course, directory)
    names = [Path(name).name for name in assignments]
    addition = Addition(course, settings)
    addition.plan(names)
    if is_joining:
        addition.told.insert(0, "Wrote grading.toml. The course's own assignments stay with nbgrader.")
    _plan_hook(addition, directory.config)
    addition.write()
    if directory.groupshared:
        share_files(course, [settings_path, *addition.files])
    show(addition.told)
    course = Course(course.root)
    if taught := [name for name in names if name in course.taught and not any((course.released / name).glob("*"))]:
        show(["Computing the expected values with PyTorch ..."])
        publish(course, taught)
        show(
            f"Released {course.nbgrader.release_directory}/{name}/, and entered it in the gradebook." for name in taught
        )
    show(
        f"{name} is dropped. To teach it, remove its `drop = true` from grading.toml, and run `attnkit release`."
        for name in names
        if name not in course.taught
    )
    if is_joining:
        show(["Keep the new .attnkit/ private, and in your backup. If Jupyter is running, restart it."])
    warn(path_warnings(course.root))


def _directory_of(course: Course) -> Any:
    if course.is_repository:
        raise KitError("This is the kit's own repository. Change into your course's folder.")
    directory = course_directory(course)
    require_usual_structure(directory)
    root = Path(directory.config.CourseDirectory.get("root", course.root)).resolve()
    if root != course.root:
        raise KitError(f"nbgrader's configuration says that the course is in {root}. Run this there.")
    if not any(
        (root / sign).exists() for sign in (CONFIG_FILE, "grading.toml", "gradebook.db", directory.source_directory)
    ):
        raise KitError(
            f"This is not an nbgrader course: it has no {CONFIG_FILE}, gradebook.db or {directory.source_directory}/. "
            "Change into one, or make a new course with `attnkit init DIR`."
        )
    if stray := misplaced_gradebook(directory):
        raise KitError(
            f"nbgrader misreads this folder's name, and has kept a gradebook in {stray}. If it is this course's, "
            f"move it to {gradebook_url(directory).database}; if not, rename it. Then add again."
        )
    return directory


def _folders_of(course: Course, directory: Any) -> NbgraderTable:
    keys = [key for key in NbgraderTable.model_fields if key.endswith("_directory")]
    folders = {
        key: Path(os.path.relpath(course.root / getattr(directory, key), course.root)).as_posix() for key in keys
    }
    try:
        return NbgraderTable.model_validate(folders | {"grades_ordinary_assignments": True})
    except ValidationError as error:
        raise KitError(
            f"`CourseDirectory.{error.errors()[0]['loc'][0]}` is not inside the course folder, where students' code "
            f"is kept out. Move it there, and change {CONFIG_FILE}."
        ) from None


def _plan_hook(addition: Addition, config: Any) -> None:
    exporters = {step: str(config[step].get("exporter_class", "")) for step in _STEPS}
    if all(exporter.startswith("autograder.") for exporter in exporters.values()):
        return
    if taken := [step for step, exporter in exporters.items() if exporter]:
        raise KitError(
            f"The kit needs `{taken[0]}.exporter_class`, which this course sets itself. Remove it from {CONFIG_FILE}."
        )
    path, has_own_export = addition.course.root / CONFIG_FILE, "plugin_class" in config.ExportApp
    before = path.read_bytes() if path.exists() else b"c = get_config()\n"
    addition.files[path] = before + _HOOK.format(options=", export=False" if has_own_export else "").encode()
    addition.told.append(f"Added the kit's hook to the end of {CONFIG_FILE}.")
    if has_own_export:
        addition.told.append(
            "Your export plugin stays. It counts unreadable work as 0: use `attnkit export` for the kit's."
        )
