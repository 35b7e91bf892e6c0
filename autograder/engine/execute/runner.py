"""Requests to the sandbox for one exercise of one notebook."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from autograder.engine.execute.outcome import Error, Outcome
from autograder.engine.execute.sandbox import Sandbox, Stopped
from autograder.engine.judge import Trial
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.notebook.program import Slice

_MAX_SKIPPED_STATEMENTS = 2
_PATIENCE_SECONDS = 0.5

Given = list[tuple[str, Slice]]
"""Functions loaded before the student's code, each in a namespace of its own, in this order."""


class Undefined(Exception):
    """The notebook leaves no function of the exercise's name."""

    def __init__(self, error: Error | None) -> None:
        super().__init__()
        self.error = error


@contextlib.contextmanager
def reading_reply() -> Iterator[None]:
    """The student's code can write to the child's channel. A reply that makes no sense counts as a crash."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError) as error:
        raise Stopped("crash") from error


@dataclass
class Runner:
    sandbox: Sandbox
    name: str
    code: Slice
    given: Given
    exercises: list[str]
    replaced: list[str]
    """The given functions that the student's code sees. The others only serve these."""

    def ask(self, task: str, **details: Any) -> dict[str, Any]:
        """A top-level statement that hangs or kills the process is left out, and the request is made again.

        If that keeps happening, all the scratch lines after it go too, so that the wait has an end.
        """
        skipped = 0
        while True:
            try:
                return self.sandbox.run(self._request(task) | details)
            except Stopped as stop:
                statements = self.code.statements
                if (
                    stop.statement is None
                    or stop.statement not in range(len(statements))
                    or skipped > _MAX_SKIPPED_STATEMENTS
                ):
                    raise
                left_out = {stop.statement}
                if skipped == _MAX_SKIPPED_STATEMENTS:
                    left_out |= {i for i, (_, s) in enumerate(statements) if i > stop.statement and s.kind == "other"}
                skipped += 1
                self.code = replace(
                    self.code, statements=tuple(s for i, s in enumerate(statements) if i not in left_out)
                )

    def _request(self, task: str) -> dict[str, Any]:
        return {
            "task": task,
            "name": self.name,
            "statements": self.code.to_plain(),
            "given": [(name, code.to_plain()) for name, code in self.given],
            "exercises": self.exercises,
            "replaced": self.replaced,
            "numpy_only": task != "test",
        }

    def trial(self, pack: CompiledExercise, tolerance: Tolerance, *, explain: bool) -> Trial:
        return _read_trial(self.ask("cases", **_cases(pack, explain)), pack, tolerance)


def passing_together(
    runners: list[Runner], packs: Mapping[str, CompiledExercise], tolerance: Tolerance
) -> dict[str, Trial]:
    """Most answers are right, and a process costs more than their cases, so they are first tried in a single one.

    Only passes count. Whatever fails or is slow here is run again alone, where it can cost no other exercise.
    """
    jobs = [runner._request("cases") | _cases(packs[runner.name], explain=False) for runner in runners]
    statements = [statement for job in jobs for statement in job["statements"]]
    request = {
        "task": "together",
        "jobs": jobs,
        "statements": statements,
        "numpy_only": True,
        "patience": _PATIENCE_SECONDS,
    }
    trials = {}
    with contextlib.suppress(Stopped), reading_reply():
        for runner, reply in zip(runners, runners[0].sandbox.run(request)["replies"], strict=True):
            with contextlib.suppress(Undefined):
                trials[runner.name] = _read_trial(reply, packs[runner.name], tolerance)
    return {name: trial for name, trial in trials.items() if trial.passed}


def _cases(pack: CompiledExercise, explain: bool) -> dict[str, Any]:
    cases = [{"calls": case.calls, "measure": "max_bytes" in case.rule} for case in pack.cases]
    return {"cases": cases, "parameters": pack.parameters, "explain": explain}


def _read_trial(reply: dict[str, Any], pack: CompiledExercise, tolerance: Tolerance) -> Trial:
    with reading_reply():
        if reply.get("undefined"):
            raise Undefined(Error.from_plain(reply["error"]) if reply["error"] else None)
        outcomes = [[Outcome.from_plain(outcome) for outcome in case] for case in reply["cases"]]
        return Trial.of(pack, outcomes, tolerance)
