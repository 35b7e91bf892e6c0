"""What one top-level statement does with the notebook's global names, found without running it."""

import ast
import builtins
import re
import symtable
from collections.abc import Iterable
from dataclasses import dataclass

_BINDS_ANYTHING = re.compile(r"\bexec\(|\bglobals\(\)\s*(\[|\.(?!get\())|\bimport \*")
_LOOKS_UP_BY_TEXT = re.compile(r"\b(eval|exec|globals)\(")
_CHANGING_METHOD = re.compile(r"append|extend|insert|add|update|setdefault|pop|popitem|remove|clear|sort|fill")


@dataclass(frozen=True)
class Statement:
    line: int
    source: str
    kind: str
    """`def`, `stub`, `import`, `constant` or `other`; or `cell` for a whole one."""
    binds: frozenset[str]
    reads: frozenset[str] = frozenset()
    """Global names, also those read only inside a function that it defines."""
    reads_at_once: frozenset[str] = frozenset()
    """Those that it needs when it is run. For a function, that is its decorators and defaults."""
    stores_into: frozenset[str] = frozenset()
    """Names whose items or attributes it assigns, or that a function of it declares `global`."""
    passes: frozenset[str] = frozenset()
    """Names that a call may change: `table.append(1)`, `fill(table)`."""
    shares: frozenset[str] = frozenset()
    """Names whose data it gives another name: `row = table[0]`, `for row in table`."""
    binds_anything: bool = False

    @property
    def in_place(self) -> str:
        """The source, with the line numbers that it has in its cell."""
        return "\n" * (self.line - 1) + self.source


def calls(statement: Statement, name: str) -> bool:
    """`mask = mask(3)` does, while `mask = logged(mask)` only wraps it."""
    return name in statement.reads and bool(re.search(rf"(?<![\w.]){name}\s*\(", statement.source))


def import_statements(node: ast.Import | ast.ImportFrom) -> list[Statement]:
    """One statement for each name, so that `import torch, math` does not lose `math`."""
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return []
    prefix = f"from {'.' * node.level}{node.module or ''} " if isinstance(node, ast.ImportFrom) else ""
    return [
        Statement(
            node.lineno,
            f"{prefix}import {ast.unparse(alias)}",
            "import",
            frozenset({alias.asname or alias.name.partition(".")[0]}),
            binds_anything=alias.name == "*",
        )
        for alias in node.names
    ]


def statement_of(node: ast.stmt, lines: list[str]) -> Statement:
    line = min([node.lineno] + [item.lineno for item in getattr(node, "decorator_list", [])])
    own = [text.encode() for text in lines[line - 1 : node.end_lineno]]
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    source, kind = b"\n".join(own).decode(), _kind(node)
    without_await = re.sub(r"\bawait\b", "+", source)  # `symtable` has no flag that allows it at the top level
    table = symtable.symtable("from __future__ import annotations\n" + without_await, "<cell>", "exec")
    symbols = [symbol for symbol in table.get_symbols() if symbol.get_name() != "annotations"]
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    at_top = {s.get_name() for s in symbols if s.is_referenced()}
    reads, stores_into = _globals_inside(table)
    reads |= at_top
    passes: set[str] = set()
    shares: set[str] = set()
    looks_up_by_text = _LOOKS_UP_BY_TEXT.search(source)
    for inner in ast.walk(node):
        if isinstance(inner, (ast.Subscript, ast.Attribute)) and not isinstance(inner.ctx, ast.Load):
            stores_into |= _roots([inner]) & reads
        elif isinstance(inner, ast.AugAssign):
            reads |= _roots([inner.target]) & binds
        elif isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call):
            if _roots([inner.value.func]).isdisjoint(("print", "display")):
                passes |= _roots([inner.value.func, *_arguments(inner.value)])
        elif isinstance(inner, ast.Call):
            passes |= _changed_by(inner, is_top_level=kind == "other")
        elif isinstance(inner, (ast.Assign, ast.For)) and kind == "other":
            value = inner.value if isinstance(inner, ast.Assign) else inner.iter
            is_wrapped = isinstance(inner, ast.For) and isinstance(value, ast.Call)  # `enumerate(table)`
            shares |= _roots([value.func, *value.args] if is_wrapped and isinstance(value, ast.Call) else [value])
        elif looks_up_by_text and isinstance(inner, ast.Constant) and isinstance(inner.value, str):
            reads.update(re.findall(r"\w+", inner.value))
    return Statement(
        line,
        source,
        kind,
        frozenset(binds),
        frozenset(reads),
        frozenset(at_top if isinstance(node, ast.FunctionDef) else reads),
        frozenset(stores_into),
        frozenset(passes & reads),
        frozenset(shares & reads),
        kind == "other" and bool(_BINDS_ANYTHING.search(source)),
    )


def _globals_inside(table: symtable.SymbolTable) -> tuple[set[str], set[str]]:
    """The global names that nested scopes use, and those that they assign."""
    used, assigned = set(), set()
    scopes = table.get_children()
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            # `eps = eps` in a class body reads the global.
            if symbol.is_global() or (isinstance(scope, symtable.Class) and symbol.is_referenced()):
                used.add(symbol.get_name())
            if symbol.is_declared_global() and (symbol.is_assigned() or symbol.is_imported()):
                assigned.add(symbol.get_name())
    return used, assigned


def _changed_by(call: ast.Call, *, is_top_level: bool) -> set[str]:
    """What a call may change although its result is used too."""
    changed = [keyword.value for keyword in call.keywords if keyword.arg == "out"]
    if isinstance(call.func, ast.Attribute) and _CHANGING_METHOD.fullmatch(call.func.attr):
        changed.append(call.func)
    elif is_top_level and isinstance(call.func, ast.Name) and not hasattr(builtins, call.func.id):
        changed += _arguments(call)
    return _roots(changed)


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _roots(nodes: Iterable[ast.expr]) -> set[str]:
    names = set()
    for node in nodes:
        while isinstance(node, (ast.Subscript, ast.Attribute)):
            node = node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return names


def _kind(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef):
        return "stub" if all(map(_does_nothing, node.body)) else "def"
    if isinstance(node, ast.ClassDef):
        return "def"
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        value = node.value.operand if isinstance(node.value, ast.UnaryOp) else node.value
        if isinstance(value, ast.Constant):
            return "constant"
    return "other"


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return "NotImplemented" in ast.dump(node)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
