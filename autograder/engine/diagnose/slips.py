"""Causes that show in any exercise: what is returned, an ignored argument, a leftover global, only one rank."""

import ast
import builtins
import re

import numpy as np

from autograder.engine.diagnose.evidence import Clue, Evidence, cause
from autograder.engine.diagnose.symptoms import outline, part_name
from autograder.engine.execute.outcome import Error, Place
from autograder.engine.model.enums import Fault
from autograder.engine.model.values import leaves
from autograder.engine.words import Message

_COUNTS_FROM_THE_FRONT = (
    r",.*= *\w+\.shape *$",
    r"\.T\b|transpose\(|shape\[\d\]|\blen\(|np\.dot|\.dot\(|np\.outer|np\.diag|einsum\(.[^.]",
    r"axis *= *\d|\[: *,|arange",
)


_LIST_DEFAULT = re.compile(r"def \w+\([^)]*?(\w+) *= *\[\]")


def changed_arguments(evidence: Evidence) -> list[Clue]:
    return [cause("slip.in-place", outcome.changed_at, names=outcome.changed) for outcome in evidence.trial.changed[:1]]


def not_boolean(evidence: Evidence) -> list[Clue]:
    if not any(verdict.fault == "not-boolean" for verdict in evidence.trial.verdicts):
        return []
    return [cause("slip.not-boolean", evidence.locate([r"astype|dtype", r"ones|zeros|tri\b|where", "return"]))]


def too_much_memory(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    over = [index for index in trial.failing if trial.verdicts[index].fault == "memory"]
    return [
        cause(
            "slip.memory",
            None,
            used=round(trial.outcomes[index][0].peak_bytes / 1024),
            limit=round(trial.pack.cases[index].rule["max_bytes"] / 1024),
        )
        for index in over[:1]
    ]


def wrong_structure(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    for index in trial.failing:
        for part in trial.verdicts[index].parts:
            if part.fault != "structure":
                continue
            if part.got is None and not part.path:
                always = all(outcomes[0].value is None for outcomes in trial.outcomes)
                return [cause("slip.no-return" if always else "slip.sometimes-no-return", evidence.last_return())]
            if (
                isinstance(part.expected, dict)
                and isinstance(part.got, dict)
                and (lacking := [key for key in part.expected if key not in part.got])
            ):
                return [
                    cause(
                        "slip.keys",
                        evidence.locate([r"\{|dict\(", "return"]),
                        part=part_name(trial.pack, part.path),
                        keys=lacking,
                    )
                ]
            if isinstance(part.expected, dict):
                wanted = "{" + ", ".join(map(repr, part.expected)) + "}"
            elif not part.path and trial.pack.returns:
                wanted = f"({', '.join(trial.pack.returns)})"
            else:
                wanted = outline(part.expected)
            got = (
                "{" + ", ".join(map(repr, list(part.got)[:12])) + "}"
                if isinstance(part.got, dict)
                else outline(part.got)
            )
            place = evidence.last_return()
            clue = cause("slip.structure", place, part=part_name(trial.pack, part.path), wanted=wanted, got=got)
            if part.path and not isinstance(part.expected, dict):  # it was put together before the `return`
                clue.kind, clue.place = "symptom", None
            return [clue]
    return []


def leftover_global(evidence: Evidence) -> list[Clue]:
    """The function reads a notebook's example data and leaves one of its own arguments unread."""
    unread = _unread_parameters(evidence)
    if not evidence.function or not unread:
        return []
    cell, function = evidence.function
    data = {
        name
        for _, item in evidence.code.statements
        if item.kind == "other" and "lambda" not in item.source
        for name in item.binds
    }
    reads = next(item.reads for _, item in reversed(evidence.code.statements) if evidence.name in item.binds)
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and node.id in (data & reads) - evidence.others:
            return [cause("slip.global", (cell, node.lineno), name=node.id, names=unread)]
    return []


def remembers(evidence: Evidence) -> list[Clue]:
    """The function adds to a list or an array that lives outside it, so each call sees the calls before."""
    statements = [item for _, item in evidence.code.statements]
    data = {name for item in statements if item.kind == "other" for name in item.binds}
    defaults = [match for item in statements if item.kind == "def" for match in _LIST_DEFAULT.findall(item.source)]
    written = defaults + sorted(
        {name for item in statements if evidence.name in item.binds for name in (item.passes | item.stores_into) & data}
    )
    return [cause("slip.remembers", evidence.locate([rf"\b{name}(\.|\[.*\] *.?=)"]), name=name) for name in written[:1]]


def ignored_argument(evidence: Evidence) -> list[Clue]:
    unread = _unread_parameters(evidence)
    about_it = [
        pattern
        for mistake in evidence.trial.pack.mistakes.values()
        if mistake.origin == evidence.name
        and any(name.replace("_", "-") in mistake.id.partition(".")[2] for name in unread)
        for pattern in mistake.near
    ]
    return [cause("slip.ignored-argument", evidence.locate(about_it), names=unread)] if unread else []


def changed_signature(evidence: Evidence) -> list[Clue]:
    """The stub's parameters stand elsewhere, or a call that follows the stub is refused."""
    if not evidence.function:
        return []
    (cell, function), pack = evidence.function, evidence.trial.pack
    own = [argument.arg for argument in function.args.args]
    is_moved = any(name in own and own.index(name) != index for index, name in enumerate(pack.parameters))
    is_refused = any(e.place is None and e.type == "TypeError" and "argument" in e.message for e in evidence.errors)
    place = cell, function.lineno
    return [cause("slip.signature", place, is_secret=False, signature=pack.signature)] * (is_moved or is_refused)


def shadowed_builtin(evidence: Evidence) -> list[Clue]:
    """`len = 3` in a scratch cell breaks every function that calls `len`."""
    for error in evidence.errors[:1]:
        for cell, item in evidence.code.statements if "not callable" in error.message else ():
            for name in sorted(item.binds & vars(builtins).keys()) if item.kind in ("constant", "other") else ():
                if re.search(rf"(?<![.\w]){name}\(", evidence.text_at(error.place)):
                    return [cause("slip.shadowed", (cell, item.line), is_secret=False, name=name)]
    return []


def _unread_parameters(evidence: Evidence) -> list[str]:
    if not evidence.function:
        return []
    function = evidence.function[1]
    read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    read |= {getattr(node.target, "id", "") for node in ast.walk(function) if isinstance(node, ast.AugAssign)}
    own = [argument.arg for argument in function.args.args]
    needed = evidence.trial.pack.needed_parameters
    return [] if "locals" in read else [name for name in own if name in needed and name not in read]


def one_rank_only(evidence: Evidence) -> list[Clue]:
    """The answer works, or at least runs, exactly when its input has a certain number of axes."""
    trial = evidence.trial
    by_rank: dict[int, list[Fault | None]] = {}
    for case, verdict in zip(trial.pack.cases, trial.verdicts, strict=True):
        first = next((leaf for leaf in leaves(case.inputs) if isinstance(leaf, np.ndarray)), None)
        if first is not None and case.rule["kind"] == "equal":
            by_rank.setdefault(first.ndim, []).append(None if verdict.has_right_values else verdict.fault)
    passing = [rank for rank, faults in by_rank.items() if not any(faults)]
    others = [faults for rank, faults in by_rank.items() if rank not in passing]
    error = evidence.errors[0] if evidence.errors else None
    running = [rank for rank, faults in by_rank.items() if "error" not in faults]
    unpacks_shape = error and "to unpack" in error.message and "shape" in evidence.text_at(error.place)
    if error and running and (unpacks_shape or "axes don't match" in error.message):
        return [_one_rank(error.place, running, error)]
    # Passing on vectors alone proves little: a lost `keepdims` does that too.
    if passing and max(passing) > 1 and others and all(all(faults) for faults in others):
        place = evidence.locate(_COUNTS_FROM_THE_FRONT)
        if error and error.place:
            is_to_blame = any(re.search(pattern, evidence.text_at(error.place)) for pattern in _COUNTS_FROM_THE_FRONT)
            place = error.place if is_to_blame or place is None else min(place, error.place)
        return [_one_rank(place, passing, error)]
    return []


def _one_rank(place: Place | None, ranks: list[int], error: Error | None) -> Clue:
    clue = cause("slip.one-rank", place, ranks=sorted(ranks))
    clue.details = [Message("detail.error", {"error": f"{error.type}: {error.message}"})] if error else []
    return clue
