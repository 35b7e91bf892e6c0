"""A student's own modules are imported under the same rules as their cells."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

Run = Callable[[str, str, ModuleType], None]
"""Takes a source, its path, and the module to fill."""


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, run: Run) -> None:
        super().__init__(name, path)
        self._run = run

    def exec_module(self, module: ModuleType) -> None:
        self._run(decode_source(self.get_data(self.path)), self.path, module)


@dataclass
class OwnModules:
    """Finds what is on `sys.path` and inside `root`."""

    root: Path
    is_reserved: Callable[[str], bool]
    run: Run

    def install(self) -> None:
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if not isinstance(finder, OwnModules))]

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if self.is_reserved(name.partition(".")[0]):
            return None
        folders = [Path(entry).resolve() for entry in (sys.path if path is None else path)]
        own = [str(folder) for folder in folders if folder.is_relative_to(self.root)]
        for folder in own:  # a cell may have written the file a moment ago
            sys.path_importer_cache.pop(folder, None)
        spec = PathFinder.find_spec(name, own)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin, self.run)
        elif spec:
            spec.submodule_search_locations = list(spec.submodule_search_locations or ())
        return spec


def is_own(name: str) -> bool:
    return any(finder.find_spec(name) for finder in sys.meta_path if isinstance(finder, OwnModules))


@contextlib.contextmanager
def working_in(folder: Path | None) -> Iterator[None]:
    """As another notebook's kernel would. Its `utils` is then forgotten, as this notebook may have its own."""
    here = Path.cwd()
    if folder is None or not folder.is_dir() or folder.resolve() == here:
        yield
        return
    folder, known, path = folder.resolve(), set(sys.modules), sys.path[:]
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    os.chdir(folder)
    try:
        yield
    finally:
        forget_modules(folder, known)
        os.chdir(here)
        sys.path[:] = path


def forget_modules(folder: Path, known: set[str]) -> dict[str, ModuleType]:
    """Those that came from `folder`, unless they were `known` before or belong to an environment there."""
    places = {name: getattr(sys.modules[name], "__dict__", {}) for name in sys.modules.keys() - known}
    texts = {name: f"{module.get('__file__')} {module.get('__path__')}" for name, module in places.items()}
    own = [name for name, text in texts.items() if str(folder) in text and "site-packages" not in text]
    return {name: sys.modules.pop(name) for name in own}


@contextlib.contextmanager
def modules_set_aside(folder: Path) -> Iterator[None]:
    """Code that imports one from `folder` gets a copy of its own, and leaves the kernel's as it is."""
    kept = forget_modules(folder, {name for name in sys.modules if name.startswith(("autograder", "__main__"))})
    try:
        yield
    finally:
        sys.modules.update(kept)
