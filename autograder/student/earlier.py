"""Bring a student's own answers and helpers from their other notebooks into the kernel."""

import builtins
import contextlib
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from autograder.engine.execute.loader import Loader, Namespace, functions_in
from autograder.engine.model.bundle import Bundle
from autograder.engine.notebook.program import Program
from autograder.engine.stand_ins import Supply, stand_ins_for
from autograder.engine.words import Message
from autograder.student.notebooks import Saved, find_saved

_LOADED = "__attnkit_loaded__"
"""In the kernel's namespace: what was put there, to tell it from what the student has defined since."""


class EarlierWork:
    def __init__(self, bundle: Bundle, folder: Path, namespace: Namespace) -> None:
        self._bundle, self._folder, self._namespace = bundle, folder, namespace
        self.saved: dict[str, Saved] = {}
        self.supply = Supply(bundle, {})

    def refresh(self) -> list[str]:
        """Load what has been saved since the last time, and return those assignments."""
        found = {name: find_saved(name, own, self._folder) for name, own in self._bundle.suppliers.items()}
        before, self.saved = self.saved, {name: saved for name, saved in found.items() if saved}
        changed = [name for name in found if _sources(before.get(name)) != _sources(self.saved.get(name))]
        if changed:
            self.supply = Supply(self._bundle, {name: saved.program for name, saved in self.saved.items()})
            self._load()
        return changed

    def _load(self) -> None:
        own, kernel = self.supply.own, self._namespace
        folders = {name: str(self.saved[self.supply.homes[name]].path.parent) for name in own}
        with contextlib.redirect_stdout(io.StringIO()):
            namespaces = Loader(self._bundle.supplied, dict(vars(builtins))).load_each(
                stand_ins_for(own, list(self.supply.homes), own, self.supply.helpers), folders
            )
        functions, before = functions_in(namespaces), kernel.get(_LOADED, {})
        for name, namespace in namespaces.items():
            # It calls the kernel's current version of each exercise, so that one pasted there wins here too.
            earlier = self._bundle.earlier
            for other in earlier[: earlier.index(name)] if name in earlier else earlier:
                namespace[other] = _current(other, kernel, functions)
        for name in before.keys() | functions.keys():
            is_pasted = (
                name in kernel
                and kernel[name] is not before.get(name)
                and (callable(kernel[name]) or name not in self._bundle.earlier)
            )
            if not is_pasted:
                kernel.pop(name, None)
                kernel.update({name: functions[name]} if name in functions else {})
        kernel[_LOADED] = functions

    def file_of(self, name: str) -> str | None:
        """Where a function was loaded from, as a path from the notebook's folder."""
        saved = self.saved.get(self.supply.homes.get(name, ""))
        return self._shown(saved.path) if saved else None

    def _shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def report(self, assignment: str, kernel: Program) -> Iterator[Message]:
        """What the student should know of one prerequisite, apart from what they have pasted."""
        saved, names = self.saved.get(assignment), self._bundle.prerequisites[assignment]
        used = {other for name in self._bundle.exercises for other in self._bundle.practice[name].calls}
        absent = [
            name for name in names if name in used and name not in self.supply.own and not kernel.definition(name)
        ]
        if saved is None or not (saved.rivals or any(map(saved.program.is_attempted, names))):
            if absent:
                yield Message("check.earlier-missing", {"assignment": assignment, "names": absent})
            return
        facts = {"assignment": assignment, "file": self._shown(saved.path)}
        if any(name in self.supply.own for name in names):
            yield Message("check.earlier-loaded", facts)
        if saved.rivals:
            yield Message("check.earlier-rivals", facts | {"files": [self._shown(path) for path in saved.rivals]})
        yield from filter(None, (self.syntax_error(name) for name in names if not kernel.definition(name)))
        if unwritten := [name for name in absent if not self.syntax_error(name)]:
            yield Message("check.earlier-unfinished", facts | {"names": unwritten})

    def syntax_error(self, name: str) -> Message | None:
        saved = self.saved.get(self.supply.homes.get(name, ""))
        broken = saved.program.syntax_error_in([name]) if saved else None
        if not broken:
            return None
        facts = {"name": name, "file": self.file_of(name), "line": broken[1].line, "error": broken[1].message}
        return Message("check.earlier-syntax", facts)


def _sources(saved: Saved | None) -> tuple[Path, list[str]] | None:
    return (saved.path, saved.program.sources) if saved else None


def _current(name: str, kernel: Namespace, loaded: Namespace) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        function = kernel[name] if callable(kernel.get(name)) else loaded.get(name)
        if function is None:
            raise NameError(f"name '{name}' is not defined")
        return function(*args, **kwargs)

    return call
