"""One round of repair search: try small edits, and keep those that demonstrably help.

It runs in the confined child. The budget counts estimated work, not time, so a result repeats on any machine.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from autograder.engine.diagnose import behaviour, known
from autograder.engine.diagnose.known import Known
from autograder.engine.diagnose.repair.candidates import SOLVED, CandidateRunner, Run, Unit
from autograder.engine.diagnose.repair.edits import LESS_LIKELY, LIKELY
from autograder.engine.diagnose.repair.edits.flow import branches
from autograder.engine.diagnose.repair.kinds import Kind, Trait
from autograder.engine.diagnose.repair.probes import has_effect
from autograder.engine.diagnose.repair.standing import Standing, fingerprints, whereabouts
from autograder.engine.diagnose.repair.tree import Code, Edit, build, combined
from autograder.engine.diagnose.syntax import number, unread_parameters
from autograder.engine.execute.outcome import Place

_LEADS_EXAMINED = 8
_NEEDS_A_PASS = Trait.MOVING | Trait.BRANCH

Candidate = tuple[Unit, Code, Edit]


@dataclass
class Lead:
    """An edit that brings the answer closer."""

    unit: Unit
    edit: Edit
    place: Place
    promise: tuple[int, ...] = ()
    is_complete: bool = False
    """Every case in scope passes after it."""
    is_proved: bool = False
    """It mends something, whatever else is wrong: on the searched case and on another."""
    leaves: list[Known] = field(default_factory=list)


class Search:
    def __init__(self, runner: CandidateRunner, standing: Standing, called: list[str]) -> None:
        self.runner, self.standing, self.called = runner, standing, called
        self.surveyed = runner.survey(standing.case)
        self.before = runner.run(standing.case, traced=True)
        self.suspects = set(self.before.trace.suspects(behaviour.right_keys(standing.case)))
        position = next(index for index, case in enumerate(runner.exercise.cases) if case is standing.case)
        own = behaviour.fingerprint(standing.case, self.before.verdict)
        recorded = [item.fingerprints[position] for item in runner.exercise.behaviours]
        self._familiar = [item for item in recorded if isinstance(item, list) and not behaviour.are_equal(own, item)]
        failing_first = sorted(standing.runs, key=lambda run: (run.passes, runner.calls_for(run.case)))
        self._others = [run.case for run in failing_first if run.case is not standing.case]

    def leads(self, share: float, *, accepts: Callable[[Lead], bool] | None = None) -> list[Lead]:
        """The best first. With `accepts`, only a complete edit that it accepts will do."""
        stop_at = self.runner.work_left * (1 - share)
        examined: list[Lead] = []
        by_branch, settled = self._faulty_branch()
        for stage in self._stages():
            found = []
            for unit, code, edit in stage:
                if self.runner.work_left < stop_at:
                    break
                # With a branch at fault, editing its condition or moving it would only avoid it.
                touches_condition = any(slot.node in settled or slot.parent in settled for slot, _ in edit.changes)
                if touches_condition or (by_branch and Trait.MOVING in edit.kind.traits):
                    continue
                lead = self._try(unit, code, edit, must_complete=bool(accepts))
                if lead and lead.is_complete and (accepts is None or accepts(lead)):
                    return [lead]
                if lead and not lead.is_complete:
                    found.append(lead)
            found.sort(key=lambda lead: lead.promise, reverse=True)
            examined += [lead for lead in found[:_LEADS_EXAMINED] if self._examine(lead)]
            if any(lead.is_proved for lead in examined) and not by_branch:
                break
        if by_branch and (accepts is None or accepts(by_branch)):
            return [by_branch]
        return sorted(examined, key=lambda lead: (lead.is_proved, lead.promise), reverse=True)

    def _edits(self, generators: tuple[Callable[[Code], Iterator[Edit]], ...]) -> Iterator[Candidate]:
        for generate in generators:
            for unit, code in self.surveyed:
                yield from ((unit, code, edit) for edit in generate(code))

    def _place(self, unit: Unit, edit: Edit) -> Place:
        place = unit.cell, edit.at.node.lineno
        return self.runner.lines[place].place if place in self.runner.lines else place

    def _stages(self) -> Iterator[Iterator[Candidate]]:
        """Lines that are in doubt come first. Those that give right values, or never ran, come last."""
        ran = {event.line.place for event in self.before.trace.events}
        in_functions = {id(unit) for unit in self.runner.units if isinstance(unit.module.body[0], ast.FunctionDef)}
        cleared: list[Candidate] = []
        unreached: list[Candidate] = []

        def in_doubt(candidates: Iterator[Candidate]) -> Iterator[Candidate]:
            for unit, code, edit in candidates:
                place = self._place(unit, edit)
                is_plain_line = id(unit) in in_functions and place in self.runner.lines and len(edit.changes) == 1
                if (
                    place in self.suspects
                    or not is_plain_line
                    or edit.kind.traits & (Trait.CERTAIN | Trait.TELLING)
                    and place in ran
                ):
                    yield unit, code, edit
                else:
                    (cleared if place in ran else unreached).append((unit, code, edit))

        yield in_doubt(self._edits(LIKELY))
        yield in_doubt(self._edits(LESS_LIKELY))
        yield iter(cleared if self.before.error else cleared + unreached)

    def _faulty_branch(self) -> tuple[Lead | None, list[ast.AST]]:
        """A test that itself raises an error has no side to blame."""
        crash = self.before.error and self.runner.session.explain(self.before.error)["place"]
        tests = [
            (unit, code, edit)
            for unit, code, edit in self._edits((branches,))
            if crash != (unit.cell, edit.changes[0][0].node.lineno)
        ]
        leads = [lead for candidate in tests if (lead := self._try(*candidate, must_complete=True))]
        return next(iter(leads), None), [node for lead in leads for node in ast.walk(lead.edit.changes[0][0].node)]

    @contextmanager
    def _edited(self, unit: Unit, edit: Edit, size: int = 0) -> Iterator[bool]:
        namespace = self.runner.session.namespace
        before = dict(namespace)
        with edit.applied():
            is_loaded = self.runner.load(unit, size)
        try:
            yield is_loaded
        finally:
            namespace.update(before)

    def _passes_the_rest(self) -> bool:
        return all(self.runner.run(case).passes for case in self._others + self.runner.spare_cases)

    def _try(self, unit: Unit, code: Code, edit: Edit, *, must_complete: bool) -> Lead | None:
        lead, before = Lead(unit, edit, (unit.cell, edit.at.node.lineno)), self.before
        if edit.kind in (Kind.SIGN, Kind.MISSING_STEP) and "reshape" in str(before.error):
            return None  # NumPy takes any negative length for -1
        must_complete = must_complete or bool(edit.kind.traits & _NEEDS_A_PASS)
        if _cancels_itself(edit):
            return None
        with self._edited(unit, edit, code.size) as is_loaded:
            if not is_loaded:
                return None
            after = self.runner.run(before.case, traced=not must_complete)
            lead.is_complete = lead.is_proved = after.passes and self._passes_the_rest()
        if lead.is_complete:
            objections = (self._any_number_will_do, self._drops_an_argument, self._wastes_memory)
            return None if any(objects(unit, edit) for objects in objections) else self._trimmed(lead)
        if must_complete:
            return None
        gained = len(after.right_values - before.right_values) if _loses_nothing(before, after) else 0
        is_further = (after.stage, after.line_reached) > (before.stage, before.line_reached)
        is_familiar = False
        if after.verdict.fault in ("values", "shape"):
            mine = behaviour.fingerprint(before.case, after.verdict)
            is_familiar = any(behaviour.are_equal(mine, item) for item in self._familiar)
        if not (gained or is_familiar or is_further or after.right_parts > before.right_parts):
            return None
        is_certain = is_further and Trait.CERTAIN in edit.kind.traits
        kept = len(after.right_values)
        lead.promise = (after.passes, is_certain, is_familiar, gained, after.right_parts, kept, after.stage)
        return lead

    def _trimmed(self, lead: Lead) -> Lead:
        """An edit of several places may take in one that was right, and which must not be called wrong."""
        needed = list(lead.edit.members)
        for member in lead.edit.members:
            if others := [other for other in needed if other is not member]:
                with self._edited(lead.unit, combined(others)) as is_loaded:
                    if is_loaded and self.runner.run(self.before.case).passes and self._passes_the_rest():
                        needed = others
        if len(needed) < len(lead.edit.members):
            lead.edit, lead.place = combined(needed), (lead.unit.cell, needed[0].at.node.lineno)
        return lead

    def _any_number_will_do(self, unit: Unit, edit: Edit) -> bool:
        """A number that only has to be large enough for these cases is not the formula's."""
        slot, new = edit.changes[0]
        if edit.kind is not Kind.CONSTANT or not (value := number(new)):
            return False
        other = Edit(edit.kind, edit.at, [(slot, build(repr(value * 3), new)) for slot, _ in edit.changes])
        with self._edited(unit, other):
            return self.runner.run(self.before.case).passes and self._passes_the_rest()

    def _drops_an_argument(self, unit: Unit, edit: Edit) -> bool:
        """Without an argument that the result depends on, it can fit only some of the cases."""
        exercise = self.runner.exercise
        if getattr(unit.module.body[0], "name", "") != exercise.name:
            return False
        needed = {effect.path[0] for effect in exercise.effects} - {*unread_parameters(unit.module.body[0])}
        with edit.applied():
            return not needed.isdisjoint(unread_parameters(unit.module.body[0]))

    def _wastes_memory(self, unit: Unit, edit: Edit) -> bool:
        """With all the keys in one block, a faulty loop over blocks gives right values."""
        if not any("max_bytes" in case.rule for case in self.runner.exercise.cases):
            return False
        with self._edited(unit, edit):
            exceeds = self.runner.exceeds_memory()
        return exceeds and not self.runner.exceeds_memory()

    def _examine(self, lead: Lead) -> bool:
        """Try it on all the cases. False if it makes any of them worse."""
        if self._drops_an_argument(lead.unit, lead.edit):
            return False
        # Two sizes can be equal by chance in two cases.
        others = self.standing.other_cases[: 2 if Trait.LUCKY in lead.edit.kind.traits else 1]
        with self._edited(lead.unit, lead.edit):
            runs = self.runner.runs()
            traced = [self.runner.run(case, traced=True) for case in (self.before.case, *others)]
        # A property can hold by accident, before or after.
        pairs = [pair for pair in zip(self.standing.runs, runs, strict=True) if pair[0].case.rule["kind"] == "equal"]
        lead.leaves = known.exactly(
            self.runner.exercise, fingerprints(self.runner.exercise, runs), self.called, telling=2
        )
        if any(old.passes and not new.passes for old, new in pairs):
            return False
        catalogue = self.runner.exercise.mistakes
        if any(has_effect(self.runner, name) for mistake in lead.leaves for name in catalogue[mistake.id].ignores):
            return False  # the answer uses that argument, so it is the edit that makes this mistake
        earlier = [self.before, *(self.runner.run(case, traced=True) for case in others)]
        gains = [
            len(new.right_values - old.right_values) if _loses_nothing(old, new) else 0
            for old, new in zip(earlier, traced, strict=True)
        ]
        cases = sum(new.passes and not old.passes for old, new in pairs)
        parts = sum(new.right_parts > old.right_parts for old, new in pairs)
        stages = sum(min(new.stage, SOLVED - 1) - min(old.stage, SOLVED - 1) for old, new in pairs)
        traits = lead.edit.kind.traits
        is_vague = bool(traits & (Trait.COMPENSATING | Trait.REMOVING | Trait.GUESSING))
        # One right value can come of dropping a step or of taking another variable, and mend nothing.
        gained = min(gains) - (is_vague or Trait.REGROUPING in traits)
        if sum(bool(new.error) and not old.error for old, new in pairs) * 2 > len(pairs):
            gained = 0  # it breaks what ran, so a right value on the way is an accident
        further = [old for old, new in pairs if (new.stage, new.line_reached) > (old.stage, old.line_reached)]
        is_further = sum(not old.error or Trait.FORM not in traits for old in further) > 1
        # An edit can also turn one mistake into a known one. Then the known one's values were not there before.
        were_there = bool(lead.leaves) and all(whereabouts(self.runner, mistake).is_by_sign for mistake in lead.leaves)
        is_coarse = self.runner.exercise.is_coarse
        if (lead.leaves and is_vague and not were_there) or (is_coarse and (is_vague or Trait.LUCKY in traits)):
            cases = parts = 0
        lead.is_proved = (
            (gained > 0 and (len(gains) > 1 or bool(lead.leaves)))
            or (max(cases, parts) > (3 if Trait.LUCKY in traits or is_vague else 1))
            or (Trait.CERTAIN in traits and is_further)
            or were_there
        )
        lead.promise = (cases, bool(lead.leaves), -len(lead.leaves), Trait.CERTAIN in traits, parts, sum(gains), stages)
        return True


def _cancels_itself(edit: Edit) -> bool:
    """`n / n` and `n - n` switch off a step that is wrong, and mend nothing where they stand."""
    steps = [slot.parent for slot, _ in edit.changes if isinstance(slot.parent, ast.BinOp)]
    inverses = [step for step in steps if isinstance(step.op, (ast.Div, ast.FloorDiv, ast.Sub))]
    if not inverses:
        return False
    with edit.applied():
        return any(ast.dump(step.left) == ast.dump(step.right) for step in inverses)


def _loses_nothing(before: Run, after: Run) -> bool:
    return before.right_values <= after.right_values
