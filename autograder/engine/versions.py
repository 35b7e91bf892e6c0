"""Code that runs with the student's Python and NumPy, and not with the grader's."""

import ast
import contextlib
import inspect
import io
import sys
import tokenize
from collections.abc import Iterator

import numpy as np

from autograder.engine.execute.outcome import Error
from autograder.engine.model.rules import Versions
from autograder.engine.notebook.program import Slice

_ARRAY_AS_NUMBER = ("0-dimensional arrays can be converted", "setting an array element with a sequence")


def numpy_names() -> list[str]:
    """This NumPy's functions as `np.name`, and their keywords as `np.name(keyword=…)`."""
    found = []
    for prefix, module in (("np", np), ("np.linalg", np.linalg)):
        for name in sorted(name for name in dir(module) if not name.startswith("_")):
            found.append(f"{prefix}.{name}")
            function = inspect.unwrap(vars(module).get(name, len))
            if inspect.isfunction(function):
                keywords = inspect.signature(function).parameters.values()
                found += [f"{prefix}.{name}({word.name}=…)" for word in keywords if word.kind != word.POSITIONAL_ONLY]
    return found


def numpy_uses(code: Slice) -> list[str]:
    """Spelled as in `numpy_names`."""
    nodes = [node for _, item in code.statements for node in _nodes(item.source)]
    aliases = {"np": "np"}
    for node in nodes:
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            path = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            if path.partition(".")[0] == "numpy":
                aliases[alias.asname or alias.name] = path.replace("numpy", "np", 1)

    def spelled(node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return (parent := spelled(node.value)) and f"{parent}.{node.attr}"
        return aliases.get(node.id, "") if isinstance(node, ast.Name) else ""

    calls = [node for node in nodes if isinstance(node, ast.Call) and spelled(node.func)]
    keywords = [f"{spelled(call.func)}({keyword.arg}=…)" for call in calls for keyword in call.keywords]
    return sorted({*filter(None, map(spelled, nodes)), *keywords})


def _nodes(source: str) -> Iterator[ast.AST]:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        yield from ast.walk(ast.parse(source))


def dropped_from_numpy(code: Slice, errors: list[Error], grader: Versions) -> list[str]:
    """What the code uses that an older NumPy accepts, where that is what it stops at."""
    said = " ".join(error.message for error in errors if error.type in ("AttributeError", "TypeError", "NameError"))
    dropped = [use for use in numpy_uses(code) if use in grader.dropped]
    uses = [
        use for use in dropped if any(word in said for word in use.removesuffix("=…)").replace("(", ".").split(".")[1:])
    ]
    for error in errors:
        has_one_element = any(shape.startswith("(1") and set(shape) <= set("(1, )") for _, shape in error.operands)
        if has_one_element and any(text in error.message for text in _ARRAY_AS_NUMBER):
            return [*uses, "float(array of shape (1,))"]
    return uses


def refused_by_grader(code: Slice, grader: Versions) -> list[str]:
    """What the code uses of this NumPy that the grader's lacks."""
    new = [use for use in numpy_uses(code) if use.count(".") == 1 and use[3:] in dir(np) and use not in grader.names]
    return [use for use in numpy_uses(code) if use in grader.dropped or (use in new and not use.startswith("np._"))]


def has_newer_syntax(code: Slice, grader: Versions) -> bool:
    major, minor = grader.python
    if sys.version_info[:2] <= (major, minor):
        return False
    for _, statement in code.statements:
        try:
            ast.parse(statement.source, feature_version=(major, minor))
        except SyntaxError:
            return True
        if minor < 12 and _has_new_f_string(statement.source):
            return True
    return False


def _has_new_f_string(source: str) -> bool:
    """Before 3.12, the braces of an f-string could hold neither its own quotation mark nor a backslash."""
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        if kind in ("STRING", "FSTRING_START") and quotes and any(mark in token.string for mark in (*quotes, "\\")):
            return True
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
        elif kind == "FSTRING_END":
            quotes.pop()
    return False
