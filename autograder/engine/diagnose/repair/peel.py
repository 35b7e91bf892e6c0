"""Peel an answer's faults off one by one: prove one, set it aside, and look again.

A fault is set aside by an edit that mends it, by leaving out the cases that it spoils, or by calling the answer
with the one number of axes that it can take. What a probe has set aside is taken up again at the end, and gets the
probe's general name only if no known mistake and no single edit accounts for it.
"""

import ast
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import numpy as np

from autograder.engine.diagnose import known
from autograder.engine.diagnose.known import Known
from autograder.engine.diagnose.repair import probes
from autograder.engine.diagnose.repair.candidates import CandidateRunner, Run, Scope
from autograder.engine.diagnose.repair.edits.conventions import precision
from autograder.engine.diagnose.repair.kinds import Kind, Trait
from autograder.engine.diagnose.repair.search import Lead, Search
from autograder.engine.diagnose.repair.standing import Standing, Whereabouts, whereabouts
from autograder.engine.diagnose.symptoms import recover_divisor
from autograder.engine.diagnose.syntax import quote
from autograder.engine.execute.outcome import Place
from autograder.engine.judge import Trial

OUT_OF_RANGE = "(out of range)"
_MAX_STEPS = 6
_LEADS_FOLLOWED = 3
_SHARE_OF_A_ROUND = 0.6
_WORK_FOR_A_LINE = 92_000  # the cause is known, and an edit would only show where it is
_VAGUE = Trait.COMPENSATING | Trait.REMOVING | Trait.MOVING


@dataclass
class Applied:
    lead: Lead
    facts: dict[str, str]
    places: list[Place]
    error: BaseException | None
    """The crash that it ends."""
    mistake: Known | None = None


@dataclass
class Peeling:
    runner: CandidateRunner
    called: list[str]
    steps: list[Applied] = field(default_factory=list)
    left: list[Known] = field(default_factory=list)
    """Known mistakes that no edit mends, and that account for all that still fails in scope."""
    ranks: list[int] = field(default_factory=list)
    out_of_range: probes.OutOfRange | None = None
    lines: dict[str, Whereabouts] = field(default_factory=dict)
    """Of known mistakes, by id."""
    _edits: ExitStack = field(default_factory=ExitStack)

    def peel(self) -> bool:
        """True when all that fails in scope is accounted for."""
        self.runner.scope = Scope()
        standing = Standing.of(self.runner)
        if standing.failing and not self._known(standing):
            standing = self.set_aside(standing)
        if not standing.failing:
            return True
        if mistakes := self._known(standing):
            self.mend(standing, mistakes)
            return True
        if len(self.steps) >= _MAX_STEPS:
            return False
        if rounding := self._rounding(standing):
            self._apply(rounding, standing)
            return self.peel()
        count, before = len(self.steps), (self.runner.scope, self.ranks, self.out_of_range)
        for lead in self._search(standing).leads(_SHARE_OF_A_ROUND)[:_LEADS_FOLLOWED]:
            if self.runner.work_left < 0 and not lead.is_proved:
                break
            self._apply(lead, standing)
            if lead.is_complete:
                return True
            is_done = self.peel()
            if lead.is_proved or (is_done and (not self.left or self._ends_a_crash(count))):
                return is_done
            self._keep(self.steps[:count])
            self.left, (self.runner.scope, self.ranks, self.out_of_range) = [], before
        return False

    def _ends_a_crash(self, index: int) -> bool:
        kind = self.steps[index].lead.edit.kind
        is_specific = not kind.traits & (_VAGUE | Trait.LUCKY | Trait.GUESSING)
        return self.steps[index].error is not None and is_specific

    def _search(self, standing: Standing) -> Search:
        return Search(self.runner, standing, self.called)

    def _known(self, standing: Standing) -> list[Known]:
        return known.exactly(self.runner.exercise, standing.fingerprints, self.called)

    def set_aside(self, standing: Standing) -> Standing:
        runner, exercise = self.runner, self.runner.exercise
        runner.survey(standing.case)
        self.ranks = probes.best_ranks(runner)
        runner.scope = Scope(self.ranks[0] if self.ranks else None)
        passed = [exercise.named(case).keys() for case in exercise.cases]
        optional = {name for name in exercise.parameters if sum(name not in names for names in passed) > 1}
        for (name,) in list(probes.without_effect(runner, optional)):
            self._leave_out(name, [index for index, names in enumerate(passed) if name in names])
        standing = standing if runner.scope == Scope() else Standing.of(runner)
        with runner.within(Scope(runner.scope.rank)):  # the only large inputs may be among the cases just left out
            more = [runner.run(case) for case in runner.cases if all(run.case is not case for run in standing.runs)]
            self.out_of_range = probes.out_of_range(runner, Standing(runner, standing.runs + more))
        if self.out_of_range:
            spoilt = [id(case) for case in self.out_of_range.cases]
            self._leave_out(OUT_OF_RANGE, [index for index, case in enumerate(exercise.cases) if id(case) in spoilt])
        return Standing(runner, [run for run in standing.runs if runner.is_in_scope(run.case)])

    def _leave_out(self, fault: str, cases: list[int]) -> None:
        scope = replace(self.runner.scope, left_out=self.runner.scope.left_out | {fault: frozenset(cases)})
        with self.runner.within(scope):
            is_enough_left = sum(case.is_probed for case in self.runner.cases) > 1
        if is_enough_left:
            self.runner.scope = scope

    def mend(self, standing: Standing, mistakes: list[Known]) -> None:
        """Look for the edits behind known mistakes, which show their lines and let the rest be seen."""
        self.left = mistakes
        self.locate(mistakes)
        while self.left and standing.failing and self.runner.work_left > 0:
            share = min(1.0, _WORK_FOR_A_LINE * len(self.left) / self.runner.work_left)
            leads = self._search(standing).leads(share, accepts=(lambda lead: True) if len(self.left) == 1 else None)
            leaving = [lead for lead in leads if len(lead.leaves) == 1 and lead.leaves[0] in self.left]
            lead = next((lead for lead in leads if lead.is_complete or lead in leaving), None)
            if lead is None:
                return
            mended = [mistake for mistake in self.left if mistake not in lead.leaves]
            self._apply(lead, standing).mistake = mended[0] if len(mended) == 1 else None
            self.left, standing = lead.leaves, Standing.of(self.runner)

    def locate(self, mistakes: list[Known]) -> None:
        for mistake in mistakes:
            if mistake.id not in self.lines and (found := whereabouts(self.runner, mistake)).lines:
                self.lines[mistake.id] = found

    def _rounding(self, standing: Standing) -> Lead | None:
        """A step without which the results are nearly, but not quite, the same."""
        finished = [run for run in standing.failing if run.verdict.parts and run.verdict.fault == "values"]
        for unit, code in self.runner.survey(finished[0].case) if finished else ():
            for edit in precision(code):
                with edit.applied():
                    self.runner.load(unit)
                is_proved = any(_differ_slightly(run, self.runner.run(run.case)) for run in finished[:2])
                self.runner.load(unit)
                if is_proved:
                    return Lead(unit, edit, (unit.cell, edit.at.node.lineno), is_proved=True)
        return None

    def take_up_again(self, fault: str | None, steps_for_one_rank: list[Place]) -> bool:
        """True if what a probe set aside is accounted for in another way. `None` stands for the number of axes."""
        before, catalogue = self.runner.scope, self.runner.exercise.mistakes
        named = [catalogue[step.mistake.id] for step in self.steps if step.mistake and step.mistake.id in catalogue]
        if any(fault in mistake.ignores for mistake in named):
            return False  # its edit fits only the cases in scope
        left_out = {name: cases for name, cases in before.left_out.items() if name != fault}
        self.runner.scope = Scope(before.rank if fault else None, left_out)
        standing = Standing.of(self.runner)
        mistakes = self._known(standing)
        if fault and not any(self.runner.is_in_scope(self.runner.exercise.cases[i]) for i in before.left_out[fault]):
            self.runner.scope = before
            return False
        if not standing.failing:
            return True
        if mistakes and all(mistake in mistakes for mistake in self.left):
            if mistakes != self.left:
                self.mend(standing, mistakes)
            for mistake in mistakes:
                self.lines.setdefault(mistake.id, Whereabouts(steps_for_one_rank, []))
            return True

        def accepts(lead: Lead) -> bool:
            # Deleting `batch, length, width = x.shape` may pass, but says less than the probe.
            return not (lead.edit.kind.traits & _VAGUE and lead.place in steps_for_one_rank)

        if not self.left and self.runner.work_left > 0:
            share = min(1.0, _WORK_FOR_A_LINE * (1 if steps_for_one_rank else 3) / self.runner.work_left)
            for lead in self._search(standing).leads(share, accepts=accepts):
                self._apply(lead, standing)
                return True
        self.runner.scope = before
        return False

    def drop_needless_steps(self) -> None:
        for step in self.steps[:-1]:
            steps = self.steps
            slots = [slot for other in steps if other is not step for slot, _ in other.lead.edit.changes]
            if any(slot in slots for slot, _ in step.lead.edit.changes):
                continue  # a later edit has it built in
            if self._keep([other for other in steps if other is not step]) and not self.left:
                standing = Standing.of(self.runner)
                if not standing.failing:
                    continue
                # With everything else mended, it shows alone.
                if step.mistake is None and len(mistakes := self._known(standing)) == 1:
                    step.mistake = mistakes[0]
                step.mistake = step.mistake or self.divisor(standing)
            self._keep(steps)

    def divisor(self, standing: Standing) -> Known | None:
        exercise = replace(self.runner.exercise, cases=[run.case for run in standing.runs])
        numbers = recover_divisor(Trial(exercise, [], [run.verdict for run in standing.runs]))
        return Known(f"{exercise.name}.divisor", numbers) if numbers else None

    def _apply(self, lead: Lead, standing: Standing) -> Applied:
        edit, cell = lead.edit, lead.unit.cell
        node = edit.at.node
        line = node.end_lineno if edit.kind is Kind.NO_RETURN else node.lineno
        moves = any(isinstance(slot.node, list) and slot.field in ("body", "orelse") for slot, _ in edit.changes)
        facts = {"old": quote(node), "name": edit.name, "new": "", "fixed": ""}
        step = Applied(lead, facts, [(cell, line), *((cell, other.at.node.lineno) for other in edit.members[1:])], None)
        step.error = standing.failing[0].error
        step.mistake = self.divisor(standing) if lead.is_complete else None
        self._keep([*self.steps, step])
        if isinstance(node, ast.Name):  # its value is made elsewhere, and only to be used here
            uses = [other for other in ast.walk(lead.unit.module) if getattr(other, "id", "") == node.id]
            stores = [
                (cell, use.lineno) for use in uses if isinstance(use, ast.Name) and isinstance(use.ctx, ast.Store)
            ]
            step.places += stores if len(stores) == len(uses) or edit.kind is Kind.ADDITIVE_MASK else []
        if not moves and Trait.BRANCH not in edit.kind.traits:
            around = [s for s in ast.walk(lead.unit.module) if isinstance(s, ast.stmt)]
            around = [s for s in around if s.lineno <= line <= (s.end_lineno or 0)]
            facts |= {"new": quote(edit.at.node), "fixed": ast.unparse(around[-1]).split("\n")[0] if around else ""}
        return step

    def _keep(self, steps: list[Applied]) -> bool:
        """Make these the only edits. False if one of them rests on an edit that is not among them."""
        units = {id(step.lead.unit): step.lead.unit for step in self.steps + steps}
        self._edits.close()
        self.steps = steps
        try:
            for step in steps:
                self._edits.enter_context(step.lead.edit.applied())
        except IndexError:
            return False
        loaded = [self.runner.load(unit) for unit in units.values()]
        return all(loaded)


def _differ_slightly(before: Run, after: Run) -> bool:
    if after.verdict.fault not in ("values", None) or len(after.verdict.parts) != len(before.verdict.parts):
        return False
    mine, theirs = (np.concatenate([p.got.ravel() for p in run.verdict.parts], dtype=float) for run in (before, after))
    finite = np.isfinite(mine) & np.isfinite(theirs)
    gap = np.abs(mine - theirs)[finite].max(initial=0.0)
    return bool(after.passes or 1e-7 < gap < 0.1 * (1 + np.abs(theirs[finite]).max(initial=0.0)))
