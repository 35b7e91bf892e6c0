"""The students' checker: the engine and a bundle without secrets in one zip, which Python imports as it is."""

import json
import zipfile
import zlib
from pathlib import Path

from autograder.engine.model.bundle import Bundle
from autograder.engine.words import ENGLISH, Words
from autograder.errors import KitError, NewerFormat

BUNDLE_FILE = "practice.json"


def checker_name(assignment: str) -> str:
    return f"checker_{assignment}.zip"


def read_checker(path: Path, language: str | None) -> Bundle:
    """In `language`, or else in the course's."""
    try:
        with zipfile.ZipFile(path) as archive:
            bundle = Bundle.from_json(json.loads(archive.read(BUNDLE_FILE)))
    except NewerFormat as error:
        raise KitError(Words(language or ENGLISH).say("check.newer-checker", file=path.name)) from error
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
        raise KitError(Words(language or ENGLISH).say("check.damaged-checker", file=path.name)) from error
    return bundle.with_rules(language=language or bundle.rules.language)
