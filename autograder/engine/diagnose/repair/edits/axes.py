"""Mistakes with axes: `keepdims`, which axis, transposes and missing length-1 axes."""

import ast
import re
from collections.abc import Iterator

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.tree import Code, Edit, Slot, build, replacing, rewriting, together
from autograder.engine.diagnose.syntax import callee, number, receiver
from autograder.engine.model.enums import Fault

REDUCTIONS = (
    "sum", "max", "min", "amax", "amin", "mean", "average", "var", "std", "reduce", "norm", "nansum", "nanmax",
)  # fmt: skip
_ALONG_AN_AXIS = (
    "softmax", "concatenate", "stack", "cumsum", "sort", "argsort", "argmax", "repeat", "split", "flip", "squeeze",
    "take",
)  # fmt: skip
_AXES = ("-1", "-2", "0", "1", "-3")
_AXIS_PAIRS = ("-1, -2", "-3, -2")


def _with_keywords(kind: Kind, slot: Slot, name: str = "", **values: str | None) -> Edit:
    call = slot.node
    keywords = [keyword for keyword in call.keywords if keyword.arg not in values]
    for key, value in values.items():
        if value is not None:
            keywords.append(ast.copy_location(ast.keyword(key, build(value, call)), call))
    return Edit(kind, slot, [(Slot(call, "keywords"), keywords)], name)


def _numpy_calls(code: Code, *names: str) -> list[Slot]:
    return [s for s in code.calls(*names) if callee(s.node) == "softmax" or isinstance(s.node.func, ast.Attribute)]


def _keeps_dims(call: ast.Call) -> bool:
    return any(keyword.arg == "keepdims" and getattr(keyword.value, "value", True) for keyword in call.keywords)


def _axis_of(call: ast.Call) -> Slot | None:
    for keyword in call.keywords:
        if keyword.arg == "axis":
            return Slot(keyword, "value")
    position = 0 if receiver(call) else 1
    is_by_position = len(call.args) == position + 1 and callee(call) not in ("repeat", "split", "take")
    return Slot(call, "args", position) if is_by_position else None


def keepdims(code: Code) -> Iterator[Edit]:
    reductions = _numpy_calls(code, *REDUCTIONS)
    lacking = [slot for slot in reductions if not _keeps_dims(slot.node) and _axis_of(slot.node)]
    adding = [_with_keywords(Kind.KEEPDIMS, slot, keepdims="True") for slot in lacking]
    removing = [
        _with_keywords(Kind.EXTRA_KEEPDIMS, slot, keepdims=None) for slot in reductions if _keeps_dims(slot.node)
    ]
    for edits in (adding, removing):
        yield from edits
        yield from together(edits)


def axis(code: Code) -> Iterator[Edit]:
    sites = _numpy_calls(code, *REDUCTIONS, *_ALONG_AN_AXIS)
    sites += [
        slot for slot in code.find(ast.Call) if slot not in sites and any(k.arg == "axis" for k in slot.node.keywords)
    ]
    for value in [name for name in code.parameters if name in ("axis", "dim")] + list(_AXES):
        by_old_axis: dict[str, list[Edit]] = {}
        for slot in sites:
            kind = Kind.AXIS if value in _AXES else Kind.AXIS_IGNORED
            if old := _axis_of(slot.node):
                if (text := ast.unparse(old.node)) != value:
                    by_old_axis.setdefault(text, []).append(Edit(kind, slot, [(old, build(value, old.node))], value))
                continue
            by_old_axis.setdefault("", []).append(_with_keywords(Kind.NO_AXIS, slot, value, axis=value))
            if callee(slot.node) in REDUCTIONS and value in ("axis", "-1"):
                by_old_axis.setdefault("kept", []).append(
                    _with_keywords(Kind.NO_AXIS, slot, value, axis=value, keepdims="True")
                )
        for edits in by_old_axis.values():
            yield from edits
            yield from together(edits)


def shape_index(code: Code) -> Iterator[Edit]:
    """`x.shape[0]` and `len(x)` count from the front, where batch axes come."""
    sizes = [(slot, slot.node.args[0]) for slot in code.calls("len") if len(slot.node.args) == 1]
    sizes += [(slot, slot.node.value) for slot in code.find(ast.Attribute) if slot.node.attr == "size"]
    for slot in code.find(ast.Subscript):
        if getattr(slot.node.value, "attr", "") == "shape" and number(slot.node.slice) is not None:
            sizes.append((slot, slot.node.value.value))
    for index in ("-1", "-2", "-3", "0"):
        edits = [
            rewriting(Kind.SIZE, slot, f"_A.shape[{index}]", A=array)
            for slot, array in sizes
            if not code.known.is_a_batch_axis(ast.unparse(array), int(index))
        ]
        yield from edits
        yield from together(edits)
    for slot in code.find(ast.Assign):
        target, value = slot.node.targets[0], slot.node.value
        if isinstance(target, ast.Tuple) and "shape" in ast.unparse(value):
            array = value.value if isinstance(value, ast.Subscript) else value
            new = build(f"_A[-{len(target.elts)}:]", value, A=array)
            yield replacing(Kind.LEADING_AXES, Slot(slot.node, "value"), new)


def transposes(code: Code) -> Iterator[Edit]:
    sites = [(slot, slot.node.value) for slot in code.find(ast.Attribute) if slot.node.attr in ("T", "mT")]
    for slot in code.calls("transpose", "swapaxes", "moveaxis", "permute", "t"):
        if array := receiver(slot.node) or (slot.node.args or [None])[0]:
            sites.append((slot, array))
    for pair in _AXIS_PAIRS:
        edits = [
            rewriting(_transpose_kind(slot.node), slot, f"np.swapaxes(_A, {pair})", A=array) for slot, array in sites
        ]
        yield from edits
        yield from together(edits)
    removals = [replacing(Kind.EXTRA_TRANSPOSE, slot, array) for slot, array in sites]
    yield from removals
    yield from together(removals)
    products = [
        rewriting(Kind.DOT, slot, "_A @ _B", A=operands[0], B=operands[1])
        for slot in code.calls("dot")
        if len(operands := [node for node in (receiver(slot.node), *slot.node.args) if node]) == 2
    ]
    yield from products
    yield from together(products)


def _transpose_kind(node: ast.AST) -> Kind:
    if not isinstance(node, ast.Call):
        return Kind.SWAPPED_AXES if getattr(node, "attr", "") == "mT" else Kind.REVERSES_ALL_AXES
    axes = [*node.args[not receiver(node) :], *node.keywords]
    if not axes:
        return Kind.REVERSES_ALL_AXES
    # `transpose(1, 0)` is NumPy's own way for a matrix.
    is_torch_style = callee(node) == "transpose" and len(axes) == 2 and {*map(number, axes)} != {0, 1}
    return Kind.TORCH_TRANSPOSE if is_torch_style else Kind.SWAPPED_AXES


def missing_transpose(code: Code) -> Iterator[Edit]:
    for slot in code.quantities():
        is_factor = isinstance(getattr(slot.parent, "op", None), ast.MatMult)
        is_factor = is_factor or callee(slot.parent) in ("dot", "matmul")
        if is_factor or isinstance(slot.parent, ast.Return):
            yield rewriting(Kind.MISSING_TRANSPOSE, slot, "np.swapaxes(_A, -1, -2)")
        if callee(slot.node) == "reshape" or getattr(slot.parent, "attr", "") == "reshape":
            yield rewriting(Kind.MISSING_TRANSPOSE, slot, "np.swapaxes(_A, -3, -2)")


def indexing(code: Code) -> Iterator[Edit]:
    """`x[:, 0]` counts axes from the front, and an einsum without `...` knows no batch."""
    sites = [slot for slot in code.find(ast.Subscript) if isinstance(slot.node.slice, ast.Tuple)]
    sites = [slot for slot in sites if ast.unparse(slot.node.slice.elts[0]) == ":"]
    edits = [
        Edit(Kind.LEADING_AXES, slot, [(Slot(slot.node.slice, "elts", 0), build("...", slot.node))]) for slot in sites
    ]
    yield from edits
    yield from together(edits)
    for slot in code.calls("einsum"):
        text = getattr((slot.node.args or [None])[0], "value", None)
        if isinstance(text, str):
            for kind, changed in _einsum_variants(text.replace(" ", "")):
                yield replacing(kind, Slot(slot.node, "args", 0), build(repr(changed), slot.node))


def _einsum_variants(text: str) -> Iterator[tuple[Kind, str]]:
    if "..." not in text:
        yield Kind.LEADING_AXES, re.sub(r"(^|,|->)", r"\1...", text)
        yield Kind.LEADING_AXES, text.replace(text[:1], "...")
    letters = sorted(set(filter(str.isalpha, text)))
    for index, letter in enumerate(text):
        if letter.isalpha():
            if text[index + 1 : index + 2].isalpha():
                yield Kind.EINSUM, text[:index] + text[index + 1] + letter + text[index + 2 :]
            yield from ((Kind.EINSUM, text[:index] + other + text[index + 1 :]) for other in letters if other != letter)


def _is_broadcast(slot: Slot) -> bool:
    is_an_operand = isinstance(slot.parent, (ast.BinOp, ast.AugAssign, ast.Compare)) or callee(slot.parent) == "where"
    return is_an_operand and not isinstance(getattr(slot.parent, "op", None), ast.MatMult)


def new_axis(code: Code) -> Iterator[Edit]:
    sites = code.quantities()
    if code.known.fault == Fault.VALUES:  # the shape is right, so it can only change how two arrays are lined up
        sites = [slot for slot in sites if _is_broadcast(slot)]
    for index in ("..., None", "..., None, :, :", "..., None, :"):
        for slot in sites:
            if not isinstance(slot.node, ast.Name) or code.known.sort_of(slot.node.id) != "number":
                template = f"(None if _A is None else _A[{index}])" if index.count(":") == 2 else f"_A[{index}]"
                new = build(template, slot.node, A=slot.node)
                yield replacing(Kind.NEW_AXIS, slot, new)
