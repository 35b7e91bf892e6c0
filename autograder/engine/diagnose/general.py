"""Causes that show in any exercise: what is returned, a placeholder, a leftover global, a hidden function."""

import ast
import builtins
import math
import re

from autograder.engine.diagnose.clues import Clue, cause
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.symptoms import call_text, literal, outline, part_name
from autograder.engine.diagnose.syntax import argument_returned
from autograder.engine.execute.libraries import COMPUTING
from autograder.engine.words import Message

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


def placeholders(evidence: Evidence) -> list[Clue]:
    if not (blanks := evidence.placeholders):
        return []
    clue = cause("slip.placeholder", None, names=[text for _, text in blanks])
    if evidence.function and argument_returned(evidence.function[1]):
        clue.message = Message("slip.returns-argument")
    clue.mark([place for place, _ in blanks])
    return [clue]


def not_boolean(evidence: Evidence) -> list[Clue]:
    shows = any(verdict.fault == "not-boolean" for verdict in evidence.trial.verdicts)
    if not shows and not (evidence.trial.failing and evidence.report.steps and evidence.report.is_not_boolean):
        return []
    if evidence.returns_booleans:  # then an edit made them numbers
        return []
    return [cause("slip.not-boolean", evidence.locate([r"astype|dtype", r"ones|zeros|tri\b|where", "return"]))]


def too_much_memory(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    limits = {index: trial.exercise.cases[index].rule.get("max_bytes", math.inf) for index in trial.failing}
    over = [index for index, limit in limits.items() if trial.outcomes[index][0].peak_bytes > limit]
    is_all = over == trial.failing and all(trial.verdicts[index].fault == "memory" for index in over)
    if not over or (evidence.known and is_all):
        return []
    used, limit = trial.outcomes[over[0]][0].peak_bytes, limits[over[0]]
    clue = cause("slip.memory", None, used=round(used / 1024), limit=round(limit / 1024))
    clue.is_only_fault = is_all
    return [clue]


def wrong_structure(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    for index in trial.failing:
        for part in trial.verdicts[index].parts:
            if part.fault != "structure":
                continue
            if part.got is None and not part.path:
                always = all(outcomes[0].value is None for outcomes in trial.outcomes)
                return [cause("slip.no-return" if always else "slip.sometimes-no-return", evidence.last_return())]
            if part.discrete:
                clue = cause("slip.structure", evidence.last_return())
                call, name = (
                    call_text(trial.exercise, trial.exercise.cases[index]),
                    part_name(trial.exercise, part.path),
                )
                facts = {"call": call, "part": name, "wanted": literal(part.expected), "got": literal(part.got)}
                clue.message = Message("slip.other-kind", facts)
                return [clue]
            are_dicts = isinstance(part.expected, dict) and isinstance(part.got, dict)
            if are_dicts and (lacking := [key for key in part.expected if key not in part.got]):
                place = evidence.locate([r"\{|dict\(", "return"])
                return [cause("slip.keys", place, part=part_name(trial.exercise, part.path), keys=lacking)]
            wanted, got = _layout(part.expected), _layout(part.got)
            if not part.path and trial.exercise.returns and not isinstance(part.expected, dict):
                wanted = f"({', '.join(trial.exercise.returns)})"
            place = evidence.last_return()
            clue = cause("slip.structure", place, part=part_name(trial.exercise, part.path), wanted=wanted, got=got)
            if part.path and not isinstance(part.expected, (dict, list)):  # it was put together before the `return`
                clue.kind, clue.place = "symptom", None
            return [clue]
    return []


def _layout(value: object) -> str:
    return "{" + ", ".join(map(repr, list(value)[:12])) + "}" if isinstance(value, dict) else outline(value)


def leftover_global(evidence: Evidence) -> list[Clue]:
    """The function reads a notebook's example data and leaves one of its own arguments unread."""
    unread = [name for name in evidence.unread if name in evidence.trial.exercise.needed_parameters]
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


def changed_signature(evidence: Evidence) -> list[Clue]:
    """The stub's parameters stand elsewhere, or a call that follows the stub is refused."""
    if not evidence.function:
        return []
    (cell, function), exercise = evidence.function, evidence.trial.exercise
    own = [argument.arg for argument in function.args.args]
    is_moved = any(name in own and own.index(name) != index for index, name in enumerate(exercise.parameters))
    is_refused = any(e.place is None and e.type == "TypeError" and "argument" in e.message for e in evidence.errors)
    place = cell, function.lineno
    return (
        [cause("slip.signature", place, is_secret=False, signature=exercise.signature)]
        if is_moved or is_refused
        else []
    )


def hidden_function(evidence: Evidence) -> list[Clue]:
    """`len = 3` in a scratch cell breaks every function that calls `len`, and the same goes for a helper."""
    error = evidence.errors[0] if evidence.errors else None
    if not error or "not callable" not in error.message:
        return []
    helpers = {name for _, item in evidence.code.statements if item.kind == "def" for name in item.binds}
    for cell, item in evidence.code.statements:
        hidden = item.binds & (helpers | vars(builtins).keys()) if item.kind in ("constant", "other") else ()
        for name in sorted(hidden):
            if re.search(rf"(?<![.\w]){name}\(", evidence.text_at(error.place)):
                key = "slip.helper-overwritten" if name in helpers else "slip.shadowed"
                return [cause(key, (cell, item.line), is_secret=False, name=name)]
    return []
