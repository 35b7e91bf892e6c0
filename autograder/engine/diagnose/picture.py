"""Theirs, the expected and the difference as small tables, cut from the smallest failing practice case."""

from typing import Any

import numpy as np

from autograder.engine.diagnose.symptoms import call_text, excerpts, literal, part_name
from autograder.engine.judge import Trial, differs
from autograder.engine.model.discrete import first_difference, shared_start
from autograder.engine.model.result import Picture
from autograder.engine.model.rules import Tolerance

_MAX_SIDE = 6
_MAX_INPUTS = 4
_MAX_ITEMS, _MAX_CELL = 10, 30


def picture_of(trial: Trial, tolerance: Tolerance) -> Picture | None:
    for index in trial.failing:
        case = trial.exercise.cases[index]
        part = next((part for part in trial.verdicts[index].parts if part.fault in ("shape", "values")), None)
        if part is None or case.is_sampled:
            continue
        expected, got = part.expected, part.got
        scale = _largest(expected)
        if part.discrete:
            tables = _discrete_tables(*part.discrete)
        elif part.fault == "shape":
            tables = [_table("yours", got, scale), _table("expected", expected, scale)]
        else:
            wrong = differs(expected, got, case.rule, tolerance)
            focus = tuple(int(step) for step in np.argwhere(wrong)[0])
            with np.errstate(all="ignore"):
                gap = np.where(wrong, got.astype(float) - expected, 0.0)
            digits = _digits_to_tell_apart(got[focus], expected[focus])
            tables = [
                _table("yours", got, scale, focus, wrong, digits),
                _table("expected", expected, scale, focus, digits=digits),
                _table("difference", gap, _largest(gap), focus, wrong),
            ]
            are_shares = expected.ndim and expected.dtype.kind == "f" and (expected >= 0).all()
            if are_shares and np.allclose(expected.sum(axis=-1), 1, atol=0.002):
                for table, array in zip(tables, (got, expected), strict=False):
                    with np.errstate(all="ignore"):
                        sums = _window(np.broadcast_to(array.sum(axis=-1, keepdims=True), array.shape), focus)[0]
                    table["sums"] = [f"{total:.2f}" if abs(total) < 1e4 else _text(total) for total in sums[:, 0]]
        args, kwargs = case.inputs
        named = [*zip(trial.exercise.parameters, args, strict=False), *kwargs.items()]
        arrays = [(name, value) for name, value in named if isinstance(value, np.ndarray)]
        inputs = [_table(name, value, _largest(value)) for name, value in arrays if len(arrays) <= _MAX_INPUTS]
        return Picture(call_text(trial.exercise, case), part_name(trial.exercise, part.path), inputs, tables)
    return None


def _discrete_tables(expected: Any, got: Any) -> list[dict[str, Any]]:
    """Only the first wrong item of a sequence is marked: those after it may be right, and merely shifted."""
    index = ""
    if isinstance(expected, (str, bytes)):
        wanted, given = excerpts(expected, got)
        yours, right = [[_cell(given, True)]], [[_cell(wanted)]]
    elif isinstance(expected, dict):
        wrong = [
            key
            for key in expected | got
            if key not in got or key not in expected or first_difference(expected[key], got[key])
        ]
        keys = list(dict.fromkeys([*wrong, *expected]))[:_MAX_SIDE]
        index = "…" if len(expected | got) > len(keys) else ""
        yours, right = (
            [
                [
                    _cell(literal(key, _MAX_CELL)),
                    _cell(literal(side[key], _MAX_CELL) if key in side else "–", side is got and key in wrong),
                ]
                for key in keys
            ]
            for side in (got, expected)
        )
    else:
        first = shared_start(expected, got)
        start = max(first - _MAX_ITEMS + 3, 0)
        index = f"[{start}:{start + _MAX_ITEMS}]" if max(len(expected), len(got)) > _MAX_ITEMS or start else ""
        texts = [[literal(item, _MAX_CELL) for item in side[start : start + _MAX_ITEMS]] for side in (got, expected)]
        texts[0] += ["–"] if first == len(got) else []
        cells = [[_cell(text, i == first) for i, text in enumerate(texts[0], start)], [*map(_cell, texts[1])]]
        are_numbers = all(isinstance(item, int) for item in (*expected, *got))
        yours, right = ([row] if are_numbers else [[cell] for cell in row] for row in cells)
    sides = (("yours", got, yours), ("expected", expected, right))
    return [{"title": title, "shape": f"len={len(side)}", "index": index, "rows": rows} for title, side, rows in sides]


def _cell(text: str, is_wrong: bool = False) -> list[Any]:
    return [text, -0.5 if is_wrong else 0.0, is_wrong]


def _largest(array: np.ndarray) -> float:
    values = array.astype(float)
    return float(np.abs(values[np.isfinite(values)]).max(initial=0.0)) or 1.0


def _window(array: np.ndarray, focus: tuple[int, ...]) -> tuple[np.ndarray, str]:
    """At most 6×6 values around `focus`, and the index that selects them."""
    focus = focus or (0,) * array.ndim
    index: list[int | slice] = list(focus[:-2])
    for position, length in zip(focus[-2:], array.shape[-2:], strict=True):
        start = 0 if position < _MAX_SIDE else position - _MAX_SIDE + 1
        index.append(slice(start, min(start + _MAX_SIDE, length)))
    window = np.atleast_2d(array[tuple(index)]) if array.size else np.zeros((0, 0))
    label = ", ".join(f"{step.start}:{step.stop}" if isinstance(step, slice) else str(step) for step in index)
    return window, f"[{label}]" if window.size < array.size else ""


def _table(
    title: str,
    array: np.ndarray,
    scale: float,
    focus: tuple[int, ...] = (),
    wrong: np.ndarray | None = None,
    digits: int = 0,
) -> dict[str, Any]:
    window, index = _window(array, focus)
    marks = np.zeros(window.shape, bool) if wrong is None else _window(wrong, focus)[0]
    with np.errstate(all="ignore"):
        shades = np.round(np.clip(np.nan_to_num(window.astype(float) / scale), -1, 1), 2)
    rows = [
        [[_text(value, digits), float(shade), bool(mark)] for value, shade, mark in zip(*row, strict=True)]
        for row in zip(window, shades, marks, strict=True)
    ]
    return {"title": title, "shape": str(array.shape), "index": index, "rows": rows}


def _digits_to_tell_apart(got: Any, expected: Any) -> int:
    """0 if the usual three decimals do."""
    return next((digits for digits in (0, *range(4, 17)) if _text(got, digits) != _text(expected, digits)), 0)


def _text(value: Any, digits: int = 0) -> str:
    if isinstance(value, (np.bool_, np.integer)):
        return str(value)
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else str(value)
    if digits:
        return f"{value:.{digits}g}"
    if 0.005 <= abs(value) < 1e4:
        return f"{value:.3f}" if abs(value) < 100 else f"{value:.1f}"
    return f"{value:.1e}" if value else "0"
