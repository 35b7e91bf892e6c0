"""The parent's side of the executors that use a process: start it, send it a task, and read its reply."""

import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autograder.engine.execute.outcome import as_place
from autograder.engine.execute.protocol import MALFORMED, Executor, Limit, Stopped, Task
from autograder.engine.model.rules import Limits
from autograder.errors import KitError
from autograder.log import log_fault

STARTED = b'{"started": true}'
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

    @abstractmethod
    def _exchange(self, request: bytes) -> tuple[bytes, Limit | None]:
        """What the child sent, and the limit that it was ended for."""

    @abstractmethod
    def _exit_status(self) -> int:
        """Of the last child."""

    def reply_to(self, task: Task[Any]) -> dict[str, Any]:
        received, reason = self._exchange(pickle.dumps((self._limits, task)))
        lines = received.split(b"\n")
        if lines[0] != STARTED:
            # The student's code has not run yet, so this must never turn into a grade.
            raise KitError(f"The process for students' code did not start: {received.decode(errors='replace')[-800:]}")
        statement = place = None
        with contextlib.suppress(*MALFORMED):  # the student's code can write to this channel
            for line in lines[1:-1]:
                message = _parse(line)
                if isinstance(message.get("reply"), dict) and not reason:
                    return message["reply"]  # type: ignore[no-any-return]
                if "at" in message:
                    statement = None if message["at"] is None else int(message["at"])
                if "traceback" in message:
                    log_fault(f"{type(task).__name__} failed beside a student's code", message["traceback"][-5000:])
                if "stopped" in message:
                    reason, place = Limit(message["stopped"]), as_place(message["place"])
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


def _parse(line: bytes) -> Any:
    message = json.loads(line)
    if b"\\ud" in line or not line.isascii():  # a lone surrogate could not be written to any file
        return json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    return message
