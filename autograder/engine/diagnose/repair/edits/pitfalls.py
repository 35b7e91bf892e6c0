"""Pitfalls of Python and NumPy: a name used for two things, shared rows, late binding, and defaults that surprise."""

import ast
import itertools
from collections.abc import Iterator

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.tree import Code, Edit, Slot, build, replacing, rewriting, together
from autograder.engine.diagnose.syntax import callee

_SAVED = "_earlier"
_NEEDED_KEYWORDS = {"meshgrid": "indexing='ij'", "linspace": "endpoint=False", "logspace": "endpoint=False"}
_NEEDED_KEYWORDS |= {"geomspace": "endpoint=False"}


def _stores(statement: ast.stmt) -> set[str]:
    return {n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def reused_names(code: Code) -> Iterator[Edit]:
    """A variable is given a new value while a later line still needs the old one."""
    loads = [slot for slot in code.find(ast.Name) if isinstance(slot.node.ctx, ast.Load)]
    for slot in code.statements:
        if not isinstance(slot.parent, ast.FunctionDef):
            continue
        statement, block, index = slot.node, Slot(slot.parent, slot.field), slot.position or 0
        for name in sorted(_stores(statement)):
            if code.bound_at.get(name, statement.lineno) >= statement.lineno:
                continue
            saving = (block, [*block.node[:index], build(f"{_SAVED} = {name}", statement), *block.node[index:]])
            later = [load for load in loads if load.node.id == name and load.node.lineno >= statement.lineno]
            culprit = next(
                s for s in code.statements[::-1] if s.node in ast.walk(statement) and name in _stores(s.node)
            )
            is_assigned = any(getattr(target, "id", "") == name for target in getattr(culprit.node, "targets", ()))
            runs_once = is_assigned and not isinstance(statement, (ast.For, ast.While))
            readers = [load for load in later if load.node.lineno > culprit.node.end_lineno]
            for group in [[load] for load in later] + [later[start:] for start in range(len(later) - 1)]:
                if runs_once and all(load in group for load in readers):
                    continue  # nothing would read the new value, so the step is superfluous and its name innocent
                renamed = [(load, build(_SAVED, load.node)) for load in group]
                yield Edit(Kind.REUSED_NAME, culprit, [*renamed, saving], name)


def empty_arrays(code: Code) -> Iterator[Edit]:
    sites = [slot for slot in code.calls("empty", "empty_like") if isinstance(slot.node.func, ast.Attribute)]
    for filling in ("zeros", "ones"):
        edits = [
            Edit(Kind.NEVER_FILLED, slot, [(Slot(slot.node.func, "attr"), callee(slot.node).replace("empty", filling))])
            for slot in sites
        ]
        yield from edits
        yield from together(edits)


def shared_objects(code: Code) -> Iterator[Edit]:
    for slot in code.find(ast.BinOp):
        node = slot.node
        if isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
            yield rewriting(Kind.SHARED_ROWS, slot, "[_A for _ in range(_B)]", A=node.left.elts[0], B=node.right)
    for slot in code.find(ast.Lambda):
        node = slot.node
        own = [argument.arg for argument in node.args.args]
        outer = {n.id for n in ast.walk(node.body) if isinstance(n, ast.Name) and code.bound_at.get(n.id)} - set(own)
        if outer and not node.args.defaults:
            bound = ", ".join([*own, *(f"{name}={name}" for name in sorted(outer))])
            yield rewriting(Kind.LATE_BINDING, slot, f"lambda {bound}: _A", A=node.body)
    for slot in code.find(ast.Assign):
        if isinstance(slot.node.value, ast.Name):
            site = Slot(slot.node, "value")
            yield Edit(Kind.ALIAS, slot, [(site, build("np.copy(_A)", site.node, A=site.node))], site.node.id)


def surprising_defaults(code: Code) -> Iterator[Edit]:
    for slot in code.calls(*_NEEDED_KEYWORDS):
        call, text = slot.node, _NEEDED_KEYWORDS[callee(slot.node)]
        keywords = [*call.keywords, *build(f"f({text})", call).keywords]
        yield Edit(Kind.NEEDS_KEYWORD, slot, [(Slot(call, "keywords"), keywords)], text.partition("=")[0])
    for slot, axis in itertools.product(code.calls("hstack", "vstack"), (-1, -2)):
        if slot.node.args:
            yield rewriting(Kind.LEADING_AXES, slot, f"np.concatenate(_A, {axis})", A=slot.node.args[0])


def slices(code: Code) -> Iterator[Edit]:
    """A bound too many, a `:` for a loop's index, an index that lacks its stride, a slice that was not copied along."""
    sites = code.find(ast.Slice)
    by_text: dict[str, list[Slot]] = {}
    for slot in sites:
        by_text.setdefault(ast.unparse(slot.node), []).append(slot)
    for text, slots in by_text.items():
        first = slots[0].node
        others = [other[0].node for key, other in by_text.items() if key != text]
        if text == ":":
            others += [build(name, first) for name in code.variables(first.lineno, "number") if code.bound_at[name]]
        elif first.step is None:
            others.insert(0, build("_A[:]", first).slice)
        for other in others:
            edits = [replacing(Kind.INDEX, slot, other) for slot in slots]
            yield from together(edits)
            yield from edits
    for slot in code.find(ast.Subscript):
        names = [s for s in code.find(ast.Name) if s.node in ast.walk(slot.node.slice)]
        for name in dict.fromkeys(s.node.id for s in names):
            for stride in code.variables(slot.node.lineno, "number") if code.bound_at.get(name) else ():
                scaled = [(s, build(f"_A * {stride}", s.node, A=s.node)) for s in names if s.node.id == name]
                yield Edit(Kind.INDEX, slot, scaled)


def counts(code: Code) -> Iterator[Edit]:
    """A size is taken from a variable that equals the right one only in the student's example."""
    arrays = [name for name in code.bound_at if code.known.sort_of(name) == "array"][:5]
    sizes = [f"len({name})" for name in code.parameters if code.known.sort_of(name) == "list"]
    axes = [(name, axis) for axis in (-1, -2) for name in arrays if not code.known.is_a_batch_axis(name, axis)]
    sizes += [f"{name}.shape[{axis}]" for name, axis in axes]
    counted = [s for s in code.find(ast.Name) if isinstance(code.known.values.get(s.node.id), int)]
    for name, size in itertools.product(code.parameters, sizes):
        edits = [rewriting(Kind.TOO_LARGE, s, f"min(_A, {size})", name) for s in counted if s.node.id == name]
        if "out of bounds" in code.known.error:
            yield from together(edits) if len(edits) > 1 else edits
    for slot in counted:
        is_an_id = isinstance(slot.parent, ast.Compare) and isinstance(slot.parent.ops[0], (ast.Eq, ast.NotEq))
        if slot.node.id in code.bound_at and not is_an_id:
            yield from (rewriting(Kind.SIZE, slot, size) for size in sizes)
