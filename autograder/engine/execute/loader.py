"""Turn statements of a notebook into functions: a student's, a stand-in, or the reference with a mistake put in."""

import __future__

import ast
import copy
import itertools
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from autograder.engine.execute import libraries
from autograder.engine.execute.outcome import Place
from autograder.engine.execute.own_modules import working_in
from autograder.engine.execute.precision import widened
from autograder.engine.execute.protocol import StandIns
from autograder.engine.notebook.program import Placed, Slice
from autograder.engine.notebook.statement import Statement

Namespace = dict[str, Any]

_CELL = re.compile(r"<cell (\d+)>")
_STAND_IN = re.compile(r"<stand-in (.*)>")
_WATCHDOG = "__watchdog__"
_WATCHED = "__watched__"
_ENDLESS = {"count": itertools.count, "cycle": itertools.cycle}
_SHOW = "__show__"
_MAX_REPEATS = 3
_AWAITS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag  # a slice leaves out what only an annotation names


def cell_of(frame: FrameType) -> int | None:
    return _cell_named(frame.f_code.co_filename)


@cache
def _cell_named(filename: str) -> int | None:
    match = _CELL.match(filename)
    return int(match[1]) if match else None


def stand_in_of(frame: FrameType) -> str:
    match = _STAND_IN.match(frame.f_code.co_filename)
    return match[1] if match else ""


def place_of(frame: FrameType | None) -> Place | None:
    """The innermost line of the student's code on a live stack."""
    while frame:
        if (cell := cell_of(frame)) is not None:
            return cell, frame.f_lineno or 1
        frame = frame.f_back
    return None


@dataclass
class Loader:
    exercises: Collection[str]
    builtins: Namespace = field(default_factory=lambda: libraries.notebook_builtins(numpy_only=False))
    watchdog: Callable[[], bool] | None = None
    widens: bool = False
    """Read `float32` as `float64`, so that asking for less precision costs nothing in any exercise."""
    errors: list[tuple[Statement, BaseException]] = field(default_factory=list)
    """A statement that fails is left out, and the rest still runs."""

    def compile(self, code: str | ast.Module, origin: int | str, flags: int = _LAZY_ANNOTATIONS) -> CodeType:
        """`origin` is a cell's index, or a stand-in's name."""
        return self._compile(code, f"<cell {origin}>" if isinstance(origin, int) else f"<stand-in {origin}>", flags)

    def _compile(self, code: str | ast.Module, filename: str, flags: int) -> CodeType:
        if self.watchdog:
            self.builtins.update({_WATCHDOG: self.watchdog, _WATCHED: self._watched})
            code = _with_watchdog(ast.parse(code) if isinstance(code, str) else copy.deepcopy(code))

        def plain(source: str | ast.Module) -> CodeType:
            compiled: CodeType = compile(source, filename, "exec", flags | _AWAITS, dont_inherit=True)
            return compiled

        return widened(code, plain) if self.widens else plain(code)

    def _watched(self, value: Any) -> Any:
        """`sum(itertools.count())` has no loop in Python, so the iterator itself looks at the clock."""
        if (watchdog := self.watchdog) and type(value) in _ENDLESS.values():
            return (item for item in value if watchdog())
        return value

    def load_module(self, source: str, path: str, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self.builtins
        exec(self._compile(source, path, 0), vars(module))

    def load_each(self, stand_ins: StandIns, folders: Mapping[str, str] | None = None) -> dict[str, Namespace]:
        """Each function gets a namespace of its own, so that two notebooks' helpers and globals never meet."""
        namespaces: dict[str, Namespace] = {}
        for name, code in stand_ins:
            with working_in(Path(folders[name]) if folders and name in folders else None):
                namespace = self.load(code, functions_in(namespaces), stand_in=name)
            if name in namespace:
                namespaces[name] = namespace
        return namespaces

    def load(
        self,
        code: Slice,
        stand_ins: Namespace,
        *,
        stand_in: str = "",
        extended: Namespace | None = None,
        announce: Callable[[int], None] | None = None,
    ) -> Namespace:
        namespace = {"__name__": "__main__", "__builtins__": self.builtins, "np": np, **stand_ins, **(extended or {})}
        flags = _LAZY_ANNOTATIONS
        if code.is_whole:
            sys.modules["__main__"] = main = ModuleType("__main__")
            vars(main).update(namespace, **{libraries.WHOLE_RUN: True})
            namespace, flags = vars(main), 0
            np.seterr(all="warn", under="ignore")
        answers: Namespace = {}
        failures: dict[int, BaseException] = {}
        for index in _running_order(code, namespace, failures):
            cell, statement = code.statements[index]
            is_scratch = statement.kind in ("other", "cell")
            if announce and is_scratch:
                announce(index)
            before = dict(namespace) if statement.kind == "import" else {}
            failures.pop(index, None)
            try:
                compiled = self.compile(self._source_of(statement), stand_in or cell, flags)
                flags |= compiled.co_flags & _LAZY_ANNOTATIONS  # a kernel keeps the notebook's own for later cells
                _run(compiled, namespace)
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt) or (isinstance(error, MemoryError) and is_scratch):
                    raise  # what it has filled stays full, so start again without it
                failures[index] = error
            namespace.update(_taken_from_functions(before, namespace, code.statements[:index]))
            # `mask = mask(3)` or `from scipy.special import softmax` must not cost the answer above it.
            for name in (*self.exercises, stand_in):
                if callable(namespace.get(name)) and not isinstance(namespace[name], libraries.Placeholder):
                    answers[name] = namespace[name]
            namespace.update(stand_ins)
        self.errors += [(code.statements[index][1], failures[index]) for index in sorted(failures)]
        namespace.update(answers | stand_ins)
        return namespace

    def _source_of(self, statement: Statement) -> str | ast.Module:
        """A cell's last value is kept as `_`."""
        if statement.kind != "cell" or statement.source.rstrip().endswith(";"):
            return statement.in_place
        module = ast.parse(statement.source)
        if module.body and isinstance(last := module.body[-1], ast.Expr):
            self.builtins[_SHOW] = self._show
            last.value = ast.Call(ast.Name(_SHOW, ast.Load()), [last.value], [])
        return ast.fix_missing_locations(module)

    def _show(self, value: Any) -> None:
        if value is not None:
            self.builtins.update({"_": value, "__": self.builtins.get("_"), "___": self.builtins.get("__")})


def _running_order(code: Slice, namespace: Namespace, failures: Mapping[int, BaseException]) -> Iterator[int]:
    """From the top. Then once more what came too early, since its author ran a lower cell first.

    That only fills in names that are missing, so it replaces nothing.
    """
    yield from range(len(code.statements))
    settled = dict(namespace)
    for _ in range(_MAX_REPEATS):
        early = [index for index in sorted(failures) if isinstance(failures[index], NameError)]
        early = [index for index in early if code.statements[index][1].binds - namespace.keys()]
        for index in early:
            if getattr(failures[index], "name", None) in namespace:
                yield index
                namespace.update(settled)


def _run(code: CodeType, namespace: Namespace) -> None:
    if coroutine := eval(code, namespace):  # it has a top-level `await`
        for _ in coroutine.__await__():
            pass


def functions_in(namespaces: dict[str, Namespace]) -> Namespace:
    return {name: namespace[name] for name, namespace in namespaces.items()}


def _taken_from_functions(before: Namespace, after: Namespace, above: Sequence[Placed]) -> Namespace:
    """What an import made to compare, `from torch import exp`, took from the functions above it."""
    return {
        name: value
        for name, value in before.items()
        if type(after[name]) is libraries.Placeholder
        and any(item.kind == "def" and re.search(rf"\b{name}\b", item.source) for _, item in above)
    }


def _with_watchdog(module: ast.Module) -> ast.Module:
    for node in list(ast.walk(module)):
        call = ast.Call(ast.Name(_WATCHDOG, ast.Load()), [], [])
        if isinstance(node, (ast.For, ast.While)):
            node.body.insert(0, ast.Expr(call))
        elif isinstance(node, ast.FunctionDef):
            node.body.insert(0 if ast.get_docstring(node) is None else 1, ast.Expr(call))
        elif isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.And(), [call, node.body])
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, call)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in _ENDLESS:
            node.func, node.args, node.keywords = ast.Name(_WATCHED, ast.Load()), [copy.copy(node)], []
    return ast.fix_missing_locations(module)
