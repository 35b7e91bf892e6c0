"""Load declarations, blame their faults on a line, and list the words and the edits that they hold."""

import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.engine.model.exercise import MISTAKE_PARTS
from autograder.engine.words import ANY_LANGUAGE
from autograder.errors import KitError
from autograder.exercise import Divisor, Exercise, Group, Mistake, Text
from autograder.exercise_checks import DeclarationError, Origin


@contextmanager
def blaming(path: Path, origin: Origin | None = None) -> Iterator[None]:
    """An error in an author's code becomes a message with their file and line. `origin` is what was being used."""
    try:
        yield
    except KitError:
        raise
    except Exception as error:
        frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        frames += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
        own = [frame for frame in frames if Path(frame[0]).is_relative_to(path.parents[2])]
        file, line = getattr(error, "origin", None) or (own[-1] if own else origin or (str(path), 1))
        raise KitError(f"{file}, line {line}: {_advice(error)}") from error


def _advice(error: Exception) -> str:
    if isinstance(error, DeclarationError):
        return str(error)
    text = error.msg if isinstance(error, SyntaxError) else str(error).replace(".__init__()", "()")
    return f"{type(error).__name__}: {text.rstrip('.')}. Mend that line; docs/exercises.md has what each part takes."


def load_declaration(path: Path) -> Exercise:
    solutions = str(path.parents[2])  # holds the modules that declarations share
    if solutions not in sys.path:
        sys.path.append(solutions)
    with blaming(path, (str(path), len(path.read_bytes().splitlines()) or 1)):
        exercise = runpy.run_path(str(path)).get("exercise")
        if not isinstance(exercise, Exercise):
            raise DeclarationError("end the file with `exercise = Exercise(cases, oracle, ...)`.")
        return exercise


@dataclass
class Phrase:
    """Words that an exercise needs, and where they may be found."""

    kind: str
    """`hints`, `group` or `mistake`."""
    key: str
    """Their id in a bundle."""
    id: str
    """Their id in the assignment's text files."""
    inline: dict[str, dict[str, str]]
    """What the declaration itself says, by language and then by what follows the key."""
    shared_id: str = ""
    where: str = ""


def _inline(texts: Mapping[str, Text | str]) -> dict[str, dict[str, str]]:
    inline: dict[str, dict[str, str]] = {}
    for suffix, text in texts.items():
        for language, words in ({ANY_LANGUAGE: text} if isinstance(text, str) else text._asdict()).items():
            if words:
                inline.setdefault(language, {})[suffix] = words
    return inline


def hints_phrase(name: str, exercise: Exercise) -> Phrase:
    hints = {f".{number}": hint for number, hint in enumerate(exercise.hints, 1)}
    return Phrase("hints", f"hints.{name}", f"{name}.hints", _inline(hints))


def title_phrase(name: str, group: Group) -> Phrase | None:
    """A string is an id where the text files have it, and else the title itself."""
    if group.is_titled_by_the_kit:
        return None
    id = group.title if isinstance(group.title, str) else group.title.en or group.title.ja
    shared_id = f"groups.{id}" if isinstance(group.title, str) else ""
    return Phrase("group", f"group.{name}.{id}", f"{name}.groups.{id}", _inline({"": group.title}), shared_id)


def mistake_phrase(name: str, mistake: Mistake | Divisor, solutions: Path) -> Phrase:
    own, table = (mistake.id, f"mistakes.{mistake.id}") if isinstance(mistake, Mistake) else ("divisor", "divisor")
    inline = {
        language: {
            f".{part}": text
            for part, text in zip(MISTAKE_PARTS, [words] if isinstance(words, str) else words, strict=False)
        }
        for language, words in (("en", mistake.en), ("ja", mistake.ja))
    }
    file, line = Path(mistake.origin[0]), mistake.origin[1]
    shared_id = f"{file.stem}.{table}" if file.parent == solutions else ""
    where = f"{file.relative_to(solutions) if file.is_relative_to(solutions) else file}, line {line}"
    return Phrase("mistake", f"mistake.{name}.{own}", f"{name}.{table}", inline, shared_id, where)


@dataclass(frozen=True)
class Form:
    """One way of making one mistake."""

    exercise: str
    id: str
    edit: tuple[tuple[str, str], ...]
    value: float | None
    is_first: bool

    def text_not_in(self, source: str) -> str | None:
        for old, new in self.edit:
            if old not in source:
                return old
            source = source.replace(old, new)
        return None

    def applied_to(self, source: str) -> str | None:
        if self.text_not_in(source) is not None:
            return None
        for old, new in self.edit:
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
