"""Set up JupyterLite for a course, and run its build."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_KERNEL_PLUGIN_ID

from autograder.browser.pyodide import LocalPyodide
from autograder.browser.wheels import comm_wheel
from autograder.engine.words import Words
from autograder.errors import KitError

_AUTOSAVE_SECONDS = 5
_REVALIDATE = Path(__file__).parent / "templates" / "revalidate.js"


def build_app(
    files: Mapping[Path, bytes], words: Words, pyodide: LocalPyodide | None, scratch: Path, output: Path
) -> None:
    """Its inputs are laid out in the empty folder `scratch`."""
    wheel, content = comm_wheel()
    configuration = {
        "jupyter_lite_config.json": _build_settings(output),
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": _page_settings(words, pyodide)},
    }
    inputs = {Path("files", path): data for path, data in files.items()} | {Path("pypi", wheel): content}
    inputs |= {Path(name): json.dumps(settings).encode() for name, settings in configuration.items()}
    for path, data in inputs.items():
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).write_bytes(data)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("JUPYTERLITE_")}
    done = subprocess.run(
        [sys.executable, "-m", "jupyterlite_core", "build"],
        cwd=scratch,
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        ending = "\n".join((done.stdout + done.stderr).strip().split("\n")[-10:])
        raise KitError(f"JupyterLite's build failed, and the site is as it was. It ended with:\n{ending}")
    loader = output / "config-utils.js"  # every page imports it before the app
    loader.write_bytes(_REVALIDATE.read_bytes() + loader.read_bytes())
    if pyodide:
        pyodide.copy_to(output / "static" / "pyodide", words)


def _build_settings(output: Path) -> dict[str, Any]:
    return {
        "LiteBuildConfig": {
            "output_dir": str(output),
            "contents": ["files"],
            "ignore_contents": [],
            "apps": ["notebooks", "tree", "edit"],
            "no_sourcemaps": True,
            # The instructor's other extensions, such as nbgrader's, need a server.
            "ignore_sys_prefix": ["federated_extensions"],
            "federated_extensions": _kernel_extensions(),
        },
        "ContentsManager": {"hide_globs": []},
    }


def _kernel_extensions() -> list[str]:
    files = metadata.files("jupyterlite-pyodide-kernel") or []
    return [str(Path(path.locate()).parent) for path in files if path.match("labextensions/*/*/package.json")]


def _page_settings(words: Words, pyodide: LocalPyodide | None) -> dict[str, Any]:
    download = {
        "name": "download",
        "rank": 11,
        "command": "apputils:run-all-enabled",
        "args": {"commands": ["docmanager:save", "docmanager:download"]},  # Download alone takes the last saved version
        "label": words.say("browser.download"),
    }
    local = {"pyodideUrl": "./static/pyodide/pyodide.mjs", "disablePyPIFallback": True}
    return {
        "appUrl": "./tree",
        "faviconUrl": "./tree/favicon.ico",
        "litePluginSettings": {PYODIDE_KERNEL_PLUGIN_ID: local if pyodide else {}},
        "settingsOverrides": {
            "@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": _AUTOSAVE_SECONDS},
            "@jupyterlab/notebook-extension:panel": {"toolbar": [download]},
        },
    }
