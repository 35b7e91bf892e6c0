"""Load a slice of a notebook and call its function. This runs in the confined child."""

import __future__

import ast
import re
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, TracebackType
from typing import Any

import numpy as np

from autograder.engine.execute import libraries
from autograder.engine.execute.outcome import MAX_TEXT, Place
from autograder.engine.model.values import TooLarge, arguments, describe, encode, leaves

_CELL = re.compile(r"<cell (\d+)>")
_GIVEN = "<given "
_MAX_OPERANDS = 4


def compile_cell(code: str | ast.Module, cell: int | str) -> CodeType:
    # Annotations are never evaluated: `x: torch.Tensor` changes no value.
    filename = f"<cell {cell}>" if isinstance(cell, int) else f"{_GIVEN}{cell}>"
    compiled: CodeType = compile(code, filename, "exec", __future__.annotations.compiler_flag, dont_inherit=True)
    return compiled


def cell_of(frame: FrameType) -> int | None:
    match = _CELL.match(frame.f_code.co_filename)
    return int(match[1]) if match else None


def place_of(frame: FrameType | None) -> Place | None:
    """The innermost line of the student's code on a live stack."""
    while frame:
        if (cell := cell_of(frame)) is not None:
            return cell, frame.f_lineno or 1
        frame = frame.f_back
    return None


class Session:
    def __init__(self, request: dict[str, Any], announce: Callable[[int | None], None]) -> None:
        self.request = request
        self.statements: list[list[Any]] = request["statements"]
        self.load_error: dict[str, Any] | None = None
        self._announce = announce
        self._builtins = libraries.notebook_builtins(request["numpy_only"])
        self.given: dict[str, Any] = {}
        for name, statements in request["given"]:
            namespace = self._load(statements, name)
            if name in namespace:
                self.given[name] = namespace[name]
        self.given = {name: function for name, function in self.given.items() if name in request["replaced"]}
        self.namespace = self._load(self.statements, None)
        announce(None)

    def _load(self, statements: list[list[Any]], given_as: str | None) -> dict[str, Any]:
        namespace = {"__name__": "__main__", "__builtins__": self._builtins, "np": np, **self.given}
        answers: dict[str, Any] = {}
        for index, (cell, line, source, kind) in enumerate(statements):
            if kind == "other" and not given_as:
                self._announce(index)
            before = dict(namespace) if kind == "import" else {}
            try:
                exec(compile_cell("\n" * (line - 1) + source, given_as or cell), namespace)
            except BaseException as error:
                if isinstance(error, MemoryError) and kind == "other":
                    raise  # what it has filled stays full, so start again without it
                if self.load_error is None or kind == "def":
                    self.load_error = self.explain(error)
            namespace.update(_taken_from_functions(before, namespace, statements[:index]))
            # `mask = mask(3)` or `from scipy.special import softmax` must not cost the answer above it.
            for name in self.request["exercises"]:
                if callable(namespace.get(name)) and not isinstance(namespace[name], libraries.Placeholder):
                    answers[name] = namespace[name]
            namespace.update(self.given)
        namespace.update(answers | self.given)
        return namespace

    @property
    def function(self) -> Any:
        return self.namespace.get(self.request["name"])

    def observe(self, call: dict[str, Any], measure_memory: bool) -> dict[str, Any]:
        args, kwargs = arguments(call)
        outcome: dict[str, Any] = {}
        libraries.needed.clear()
        try:
            if measure_memory:
                tracemalloc.start()
            value = self.function(*args, **kwargs)
            if measure_memory:
                outcome["peak_bytes"] = tracemalloc.get_traced_memory()[1] if tracemalloc.is_tracing() else 2**62
                tracemalloc.stop()
            outcome["value"] = encode(value, self.request["limits"]["output_mb"] * 2**20)
            libraries.needed += [leaf._library for leaf in leaves(value) if isinstance(leaf, libraries.Placeholder)]
        except (TooLarge, MemoryError):
            raise
        except BaseException as error:
            tracemalloc.stop()
            outcome["error"] = self.explain(error)
        if libraries.needed:
            outcome["library"] = libraries.needed[0]
        if changed := self._changed(call, args, kwargs):
            outcome["changed"] = changed
        return outcome

    def _changed(self, call: dict[str, Any], args: list[Any], kwargs: dict[str, Any]) -> list[str]:
        pairs = [*zip(self.request["parameters"], args, call["args"], strict=False)]
        pairs += [(name, kwargs[name], before) for name, before in call["kwargs"].items()]
        return [name for name, now, before in pairs if encode(now) != before]

    def find_change(self, call: dict[str, Any]) -> Place | None:
        """Step through a call to the line that first changes an argument."""
        args, kwargs = arguments(call)
        last: Place | None = None

        class Found(BaseException):
            pass

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal last
            if cell_of(frame) is None:
                return None
            if last and self._changed(call, args, kwargs):
                raise Found
            last = place_of(frame.f_back if event == "return" and place_of(frame.f_back) else frame)
            return trace

        sys.settrace(trace)
        try:
            self.function(*args, **kwargs)
        except Found:
            return last
        except BaseException:
            pass
        finally:
            sys.settrace(None)
        return None

    def explain(self, error: BaseException) -> dict[str, Any]:
        own, inside = None, ""
        for step in _steps(error.__traceback__):
            filename = step.tb_frame.f_code.co_filename
            if cell_of(step.tb_frame) is not None:
                own, inside = step, ""
            elif filename.startswith(_GIVEN) and not inside:
                inside = filename[len(_GIVEN) : -1]
        try:
            message = str(error)[:MAX_TEXT]
        except BaseException:
            message = ""
        name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
        wanted = own is not None and self.request.get("explain") and name != "MemoryError"
        return {
            "type": name,
            "message": message,
            "place": (cell_of(own.tb_frame), own.tb_lineno) if own else None,
            "operands": self._operands(own) if own and wanted else [],
            "inside": inside,
        }

    def _operands(self, step: TracebackType) -> list[tuple[str, str]]:
        """Evaluate the operands of the failing operation again, to show their shapes."""
        frame = step.tb_frame
        trees = [
            ast.parse("\n" * (line - 1) + source)
            for cell, line, source, _ in self.statements
            if cell == cell_of(frame) and line <= step.tb_lineno <= line + source.count("\n")
        ]
        found: dict[str, str] = {}
        for node in _operand_nodes(trees, step):
            text = ast.unparse(node)
            try:
                value = eval(text, {**frame.f_globals, **frame.f_locals})
            except BaseException:
                continue
            if not callable(value) and type(value) is not type(np) and text != describe(value):
                found[text if len(text) <= 60 else text[:57] + "..."] = describe(value)
        return list(found.items())[:_MAX_OPERANDS]


def _taken_from_functions(before: dict[str, Any], after: dict[str, Any], above: list[list[Any]]) -> dict[str, Any]:
    """What an import made to compare, `from torch import exp`, took from the functions above it."""
    return {
        name: value
        for name, value in before.items()
        if type(after[name]) is libraries.Placeholder
        and any(kind == "def" and re.search(rf"\b{name}\b", source) for _, _, source, kind in above)
    }


def _steps(step: TracebackType | None) -> Iterator[TracebackType]:
    while step:
        yield step
        step = step.tb_next


def _operand_nodes(trees: list[ast.Module], step: TracebackType) -> list[ast.expr]:
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, (ast.expr, ast.stmt))]
    code = step.tb_frame.f_code
    span = list(code.co_positions())[step.tb_lasti // 2] if hasattr(code, "co_positions") else None  # 3.11 and later
    for node in nodes:
        if (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset) != span:
            continue
        if isinstance(node, ast.BinOp):
            return [node.left, node.right]
        if isinstance(node, ast.AugAssign):
            return [node.target, node.value]
        if isinstance(node, ast.Call):
            return ([node.func.value] if isinstance(node.func, ast.Attribute) else []) + node.args
    return [node for node in nodes if isinstance(node, ast.Name) and node.lineno == step.tb_lineno]
