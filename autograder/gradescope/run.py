"""What `run_autograder` starts. What it prints is for the instructor alone.

When the fault is not the student's, it writes no results: Gradescope then reports a failed autograder, not a score.
"""

import json
import os
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from autograder.engine.assess import Assessment
from autograder.engine.execute import confine
from autograder.engine.execute.protocol import Executor
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.enums import Status
from autograder.engine.model.result import Result
from autograder.engine.stand_ins import reference_programs
from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradescope.results import results
from autograder.gradescope.separation import separate_executor
from autograder.gradescope.upload import Upload, other_work
from autograder.grading.grade import ENGINE_FAILED, grade

BUNDLE_FILE, SETTINGS_FILE = "bundle.json", "settings.json"


def main() -> int:
    root = Path(sys.argv[1])
    log = root / "results" / "attnkit.log"
    os.environ["ATTNKIT_LOG"] = str(log)
    try:
        log.parent.mkdir(exist_ok=True)
        log.write_bytes(b"")
        try:
            _run(root)
        finally:
            sys.stdout.buffer.write(log.read_bytes())  # Gradescope keeps what is printed, but not the file
    except (KitError, OSError) as error:
        _tell(f"No grade was given. {error}")
        return 2
    return 0


def _run(root: Path) -> None:
    if not (root / "submission").is_dir():
        raise KitError(f"There is no folder {root / 'submission'}. Make it, and put a notebook into it.")
    bundle, settings = _read_source(root / "source")
    assert bundle.notebook
    executor, missing = separate_executor(root, bundle.rules.limits)
    if missing and settings["require_confinement"]:
        raise KitError(f"{confine.describe(missing)} Or make the zip with `limits.require_confinement = false`.")
    if missing:
        _tell(f"Warning: {confine.describe(missing)}")
    if absent := [name for name in ("tqdm", "typing_extensions") if not find_spec(name)]:
        _tell(f"Warning: this Python lacks {' and '.join(absent)}. An answer may import that, and would fail here.")
    upload = Upload(root / "submission")
    with executor:
        result = grade(bundle, upload, executor, other_work(upload, bundle.suppliers))
        _require_no_fault_of_ours(result, bundle, executor)
    stored = results(result, bundle.notebook, bundle.words, settings["visibility"])
    # A file's name may not be valid Unicode.
    write_atomically(root / "results" / "results.json", json.dumps(stored, ensure_ascii=False).encode(errors="replace"))
    for test in stored["tests"]:
        _tell(f"{test['name']}: {test['score']:g} / {test['max_score']:g}")
    for note in result.notes if result.status == "unreadable" else result.doubts:
        _tell(f"Needs a person: {note}")


def _read_source(source: Path) -> tuple[Bundle, dict[str, Any]]:
    try:
        stored, settings = (json.loads((source / name).read_bytes()) for name in (BUNDLE_FILE, SETTINGS_FILE))
    except ValueError as error:
        raise KitError(f"The files in {source} are damaged. Make the zip again with `attnkit gradescope`.") from error
    bundle = Bundle.from_json(stored)
    bundle.versions = bundle.versions and replace(bundle.versions, numpy=np.__version__)  # feedback names it
    return bundle, settings


def _require_no_fault_of_ours(result: Result, bundle: Bundle, executor: Executor) -> None:
    """This is not the Python, NumPy or machine that the course was made on. An answer may fail only if ours passes."""
    if any(note["id"] == ENGINE_FAILED for note in result.note_wording):
        raise KitError("The kit failed on this notebook. Download it, and grade it with `attnkit grade`.")
    references = reference_programs(bundle)
    for name, outcome in result.exercises.items():
        if outcome.status == Status.FAILED and not Assessment(bundle, references[name], executor).passes(name):
            raise KitError(
                f"The course's own solution of `{name}` does not pass here, with Python {sys.version.split()[0]} and "
                f"NumPy {np.__version__}. Make it work with these and within the limits, then make the zip again."
            )


def _tell(text: str) -> None:
    sys.stdout.buffer.write(f"{printable(text)}\n".encode(errors="replace"))  # whatever the container's locale


if __name__ == "__main__":
    sys.exit(main())
