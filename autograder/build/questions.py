"""Quiz questions from an exercise's reference, known mistakes and practice cases. Each answer comes from a run."""

import ast
import itertools
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from autograder.build.catalogue import Reference
from autograder.build.declarations import Form
from autograder.engine.model.exercise import CompiledCase, CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import leaves
from autograder.engine.words import Message

CHOICES = 3
_MIN_LINES, _MAX_GROWTH = 4, 30
_MAX_LINES, _MAX_GIVEN, _MAX_ROWS = 13, 12, 9
"""Of code, of arguments and of an output, so that three questions fit on a page."""
_MAX_NUMBERS_IN, _MAX_NUMBERS_OUT, _SMALL_CASES = 26, 18, 4
_VISIBLE = 0.05
"""Two outputs differ by this much somewhere, so that two decimals show it."""


@dataclass(frozen=True)
class FaultyLine:
    exercise: str
    code: str
    line: int
    right_line: str
    mistake: Message


@dataclass(frozen=True)
class Shapes:
    exercise: str
    code: str
    given: list[str]
    answers: dict[str, tuple[int, ...]]
    """By variable."""


@dataclass(frozen=True)
class Outputs:
    exercise: str
    given: list[str]
    right: str
    wrong: list[tuple[Message, str]]
    """Each mistake with its output. No two look alike."""


def faulty_lines(
    exercise: CompiledExercise, reference: Reference, forms: Sequence[Form], tolerance: Tolerance
) -> Iterator[FaultyLine]:
    """The mistakes that change one line, look like what someone would write, and fail a case."""
    source = reference.source(exercise.name)
    right = _plain(source).split("\n")
    for form in forms if _MIN_LINES <= len(right) <= _MAX_LINES else ():
        with reference.edited([form]) as fits:
            lines = _plain(form.applied_to(source) or "").split("\n") if fits else []
            changed = [index for index, pair in enumerate(zip(lines, right, strict=False)) if pair[0] != pair[1]]
            if len(lines) != len(right) or len(changed) != 1 or not _is_natural(lines[changed[0]], right[changed[0]]):
                continue
            if any(reference.verdict(case, tolerance).fault for case in _exact(exercise)):
                line = changed[0]
                yield FaultyLine(exercise.name, "\n".join(lines), line + 1, right[line].strip(), _message(form))


def shapes(exercise: CompiledExercise, reference: Reference) -> Iterator[Shapes]:
    """Of the variables that are set once, and whose shape is not simply an argument's."""
    code = _plain(reference.source(exercise.name))
    function = ast.parse(code).body[0]
    stored = [node.id for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    loops = [node for node in ast.walk(function) if isinstance(node, (ast.For, ast.While))]
    varying = {node.id for loop in loops for node in ast.walk(loop) if isinstance(node, ast.Name) and node.id in stored}
    for case in _exact(exercise) if code.count("\n") < _MAX_LINES else ():
        named = exercise.named(case)
        taken = {value.shape for value in named.values() if isinstance(value, np.ndarray)}
        variables, result = _run_watched(exercise, reference, named)
        values = {
            name: value
            for name, value in variables.items()
            if stored.count(name) == 1 and name not in varying and name not in named
        }
        values |= (
            {f"result[{i}]": item for i, item in enumerate(result)} if type(result) is tuple else {"result": result}
        )
        answers = {
            name: value.shape
            for name, value in values.items()
            if isinstance(value, np.ndarray) and value.shape not in taken and len({*value.shape}) > 1
        }
        given = [line for item in named.items() for line in _outline(*item)]
        if answers and len(given) <= _MAX_GIVEN:
            yield Shapes(exercise.name, code, given, answers)


def outputs(exercise: CompiledExercise, reference: Reference, forms: Sequence[Form]) -> Iterator[Outputs]:
    """On the smallest cases, with inputs rounded so that what is printed is what was run."""
    small = [case for case in _exact(exercise) if 0 < _size(case.inputs) <= _MAX_NUMBERS_IN]
    for case in sorted(small, key=lambda case: not exercise.groups[case.group].is_random)[:_SMALL_CASES]:
        seen = [exercise.call(reference.function, _rounded(exercise.named(case)))]
        wrong: dict[str, tuple[Message, str]] = {}
        for form in forms if _is_printable(seen[0]) else ():
            with reference.edited([form]) as fits, suppress(Exception):  # a crash is no output
                value = exercise.call(reference.function, _rounded(exercise.named(case)))
                if fits and form.id not in wrong and _is_printable(value) and all(_differ(value, it) for it in seen):
                    seen.append(value)
                    wrong[form.id] = _message(form), printed(value)
        if len(wrong) >= CHOICES:
            given = [_assignment(name, value) for name, value in _rounded(exercise.named(case)).items()]
            yield Outputs(exercise.name, given, printed(seen[0]), list(wrong.values()))


def printed(value: Any, indent: int = 0) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=2, suppress_small=True, separator=", ", prefix=" " * indent)
    if isinstance(value, (float, np.floating)):
        return f"{value:.3g}"
    if isinstance(value, (tuple, list, dict)) and any(isinstance(it, (np.ndarray, float)) for it in leaves(value)):
        if isinstance(value, dict):
            items = [f"{key!r}: {printed(item, indent + len(repr(key)) + 3)}" for key, item in value.items()]
        else:
            items = [printed(item, indent + 1) for item in value]
        first, last = "{}" if isinstance(value, dict) else "()" if isinstance(value, tuple) else "[]"
        return first + (",\n" + " " * (indent + 1)).join(items) + last
    return repr(value.item() if isinstance(value, np.generic) else value)


def _plain(source: str) -> str:
    """Without comments, which state shapes, and without any trace of where an edit was made."""
    return ast.unparse(ast.parse(source))


def _is_natural(line: str, right: str) -> bool:
    is_contrived = any(mark in line and mark not in right for mark in (":=", "lambda", "if False", " * 0", "pass"))
    return not is_contrived and len(line) <= len(right) + _MAX_GROWTH


def _exact(exercise: CompiledExercise) -> list[CompiledCase]:
    return [case for case in exercise.cases if case.rule["kind"] == "equal" and "max_bytes" not in case.rule]


def _message(form: Form) -> Message:
    return Message(f"mistake.{form.id}", {} if form.value is None else {"value": form.value})


def _run_watched(exercise: CompiledExercise, reference: Reference, named: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The function's variables as it returns, and its result."""
    variables: dict[str, Any] = {}

    def watch(frame: FrameType, event: str, value: Any) -> None:
        if event == "return" and frame.f_code is reference.function.__code__:
            variables.update(frame.f_locals)

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        return variables, exercise.call(reference.function, named)
    finally:
        sys.setprofile(before)


def _outline(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        yield f"{name}: {value.shape}"
    elif not any(isinstance(leaf, np.ndarray) for leaf in leaves(value)):
        yield f"{name} = {printed(value)}"
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _outline(f"{name}[{key!r}]", item)


def _assignment(name: str, value: Any) -> str:
    return f"{name} = {printed(value, len(name) + 3)}"


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map(_rounded, value))
    if isinstance(value, float):
        return float(f"{value:.2g}")
    return value.round(1) + 0.0 if isinstance(value, np.ndarray) and value.dtype.kind == "f" else value


def _size(value: Any) -> int:
    return sum(len(leaf) if isinstance(leaf, (str, bytes)) else int(np.size(leaf)) for leaf in leaves(value))


def _is_printable(value: Any) -> bool:
    numbers = [leaf for leaf in leaves(value) if isinstance(leaf, (np.ndarray, float))]
    is_small = 0 < _size(value) <= _MAX_NUMBERS_OUT and printed(value).count("\n") < _MAX_ROWS
    return is_small and not any(np.isnan(leaf).any() for leaf in numbers)


def _differ(first: Any, second: Any) -> bool:
    pairs = itertools.zip_longest(leaves(first), leaves(second), fillvalue="")
    for one, other in pairs if printed(first) != printed(second) else ():
        are_reals = all(np.asarray(leaf).dtype.kind == "f" for leaf in (one, other))
        if not are_reals or np.shape(one) != np.shape(other) or not np.allclose(one, other, 0, _VISIBLE):
            return True
    return False
