"""Run code in this very process, for practice where there are no others, as in a browser. It confines nothing."""

import contextlib
import itertools
import json
import math
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from autograder.engine.execute.loader import cell_of, place_of
from autograder.engine.execute.own_modules import forget_modules, modules_set_aside
from autograder.engine.execute.protocol import Executor, Limit, Stopped, Task
from autograder.engine.execute.surroundings import surroundings
from autograder.engine.model.rules import Limits
from autograder.engine.model.values import TooLarge

_NESTED_CALLS = 250  # Python's usual 1000 can overflow JavaScript's stack, which ends the kernel
_SLOWNESS = 3  # of Python in a browser on a cheap laptop, against the machine that grades
_SECONDS_BETWEEN_MEASURES = 0.01


class _Stop(KeyboardInterrupt):
    """Code that catches it meets it again at its next loop, call or print."""


@cache
def _c_library() -> Any:
    import ctypes

    return ctypes.CDLL(None)


def _heap_bytes() -> int:
    """The most that Python has held at once in a browser, which ends the whole tab if that grows too far."""
    return int(_c_library().sbrk(0)) % 2**32 if sys.platform == "emscripten" else 0


def _outermost_call() -> FrameType | None:
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe()) if cell_of(frame) is not None]
    return frames[-1] if frames else None


class _Host:
    """One call gets the usual time, so that an endless loop ends soon. Calls that do return get more in all."""

    def __init__(self, limits: Limits, max_heap_bytes: int) -> None:
        self.limits = limits
        self._max_heap_bytes, self._measured = max_heap_bytes, -math.inf
        self.watchdog: Callable[[], bool] | None = self._check
        self.stopped: Stopped | None = None
        self.statement: int | None = None
        self._call: FrameType | None = None
        self.allow(limits.seconds)

    def allow(self, seconds: float) -> None:
        now = time.process_time()
        self._allowed, self._deadline, self._last_deadline = seconds, now + seconds, now + _SLOWNESS * seconds

    def announce(self, statement: int | None) -> None:
        self._check()
        self.statement = statement
        if statement is None:
            self.allow(self.limits.seconds)

    def stop(self, reason: Limit) -> NoReturn:
        self.stopped = self.stopped or Stopped(reason, place_of(sys._getframe()), self.statement)
        raise _Stop

    def sleep(self, seconds: float) -> None:
        self._deadline -= seconds
        self._last_deadline -= _SLOWNESS * seconds
        self._check()

    def _check(self) -> bool:
        now = time.process_time()
        if self.stopped or now > min(self._deadline, self._last_deadline):
            self.stop(Limit.TIME)
        if now > self._measured + _SECONDS_BETWEEN_MEASURES:
            self._measured = now
            if (call := _outermost_call()) is not self._call:
                self._call, self._deadline = call, now + self._allowed
            if _heap_bytes() > self._max_heap_bytes:
                self.stop(Limit.MEMORY)
        return True


def _allow_nested_calls(count: int) -> None:
    """From here. Python refuses a limit below its own count of the depth, which in Pyodide is not that of frames."""
    for depth in itertools.count(1, 10):
        try:
            sys.setrecursionlimit(depth)
        except RecursionError:
            continue
        sys.setrecursionlimit(depth + count)
        return


@contextlib.contextmanager
def _as_in_a_new_process(host: _Host) -> Iterator[None]:
    """The code finds none of the kernel's files and own modules, and its settings end with it."""
    folder, environment, depth = Path.cwd(), dict(os.environ), sys.getrecursionlimit()
    sleep, set_depth = time.sleep, sys.setrecursionlimit
    with tempfile.TemporaryDirectory(prefix="attnkit-") as scratch, modules_set_aside(folder), np.printoptions():
        known = set(sys.modules)
        os.chdir(scratch)
        _allow_nested_calls(_NESTED_CALLS)
        time.sleep, sys.setrecursionlimit = host.sleep, lambda limit: None  # type: ignore[assignment]
        try:
            yield
        finally:
            time.sleep, sys.setrecursionlimit = sleep, set_depth
            set_depth(depth)
            os.chdir(folder)
            if os.environ != environment:
                os.environ.clear()
                os.environ.update(environment)
            forget_modules(Path(scratch).resolve(), known)


class InProcessExecutor(Executor):
    is_for_grading = False

    def __init__(self, limits: Limits) -> None:
        self._limits, self._first_heap_bytes = limits, _heap_bytes()

    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        # The heap never shrinks. Once a runaway or a training run has stretched it, most of it is free for use.
        allowed = self._limits.memory_mb * 2**20
        host = _Host(self._limits, max(self._first_heap_bytes + allowed, _heap_bytes() + allowed // 16))
        with _as_in_a_new_process(host), surroundings(self._limits, host.stop):
            try:
                reply: dict[str, Any] = json.loads(json.dumps(task.perform(host)))
            except TooLarge:
                raise Stopped(Limit.RESULT) from None
            except MemoryError:
                raise Stopped(Limit.MEMORY, statement=host.statement) from None
            except _Stop:
                reply = {}
        if host.stopped:
            raise host.stopped
        return reply
