"""A notebook's function, loaded: call it, and see what happened. This runs beside the student's code."""

import ast
import contextlib
import math
import os
import signal
import sys
import time
import tracemalloc
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any

import numpy as np

from autograder.engine.execute import libraries
from autograder.engine.execute.loader import Loader, cell_of, functions_in, place_of, stand_in_of
from autograder.engine.execute.outcome import MAX_TEXT, Place
from autograder.engine.execute.own_modules import OwnModules
from autograder.engine.execute.protocol import Code, Host
from autograder.engine.execute.safeguard import keep_inside
from autograder.engine.model.samples import sample
from autograder.engine.model.values import TooLarge, arguments, describe, encode, leaves

_MAX_OPERANDS = 4
_REPEATED_CALLS = 100


class Endless(BaseException):
    """Raised inside the student's code when `Session.at_most` runs out."""


def _interrupt(signal_number: int, frame: FrameType | None) -> None:
    if place_of(frame):  # only inside the code under test, whose caller expects it
        raise Endless


@contextlib.contextmanager
def _without_print(namespace: dict[str, Any]) -> Iterator[None]:
    silent = namespace.setdefault("print", _print_nothing) is _print_nothing
    try:
        yield
    finally:
        if silent:
            namespace.pop("print", None)


def _print_nothing(*args: Any, **kwargs: Any) -> None:
    pass


class Session:
    def __init__(
        self,
        code: Code,
        host: Host,
        parameters: Sequence[str] = (),
        *,
        explains: bool = False,
        numpy_only: bool = True,
    ) -> None:
        self.code, self.host = code, host
        self._parameters, self._explains = parameters, explains
        if numpy_only:
            libraries.refuse_real_imports()
            if any("assert_" in statement.source for _, statement in code.slice.statements):
                libraries.allow_comparisons()
        builtins = libraries.notebook_builtins(numpy_only, has_libraries=code.has_libraries)
        self.loader = Loader(code.exercises, builtins, widens=numpy_only)
        if code.files or code.slice.is_whole:
            self._lay_out(code.files, numpy_only)
        self._deadline = math.inf
        self.loader.watchdog = self._watch if host.watchdog else None
        functions = functions_in(self.loader.load_each(code.stand_ins, code.folders))
        self.stand_ins = {name: function for name, function in functions.items() if name in code.replaced}
        extended = {name: function for name, function in functions.items() if name in code.extended}
        self.namespace = self.loader.load(code.slice, self.stand_ins, extended=extended, announce=host.announce)
        if not host.watchdog:
            signal.signal(signal.SIGVTALRM, _interrupt)
        self._deprecations: list[str] = []
        if explains:
            warnings.filterwarnings("always", category=DeprecationWarning)
            warnings.showwarning = lambda message, *_: self._deprecations.append(str(message))
        host.announce(None)

    def _lay_out(self, files: Mapping[str, bytes], numpy_only: bool) -> None:
        root = Path.cwd()
        if any(name.startswith("../") for name in files):
            Path("notebook").mkdir(exist_ok=True)
            os.chdir("notebook")
        for name, content in files.items():
            with contextlib.suppress(OSError):  # the code that needs it says so
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
        sys.path.append(str(Path.cwd()))
        if numpy_only:
            OwnModules(root, libraries.is_library, self.loader.load_module).install()
        if self.code.slice.is_whole:
            keep_inside(root)

    def _watch(self) -> bool:
        if time.process_time() > self._deadline:
            raise Endless
        return bool(self.host.watchdog and self.host.watchdog())

    @contextlib.contextmanager
    def at_most(self, seconds: float) -> Iterator[None]:
        """End a call that loops, and go on with the task."""
        has_timer = not self.host.watchdog
        self._deadline = time.process_time() + seconds
        if has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
        try:
            yield
        finally:
            self._deadline = math.inf
            if has_timer:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    @property
    def function(self) -> Any:
        return self.namespace.get(self.code.name)

    @property
    def load_error(self) -> dict[str, Any] | None:
        """Why there is no function: the last `def` that failed, or else the first statement that did."""
        errors = self.loader.errors
        ranked = errors[:1] + [(statement, error) for statement, error in errors if statement.kind == "def"]
        return self.explain(ranked[-1][1]) if ranked else None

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
            outcome["value"] = encode(value, self.host.limits.output_mb * 2**20)
            libraries.needed += [leaf._library for leaf in leaves(value) if isinstance(leaf, libraries.Placeholder)]
        except BaseException as error:
            if measure_memory:
                tracemalloc.stop()
            if self._ends_the_task(error):
                raise
            outcome["error"] = self.explain(error)
        if self._deprecations:
            outcome["deprecation"] = self._deprecations[0]
        if libraries.needed:
            outcome["library"] = libraries.needed[0]
        if changed := self._changed(call, args, kwargs):
            outcome["changed"] = changed
        return outcome

    def sample(self, call: dict[str, Any], count: int, width: int) -> dict[str, Any]:
        """What many more calls add to an outcome."""
        try:
            # A `print` that is left in must not use up the limit on output, or the time on formatting arrays.
            with _without_print(self.namespace):
                table, again = (sample(self.function, call, calls, width) for calls in (count, _REPEATED_CALLS))
        except BaseException as error:
            if self._ends_the_task(error):
                raise
            return {"error": self.explain(error)}
        return {"sample": encode(table), "repeats": bool(np.allclose(table[:_REPEATED_CALLS], again, 1e-9, 1e-12))}

    def _ends_the_task(self, error: BaseException) -> bool:
        is_a_stop = self.host.watchdog is not None and isinstance(error, KeyboardInterrupt)
        return is_a_stop or isinstance(error, (TooLarge, MemoryError))

    def _changed(self, call: dict[str, Any], args: list[Any], kwargs: dict[str, Any]) -> list[str]:
        pairs = [*zip(self._parameters, args, call["args"], strict=False)]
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
            if cell_of(step.tb_frame) is not None:
                own, inside = step, ""
            else:
                inside = inside or stand_in_of(step.tb_frame)
        if own and isinstance(error, RecursionError):  # where the stack ran out is chance, so take the repeated line
            steps = [step for step in _steps(error.__traceback__) if cell_of(step.tb_frame) is not None]
            counts = Counter((step.tb_frame.f_code, step.tb_lineno) for step in steps)
            own = max(steps, key=lambda step: counts[step.tb_frame.f_code, step.tb_lineno])
        try:
            message = str(error)[:MAX_TEXT]
        except BaseException:
            message = ""
        name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
        wanted = own is not None and self._explains and name != "MemoryError"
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
            ast.parse(item.in_place)
            for cell, item in self.code.slice.statements
            if cell == cell_of(frame) and item.line <= step.tb_lineno <= item.line + item.source.count("\n")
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
