"""Run an answer, as it is or edited, on the practice cases, and count the work that it takes."""

import ast
import contextlib
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any

import numpy as np

from autograder.engine.diagnose.batch_flow import batched_nodes
from autograder.engine.diagnose.batches import Named, call_at, calls_at, joined
from autograder.engine.diagnose.repair.tree import Code, Knowledge, keys_in
from autograder.engine.diagnose.syntax import defaults_in
from autograder.engine.diagnose.trace import Trace, lines_of
from autograder.engine.execute.loader import cell_of
from autograder.engine.execute.outcome import Outcome
from autograder.engine.execute.session import Endless, Session
from autograder.engine.judge import Verdict, judge
from autograder.engine.model.enums import Fault
from autograder.engine.model.exercise import CompiledCase, CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import copied

# Work is in rough microseconds.
_WORK_PER_ATTEMPT, _WORK_PER_NODE, _WORK_PER_LINE_RUN, _WORK_PER_EVENT, _WORK_PER_PART = 60, 1.3, 1.2, 12, 45
_ENDLESS_SECONDS = 0.15
_STAGES = {Fault.ERROR: 0, Fault.STRUCTURE: 1, Fault.SHAPE: 2}
_NOT_FINITE, _FINITE, SOLVED = 3, 4, 5


@dataclass
class Unit:
    """A top-level statement that can be edited."""

    cell: int
    module: ast.Module


@dataclass
class Run:
    case: CompiledCase
    verdict: Verdict
    trace: Trace
    value: Any = None
    error: BaseException | None = None

    @property
    def passes(self) -> bool:
        return self.verdict.has_right_values

    @property
    def right_values(self) -> set[int]:
        return self.trace.keys.intersection(self.case.values)

    @property
    def right_parts(self) -> int:
        return sum(part.fault is None for part in self.verdict.parts)

    @property
    def stage(self) -> int:
        """How far it got: to an end, to the right kind of result, to its shape, to finite numbers, to a pass."""
        if self.passes:
            return SOLVED
        if self.verdict.fault in _STAGES:
            return _STAGES[self.verdict.fault]
        return _NOT_FINITE if any(p.fault and np.isnan(p.got.sum()) for p in self.verdict.parts) else _FINITE

    @property
    def line_reached(self) -> int:
        """Of a crash, in the exercise's own function."""
        step = self.error.__traceback__ if self.error else None
        while step and cell_of(step.tb_frame) is None:
            step = step.tb_next
        return step.tb_lineno if step else 0


@dataclass
class Scope:
    """Which cases count, and how they are put to the answer, while faults are set aside."""

    rank: int | None = None
    left_out: dict[str, frozenset[int]] = field(default_factory=dict)
    """Cases by index, under the name of the fault that spoils them."""


class CandidateRunner:
    def __init__(
        self, session: Session, exercise: CompiledExercise, tolerance: Tolerance, earlier: frozenset[str], budget: float
    ) -> None:
        self.session, self.exercise, self.tolerance = session, exercise, tolerance
        self.work_left, self._work_per_call = budget, 0.0
        self.scope = Scope()
        self._calls_at: dict[tuple[int, int], list[Named]] = {}
        self.units: list[Unit] = []
        bound_later = set(earlier)  # loading an earlier definition again would change which one counts
        for cell, statement in reversed(session.code.slice.statements):
            module = ast.parse(statement.in_place)
            if isinstance(module.body[0], (ast.FunctionDef, ast.Assign)) and not statement.binds & bound_later:
                self.units.append(Unit(cell, module))
            bound_later |= statement.binds if isinstance(module.body[0], (ast.FunctionDef, ast.Assign)) else set()
        self.lines = {place: line for unit in self.units for place, line in lines_of(unit.cell, unit.module).items()}
        session.namespace["__builtins__"]["print"] = lambda *args, **kwargs: None

    def is_in_scope(self, case: CompiledCase) -> bool:
        if "max_bytes" in case.rule or (self.scope.rank is not None and self.scope.rank not in case.ranks):
            return False
        return not any(self.exercise.cases[index] is case for cases in self.scope.left_out.values() for index in cases)

    @property
    def cases(self) -> list[CompiledCase]:
        return [case for case in self.exercise.cases if self.is_in_scope(case)]

    @property
    def spare_cases(self) -> list[CompiledCase]:
        """While cases are left out, it is not known which of these the same fault spoils."""
        return [] if self.scope.left_out else [case for case in self.exercise.spare_cases if self.is_in_scope(case)]

    @contextlib.contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        before, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = before

    def scope_for(self, case: CompiledCase) -> Scope:
        """To run a case although it is set aside."""
        return Scope(self.scope.rank if self.scope.rank in case.ranks else None)

    def calls_for(self, case: CompiledCase) -> int:
        return math.prod(case.batch) if self.scope.rank == 0 else len(case.calls)

    def run(self, case: CompiledCase, *, traced: bool = False, named: Named | None = None) -> Run:
        """`named` stands in for the case's own arguments."""
        trace, calls = Trace(self.lines), self.calls_for(case)
        try:
            recording = trace.recording() if traced else contextlib.nullcontext()
            with self.session.at_most(_ENDLESS_SECONDS + calls * self._work_per_call / 1e5), recording:
                values = self._results(case, named)
            run = Run(case, judge(case, [Outcome(value) for value in values], self.tolerance), trace, values[0])
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            self.work_left -= _ENDLESS_SECONDS * 5e5 if isinstance(error, Endless) else 0
            run, calls = Run(case, Verdict(Fault.ERROR), trace, error=error), 1
        self.work_left -= calls * self._work_per_call * (0.5 if run.error else 1)
        self.work_left -= _WORK_PER_EVENT * len(trace.events) + _WORK_PER_PART * (1 + len(run.verdict.parts))
        return run

    def _results(self, case: CompiledCase, named: Named | None) -> list[Any]:
        function, rank, batching = self.session.function, self.scope.rank, self.exercise.batching
        call = partial(self.exercise.call, function)
        if rank is None or not batching:
            return [call(named)] if named else [function(*args, **kwargs) for args, kwargs in case.fresh_calls()]
        if named:
            return [call_at(rank, call, named, case.batch, batching)]
        if (id(case), rank) not in self._calls_at:
            self._calls_at[id(case), rank] = calls_at(rank, self.exercise.named(case), case.batch, batching)
        return [joined([call(copied(own)) for own in self._calls_at[id(case), rank]], rank, case.batch, batching)]

    def runs(self) -> list[Run]:
        return [self.run(case) for case in self.cases]

    def exceeds_memory(self) -> bool:
        """On the cases that are too large to be in any scope."""
        with self.session.at_most(_ENDLESS_SECONDS * 4):
            return any(
                self.session.observe(case.calls[0], measure_memory=True).get("peak_bytes", 0) > case.rule["max_bytes"]
                for case in self.exercise.cases
                if "max_bytes" in case.rule
            )

    def load(self, unit: Unit, size: int = 0) -> bool:
        self.work_left -= _WORK_PER_ATTEMPT + _WORK_PER_NODE * size
        try:
            exec(self.session.loader.compile(unit.module, unit.cell), self.session.namespace)
        except KeyboardInterrupt:
            raise
        except BaseException:
            return False
        return True

    def survey(self, case: CompiledCase) -> list[tuple[Unit, Code]]:
        """Run the code as it stands once, to learn its variables and what a call costs."""
        values: dict[str, Any] = {}
        returned: dict[str, Any] = {}
        lines, results, crash = 0, [], ""

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal lines
            lines += 1
            if event == "return" and cell_of(frame) is not None:
                values.update(frame.f_locals)
            if event == "return" and value is not None and frame.f_code.co_filename.startswith("<"):
                returned[frame.f_code.co_name] = value
            return trace

        before = sys.gettrace()
        with contextlib.suppress(Exception, Endless, SystemExit), self.session.at_most(_ENDLESS_SECONDS * 10):
            sys.settrace(trace)
            try:
                results = self._results(case, None)
            except Exception as error:
                crash = str(error)
            finally:
                sys.settrace(before)
        self._work_per_call = lines * _WORK_PER_LINE_RUN / self.calls_for(case)
        keys = list(dict.fromkeys(keys_in([case.inputs, case.expected])))
        known = Knowledge(self.session.namespace, values, keys, self.exercise.constants, self.session.code.exercises)
        known.functions, known.result, known.expected = (
            self.exercise.functions,
            next(iter(results), None),
            case.expected,
        )
        known.returned, known.error = returned, crash
        known.fault = judge(case, [*map(Outcome, results)], self.tolerance).fault if results else Fault.ERROR
        known.defaults = defaults_in(self.exercise.signature)
        known.item_axes = self.exercise.batching.item_axes if self.exercise.batching else {}
        return [
            (unit, Code(unit.module, known, batched_nodes(unit.module, self.exercise.name, known.item_axes)))
            for unit in self.units
        ]
