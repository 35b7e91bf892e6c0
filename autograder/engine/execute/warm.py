"""The warm process: NumPy is imported once, and a child is forked whenever one has ended.

Requests go straight from the parent to the child, so this process never holds a seed, a case or a student's code.
"""

import contextlib
import gc
import importlib
import json
import math
import os
import re
import shutil
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

from autograder.engine.execute import confine
from autograder.engine.execute.child import serve

_COMMON_IMPORTS = (
    "math",
    "typing",
    "numpy.typing",
    "numpy.linalg",
    "numpy.random",
    "copy",
    "runpy",
    "pkgutil",
    "functools",
    "time",
)


def main() -> None:
    settings = json.loads(sys.argv[1])
    for name in _COMMON_IMPORTS:
        importlib.import_module(name)
    limits = settings["limits"]
    with contextlib.suppress(OSError, IndexError):
        used_kb = re.findall(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())
        limits["data_bytes"] = int(used_kb[0]) * 1024 + limits["memory_mb"] * 2**20
    hidden = [Path(path).resolve() for path in settings["hidden"]]
    confinement = confine.Confinement(Path.cwd(), hidden) if sys.platform == "linux" and settings["confined"] else None
    gc.freeze()  # the collector would walk all of it after each task, and a forked child would copy every page
    if "control" in settings:
        _fork_on_demand(socket.socket(fileno=settings["control"]), confinement, limits, settings["user"])
    else:
        incoming, outgoing = os.dup(0), os.dup(1)
        if not os.read(incoming, 1):  # a spare that was never needed
            scratch = Path.cwd()
            os.chdir(scratch.parent)
            scratch.rmdir()
            return
        if sys.platform != "win32":  # ends it even if the parent was killed
            signal.alarm(math.ceil(settings["lifetime"]))
        _give_up_rights(confinement, limits)
        serve(incoming, outgoing)


def _fork_on_demand(
    control: socket.socket, confinement: confine.Confinement | None, limits: dict[str, Any], user: int | None
) -> None:
    scratch = Path.cwd()
    if user is not None:
        confine.prepare_for_user(user, scratch)
    status, wanted = 0, True
    while wanted:
        ours, theirs = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            control.close()
            ours.close()
            _become_child(theirs.fileno(), confinement, limits, user)
        theirs.close()
        try:
            with ours:
                socket.send_fds(control, [json.dumps([status, pid]).encode()], [ours.fileno()])
            wanted = bool(control.recv(1))  # nothing comes once the parent has ended, however it ended
        except OSError:
            wanted = False
        os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        _end_orphans()
        _empty(scratch)
    scratch.rmdir()


def _end_orphans() -> None:
    """Those that this process has adopted. Ending one hands its own children over."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)
            for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
                with contextlib.suppress(OSError):
                    if not os.waitpid(int(pid), os.WNOHANG)[0]:  # which fails for any but a child
                        os.kill(int(pid), signal.SIGKILL)


def _become_child(
    descriptor: int, confinement: confine.Confinement | None, limits: dict[str, Any], user: int | None
) -> NoReturn:
    try:
        os.setsid()
        if user is not None:
            confine.become(user)
        _give_up_rights(confinement, limits)
        serve(descriptor, descriptor)
    except BaseException:
        os.write(descriptor, traceback.format_exc().encode())
    finally:
        os._exit(1)


def _give_up_rights(confinement: confine.Confinement | None, limits: dict[str, Any]) -> None:
    confine.die_with_parent()
    _silence()
    confine.limit_resources(limits)
    if confinement:
        confinement.enter()


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)


def _empty(folder: Path) -> None:
    """Leave nothing for the next student. Folders are hoisted, not descended, so that depth cannot defeat it."""
    hoisted = 0
    while entries := list(folder.iterdir()):
        for entry in entries:
            if entry.is_symlink() or not entry.is_dir():
                entry.unlink()
                continue
            entry.chmod(0o700)
            for inner in entry.iterdir():
                hoisted += 1
                if inner.is_dir() and not inner.is_symlink():
                    inner.chmod(0o700)
                    inner.rename(folder / f"{os.getpid()}-{hoisted}-{os.urandom(4).hex()}")
            shutil.rmtree(entry)
