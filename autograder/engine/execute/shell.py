"""What a notebook's code finds in place of IPython and `kit`."""

import importlib
import runpy
import shlex
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class Shell:
    """Of the magics, only those that run or write Python code do anything."""

    def run_line_magic(self, name: str, line: str) -> Any:
        caller = sys._getframe(1)
        if name == "time":
            try:
                code = compile(line, "<timed>", "eval")
            except SyntaxError:
                code = compile(line, "<timed>", "exec")
            return eval(code, caller.f_globals, caller.f_locals)
        if name == "run":
            words = shlex.split(line)
            path = next(word for word in words if not word.startswith("-"))
            path += "" if Path(path).is_file() else ".py"
            shared = caller.f_globals if "-i" in words else {"__builtins__": caller.f_builtins}
            names = runpy.run_path(path, shared, "__main__")
            caller.f_globals.update({key: value for key, value in names.items() if not key.startswith("__")})
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            *options, path = shlex.split(line)
            with Path(path).open("a" if {"-a", "--append"} & {*options} else "w", encoding="utf-8") as file:
                file.write(body)
            importlib.invalidate_caches()

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None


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

    def check(self, name: str) -> None:
        pass

    def progress(self) -> None:
        pass
