"""Causes that show in any exercise: what is returned, an ignored argument, a leftover global, only one rank."""

import ast
import builtins
import re

import numpy as np

from autograder.engine.diagnose.clues import Clue, cause
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.symptoms import outline, part_name
from autograder.engine.diagnose.syntax import unread_parameters
from autograder.engine.execute.libraries import COMPUTING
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


def other_library(evidence: Evidence) -> list[Clue]:
    if not (outcome := evidence.trial.library):
        return []
    imports = [item for _, item in evidence.code.statements if item.kind == "import" and outcome.library in item.source]
    names = [*(name for item in imports for name in item.binds), outcome.library]
    place = outcome.error and outcome.error.place
    place = place or evidence.locate([rf"\b{name}\b" for name in names if name.isidentifier()])
    return [cause("slip.library", place, is_secret=False, library=outcome.library)]


def star_imported_library(evidence: Evidence) -> list[Clue]:
    if not evidence.crash or evidence.crash.id != "crash.undefined":
        return []
    sources = [item.source.split() for _, item in evidence.code.statements if item.kind == "import"]
    libraries = sorted({words[1].partition(".")[0] for words in sources if words[-1] == "*"}.intersection(COMPUTING))
    return [cause("slip.library", evidence.crash.place, is_secret=False, library=name) for name in libraries[:1]]


def changed_arguments(evidence: Evidence) -> list[Clue]:
    return [cause("slip.in-place", outcome.changed_at, names=outcome.changed) for outcome in evidence.trial.changed[:1]]


def not_boolean(evidence: Evidence) -> list[Clue]:
    if not any(verdict.fault == "not-boolean" for verdict in evidence.trial.verdicts):
        return []
    return [cause("slip.not-boolean", evidence.locate([r"astype|dtype", r"ones|zeros|tri\b|where", "return"]))]


def too_much_memory(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    if any(trial.verdicts[index].fault != "memory" for index in trial.failing):
        return []
    used, limit = trial.outcomes[trial.failing[0]][0].peak_bytes, trial.pack.cases[trial.failing[0]].rule["max_bytes"]
    return [cause("slip.memory", None, used=round(used / 1024), limit=round(limit / 1024))]


def wrong_structure(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    for index in trial.failing:
        for part in trial.verdicts[index].parts:
            if part.fault != "structure":
                continue
            if part.got is None and not part.path:
                always = all(outcomes[0].value is None for outcomes in trial.outcomes)
                return [cause("slip.no-return" if always else "slip.sometimes-no-return", evidence.last_return())]
            are_dicts = isinstance(part.expected, dict) and isinstance(part.got, dict)
            if are_dicts and (lacking := [key for key in part.expected if key not in part.got]):
                place = evidence.locate([r"\{|dict\(", "return"])
                return [cause("slip.keys", place, part=part_name(trial.pack, part.path), keys=lacking)]
            wanted, got = _layout(part.expected), _layout(part.got)
            if not part.path and trial.pack.returns and not isinstance(part.expected, dict):
                wanted = f"({', '.join(trial.pack.returns)})"
            place = evidence.last_return()
            clue = cause("slip.structure", place, part=part_name(trial.pack, part.path), wanted=wanted, got=got)
            if part.path and not isinstance(part.expected, dict):  # it was put together before the `return`
                clue.kind, clue.place = "symptom", None
            return [clue]
    return []


def _layout(value: object) -> str:
    return "{" + ", ".join(map(repr, list(value)[:12])) + "}" if isinstance(value, dict) else outline(value)


def leftover_global(evidence: Evidence) -> list[Clue]:
    """The function reads a notebook's example data and leaves one of its own arguments unread."""
    unread = _unread_parameters(evidence)
    if not evidence.function or not unread:
        return []
    cell, function = evidence.function
    scratch = [item for _, item in evidence.code.statements if item.kind == "other" and "lambda" not in item.source]
    data = {name for item in scratch for name in item.binds}
    reads = next(item.reads for _, item in reversed(evidence.code.statements) if evidence.name in item.binds)
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and node.id in (data & reads) - evidence.earlier:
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
    alike = [mistake for mistake in evidence.trial.pack.mistakes.values() if set(mistake.ignores) & set(unread)]
    about_it = [pattern for mistake in alike if mistake.origin == evidence.name for pattern in mistake.near]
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
    return [cause("slip.signature", place, is_secret=False, signature=pack.signature)] if is_moved or is_refused else []


def shadowed_builtin(evidence: Evidence) -> list[Clue]:
    """`len = 3` in a scratch cell breaks every function that calls `len`."""
    for error in evidence.errors[:1]:
        for cell, item in evidence.code.statements if "not callable" in error.message else ():
            for name in sorted(item.binds & vars(builtins).keys()) if item.kind in ("constant", "other") else ():
                if re.search(rf"(?<![.\w]){name}\(", evidence.text_at(error.place)):
                    return [cause("slip.shadowed", (cell, item.line), is_secret=False, name=name)]
    return []


def _unread_parameters(evidence: Evidence) -> list[str]:
    unread = unread_parameters(ast.unparse(evidence.function[1])) if evidence.function else []
    return [name for name in unread if name in evidence.trial.pack.needed_parameters]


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
