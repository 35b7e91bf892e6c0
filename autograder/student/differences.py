"""How the saved notebook, which is what gets handed in, differs from what the kernel has run."""

import ast
from collections.abc import Collection

from autograder.engine.notebook.program import Placed, Program
from autograder.engine.notebook.statement import Statement, calls
from autograder.engine.words import Message

_PREPARED = frozenset({"np", "plt", "kit"})


def differences(
    kernel: Program, saved: Program, exercises: Collection[str], gone: Collection[str] = ()
) -> list[Message]:
    """Only of the names that an answer needs. `gone` are the answers that the kernel no longer holds."""
    by_key: dict[str, list[str]] = {}
    for name in _needed(kernel, saved, exercises):
        if key := _difference(name, kernel, saved, exercises, name in gone):
            by_key.setdefault(key, []).append(name)
    return [Message(key, {"names": names}) for key, names in by_key.items()]


def repeated(kernel: Program, saved: Program, exercises: Collection[str]) -> list[Message]:
    """The variables that the same lines have built up another number of times, or in another order: `P *= 2`."""
    names = []
    for name in _needed(kernel, saved, sorted(exercises)):
        ran, kept = _steps(kernel, name), _steps(saved, name)
        if ran and kept and ran != kept and set(ran) <= set(kept):
            names.append(name)
    return [Message("saved.repeated", {"names": names})] if names else []


def _needed(kernel: Program, saved: Program, exercises: Collection[str]) -> list[str]:
    needed = dict.fromkeys(exercises)
    for program in (kernel, saved):
        needed |= dict.fromkeys(sorted(program.slice(exercises, _PREPARED).names - _PREPARED))
    if any(item.kind != "import" for _, item in _bindings(saved, "np")):  # `np = 5`
        needed["np"] = None
    return list(needed)


def _steps(program: Program, name: str) -> list[str]:
    """What has changed a name since it last got a fresh value."""
    steps: list[str] = []
    for cell, item in program.slice([name]).statements:
        if name in item.binds and name not in item.reads_at_once:
            steps = []
        if name in item.binds or (item.kind == "other" and name in item.stores_into | item.passes):
            steps.append(_meaning((cell, item)))
    return steps


def _difference(name: str, kernel: Program, saved: Program, exercises: Collection[str], is_gone: bool) -> str | None:
    ran, kept = _bindings(kernel, name), _bindings(saved, name)
    ran_code, kept_code = [*map(_meaning, ran)], [*map(_meaning, kept)]
    if saved.syntax_error_in([name]):
        return "saved.syntax"
    if is_gone or (ran and ran[-1][1].source.startswith("del ") and kept and ran_code[-1] not in kept_code):
        return "check.gone"
    if ran and not kept:
        return "saved.unsaved" if name in saved.stubs else "saved.deleted"
    if not kept:
        return None
    if len(set(kept_code)) > 1 and _is_changed_later(name, kept, saved, exercises) and not _is_wrapped(name, saved):
        return "saved.defined-twice" if any(item.kind == "def" for _, item in kept) else "saved.changed-later"
    if kept_code[-1] not in ran_code:
        return "saved.edited" if ran else "saved.not-run"
    return "saved.unsaved" if ran_code[-1] not in kept_code else None


def _is_wrapped(name: str, program: Program) -> bool:
    """Each definition builds on the one before: `naive = softmax` and a `def` that calls it, or `f = logged(f)`."""
    (_, first), *later = bindings = _bindings(program, name)
    needed = program.slice([name]).statements
    return (
        first.kind == "def"
        and all(placed in needed for placed in bindings)
        and all(
            _reads_the_older(item, name, needed) if item.kind == "def" else name in item.reads and not calls(item, name)
            for _, item in later
        )
    )


def _reads_the_older(definition: Statement, name: str, statements: Collection[Placed]) -> bool:
    aliases = {alias for _, item in statements if name in item.reads_at_once for alias in item.binds}
    return name in definition.reads_at_once or not aliases.isdisjoint(definition.reads)


def _bindings(program: Program, name: str) -> list[Placed]:
    return [
        placed
        for placed in program.statements
        if name in placed[1].binds | placed[1].stores_into and placed[1].kind != "stub"
    ]


def _meaning(placed: Placed) -> str:
    """Comments and spacing make no difference."""
    return ast.dump(ast.parse(placed[1].source))


def _is_changed_later(name: str, bindings: list[Placed], saved: Program, exercises: Collection[str]) -> bool:
    """An answer's name is bound twice, or another name again below an answer that needs it."""
    if name in exercises:
        return True
    users = [saved.cell_of(exercise) for exercise in exercises if name in saved.slice([exercise]).names]
    return any(cell is not None and bindings[0][0] <= cell < bindings[-1][0] for cell in users)
