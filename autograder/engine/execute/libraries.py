"""Answers are NumPy only. Any other library imports as a placeholder, whether it is installed or not.

So importing torch to compare costs nothing, and an answer fails only if its result depends on the library.
"""

import builtins
import dis
import functools
import importlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from autograder.engine.execute.own_modules import is_own
from autograder.engine.execute.shell import QuietKit, ZMQInteractiveShell

_REAL = frozenset(sys.stdlib_module_names) | {"__main__", "numpy", "tqdm", "typing_extensions"}
DISPLAY_ONLY = frozenset({"matplotlib", "mpl_toolkits", "seaborn", "IPython", "rich", "japanize_matplotlib"})
DISPLAY_ONLY |= {"alive_progress", "fastprogress", "icecream", "ipywidgets", "progressbar", "loguru", "plotly"}
_ABSENT = frozenset({"cupy"})  # `try: import cupy as np` must fall back to NumPy, as it does without a GPU
COMPUTING = frozenset(
    {"torch", "scipy", "jax", "tensorflow", "keras", "sklearn", "numba", "einops", "pandas", "sympy", "transformers"}
)

_IMPORT = re.compile(r"(?:^|[:;])[ \t]*(?:import|from)[ \t]+(\w+)", re.MULTILINE)

WHOLE_RUN = "__whole_run__"
"""Set in a namespace that runs every cell. The lesson's pictures and training runs are then left out."""

needed: list[str] = []
"""Libraries whose results the current call tried to use."""


class LibraryNeeded(Exception):
    pass


class Placeholder:
    """Survives any operation, but refuses to become numbers."""

    __all__: list[str] = []
    _library: str

    def __init__(self, library: str, is_true: bool = True) -> None:
        self.__dict__.update(_library=library, _is_true=is_true)

    def __getattr__(self, name: str) -> "Placeholder":
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        # `torch.is_tensor(x)` is false for an array, while `assert torch.allclose(...)` should hold.
        return type(self)(self._library, bool(self) and not name.startswith(("is_", "issparse")))

    def __bool__(self) -> bool:
        return bool(self._is_true)

    def __instancecheck__(self, instance: object) -> bool:
        return False

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (object,)

    def __format__(self, spec: str) -> str:
        return str(self._library)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """As a decorator, such as `@torch.no_grad()`, it leaves the function as it is."""
        function, caller = args[0] if len(args) == 1 else None, sys._getframe(1)
        if isinstance(function, FunctionType) and function.__name__ != "<lambda>":
            names = {**caller.f_globals, **caller.f_locals}
            if names.get(function.__name__) is not function:  # unlike `jax.grad(f)`, whose `f` exists already
                return function
        return self

    def _same(self, *args: Any, **kwargs: Any) -> "Placeholder":
        return self

    def __float__(self) -> float:
        """Most often a difference that is printed. If it was more, the result is wrong and the library is named."""
        needed.append(self._library)
        return 0.0

    def _false(self, other: object) -> "Placeholder":
        """`if difference > 1e-6: raise` must not raise."""
        return type(self)(self._library, False)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        needed.append(self._library)
        raise LibraryNeeded(self._library)

    __hash__ = object.__hash__


_OPERATORS = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "pow", "mod", "and", "or"]
_HARMLESS = "getitem setitem neg abs invert lt le eq enter array_function array_ufunc"
for _name in _HARMLESS.split() + _OPERATORS + ["r" + operator for operator in _OPERATORS]:
    setattr(Placeholder, f"__{_name}__", Placeholder._same)
for _name in ("gt", "ge", "ne"):
    setattr(Placeholder, f"__{_name}__", Placeholder._false)
for _name in ("array", "int", "index", "len", "iter"):
    setattr(Placeholder, f"__{_name}__", Placeholder._refuse)
Placeholder.__exit__ = lambda self, *error: None  # type: ignore[attr-defined]


class _Display(Placeholder):
    get_ipython = ZMQInteractiveShell

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """A progress bar hands on the steps that it is given, and a debugging aid its value."""
        if self._library == "icecream" and len(args) == 1:
            return args[0]
        if len(args) == 1 and isinstance(args[0], FunctionType):
            return args[0]
        steps = next((value for value in (*args, *kwargs.values()) if _is_steps(value)), None)
        if steps is None:
            return self
        bar = _Display(self._library)
        bar.__dict__["_steps"] = steps
        return bar

    def __iter__(self) -> Iterator[Any]:
        """Or else as many as the line asks for: `figure, (left, middle, right) = plt.subplots(1, 3)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        if dis.opname[operation] == "UNPACK_SEQUENCE":
            return iter([self] * count)
        steps: Iterable[Any] = self.__dict__.get("_steps", [self, self])
        return iter(steps)


def _is_steps(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, Placeholder))


class _Pylab(_Display):
    """`from pylab import *` is one way to import NumPy."""

    __all__ = [name for name in np.__all__ if name in vars(np) and name not in ("max", "min", "round", "__version__")]

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name) if name in self.__all__ else super().__getattr__(name)


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if name == "autograder.student":
        return QuietKit(is_ready=not (globals or {}).get(WHOLE_RUN))
    return builtins.__import__(name, globals, locals, fromlist, level)


def is_library(name: str) -> bool:
    """No file of a student's takes the place of these."""
    return name in _REAL or name in COMPUTING


def imports_a_library(source: str) -> bool:
    """Whether it may get a placeholder that is no display."""
    return bool(set(_IMPORT.findall(source)) - _REAL - DISPLAY_ONLY - {"autograder"})


def _import_numpy_only(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    library = name.partition(".")[0]
    if level or library in _REAL or name == "autograder.student" or is_own(library):
        return _import(name, globals, locals, fromlist, level)
    if library == "pylab":
        return _Pylab(library)
    if library in _ABSENT:
        raise ModuleNotFoundError(f"No module named {library!r}")
    return _Display(library) if library in DISPLAY_ONLY else Placeholder(library)


def _import_without_libraries(name: str, *details: Any, **more: Any) -> Any:
    module = _import_numpy_only(name, *details, **more)
    if type(module) is Placeholder:
        raise ModuleNotFoundError(f"No module named {name!r}")
    return module


class _Refuser:
    """Closes the way round through `importlib`."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name in COMPUTING:
            needed.append(name)
            raise ImportError(name)


def refuse_real_imports() -> None:
    if _Refuser not in sys.meta_path:
        sys.meta_path.insert(0, _Refuser)


@functools.cache
def allow_comparisons() -> None:
    """`np.testing.assert_allclose(mine, torch_result)` inside an answer only compares, so it holds."""

    def lenient(check: Callable[..., Any]) -> Callable[..., Any]:
        def compare(*args: Any, **kwargs: Any) -> Any:
            is_foreign = any(isinstance(value, Placeholder) for value in (*args, *kwargs.values()))
            return None if is_foreign else check(*args, **kwargs)

        return compare

    testing = vars(importlib.import_module("numpy.testing"))
    testing |= {name: lenient(check) for name, check in testing.items() if name.startswith("assert_")}


def notebook_builtins(numpy_only: bool, *, has_libraries: bool = True) -> dict[str, Any]:
    """The builtins of a notebook, which has a few more than a script."""
    names = {**vars(builtins), "display": _Display("IPython"), "get_ipython": ZMQInteractiveShell}
    names |= {"exit": sys.exit, "quit": sys.exit}
    numpy_import = _import_numpy_only if has_libraries else _import_without_libraries
    return {**names, "__import__": numpy_import if numpy_only else _import}
