"""What is right in another course or library: its masks, its weights, its methods, its rounding."""

import ast
import difflib
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.tree import Code, Edit, Slot, build, replacing, rewriting, together
from autograder.engine.diagnose.syntax import callee, number, receiver

_TORCH_METHODS = {
    "masked_fill": "np.where(_B, _C, _A)",
    "masked_fill_": "np.where(_B, _C, _A)",
    "contiguous": "_A",
    "clone": "_A",
    "detach": "_A",
    "float": "_A.astype(float)",
    "bool": "_A.astype(bool)",
    "size": "_A.shape[_B]",
    "dim": "_A.ndim",
    "numel": "_A.size",
    "unsqueeze": "np.expand_dims(_A, _B)",
    "pow": "_A ** _B",
    "matmul": "_A @ _B",
    "sqrt": "np.sqrt(_A)",
    "exp": "np.exp(_A)",
    "tanh": "np.tanh(_A)",
}
_RENAMED_METHODS = {"view": "reshape", "permute": "transpose"}
_ACTIVATIONS = {"sigmoid": "1 / (1 + np.exp(-_A))", "relu": "np.maximum(_A, 0)"}
_REMOVED_FROM_NUMPY = {"Inf": "np.inf", "infty": "np.inf", "NINF": "-np.inf", "float": "float", "int": "int"}
_HIDING = -1e4


def _first_of_each(edits: list[Edit]) -> Iterator[Edit]:
    """All at once first: a convention is followed throughout."""
    yield from together(edits)
    yield from edits


def _operands(node: Any) -> list[ast.expr]:
    """The two sides of a matrix product, however it is written."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        return [node.left, node.right]
    sides = [side for side in (receiver(node), *node.args) if side] if callee(node) in ("dot", "matmul") else []
    return sides if len(sides) == 2 else []


def _untransposed(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Attribute) and node.attr == "T" else node


def weights(code: Code) -> Iterator[Edit]:
    on_the_left, transposed = [], []
    for slot in code.expressions:
        if not (sides := _operands(slot.node)):
            continue
        left, right = sides
        if right in code.batched and left not in code.batched and left is _untransposed(left):
            whole = next((s for s in code.find(ast.Attribute) if _untransposed(s.node) is slot.node), slot)
            on_the_left.append(rewriting(Kind.WEIGHTS_ON_THE_LEFT, whole, "_A @ _B", A=_untransposed(right), B=left))
        elif left in code.batched and right not in code.batched and right is not _untransposed(right):
            site = next(other for other in code.expressions if other.node is right)
            transposed.append(replacing(Kind.EXTRA_TRANSPOSE, site, _untransposed(right)))
    yield from _first_of_each(on_the_left)
    yield from together(transposed)


def _is_additive(value: Any) -> bool:
    is_real = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return is_real and bool((value <= _HIDING).any() and ((value == 0) | (value <= _HIDING)).all())


def masks(code: Code) -> Iterator[Edit]:
    values = code.known.values
    for slot in code.find(ast.BinOp, ast.AugAssign):
        node = slot.node
        scores, added = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
        names = [part for part in ast.walk(added) if isinstance(part, ast.Name) and part.id in code.bound_at]
        is_a_mask = len(names) == 1 and getattr(values.get(names[0].id), "dtype", None) == "bool"
        if isinstance(node.op, (ast.Add, ast.Sub)) and is_a_mask and callee(added) != "where":
            hidden = f"np.where({names[0].id}, {ast.unparse(scores)}, -np.inf)"
            text = hidden if isinstance(node, ast.BinOp) else f"{ast.unparse(scores)} = {hidden}"
            yield replacing(Kind.MASK_ADDED, slot, build(text, node), names[0].id)
    for slot in code.find(ast.Name):  # a mask that meets scores with a head axis
        if getattr(values.get(slot.node.id), "dtype", None) == "bool" and not isinstance(slot.parent, ast.Compare):
            yield rewriting(Kind.NEW_AXIS, slot, "None if _A is None else _A[..., None, :, :]")
    wants_booleans = getattr(code.known.expected, "dtype", None) == "bool"
    for slot in code.expressions:
        is_passed_on = callee(slot.parent) in code.known.exercises or isinstance(slot.parent, ast.keyword)
        is_result = isinstance(slot.parent, ast.Return) and wants_booleans and _is_additive(code.known.result)
        if is_result or (is_passed_on and _is_additive(values.get(getattr(slot.node, "id", "")))):
            yield rewriting(Kind.ADDITIVE_MASK, slot, "_A == 0" if is_result else "None if _A is None else _A == 0")


def other_libraries(code: Code) -> Iterator[Edit]:
    for name in sorted({callee(slot.node) for slot in code.find(ast.Call)} - {""}):
        edits = []
        for slot in code.calls(name):
            call, array = slot.node, receiver(slot.node)
            if array and name in _RENAMED_METHODS:
                edits.append(Edit(Kind.TORCH_METHOD, slot, [(Slot(call.func, "attr"), _RENAMED_METHODS[name])], name))
            elif array and name in _TORCH_METHODS:
                parts = dict(zip("ABC", [array, *call.args], strict=False))
                template = "_A.shape" if name == "size" and not call.args else _TORCH_METHODS[name]
                edits.append(rewriting(Kind.TORCH_METHOD, slot, template, name, **parts))
            elif name.lower() in _ACTIVATIONS and call.args and name not in {*code.bound_at, *code.known.namespace}:
                edits.append(rewriting(Kind.UNDEFINED_HELPER, slot, _ACTIVATIONS[name.lower()], name, A=call.args[0]))
        yield from _first_of_each(edits)
    for slot in code.find(ast.Attribute):
        if ast.unparse(slot.node.value) == "np" and slot.node.attr in _REMOVED_FROM_NUMPY:
            yield rewriting(Kind.OLD_NUMPY, slot, _REMOVED_FROM_NUMPY[slot.node.attr])


def limits(code: Code) -> Iterator[Edit]:
    """An upper bound that the formula does not have, as in ReLU6."""
    for slot in code.calls("clip", "minimum"):
        if slot.node.args and (number(slot.node.args[-1]) or 0) > 0:
            bound = Slot(slot.node, "args", len(slot.node.args) - 1)
            yield Edit(Kind.LIMIT, slot, [(bound, build("np.inf", slot.node))], ast.unparse(bound.node))


def precision(code: Code) -> Iterator[Edit]:
    calls = [slot for slot in code.calls("round", "around") if receiver(slot.node) or slot.node.args]
    yield from _first_of_each([replacing(Kind.ROUNDING, s, receiver(s.node) or s.node.args[0]) for s in calls])
    halves = [slot for slot in code.expressions if ast.unparse(slot.node) in ("np.float16", "np.half", "'float16'")]
    yield from _first_of_each([rewriting(Kind.HALF_PRECISION, slot, "np.float64") for slot in halves])


def containers(code: Code) -> Iterator[Edit]:
    """The right things, returned in another kind of container or under other keys."""
    wanted = [
        key for item in (code.known.expected, *_parts(code.known.expected)) if isinstance(item, dict) for key in item
    ]
    for slot in code.expressions if isinstance(code.known.expected, dict) else ():
        if isinstance(slot.parent, ast.Return) and isinstance(code.known.result, (list, tuple)):
            for name in code.variables(slot.node.lineno, "dict"):
                yield rewriting(Kind.RETURN_KEYS, slot, f"dict(zip({name}, _A))")
    for slot in code.find(ast.Dict):
        node, keys = slot.node, [str(getattr(key, "value", "")) for key in slot.node.keys]
        if isinstance(slot.parent, ast.Return) and isinstance(code.known.expected, tuple):
            yield replacing(Kind.RETURN_FORM, slot, ast.copy_location(ast.Tuple(node.values, ast.Load()), node))
        meant = [match for key in keys for match in difflib.get_close_matches(key.lower(), wanted, n=1, cutoff=0.3)]
        if meant != keys and len(set(meant)) == len(keys):
            yield Edit(Kind.RESULT_KEYS, slot, [(Slot(node, "keys"), [build(repr(key), node) for key in meant])])


def _parts(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else ()
