"""A cell as the Python that a kernel makes of it."""

import ast
import warnings
from functools import lru_cache

from autograder.engine.notebook.read import MAX_CELL_CHARACTERS
from autograder.engine.notebook.source import parse_cell

_RUNS_ITS_BODY = ("time", "capture", "prun")


@lru_cache(maxsize=512)  # a class shares most of its cells
def as_python(source: str) -> str:
    """Magics become calls of `get_ipython()`. What a kernel would refuse stays a syntax error."""
    cell = parse_cell(source)
    is_python = not (cell.has_magics or cell.broken) and _parse(source) is not None
    if is_python or len(source) > MAX_CELL_CHARACTERS:
        return source
    try:
        from IPython.core.inputtransformer2 import TransformerManager  # slow to import
    except ImportError:
        return "\n".join(statement.source for statement in cell.statements)
    try:
        python: str = TransformerManager().transform_cell(source)
    except (SyntaxError, RuntimeError):
        return source
    match _parse(python):
        case [
            ast.Expr(ast.Call(ast.Attribute(attr="run_cell_magic"), [ast.Constant(name), _, ast.Constant(str(body))]))
        ]:
            return "\n" + as_python(body) if name in _RUNS_ITS_BODY else python
    return python


def _parse(source: str) -> list[ast.stmt] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
