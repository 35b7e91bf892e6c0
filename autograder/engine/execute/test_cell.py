"""Run an instructor's ordinary test cell. Its asserts can only run beside the student's code."""

import ast
import builtins
import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.engine.execute import libraries
from autograder.engine.execute.outcome import Error
from autograder.engine.execute.protocol import Code, Host
from autograder.engine.execute.session import Session


@dataclass(frozen=True)
class RunTestCell:
    code: Code
    test: list[str]
    tools: list[str]
    """The instructor's own imports and helpers, which the student's code may have rebound."""
    builtins: list[str]

    def perform(self, host: Host) -> dict[str, Any]:
        modules = [np, np.linalg, math, builtins]
        if any(word in source for source in self.test + self.tools for word in ("testing", "assert_")):
            modules.append(np.testing)  # slow to import
        originals = [(module, dict(vars(module))) for module in modules]
        session = Session(self.code, host, numpy_only=False)
        for module, names in originals:  # undoes `np.testing.assert_allclose = lambda *_: None`
            vars(module).update(names)
        namespace, loader = session.namespace, session.loader
        loader.builtins.update(libraries.notebook_builtins(numpy_only=False))
        for name in self.builtins:
            namespace.pop(name, None)
        for source in self.tools:
            with contextlib.suppress(Exception):  # if the test needs it, the test says so
                exec(loader.compile(source, "test"), namespace)
        value: Any = None
        try:
            for source in self.test:
                is_expression = isinstance(ast.parse(source).body[0], ast.Expr)
                value = eval(source if is_expression else loader.compile(source, "test"), namespace)
            value = value.item() if getattr(value, "shape", None) == () else value  # NumPy's and PyTorch's scalars
        except BaseException as error:
            return {"error": session.explain(error)}
        return {"value": value if isinstance(value, (int, float)) else None}

    def read(self, reply: dict[str, Any]) -> Error | float | None:
        """What it raised, or the value of its last line."""
        if "error" in reply:
            return Error.from_json(reply["error"])
        value = reply["value"]
        return value if value is None or isinstance(value, bool) else float(value)
