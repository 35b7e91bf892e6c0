"""What a notebook's code finds in place of IPython and `kit`."""

import contextlib
import importlib
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar, TypeVar

from autograder.engine.execute.precision import widened

T = TypeVar("T")


class ZMQInteractiveShell:
    """Named as Jupyter's, by which code tells that it is in a notebook.

    Of the magics and shell lines, only those that run, import or write Python code, or set a variable, do anything.
    """

    __module__ = "ipykernel.zmqshell"
    config: ClassVar[dict[str, Any]] = {"IPKernelApp": {}}

    @property
    def user_ns(self) -> dict[str, Any]:
        return sys._getframe(1).f_globals

    def system(self, command: str) -> None:
        for part in re.split("&&|;", command):
            with contextlib.suppress(OSError, ValueError):  # a shell only prints what fails
                program, *words = shlex.split(part)
                for path in (Path(word) for word in words if not word.startswith("-")):
                    if program == "mkdir":
                        path.mkdir(parents=True, exist_ok=True)
                    elif program == "touch":
                        path.touch()

    def run_line_magic(self, name: str, line: str) -> Any:
        caller = sys._getframe(1)
        if name == "time":
            try:
                code = compile(line, "<timed>", "eval")
            except SyntaxError:
                code = compile(line, "<timed>", "exec")
            return eval(code, caller.f_globals, caller.f_locals)
        line = _expanded(line, caller)
        if name in ("env", "set_env") and (setting := re.fullmatch(r"(\w+)(?:\s*=\s*|\s+)(.*)", line.strip())):
            os.environ[setting[1]] = setting[2]
        elif name == "mkdir":
            self.system(f"mkdir {line}")
        elif name == "pylab":
            everything = "" if "--no-import-all" in line else "from pylab import *; from numpy import *"
            exec(
                f"import numpy, numpy as np, pylab, matplotlib, matplotlib.pyplot as plt; {everything}",
                caller.f_globals,
            )
        elif name == "aimport":
            for module in re.findall(r"(?<![-\w.])[\w.]+", line):
                exec(f"import {module}", caller.f_globals)
        elif name == "run":
            words = shlex.split(line)
            path = next(word for word in words if not word.startswith("-"))
            path += "" if Path(path).is_file() else ".py"
            names = caller.f_globals if "-i" in words else {"__builtins__": caller.f_builtins, "__name__": "__main__"}
            names["__file__"] = path
            sys.path.append(str(Path(path).parent))
            exec(widened(decode_source(Path(path).read_bytes()), lambda code: compile(code, path, "exec")), names)
            caller.f_globals.update({key: value for key, value in names.items() if not key.startswith("__")})
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            *options, path = shlex.split(line)
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with Path(path).open("a" if {"-a", "--append"} & {*options} else "w", encoding="utf-8") as file:
                file.write(body)
            importlib.invalidate_caches()

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None


def _expanded(line: str, caller: FrameType) -> str:
    """IPython fills in `{ROOT}` and `$ROOT`, and leaves what it cannot."""
    names = caller.f_globals | caller.f_locals
    return re.sub(r"\{(\w+)\}|\$(\w+)", lambda match: str(names.get(match[1] or match[2], match[0])), line)


@dataclass
class QuietKit:
    """Stands for `autograder.student` and for the `kit` that it starts."""

    is_ready: bool

    def start(self, *args: Any, **kwargs: Any) -> "QuietKit":
        return self

    def ready(self, *names: str) -> bool:
        return self.is_ready

    def text(self, english: str, japanese: str = "") -> str:
        return english

    label = text

    def bar(self, steps: Iterable[T]) -> Iterator[T]:
        return iter(steps)

    def check(self, name: object) -> None:
        pass

    def progress(self) -> None:
        pass
