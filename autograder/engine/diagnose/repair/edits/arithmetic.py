"""Mistakes in a formula: an operator, a number, a parenthesis, or a step too many or too few."""

import ast
import itertools
import re
from collections.abc import Iterator

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.tree import Code, Edit, Slot, build, replacing, rewriting, swapping, together
from autograder.engine.diagnose.syntax import callee, defaults_of, number, receiver

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Div, ast.MatMult, ast.Pow, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv, ast.Sub),
    ast.FloorDiv: (ast.Div, ast.Mod, ast.Mult),
    ast.Mod: (ast.FloorDiv,),
    ast.MatMult: (ast.Mult,),
    ast.Pow: (ast.Mult,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.Lt: (ast.LtE, ast.Gt, ast.GtE, ast.NotEq),
    ast.LtE: (ast.Lt, ast.GtE, ast.Gt),
    ast.Gt: (ast.GtE, ast.Lt, ast.LtE, ast.NotEq),
    ast.GtE: (ast.Gt, ast.LtE, ast.Lt),
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot, ast.Eq),
    ast.IsNot: (ast.Is, ast.NotEq),
}
_LARGE = 8  # a formula's 10000 is no candidate for an index or a count
_MISSING_STEPS = (
    "np.sqrt(_A)", "-_A", "_A ** 2", "np.exp(_A)", "np.log(_A)", "1 - _A", "1 / _A", "np.tanh(_A)", "np.mean(_A)",
    "np.sum(_A)", "np.abs(_A)", "np.maximum(_A, 0)", "softmax(_A)", "_A + 1", "_A - 1", "2 * _A", "_A / 2",
)  # fmt: skip
_KIND_OF_STEP = {"-_A": Kind.SIGN, "_A + 1": Kind.OFF_BY_ONE, "_A - 1": Kind.OFF_BY_ONE}
_KIND_OF_OPERATOR = {ast.Is: Kind.CONDITION, ast.IsNot: Kind.CONDITION, ast.MatMult: Kind.ELEMENTWISE}


def float_sizes(code: Code) -> Iterator[Edit]:
    if re.search(r"float\w*' object cannot be interpreted|indices must be int|only integers", code.known.error):
        divisions = [slot for slot in code.find(ast.BinOp) if isinstance(slot.node.op, ast.Div)]
        edits = [Edit(Kind.FLOAT_SIZE, slot, [(Slot(slot.node, "op"), ast.FloorDiv())]) for slot in divisions]
        yield from edits
        yield from together(edits)


def operators(code: Code) -> Iterator[Edit]:
    by_swap: dict[tuple[type, type], list[Edit]] = {}
    for slot in code.find(ast.BinOp, ast.AugAssign, ast.Compare):
        site = Slot(slot.node, "ops", 0) if isinstance(slot.node, ast.Compare) else Slot(slot.node, "op")
        for other in _OPERATORS.get(type(site.node), ()):
            kind = Kind.CARET if isinstance(site.node, ast.BitXor) else _KIND_OF_OPERATOR.get(other, Kind.OPERATOR)
            by_swap.setdefault((type(site.node), other), []).append(Edit(kind, slot, [(site, other())]))
    for edits in by_swap.values():
        yield from edits
        yield from together(edits)
    reversals = [
        swapping(Kind.OPERAND_ORDER, slot, Slot(slot.node, "left"), Slot(slot.node, "right"))
        for slot in code.find(ast.BinOp)
        if not isinstance(slot.node.op, (ast.Add, ast.Mult))
    ]
    yield from reversals
    yield from together([edit for edit in reversals if isinstance(edit.at.node.op, ast.MatMult)])
    for slot in code.find(ast.UnaryOp):
        yield replacing(Kind.SIGN if isinstance(slot.node.op, ast.USub) else Kind.CONDITION, slot, slot.node.operand)
        if isinstance(slot.node.op, ast.Not):
            yield rewriting(Kind.OPERATOR, slot, "~_A", A=slot.node.operand)


def constants(code: Code) -> Iterator[Edit]:
    by_swap: dict[tuple[float, str], list[Edit]] = {}
    for slot in code.expressions:
        node = slot.node
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):
            yield rewriting(Kind.CONSTANT, slot, str(not node.value))
        elif isinstance(node, ast.Attribute) and node.attr in ("inf", "nan"):
            yield rewriting(Kind.SIGN if node.attr == "inf" else Kind.CONSTANT, slot, "-np.inf")
        elif (value := number(node)) is not None and number(slot.parent) is None:
            for kind, text in _other_numbers(code, slot, value):
                by_swap.setdefault((value, text), []).append(rewriting(kind, slot, text, text))
    for edits in sorted(by_swap.values(), key=lambda edits: edits[0].kind != Kind.HARD_CODED):
        yield from edits
        yield from together(edits)


def _other_numbers(code: Code, slot: Slot, value: float) -> Iterator[tuple[Kind, str]]:
    is_axis = (
        getattr(slot.parent, "arg", "") == "axis" or getattr(getattr(slot.parent, "value", None), "attr", "") == "shape"
    )
    if is_axis:
        return
    is_index = isinstance(slot.parent, (ast.Subscript, ast.Slice))
    if isinstance(slot.parent, ast.arguments):
        for name, default in defaults_of(slot.parent).items():
            if default is slot.node and name in code.known.defaults and number(code.known.defaults[name]) != value:
                yield Kind.DEFAULT, ast.unparse(code.known.defaults[name])
        return
    for name in code.variables(slot.node.lineno, "number"):
        # A tiny `eps` can pass for 0, so it would seem to mend `ddof=1`.
        if value == 1 and isinstance(value, int) and isinstance(code.known.values.get(name), float):
            continue
        if name in code.unused or (abs(value) > 1 and not is_index) or isinstance(value, float):
            yield Kind.HARD_CODED, name
    is_count = isinstance(value, int) and abs(value) < _LARGE
    if isinstance(value, int) and value > 1 and not is_index:
        for name in (name for name in code.parameters if code.known.sort_of(name) == "array"):
            yield from ((Kind.HARD_CODED, f"{name}.shape[{index}]") for index in (-1, -2))
    others = [value + 1, value - 1] if is_count else []
    others += [other for other in code.known.constants if not is_index and (abs(other) < _LARGE or not is_count)]
    yield from ((Kind.CONSTANT, repr(other)) for other in dict.fromkeys(others) if other != value)
    if value:
        yield Kind.SIGN, repr(-value)
    is_a_filling = isinstance(slot.parent, ast.Assign) or callee(slot.parent) in ("where", "full", "full_like")
    if is_a_filling or isinstance(slot.parent, ast.IfExp) or abs(value) > _LARGE:
        yield Kind.CONSTANT, "-np.inf"


def parentheses(code: Code) -> Iterator[Edit]:
    def binary(left: ast.expr, op: ast.operator, right: ast.expr) -> ast.BinOp:
        return ast.copy_location(ast.BinOp(left, op, right), left)

    def with_first(call: ast.Call, argument: ast.expr) -> ast.Call:
        return ast.copy_location(ast.Call(call.func, [argument, *call.args[1:]], call.keywords), call)

    for slot in code.find(ast.BinOp, ast.Call):
        node, regrouped = slot.node, list[ast.expr]()
        if isinstance(node, ast.BinOp):
            left, right = node.left, node.right
            if isinstance(left, ast.BinOp):
                regrouped.append(binary(left.left, left.op, binary(left.right, node.op, right)))
                regrouped.append(binary(binary(left.left, node.op, right), left.op, left.right))
            if isinstance(right, ast.BinOp):
                regrouped.append(binary(binary(left, node.op, right.left), right.op, right.right))
            if isinstance(left, ast.Call) and left.args:
                regrouped.append(with_first(left, binary(left.args[0], node.op, right)))
            if isinstance(right, ast.Call) and right.args:
                regrouped.append(with_first(right, binary(left, node.op, right.args[0])))
        elif node.args and isinstance(inner := node.args[0], ast.BinOp):
            regrouped.append(binary(with_first(node, inner.left), inner.op, inner.right))
            regrouped.append(binary(inner.left, inner.op, with_first(node, inner.right)))
        elif node.args and isinstance(inner, ast.Call) and inner.args:
            regrouped.append(with_first(inner, with_first(node, inner.args[0])))
        yield from (replacing(Kind.PARENTHESES, slot, new) for new in regrouped)


def extra_steps(code: Code) -> Iterator[Edit]:
    for slot in code.find(ast.BinOp, ast.Call, ast.Subscript):
        node = slot.node
        if isinstance(node, ast.BinOp):
            kept = [node.left, node.right]
        elif isinstance(node, ast.Call):
            kept = [inner] if (inner := receiver(node)) else node.args[:1]
        else:
            kept = [node.value] if isinstance(node.ctx, ast.Load) else []
        yield from (replacing(Kind.EXTRA_STEP, slot, inner) for inner in kept if number(inner) is None)


def number_types(code: Code) -> Iterator[Edit]:
    """An array made like a boolean or integer one cannot hold real numbers."""
    makers = ("zeros_like", "ones_like", "full_like", "empty_like", "zeros", "empty", "full", "copy", "astype")
    for slot in code.calls(*makers):
        if callee(slot.node) == "astype" and slot.node.args:
            for dtype in ("float", "bool"):
                yield Edit(Kind.DTYPE, slot, [(Slot(slot.node, "args", 0), build(dtype, slot.node))])
        else:
            yield rewriting(Kind.DTYPE, slot, "_A.astype(float)")


def missing_steps(code: Code) -> Iterator[Edit]:
    sites = code.quantities()
    for slot in sites:
        if isinstance(slot.node, ast.Name) and getattr(code.known.values.get(slot.node.id), "dtype", None) == "bool":
            yield rewriting(Kind.CONDITION, slot, "~_A")
    # A function that the formula does not have can only make up for a fault elsewhere.
    steps = [
        text for text in _MISSING_STEPS if callee(ast.parse(text, mode="eval").body) in ("", *code.known.functions)
    ]
    # Where a quantity is compared with a number, it is the number or the comparison that is wrong.
    sites = [
        s for s in sites if not (isinstance(s.parent, ast.Compare) and number(s.parent.comparators[0]) is not None)
    ]
    for template, slot in itertools.product(steps, sites):
        yield rewriting(_KIND_OF_STEP.get(template, Kind.MISSING_STEP), slot, template)


def missing_terms(code: Code) -> Iterator[Edit]:
    """A bias that is never looked up, or a residual that is never added."""
    mentioned = {slot.node.value for slot in code.find(ast.Constant)}
    terms = [
        f"{name}[{key!r}]"
        for name in code.parameters
        if isinstance(value := code.known.values.get(name), dict)
        for key, item in value.items()
        if key not in mentioned and hasattr(item, "shape")
    ]
    sites = [slot for slot in code.quantities() if not isinstance(slot.node, ast.Name) or callee(slot.parent)]
    for term, operator, slot in itertools.product(terms, "+@*", sites):
        yield rewriting(Kind.MISSING_TERM, slot, f"_A {operator} {term}", term)


def missing_factors(code: Code) -> Iterator[Edit]:
    for slot in code.quantities():
        if isinstance(slot.parent, (ast.Assign, ast.Return)) or (callee(slot.parent) and slot.position == 0):
            for operator, sort in (("+", "array"), ("/", "number"), ("*", "array"), ("*", "number")):
                for name in code.variables(slot.node.lineno, sort):
                    yield rewriting(Kind.MISSING_TERM, slot, f"_A {operator} {name}", name)
