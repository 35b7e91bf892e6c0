"""Write a site into a folder, in place of the one before. Until the new one is whole, the old one stays."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from autograder.browser.contents import Assignment
from autograder.browser.front_page import GENERATOR, front_page
from autograder.browser.jupyterlite import build_app
from autograder.browser.pyodide import LocalPyodide
from autograder.course.folder import Course
from autograder.engine.words import Words
from autograder.errors import KitError
from autograder.files import write_atomically

_APP = "jupyter"
"""Browsers keep the students' work under this folder's address, so another name would hide it from them."""


def require_own_folder(folder: Path, course: Course) -> None:
    """All that is in it will be public, and a build replaces the last."""
    folder, page = folder.resolve(), folder / "index.html"
    own = (course.solutions, course.released, course.submitted, course.autograded, course.feedback)
    if course.root.is_relative_to(folder) or any(map(folder.is_relative_to, (*own, course.seed_path.parent))):
        raise KitError(f"{folder} is for the course's own files. Give the site a new folder: `attnkit site public`.")
    if folder.exists() and not folder.is_dir():
        raise KitError(f"{folder} is a file. Give the site a new folder: `attnkit site public`.")
    is_a_site = page.is_file() and GENERATOR.encode() in page.read_bytes()
    others = sorted(path.name for path in folder.glob("[!.]*") if path.name != "CNAME")
    if others and not is_a_site:
        raise KitError(f"{folder} holds other files, such as {others[0]}. Give the site a new or empty folder.")


def write_site(folder: Path, assignments: Sequence[Assignment], words: Words, pyodide: LocalPyodide | None) -> None:
    files = {path: content for assignment in assignments for path, content in assignment.files.items()}
    with tempfile.TemporaryDirectory(prefix="attnkit-") as temporary:
        scratch, built = Path(temporary, "inputs"), Path(temporary, _APP)
        build_app(files, words, pyodide, scratch, built)
        write_atomically(folder / "index.html", front_page(assignments, words, _APP).encode())
        write_atomically(folder / ".nojekyll", b"")  # or GitHub Pages drops the files whose names start with _
        with tempfile.TemporaryDirectory(prefix=".attnkit-", dir=folder) as beside:
            new = Path(shutil.move(built, beside))
            if (folder / _APP).exists():
                (folder / _APP).rename(new.with_name("old"))
            new.rename(folder / _APP)
