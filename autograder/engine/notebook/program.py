"""A notebook's code, and the slice of it that one exercise needs.

That slice is run first. So a scratch line that loops, plots or asks for input costs nothing,
while a helper or a constant from any cell is there, as "Run all" would leave it.
"""

import ast
import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from autograder.engine.notebook.dependencies import Dependencies, is_lambda
from autograder.engine.notebook.ipython import as_python
from autograder.engine.notebook.own_files import OwnFiles
from autograder.engine.notebook.source import BrokenStatement, parse_cell
from autograder.engine.notebook.statement import Statement

_MAX_STATES = 3
_WRITES_A_MODULE = re.compile(r"\s*%%(?:write)?file +((?:\w+/)*\w+\.py) *\n")

Placed = tuple[int, Statement]
"""A statement and the index of its cell."""


@dataclass(frozen=True)
class Slice:
    statements: tuple[Placed, ...]
    names: frozenset[str]
    """Every global name that the statements need."""
    is_whole: bool = False
    """Its statements are all the notebook's cells, to be run as a kernel would."""

    @property
    def source(self) -> str:
        return "\n".join(item.source for _, item in self.statements)


class Program:
    def __init__(
        self,
        sources: Sequence[str],
        labels: Sequence[str | None] = (),
        *,
        is_history: bool = False,
        files: OwnFiles | None = None,
    ) -> None:
        """In a kernel's history the latest version counts, even a stub or a broken one. In a file it does not."""
        self.is_history, self.files = is_history, files or OwnFiles()
        self.sources, self._labels = list(sources), labels
        self.cells = [parse_cell(source) for source in self.sources]
        everything = [(index, item) for index, cell in enumerate(self.cells) for item in cell.statements]
        self.stubs = {name: index for index, item in everything if item.kind == "stub" for name in item.binds}
        if not is_history:
            answered = {name for _, item in everything if item.kind != "stub" for name in item.binds}
            everything = [p for p in everything if p[1].kind != "stub" or not p[1].binds <= answered]
        lasting = {name for index, item in everything if not self.cells[index].is_apart for name in item.binds}
        self.statements = [p for p in everything if not self.cells[p[0]].is_apart or p[1].binds - lasting]
        self.functions = {name: item for _, item in self.statements if item.kind == "def" for name in item.binds}
        self.names = {name for _, item in self.statements if item.kind != "stub" for name in item.binds}
        self._dependencies = Dependencies([item for _, item in self.statements])

    def definition(self, name: str) -> Placed | None:
        """The statement that is the answer to `name`: its last `def`, or else whatever last binds it."""
        binding = [placed for placed in self.statements if name in placed[1].binds and placed[1].kind != "stub"]
        definitions = [placed for placed in binding if placed[1].kind == "def"]
        return (definitions or binding)[-1] if binding else None

    def cell_of(self, name: str) -> int | None:
        """The cell to show as the answer."""
        definition = self.syntax_error_in([name]) or self.definition(name)
        return definition[0] if definition else self.stubs.get(name)

    def has_answer(self, name: str) -> bool:
        return bool(self.definition(name) and not self.syntax_error_in([name]))

    def may_define(self, name: str) -> bool:
        """Whether a kernel might be left with such a function, also in a way that no statement shows."""
        if self.is_history and not self.has_answer(name) and (name in self.stubs or self.syntax_error_in([name])):
            return any(cell.has_magics for cell in self.cells[self.cell_of(name) :])  # its latest version counts
        is_unclear = any(cell.has_magics or cell.broken for cell in self.cells)
        return (
            is_unclear
            or name in self.names
            or any(item.binds_anything or name in item.stores_into for _, item in self.statements)
        )

    def earlier_states(self, name: str) -> list["Program"]:
        """The notebook as far as the exercise's check, and as far as its answer cell."""
        if self.is_history:
            return []
        check = re.compile(rf"""^kit\.check\(["']{name}["']\)""", re.MULTILINE)
        checks = [index - 1 for index, source in enumerate(self.sources) if check.search(source)]
        ends = {index + 1 for index in checks[:_MAX_STATES] + self._answer_cells(name)}
        states = [self.sources[:end] for end in sorted(ends, reverse=True) if any(self.sources[end:])]
        return [Program(sources, files=self.files) for sources in states]

    def with_answer_cell_last(self, name: str) -> list["Program"]:
        """Where something further down replaces the answer: the notebook with that cell run once more."""
        later = max((index for index, item in self.statements if name in item.binds), default=0)
        again = [self.sources[index] for index in self._answer_cells(name) if index < later]
        return [Program([*self.sources, source], files=self.files) for source in again]

    def extends(self, name: str, answer: str) -> bool:
        """Whether the notebook builds its own `name` on one that was there before: `old = attention`, then a `def`."""
        for _, item in self.slice([name, answer]).statements if name in self.names else ():
            if name in item.reads_at_once | item.binds:
                return name in item.reads_at_once or bool(re.match(rf"{name}\s*[-+*/|]=", item.source))
        return False

    def written_files(self) -> dict[str, bytes]:
        """What its `%%writefile` cells leave beside it."""
        matches = filter(None, map(_WRITES_A_MODULE.match, self.sources))
        return {match[1]: match.string[match.end() :].encode() for match in matches}

    def without_files(self) -> "Program":
        return Program(self.sources, self._labels, is_history=self.is_history)

    def _answer_cells(self, name: str) -> list[int]:
        return [index for index, label in enumerate(self._labels) if label == name][:_MAX_STATES]

    def whole(self) -> Slice:
        cells = [(index, as_python(source)) for index, source in enumerate(self.sources) if source.strip()]
        names = {name for _, python in cells for name in re.findall(r"\w+", python)}
        binds = [frozenset(name for item in cell.statements for name in item.binds) for cell in self.cells]
        statements = tuple((index, Statement(1, python, "cell", binds[index])) for index, python in cells)
        return Slice(statements, frozenset(names), True)

    def is_attempted(self, name: str) -> bool:
        return bool(self.definition(name) or self.syntax_error_in([name]))

    def similar_function(self, name: str, taken: Collection[str]) -> Placed | None:
        close = difflib.get_close_matches(name, [other for other in self.functions if other not in taken], 1, 0.75)
        return self.definition(close[0]) if close else None

    def syntax_error_in(self, names: Collection[str]) -> tuple[int, BrokenStatement] | None:
        """The last syntax error that cost the notebook its only definition of one of `names`."""
        for index, cell in reversed(list(enumerate(self.cells))):
            for error in cell.broken:
                if any(name in names and self._is_lost(name, index) for name in error.defines):
                    return index, error
        return None

    def _is_lost(self, name: str, broken_cell: int) -> bool:
        if self.is_history:
            return all(index < broken_cell for index, item in self.statements if name in item.binds)
        return name not in self.functions and not any(
            name in item.binds and (is_lambda(item) or self._is_alias(item)) for _, item in self.statements
        )

    def _is_alias(self, statement: Statement) -> bool:
        """`softmax = my_softmax`"""
        return statement.source.partition("=")[2].strip() in self.functions

    def slice(self, wanted: Iterable[str], replaced: Collection[str] = ()) -> Slice:
        """The statements behind `wanted`. The notebook's own versions of the `replaced` names are left out."""
        chosen, names = self._dependencies.behind(wanted, replaced)
        return Slice(tuple(self.statements[index] for index in sorted(chosen)), frozenset(names))


def continues(before: str, after: str) -> bool:
    """Whether two neighbouring cells are the halves of one function, split by accident."""
    if not after.lstrip("\n").startswith((" ", "\t")) and not parse_cell(before).broken:
        return False
    first, second, joined = parse_cell(before), parse_cell(after), parse_cell(join(before, after))
    if not joined.broken and (first.broken or second.broken):
        return bool(joined.statements)
    if not first.statements or first.statements[-1].kind not in ("def", "stub"):
        return False
    # The middle of three pieces may end on a line such as `if causal:`.
    is_open = after.rstrip().endswith(":") and all("expected an indented" in error.message for error in joined.broken)
    return (
        (is_open or not joined.broken)
        and not _always_returns(getattr(ast.parse(first.statements[-1].source).body[0], "body", []))
        and not any(item.kind == "def" for item in second.statements)
    )


def _always_returns(body: list[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return _always_returns(last.body) and _always_returns(last.orelse)
    if isinstance(last, (ast.With, ast.Try)):
        return _always_returns(last.body)
    return isinstance(last, ast.Return)


def join(before: str, after: str) -> str:
    return before.rstrip("\n") + "\n" + after
