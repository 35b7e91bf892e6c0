"""Run each task in a new interpreter. For macOS and Windows, which cannot fork safely."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile

from autograder.engine.execute.processes import ProcessExecutor
from autograder.engine.execute.protocol import Limit

_COLD_START_SECONDS = 10


class SubprocessExecutor(ProcessExecutor):
    _status = 0

    def _exit_status(self) -> int:
        return self._status

    def _exchange(self, request: bytes) -> tuple[bytes, Limit | None]:
        scratch = tempfile.mkdtemp(prefix="attnkit-")
        seconds = 2 * self._limits.seconds + _COLD_START_SECONDS
        child = self._spawn(scratch, {"lifetime": seconds + 5}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        reason = None
        try:
            try:
                received, errors = child.communicate(request, timeout=seconds)
            except subprocess.TimeoutExpired:
                reason = Limit.TIME
                _kill_group(child)
                received, errors = child.communicate()
        finally:
            _kill_group(child)
            shutil.rmtree(scratch, ignore_errors=True)
        self._status = child.returncode
        return received.replace(b"\r\n", b"\n") or errors, reason


def _kill_group(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
