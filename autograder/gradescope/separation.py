"""Keep students' code from the expected values and the results, where the grader is root and may lack Landlock."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from autograder.engine.execute import confine
from autograder.engine.execute.executors import new_executor
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.protocol import Executor
from autograder.engine.model.rules import Limits
from autograder.errors import KitError

NOBODY = 65534
_PRIVATE = ("source", "results", "submission", "submission_metadata.json")


def separate_executor(root: Path, limits: Limits) -> tuple[Executor, list[str]]:
    """And the protections that it lacks."""
    missing = confine.missing_protections()
    if os.geteuid() != 0:  # an instructor tries the zip
        return new_executor(limits, [root]), missing
    obstacle = _close_to_nobody(root)
    if obstacle is None:
        return ForkExecutor(limits, [root], user=NOBODY), [name for name in missing if name != "files"]
    if "files" in missing:
        raise KitError(f"Students' code would run as root, and could read the expected values. {obstacle}")
    return new_executor(limits, [root]), missing


def _close_to_nobody(root: Path) -> str | None:
    """What stands in the way of running as that user, if anything. Each right is tried, not worked out."""
    if sys.platform != "linux":
        return "Run this as an ordinary user."
    private = [path for name in _PRIVATE if (path := root / name).exists()]
    try:
        # Or else a right answer would fail at its first import.
        for path in (Path(os.__file__), Path(np.__file__)):
            if not _nobody_may("-r", path):
                return f"The user `nobody` cannot read {path}. Use a Python and NumPy that every user can read."
        if not _nobody_may("-x", Path(tempfile.gettempdir())):
            return f"The user `nobody` cannot enter {tempfile.gettempdir()}. Set TMPDIR to a folder such as /tmp."
        for path in private:
            path.chmod(path.stat().st_mode & 0o700)
        for right, path in [("-w", root), *((right, path) for path in private for right in ("-r", "-x"))]:
            if _nobody_may(right, path):
                return f"{path} is open to the user `nobody`. Give it to root, and let only root write to it."
    except OSError as error:
        return f"It cannot be run as the user `nobody` ({error}). Let root change users and file modes here."
    return None


def _nobody_may(right: str, path: Path) -> bool:
    command = ["/bin/sh", "-c", 'test "$0" "$1"', right, str(path)]
    return subprocess.run(command, user=NOBODY, group=NOBODY, extra_groups=[], cwd="/").returncode == 0
