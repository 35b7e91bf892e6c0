"""Repair search: look for one or two small edits after which every practice case passes.

It runs in the confined child. The budget counts estimated work, not time, so a result repeats on any machine.
"""

import ast
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.repair.candidates import SOLVED, CandidateRunner, Unit
from autograder.engine.diagnose.repair.edits import LESS_LIKELY, LIKELY
from autograder.engine.diagnose.repair.edits.flow import branches
from autograder.engine.diagnose.repair.kinds import Kind, Trait
from autograder.engine.diagnose.repair.tree import Code, Edit, Knowledge
from autograder.engine.diagnose.syntax import quote
from autograder.engine.judge import Verdict

_SHARE_FOR_SINGLE_EDITS = 0.6
_LEADS_EXAMINED, _LEADS_FOLLOWED = 24, 3


@dataclass
class _Lead:
    """An edit that is not enough, but brings the answer closer."""

    unit: Unit
    edit: Edit
    closeness: tuple[int, int]
    gained: int = 0
    """How many more cases pass, or -1 if one that passed is lost."""
    leaves: behaviour.Match | None = None
    ends_a_crash: bool = False

    @property
    def is_certain(self) -> bool:
        return Trait.CERTAIN in self.edit.kind.traits


class Search(CandidateRunner):
    def candidates(self, known: Knowledge) -> Iterator[tuple[Unit, Edit]]:
        surveyed = [(unit, Code(unit.module, known)) for unit in self.units]

        def edits(*generators: Callable[[Code], Iterator[Edit]]) -> Iterator[tuple[Unit, Code, Edit]]:
            return ((unit, code, edit) for generate in generators for unit, code in surveyed for edit in generate(code))

        likely = sorted(edits(*LIKELY), key=lambda item: (item[0].cell, item[2].at.node.lineno) != self.request.suspect)
        for unit, code, edit in itertools.chain(edits(branches), likely, edits(*LESS_LIKELY)):
            self.charge_for(code)
            yield unit, edit

    def one_edit(self, stop_at: float, leads: list[_Lead] | None = None) -> dict[str, Any] | None:
        before = self.verdicts()
        order = sorted(zip(self.cases, before, strict=True), key=lambda pair: pair[1].has_right_values)
        probe, *others = (case for case, _ in order)
        known = self.observe(probe)
        verdict, start = self.run(probe)
        position = next(index for index, case in enumerate(self.pack.cases) if case is probe)
        own_fingerprint = behaviour.fingerprint(probe, verdict)
        familiar = [item.fingerprints[position] for item in self.pack.behaviours if len(item.mistakes) == 1]
        familiar = [
            item for item in familiar if isinstance(item, list) and not behaviour.are_equal(own_fingerprint, item)
        ]
        namespace = dict(self.session.namespace)
        by_branch: dict[str, Any] | None = None
        settled: list[ast.AST] = []  # a condition whose branch is at fault: editing it would only avoid the branch
        try:
            for unit, edit in self.candidates(known):
                if self.work_left < stop_at:
                    break
                if any(slot.node in settled or slot.parent in settled for slot, _ in edit.changes) or (
                    by_branch and Trait.MOVING in edit.kind.traits
                ):
                    continue
                self.session.namespace.update(namespace)
                with edit.applied():
                    if not self.load(unit):
                        continue
                verdict, closeness = self.run(probe)
                if closeness[0] == SOLVED and all(self.run(case)[0].has_right_values for case in others):
                    if Trait.BRANCH not in edit.kind.traits:
                        return _describe(unit, edit)
                    by_branch = by_branch or _describe(unit, edit) | {"fixed": ""}
                    settled += ast.walk(edit.changes[0][0].node)
                if leads is None or Trait.BRANCH in edit.kind.traits:
                    continue
                if verdict.fault in ("values", "shape") and familiar:
                    mine = behaviour.fingerprint(probe, verdict)
                    closeness = (SOLVED, 0) if any(behaviour.are_equal(mine, item) for item in familiar) else closeness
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
        by_case = {
            id(case): behaviour.fingerprint(case, verdict) for case, verdict in zip(self.cases, after, strict=True)
        }
        fingerprints = [by_case.get(id(case), "error") for case in self.pack.cases]
        lead.leaves = behaviour.recognise(self.pack, fingerprints, self.request.called)

    def solve(self) -> dict[str, Any]:
        leads: list[_Lead] = []
        deep = self.request.deep
        if step := self.one_edit(self.work_left * (1 - _SHARE_FOR_SINGLE_EDITS) * deep, leads if deep else None):
            return {"steps": [step], "complete": True, "leaves": []}
        before = self.verdicts()
        # How far a crash came says less than how many values are right.
        leads.sort(key=lambda lead: (lead.is_certain, lead.closeness if lead.closeness[0] else (0, 0)), reverse=True)
        leads = leads[:_LEADS_EXAMINED]
        for lead in leads:
            self.examine(lead, before)
        leads = [lead for lead in leads if lead.gained >= 0 or lead.leaves]
        leads.sort(key=lambda lead: (lead.is_certain, lead.gained, bool(lead.leaves)), reverse=True)
        for lead in leads[:_LEADS_FOLLOWED]:
            first = _describe(lead.unit, lead.edit)
            with self.following(lead):
                step = self.one_edit(self.work_left / 2)
            if step:
                return {"steps": [first, step], "complete": True, "leaves": _names(lead.leaves)}
        failing = sum(not verdict.has_right_values for verdict in before)
        for lead in leads:
            kind = lead.edit.kind
            is_certain = lead.is_certain and (lead.gained or lead.leaves or lead.ends_a_crash)
            is_lucky = Trait.LUCKY in kind.traits or (kind is Kind.VARIABLE and not lead.edit.name)
            enough = max(4, failing * 2 / 3) if is_lucky else 2
            if is_certain or (not kind.traits & (Trait.COMPENSATING | Trait.REMOVING) and lead.gained >= enough):
                leaves = _names(lead.leaves) if is_certain else []
                return {"steps": [_describe(lead.unit, lead.edit)], "complete": False, "leaves": leaves}
        return {"steps": [], "complete": False, "leaves": []}


def _names(match: behaviour.Match | None) -> list[str]:
    return match.behaviour.mistakes if match and match.behaviour.value is None else []


def _describe(unit: Unit, edit: Edit) -> dict[str, Any]:
    node = edit.at.node
    line = node.end_lineno if edit.kind is Kind.NO_RETURN else node.lineno
    moves_statements = any(isinstance(slot.node, list) and slot.field in ("body", "orelse") for slot, _ in edit.changes)
    step = {"kind": edit.kind.name, "place": (unit.cell, line), "old": quote(node), "name": edit.name}
    step |= {"new": "", "fixed": ""}
    if not moves_statements:
        with edit.applied():
            around = [
                s for s in ast.walk(unit.module) if isinstance(s, ast.stmt) and s.lineno <= line <= (s.end_lineno or 0)
            ]
            step |= {"new": quote(edit.at.node), "fixed": ast.unparse(around[-1]).split("\n")[0] if around else ""}
    return step
