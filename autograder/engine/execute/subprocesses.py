"""Run tasks in new interpreters. For macOS and Windows, which cannot fork safely."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from autograder.engine.execute.processes import ProcessExecutor, has_replied
from autograder.engine.execute.protocol import Limit
from autograder.engine.model.rules import Limits

_COLD_START_SECONDS = 10
_SPARES = 2
_WAKE_UP = b"\n"

_Interpreter = tuple["subprocess.Popen[bytes]", str]
"""With its scratch folder."""


class SubprocessExecutor(ProcessExecutor):
    """Importing NumPy takes far longer than a task, so the next interpreters start ahead of time."""

    def __init__(self, limits: Limits, hidden: Sequence[Path] = (), *, confined: bool = True) -> None:
        super().__init__(limits, hidden, confined=confined)
        self._seconds = 2 * limits.seconds + _COLD_START_SECONDS
        self._spares: list[_Interpreter] = []
        self._in_use: _Interpreter | None = None
        self._status = 0

    def prepare(self) -> None:
        for spare in [spare for spare in self._spares if spare[0].poll() is not None]:
            self._spares.remove(spare)
            _discard(spare)
        while len(self._spares) < _SPARES:
            scratch, settings = tempfile.mkdtemp(prefix="attnkit-"), {"lifetime": self._seconds + 5}
            self._spares.append(
                (self._spawn(scratch, settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE), scratch)
            )

    def close(self) -> None:
        while self._spares:
            _discard(self._spares.pop())

    def _exit_status(self) -> int:
        return self._status

    def _end_child(self) -> None:
        if interpreter := self._in_use:
            self._in_use = None
            _discard(interpreter)
            self._status = interpreter[0].returncode
            self.prepare()

    def _exchange(self, request: bytes, stays: bool) -> tuple[bytes, Limit | None]:
        if self._in_use is None:
            self.prepare()
            self._in_use, request = self._spares.pop(0), _WAKE_UP + request
        child, is_late = self._in_use[0], threading.Event()

        def end_it() -> None:
            is_late.set()
            _kill_group(child)

        timer = threading.Timer(self._seconds, end_it)
        timer.start()
        try:
            return _converse(child, request, stays), Limit.TIME if is_late.is_set() else None
        finally:
            timer.cancel()


def _converse(child: "subprocess.Popen[bytes]", request: bytes, stays: bool) -> bytes:
    assert child.stdin and child.stdout and child.stderr
    with contextlib.suppress(OSError):  # it has ended, and what it sent says why
        child.stdin.write(request)
        child.stdin.flush()
    received = bytearray()
    for line in child.stdout:
        received += line.replace(b"\r\n", b"\n")
        if stays and has_replied(received):
            return bytes(received)
    child.wait()
    return bytes(received) or child.stderr.read()


def _discard(interpreter: _Interpreter) -> None:
    child, scratch = interpreter
    with contextlib.suppress(OSError), child:  # closes its pipes, and waits for its end
        _kill_group(child)
    shutil.rmtree(scratch, ignore_errors=True)


def _kill_group(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
