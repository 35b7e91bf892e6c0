"""Run tasks in children forked from a warm process, and watch their limits. For Linux."""

import contextlib
import json
import os
import select
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from autograder.engine.execute.processes import STARTED, ProcessExecutor, has_replied
from autograder.engine.execute.protocol import Limit
from autograder.engine.model.rules import Limits
from autograder.errors import KitError

_TICK = 0.1
_MAX_FILES = 1000
_LOADED = b'{"at": null}\n'


class ForkExecutor(ProcessExecutor):
    def __init__(
        self, limits: Limits, hidden: Sequence[Path] = (), *, confined: bool = True, user: int | None = None
    ) -> None:
        """Root may give the number of a `user`, which is also that of its group, for the children to run as."""
        super().__init__(limits, hidden, confined=confined)
        self._user = user
        self._warm: subprocess.Popen[bytes] | None = None
        self._child: tuple[int, socket.socket] | None = None
        self._status = 0

    def prepare(self) -> None:
        if self._warm is None:
            self._start_warm()

    def close(self) -> None:
        if self._warm:
            self._control.close()
            if self._child:
                self._child[1].close()
            self._warm.communicate()
            self._warm = self._child = None

    def _exit_status(self) -> int:
        self._receive_child()
        return self._status

    def _start_warm(self) -> None:
        self._scratch = tempfile.mkdtemp(prefix="attnkit-")
        self._control, theirs = socket.socketpair()
        with theirs:
            settings = {"control": theirs.fileno(), "user": self._user}
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "pass_fds": [theirs.fileno()]}
            self._warm = self._spawn(self._scratch, settings, **streams)

    def _receive_child(self) -> tuple[int, socket.socket]:
        """Wait for one if there is none. It comes with the exit status of the one before."""
        self.prepare()
        if self._child is None:
            try:
                message, descriptors, _, _ = socket.recv_fds(self._control, 256, 1)
            except ConnectionError:
                message = b""
            if not message:
                details = self._warm.communicate()[1].decode(errors="replace")[-800:] if self._warm else ""
                self._control.close()
                self._warm = None
                raise KitError(f"The process for students' code ended unexpectedly. Run this again. {details}")
            self._status, pid = json.loads(message)
            self._child = pid, socket.socket(fileno=descriptors[0])
        return self._child

    def _end_child(self) -> None:
        if self._child:
            self._child[1].close()
            self._child = None
            with contextlib.suppress(ConnectionError):
                self._control.send(b"n")

    def _exchange(self, request: bytes, stays: bool) -> tuple[bytes, Limit | None]:
        """Time is the child's own CPU time plus the time it chose to sleep: a busy machine adds to neither."""
        pid, channel = self._receive_child()
        unsent, received = memoryview(request), bytearray()
        asleep = cpu = 0.0
        allowed, is_loaded = self._limits.seconds + 1, False
        poll = select.poll()
        next_look = time.monotonic() + _TICK
        while True:
            unsent = _send_some(channel, unsent) if unsent else unsent
            poll.register(channel, select.POLLIN | (select.POLLOUT if unsent else 0))
            if any(events & ~select.POLLOUT for _, events in poll.poll(_TICK * 1000)):
                chunk = _receive_some(channel)
                received += chunk
                if len(received) > 2 * self._limits.output_mb * 2**20:
                    return STARTED, Limit.RESULT
                if not chunk or (stays and has_replied(received)):
                    return bytes(received), None
            if time.monotonic() < next_look:
                continue
            next_look = time.monotonic() + _TICK
            before, (is_waiting, cpu, resident) = cpu, _usage(pid)
            asleep += _TICK if is_waiting and cpu == before else 0
            if not is_loaded and _LOADED in received:  # the function's own time starts now
                allowed, is_loaded = allowed + cpu + asleep, True
            if cpu + asleep > allowed:
                return bytes(received), Limit.TIME
            if resident > (self._limits.memory_mb + 256) * 2**20:  # shared mappings escape the child's own limit
                return bytes(received), Limit.MEMORY
            if _is_overfull(self._scratch, self._limits.files_mb * 2**20):
                return bytes(received), Limit.FILES


def _send_some(channel: socket.socket, unsent: memoryview) -> memoryview:
    """What is left. It never waits, as a child that has run a student's code may never read again."""
    try:
        return unsent[channel.send(unsent, socket.MSG_DONTWAIT) :]
    except BlockingIOError:
        return unsent
    except ConnectionError:
        return unsent[:0]


def _receive_some(channel: socket.socket) -> bytes:
    try:
        return channel.recv(2**18)
    except ConnectionError:
        return b""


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
