"""The parent's side of the executors that use a process: start it, send it tasks, and read its replies."""

import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autograder.engine.execute.outcome import as_place
from autograder.engine.execute.protocol import MALFORMED, Executor, Limit, Stopped, Task
from autograder.engine.model.rules import Limits
from autograder.errors import KitError
from autograder.log import log_fault

STARTED = b'{"started": true}\n'
_REPLY = b'\n{"reply": '
_SHARED_SECONDS = 0.5  # what earlier tasks took must fit in the slack that every limit on a whole process has
_PACKAGE = Path(__file__).resolve().parents[2]
# A confined process cannot read the kit, so it first imports `assess`, and with that every kind of task.
_START = """import sys, json
sys.path[:] = json.loads(sys.argv[2])
import autograder.engine.assess, autograder.engine.execute.test_cell, autograder.engine.execute.warm
autograder.engine.execute.warm.main()"""
_INHERITED = ("LD_LIBRARY_PATH", "SYSTEMROOT", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class ProcessExecutor(Executor):
    def __init__(self, limits: Limits, hidden: Sequence[Path] = (), *, confined: bool = True) -> None:
        """`hidden` folders stay unreadable even where they lie inside one that Python needs."""
        self._limits, self._confined = limits, confined
        self._hidden = [str(path) for path in (_PACKAGE, *hidden)]
        self._is_sharing = False
        self._in_use_since: float | None = None

    @abstractmethod
    def _exchange(self, request: bytes, stays: bool) -> tuple[bytes, Limit | None]:
        """What the child sent, and the limit that it broke. One that `stays` is heard only until it `has_replied`."""

    @abstractmethod
    def _end_child(self) -> None:
        """The next exchange is with a new one."""

    @abstractmethod
    def _exit_status(self) -> int:
        """Of the child that was ended last."""

    @contextlib.contextmanager
    def sharing(self) -> Iterator[None]:
        self._dismiss()
        self._is_sharing = True
        try:
            yield
        finally:
            self._is_sharing = False
            self._dismiss()

    def _dismiss(self) -> None:
        if self._in_use_since is not None:
            self._in_use_since = None
            self._end_child()

    def _hear(self, task: Task[Any]) -> tuple[bytes, Limit | None]:
        stays, now = self._is_sharing and task.code.is_self_contained, time.monotonic()
        is_reused = stays and self._in_use_since is not None and now - self._in_use_since < _SHARED_SECONDS
        if not is_reused:
            self._dismiss()
            self._in_use_since = now
        try:
            received, reason = self._exchange(pickle.dumps((self._limits, task, stays)), stays)
        except BaseException:
            self._dismiss()
            raise
        has_started = received.startswith(STARTED)
        if reason or not (stays and has_started and has_replied(received)):
            self._dismiss()
        if is_reused and not has_started:  # an earlier task spoilt the process after all
            return self._hear(task)
        return received, reason

    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        received, reason = self._hear(task)
        if not received.startswith(STARTED):
            # The student's code has not run yet, so this must never turn into a grade.
            raise KitError(f"The process for students' code did not start: {received.decode(errors='replace')[-800:]}")
        statement = place = None
        with contextlib.suppress(*MALFORMED):  # the student's code can write to this channel
            for line in received.split(b"\n")[1:-1]:
                message = _parse(line)
                if isinstance(message.get("reply"), dict) and not reason:
                    return message["reply"]  # type: ignore[no-any-return]
                if "at" in message:
                    statement = None if message["at"] is None else int(message["at"])
                if "traceback" in message:
                    log_fault(f"{type(task).__name__} failed beside a student's code", message["traceback"][-5000:])
                if "stopped" in message:
                    reason, place = Limit(message["stopped"]), as_place(message["place"])
        self._dismiss()
        raise Stopped(reason or self._reason_of_exit(), place, statement)

    def _reason_of_exit(self) -> Limit:
        if (status := self._exit_status()) >= 0:
            return Limit.EXIT
        return Limit.TIME if -status == getattr(signal, "SIGXCPU", 0) else Limit.CRASH

    def _spawn(self, scratch: str, settings: dict[str, Any], **streams: Any) -> "subprocess.Popen[bytes]":
        names = _INHERITED + (("PATH",) if sys.platform == "win32" else ())
        environment = {name: os.environ[name] for name in names if name in os.environ}
        environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP", "MPLCONFIGDIR"), scratch)
        environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHONUTF8"), "1")
        environment |= {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"}
        here = Path.cwd()  # a student's own `random.py` beside the notebook must not shadow the real one
        paths = [str(Path(entry).resolve()) for entry in sys.path if entry and Path(entry).resolve() != here]
        home = str(_PACKAGE.parent)
        paths = paths if home in paths else [home, *paths]
        settings = {**settings, "hidden": self._hidden, "limits": asdict(self._limits), "confined": self._confined}
        command = [sys.executable, "-S", "-c", _START, json.dumps(settings), json.dumps(paths)]
        return subprocess.Popen(
            command, cwd=scratch, env=environment, stderr=subprocess.PIPE, start_new_session=True, **streams
        )


def has_replied(received: bytes | bytearray) -> bool:
    return received.endswith(b"\n") and _REPLY in received


def _parse(line: bytes) -> Any:
    message = json.loads(line)
    if b"\\ud" in line or not line.isascii():  # a lone surrogate could not be written to any file
        return json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    return message
