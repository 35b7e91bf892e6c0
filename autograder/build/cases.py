"""Draw an exercise's cases, and ask its oracle for the expected values."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from autograder import exercise as declared
from autograder.build.chance import oracle_distribution, require_no_chance
from autograder.build.declarations import Phrase, blaming, title_phrase
from autograder.engine.model.exercise import CompiledCase, CompiledGroup
from autograder.engine.model.values import Other, arguments, decode, encode, leaves
from autograder.exercise_checks import DeclarationError, Origin, is_list_of, require


def draw_cases(
    exercise: declared.Exercise, name: str, seed: str, path: Path
) -> tuple[list[CompiledGroup], list[CompiledCase], list[Phrase]]:
    """`path` is the declaration's. The phrases are the groups' titles."""
    entropy = int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest(), "big")
    torch.manual_seed(0)
    with blaming(path, _origin_of(exercise.cases) or exercise.origin):
        drawn = exercise.cases(declared.Draw(np.random.default_rng(entropy)))
        groups = list(drawn) if isinstance(drawn, Iterable) else []
        require(
            groups and is_list_of(groups, declared.Group), "`cases` must `yield` groups: put each `Case` in a `Group`."
        )
        require(any(group.is_random for group in groups), "`cases` must also yield a `Group.random(...)`.")
    compiled, cases, phrases = [], [], []
    for index, group in enumerate(groups):
        if title := title_phrase(name, group):
            phrases.append(title)
        compiled.append(CompiledGroup(title.key if title else str(group.title), group.weight, group.is_random))
        for case in group.cases:
            with blaming(path, case.origin):
                cases += [_case(exercise, index, case, rule) for rule in case.rules]
    return compiled, cases, phrases


def _origin_of(function: Callable[..., Any]) -> Origin | None:
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else None


def _case(exercise: declared.Exercise, group: int, case: declared.Case, rule: dict[str, Any]) -> CompiledCase:
    calls = [_call(case)]
    expected = rule.pop("table") if "table" in rule else _ask(exercise, case)
    if rule["kind"] == "distribution":
        rule |= oracle_distribution(_oracle(exercise), calls[0], rule["calls"])
    elif rule["kind"] == "equal":
        require_no_chance(_oracle(exercise), calls[0])
    else:
        part = rule.pop("part")
        expected, array = _only(expected, part)
    if rule["kind"] == "sums_to":
        array.sum(axis=rule["axis"])  # refuses an axis that the result lacks
    if rule["kind"] == "agrees":
        calls.append(_call(rule["other"]))
        other, other_array = _only(_ask(exercise, rule["other"]), part)
        rule |= {"other": encode(other), "mine": _positions(array, rule["mine"])}
        rule["theirs"] = _positions(other_array, rule["theirs"])
        require(len(rule["mine"]) == len(rule["theirs"]) > 0, "make `mine` and `theirs` select equally many values.")
    divisor = float(exercise.divisor.right(*case.args, **case.kwargs)) if exercise.divisor else None
    return CompiledCase(group, calls, rule, _encoded(expected, "the result"), divisor)


def _encoded(value: Any, what: str) -> Any:
    encoded = encode(value)
    for leaf in leaves(decode(encoded)):
        if isinstance(leaf, Other):
            require(leaf.type_name != "Generator", "make a generator for a case with `draw.generator()`.")
            raise DeclarationError(
                f"{what} holds a `{leaf.type_name}`. "
                "Use NumPy arrays, numbers, booleans, strings and bytes, or lists, tuples and dicts of those."
            )
    return encoded


def _call(case: declared.Case) -> dict[str, Any]:
    kwargs = {name: _encoded(value, "an argument") for name, value in case.kwargs.items()}
    return {"args": _encoded(list(case.args), "an argument"), "kwargs": kwargs}


def _only(result: Any, part: int | None) -> tuple[Any, np.ndarray]:
    """A property needs only the shape of the part that it speaks of."""
    has_parts = isinstance(result, (tuple, list))
    require(
        part is None or (has_parts and part in range(len(result))), f"the result has no item {part}. Change `part`."
    )
    own = result if part is None else result[part]
    is_an_array = not isinstance(own, (tuple, list, dict, str, bytes))
    require(is_an_array, "a property speaks of one array: name it with `part=`.")
    array = np.zeros(np.shape(own))
    return array if part is None else tuple(array if i == part else None for i in range(len(result))), array


def _positions(array: np.ndarray, index: Any) -> list[int]:
    positions: list[int] = np.arange(array.size).reshape(array.shape)[index].ravel().tolist()
    return positions


def _oracle(exercise: declared.Exercise) -> Callable[..., Any]:
    """From and to NumPy."""

    def oracle(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = _convert((args, kwargs), np.ndarray, torch.from_numpy)
        return _convert(exercise.oracle(*args, **kwargs), torch.Tensor, lambda tensor: tensor.detach().numpy())

    return oracle


def _ask(exercise: declared.Exercise, case: declared.Case) -> Any:
    args, kwargs = arguments(_call(case))
    result = _oracle(exercise)(*args, **kwargs)
    require(result is not None, "the oracle returns nothing. Give it a `return`.", _origin_of(exercise.oracle))
    if exercise.returns and isinstance(result, (tuple, list)):
        advice = f"the oracle returns {len(result)} items. Give `returns` a name for each."
        require(len(result) <= len(exercise.returns), advice, exercise.origin)
    return result


def _convert(value: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _convert(item, kind, convert) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        items = [_convert(item, kind, convert) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return convert(value) if isinstance(value, kind) else value
