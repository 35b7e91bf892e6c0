"""Mistakes with statements: a result thrown away, what is returned, conditions, indentation and order."""

import ast
import itertools
import re
from collections.abc import Iterator
from typing import Any

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.tree import Code, Edit, Slot, build, replacing, rewriting, together
from autograder.engine.diagnose.syntax import callee, number, quote
from autograder.engine.model.enums import Fault


def _block(slot: Slot) -> tuple[Slot, list[ast.stmt], int]:
    block = Slot(slot.parent, slot.field)
    return block, block.node, slot.position or 0


def _filled(statements: list[ast.stmt], like: ast.stmt) -> list[ast.stmt]:
    return statements or [ast.copy_location(ast.Pass(), like)]


def _is_the_stubs(node: ast.stmt) -> bool:
    return isinstance(node, ast.Raise) and "NotImplemented" in ast.unparse(node)


def _inner(code: Code) -> list[Slot]:
    return [slot for slot in code.statements if not isinstance(slot.parent, ast.Module)]


def conditions(code: Code) -> Iterator[Edit]:
    tests = [Slot(slot.node, "test") for slot in code.find(ast.If, ast.IfExp)]
    edits = []
    for slot in tests:
        test: Any = slot.node
        if isinstance(test, ast.Name):
            edits.append(rewriting(Kind.NONE_TEST, slot, "_A is not None"))
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            edits.append(rewriting(Kind.NONE_TEST, slot, "_A is None", A=test.operand))
        elif isinstance(test, ast.Compare) and ast.unparse(test.comparators[0]) == "None":
            if isinstance(test.ops[0], (ast.Eq, ast.NotEq)):
                template = "_A is None" if isinstance(test.ops[0], ast.Eq) else "_A is not None"
                edits.append(rewriting(Kind.NONE_TEST, slot, template, A=test.left))
            else:
                yield replacing(Kind.CONDITION, slot, test.left)
        elif callee(test) in ("any", "all") and isinstance(test.func, ast.Attribute):
            edits.append(rewriting(Kind.CONDITION, slot, "_A is not None", A=test.func.value))
    edits = [edit for edit in edits if edit.kind is not Kind.NONE_TEST or "truth value" in code.known.error]
    yield from edits
    yield from together(edits)
    yield from (rewriting(Kind.CONDITION, slot, "not _A") for slot in tests)


def branches(code: Code) -> Iterator[Edit]:
    """Never take one side of an `if`. If that is enough, the fault is on that side and not in the condition."""
    for slot in code.find(ast.If):
        node, (_, statements, index) = slot.node, _block(slot)
        test, words = Slot(node, "test"), quote(node.test)
        yield Edit(Kind.BRANCH, Slot(node, "body", 0), [(test, build("False", node))], words)
        always = [(test, build("True", node))]
        if node.orelse:
            yield Edit(Kind.BRANCH, Slot(node, "orelse", 0), always, words)
        elif isinstance(node.body[-1], ast.Return) and index + 1 < len(statements):
            yield Edit(Kind.BRANCH, Slot(slot.parent, slot.field, index + 1), always, words)
        else:
            yield Edit(Kind.NEEDLESS_CONDITION, slot, always, words)


def none_guards(code: Code) -> Iterator[Edit]:
    optional = [name for name in code.parameters if code.known.values.get(name, 0) is None]
    for name, slot in itertools.product(optional, _inner(code)):
        if isinstance(slot.node, (ast.Assign, ast.AugAssign)) and re.search(rf"\b{name}\b", ast.unparse(slot.node)):
            target = ast.unparse(slot.node.targets[0]) if isinstance(slot.node, ast.Assign) else ""
            is_new = code.bound_at.get(target) == slot.node.lineno
            otherwise = [build(f"{target} = None", slot.node)] if is_new else []
            guard = ast.If(build(f"{name} is not None", slot.node), [slot.node], otherwise)
            block, statements, index = _block(slot)
            guarded = [*statements[:index], ast.copy_location(guard, slot.node), *statements[index + 1 :]]
            yield Edit(Kind.NONE_GUARD, slot, [(block, guarded)], name)


def discarded_results(code: Code) -> Iterator[Edit]:
    for slot in _inner(code):
        node = slot.node
        if not isinstance(node, ast.Expr) or isinstance(node.value, ast.Constant) or callee(node.value) == "print":
            continue
        names = [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name) and inner.id in code.bound_at]
        for name in dict.fromkeys(names):
            yield rewriting(Kind.DISCARDED, slot, f"{name} = _A", name, A=node.value)


def misdirected_results(code: Code) -> Iterator[Edit]:
    """A new value goes into a variable that nothing reads, instead of updating the one that it should."""
    for slot in code.find(ast.Assign):
        target = slot.node.targets[0]
        if isinstance(target, ast.Name) and target.id in code.unused:
            for name in code.variables(target.lineno - 1):
                new = ast.copy_location(ast.Name(name, ast.Store()), target)
                yield Edit(Kind.DISCARDED, slot, [(Slot(slot.node, "targets", 0), new)], name)


def returns(code: Code) -> Iterator[Edit]:
    for function in (slot.node for slot in code.find(ast.FunctionDef)):
        last = Slot(function, "body", len(function.body) - 1)
        node = last.node
        if any(isinstance(inner, ast.Return) for inner in ast.walk(node)):
            continue
        if isinstance(node, ast.Raise) and not _is_the_stubs(node):
            continue
        kind = Kind.LEFTOVER_RAISE if _is_the_stubs(node) else Kind.NO_RETURN
        if isinstance(node, ast.Expr):
            shown = node.value.args[-1] if callee(node.value) == "print" and node.value.args else node.value  # type: ignore[attr-defined]
            yield rewriting(kind, last, "return _A", A=shown)
        all_unused = [", ".join(code.unused)] if len(code.unused) > 1 else []
        for value in all_unused + code.variables(function.end_lineno + 1)[::-1]:
            body = function.body[: -1 if kind == Kind.LEFTOVER_RAISE else None] + [build(f"return {value}", node)]
            yield Edit(kind, last, [(Slot(function, "body"), body)])


def returned_items(code: Code) -> Iterator[Edit]:
    """One too many or too few."""
    if code.known.fault in (Fault.SHAPE, Fault.VALUES):  # so it has the right items
        return
    # The exercise says nothing of what those return.
    inner = [node for node in ast.walk(code.module) if isinstance(node, ast.FunctionDef)][1:]
    is_one_function = isinstance(code.module.body[0], ast.FunctionDef)
    of_inner_functions = {node for function in inner if is_one_function for node in ast.walk(function)}
    for slot in code.find(ast.Return):
        value, site = slot.node.value, Slot(slot.node, "value")
        if value is None or slot.node in of_inner_functions:
            continue
        items = value.elts if isinstance(value, ast.Tuple) else [value]
        shorter = [items[:index] + items[index + 1 :] for index in range(len(items))] if len(items) > 1 else []
        for rest in shorter:
            new = rest[0] if len(rest) == 1 else ast.copy_location(ast.Tuple(rest, ast.Load()), value)
            yield replacing(Kind.RETURN_EXTRA, site, new)
        arrays = sorted(code.variables(value.lineno, "array", "list"), key=lambda name: -code.bound_at[name])
        for name in arrays:
            for longer in ([*items, build(name, value)], [build(name, value), *items]):
                yield replacing(
                    Kind.RETURN_MISSING, site, ast.copy_location(ast.Tuple(longer, ast.Load()), value), name
                )


def tuples(code: Code) -> Iterator[Edit]:
    """A function returns a pair where one array is assumed, or the reverse."""
    own_calls = [slot for slot in code.calls(*code.known.namespace) if isinstance(slot.node.func, ast.Name)]
    returned = code.known.returned
    own_calls = [slot for slot in own_calls if isinstance(returned.get(callee(slot.node), ()), tuple)]
    pairs = [slot for slot in code.find(ast.Name) if code.known.holds_arrays(slot.node.id)]
    for index in (0, 1):
        for sites in (own_calls, pairs):
            edits = [rewriting(Kind.NOT_UNPACKED, slot, f"_A[{index}]") for slot in sites]
            yield from edits
            for name in dict.fromkeys(callee(slot.node) for slot in sites):
                yield from together([edit for edit in edits if callee(edit.at.node) == name])
    for slot in code.find(ast.Assign):
        target = slot.node.targets[0]
        if isinstance(target, ast.Tuple) and hasattr(returned.get(callee(slot.node.value)), "shape"):
            yield Edit(
                Kind.NOT_A_PAIR, slot, [(Slot(slot.node, "targets", 0), target.elts[0])], callee(slot.node.value)
            )


def accumulation(code: Code) -> Iterator[Edit]:
    for slot in _inner(code):
        node = slot.node
        if isinstance(node, ast.AugAssign):
            yield replacing(Kind.OPERATOR, slot, ast.copy_location(ast.Assign([node.target], node.value), node))
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], (ast.Name, ast.Subscript)):
            if number(node.value) == 0:
                continue  # adding 0 only deletes the line
            added = ast.AugAssign(node.targets[0], ast.Add(), node.value)
            yield replacing(Kind.OVERWRITTEN, slot, ast.copy_location(added, node))


def indentation(code: Code) -> Iterator[Edit]:
    for slot in _inner(code):
        node = slot.node
        if not isinstance(node, (ast.For, ast.While, ast.If)):
            continue
        block, statements, index = _block(slot)
        before, after, body = statements[:index], statements[index + 1 :], Slot(node, "body")
        for count in range(1, len(node.body)):
            moved = [(body, node.body[:-count]), (block, [*before, node, *node.body[-count:], *after])]
            yield Edit(Kind.INDENTED_TOO_FAR, Slot(node, "body", len(node.body) - count), moved)
        for count in range(1, min(len(after), 2) + 1):
            moved = [(body, node.body + after[:count]), (block, [*before, node, *after[count:]])]
            yield Edit(Kind.NOT_INDENTED, Slot(slot.parent, slot.field, index + 1), moved)
        if len(node.body) > 1:
            moved = [(body, node.body[1:]), (block, [*before, node.body[0], node, *after])]
            yield Edit(Kind.INDENTED_TOO_FAR, Slot(node, "body", 0), moved)
        if before and not isinstance(node, ast.If):
            moved = [(body, before[-1:] + node.body), (block, [*before[:-1], node, *after])]
            yield Edit(Kind.NOT_INDENTED, Slot(slot.parent, slot.field, index - 1), moved)
        if isinstance(node, ast.For):
            site = Slot(node, "iter")
            yield replacing(Kind.LOOP_DIRECTION, site, build("reversed(list(_A))", node.iter, A=node.iter))


def statement_order(code: Code) -> Iterator[Edit]:
    for slot in _inner(code):
        block, statements, index = _block(slot)
        rest = statements[:index] + statements[index + 1 :]
        kind = Kind.LEFTOVER_RAISE if _is_the_stubs(slot.node) else Kind.EXTRA_STATEMENT
        yield Edit(kind, slot, [(block, _filled(rest, slot.node))])
        if index + 1 < len(statements) and not isinstance(statements[index + 1], ast.Return):
            yield Edit(Kind.STATEMENT_ORDER, slot, [(block, [*rest[: index + 1], slot.node, *rest[index + 1 :]])])
