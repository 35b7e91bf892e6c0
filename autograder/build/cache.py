"""Compiled exercises, cached by what they are made from. PyTorch runs only when one is missing, in its own process."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from autograder.course.folder import PACKAGE, Course
from autograder.engine.assess import Exam
from autograder.engine.model.exercise import CompiledExercise
from autograder.errors import KitError
from autograder.pool import all_cores

_COMPILER = (
    "exercise.py",
    "build/cases.py",
    "build/catalogue.py",
    "build/compiler.py",
    "engine/model/values.py",
    "engine/model/exercise.py",
    "engine/judge.py",
    "engine/diagnose/behaviour.py",
)
_KEPT_IN_CACHE = 100
_MAX_COMPILERS = 4  # each imports PyTorch


def digest(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hasher.hexdigest()[:24]


@cache
def _public_cache() -> Path:
    """Practice cases hold no secret and are the same in every course, so courses share them."""
    folder = platformdirs.user_cache_path("attention-kit")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else Path(tempfile.mkdtemp(prefix="attnkit-cache-"))


def pack_path(course: Course, name: str, *, hidden: bool) -> Path:
    lessons = [*course.prerequisites(name), course.lessons[name]]
    files = [PACKAGE / file for file in _COMPILER] + sorted(course.solutions.glob("*.py"))
    files += [path for lesson in lessons for path in sorted(lesson.folder.glob("exercises/*.py"))]
    code = [item.source for lesson in lessons for _, item in lesson.program.slice(lesson.answers).statements]
    key = digest(*(file.read_bytes() for file in files), *code, course.settings.tolerance.model_dump_json())
    if hidden:
        return course.private / "cases" / f"{name}-{digest(key, course.seed)}.json"
    return _public_cache() / f"{digest(key, name)}.json"


def compile_missing(course: Course, names: Iterable[str], *, hidden: bool) -> None:
    wanted = [(name, kind, pack_path(course, name, hidden=kind)) for name in names for kind in {False, hidden}]
    jobs = [(name, kind, str(path)) for name, kind, path in wanted if not path.exists()]
    if not jobs:
        return
    slow = sum(not kind for _, kind, _ in jobs)  # practice packs, which try every mistake
    workers = max(1, min(all_cores(), slow, _MAX_COMPILERS))
    jobs.sort(key=lambda job: job[1])
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(lambda first: _compile(course, jobs[first::workers]), range(workers)))
    with contextlib.suppress(OSError):
        for path in sorted(_public_cache().glob("*.json"), key=lambda path: -path.stat().st_mtime)[_KEPT_IN_CACHE:]:
            if path not in [wanted_path for _, _, wanted_path in wanted]:
                path.unlink()


def _compile(course: Course, jobs: list[tuple[str, bool, str]]) -> None:
    command = [sys.executable, "-B", "-P", "-m", "autograder.build.compiler", str(course.root)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}
    done = subprocess.run(command, input=json.dumps(jobs), capture_output=True, encoding="utf-8", env=environment)
    if done.returncode:
        raise KitError(done.stderr.strip()[-2000:] or f"Compiling the exercises was killed (status {done.returncode}).")


def load_plain(course: Course, name: str, *, hidden: bool) -> dict[str, Any]:
    """`exercises` by name, and for `attnkit verify` the mistakes' `forms` and the `problems` found in compiling."""
    path = pack_path(course, name, hidden=hidden)
    if not path.exists():
        compile_missing(course, [name], hidden=hidden)
    plain: dict[str, Any] = json.loads(path.read_bytes())
    return plain


def load_packs(course: Course, name: str, *, hidden: bool) -> dict[str, CompiledExercise]:
    plain = load_plain(course, name, hidden=hidden)["exercises"]
    return {exercise: CompiledExercise.from_plain(pack) for exercise, pack in plain.items()}


def load_exam(course: Course, name: str, *, hidden: bool, language: str | None = None) -> Exam:
    rules, lesson, earlier = course.rules(name, language), course.lessons[name], course.prerequisites(name)
    hidden_packs = load_packs(course, name, hidden=True) if hidden else None
    return Exam(
        rules,
        earlier=[exercise for other in earlier for exercise in other.answers],
        exercises=list(lesson.answers),
        practice=load_packs(course, name, hidden=False),
        hidden=hidden_packs,
        stand_ins={exercise: other.program for other in [*earlier, lesson] for exercise in other.answers},
    )
