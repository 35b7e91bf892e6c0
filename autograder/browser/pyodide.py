"""A local copy of Pyodide, with its list of packages cut down to those that the folder really holds."""

import contextlib
import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_LOCK, PYODIDE_PYTHON_VERSION, PYODIDE_VERSION
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from autograder.browser.wheels import matplotlib_substitute
from autograder.engine.words import Words
from autograder.errors import KitError

_RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_NEEDED = ("micropip", "ipython", "jedi", "numpy")
_WHERE_FROM = f"Unpack the full release of Pyodide {PYODIDE_VERSION}, or see docs/browser.md."

Package = dict[str, Any]
"""An entry of the lock file."""


@dataclass
class LocalPyodide:
    folder: Path
    info: dict[str, Any]
    packages: dict[str, Package]
    """Those that are there with all that they depend on."""

    @classmethod
    def read(cls, folder: Path) -> "LocalPyodide":
        if absent := [name for name in (*_RUNTIME, PYODIDE_LOCK) if not (folder / name).is_file()]:
            raise KitError(f"{folder} is not a folder with Pyodide: it has no {absent[0]}. {_WHERE_FROM}")
        try:
            lock = json.loads((folder / PYODIDE_LOCK).read_bytes())
            info, python = lock["info"], lock["info"]["python"]
            listed: dict[str, Package] = {canonicalize_name(name): entry for name, entry in lock["packages"].items()}
            present = _present(listed, folder, info["abi_version"])
            needs = {name: _with_dependencies(name, listed) for name in (*listed, *_NEEDED)}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise KitError(f"{folder / PYODIDE_LOCK} is damaged. {_WHERE_FROM}") from error
        if not str(python).startswith(f"{PYODIDE_PYTHON_VERSION}."):
            raise KitError(
                f"The Pyodide in {folder} has Python {python}, and the kernel needs {PYODIDE_PYTHON_VERSION}. "
                f"{_WHERE_FROM}"
            )
        if missing := sorted({other for name in _NEEDED for other in needs[name]} - present.keys()):
            raise KitError(f"{folder} has no wheel for this Pyodide of {', '.join(missing)}. {_WHERE_FROM}")
        return cls(folder, info, {name: entry for name, entry in present.items() if needs[name] <= present.keys()})

    @property
    def has_matplotlib(self) -> bool:
        return "matplotlib" in self.packages

    def copy_to(self, target: Path, words: Words) -> None:
        target.mkdir(parents=True)
        for name in (*_RUNTIME, *(entry["file_name"] for entry in self.packages.values())):
            shutil.copyfile(self.folder / name, target / name)
        packages = dict(self.packages)
        if not self.has_matplotlib:
            name, content = matplotlib_substitute(words)
            (target / name).write_bytes(content)
            packages["matplotlib"] = {
                **{"name": "matplotlib", "imports": ["matplotlib"], "depends": ["numpy"]},
                **{"install_dir": "site", "package_type": "package", "unvendored_tests": False},
                **_facts(target / name, "0"),
            }
        (target / PYODIDE_LOCK).write_text(json.dumps({"info": self.info, "packages": packages}), encoding="utf-8")


def _present(listed: dict[str, Package], folder: Path, abi: str) -> dict[str, Package]:
    """The package's own file, or else another wheel of it that runs there, as `pip download` leaves one."""
    present = {}
    for path in sorted(folder.glob("*.whl")):
        with contextlib.suppress(InvalidWheelFilename):
            name, version, _, tags = parse_wheel_filename(path.name)
            if name in listed and any(tag.platform == "any" or tag.platform.endswith(f"{abi}_wasm32") for tag in tags):
                present[str(name)] = listed[name] | _facts(path, str(version))
    names = {path.name for path in folder.iterdir()}
    for key, entry in listed.items():
        if entry["file_name"] in names:
            present[key] = entry | _facts(folder / entry["file_name"], entry["version"])
    return present


def _facts(path: Path, version: str) -> Package:
    return {"file_name": path.name, "version": version, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def _with_dependencies(name: str, listed: dict[str, Package]) -> set[str]:
    found, waiting = set(), [name]
    while waiting:
        if (current := str(canonicalize_name(waiting.pop()))) not in found:
            found.add(current)
            waiting += listed.get(current, {}).get("depends", [])
    return found
