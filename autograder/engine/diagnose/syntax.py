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


def unread_parameters(function: ast.stmt) -> list[str]:
    nodes = list(ast.walk(function))
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    read |= {getattr(node.target, "id", "") for node in nodes if isinstance(node, ast.AugAssign)}
    if "locals" in read or not isinstance(function, ast.FunctionDef):
        return []
    return [argument.arg for argument in function.args.args if argument.arg not in read]


def defaults_in(signature: str) -> dict[str, ast.expr]:
    function = ast.parse(f"def {signature}: pass").body[0]
    return defaults_of(function.args) if isinstance(function, ast.FunctionDef) else {}


def defaults_of(arguments: ast.arguments) -> dict[str, ast.expr]:
    pairs = zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)
    return {argument.arg: default for argument, default in pairs}


def blanks_returned(function: ast.FunctionDef) -> list[tuple[int, str]]:
    """Zeros or `None` in what the function returns, directly or through a variable that nothing else touches."""
    last = function.body[-1]
    if not isinstance(last, ast.Return) or last.value is None:
        return []
    names = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
    assigned = {ast.unparse(node.targets[0]): node.value for node in function.body if isinstance(node, ast.Assign)}
    blanks = []
    items = [part for item in getattr(last.value, "elts", [last.value]) for part in getattr(item, "values", [item])]
    for item in items:
        text = ast.unparse(item)
        value = assigned[text] if text in assigned and names.count(text) == 2 else item
        if callee(value) in ("zeros", "zeros_like") or ast.unparse(value) in ("None", "...", "0", "0.0"):
            blanks.append((value.lineno, quote(item)))
    terms = [node.id for node in ast.walk(last) if isinstance(node, ast.Name) and node not in items]
    nothing = [name for name in terms if name in assigned and ast.unparse(assigned[name]) in ("None", "...")]
    return blanks + [(assigned[name].lineno, name) for name in nothing if names.count(name) == 2]


def argument_returned(function: ast.FunctionDef) -> str:
    """`x`, if the function does nothing but `return x`."""
    *others, last = function.body
    if not isinstance(last, ast.Return) or not isinstance(last.value, ast.Name):
        return ""
    is_idle = all(isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in others)
    return last.value.id if is_idle and last.value.id in [argument.arg for argument in function.args.args] else ""


def has_placeholder(source: str) -> bool:
    function = ast.parse(source).body[0]
    return isinstance(function, ast.FunctionDef) and bool(argument_returned(function) or blanks_returned(function))
