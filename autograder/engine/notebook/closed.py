"""Tell when the rest of a notebook can make no difference to a slice, so that running every cell would prove nothing.

Another cell can reach a function only through a name, a module or an object that both can change.
In doubt the answer is no, which costs only time.
"""

import ast
import builtins
import re
from collections.abc import Collection
from functools import lru_cache

from autograder.engine.notebook.program import Program, Slice
from autograder.engine.notebook.statement import Statement

_PLAIN_IMPORT = re.compile(r"(import|from) (numpy|math|typing)\b")
_SETS_AN_ATTRIBUTE = re.compile(r"(?<!\bself)\.[^\W\d]\w*\s*[-+*/]?=(?!=)|\b(setattr|patch)\b")
_REACHES_BEHIND_NAMES = re.compile(
    r"\b(exec|eval|vars|locals|builtins|modules|get_ipython|setrecursionlimit|__(?!name__|init__|version__)\w+__)\b"
    r"|\bimport\s*(\*|numpy\.|__main__)"
    r"|\bglobals\(\)(?!\.get\(|, language=)"  # other than to read, or in the setup cell
)
_CHANGES_A_SETTING = re.compile(r"\b(set_printoptions|register\w*)\s*\(")
_MAIN_GUARD = re.compile(r"""__name__ == ["']__main__["']""")
# Another cell may write a file, or decide with `np.seterr` what raises.
_LOOKS_OUTSIDE = re.compile(r"\b(except|import|globals|open|load\w*|\w*from(file|txt))\b")
_UNCHANGEABLE = (ast.Constant, ast.Attribute, ast.Name, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load)


def is_closed(program: Program, code: Slice, given: Collection[str]) -> bool:
    """`given` are the names that the loader supplies."""
    return (
        _is_transparent(program)
        and all(_is_plain(item) for _, item in code.statements)
        and all(_has_one_meaning(program, name) for name in code.names.difference(given))
    )


def _all_statements(program: Program) -> list[Statement]:
    """With the empty functions that a slice passes over."""
    return [item for cell in program.cells for item in cell.statements]


@lru_cache(maxsize=512)  # a class shares most of its cells
def meddles(source: str) -> bool:
    """Whether it may change a module or an object that other code uses too."""
    text = _MAIN_GUARD.sub("", source)
    return any(pattern.search(text) for pattern in (_SETS_AN_ATTRIBUTE, _REACHES_BEHIND_NAMES, _CHANGES_A_SETTING))


@lru_cache(maxsize=8)
def _is_transparent(program: Program) -> bool:
    """Whether its statements show all that running it does to names and modules."""
    return not (
        any(cell.has_magics or cell.broken for cell in program.cells)
        or any(map(meddles, program.sources))
        or program.files.named_in("\n".join(program.sources))
    )


@lru_cache(maxsize=256)
def _is_plain(item: Statement) -> bool:
    """A number, a text, an import of NumPy, or a function that keeps nothing between calls."""
    if item.kind == "constant" or _PLAIN_IMPORT.match(item.source):
        return True
    if not item.source.startswith("def ") or item.reads_at_once - {"np"} or _LOOKS_OUTSIDE.search(item.source):
        return False
    function = ast.parse(item.source).body[0]
    assert isinstance(function, ast.FunctionDef)
    defaults = [*function.args.defaults, *filter(None, function.args.kw_defaults)]
    return all(isinstance(node, _UNCHANGEABLE) for default in defaults for node in ast.walk(default))


def _has_one_meaning(program: Program, name: str) -> bool:
    """A second one would show if the cell of the first failed early."""
    statements = _all_statements(program)
    meanings = len({item.source for item in statements if name in item.binds}) or name == "np"
    is_built_in = name in vars(builtins) and name != "_"
    return meanings + is_built_in == 1 and not any(name in item.stores_into for item in statements)
