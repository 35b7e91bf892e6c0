"""Repair search: look for one or two small edits after which every practice case passes.

It runs in the confined child. The budget counts estimated work, not time, so a result repeats on any machine.
"""

import ast
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.edits import CERTAIN, COMPENSATING, GENERATORS, LUCKY, REMOVING
from autograder.engine.diagnose.edits.flow import branches
from autograder.engine.diagnose.edits.tree import Code, Edit, Knowledge, quote
from autograder.engine.judge import Verdict, judge
from autograder.engine.pack import Case, ExercisePack, Tolerance
from autograder.engine.run.outcome import Outcome
from autograder.engine.run.session import Session, arguments, cell_of, compile_cell

# Work is in rough microseconds.
_WORK_PER_ATTEMPT, _WORK_PER_NODE, _WORK_PER_LINE_RUN = 120, 1, 3
_ENDLESS_SECONDS = 0.15
_SHARE_FOR_SINGLE_EDITS = 0.6
_LIKELY_GENERATORS = 23
_LEADS_EXAMINED, _LEADS_FOLLOWED = 24, 3
_CLOSENESS = {"error": 0, "structure": 1, "shape": 2, "not-finite": 3, "property": 4, "values": 4}
_SOLVED = 5
_BRANCHES = ("branch", "needless-condition")
_MOVING = ("extra-statement", "statement-order", "indented-too-far", "not-indented")


class _Endless(BaseException):
    pass


def _interrupt(signal_number: int, frame: FrameType | None) -> None:
    while frame:  # only inside the code under test, whose caller expects it
        if cell_of(frame) is not None:
            raise _Endless
        frame = frame.f_back


@dataclass
class _Unit:
    cell: int
    module: ast.Module


@dataclass
class _Lead:
    """An edit that is not enough, but brings the answer closer."""

    unit: _Unit
    edit: Edit
    closeness: tuple[int, int]
    gained: int = 0
    """How many more cases pass, or -1 if one that passed is lost."""
    leaves: behaviour.Match | None = None
    ends_a_crash: bool = False


class _Search:
    def __init__(self, session: Session) -> None:
        request = session.request
        self.session = session
        self.pack = ExercisePack.from_plain(request["pack"])
        self.tolerance = Tolerance(**request["tolerance"])
        self.cases = sorted(
            (c for c in self.pack.cases if "max_bytes" not in c.rule), key=lambda c: (not c.is_plain, c.size)
        )
        self.work_left = request["budget"]
        self.work_per_run = 0
        units = [
            _Unit(cell, ast.parse("\n" * (line - 1) + source))
            for cell, line, source, kind in session.statements
            if kind != "import"
        ]
        units = [unit for unit in units if isinstance(unit.module.body[0], (ast.FunctionDef, ast.Assign))]
        self.units = [unit for unit in units[::-1] if getattr(unit.module.body[0], "name", "") not in request["passed"]]
        session.namespace["__builtins__"]["print"] = lambda *args, **kwargs: None

    def run(self, case: Case) -> tuple[Verdict, tuple[int, int]]:
        """The verdict, and how close the answer came: the kind of fault, then the values right or the line reached."""
        self.work_left -= self.work_per_run
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_VIRTUAL, _ENDLESS_SECONDS + self.work_per_run / 1e5, _ENDLESS_SECONDS)
        try:
            outcomes = [Outcome(self.session.function(*args, **kwargs)) for args, kwargs in map(arguments, case.calls)]
            verdict = judge(case, outcomes, self.tolerance)
        except BaseException as error:
            if isinstance(error, _Endless):
                self.work_left -= _ENDLESS_SECONDS * 5e5
            inner = error.__traceback__.tb_next if error.__traceback__ else None
            return Verdict("error"), (0, (inner.tb_lineno or 0) if inner else 0)
        if verdict.has_right_values:
            return verdict, (_SOLVED, 0)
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

    def load(self, unit: _Unit) -> bool:
        try:
            exec(compile_cell(unit.module, unit.cell), self.session.namespace)
        except BaseException:
            return False
        return True

    def observe(self, case: Case) -> Knowledge:
        """Run the code as it stands once, to learn its variables and what a run costs."""
        values: dict[str, Any] = {}
        lines = 0

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal lines
            lines += 1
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
        return Knowledge(self.session.namespace, values, keys, self.pack.constants, self.session.request["exercises"])

    def candidates(self, known: Knowledge) -> Iterator[tuple[_Unit, Edit]]:
        surveyed = [(unit, Code(unit.module, known)) for unit in self.units]
        suspect = self.session.request["suspect"]
        postponed: list[tuple[_Unit, Code, Edit]] = []

        def in_order() -> Iterator[tuple[_Unit, Code, Edit]]:
            yield from ((unit, code, edit) for unit, code in surveyed for edit in branches(code))
            for number, generate in enumerate(GENERATORS):
                if number == _LIKELY_GENERATORS:
                    yield from postponed
                for unit, code in surveyed:
                    for edit in generate(code):
                        if suspect and number < _LIKELY_GENERATORS and [unit.cell, edit.at.node.lineno] != suspect:
                            postponed.append((unit, code, edit))
                        else:
                            yield unit, code, edit

        for unit, code, edit in in_order():
            self.work_left -= _WORK_PER_ATTEMPT + _WORK_PER_NODE * code.size
            yield unit, edit

    def one_edit(self, stop_at: float, leads: list[_Lead] | None = None) -> dict[str, Any] | None:
        before = self.verdicts()
        order = sorted(zip(self.cases, before, strict=True), key=lambda pair: pair[1].has_right_values)
        probe, *others = (case for case, _ in order)
        known = self.observe(probe)
        verdict, start = self.run(probe)
        position = next(index for index, case in enumerate(self.pack.cases) if case is probe)
        own_sketch = behaviour.sketch(probe, verdict)
        familiar = [item.sketches[position] for item in self.pack.behaviours if len(item.mistakes) == 1]
        familiar = [item for item in familiar if isinstance(item, list) and not behaviour.are_equal(own_sketch, item)]
        namespace = dict(self.session.namespace)
        by_branch: dict[str, Any] | None = None
        settled: list[ast.AST] = []  # a condition whose branch is at fault: editing it would only avoid the branch
        try:
            for unit, edit in self.candidates(known):
                if self.work_left < stop_at:
                    break
                if any(slot.node in settled or slot.parent in settled for slot, _ in edit.changes) or (
                    by_branch and edit.kind in _MOVING
                ):
                    continue
                self.session.namespace.update(namespace)
                with edit.applied():
                    if not self.load(unit):
                        continue
                verdict, closeness = self.run(probe)
                if closeness[0] == _SOLVED and all(self.run(case)[0].has_right_values for case in others):
                    if edit.kind not in _BRANCHES:
                        return _describe(unit, edit)
                    by_branch = by_branch or _describe(unit, edit) | {"fixed": ""}
                    settled += ast.walk(edit.changes[0][0].node)
                if leads is None or edit.kind in _BRANCHES:
                    continue
                if verdict.fault in ("values", "shape") and familiar:
                    mine = behaviour.sketch(probe, verdict)
                    closeness = (_SOLVED, 0) if any(behaviour.are_equal(mine, item) for item in familiar) else closeness
                if closeness > start:
                    leads.append(_Lead(unit, edit, closeness))
        finally:
            self.session.namespace.update(namespace)
        return by_branch

    @contextmanager
    def following(self, lead: _Lead) -> Iterator[None]:
        namespace = dict(self.session.namespace)
        with lead.edit.applied():
            self.load(lead.unit)
            yield
        self.session.namespace.update(namespace)

    def examine(self, lead: _Lead, before: list[Verdict]) -> None:
        with self.following(lead):
            after = self.verdicts()
        changes = [int(new.has_right_values) - old.has_right_values for old, new in zip(before, after, strict=True)]
        lead.ends_a_crash = sum(v.fault == "error" for v in after) < sum(v.fault == "error" for v in before)
        lead.gained = -1 if -1 in changes else sum(changes)
        by_case = {id(case): behaviour.sketch(case, verdict) for case, verdict in zip(self.cases, after, strict=True)}
        sketches = [by_case.get(id(case), "error") for case in self.pack.cases]
        lead.leaves = behaviour.recognise(self.pack, sketches, self.session.request["called"])

    def solve(self) -> dict[str, Any]:
        leads: list[_Lead] = []
        deep = self.session.request["deep"]
        if step := self.one_edit(self.work_left * (1 - _SHARE_FOR_SINGLE_EDITS) * deep, leads if deep else None):
            return {"steps": [step], "complete": True, "leaves": []}
        before = self.verdicts()
        leads.sort(
            key=lambda lead: (
                lead.edit.kind in CERTAIN,
                lead.closeness[0],
                lead.closeness[1] * bool(lead.closeness[0]),
            ),
            reverse=True,
        )
        leads = leads[:_LEADS_EXAMINED]
        for lead in leads:
            self.examine(lead, before)
        leads = [lead for lead in leads if lead.gained >= 0 or lead.leaves]
        leads.sort(key=lambda lead: (lead.edit.kind in CERTAIN, lead.gained, bool(lead.leaves)), reverse=True)
        for lead in leads[:_LEADS_FOLLOWED]:
            first = _describe(lead.unit, lead.edit)
            with self.following(lead):
                step = self.one_edit(self.work_left / 2)
            if step:
                return {"steps": [first, step], "complete": True, "leaves": _names(lead.leaves)}
        failing = sum(not verdict.has_right_values for verdict in before)
        for lead in leads:
            kind = lead.edit.kind
            is_certain = kind in CERTAIN and (lead.gained or lead.leaves or lead.ends_a_crash)
            is_lucky = kind in LUCKY or (kind == "variable" and not lead.edit.name)
            enough = max(4, failing * 2 / 3) if is_lucky else 2
            if is_certain or (kind not in COMPENSATING | REMOVING and lead.gained >= enough):
                leaves = _names(lead.leaves) if is_certain else []
                return {"steps": [_describe(lead.unit, lead.edit)], "complete": False, "leaves": leaves}
        return {"steps": [], "complete": False, "leaves": []}


def search(session: Session) -> dict[str, Any]:
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGVTALRM, _interrupt)
    elif any("while " in source for _, _, source, _ in session.statements):
        return {"steps": [], "complete": False, "leaves": []}  # nothing here could stop an edit that loops for ever
    return _Search(session).solve()


def _names(match: behaviour.Match | None) -> list[str]:
    return match.behaviour.mistakes if match and match.behaviour.value is None else []


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys_in(item)


def _describe(unit: _Unit, edit: Edit) -> dict[str, Any]:
    node = edit.at.node
    line = node.end_lineno if edit.kind == "no-return" else node.lineno
    moves_statements = any(isinstance(slot.node, list) and slot.field in ("body", "orelse") for slot, _ in edit.changes)
    step = {
        "kind": edit.kind,
        "place": (unit.cell, line),
        "old": quote(node),
        "new": "",
        "name": edit.name,
        "fixed": "",
    }
    if not moves_statements:
        with edit.applied():
            around = [
                s for s in ast.walk(unit.module) if isinstance(s, ast.stmt) and s.lineno <= line <= (s.end_lineno or 0)
            ]
            step |= {"new": quote(edit.at.node), "fixed": ast.unparse(around[-1]).split("\n")[0] if around else ""}
    return step
