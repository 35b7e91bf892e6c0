"""Draw an exercise's cases, and ask its oracle for the expected values."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from autograder import exercise as declared
from autograder.engine.model.exercise import CompiledCase, CompiledGroup
from autograder.engine.model.values import decode, encode


def draw_cases(exercise: declared.Exercise, name: str, seed: str) -> tuple[list[CompiledGroup], list[CompiledCase]]:
    entropy = int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest(), "big")
    torch.manual_seed(0)
    groups = list(exercise.cases(declared.Draw(np.random.default_rng(entropy))))
    if not any(group.is_random for group in groups) or not all(group.cases for group in groups):
        raise ValueError("`cases` must yield a `Group.random`, and no group may be empty")
    cases = [_case(exercise, index, case) for index, group in enumerate(groups) for case in group.cases]
    return [CompiledGroup(group.title._asdict(), group.weight, group.is_random) for group in groups], cases


def _case(exercise: declared.Exercise, group: int, case: declared.Case) -> CompiledCase:
    rule, calls = dict(case.rule), [_call(case)]
    expected = rule.pop("table") if "table" in rule else _ask(exercise.oracle, case)
    if rule["kind"] != "equal":
        part = rule.pop("part")
        expected, array = _only(expected, part)
    if rule["kind"] == "agrees":
        calls.append(_call(rule["other"]))
        other, other_array = _only(_ask(exercise.oracle, rule["other"]), part)
        rule |= {"other": encode(other), "mine": _positions(array, rule["mine"])}
        rule["theirs"] = _positions(other_array, rule["theirs"])
    divisor = float(exercise.divisor.right(*case.args, **case.kwargs)) if exercise.divisor else None
    return CompiledCase(group, calls, rule, encode(expected), divisor)


def _call(case: declared.Case) -> dict[str, Any]:
    return {"args": encode(list(case.args)), "kwargs": {name: encode(value) for name, value in case.kwargs.items()}}


def _only(result: Any, part: int | None) -> tuple[Any, np.ndarray]:
    """A property needs only the shape of the part that it speaks of."""
    if isinstance(result if part is None else result[part], (tuple, list, dict)):
        raise ValueError("a property speaks of one array: name it with `part=`")
    array = np.zeros(np.shape(result if part is None else result[part]))
    return array if part is None else tuple(array if i == part else None for i in range(len(result))), array


def _positions(array: np.ndarray, index: Any) -> list[int]:
    positions: list[int] = np.arange(array.size).reshape(array.shape)[index].ravel().tolist()
    return positions


def _ask(oracle: Callable[..., Any], case: declared.Case) -> Any:
    args, kwargs = _convert(decode(encode((case.args, case.kwargs))), np.ndarray, torch.from_numpy)
    result = _convert(oracle(*args, **kwargs), torch.Tensor, lambda tensor: tensor.detach().numpy())
    if result is None:
        raise ValueError("the oracle returned nothing")
    return result


def _convert(value: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _convert(item, kind, convert) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        items = [_convert(item, kind, convert) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return convert(value) if isinstance(value, kind) else value
