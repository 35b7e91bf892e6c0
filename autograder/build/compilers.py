"""Run compilers, each a process with PyTorch, until a list of jobs is done."""

import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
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
_Queue = deque[tuple[Job, Future[None]]]


@contextmanager
def in_the_background(root: Path, jobs: Sequence[Job]) -> Iterator[Callable[[str], None]]:
    """Gives a function that waits for an assignment's jobs, and for all practice cases, which it may build on."""
    practice = [job for job in reversed(jobs) if job[1] is None]  # later lessons take longest
    futures = {job: Future[None]() for job in [*practice, *jobs]}
    for_hidden = min(all_cores() - 1, len(jobs) // _HIDDEN_JOBS_WORTH_AN_IMPORT)  # the caller keeps a core
    count = min(all_cores(), _MAX_COMPILERS, max(1, len(practice), for_hidden))

    def wait_for(name: str) -> None:
        for (other, seed, _), future in futures.items():
            if other == name or seed is None:
                future.result()

    queue = deque(futures.items())
    bar = tqdm(desc="Computing expected values", total=len(jobs), disable=None if jobs else True, leave=False)
    with bar, ThreadPoolExecutor(count) as threads:
        for future in futures.values():
            future.add_done_callback(lambda _: bar.update())
        for _ in range(count):
            threads.submit(_work_off, root, queue)
        try:
            yield wait_for
        finally:
            queue.clear()


def _work_off(root: Path, queue: _Queue) -> None:
    """A failure is handed to whoever waits for that job, and a new compiler takes the next."""
    with suppress(IndexError):  # the queue is empty
        while True:
            job, future = queue.popleft()
            try:
                with _compiler(root) as compile_job:
                    while compile_job(job):
                        future.set_result(None)
                        job, future = queue.popleft()
            except BaseException as error:
                if future.done():
                    raise
                future.set_exception(error)


@contextmanager
def _compiler(root: Path) -> Iterator[Callable[[Job], bool]]:
    """Gives a function that says whether a job was done. Leaving the block after one that was not raises the reason."""
    command = [sys.executable, "-B", "-P", "-c", _START, str(root)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}

    def compile_job(job: Job) -> bool:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps(job).encode() + b"\n")
        return bool(process.stdout.readline())

    with tempfile.TemporaryFile() as errors:
        pipe = subprocess.PIPE
        with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=errors, env=environment) as process:
            yield compile_job
        errors.seek(0)
        message = errors.read().decode(errors="replace").strip()[-2000:]
        raise KitError(message or f"Compiling the exercises was killed (status {process.returncode}).")
