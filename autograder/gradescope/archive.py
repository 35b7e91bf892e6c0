"""The zip that an instructor uploads. It holds hidden cases and reference answers, but not the seed."""

from importlib import metadata
from pathlib import Path

import charset_normalizer
import numpy as np

from autograder.build.checker import compact, engine_files, zipped
from autograder.engine.model.bundle import Bundle
from autograder.gradescope.run import BUNDLE_FILE, SETTINGS_FILE

_SCRIPTS = ("setup.sh", "run_autograder")


def autograder_zip(bundle: Bundle, visibility: str, require_confinement: bool) -> bytes:
    files = {name: _script(name) for name in _SCRIPTS}
    files |= engine_files("files.py", "grading/*.py", "gradescope/*.py") | _charset_normalizer()
    files[BUNDLE_FILE] = compact(bundle.to_json())
    files[SETTINGS_FILE] = compact({"visibility": visibility, "require_confinement": require_confinement})
    return zipped(files, executable=_SCRIPTS)


def _script(name: str) -> bytes:
    """Read as text, so that a checkout with Windows' line ends still gives scripts that run."""
    text = (Path(__file__).with_name("scripts") / name).read_text(encoding="utf-8")
    return text.replace("@NUMPY@", np.__version__).encode()


def _charset_normalizer() -> dict[str, bytes]:
    """Its plain Python files, so that a notebook in any encoding is read as `attnkit grade` reads it."""
    paths: list[Path] = sorted(Path(charset_normalizer.__file__).parent.glob("*.py"))
    paths += [Path(file.locate()) for file in metadata.files("charset-normalizer") or () if file.name == "LICENSE"]
    return {f"charset_normalizer/{path.name}": path.read_bytes() for path in paths}
