"""Compiled exercises, cached by what they are made from. PyTorch runs only when one is missing, in its own process."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypedDict

import platformdirs

from autograder.build import precompiled
from autograder.build.compilers import COMPILER, Job, in_the_background
from autograder.course.folder import PACKAGE, Course
from autograder.errors import KitError
from autograder.files import digest, write_atomically
from autograder.log import log_fault

_IMPORT = re.compile(r"^\s*from (autograder[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_KEPT_IN_CACHE = 100


class Compiled(TypedDict):
    """An assignment's exercises for one seed."""

    exercises: dict[str, Any]
    phrases: list[dict[str, Any]]
    problems: list[str]
    """Known mistakes that cannot be recognised, and why."""
    forms: list[dict[str, Any]]
    """The mistakes' edits. They are close to the answers, so only the hidden file has them."""


@cache
def _public_cache() -> Path:
    """Practice cases hold no secret and are the same in every course, so courses share them."""
    folder = platformdirs.user_cache_path("attention-kit")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(tempfile.mkdtemp(prefix="attnkit-cache-"))


def compiler_files() -> list[Path]:
    """The compiler, and every module of the kit that it imports, however indirectly."""
    modules, files = [COMPILER], []
    for module in modules:
        stem = PACKAGE.parent.joinpath(*module.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if path.is_file() and path not in files:
            files.append(path)
            modules.append(module.rpartition(".")[0] or module)
            for parent, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
                modules += [parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z]\w*", names))]
    return sorted(files)


@cache
def _compiler_digest() -> str:
    return digest(*(path.read_bytes() for path in compiler_files()))


@cache
def _library_versions() -> str:
    return " ".join(map(metadata.version, ("numpy", "torch")))


def sources_key(course: Course, name: str) -> str:
    """Of all that the kit and the course put into an assignment's cases."""
    lessons = [*course.prerequisites(name), course.lessons[name]]
    return digest(
        _compiler_digest(),
        json.dumps([[lesson.name, list(lesson.answers), lesson.reference] for lesson in lessons]),
        course.settings.tolerance.model_dump_json(),
        course.shared_digest,
        *(lesson.source_digest for lesson in lessons),
    )


def compiled_path(course: Course, name: str, *, hidden: bool) -> Path:
    key = digest(sources_key(course, name), _library_versions())
    if hidden:
        return course.private / "cases" / f"{name}-{digest(key, course.seed)}.json"
    return _public_cache() / f"{key}.json"


def write_compiled(path: Path, compiled: Compiled) -> None:
    """Under a line with its digest, so that any damage shows."""
    content = json.dumps(compiled, ensure_ascii=False, separators=(",", ":")).encode()
    write_atomically(path, digest(content).encode() + b"\n" + content)


def _content(path: Path) -> bytes | None:
    try:
        recorded, _, content = path.read_bytes().partition(b"\n")
    except FileNotFoundError:
        return None
    if recorded == digest(content).encode():
        return content
    log_fault(f"{path} was damaged, and is made again", "Its digest did not match.")
    path.unlink(missing_ok=True)
    return None


def compile_missing(course: Course, names: Collection[str], *, hidden: bool) -> None:
    with compiling(course, names, hidden=hidden) as wait_for:
        for name in names:
            wait_for(name)


def compiling(course: Course, names: Iterable[str], *, hidden: bool) -> AbstractContextManager[Callable[[str], None]]:
    """What is missing, in the background. It gives a function that waits for an assignment."""
    return in_the_background(course.root, _jobs(course, names, hidden))


def _jobs(course: Course, names: Iterable[str], hidden: bool) -> list[Job]:
    """For what is neither cached nor precompiled."""
    wanted = [(name, kind, compiled_path(course, name, hidden=kind)) for name in names for kind in {False, hidden}]
    if not (missing := [(name, kind, path) for name, kind, path in wanted if _content(path) is None]):
        return []
    _make_room([path for _, _, path in wanted])
    for name, kind, path in missing:
        if not kind and precompiled.has(name, sources_key(course, name)) and (content := precompiled.read(name)):
            write_atomically(path, content)
    return [(name, course.seed if kind else None, str(path)) for name, kind, path in missing if not _content(path)]


def _make_room(wanted: list[Path]) -> None:
    with contextlib.suppress(OSError):  # another course may be tidying the same folder
        for path in sorted(_public_cache().glob("*.json"), key=lambda path: -path.stat().st_mtime)[_KEPT_IN_CACHE:]:
            if path not in wanted:
                path.unlink()


def update_precompiled(course: Course) -> None:
    """In the kit's repository."""
    compile_missing(course, course.lessons, hidden=False)
    paths = {name: compiled_path(course, name, hidden=False) for name in course.lessons}
    precompiled.write({name: (sources_key(course, name), path.read_bytes()) for name, path in paths.items()})


def load_compiled(course: Course, name: str, *, hidden: bool) -> Compiled:
    path = compiled_path(course, name, hidden=hidden)
    if (content := _content(path)) is None:
        compile_missing(course, [name], hidden=hidden)
        content = _content(path)
    if content is None:
        raise KitError(f"solutions/{name}/ changed while it was being compiled. Run this again.")
    compiled: Compiled = json.loads(content)
    return compiled
