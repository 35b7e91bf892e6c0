"""Make a course folder from the course that comes with the kit."""

import shutil
from pathlib import Path

import tomlkit

from autograder.course.folder import BUILT_IN, Course
from autograder.errors import KitError

_CREATED = ("solutions", "assignments", "grading.toml", "nbgrader_config.py", "gradebook.db")
_GITIGNORE = """# The seed of the hidden tests, and students' work and grades. Back them up somewhere private.
/.attnkit/
/gradebook.db*
/submitted/
/autograded/
/feedback/
/reports/
/*.csv
/*.xlsx
/*.zip

__pycache__/
.ipynb_checkpoints/
"""


def create_course(folder: Path, language: str) -> Course:
    if folder.exists() and not folder.is_dir():
        raise KitError(f"{folder} is a file. Name a new or empty folder.")
    if taken := [name for name in _CREATED if (folder / name).exists()]:
        raise KitError(
            f"{folder} already holds {', '.join(taken)}, and nothing is overwritten. "
            "Name a new folder. In this one, `attnkit add` adds assignments and `attnkit release` rebuilds them."
        )
    for source in (BUILT_IN / "solutions").rglob("*"):
        relative = source.relative_to(BUILT_IN)
        if source.is_file() and not any(part.startswith((".", "__")) for part in relative.parts):
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / relative)  # not the permissions: an installed package may be read-only
    shutil.copyfile(BUILT_IN / "nbgrader_config.py", folder / "nbgrader_config.py")
    settings = tomlkit.parse((BUILT_IN / "grading.toml").read_text(encoding="utf-8"))
    settings["language"] = language
    (folder / "grading.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as file:  # `git init` may have come first
        file.write(f"\n{_GITIGNORE}" if file.tell() else _GITIGNORE)
    return Course(folder)
