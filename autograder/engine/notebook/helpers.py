"""What carries over from a notebook to later ones: its tools, and not its scratch data.

A forgotten `d_k` must stay an undefined name, and not take the value of an experiment in another notebook.
"""

import ast
import builtins
from collections.abc import Collection

from autograder.engine.notebook.program import Program
from autograder.engine.notebook.statement import Statement

_FROM_THE_SETUP_CELL = {"np", "plt", "sys", "start", "kit"}
_ONLY_FOR_PICTURES = {"kit", "plt"}
_MAKE_FUNCTIONS = {"partial", "vectorize", "frompyfunc", "namedtuple", "itemgetter", "methodcaller"}


def helpers_of(program: Program, exercises: Collection[str], libraries: Collection[str]) -> list[str]:
    """Imports of `libraries` are left behind: they are slow, and no answer may compute with them."""
    used = program.slice(exercises).names
    functions = set(program.functions).difference(exercises)
    names = {}
    for _, item in program.statements:
        if item.kind == "import" and item.source.split()[1].partition(".")[0] in libraries:
            continue
        is_tool = _makes_a_tool(item, program, functions)
        for name in sorted(item.binds - _FROM_THE_SETUP_CELL):
            if is_tool or name in used or (name.isupper() and len(name) > 1):
                names[name] = item
    return [
        name
        for name in names
        if name.isidentifier()
        and name not in exercises
        and name not in vars(builtins)
        and program.slice([name], exercises).names.isdisjoint(_ONLY_FOR_PICTURES)
    ]


def _makes_a_tool(item: Statement, program: Program, functions: set[str]) -> bool:
    if item.kind != "other" or not item.binds:
        return item.kind in ("def", "import")
    match node := ast.parse(item.source).body[0]:
        case ast.Assign(value=ast.Lambda()) | ast.AnnAssign(value=ast.Lambda()):
            return True
        case ast.Assign(value=ast.Name(name)):
            return name in program.functions
        case ast.Assign(value=ast.Attribute(ast.Name("np" | "numpy" | "math"))):
            return True
        case ast.Assign(value=ast.Call(function, arguments)):
            called = ast.unparse(function).rpartition(".")[2]
            wraps = any(isinstance(argument, ast.Name) and argument.id in program.functions for argument in arguments)
            return called in _MAKE_FUNCTIONS or (called in functions and (wraps or _builds(program.functions[called])))
        case ast.Try() | ast.If():
            return any(isinstance(inner, (ast.FunctionDef, ast.Import, ast.ImportFrom)) for inner in ast.walk(node))
    return False


def _builds(definition: Statement) -> bool:
    """A class, or a function that makes functions."""
    outer, *inner = ast.walk(ast.parse(definition.source).body[0])
    return isinstance(outer, ast.ClassDef) or any(isinstance(node, (ast.FunctionDef, ast.Lambda)) for node in inner)
