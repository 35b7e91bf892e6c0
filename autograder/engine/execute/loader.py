"""Turn statements of a notebook into functions: a student's, a stand-in, or the reference with a mistake put in."""

import __future__

import ast
import copy
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import numpy as np

from autograder.engine.execute import libraries
from autograder.engine.execute.outcome import Place
from autograder.engine.execute.protocol import StandIns
from autograder.engine.notebook.program import Placed, Slice
from autograder.engine.notebook.statement import Statement

Namespace = dict[str, Any]

_CELL = re.compile(r"<cell (\d+)>")
_STAND_IN = re.compile(r"<stand-in (.*)>")
_WATCHDOG = "__watchdog__"


def cell_of(frame: FrameType) -> int | None:
    match = _CELL.match(frame.f_code.co_filename)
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
    errors: list[tuple[Statement, BaseException]] = field(default_factory=list)
    """A statement that fails is left out, and the rest still runs."""

    def compile(self, code: str | ast.Module, origin: int | str) -> CodeType:
        """`origin` is a cell's index, or a stand-in's name."""
        filename = f"<cell {origin}>" if isinstance(origin, int) else f"<stand-in {origin}>"
        if self.watchdog:
            self.builtins[_WATCHDOG] = self.watchdog
            code = _with_watchdog(ast.parse(code) if isinstance(code, str) else copy.deepcopy(code))
        # Annotations are never evaluated: `x: torch.Tensor` changes no value.
        compiled: CodeType = compile(code, filename, "exec", __future__.annotations.compiler_flag, dont_inherit=True)
        return compiled

    def load_each(self, stand_ins: StandIns) -> dict[str, Namespace]:
        """Each function gets a namespace of its own, so that two notebooks' helpers and globals never meet."""
        namespaces: dict[str, Namespace] = {}
        for name, code in stand_ins:
            namespace = self.load(code, functions_in(namespaces), stand_in=name)
            if name in namespace:
                namespaces[name] = namespace
        return namespaces

    def load(
        self, code: Slice, stand_ins: Namespace, *, stand_in: str = "", announce: Callable[[int], None] | None = None
    ) -> Namespace:
        namespace = {"__name__": "__main__", "__builtins__": self.builtins, "np": np, **stand_ins}
        answers: Namespace = {}
        for index, (cell, statement) in enumerate(code.statements):
            if announce and statement.kind == "other":
                announce(index)
            before = dict(namespace) if statement.kind == "import" else {}
            try:
                exec(self.compile(statement.in_place, stand_in or cell), namespace)
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt) or (
                    isinstance(error, MemoryError) and statement.kind == "other"
                ):
                    raise  # what it has filled stays full, so start again without it
                self.errors.append((statement, error))
            namespace.update(_taken_from_functions(before, namespace, code.statements[:index]))
            # `mask = mask(3)` or `from scipy.special import softmax` must not cost the answer above it.
            for name in self.exercises:
                if callable(namespace.get(name)) and not isinstance(namespace[name], libraries.Placeholder):
                    answers[name] = namespace[name]
            namespace.update(stand_ins)
        namespace.update(answers | stand_ins)
        return namespace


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
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, call)
    return ast.fix_missing_locations(module)
