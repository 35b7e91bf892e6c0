"""Take a notebook's exercises through execute, judge and diagnose. Every entry point comes through here."""

import contextlib
from collections.abc import Collection, Mapping

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.clues import Clue, cause, symptom
from autograder.engine.diagnose.crashes import explain_error, explain_stop, explain_syntax
from autograder.engine.diagnose.diagnosis import diagnose
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.picture import picture_of
from autograder.engine.diagnose.symptoms import failing_groups
from autograder.engine.execute.protocol import Code, Executor, Stopped
from autograder.engine.execute.runner import Runner
from autograder.engine.execute.tasks import RunCases, RunTogether, Undefined
from autograder.engine.findings import to_findings
from autograder.engine.judge import Trial
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.enums import Status
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.result import ExerciseResult, GroupResult
from autograder.engine.notebook.program import Program, Slice
from autograder.engine.stand_ins import reference_programs, stand_ins_for
from autograder.errors import KitError
from autograder.log import log_fault


class Assessment:
    def __init__(
        self, bundle: Bundle, program: Program, executor: Executor, stand_ins: Mapping[str, Program] | None = None
    ) -> None:
        """`stand_ins` are the bundle's reference answers, unless given."""
        self.bundle, self.program, self.executor = bundle, program, executor
        self.stand_ins = reference_programs(bundle) if stand_ins is None else stand_ins
        self.results: dict[str, ExerciseResult] = {}
        self._decisive = bundle.hidden or bundle.practice
        self._trusted: set[str] = set()
        """Exercises whose own code is right, and so serves the later ones."""
        self._ran_away: set[str] = set()
        self._passed_at_once: dict[tuple[str, Slice], Trial] = {}

    def all(self) -> dict[str, ExerciseResult]:
        names = [name for name in self.bundle.exercises if name in self.bundle.rules.points]
        self._try_together(names)
        return {name: self.one(name) for name in names}

    def _try_together(self, names: list[str]) -> None:
        """Nothing of this assignment is judged yet, so no answer that needs one of its stand-ins takes part."""
        answered = [name for name in names if self.program.definition(name)]
        codes = {name: self.code(name, own=answered) for name in answered}
        jobs = [
            RunCases.of(code, self._decisive[name])
            for name, code in codes.items()
            if not any(other in self.bundle.exercises for other, _ in code.stand_ins)
        ]
        if len(jobs) < 2:
            return
        with contextlib.suppress(Stopped):  # each then runs alone, where it can cost no other exercise
            for name, outcomes in self.executor.run(RunTogether(jobs)).items():
                trial = Trial.of(self._decisive[name], outcomes, self.bundle.rules.tolerance)
                if trial.passed:
                    self._passed_at_once[name, codes[name].slice] = trial

    def one(self, name: str) -> ExerciseResult:
        if name not in self.results:
            result = ExerciseResult(Status.FAILED, 0.0, self.bundle.rules.points.get(name, 0.0))
            clues = self._assess(name, result)
            cell = self._cell_of(name)
            result.code = "" if cell is None else self.program.sources[cell]
            result.findings = to_findings(self.bundle, name, clues, cell, self.program.sources)
            self.results[name] = result
        return self.results[name]

    def passes(self, name: str) -> bool:
        """The verdict alone, without the cost of a diagnosis."""
        if self.program.definition(name) and not self.program.syntax_error_in([name]):
            with contextlib.suppress(Stopped, Undefined):
                return self._decisive_trial(Runner(self.executor, self.code(name))).passed
        return False

    def _cell_of(self, name: str) -> int | None:
        definition = self.program.syntax_error_in([name]) or self.program.definition(name)
        return definition[0] if definition else self.program.stubs.get(name)

    def _assess(self, name: str, result: ExerciseResult) -> list[Clue]:
        if broken := self.program.syntax_error_in([name]):
            return [explain_syntax(*broken)]
        if self.program.definition(name) is None:
            return self._missing(name, result)
        runner = Runner(self.executor, self.code(name))
        try:
            trial = self._decisive_trial(runner)
        except Stopped as stop:
            self._ran_away.add(name)
            return [explain_stop(stop, self.bundle.rules.limits)]
        except Undefined as undefined:
            return self._undefined(name, result, self._on_practice(runner, undefined))
        if trial.passed:
            self._trusted.add(name)
        elif own := self._passing_in_other_company(runner.code):
            runner, trial = own
        code = runner.code
        result.stand_ins = [
            other for other, _ in code.stand_ins if other in code.slice.names and other in code.replaced
        ]
        result.score = trial.score(result.max_score)
        result.groups = self._groups(trial)
        if trial.passed:
            result.status = Status.PASSED
            return []
        return self._explain(runner, trial, result)

    def code(self, name: str, own: Collection[str] = ()) -> Code:
        """Stand-ins replace the earlier exercises, except those that passed and those named in `own`."""
        return self._code(name, self._trusted.union(own))

    def _code(self, name: str, kept: Collection[str]) -> Code:
        before = self.bundle.before(name)
        replaced = [other for other in before if other not in kept and other in self.stand_ins]
        own = self.program.slice([name], replaced)
        stand_ins = stand_ins_for(own.names.intersection(replaced), before, self.stand_ins)
        return Code(name, own, stand_ins, replaced, self.bundle.earlier + self.bundle.exercises)

    def _trial(self, runner: Runner, exercise: CompiledExercise, *, explain: bool) -> Trial:
        outcomes = runner.run(lambda code: RunCases.of(code, exercise, explain=explain))
        return Trial.of(exercise, outcomes, self.bundle.rules.tolerance)

    def _decisive_trial(self, runner: Runner) -> Trial:
        name = runner.code.name
        if trial := self._passed_at_once.get((name, runner.code.slice)):  # the same code, so no stand-in has come in
            return trial
        return self._trial(runner, self._decisive[name], explain=not self.bundle.hidden)

    def _passing_in_other_company(self, code: Code) -> tuple[Runner, Trial] | None:
        """Before an answer is called wrong, make sure that the fault is not in which earlier functions it got."""
        own = {name for name, _ in code.stand_ins if self.program.definition(name) and name not in self._ran_away}
        choices = []
        if called := sorted(own & code.slice.names):
            # It may make up for its author's earlier mistake, or need their `softmax` while another of theirs is wrong.
            choices.append(self._trusted | own)
            choices += [self._trusted | {name} for name in called if {name} != own]
        if self._trusted & code.slice.names & self.stand_ins.keys():
            choices.append(set())  # an earlier answer that barely passed may be what tips this one over
        for kept in choices:
            with contextlib.suppress(Stopped, Undefined):
                other = Runner(self.executor, self._code(code.name, kept))
                if (trial := self._decisive_trial(other)).passed:
                    return other, trial
        return None

    def _on_practice(self, runner: Runner, undefined: Undefined) -> Undefined:
        """An error's text is the student's to choose, so none from a run that held hidden cases is shown."""
        if self.bundle.hidden and undefined.error:
            try:
                with contextlib.suppress(Stopped):
                    self._trial(runner, self.bundle.practice[runner.code.name], explain=True)
            except Undefined as again:
                return again
            return Undefined(None)
        return undefined

    def _explain(self, runner: Runner, decisive: Trial, result: ExerciseResult) -> list[Clue]:
        name, rules = runner.code.name, self.bundle.rules
        if broken := self._syntax_error_behind(runner.code):
            return [broken]
        trial = decisive
        if self.bundle.hidden:
            try:
                trial = self._trial(runner, self.bundle.practice[name], explain=True)
            except Stopped as stop:
                return [explain_stop(stop, rules.limits)]
            except Undefined as undefined:
                return self._undefined(name, result, undefined)
        if trial.passed:
            clue = symptom("symptom.hidden-only")
            clue.details = failing_groups(decisive)
            return [clue]
        evidence = Evidence(trial, self.program, runner, rules.tolerance, frozenset(self.bundle.before(name)))
        try:
            result.picture = picture_of(trial, rules.tolerance)
            result.behaviour = behaviour.digest(behaviour.fingerprints(trial))
            return diagnose(evidence)
        except KitError:
            raise
        except Exception:  # the score is settled, and a fault in explaining it must not take it away
            log_fault(f"Diagnosing {name} failed")
            clue = symptom("symptom.unexplained")
            clue.details = failing_groups(trial)
            return [clue]

    def _syntax_error_behind(self, code: Code) -> Clue | None:
        """A syntax error that took away a helper, or cut the function short."""
        if broken := self.program.syntax_error_in(code.slice.names.difference(code.replaced)):
            return explain_syntax(*broken)
        cell = self._cell_of(code.name)
        errors = self.program.cells[cell].broken if cell is not None else ()
        return next((explain_syntax(cell or 0, error) for error in errors if "return" in error.text), None)

    def _undefined(self, name: str, result: ExerciseResult, undefined: Undefined) -> list[Clue]:
        definition = self.program.definition(name)
        if undefined.error and definition and definition[1].kind == "def":
            return [explain_error(undefined.error, [])]
        return self._missing(name, result)

    def _missing(self, name: str, result: ExerciseResult) -> list[Clue]:
        similar = self.program.similar_function(name, self.bundle.exercises + self.bundle.earlier)
        if similar and name not in self.program.stubs:
            cell, statement = similar
            return [
                cause("slip.renamed", (cell, statement.line), is_secret=False, found=min(statement.binds), name=name)
            ]
        result.status = Status.NOT_ATTEMPTED
        return []

    def _groups(self, trial: Trial) -> list[GroupResult]:
        counts = []
        for index, group in enumerate(trial.pack.groups):
            verdicts = trial.in_group(index)
            counts.append((group.title, sum(verdict.fault is None for verdict in verdicts), len(verdicts)))
        counts.append(("label.unchanged", int(not trial.changed), 1))
        return [GroupResult(self.bundle.words.say(id), passed, total, id) for id, passed, total in counts]
