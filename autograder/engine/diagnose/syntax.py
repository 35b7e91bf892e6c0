"""Small questions about a syntax tree."""

import ast
from typing import Any

_MAX_QUOTE = 70


def quote(node: Any) -> str:
    text = ast.unparse(node).split("\n")[0]
    return text if len(text) <= _MAX_QUOTE else text[: _MAX_QUOTE - 3] + "..."


def callee(node: ast.AST) -> str:
    """`sum` for `np.sum(x)`, `x.sum()` and `sum(x)` alike."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", getattr(function, "id", ""))


def receiver(call: ast.Call) -> ast.expr | None:
    """`x` in `x.sum()`, but nothing in `np.sum(x)`."""
    if not isinstance(call.func, ast.Attribute):
        return None
    root = call.func.value
    while isinstance(root, ast.Attribute):
        root = root.value
    return None if isinstance(root, ast.Name) and root.id in ("np", "numpy", "math") else call.func.value


def number(node: ast.AST) -> float | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = number(node.operand)
        return None if value is None else -value
    is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    return node.value if is_number else None  # type: ignore[attr-defined]


def unread_parameters(source: str) -> list[str]:
    """Of the function that `source` defines."""
    nodes = list(ast.walk(function := ast.parse(source).body[0]))
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    read |= {getattr(node.target, "id", "") for node in nodes if isinstance(node, ast.AugAssign)}
    if "locals" in read or not isinstance(function, ast.FunctionDef):
        return []
    return [argument.arg for argument in function.args.args if argument.arg not in read]
