"""Keep scratch cells from doing by accident what they did once on purpose: deleting, installing, downloading.

It holds on every system, but only against code that does not try to get round it. Confinement is `confine.py`.
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

_REFUSED = {"os.system", "os.exec", "os.fork", "os.forkpty", "os.kill", "os.killpg", "os.posix_spawn", "os.spawn"}
_REFUSED |= {"os.startfile", "subprocess.Popen", "socket.__new__", "socket.getaddrinfo", "webbrowser.open"}
_CHANGES = dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "shutil.rmtree"), 1)
_CHANGES |= {"os.rename": 2, "os.link": 2, "os.symlink": 2, "sqlite3.connect": 1}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT

_scratch: Path | None = None


def keep_inside(scratch: Path | None) -> None:
    """None lifts it."""
    global _scratch
    _scratch = scratch and scratch.resolve()
    if scratch:
        _install()


@cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _scratch is None:
        return
    if event in _REFUSED:
        raise PermissionError(f"{event} is not allowed here")
    count = int(bool(arguments[2] & _WRITING)) if event == "open" else _CHANGES.get(event, 0)
    for path in arguments[:count]:
        if (
            not isinstance(path, int)
            and path != os.devnull
            and not Path(os.fsdecode(path)).resolve().is_relative_to(_scratch)
        ):
            raise PermissionError(f"{path} cannot be changed here")
