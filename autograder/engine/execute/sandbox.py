"""The parent's side: hand a request to a throw-away child, watch its limits, and read its reply."""

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autograder.engine.execute.outcome import Place, as_place
from autograder.engine.model.rules import Limits
from autograder.errors import KitError

_PACKAGE = Path(__file__).resolve().parents[2]
_START = (
    "import sys, json; sys.path[:] = json.loads(sys.argv[2]); from autograder.engine.execute.warm import main; main()"
)
_INHERITED = ("LD_LIBRARY_PATH", "SYSTEMROOT", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_TICK = 0.1
_MAX_FILES = 1000
_COLD_START_SECONDS = 10
_STARTED = b'{"started": true}'
_LOADED = b'{"at": null}\n'
_REASONS = ("time", "memory", "output", "result", "files", "crash")


class Stopped(Exception):
    """The child ended without a reply: `time`, `memory`, `output`, `result`, `files`, `exit` or `crash`."""

    def __init__(self, reason: str, place: Place | None = None, statement: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.place = reason, place
        self.statement = statement
        """The top-level statement that was running, if the function had not been called yet."""


class Sandbox:
    def __init__(
        self,
        limits: Limits,
        hidden: Sequence[Path] = (),
        *,
        fork: bool = sys.platform == "linux",
        confined: bool = True,
    ) -> None:
        """`hidden` folders stay unreadable even where they lie inside one that Python needs."""
        self._limits, self._confined = limits, confined
        self._hidden = [str(path) for path in (_PACKAGE, *hidden)]
        self._warm: subprocess.Popen[bytes] | None = None
        self._next: tuple[int, socket.socket] | None = None
        if fork:
            self._start_warm()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._warm:
            self._control.close()
            if self._next:
                self._next[1].close()
            self._warm.communicate()
            self._warm = self._next = None

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        data = (json.dumps({**request, "limits": asdict(self._limits)}) + "\n").encode()
        received, reason = self._ask_warm(data) if self._warm else self._ask_cold(data)
        lines = received.split(b"\n")
        if lines[0] != _STARTED:
            # The student's code has not run yet, so this must never turn into a grade.
            raise KitError(f"The process for students' code did not start: {received.decode(errors='replace')[-800:]}")
        statement = place = None
        with contextlib.suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError):
            for line in lines[1:-1]:
                message = _parse(line)
                if isinstance(message.get("reply"), dict) and not reason:
                    return message["reply"]  # type: ignore[no-any-return]
                if "at" in message:
                    statement = None if message["at"] is None else int(message["at"])
                if message.get("stopped") in _REASONS:
                    reason, place = message["stopped"], as_place(message["place"])
        raise Stopped(reason or self._reason_of_exit(), place, statement)

    def _reason_of_exit(self) -> str:
        if self._warm:
            self._receive_child()
        return "exit" if self._status >= 0 else "time" if -self._status == getattr(signal, "SIGXCPU", 0) else "crash"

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
        settings = {**settings, "limits": asdict(self._limits), "confined": self._confined}
        command = [sys.executable, "-S", "-c", _START, json.dumps(settings), json.dumps(paths)]
        return subprocess.Popen(
            command, cwd=scratch, env=environment, stderr=subprocess.PIPE, start_new_session=True, **streams
        )

    def _start_warm(self) -> None:
        self._scratch = tempfile.mkdtemp(prefix="attnkit-")
        self._control, theirs = socket.socketpair()
        with theirs:
            settings = {"control": theirs.fileno(), "hidden": self._hidden}
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "pass_fds": [theirs.fileno()]}
            self._warm = self._spawn(self._scratch, settings, **streams)

    def _receive_child(self) -> tuple[int, socket.socket]:
        """Wait for the next child. It comes with the exit status of the one before."""
        if self._next is None:
            try:
                message, descriptors, _, _ = socket.recv_fds(self._control, 256, 1)
            except ConnectionError:
                message = b""
            if not message:
                details = self._warm.communicate()[1].decode(errors="replace")[-800:] if self._warm else ""
                self._control.close()
                self._start_warm()
                raise KitError(f"The process for students' code ended unexpectedly. Run this again. {details}")
            self._status, pid = json.loads(message)
            self._next = pid, socket.socket(fileno=descriptors[0])
        return self._next

    def _ask_warm(self, data: bytes) -> tuple[bytes, str | None]:
        pid, channel = self._receive_child()
        try:
            with contextlib.suppress(ConnectionError):
                channel.sendall(data)
            return self._listen(pid, channel)
        finally:
            self._next = None
            channel.close()
            with contextlib.suppress(ConnectionError):
                self._control.send(b"n")

    def _listen(self, pid: int, channel: socket.socket) -> tuple[bytes, str | None]:
        """Time is the child's own CPU time plus the time it chose to sleep: a busy machine adds to neither."""
        received = bytearray()
        asleep = cpu = 0.0
        allowed, is_loaded = self._limits.seconds + 1, False
        poll = select.poll()
        poll.register(channel, select.POLLIN)
        next_look = time.monotonic() + _TICK
        while True:
            if poll.poll(_TICK * 1000):
                try:
                    chunk = channel.recv(2**18)
                except ConnectionError:
                    chunk = b""
                if not chunk:
                    return bytes(received), None
                received += chunk
                if len(received) > 2 * self._limits.output_mb * 2**20:
                    return _STARTED + b"\n", "result"
            if time.monotonic() < next_look:
                continue
            next_look = time.monotonic() + _TICK
            before, (is_waiting, cpu, resident) = cpu, _usage(pid)
            asleep += _TICK if is_waiting and cpu == before else 0
            if not is_loaded and _LOADED in received:  # the function's own time starts now
                allowed, is_loaded = allowed + cpu + asleep, True
            if cpu + asleep > allowed:
                return bytes(received), "time"
            if resident > (self._limits.memory_mb + 256) * 2**20:  # shared mappings escape the child's own limit
                return bytes(received), "memory"
            if _is_overfull(self._scratch, self._limits.files_mb * 2**20):
                return bytes(received), "files"

    def _ask_cold(self, data: bytes) -> tuple[bytes, str | None]:
        """Without fork, each request pays for a new interpreter."""
        scratch = tempfile.mkdtemp(prefix="attnkit-")
        seconds = 2 * self._limits.seconds + _COLD_START_SECONDS
        child = self._spawn(
            scratch, {"hidden": self._hidden, "lifetime": seconds + 5}, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        reason = None
        try:
            try:
                received, errors = child.communicate(data, timeout=seconds)
            except subprocess.TimeoutExpired:
                reason = "time"
                _kill_group(child)
                received, errors = child.communicate()
        finally:
            _kill_group(child)
            shutil.rmtree(scratch, ignore_errors=True)
        self._status = child.returncode
        return received.replace(b"\r\n", b"\n") or errors, reason


def _parse(line: bytes) -> Any:
    message = json.loads(line)
    if b"\\ud" in line or not line.isascii():  # a lone surrogate could not be written to any file
        return json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    return message


def _kill_group(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)


def _usage(pid: int) -> tuple[bool, float, int]:
    """Whether a process is asleep, its CPU seconds and its resident bytes."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return True, 0.0, 0
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return fields[0] not in (b"R", b"D"), seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE")


def _is_overfull(folder: str, max_bytes: int) -> bool:
    folders, count, size = [folder], 0, 0
    for current in folders:
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if count > _MAX_FILES or size > max_bytes:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return True  # a folder made unreadable could hold anything
    return False
