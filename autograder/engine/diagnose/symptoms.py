"""When no cause is proved: what is wrong with the output, on the smallest input that shows it."""

from typing import Any

import numpy as np

from autograder.engine.diagnose.clues import Clue, symptom
from autograder.engine.judge import Part, Path, Trial
from autograder.engine.model.discrete import Difference, first_difference, is_discrete, shared_start
from autograder.engine.model.exercise import CompiledCase, CompiledExercise
from autograder.engine.model.values import describe
from autograder.engine.words import Message

_MAX_LITERAL, _MAX_ARGUMENT, _TEXT_BEFORE = 80, 160, 6


def part_name(exercise: CompiledExercise, path: Path) -> str:
    name = "result"
    if path and exercise.returns and isinstance(path[0], int):
        name, path = exercise.returns[path[0]], path[1:]
    return name + "".join(f"[{step!r}]" for step in path)


def outline(value: object) -> str:
    return f"array[{'×'.join(map(str, value.shape))}]" if isinstance(value, np.ndarray) else describe(value)


def literal(value: Any, limit: int = _MAX_LITERAL) -> str:
    """As it is typed in Python. A backtick would end the code in a message."""
    text = repr(value).replace("`", r"\x60")
    return text if len(text) <= limit else text[: limit - 1] + "…"


def call_text(exercise: CompiledExercise, case: CompiledCase) -> str:
    args, kwargs = case.inputs
    pairs = [*zip(exercise.parameters, args, strict=False), *kwargs.items()]
    is_spelled_out = any(map(is_discrete, case.expected if isinstance(case.expected, tuple) else [case.expected]))

    def shown(name: str, value: Any) -> str:
        if is_spelled_out and is_discrete([value]):
            return f"{name}={literal(value, _MAX_ARGUMENT)}"
        return name if isinstance(value, (dict, list, tuple)) else f"{name}={outline(value)}"

    return f"{exercise.name}({', '.join(shown(*pair) for pair in pairs)})"


def wrong_parts(trial: Trial) -> list[Message]:
    """Which of several returned arrays are wrong, where others are right."""
    is_wrong: dict[str, bool] = {}
    if not trial.exercise.returns or trial.exercise.is_sampled:  # one draw proves no part right
        return []
    for verdict in trial.verdicts:
        for part in verdict.parts:
            name = part_name(
                trial.exercise, tuple(step for i, step in enumerate(part.path) if i == 0 or isinstance(step, str))
            )
            is_wrong[name] = is_wrong.get(name, False) or part.fault not in (None, "not-boolean")
    wrong, right = ([name for name, value in is_wrong.items() if value == flag] for flag in (True, False))
    is_whole = all(verdict.fault != "structure" for verdict in trial.verdicts)
    return [Message("detail.parts", {"wrong": wrong[:8], "right": right[:8]})] if wrong and right and is_whole else []


def failing_groups(trial: Trial) -> list[Message]:
    groups = [Message(g.title) for i, g in enumerate(trial.exercise.groups) if any(v.fault for v in trial.in_group(i))]
    return [Message("detail.groups", {"groups": groups})] if groups else []


def describe_symptom(trial: Trial) -> Clue:
    index = trial.failing[0]
    case, verdict = trial.exercise.cases[index], trial.verdicts[index]
    call = call_text(trial.exercise, case)
    part = next((part for part in verdict.parts if part.fault in ("shape", "values")), None)
    if part is None:
        clue = symptom("symptom.property", call=call, group=Message(trial.exercise.groups[case.group].title))
    elif part.discrete and (difference := first_difference(*part.discrete)):
        key, facts = _discrete_pattern(difference)
        name = part_name(trial.exercise, part.path + difference.path)
        clue = symptom(f"symptom.{key}", call=call, part=name, **facts)
    else:
        key, facts = _pattern(part)
        clue = symptom(f"symptom.{key}", call=call, part=part_name(trial.exercise, part.path), **facts)
    clue.details = failing_groups(trial)
    return clue


def _discrete_pattern(difference: Difference) -> tuple[str, dict[str, object]]:
    expected, got = difference.expected, difference.got
    if difference.kind == "keys":
        missing, extra = ([key for key in one if key not in other] for one, other in ((expected, got), (got, expected)))
        if missing and extra:
            return "other-key", {"wanted": literal(missing[0]), "got": literal(extra[0])}
        if missing:
            return "missing-key", {"key": literal(missing[0]), "value": literal(expected[missing[0]])}
        return "extra-key", {"key": literal(extra[0]), "value": literal(got[extra[0]])}
    if difference.kind == "length":
        key, longer = ("too-short", expected) if len(got) < len(expected) else ("too-long", got)
        return key, {"got": len(got), "wanted": len(expected), "item": literal(longer[shared_start(expected, got)])}
    if isinstance(expected, (str, bytes)):
        return "text", dict(zip(("wanted", "got"), excerpts(expected, got), strict=True))
    return "order" if difference.kind == "order" else "item", {"got": literal(got), "wanted": literal(expected)}


def excerpts(expected: str | bytes, got: Any) -> list[str]:
    """Two texts, cut so that their first difference shows."""
    if type(got) is not type(expected) or max(len(repr(expected)), len(repr(got))) <= _MAX_LITERAL:
        return [literal(expected), literal(got)]
    start = max(shared_start(expected, got) - _TEXT_BEFORE, 0)
    return [("…" if start else "") + literal(text[start:]) for text in (expected, got)]


def _pattern(part: Part) -> tuple[str, dict[str, object]]:
    expected, got = part.expected.astype(float), part.got.astype(float)
    if part.fault == "shape":
        return "shape", {"got": str(got.shape), "wanted": str(expected.shape)}
    finite = np.isfinite(expected)
    if not np.isfinite(got[finite]).all():
        return "not-finite", {}
    with np.errstate(all="ignore"):
        if finite.all() and np.unique(expected).size > 2:
            factor = (got * expected).sum() / (expected * expected).sum()
            if abs(factor - 1) > 1e-3 and factor and np.allclose(got, factor * expected, rtol=1e-6, atol=0):
                return "factor", {"factor": factor}
            if got.ndim > 1 and got.shape[-1] == got.shape[-2] and np.allclose(got.swapaxes(-1, -2), expected):
                return "transposed", {}
            if not np.allclose(got, expected) and np.allclose(np.sort(got, axis=None), np.sort(expected, axis=None)):
                return "shuffled", {}
        gap = np.nan_to_num(np.where(got == expected, 0.0, np.abs(got - expected)), nan=np.inf)
    where = np.unravel_index(np.argmax(gap), gap.shape)
    index = str([int(step) for step in where]) if where else ""
    return "values", {"index": index, "got": f"{got[where]:.7g}", "wanted": f"{expected[where]:.7g}"}


def recover_divisor(trial: Trial) -> dict[str, float] | None:
    """What the answer divides by and what it should, if another divisor explains every wrong value."""
    divisor = trial.exercise.divisor
    found: list[dict[str, float]] = []
    for index in trial.failing if divisor else ():
        case, verdict = trial.exercise.cases[index], trial.verdicts[index]
        if not divisor or not case.at_full_precision or case.divisor is None or verdict.fault != "values":
            continue
        part = next(part for part in verdict.parts if divisor["part"] is None or part.path[:1] == (divisor["part"],))
        expected, got = part.expected.astype(float), part.got.astype(float)
        if divisor["before_softmax"]:
            seen = (expected > 1e-200) & (got > 1e-200)
            if not np.allclose(got.sum(axis=-1), 1) or (got[expected == 0] > 1e-9).any():
                return None
            expected, got = _centred_logarithm(expected, seen), _centred_logarithm(got, seen)
        with np.errstate(all="ignore"):
            if not expected.any():
                continue
            factor = (got * expected).sum() / (expected * expected).sum()
            is_proportional = factor > 0 and np.allclose(got, factor * expected, rtol=1e-5, atol=1e-7)
            if not is_proportional or abs(factor - 1) < 1e-4:
                return None
        found.append({"yours": float(case.divisor / factor), "right": case.divisor})
    return found[0] if len(found) > 1 else None


def _centred_logarithm(weights: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Undo a softmax, up to the constant in each row that it ignores."""
    logarithm = np.log(np.where(seen, weights, 1.0))
    mean = logarithm.sum(axis=-1, keepdims=True) / np.maximum(seen.sum(axis=-1, keepdims=True), 1)
    return np.where(seen, logarithm - mean, 0.0)
