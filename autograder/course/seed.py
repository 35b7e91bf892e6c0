"""The secret that a course's hidden cases are drawn from. Another seed can change partial credit."""

import re
import secrets
from pathlib import Path

import filelock

from autograder.errors import KitError
from autograder.files import read_text, write_atomically

_BYTES = 32


class LostSeed(KitError):
    """Grades may have been given with a seed that is no longer there."""


def read_seed(path: Path, has_results: bool) -> str:
    """A course gets its seed on first use, and never a second one unasked."""
    if not path.exists() and not has_results:
        with filelock.FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_seed(path)
    seed = read_text(path).strip() if path.exists() else ""
    if re.fullmatch(f"[0-9a-f]{{{2 * _BYTES}}}", seed):
        return seed
    step = "run `attnkit grade ASSIGNMENT --force`" if has_results else "delete the file"
    raise LostSeed(
        f"The seed of the hidden tests, {path}, is {'damaged' if path.exists() else 'missing'}. "
        f"Restore it from your backup. If it is lost, {step} to get a new one; partial credit may then change."
    )


def write_seed(path: Path) -> None:
    if path.exists():
        path.replace(path.with_suffix(".damaged"))
    write_atomically(path, secrets.token_hex(_BYTES).encode())
