"""How the saved notebook, which is what gets handed in, differs from what the kernel has run."""

import ast
from collections.abc import Collection, Iterator

from autograder.engine.notebook.program import Placed, Program
from autograder.engine.words import Message

_PREPARED = frozenset({"np", "plt", "kit"})


def differences(kernel: Program, saved: Program, exercises: Collection[str]) -> list[Message]:
    """Only of the names that an answer needs."""
    needed = dict.fromkeys(exercises)
    for program in (kernel, saved):
        needed |= dict.fromkeys(sorted(program.slice(exercises, _PREPARED).names - _PREPARED))
    by_kind: dict[str, list[str]] = {}
    for name in needed:
        for kind in _kinds(name, kernel, saved, exercises):
            by_kind.setdefault(kind, []).append(name)
    return [Message(f"saved.{kind}", {"names": names}) for kind, names in by_kind.items()]


def _kinds(name: str, kernel: Program, saved: Program, exercises: Collection[str]) -> Iterator[str]:
    ran, kept = _bindings(kernel, name), _bindings(saved, name)
    if saved.syntax_error_in([name]):
        yield "syntax"
    elif ran and not kept:
        yield "unsaved" if name in saved.stubs else "deleted"
    elif kept:
        ran_code, kept_code = [*map(_meaning, ran)], [*map(_meaning, kept)]
        if len(set(kept_code)) > 1 and _is_changed_later(name, kept, saved, exercises):
            yield "defined-twice" if any(item.kind == "def" for _, item in kept) else "changed-later"
        elif kept_code[-1] not in ran_code:
            yield "edited" if ran else "not-run"
        elif ran_code[-1] not in kept_code:
            yield "unsaved"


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
