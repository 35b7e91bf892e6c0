"""Take a notebook's exercises through run, judge and diagnose. Every door to the kit comes through here."""

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.crashes import explain_error, explain_stop, explain_syntax
from autograder.engine.diagnose.diagnosis import diagnose
from autograder.engine.diagnose.evidence import Clue, Evidence, cause, symptom
from autograder.engine.diagnose.picture import picture_of
from autograder.engine.diagnose.symptoms import failing_groups
from autograder.engine.execute.runner import Given, Runner, Undefined, passing_together
from autograder.engine.execute.sandbox import Sandbox, Stopped
from autograder.engine.findings import to_findings
from autograder.engine.judge import Trial
from autograder.engine.messages import Message
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.result import ExerciseResult, GroupResult
from autograder.engine.model.rules import Rules
from autograder.engine.notebook.program import Program, Slice
from autograder.errors import KitError


@dataclass
class Exam:
    """What one assignment is assessed with."""

    rules: Rules
    earlier: list[str]
    """The exercises of the assignments that this one builds on, in order."""
    exercises: list[str]
    practice: Mapping[str, CompiledExercise]
    hidden: Mapping[str, CompiledExercise] | None = None
    """Without them, the practice cases decide."""
    stand_ins: Mapping[str, Program] = field(default_factory=dict)

    def before(self, name: str) -> list[str]:
        everything = self.earlier + self.exercises
        return everything[: everything.index(name)]


def given_for(needed: frozenset[str], order: list[str], sources: Mapping[str, Program]) -> Given:
    """The `needed` functions among `sources`, and the earlier ones that those call: nothing more is handed over."""
    wanted = set(needed)
    given: Given = []
    for position, name in reversed(list(enumerate(order))):
        if name in wanted and name in sources:
            code = sources[name].slice([name], given=[other for other in order[:position] if other in sources])
            given.insert(0, (name, code))
            wanted |= code.names
    return given


class Assessment:
    def __init__(self, exam: Exam, program: Program, sandbox: Sandbox) -> None:
        self.exam, self.program, self.sandbox = exam, program, sandbox
        self.results: dict[str, ExerciseResult] = {}
        self._trusted: set[str] = set()
        """Exercises whose own code is right, and so serves the later ones."""
        self._ran_away: set[str] = set()
        self._passed_at_once: dict[tuple[str, Slice], Trial] = {}

    def all(self) -> dict[str, ExerciseResult]:
        names = [name for name in self.exam.exercises if name in self.exam.rules.points]
        self._try_together(names)
        return {name: self.one(name) for name in names}

    def _try_together(self, names: list[str]) -> None:
        """Nothing of this assignment is judged yet, so no answer that needs one of its stand-ins takes part."""
        answered = [name for name in names if self.program.definition(name)]
        runners = [self.runner(name, own=answered) for name in answered]
        runners = [runner for runner in runners if all(name in self.exam.earlier for name, _ in runner.given)]
        if len(runners) > 1:
            trials = passing_together(runners, self.exam.hidden or self.exam.practice, self.exam.rules.tolerance)
            self._passed_at_once = {(r.name, r.code): trials[r.name] for r in runners if r.name in trials}

    def one(self, name: str) -> ExerciseResult:
        if name not in self.results:
            result = ExerciseResult("failed", 0.0, self.exam.rules.points.get(name, 0.0))
            clues = self._assess(name, result)
            cell = self._cell_of(name)
            result.code = "" if cell is None else self.program.sources[cell]
            hints = self.exam.practice[name].hints
            result.findings = to_findings(name, clues, cell, self.program.sources, self.exam.rules, hints)
            self.results[name] = result
        return self.results[name]

    def passes(self, name: str) -> bool:
        """The verdict alone, without the cost of a diagnosis."""
        if self.program.definition(name) and not self.program.syntax_error_in([name]):
            with contextlib.suppress(Stopped, Undefined):
                return self._decisive_trial(self.runner(name)).passed
        return False

    def _cell_of(self, name: str) -> int | None:
        definition = self.program.syntax_error_in([name]) or self.program.definition(name)
        return definition[0] if definition else self.program.stubs.get(name)

    def _assess(self, name: str, result: ExerciseResult) -> list[Clue]:
        if slip := self.program.syntax_error_in([name]):
            return [explain_syntax(*slip)]
        if self.program.definition(name) is None:
            return self._missing(name, result)
        runner = self.runner(name)
        try:
            trial = self._decisive_trial(runner)
        except Stopped as stop:
            self._ran_away.add(name)
            return [explain_stop(stop, self.exam.rules.limits)]
        except Undefined as undefined:
            return self._undefined(name, result, self._on_practice(runner, undefined))
        if trial.passed:
            self._trusted.add(name)
        elif own := self._passing_in_other_company(runner):
            runner, trial = own
        result.stand_ins = [
            other for other, _ in runner.given if other in runner.code.names and other in runner.replaced
        ]
        result.score = trial.score(result.max_score)
        result.groups = self._groups(trial)
        if trial.passed:
            result.status = "passed"
            return []
        return self._explain(runner, trial, result)

    def runner(self, name: str, own: Collection[str] = ()) -> Runner:
        """Stand-ins replace the earlier exercises, except those that passed and those named in `own`."""
        return self._runner(name, self._trusted.union(own))

    def _runner(self, name: str, kept: Collection[str]) -> Runner:
        replaced = [other for other in self.exam.before(name) if other not in kept and other in self.exam.stand_ins]
        code = self.program.slice([name], given=replaced)
        given = given_for(code.names.intersection(replaced), self.exam.before(name), self.exam.stand_ins)
        return Runner(self.sandbox, name, code, given, self.exam.earlier + self.exam.exercises, replaced)

    def _decisive_trial(self, runner: Runner) -> Trial:
        if trial := self._passed_at_once.get((runner.name, runner.code)):  # the same code, so no stand-in has come in
            return trial
        packs = self.exam.hidden or self.exam.practice
        return runner.trial(packs[runner.name], self.exam.rules.tolerance, explain=not self.exam.hidden)

    def _passing_in_other_company(self, runner: Runner) -> tuple[Runner, Trial] | None:
        """Before an answer is called wrong, make sure that the fault is not in which earlier functions it got."""
        own = {name for name, _ in runner.given if self.program.definition(name) and name not in self._ran_away}
        called = sorted(own & runner.code.names)
        # It may make up for its author's earlier mistake, or need their `softmax` while another of theirs is wrong.
        choices = [self._trusted | kept for kept in [own] * bool(called) + [{name} for name in called if {name} != own]]
        # An earlier answer that barely passed may be what tips this one over.
        choices += [set()] if self._trusted & runner.code.names & self.exam.stand_ins.keys() else []
        for kept in choices:
            with contextlib.suppress(Stopped, Undefined):
                other = self._runner(runner.name, kept)
                if (trial := self._decisive_trial(other)).passed:
                    return other, trial
        return None

    def _on_practice(self, runner: Runner, undefined: Undefined) -> Undefined:
        """An error's text is the student's to choose, so none from a run that held hidden cases is shown."""
        if self.exam.hidden and undefined.error:
            try:
                with contextlib.suppress(Stopped):
                    runner.trial(self.exam.practice[runner.name], self.exam.rules.tolerance, explain=True)
            except Undefined as again:
                return again
            return Undefined(None)
        return undefined

    def _explain(self, runner: Runner, decisive: Trial, result: ExerciseResult) -> list[Clue]:
        name, rules = runner.name, self.exam.rules
        if slip := self._slip_behind(runner):
            return [slip]
        trial = decisive
        if self.exam.hidden:
            try:
                trial = runner.trial(self.exam.practice[name], rules.tolerance, explain=True)
            except Stopped as stop:
                return [explain_stop(stop, rules.limits)]
            except Undefined as undefined:
                return self._undefined(name, result, undefined)
        if trial.passed:
            clue = symptom("symptom.hidden-only")
            clue.details = failing_groups(decisive)
            return [clue]
        evidence = Evidence(trial, self.program, runner.code, frozenset(self.exam.before(name)))
        try:
            result.picture = picture_of(trial, rules.tolerance)
            result.behaviour = behaviour.digest(behaviour.fingerprints(trial))
            return diagnose(evidence, runner, rules.tolerance)
        except KitError:
            raise
        except Exception:  # the score is settled, and a fault in explaining it must not take it away
            clue = symptom("symptom.unexplained")
            clue.details = failing_groups(trial)
            return [clue]

    def _slip_behind(self, runner: Runner) -> Clue | None:
        """A syntax error that took away a helper, or cut the function short."""
        if slip := self.program.syntax_error_in(runner.code.names.difference(runner.replaced)):
            return explain_syntax(*slip)
        cell = self._cell_of(runner.name)
        slips = self.program.cells[cell].broken if cell is not None else ()
        return next((explain_syntax(cell or 0, slip) for slip in slips if "return" in slip.text), None)

    def _undefined(self, name: str, result: ExerciseResult, undefined: Undefined) -> list[Clue]:
        definition = self.program.definition(name)
        if undefined.error and definition and definition[1].kind == "def":
            return [explain_error(undefined.error, [])]
        return self._missing(name, result)

    def _missing(self, name: str, result: ExerciseResult) -> list[Clue]:
        if name not in self.program.stubs and (
            other := self.program.similar_function(name, self.exam.exercises + self.exam.earlier)
        ):
            cell, statement = other
            return [
                cause("slip.renamed", (cell, statement.line), is_secret=False, found=min(statement.binds), name=name)
            ]
        result.status = "not_attempted"
        return []

    def _groups(self, trial: Trial) -> list[GroupResult]:
        language = self.exam.rules.language
        verdicts = [trial.in_group(index) for index in range(len(trial.pack.groups))]
        groups = [
            GroupResult(group.title[language], sum(verdict.fault is None for verdict in own), len(own))
            for group, own in zip(trial.pack.groups, verdicts, strict=True)
        ]
        return [*groups, GroupResult(Message("label.unchanged").text(language), int(not trial.changed), 1)]
