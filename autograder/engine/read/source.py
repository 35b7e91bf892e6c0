"""Split a cell into top-level statements, and keep the good ones when another is broken. Nothing is run."""

import ast
import re
import symtable
import textwrap
import warnings
from dataclasses import dataclass
from functools import lru_cache

from autograder.engine.read.files import MAX_CELL_CHARACTERS

_MAX_MENDS = 60
_PYTHON_CELL_MAGIC = re.compile(r"\s*%%(time|timeit|capture|prun|python3?)\b")
_TIMED_LINE = re.compile(r"(\s*)%time\s+(\S.*)")
_IPYTHON_LINE = re.compile(
    r"(\s*)(?:[%!?]|[\w\s,]+=\s*[%!]|[\w.]+\?\??\s*$|(?:pip3?|conda|cd|ls|cat|matplotlib|load_ext)\s+[\w./~-])"
)
_CONTINUES = re.compile(r"$|\s|[#)\]}]|(else|elif|except|finally)\b")
_DEFINITION = re.compile(r"^[ \t\u3000]*(?:def|ｄｅｆ)[\s\u3000]+(\w+)", re.MULTILINE)
_BINDS_ANYTHING = re.compile(r"\bexec\(|\bglobals\(\)\s*[.\[]|\bimport \*")


@dataclass(frozen=True)
class Statement:
    line: int
    source: str
    kind: str
    """`def`, `stub`, `import`, `constant` or `other`."""
    binds: frozenset[str]
    reads: frozenset[str] = frozenset()
    """Global names, also those read only inside a function that it defines."""
    stores_into: frozenset[str] = frozenset()
    """Names whose items or attributes it assigns, or that a function of it declares `global`."""
    passes: frozenset[str] = frozenset()
    """Names that a call for its effect may change: `table.append(1)`, `fill(table)`."""
    binds_anything: bool = False


@dataclass(frozen=True)
class SyntaxSlip:
    line: int
    message: str
    text: str
    defines: frozenset[str]


@dataclass(frozen=True)
class ParsedCell:
    statements: tuple[Statement, ...] = ()
    slips: tuple[SyntaxSlip, ...] = ()
    has_magics: bool = False


@lru_cache(maxsize=512)  # a class shares most of its cells
def parse_cell(source: str) -> ParsedCell:
    if len(source) > MAX_CELL_CHARACTERS:
        return ParsedCell(slips=(SyntaxSlip(1, "the cell is too long", "", defined_in(source)),))
    first = next((line for line in source.split("\n") if line.strip()), "")
    if first.lstrip().startswith("%%") and not _PYTHON_CELL_MAGIC.match(first):
        return ParsedCell(has_magics=True)
    lines = _without_common_indent(source).split("\n")
    slips: list[SyntaxSlip] = []
    has_magics = False
    for _ in range(_MAX_MENDS + sum(line.lstrip()[:1] in ("%", "!") for line in lines[:500])):
        try:
            return ParsedCell(_statements(lines), tuple(slips), has_magics)
        except SyntaxError as error:
            index = min(max((error.lineno or 1) - 1, 0), len(lines) - 1)
            if _mend_ipython_line(lines, index):
                has_magics = True
            else:
                text = lines[index]
                slips.append(SyntaxSlip(index + 1, error.msg, text, defined_in(_blank_block(lines, index))))
        except (RecursionError, MemoryError, ValueError):
            slips.append(SyntaxSlip(1, "the code is nested too deeply", "", defined_in(source)))
            break
    return ParsedCell((), tuple(slips), has_magics)


def defined_in(source: str) -> frozenset[str]:
    """Names after `def`, found without parsing."""
    return frozenset(_DEFINITION.findall(source))


def _without_common_indent(source: str) -> str:
    """Jupyter runs a cell whose first line is indented as if it were not."""
    indent = re.match(r"(?:[ \t]*\n)*([ \t]*)", source[:10_000])
    if not indent or not indent[1]:
        return source
    if source.lstrip().startswith("#"):
        return textwrap.dedent(source)
    return "\n".join(line.removeprefix(indent[1]) for line in source.split("\n"))


def _mend_ipython_line(lines: list[str], index: int) -> bool:
    if timed := _TIMED_LINE.match(lines[index]):
        lines[index] = timed[1] + timed[2]
    elif magic := _IPYTHON_LINE.match(lines[index][:300]):
        lines[index] = magic[1] + "pass"
    else:
        return False
    return True


def _blank_block(lines: list[str], index: int) -> str:
    """Remove the top-level statement around a line, keeping the line numbers, and return its text."""
    start, end = index, index + 1
    while start > 0 and _CONTINUES.match(lines[start]):
        start -= 1
    while end < len(lines) and _CONTINUES.match(lines[end]):
        end += 1
    block = "\n".join(lines[start:end])
    lines[start:end] = [""] * (end - start)
    return block


def _statements(lines: list[str]) -> tuple[Statement, ...]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        source = "\n".join(lines)
        compile(source, "<cell>", "exec", dont_inherit=True)  # finds what parsing alone does not: a stray `return`
        found: list[Statement] = []
        for node in ast.parse(source).body:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                found += _imports(node)
            elif not isinstance(node, ast.Pass):
                found.append(_statement(node, lines))
        return tuple(found)


def _imports(node: ast.Import | ast.ImportFrom) -> list[Statement]:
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


def _statement(node: ast.stmt, lines: list[str]) -> Statement:
    line = min([node.lineno] + [item.lineno for item in getattr(node, "decorator_list", [])])
    own = [text.encode() for text in lines[line - 1 : node.end_lineno]]
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    source = b"\n".join(own).decode()
    table = symtable.symtable("from __future__ import annotations\n" + source, "<cell>", "exec")
    symbols = [symbol for symbol in table.get_symbols() if symbol.get_name() != "annotations"]
    binds = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    reads = {s.get_name() for s in symbols if s.is_referenced()}
    stores_into: set[str] = set()
    scopes = table.get_children()
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if symbol.is_global():
                reads.add(symbol.get_name())
                if symbol.is_assigned():
                    stores_into.add(symbol.get_name())
    passes: set[str] = set()
    for inner in ast.walk(node):
        if isinstance(inner, (ast.Subscript, ast.Attribute)) and not isinstance(inner.ctx, ast.Load):
            stores_into |= _root(inner) & reads
        elif isinstance(inner, ast.AugAssign):
            reads |= _root(inner.target) & binds
        elif isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call):
            call = inner.value
            if not (isinstance(call.func, ast.Name) and call.func.id in ("print", "display")):
                passes |= reads & set().union(*map(_root, [call.func, *call.args, *(k.value for k in call.keywords)]))
    kind = _kind(node)
    anything = kind == "other" and bool(_BINDS_ANYTHING.search(source))
    return Statement(
        line, source, kind, frozenset(binds), frozenset(reads), frozenset(stores_into), frozenset(passes), anything
    )


def _root(node: ast.expr) -> set[str]:
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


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
