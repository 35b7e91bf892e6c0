"""nbgrader's `groupshared`: every account in the course folder's group can grade."""

import os
import stat
from pathlib import Path

from autograder.course.folder import Course

_FOR_FILES = stat.S_IRGRP | stat.S_IWGRP
_FOR_FOLDERS = stat.S_IRWXG | stat.S_ISGID


def is_shared(course: Course) -> bool:
    """Whether it has been shared before, which is known without nbgrader's configuration."""
    return course.seed_path.exists() and bool(course.private.stat().st_mode & stat.S_IWGRP)


def share_with_group(course: Course, assignment: str) -> None:
    """All that the kit writes for an assignment. What another account owns was shared when that account wrote it."""
    roots = [course.submitted, course.autograded, course.feedback]
    students = [folder for root in roots for folder in root.glob("*")]
    trees = [course.private, course.reports, course.released / assignment]
    trees += [folder / name for folder in students for name in (assignment, ".earlier") if not folder.is_symlink()]
    inside = [path for tree in trees if not tree.is_symlink() for path in tree.rglob("*")]
    share_files(course, [course.root / "gradebook.db", *roots, *trees, *inside])


def share_files(course: Course, files: list[Path]) -> None:
    """With the folders that lead to them."""
    if hasattr(os, "getuid"):
        folders = {folder for file in files for folder in file.parents if course.root in folder.parents}
        for path in (*folders, *files):
            _share(path, course.root.stat().st_gid)


def _share(path: Path, group: int) -> None:
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return
    if stat.S_ISLNK(status.st_mode) or status.st_uid != os.getuid():
        return
    if status.st_gid != group and group in (os.getgid(), *os.getgroups()):
        os.chown(path, -1, group)
    wanted = _FOR_FOLDERS if stat.S_ISDIR(status.st_mode) else _FOR_FILES
    if status.st_mode & wanted != wanted:
        path.chmod(stat.S_IMODE(status.st_mode) | wanted)
