"""A student's statement as a syntax tree that can be edited in place and restored."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

from autograder.engine.diagnose.repair.kinds import Kind
from autograder.engine.diagnose.syntax import callee
from autograder.engine.model.enums import Fault

_NOT_EDITED = ("annotation", "returns", "decorator_list")


class Slot(NamedTuple):
    """Where a node, or a list of nodes, hangs in the tree."""

    parent: ast.AST
    field: str
    position: int | None = None

    @property
    def node(self) -> Any:
        value = getattr(self.parent, self.field)
        return value if self.position is None else value[self.position]

    def put(self, node: Any) -> None:
        if self.position is None:
            setattr(self.parent, self.field, node)
        else:
            getattr(self.parent, self.field)[self.position] = node


@dataclass
class Edit:
    kind: Kind
    at: Slot
    """What the message quotes, before and after."""
    changes: list[tuple[Slot, Any]]
    name: str = ""
    """A word that the message needs: an argument, a variable or a function."""
    members: tuple["Edit", ...] = ()
    """Where it mends the same mistake at several places, the edit of each."""

    @contextmanager
    def applied(self) -> Iterator[None]:
        before = [(slot, slot.node) for slot, _ in self.changes]
        try:
            for slot, node in self.changes:
                slot.put(node)
            yield
        finally:
            for slot, node in reversed(before):
                slot.put(node)


def replacing(kind: Kind, slot: Slot, node: ast.AST, name: str = "") -> Edit:
    return Edit(kind, slot, [(slot, node)], name)


def rewriting(kind: Kind, slot: Slot, template: str, name: str = "", **parts: ast.AST) -> Edit:
    """In the `template`, `_A` stands for what is there now, unless `parts` says otherwise."""
    return replacing(kind, slot, build(template, slot.node, **{"A": slot.node} | parts), name)


def swapping(kind: Kind, at: Slot, first: Slot, second: Slot) -> Edit:
    return Edit(kind, at, [(first, second.node), (second, first.node)])


def together(edits: list[Edit]) -> Iterator[Edit]:
    """The same mistake is often made at every place where it can be."""
    if len(edits) > 1:
        yield combined(edits)


def combined(edits: list[Edit]) -> Edit:
    changes = [change for edit in reversed(edits) for change in edit.changes]
    return replace(edits[0], changes=changes, members=tuple(edits))


def build(template: str, like: Any, **parts: ast.AST) -> Any:
    """An expression or assignment from source text, positioned at `like`. The part `A` takes the place of `_A`."""
    position = {name: getattr(like, name) for name in ast.expr._attributes if hasattr(like, name)}
    return _builder(template)(position, parts)


_Builder = Callable[[dict[str, int], dict[str, ast.AST]], Any]


@cache
def _builder(template: str) -> _Builder:
    """A search builds thousands of nodes from a few templates, so each is taken apart only once."""
    statement = ast.parse(template).body[0]
    return _builder_of(statement.value if isinstance(statement, ast.Expr) else statement)


def _builder_of(node: Any) -> _Builder:
    if isinstance(node, list):
        items = [_builder_of(item) for item in node]
        return lambda position, parts: [item(position, parts) for item in items]
    if not isinstance(node, ast.AST) or not node._fields:
        return lambda position, parts: node
    part = node.id[1:] if isinstance(node, ast.Name) and node.id[0] == "_" else ""
    fields = [_builder_of(getattr(node, name)) for name in node._fields]
    return lambda position, parts: (
        parts.get(part)
        or type(node)(*[field(position, parts) for field in fields], **position if node._attributes else {})
    )


@dataclass
class Knowledge:
    """What a run of the unedited code, and the exercise, tell about which edits can make sense."""

    namespace: dict[str, Any]
    values: dict[str, Any]
    """The last value of each variable."""
    keys: list[str]
    constants: list[float]
    exercises: list[str]
    functions: list[str] = field(default_factory=list)
    """Those of the formula."""
    returned: dict[str, Any] = field(default_factory=dict)
    """What each function that was called gave back."""
    result: Any = None
    expected: Any = None
    item_axes: dict[str, int] = field(default_factory=dict)
    """Of the arguments that take batch axes, how many axes follow those."""
    defaults: dict[str, ast.expr] = field(default_factory=dict)
    """The stub's, by parameter."""
    error: str = ""
    """What Python said, if the run crashed."""
    fault: Fault | None = None
    """How that run failed."""

    def holds_arrays(self, name: str) -> bool:
        value = self.values.get(name)
        return isinstance(value, tuple) and any(getattr(item, "ndim", 0) for item in value)

    def is_a_batch_axis(self, name: str, axis: int) -> bool:
        return name in self.item_axes and not -self.item_axes[name] <= axis < 0

    def sort_of(self, name: str) -> str | None:
        """None when the variable was never reached, and so could be anything."""
        value = self.values.get(name, self.namespace.get(name))
        if value is None:
            return None
        if isinstance(value, ModuleType):  # NumPy itself has an `ndim`
            return "module"
        if getattr(value, "ndim", 0):
            return "array"
        if isinstance(value, (int, float)) or hasattr(value, "ndim"):
            return "number"
        return "function" if callable(value) else type(value).__name__


@dataclass
class Code:
    """One top-level statement, surveyed. It must be surveyed again after an edit is applied."""

    module: ast.Module
    known: Knowledge
    batched: set[ast.AST] = field(default_factory=set)
    """The expressions that carry the batch axes."""
    expressions: list[Slot] = field(default_factory=list)
    statements: list[Slot] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    bound_at: dict[str, int] = field(default_factory=dict)
    size: int = 0

    def __post_init__(self) -> None:
        self._read: set[str] = set()
        self._exists_from: dict[str, int] = {}
        self._visit(self.module)
        self.unused = [name for name in self.bound_at if name not in self._read and name != "_"]

    def _visit(self, parent: ast.AST) -> None:
        self.size += 1
        if isinstance(parent, ast.arg):
            self.parameters.append(parent.arg)
            self.bound_at.setdefault(parent.arg, 0)
        if _is_aside(parent):
            return
        for name, value in ast.iter_fields(parent):
            if name in _NOT_EDITED:
                continue
            for position, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if isinstance(node, ast.AST):
                    self._note(Slot(parent, name, position), node)
                    self._visit(node)

    def _note(self, slot: Slot, node: ast.AST) -> None:
        if isinstance(node, ast.stmt):
            self.statements.append(slot)
            targets = [part for target in getattr(node, "targets", ()) for part in getattr(target, "elts", [target])]
            for name in {target.id for target in targets if isinstance(target, ast.Name)} - self.bound_at.keys():
                self._exists_from[name] = (node.end_lineno or node.lineno) + 1
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            self.bound_at.setdefault(node.id, node.lineno)
        elif isinstance(node, ast.expr):
            self.expressions.append(slot)
            is_none_test = isinstance(slot.parent, ast.Compare) and isinstance(slot.parent.ops[0], (ast.Is, ast.IsNot))
            if isinstance(node, ast.Name) and not is_none_test:
                self._read.add(node.id)

    def find(self, *kinds: type[ast.AST]) -> list[Slot]:
        return [slot for slot in self.expressions + self.statements if isinstance(slot.node, kinds)]

    def calls(self, *names: str) -> list[Slot]:
        return [slot for slot in self.expressions if callee(slot.node) in names]

    def variables(self, line: int, *sorts: str) -> list[str]:
        """The variables that exist on a line, unused ones first: those are the likeliest to have been meant."""
        names = [name for name, first in self.bound_at.items() if self._exists_from.get(name, first) <= line]
        names = [name for name in names if name != "_"]
        names = [name for name in names if not sorts or self.known.sort_of(name) in (*sorts, None)]
        return sorted(names, key=lambda name: name not in self.unused)

    def quantities(self) -> list[Slot]:
        """Expressions that stand for numbers or arrays, and can be wrapped in another operation."""
        return [slot for slot in self.expressions if self._is_quantity(slot)]

    def _is_quantity(self, slot: Slot) -> bool:
        node = slot.node
        if slot.field == "func" or isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
            return False
        if isinstance(slot.parent, ast.Attribute) and slot.parent.attr in ("shape", "ndim", "dtype"):
            return False
        if isinstance(node, ast.Name):
            return self.known.sort_of(node.id) in ("array", "number", None)
        if isinstance(node, ast.Attribute):
            return node.attr == "T"
        return isinstance(node, (ast.BinOp, ast.Call, ast.Subscript, ast.Compare)) and callee(node) != "range"


def _is_aside(node: ast.AST) -> bool:
    """Prints, asserts and docstrings change no result, and a variable that only they read is unused."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant) or callee(node.value) in ("print", "display")
    return isinstance(node, (ast.Assert, ast.Raise, ast.JoinedStr))


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (key for key in value if isinstance(key, str))
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys_in(item)
