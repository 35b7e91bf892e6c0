"""Mistakes with names: the wrong variable, key or function, and arguments dropped or out of order."""

import ast
import difflib
import inspect
import itertools
from collections.abc import Iterator

import numpy as np

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.repair.tree import Code, Edit, Slot, build, replacing, rewriting, together
from autograder.engine.diagnose.syntax import callee, receiver

_CONFUSED = [
    family.split()
    for family in (
        "tril triu", "sin cos", "max min", "maximum minimum", "max maximum", "min minimum", "sum mean", "std var",
        "log log2 log10 log1p exp", "zeros ones", "zeros_like ones_like", "stack concatenate", "repeat tile",
        "argmax argmin max", "append extend", "outer dot multiply matmul", "sqrt square", "cumsum sum", "any all",
        "sort argsort", "floor ceil", "hstack vstack", "reshape transpose", "add subtract", "multiply divide",
    )
]  # fmt: skip
_TORCH_WORDS = {"dim": "axis", "keepdim": "keepdims", "keep_dims": "keepdims", "axes": "axis", "diagonal": "k"}


def _loads(code: Code) -> list[Slot]:
    return [slot for slot in code.find(ast.Name) if isinstance(slot.node.ctx, ast.Load)]


def outside_names(code: Code) -> Iterator[Edit]:
    """A name that the function does not define: a typo, or a global left over from an experiment."""
    namespace = code.known.namespace
    outside: dict[str, list[Slot]] = {}
    for slot in _loads(code):
        if slot.node.id not in code.bound_at:
            outside.setdefault(slot.node.id, []).append(slot)
    for name, slots in outside.items():
        line = slots[-1].node.lineno
        if name in namespace:
            is_data = code.known.sort_of(name) in ("array", "number", "dict", "list")
            kind, meant = Kind.GLOBAL, _replacements_for(code, name, line) if is_data else []
        elif name in namespace["__builtins__"]:
            others = (name, f"{name}imum") if name in ("max", "min", "sum") else ()
            kind, meant = Kind.BUILTIN, [f"np.{other}" for other in others if hasattr(np, other)]
        else:
            similar = difflib.get_close_matches(name, [*code.bound_at, *namespace], cutoff=0.5)
            in_numpy = [f"np.{name}"] if hasattr(np, name) else []
            kind, meant = Kind.UNDEFINED, similar + in_numpy + _replacements_for(code, name, line)
        for text in meant:
            edits = [rewriting(kind, slot, text) for slot in slots]
            yield from together(edits)
            yield from edits


def _replacements_for(code: Code, name: str, line: int) -> list[str]:
    sort = code.known.sort_of(name)
    arrays = [other for other in code.parameters if code.known.sort_of(other) == "array"]
    sizes = [f"{array}.shape[{index}]" for array in arrays for index in (-1, -2)] if sort in ("number", None) else []
    return (code.variables(line, sort) if sort else code.variables(line)) + sizes


def keys(code: Code) -> Iterator[Edit]:
    known = code.known.keys
    sites = [s for s in code.find(ast.Constant) if isinstance(s.node.value, str) and callee(s.parent) != "einsum"]
    for slot in sites:
        for key in difflib.get_close_matches(slot.node.value.lower(), known, n=6, cutoff=0.2):
            if key != slot.node.value:
                yield rewriting(Kind.KEY, slot, repr(key))
                for group in _groups_from(slot, [other for other in sites if other.node.value == slot.node.value]):
                    yield from together([rewriting(Kind.KEY, other, repr(key)) for other in group])
    unknown = [slot for slot in sites if slot.node.value not in known]
    meant = [(slot, key) for slot in unknown for key in difflib.get_close_matches(slot.node.value.lower(), known, n=1)]
    yield from together([rewriting(Kind.KEY, slot, repr(key)) for slot, key in meant])
    for first, second in itertools.combinations([s for s in sites if s.node.value in known], 2):
        if first.node.value[:-1] == second.node.value[:-1] != "" and first.node.value != second.node.value:
            yield Edit(Kind.KEY, first, [(first, second.node), (second, first.node)])
    for slot in _loads(code):
        value = code.known.values.get(slot.node.id)
        if isinstance(value, dict) and not isinstance(slot.parent, ast.Attribute):
            for key in value if callee(slot.parent) or any(isinstance(v, dict) for v in value.values()) else ():
                yield rewriting(Kind.WHOLE_DICT, slot, f"_A[{key!r}]")


def dictionaries(code: Code) -> Iterator[Edit]:
    """`params.w1` for `params["w1"]`, and a dictionary passed whole where its items are the arguments."""
    dotted = [
        rewriting(Kind.ATTRIBUTE_KEY, slot, f"_A[{slot.node.attr!r}]", A=slot.node.value)
        for slot in code.find(ast.Attribute)
        if slot.node.attr in code.known.keys
    ]
    yield from together(dotted) if len(dotted) > 1 else dotted
    whole = []
    for slot in code.calls(*code.known.exercises):
        call = slot.node
        function = code.known.namespace.get(callee(call))
        if inspect.isfunction(function) and call.args:
            required = function.__code__.co_argcount - len(function.__defaults__ or ())
            if len(call.args) + len(call.keywords) < required:
                keyword = ast.copy_location(ast.keyword(None, call.args[-1]), call)
                changes = [(Slot(call, "args"), call.args[:-1]), (Slot(call, "keywords"), [keyword, *call.keywords])]
                whole.append(Edit(Kind.UNPACK_DICT, slot, changes, callee(call)))
    yield from whole
    yield from together(whole)


def functions(code: Code) -> Iterator[Edit]:
    by_swap: dict[tuple[str, str], list[Edit]] = {}
    for slot in code.find(ast.Call):
        call, name = slot.node, callee(slot.node)
        others = [other for family in _CONFUSED if name in family for other in family if other != name]
        if isinstance(call.func, ast.Name) and name == "sigmoid":
            others = ["np.tanh"]
        elif isinstance(call.func, ast.Name) and name in code.known.exercises:
            others = difflib.get_close_matches(name, code.known.exercises, cutoff=0.4)[1:]
        for other in others:
            template = f"_A.{other}" if isinstance(call.func, ast.Attribute) else other
            new = build(template, call, A=getattr(call.func, "value", call))
            by_swap.setdefault((name, other), []).append(replacing(Kind.FUNCTION, Slot(call, "func"), new))
        if name == "tanh" and "sigmoid" in {*code.known.namespace, *map(callee, (s.node for s in code.expressions))}:
            yield replacing(Kind.FUNCTION, Slot(call, "func"), build("sigmoid", call))
        if any(keyword.arg in _TORCH_WORDS for keyword in call.keywords):
            renamed = [(Slot(k, "arg"), _TORCH_WORDS[k.arg]) for k in call.keywords if k.arg in _TORCH_WORDS]
            by_swap.setdefault(("", ""), []).append(Edit(Kind.KEYWORD, slot, renamed))
    for (name, other), edits in by_swap.items():
        yield from edits
        yield from together(edits)
        if name < other and (other, name) in by_swap:
            yield from together(edits + by_swap[other, name])


def dropped_arguments(code: Code) -> Iterator[Edit]:
    for slot in code.find(ast.Call):
        call = slot.node
        function = code.known.namespace.get(call.func.id) if isinstance(call.func, ast.Name) else None
        if not inspect.isfunction(function):
            continue
        passed = {keyword.arg for keyword in call.keywords}
        parameters = list(inspect.signature(function).parameters)
        for parameter in [name for name in parameters[len(call.args) :] if name not in passed]:
            similar = difflib.get_close_matches(parameter, code.variables(call.lineno), cutoff=0.4)
            for name in dict.fromkeys(similar + [name for name in code.variables(call.lineno) if name in code.unused]):
                keyword = ast.copy_location(ast.keyword(parameter, build(name, call)), call)
                yield Edit(Kind.DROPPED_ARGUMENT, slot, [(Slot(call, "keywords"), [*call.keywords, keyword])], name)
        if len(call.args) + len(passed) < len(parameters):
            for position, name in itertools.product(range(len(call.args)), code.variables(call.lineno)):
                arguments = [*call.args[:position], build(name, call), *call.args[position:]]
                if name in code.unused or name == getattr(call.args[position], "id", None):
                    yield Edit(Kind.DROPPED_ARGUMENT, slot, [(Slot(call, "args"), arguments)], name)


def extra_arguments(code: Code) -> Iterator[Edit]:
    for slot in code.find(ast.Call):
        call = slot.node
        for keyword in call.keywords:
            rest = [other for other in call.keywords if other is not keyword]
            yield Edit(Kind.EXTRA_ARGUMENT, slot, [(Slot(call, "keywords"), rest)], ast.unparse(keyword))
        for index in {0, len(call.args) - 1} if len(call.args) > 1 else ():
            rest = call.args[:index] + call.args[index + 1 :]
            yield Edit(Kind.EXTRA_ARGUMENT, slot, [(Slot(call, "args"), rest)], ast.unparse(call.args[index]))


def argument_order(code: Code) -> Iterator[Edit]:
    for slot in code.find(ast.Call, ast.Tuple, ast.List, ast.IfExp):
        node = slot.node
        if isinstance(node, ast.IfExp):
            yield Edit(Kind.CONDITION, slot, [(Slot(node, "body"), node.orelse), (Slot(node, "orelse"), node.body)])
            continue
        field = "args" if isinstance(node, ast.Call) else "elts"
        items = getattr(node, field)
        if len(items) > 6:
            continue
        kind = Kind.UNPACK_ORDER if isinstance(getattr(node, "ctx", None), ast.Store) else Kind.ARGUMENT_ORDER
        if isinstance(slot.parent, ast.Return) and field == "elts":
            kind = Kind.RETURN_ORDER
        for i, j in itertools.combinations(range(len(items)), 2):
            yield Edit(kind, slot, [(Slot(node, field, i), items[j]), (Slot(node, field, j), items[i])])
        if kind != Kind.ARGUMENT_ORDER and len(items) > 2:
            for turned in (items[1:] + items[:1], items[-1:] + items[:-1]):
                yield Edit(kind, slot, [(Slot(node, field), turned)])


def unused_variables(code: Code) -> Iterator[Edit]:
    return _variables(code, unused=True)


def other_variables(code: Code) -> Iterator[Edit]:
    return _variables(code, unused=False)


def _variables(code: Code, unused: bool) -> Iterator[Edit]:
    """Candidates of the same shape come first, and those of another sort not at all."""
    slots = [slot for slot in _loads(code) if slot.node.id in code.bound_at and slot.field != "func"]
    swaps = []
    for slot in slots:
        old, line = slot.node.id, slot.node.lineno
        sort = code.known.sort_of(old)
        for name in code.variables(line, sort) if sort else code.variables(line):
            if name != old and (name in code.unused) == unused:
                shapes = [getattr(code.known.values.get(item), "shape", None) for item in (old, name)]
                swaps.append((shapes[0] != shapes[1], slot, name))
    for _, slot, name in sorted(swaps, key=lambda swap: swap[0]):
        yield rewriting(Kind.VARIABLE, slot, name, name if unused else "")
        twins = [other for other in slots if other.node.id == slot.node.id]
        for group in _groups_from(slot, twins)[: 2 if unused else 1]:
            yield from together([rewriting(Kind.VARIABLE, other, name) for other in group])


def _groups_from(slot: Slot, twins: list[Slot]) -> list[list[Slot]]:
    """If `slot` is the first of its twins on its line: those on that line, then those from there on."""
    later = [other for other in twins if other.node.lineno >= slot.node.lineno]
    on_this_line = [other for other in later if other.node.lineno == slot.node.lineno]
    if later[0] != slot:
        return []
    return [later] if later == on_this_line else [on_this_line, later]


def ignored_variables(code: Code) -> Iterator[Edit]:
    """Something is computed or given and then never used: it belongs in place of a value, or beside one."""
    for name in code.unused:
        sites = [slot for slot in code.quantities() if slot.node.lineno >= code.bound_at[name]]
        for slot in sites:
            if not isinstance(slot.node, ast.Name) and not (callee(slot.node) and receiver(slot.node)):
                yield rewriting(Kind.VARIABLE, slot, name)
        if code.known.sort_of(name) in ("array", "number", None):
            for operator, slot in itertools.product("+*/-@", sites):
                yield rewriting(Kind.MISSING_TERM, slot, f"_A {operator} {name}", name)
