"""Worker processes that start light and never outlive the run."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def worker_pool(
    jobs: int, prepare: Callable[..., None] | None = None, *arguments: object
) -> Iterator[ProcessPoolExecutor]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A fork saves the imports, but must not inherit threads, or nbgrader's memory and database connections.
    may_fork = sys.platform == "linux" and threading.active_count() == 1 and "nbgrader" not in sys.modules
    context = multiprocessing.get_context("fork" if may_fork else "spawn")
    pool = ProcessPoolExecutor(jobs, context, _prepare_worker, (prepare, arguments))
    try:
        for _ in range(jobs):  # a worker starts only when there is a job for it
            pool.submit(int)
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker(prepare: Callable[..., None] | None, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if prepare:
        prepare(*arguments)
    gc.freeze()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
