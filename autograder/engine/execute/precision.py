"""Read `float32` as `float64`, however it is spelled, so that asking for less precision costs nothing."""

import ast
import copy
from collections.abc import Callable
from types import CodeType
from typing import Any

_WIDER = {"float32": "float64"} | {f"{order}f4": f"{order}f8" for order in ("", "<", ">", "=", "|")}
_WIDER_AS_A_DTYPE = {"f": "d", "<f": "<d", "single": "double"}
"""These mean other things elsewhere, as in `dtype.kind == "f"`."""
_TAKE_A_DTYPE = {"astype": 0, "dtype": 0} | dict.fromkeys(("array", "asarray", "zeros", "ones", "empty"), 1)


def widened(source: str | ast.Module, compile: Callable[[str | ast.Module], CodeType]) -> CodeType:
    code = compile(source)
    words = _words(code)
    if not words.isdisjoint(_WIDER_AS_A_DTYPE):
        code = compile(_with_wider_dtypes(ast.parse(source) if isinstance(source, str) else copy.deepcopy(source)))
    wider: CodeType = code if words.isdisjoint(_WIDER) else _wider(code)
    return wider


def _words(code: CodeType) -> set[str]:
    """Its names and strings."""
    words: set[str] = set()
    constants: list[Any] = [code]
    for constant in constants:
        if type(constant) is CodeType:
            words.update(constant.co_names)
            constants += constant.co_consts
        elif type(constant) is str:
            words.add(constant)
        elif type(constant) in (tuple, frozenset):
            constants += constant
    return words


def _wider(constant: Any) -> Any:
    if isinstance(constant, CodeType):
        names = tuple("float64" if name == "float32" else name for name in constant.co_names)
        return constant.replace(co_names=names, co_consts=_wider(constant.co_consts))
    if isinstance(constant, (tuple, frozenset)):
        return type(constant)(map(_wider, constant))
    return _WIDER.get(constant, constant) if isinstance(constant, str) else constant


def _with_wider_dtypes(module: ast.Module) -> ast.Module:
    for node in ast.walk(module):
        match node:
            case ast.Attribute(ast.Name("np" | "numpy"), "single"):
                node.attr = "double"
            case ast.ImportFrom("numpy", aliases):
                for alias in aliases:
                    if alias.name == "single":
                        alias.name, alias.asname = "double", alias.asname or "single"
            case ast.Call(function, arguments, keywords):
                dtypes = [keyword.value for keyword in keywords if keyword.arg == "dtype"]
                if isinstance(function, ast.Attribute) and function.attr in _TAKE_A_DTYPE:
                    dtypes += arguments[_TAKE_A_DTYPE[function.attr] :][:1]
                for dtype in dtypes:
                    if isinstance(dtype, ast.Constant) and isinstance(dtype.value, str):
                        dtype.value = _WIDER_AS_A_DTYPE.get(dtype.value, dtype.value)
    return module
