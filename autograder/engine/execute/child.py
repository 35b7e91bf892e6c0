"""The throw-away process that serves one request with a student's code, and exits."""

import ast
import builtins
import contextlib
import io
import json
import math
import os
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from autograder.engine.diagnose.search import search
from autograder.engine.execute import libraries
from autograder.engine.execute.session import Session, compile_cell, place_of
from autograder.engine.model.values import TooLarge


class _Channel:
    """Lines of JSON to the parent."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def send(self, message: dict[str, Any]) -> None:
        data = memoryview((json.dumps(message) + "\n").encode())
        while data:
            data = data[os.write(self._descriptor, data) :]

    def finish(self, message: dict[str, Any]) -> NoReturn:
        try:
            self.send(message)
            os.close(self._descriptor)
        finally:
            os._exit(0)

    def stop(self, reason: str) -> NoReturn:
        """Exits instead of raising, which a bare `except` would swallow."""
        self.finish({"stopped": reason, "place": place_of(sys._getframe())})


class _Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, max_characters: int, channel: _Channel) -> None:
        self._left, self._channel = max_characters, channel

    def write(self, text: str) -> int:
        self._left -= len(text)
        if self._left < 0:
            self._channel.stop("output")
        return len(text)


def serve(incoming: int, outgoing: int) -> NoReturn:
    channel = _Channel(outgoing)
    with open(incoming, "rb", closefd=False) as stream:
        line = stream.readline()
    if not line:
        os._exit(0)
    request = json.loads(line)
    limits = request["limits"]
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = _Output(limits["output_mb"] * 2**20, channel)
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")

    def start_clock() -> None:
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGPROF, lambda *_: channel.stop("time"))
            signal.setitimer(signal.ITIMER_PROF, min(limits["seconds"], request.get("patience", math.inf)))

    def announce(statement: int | None) -> None:
        channel.send({"at": statement})
        if statement is None:  # what slow scratch lines took is not the function's time
            start_clock()

    if request["numpy_only"]:
        libraries.refuse_real_imports()
        if any("assert_" in source for _, _, source, _ in request["statements"]):
            libraries.allow_comparisons()
    channel.send({"started": True})
    start_clock()
    try:
        channel.finish({"reply": _TASKS[request["task"]](request, announce)})
    except TooLarge:
        channel.stop("result")
    except MemoryError:
        os.write(outgoing, b'{"stopped": "memory", "place": null}\n')  # there may be no room to build a message
        os._exit(0)
    except BaseException:
        channel.stop("crash")


def _run_cases(request: dict[str, Any], announce: Callable[[int | None], None]) -> dict[str, Any]:
    session = Session(request, announce)
    if not callable(session.function):
        return {"undefined": True, "error": session.load_error}
    cases = []
    has_traced = not request["explain"]
    for case in request["cases"]:
        outcomes = [session.observe(call, case["measure"]) for call in case["calls"]]
        cases.append(outcomes)
        if "changed" in outcomes[0] and not has_traced:
            outcomes[0]["changed_at"], has_traced = session.find_change(case["calls"][0]), True
    return {"cases": cases}


def _run_together(request: dict[str, Any], announce: Callable[[int | None], None]) -> dict[str, Any]:
    return {"replies": [_run_cases(request | job, lambda statement: None) for job in request["jobs"]]}


def _repair(request: dict[str, Any], announce: Callable[[int | None], None]) -> dict[str, Any]:
    return search(Session(request, announce))


def _run_test_cell(request: dict[str, Any], announce: Callable[[int | None], None]) -> dict[str, Any]:
    """An instructor's plain test cell. Its asserts can only run beside the student's code."""
    for name, content in request["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(bytes.fromhex(content))
    sys.path.insert(0, str(Path.cwd()))
    modules = [np, np.linalg, math, builtins]
    if any(word in source for source in request["test"] + request["tools"] for word in ("testing", "assert_")):
        modules.append(np.testing)  # slow to import
    originals = [(module, dict(vars(module))) for module in modules]
    session = Session(request, announce)
    for module, names in originals:  # undoes `np.testing.assert_allclose = lambda *_: None`
        vars(module).update(names)
    session.namespace["__builtins__"].update(libraries.notebook_builtins(numpy_only=False))
    for name in request["builtins"]:
        session.namespace.pop(name, None)
    for source in request["tools"]:
        with contextlib.suppress(Exception):
            exec(compile_cell(source, "test"), session.namespace)
    value: Any = None
    try:
        for source in request["test"]:
            is_expression = isinstance(ast.parse(source).body[0], ast.Expr)
            value = eval(source if is_expression else compile_cell(source, "test"), session.namespace)
        value = value.item() if getattr(value, "shape", None) == () else value  # NumPy's and PyTorch's scalars
    except BaseException as error:
        return {"error": session.explain(error)}
    return {"value": value if isinstance(value, (int, float)) else None}


_TASKS = {"cases": _run_cases, "together": _run_together, "repair": _repair, "test": _run_test_cell}
