"""A site whose Pyodide has no matplotlib installs this file under that name.

A cell that draws then runs to its end, prints what it prints, and says why it has no picture.
"""

import dis
import importlib
import json
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

NOTE_FILE = "note.json"

_cells_told: set[int] = set()


class _Nothing:
    """A figure, an axis, a colour map: whatever is done with it has no effect."""

    def __getattr__(self, name: str) -> "_Nothing":
        if name.startswith("_"):  # IPython and NumPy ask what it can do
            raise AttributeError(name)
        return self

    def _same(self, *args: Any, **kwargs: Any) -> "_Nothing":
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = __add__ = __radd__ = _same

    def __exit__(self, *error: object) -> None:
        pass

    def __iter__(self) -> Iterator["_Nothing"]:
        """As many as the line unpacks: `line, = plt.plot(x)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([self] * (count if dis.opname[operation] == "UNPACK_SEQUENCE" else 0))

    def _ipython_display_(self) -> None:
        pass


class _Drawing(_Nothing):
    """A name in pyplot. Calling it draws, while `plt.style.use(...)` does not."""

    def __getattr__(self, name: str) -> _Nothing:
        return _Nothing().__getattr__(name)

    def __call__(self, *args: Any, **kwargs: Any) -> _Nothing:
        _tell()
        return _Nothing()


def _subplots(nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **options: Any) -> tuple[_Nothing, Any]:
    """Cells loop over the panels, so there must be the right number."""
    import numpy as np

    _tell()
    panels = np.empty((nrows, ncols), dtype=object)
    panels.fill(_Nothing())
    return _Nothing(), panels.squeeze()[()] if squeeze else panels


def _tell() -> None:
    ipython = sys.modules["IPython"]
    if (cell := ipython.get_ipython().execution_count) not in _cells_told:
        _cells_told.add(cell)
        ipython.display.display(json.loads(Path(__file__).with_name(NOTE_FILE).read_bytes()), raw=True)


def _in_pyplot(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return _subplots if name == "subplots" else _Drawing()


class _Submodules:
    """Finds and loads `matplotlib.anything`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name.startswith("matplotlib.") else None

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _in_pyplot if module.__name__ == "matplotlib.pyplot" else _Nothing().__getattr__


if __name__ == "matplotlib":
    sys.meta_path.append(_Submodules())
    __getattr__ = _Nothing().__getattr__
    pyplot = importlib.import_module("matplotlib.pyplot")
