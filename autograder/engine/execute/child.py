"""The throw-away process that performs tasks beside one student's code, and exits."""

import gc
import json
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from autograder.engine.execute.loader import place_of
from autograder.engine.execute.protocol import Limit, Task
from autograder.engine.execute.surroundings import surroundings
from autograder.engine.model.rules import Limits
from autograder.engine.model.values import TooLarge


class _Host:
    """Sends lines of JSON to the parent."""

    def __init__(self, descriptor: int, limits: Limits) -> None:
        self.descriptor, self.limits = descriptor, limits
        self.watchdog: Callable[[], bool] | None = None if hasattr(signal, "setitimer") else self._watch  # Windows

    def _watch(self) -> bool:
        return time.process_time() < self._deadline or self.stop(Limit.TIME)

    def send(self, message: dict[str, Any]) -> None:
        data = memoryview((json.dumps(message) + "\n").encode())
        while data:
            data = data[os.write(self.descriptor, data) :]

    def finish(self, message: dict[str, Any]) -> NoReturn:
        try:
            self.send(message)
            os.close(self.descriptor)
        finally:
            os._exit(0)

    def stop(self, reason: Limit) -> NoReturn:
        """Exits instead of raising, which a bare `except` would swallow."""
        self.finish({"stopped": reason, "place": place_of(sys._getframe())})

    def allow(self, seconds: float) -> None:
        self._deadline = time.process_time() + seconds
        if not self.watchdog:
            signal.signal(signal.SIGPROF, lambda *_: self.stop(Limit.TIME))
            signal.setitimer(signal.ITIMER_PROF, seconds)

    def announce(self, statement: int | None) -> None:
        self.send({"at": statement})
        if statement is None:  # what slow scratch lines took is not the function's time
            self.allow(self.limits.seconds)


def serve(incoming: int, outgoing: int) -> NoReturn:
    with open(incoming, "rb", closefd=False) as stream:
        while stream.peek(1):
            limits, task, stays = pickle.load(stream)  # from the parent; nothing that goes the other way is unpickled
            _perform(task, _Host(outgoing, limits), stays)
            gc.collect()  # or else its namespace would count against the next task's memory
    os._exit(0)


def _perform(task: Task[Any], host: _Host, stays: bool) -> None:
    """Only a process that `stays` and has replied comes back from here."""
    host.send({"started": True})
    host.allow(host.limits.seconds)
    with surroundings(host.limits, host.stop):
        try:
            (host.send if stays else host.finish)({"reply": task.perform(host)})
        except TooLarge:
            host.stop(Limit.RESULT)
        except MemoryError:
            os.write(host.descriptor, b'{"stopped": "memory", "place": null}\n')  # there may be no room to build one
            os._exit(0)
        except BaseException:
            host.finish({"stopped": Limit.CRASH, "place": None, "traceback": traceback.format_exc()})
