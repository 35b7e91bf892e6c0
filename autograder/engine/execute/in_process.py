"""Run code in this very process, for practice where there are no others, as in a browser. It confines nothing."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from autograder.engine.execute.loader import place_of
from autograder.engine.execute.own_modules import forget_modules
from autograder.engine.execute.protocol import Executor, Limit, Stopped, Task
from autograder.engine.execute.surroundings import surroundings
from autograder.engine.model.rules import Limits
from autograder.engine.model.values import TooLarge


class _Stop(KeyboardInterrupt):
    """Code that catches it meets it again at its next loop, call or print."""


class _Host:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.watchdog: Callable[[], bool] | None = self._check
        self.stopped: Stopped | None = None
        self.statement: int | None = None
        self.allow(limits.seconds)

    def allow(self, seconds: float) -> None:
        self._deadline = time.process_time() + seconds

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
        self._check()

    def _check(self) -> bool:
        if self.stopped or time.process_time() > self._deadline:
            self.stop(Limit.TIME)
        return True


class InProcessExecutor(Executor):
    is_for_grading = False

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        host, folder, sleep, known = _Host(self._limits), Path.cwd(), time.sleep, set(sys.modules)
        with tempfile.TemporaryDirectory(prefix="attnkit-") as scratch, surroundings(self._limits, host.stop):
            os.chdir(scratch)
            time.sleep = host.sleep  # type: ignore[assignment]
            try:
                reply: dict[str, Any] = json.loads(json.dumps(task.perform(host)))
            except TooLarge:
                raise Stopped(Limit.RESULT) from None
            except MemoryError:
                raise Stopped(Limit.MEMORY, statement=host.statement) from None
            except _Stop:
                reply = {}
            finally:
                time.sleep = sleep
                os.chdir(folder)
                forget_modules(Path(scratch).resolve(), known)
        if host.stopped:
            raise host.stopped
        return reply
