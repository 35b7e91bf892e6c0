"""Run compilers, each a process with PyTorch, until a list of jobs is done."""

import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from autograder.errors import KitError
from autograder.pool import all_cores

COMPILER = "autograder.build.compiler"
# PyTorch makes many objects and no garbage as it loads, so collecting and tidying up would only take time.
_START = f"import gc, os; gc.disable(); import {COMPILER} as it; gc.freeze(); gc.enable(); it.main(); os._exit(0)"
_MAX_COMPILERS = 4
_HIDDEN_JOBS_WORTH_AN_IMPORT = 6

Job = tuple[str, str | None, str]
"""An assignment, the seed of its hidden cases or None for its practice cases, and the file to write."""


def compile_jobs(root: Path, jobs: Sequence[Job]) -> None:
    if not jobs:
        return
    practice = sum(seed is None for _, seed, _ in jobs)  # slow, as every mistake is tried on them
    count = min(all_cores(), _MAX_COMPILERS, max(1, practice, len(jobs) // _HIDDEN_JOBS_WORTH_AN_IMPORT))
    waiting = deque(sorted(jobs, key=lambda job: (job[1] is None, job[0])))  # later lessons take longer
    with (
        tqdm(desc="Computing expected values", total=len(jobs), disable=None, leave=False) as bar,
        ThreadPoolExecutor(count) as threads,
    ):
        try:
            list(threads.map(lambda _: _feed_a_compiler(root, waiting, bar.update), range(count)))
        finally:
            waiting.clear()


def _feed_a_compiler(root: Path, waiting: deque[Job], on_done: Callable[[], object]) -> None:
    command = [sys.executable, "-B", "-P", "-c", _START, str(root)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}
    with tempfile.TemporaryFile() as errors:
        compiler = subprocess.Popen(
            command, stderr=errors, env=environment, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert compiler.stdin and compiler.stdout
        with compiler, suppress(IndexError, BrokenPipeError):  # no job is left; the compiler has ended
            while compiler.stdin.write(json.dumps(waiting.pop()).encode() + b"\n") and compiler.stdout.readline():
                on_done()
        if compiler.returncode:
            errors.seek(0)
            message = errors.read().decode(errors="replace").strip()[-2000:]
            raise KitError(message or f"Compiling the exercises was killed (status {compiler.returncode}).")
