"""Worker processes that start light and never outlive the run."""

import multiprocessing
import os
import signal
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
    # Spawned, not forked: a worker needs neither nbgrader's memory nor its database connections.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _prepare_worker, (prepare, arguments))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker(prepare: Callable[..., None] | None, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if prepare:
        prepare(*arguments)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
