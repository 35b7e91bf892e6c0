"""The wheels that a site makes for itself."""

import json
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from autograder.browser import without_matplotlib
from autograder.build.checker import zipped
from autograder.engine.words import Message, Words
from autograder.student import views

Wheel = tuple[str, bytes]
"""A file name and its content."""


def comm_wheel() -> Wheel:
    """The kernel needs `comm`, which Pyodide lacks. Otherwise every start would ask a package index for it."""
    installed = metadata.distribution("comm")
    paths = [path for path in installed.files or () if path.suffix == ".py" or path.name in ("LICENSE", "METADATA")]
    return _wheel("comm", installed.version, {path.as_posix(): path.read_binary() for path in paths})


def matplotlib_substitute(words: Words) -> Wheel:
    rich, plain = views.note(Message("browser.no-pictures"), words)
    files = {
        "matplotlib/__init__.py": Path(without_matplotlib.__file__).read_bytes(),
        f"matplotlib/{without_matplotlib.NOTE_FILE}": json.dumps({"text/html": rich, "text/plain": plain}).encode(),
    }
    return _wheel("matplotlib", "0", files)


def _wheel(name: str, version: str, files: Mapping[str, bytes]) -> Wheel:
    info = f"{name}-{version}.dist-info"
    about = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": b"",
    }
    return f"{name}-{version}-py3-none-any.whl", zipped({**about, **files})
