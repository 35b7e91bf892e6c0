"""A course's own words: the files of each language, read as ids and texts."""

import re
import tomllib
from pathlib import Path

from autograder.engine.words import flattened
from autograder.errors import KitError
from autograder.files import read_text

LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([-_][A-Za-z0-9]{2,8})*")


def language_files(folder: Path, pattern: str) -> dict[str, list[Path]]:
    """The files that `pattern` matches, by the language that stands in place of its `LANGUAGE`."""
    code = re.compile(re.escape(pattern).replace("LANGUAGE", f"({LANGUAGE_CODE.pattern})").replace(r"\*", "[^.].*"))
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.glob(pattern.replace("LANGUAGE", "*"))):
        if match := code.fullmatch(path.relative_to(folder).as_posix()):
            found.setdefault(match[1], []).append(path)
    return found


def read_texts(files: dict[str, list[Path]]) -> dict[str, dict[str, str]]:
    return {
        language: {key: text for path in paths for key, text in _read(path).items()}
        for language, paths in files.items()
    }


def _read(path: Path) -> dict[str, str]:
    try:
        entries = dict(flattened(tomllib.loads(read_text(path))))
    except (ValueError, RecursionError) as error:
        raise KitError(f'{path} is not valid TOML: {error}. Mend that line; text needs plain "quotes".') from None
    return {key: str(text) for key, text in entries.items()}
