"""Load declarations, and turn their mistakes into edited copies of the reference answer."""

import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import KitError
from autograder.exercise import Exercise, Mistake


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """An error in an author's code becomes a message with their file and line."""
    try:
        yield
    except KitError:
        raise
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f", line {frames[-1].lineno}" if frames else ""
        raise KitError(f"{path}{where}: {type(error).__name__}: {error}") from error


def load_declaration(path: Path) -> Exercise:
    solutions = str(path.parents[2])  # holds the modules that declarations share
    if solutions not in sys.path:
        sys.path.append(solutions)
    with blaming(path):
        exercise = runpy.run_path(str(path)).get("exercise")
        if not isinstance(exercise, Exercise):
            raise TypeError("the file must set `exercise = Exercise(...)`")
        for mistake in exercise.mistakes:
            if any(isinstance(words, str) or len(words) not in (2, 3) for words in (mistake.en, mistake.ja)):
                raise TypeError(
                    f"`en` and `ja` of {mistake.id} must each be (what happened, why it matters[, the fix])"
                )
        return exercise


@dataclass(frozen=True)
class Form:
    """One way of making one mistake."""

    exercise: str
    id: str
    edit: tuple[tuple[str, str], ...]
    value: float | None
    is_first: bool

    def applied_to(self, source: str) -> str | None:
        for old, new in self.edit:
            if old not in source:
                return None
            source = source.replace(old, new)
        return source


def forms_of(exercise: str, mistake: Mistake) -> list[Form]:
    edits = [mistake.edit] if isinstance(mistake.edit, Mapping) else mistake.edit
    pairs = [(edit, value) for edit in edits for value in list[float | None](mistake.values) or [None]]
    return [
        Form(
            exercise,
            f"{exercise}.{mistake.id}",
            tuple((old, new if value is None else new.replace("{value}", repr(value))) for old, new in edit.items()),
            value,
            is_first=index == 0,
        )
        for index, (edit, value) in enumerate(pairs)
    ]
