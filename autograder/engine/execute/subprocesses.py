"""Run each task in a new interpreter. For macOS and Windows, which cannot fork safely."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from autograder.engine.execute.processes import ProcessExecutor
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

    def _exchange(self, request: bytes) -> tuple[bytes, Limit | None]:
        self.prepare()
        child, _ = interpreter = self._spares.pop(0)
        reason = None
        try:
            try:
                received, errors = child.communicate(_WAKE_UP + request, timeout=self._seconds)
            except subprocess.TimeoutExpired:
                reason = Limit.TIME
                _kill_group(child)
                received, errors = child.communicate()
        finally:
            _discard(interpreter)
        self._status = child.returncode
        self.prepare()
        return received.replace(b"\r\n", b"\n") or errors, reason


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
