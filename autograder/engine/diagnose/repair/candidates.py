"""Run edited versions of an answer on the practice cases, and count the work that it takes."""

import ast
import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from autograder.engine.diagnose.repair.tree import Code, Knowledge, keys_in
from autograder.engine.execute import protocol
from autograder.engine.execute.loader import cell_of
from autograder.engine.execute.outcome import Outcome, Place
from autograder.engine.execute.session import Endless, Session
from autograder.engine.judge import Verdict, judge
from autograder.engine.model.enums import Fault
from autograder.engine.model.exercise import CompiledCase, CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import arguments

# Work is in rough microseconds.
_WORK_PER_ATTEMPT, _WORK_PER_NODE, _WORK_PER_LINE_RUN = 120, 1, 3
_ENDLESS_SECONDS = 0.15
_CLOSENESS = {"error": 0, "structure": 1, "shape": 2, "not-finite": 3, "property": 4, "values": 4}
_TIMER_MODULES = ("contextlib", "signal", "enum", Session.__module__)
SOLVED = 5


@dataclass
class Unit:
    cell: int
    module: ast.Module


@dataclass(frozen=True)
class SearchRequest:
    code: protocol.Code
    pack: CompiledExercise
    tolerance: Tolerance
    budget: float
    deep: bool
    suspect: Place | None
    called: list[str]
    passed: frozenset[str]


class CandidateRunner:
    def __init__(self, session: Session, request: SearchRequest) -> None:
        self.session, self.request = session, request
        self.pack, self.tolerance = request.pack, request.tolerance
        self.cases = sorted(
            (c for c in self.pack.cases if "max_bytes" not in c.rule), key=lambda c: (not c.at_full_precision, c.size)
        )
        self.work_left = request.budget
        self.work_per_run = 0
        units = [Unit(cell, ast.parse(item.in_place)) for cell, item in request.code.slice.statements]
        units = [unit for unit in units if isinstance(unit.module.body[0], (ast.FunctionDef, ast.Assign))]
        self.units = [unit for unit in units[::-1] if getattr(unit.module.body[0], "name", "") not in request.passed]
        session.namespace["__builtins__"]["print"] = lambda *args, **kwargs: None

    def charge_for(self, code: Code) -> None:
        self.work_left -= _WORK_PER_ATTEMPT + _WORK_PER_NODE * code.size

    def run(self, case: CompiledCase) -> tuple[Verdict, tuple[int, int]]:
        """The verdict, and how close the answer came: the kind of fault, then the values right or the line reached."""
        self.work_left -= self.work_per_run
        try:
            with self.session.at_most(_ENDLESS_SECONDS + self.work_per_run / 1e5):
                outcomes = [
                    Outcome(self.session.function(*args, **kwargs)) for args, kwargs in map(arguments, case.calls)
                ]
            verdict = judge(case, outcomes, self.tolerance)
        except BaseException as error:
            if isinstance(error, Endless):
                self.work_left -= _ENDLESS_SECONDS * 5e5
            inner = error.__traceback__.tb_next if error.__traceback__ else None
            return Verdict(Fault.ERROR), (0, (inner.tb_lineno or 0) if inner else 0)
        if verdict.has_right_values:
            return verdict, (SOLVED, 0)
        fault, right = str(verdict.fault), 0
        for part in verdict.parts:
            if part.fault is None:
                right += part.got.size
            elif part.fault == "values":
                gap = np.abs(part.got - part.expected.astype(float))
                right += int(((gap < 1e-7) & (part.expected != 0)).sum())
                fault = "not-finite" if fault == "values" and np.isnan(part.got.sum()) else fault
        return verdict, (_CLOSENESS[fault], right)

    def verdicts(self) -> list[Verdict]:
        return [self.run(case)[0] for case in self.cases]

    def load(self, unit: Unit) -> bool:
        try:
            exec(self.session.loader.compile(unit.module, unit.cell), self.session.namespace)
        except BaseException:
            return False
        return True

    def observe(self, case: CompiledCase) -> Knowledge:
        """Run the code as it stands once, to learn its variables and what a run costs."""
        values: dict[str, Any] = {}
        lines = 0

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal lines
            lines += frame.f_globals.get("__name__") not in _TIMER_MODULES
            if event == "return" and cell_of(frame) is not None:
                values.update(frame.f_locals)
            return trace

        sys.settrace(trace)
        try:
            self.run(case)
        finally:
            sys.settrace(None)
        self.work_per_run = lines * _WORK_PER_LINE_RUN // 2
        keys = list(dict.fromkeys(keys_in([case.inputs, case.expected])))
        return Knowledge(self.session.namespace, values, keys, self.pack.constants, self.request.code.exercises)
