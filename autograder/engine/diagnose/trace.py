"""Follow a run statement by statement, and hold its values against those that the reference works out on the way."""

import ast
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from autograder.engine.diagnose.behaviour import value_keys
from autograder.engine.diagnose.syntax import number
from autograder.engine.execute.loader import cell_of, place_of
from autograder.engine.execute.outcome import Place

_MAX_EVENTS = 150
_TINY = 1e-6


@dataclass(frozen=True)
class Line:
    """A simple statement, or the head of a block."""

    place: Place
    stores: tuple[str, ...]
    reads: frozenset[str]
    is_return: bool
    is_loop: bool
    """Its values may all be right, and still be too few."""
    has_tiny_number: bool
    """What that changes is too small for a checksum to show."""


def lines_of(cell: int, module: ast.Module) -> dict[Place, Line]:
    """By every line of text that a statement covers."""
    lines: dict[Place, Line] = {}
    for node in ast.walk(module):
        if not isinstance(node, ast.stmt) or isinstance(node, (ast.FunctionDef, ast.Assert, ast.Try, ast.With)):
            continue
        heads = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        inner = [part for head in heads for part in ast.walk(head)]
        stores = [_root(part) for part in inner if isinstance(getattr(part, "ctx", None), ast.Store)]
        if isinstance(node, ast.Expr):  # `rows.append(row)`, or a result that is thrown away
            stores.append(_root(node.value))
        reads = frozenset(part.id for part in inner if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load))
        if isinstance(node, ast.AugAssign):
            reads |= {_root(node.target)}
        names = tuple(name for name in dict.fromkeys(stores) if name not in ("", "_"))
        is_return, is_loop = isinstance(node, ast.Return), isinstance(node, (ast.For, ast.While))
        has_tiny_number = any(0 < abs(number(part) or 0) < _TINY for part in inner)
        line = Line((cell, node.lineno), names, reads, is_return, is_loop, has_tiny_number)
        last = max((head.end_lineno or 0 for head in heads), default=node.lineno)
        if names or not isinstance(node, ast.Expr):
            lines |= {(cell, row): line for row in range(node.lineno, last + 1)}
    return lines


def _root(node: Any) -> str:
    while isinstance(node, (ast.Subscript, ast.Attribute, ast.Call, ast.Starred)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return ""
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


@dataclass
class Event:
    line: Line
    keys: list[int]
    shapes: dict[str, tuple[int, ...]]
    returned_to_it: list[int]
    """By the functions that it calls."""
    is_in_helper: bool
    passes_on: bool
    """Its values were there before, so they prove nothing of it: it may take the wrong one, or misshape it."""


@dataclass
class Trace:
    lines: Mapping[Place, Line]
    events: list[Event] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    """Of every value seen, also of what called functions return."""
    _returned: list[int] = field(default_factory=list)
    _stored: set[int] = field(default_factory=set)

    @contextmanager
    def recording(self) -> Iterator[None]:
        before = sys.gettrace()
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(before)

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        if not code.co_filename.startswith("<") or len(self.events) >= _MAX_EVENTS:
            return None
        cell = cell_of(frame)
        if cell is None or code.co_name.startswith("<"):
            frame.f_trace_lines = False
            is_called_by_them = frame.f_back and cell_of(frame.f_back) is not None
            return self._leave if is_called_by_them and cell is None else None
        running: Line | None = None
        is_in_helper = bool(place_of(frame.f_back))
        if not self.events:
            self._stored.update(key for argument in frame.f_locals.values() for key in value_keys(argument))

        def follow(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal running
            line = self.lines.get((cell, frame.f_lineno))
            if running and (event == "return" or (event == "line" and line is not running)):
                self._note(running, frame.f_locals, value, is_in_helper)
            running = line
            frame.f_trace_lines = len(self.events) < _MAX_EVENTS
            return follow

        return follow

    def _leave(self, frame: FrameType, event: str, value: Any) -> Any:
        if event == "return":
            self._returned += value_keys(value)
        return self._leave

    def _note(self, line: Line, variables: Mapping[str, Any], returned: Any, is_in_helper: bool) -> None:
        stored = {name: variables[name] for name in line.stores if name in variables}
        keys = [key for value in ([returned] if line.is_return else stored.values()) for key in value_keys(value)]
        shapes = {name: value.shape for name, value in stored.items() if isinstance(value, np.ndarray)}
        passes_on = not line.is_return and not is_in_helper and self._stored.issuperset(keys)
        self.events.append(Event(line, keys, shapes, self._returned, is_in_helper, passes_on))
        self._stored.update(() if is_in_helper else keys)
        self.keys.update(keys, self._returned)
        self._returned = []

    def suspects(self, right: Collection[int]) -> list[Place]:
        """The lines that ran, except those whose values are `right` or lead to a right value."""
        vouched: set[str] = set()
        suspects = []
        for event in reversed(self.events):
            line = event.line
            is_right = bool(event.keys) and all(key in right for key in event.keys) and not event.passes_on
            is_right = is_right or (bool(line.stores) and vouched.issuperset(line.stores))
            vouched -= set(line.stores)
            if is_right and not (line.is_return or line.is_loop):
                vouched |= line.reads
            if not is_right or line.has_tiny_number or (line.is_return and event is self.events[-1]):
                suspects.append(line.place)
        return list(dict.fromkeys(reversed(suspects)))

    def leading_to(self, wrong: Collection[int], right: Collection[int], *, in_helpers: bool) -> list[Place]:
        """The first line that makes one of the `wrong` values, then the lines in doubt that it draws on.

        A helper that is given a wrong value is not to blame. Unless `in_helpers`, the line that calls it stands for it.
        """
        making = (i for i, e in enumerate(self.events) if any(key in wrong for key in e.keys + e.returned_to_it))
        first = next(making, len(self.events))
        counted = [i for i, event in enumerate(self.events) if in_helpers or not event.is_in_helper]
        if not (later := [index for index in counted if index >= first]):
            return []
        suspects, line = self.suspects(right), self.events[later[0]].line
        places, needed = [line.place], set(line.reads)
        for event in reversed([self.events[index] for index in counted if index < first]):
            if needed.intersection(event.line.stores):
                needed -= set(event.line.stores)
                if event.line.place in suspects:
                    places.append(event.line.place)
                    needed |= event.line.reads
        return list(dict.fromkeys(places))

    def across_calls(self, places: Collection[Place], right: Collection[int], *, inwards: bool) -> list[Place]:
        """The lines in doubt of the helpers that these lines call, or else the lines that call these of a helper."""
        suspects, found, inside = self.suspects(right), [], []
        for event in self.events:
            place = event.line.place
            if event.is_in_helper:
                inside.append(place)
                continue
            if inwards and place in places:
                found += inside
            elif not inwards and any(other in places for other in inside):
                found.append(place)
            inside = []
        return [place for place in dict.fromkeys(found) if place in suspects]

    def feeding(self, places: Collection[Place]) -> list[Place]:
        """The lines that make the variables which these lines read."""
        made_at: dict[str, Place] = {}
        found = []
        for event in (event for event in self.events if not event.is_in_helper):
            if event.line.place in places:
                found += [made_at[name] for name in sorted(event.line.reads) if name in made_at]
            made_at |= dict.fromkeys(event.line.stores, event.line.place)
        return [place for place in dict.fromkeys(found) if place not in places]

    def last_right(self, right: Collection[int]) -> tuple[Place, str] | None:
        """The last variable that holds a right value, among lines that are never in doubt."""
        suspects = self.suspects(right)
        for event in reversed(self.events):
            if event.shapes and event.keys and set(event.keys) <= set(right) and event.line.place not in suspects:
                return event.line.place, next(iter(event.shapes))
        return None

    def shapes(self) -> list[tuple[Place, str]]:
        """Each line's arrays, when it first ran."""
        first = {event.line.place: event.shapes for event in reversed(self.events) if event.shapes}
        return [(place, ", ".join(f"{n}: {shape}" for n, shape in first[place].items())) for place in sorted(first)]
