"""Tell when the rest of a notebook can make no difference to a slice, so that running every cell would prove nothing.

In doubt it says no, which costs only time.
"""

import builtins
import re
from collections.abc import Collection
from functools import lru_cache

from autograder.engine.notebook.program import Program, Slice
from autograder.engine.notebook.statement import Statement

_PLAIN_IMPORT = re.compile(r"(import|from) (numpy|math|typing)\b")
# Another cell may decide what raises, with `np.seterr`, or write a file.
_LOOKS_OUTSIDE = re.compile(r"\b(except|import|open|load\w*|\w*from(file|txt))\b")
_MEDDLES = re.compile(
    r"\b(setattr|vars|locals|eval|builtins|modules|patch|setrecursionlimit|__(?!name__|main__|init__|version__)\w+__)\b"
    r"|\bglobals\(\)(?!\.get\(|, language=)"  # other than to read, or in the setup cell
)


def is_closed(program: Program, code: Slice, given: Collection[str]) -> bool:
    """`given` are the names that the loader supplies."""
    return _is_transparent(program) and _stands_alone(program, code, given)


def _all_statements(program: Program) -> list[Statement]:
    """With the empty functions that a slice passes over."""
    return [item for cell in program.cells for item in cell.statements]


@lru_cache(maxsize=8)
def _is_transparent(program: Program) -> bool:
    """Whether its statements show all that running it does to names."""
    text = "\n".join(program.sources)
    statements = _all_statements(program)
    modules = {"np"}.union(*(item.binds for item in statements if _PLAIN_IMPORT.match(item.source)))
    handed_on = re.compile(rf"(?<![\w.])({'|'.join(modules)})\s*($|[,;)\]])", re.MULTILINE)  # `setattr(np, …)`
    return not (
        any(cell.has_magics or cell.broken for cell in program.cells)
        or any(item.binds_anything or item.stores_into & modules for item in statements)
        or any(handed_on.search(item.source) for item in statements if item.kind != "import")
        or _MEDDLES.search(text)
        or program.files.named_in(text)
    )


def _stands_alone(program: Program, code: Slice, given: Collection[str]) -> bool:
    """Plain functions, numbers and imports. None may hide another, which would show if its cell failed early."""
    for _, item in code.statements:
        is_function = item.source.startswith("def ") and not _LOOKS_OUTSIDE.search(item.source)
        is_plain = is_function or item.kind == "constant" or _PLAIN_IMPORT.match(item.source)
        if not is_plain or item.reads_at_once - {"np"} or item.stores_into:
            return False
    for name in code.names.difference(given):
        meanings = len({item.source for item in _all_statements(program) if name in item.binds})
        has_attributes = name in program.functions and re.search(rf"\b{name}\s*\.", code.source)
        if has_attributes or (meanings or name == "np") + (name in vars(builtins) and name != "_") != 1:
            return False
    return True
