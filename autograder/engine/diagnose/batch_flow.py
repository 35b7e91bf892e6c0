"""Which expressions of an answer carry the batch axes, and which of its steps take their number for granted."""

import ast
from collections.abc import Callable, Collection, Iterator

from autograder.engine.diagnose.syntax import callee, number, receiver

_SIZES = ("shape", "ndim", "size", "dtype")
_FOR_TABLES = ("hstack", "vstack", "hsplit", "vsplit", "column_stack", "outer", "diag", "diagflat", "fill_diagonal")
_REDUCTIONS = ("sum", "max", "min", "amax", "amin", "mean", "var", "std", "cumsum", "argmax")
_AXIS_FIRST = (
    *_REDUCTIONS, "softmax", "concatenate", "stack", "squeeze", "expand_dims", "argsort", "swapaxes", "moveaxis",
    "transpose",
)  # fmt: skip


def batched_nodes(module: ast.Module, function: str, parameters: Collection[str]) -> set[ast.AST]:
    """Those made from the `parameters` of `function`, or from a helper's first, and not flattened since."""
    nodes: set[ast.AST] = set()
    names: set[str] = set()

    def bind(source: ast.expr, target: ast.expr) -> None:
        parts = [part for part in ast.walk(target) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
        if visit(source):
            names.update(part.id for part in parts)
        else:
            names.difference_update(part.id for part in parts)

    def visit(node: ast.AST) -> bool:
        children = sorted(ast.iter_child_nodes(node), key=lambda child: not isinstance(child, ast.comprehension))
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            own = [argument.arg for argument in node.args.args]
            names.update(set(own).intersection(parameters) if getattr(node, "name", "") == function else own[:1])
        elif isinstance(node, ast.Assign):
            bind(node.value, node.targets[0])
            children = list(node.targets)
        elif isinstance(node, (ast.For, ast.comprehension)):
            bind(node.iter, node.target)
        batched_children = [child for child in children if visit(child)]
        is_batched = node.id in names if isinstance(node, ast.Name) else bool(batched_children)
        if isinstance(node, ast.Call) and callee(node) == "append" and is_batched:
            names.add(getattr(receiver(node), "id", ""))
        if is_batched and getattr(node, "attr", "") not in _SIZES and callee(node) != "len" and not _flattens(node):
            nodes.add(node)
        return node in nodes and not _folds(node, nodes)

    visit(module)
    return nodes


def _sizes(call: ast.Call) -> list[ast.expr]:
    given = call.args if receiver(call) else call.args[1:]
    return given[0].elts if len(given) == 1 and isinstance(given[0], (ast.Tuple, ast.List)) else given


def _flattens(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and callee(node) == "reshape":
        sizes = _sizes(node)
        return bool(sizes) and number(sizes[0]) == -1 and number(sizes[-1]) != 1
    return callee(node) in ("ravel", "flatten")


def _folds(node: ast.AST, batched: set[ast.AST]) -> bool:
    """As `reshape(batch * length, d)` does, or a reshape to the shape of what is folded already."""
    first = next(iter(_sizes(node)), None) if isinstance(node, ast.Call) and callee(node) == "reshape" else None
    if isinstance(first, ast.Attribute):
        return first.attr == "shape" and first.value not in batched
    return isinstance(first, ast.BinOp) and isinstance(first.op, ast.Mult)


def fixed_steps(module: ast.Module, batched: set[ast.AST], is_array: Callable[[ast.AST], bool]) -> Iterator[ast.expr]:
    """Steps on a batched array that mean something else when it has one axis more."""
    of_items: set[ast.AST] = set()  # inside a loop over the batch, the loop is to blame
    for node in ast.walk(module):
        if node in of_items:
            continue
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            is_fixed = isinstance(target, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in target.elts)
            if is_fixed and isinstance(value, ast.Attribute) and value.attr == "shape" and value.value in batched:
                yield value
        elif isinstance(node, (ast.For, ast.comprehension)):
            if any(item in batched and is_array(item) for item in _looped_over(node.iter)):
                of_items.update(part for statement in getattr(node, "body", []) for part in ast.walk(statement))
                yield node.iter
        elif (
            isinstance(node, ast.Attribute)
            and node.attr == "T"
            and node.value in batched
            or isinstance(node, ast.Compare)
            and ("ndim" in ast.unparse(node.left) or "shape)" in ast.unparse(node.left))
            or isinstance(node, ast.Subscript)
            and _indexes_from_the_front(node, batched, is_array)
            or isinstance(node, ast.Call)
            and _is_for_one_rank(node, batched, is_array)
        ):
            yield node


def _looped_over(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call) and callee(node) in ("zip", "enumerate"):
        return [item for argument in node.args for item in _looped_over(argument)]
    return [node]


def over_the_whole_array(batched: set[ast.AST]) -> list[ast.Call]:
    """Sums and the like that are given no axis, and so mix the items of a batch."""
    calls = [node for node in batched if isinstance(node, ast.Call) and callee(node) in _REDUCTIONS]
    calls = [call for call in calls if isinstance(call.func, ast.Attribute) and not call.keywords]
    calls = [call for call in calls if len(call.args) == (0 if receiver(call) else 1)]
    return sorted(calls, key=lambda call: (call.lineno, call.col_offset))


def _indexes_from_the_front(node: ast.Subscript, batched: set[ast.AST], is_array: Callable[[ast.AST], bool]) -> bool:
    if isinstance(node.value, ast.Call) and callee(node.value) == "shape":
        return any(array in batched for array in node.value.args) and (number(node.slice) or 0) >= 0
    if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
        bound = node.slice.upper if isinstance(node.slice, ast.Slice) else node.slice
        return node.value.value in batched and bound is not None and (number(bound) or 0) >= 0
    indices = getattr(node.slice, "elts", [])
    if any(callee(index) in ("arange", "range") for index in indices) and any(index in batched for index in indices):
        return True
    first = node.slice.elts[0] if isinstance(node.slice, ast.Tuple) and node.slice.elts else node.slice
    is_mask = first is node.slice and (isinstance(first, (ast.Compare, ast.UnaryOp)) or first in batched)
    return node.value in batched and is_array(node.value) and ast.unparse(first) != "..." and not is_mask


def _is_for_one_rank(call: ast.Call, batched: set[ast.AST], is_array: Callable[[ast.AST], bool]) -> bool:
    name, operands = callee(call), [item for item in (receiver(call), *call.args) if item]
    if not any(item in batched for item in operands):
        return False
    if name == "len":
        return is_array(operands[0])
    if name == "dot":
        return operands[-1] in batched
    if name == "einsum":
        return "..." not in ast.unparse(operands[0])
    if name == "reshape":
        sizes = _sizes(call)
        return len(sizes) > 1 and not _flattens(call) and not any(isinstance(size, ast.Starred) for size in sizes)
    axes = [keyword.value for keyword in call.keywords if keyword.arg == "axis"]
    is_pythons = isinstance(call.func, ast.Name) and name in ("max", "min", "sum")
    if is_pythons:
        return len(operands) == 1 and not isinstance(operands[0], (ast.GeneratorExp, ast.ListComp))
    axes += operands[1:] if name in _AXIS_FIRST else []
    if not axes:
        return name in _FOR_TABLES or name in ("transpose", "concatenate", "stack")
    numbers = [number(item) for axis in axes for item in getattr(axis, "elts", [axis])]
    return any(value is not None and value >= 0 for value in numbers)
