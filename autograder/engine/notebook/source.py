"""Split a cell into top-level statements, and keep the good ones when another is broken. Nothing is run."""

import ast
import re
import textwrap
import warnings
from dataclasses import dataclass
from functools import lru_cache

from autograder.engine.notebook.read import MAX_CELL_CHARACTERS
from autograder.engine.notebook.statement import Statement, import_statements, statement_of

_MAX_MENDS = 30
_MAX_REPARSED_CHARACTERS = 300_000
_PYTHON_CELL_MAGIC = re.compile(r"\s*%%(time|capture|prun|(?P<apart>timeit|python3?|(?:write)?file(?=.*\.py)))\b")
_PROMPT = re.compile(r"^(>>>|\.\.\.|In \[\d*\]:| *\.{3,}:)( |$)", re.MULTILINE)
_EMPTY_BLOCK = re.compile(r"expected an indented block .* on line (\d+)")
_TIMED_LINE = re.compile(r"(\s*)%time\s+(\S.*)")
_IPYTHON_LINE = re.compile(
    r"(\s*)(?:[%!?]|[\w\s,]+=\s*[%!]|[\w.]+\?\??\s*$|(?:pip3?|conda|cd|ls|cat|matplotlib|load_ext)\s+[\w./~-])"
)
_CONTINUES = re.compile(r"$|\s|[#)\]}]|(else|elif|except|finally)\b")
_DECORATOR = re.compile(r"@(?!title|param|markdown)\w")
_DEFINITION = re.compile(r"^[ \t\u3000]*(?:def|ｄｅｆ)[\s\u3000]+(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class BrokenStatement:
    line: int
    message: str
    text: str
    defines: frozenset[str]


@dataclass(frozen=True)
class ParsedCell:
    statements: tuple[Statement, ...] = ()
    broken: tuple[BrokenStatement, ...] = ()
    has_magics: bool = False
    is_apart: bool = False
    """Run under `%%timeit`, `%%python` or `%%writefile`, which leave no names behind."""


@lru_cache(maxsize=512)  # a class shares most of its cells
def parse_cell(source: str) -> ParsedCell:
    if len(source) > MAX_CELL_CHARACTERS:
        return ParsedCell(broken=(BrokenStatement(1, "the cell is too long", "", defined_in(source)),))
    first = next((line for line in source.split("\n") if line.strip()), "")
    magic = _PYTHON_CELL_MAGIC.match(first)
    if first.lstrip().startswith("%%") and not magic:
        return ParsedCell(has_magics=True)
    if magic:
        source = source.replace(first, "", 1)
    if _PROMPT.match(source.lstrip("\n")):  # Jupyter strips the prompts of pasted code
        source = _PROMPT.sub("", source)
    lines = _without_common_indent(source).split("\n")
    broken: list[BrokenStatement] = []
    has_magics = bool(magic)
    mends = min(_MAX_MENDS, _MAX_REPARSED_CHARACTERS // (len(source) + 1))
    for attempt in range(mends + 2):
        try:
            if attempt == mends:
                has_magics |= _blank_broken_blocks(lines, broken)
            return ParsedCell(_statements(lines), tuple(broken), has_magics, bool(magic and magic["apart"]))
        except SyntaxError as error:
            index = _line_of(error, lines)
            if _mend_ipython_line(lines, index):
                has_magics = True
            else:
                text = lines[index]
                broken.append(BrokenStatement(index + 1, error.msg, text, defined_in(_blank_block(lines, index))))
        except (RecursionError, MemoryError, ValueError):
            broken.append(BrokenStatement(1, "the code is nested too deeply", "", defined_in(source)))
            break
    return ParsedCell((), tuple(broken), has_magics)


def _line_of(error: SyntaxError, lines: list[str]) -> int:
    """Python blames an empty block on the statement after it, which may be a good answer."""
    index = min(max((error.lineno or 1) - 1, 0), len(lines) - 1)
    header = _EMPTY_BLOCK.match(error.msg)
    return int(header[1]) - 1 if header and _DEFINITION.match(lines[index]) else index


def _blank_broken_blocks(lines: list[str], broken: list[BrokenStatement]) -> bool:
    """For a cell with too many faults to mend one by one, such as pasted output. Says whether it had magics."""
    magics = sum(_mend_ipython_line(lines, index) for index in range(len(lines)))
    end = 0
    while end < len(lines):
        start, end = end, _block_end(lines, end)
        block = "\n".join(lines[start:end])
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compile(block, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except SyntaxError as error:
            index = start + _line_of(error, lines[start:end])
            broken.append(BrokenStatement(index + 1, error.msg, lines[index], defined_in(block)))
            lines[start:end] = [""] * (end - start)
    return bool(magics)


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
    start = index
    while start > 0 and (_CONTINUES.match(lines[start]) or _DECORATOR.match(lines[start - 1])):
        start -= 1
    end = _block_end(lines, index)
    block = "\n".join(lines[start:end])
    lines[start:end] = [""] * (end - start)
    return block


def _block_end(lines: list[str], index: int) -> int:
    end = index + 1
    while end < len(lines) and (_CONTINUES.match(lines[end]) or _DECORATOR.match(lines[end - 1])):
        end += 1
    return end


def _statements(lines: list[str]) -> tuple[Statement, ...]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        source = "\n".join(lines)
        # Compiling finds what parsing alone does not: a stray `return`.
        compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        found: list[Statement] = []
        for node in ast.parse(source).body:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                found += import_statements(node)
            elif not isinstance(node, ast.Pass):
                found.append(statement_of(node, lines))
        return tuple(found)
