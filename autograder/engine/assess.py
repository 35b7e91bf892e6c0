"""Take a notebook's exercises through execute, judge and diagnose. Every entry point comes through here."""

from autograder.engine import credit
from autograder.engine.attempts import Attempt, Attempts, OtherNotebooks
from autograder.engine.diagnose.clues import Clue
from autograder.engine.execute.protocol import Executor
from autograder.engine.explain import Explanation
from autograder.engine.findings import finding_id, to_findings
from autograder.engine.judge import Trial
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.enums import Status
from autograder.engine.model.result import ExerciseResult, GroupResult
from autograder.engine.notebook.program import Program
from autograder.engine.words import Message


class Assessment:
    def __init__(self, bundle: Bundle, program: Program, executor: Executor, others: OtherNotebooks = dict) -> None:
        self.bundle, self.program = bundle, program
        self.attempts = Attempts(bundle, program, executor, others)
        self.notes: list[Message] = []
        self._tried: dict[str, list[Attempt]] = {}
        self._results: dict[str, ExerciseResult] = {}

    def all(self) -> dict[str, ExerciseResult]:
        names = [name for name in self.bundle.exercises if name in self.bundle.rules.points]
        with self.attempts.executor.sharing():
            for name in names:
                self.best(name)
        return {name: self.one(name) for name in names}

    def best(self, name: str) -> Attempt | None:
        """The attempt that counts, without the cost of a diagnosis."""
        if name not in self._tried:
            self._tried[name] = self.attempts.of(name)
        return max(self._tried[name], key=lambda attempt: (attempt.passed, attempt.score, attempt.health), default=None)

    def passes(self, name: str) -> bool:
        best = self.best(name)
        return bool(best and best.passed)

    def one(self, name: str) -> ExerciseResult:
        if name not in self._results:
            self._results[name] = self._assess(name)
        return self._results[name]

    def _assess(self, name: str) -> ExerciseResult:
        result = ExerciseResult(Status.FAILED, 0.0, self.bundle.rules.points.get(name, 0.0))
        best = shown = self.best(name)
        if best and best.trial:
            result.status = Status.PASSED if best.passed else Status.FAILED
            result.score = credit.score(best.trial, result.max_score, self.bundle.rules.tolerance)
            result.groups = self._groups(best.trial)
            result.stand_ins = self._stand_ins(best)
        clues: list[Clue] = []
        if not best or not best.passed:
            shown = self._to_explain(name)
            explanation = Explanation(self.attempts, name, shown, result)
            with self.attempts.executor.sharing():  # apart from the hidden cases, which its words could give away
                clues = explanation.clues()
            self.notes += explanation.notes
            self._apply_share(name, clues, result)
        program = shown.program if shown else self.program
        cell = program.cell_of(name)
        result.code = "" if cell is None else program.sources[cell]
        result.findings = to_findings(self.bundle, name, clues, cell, program.sources)
        if program is not self.program and result.score:
            self.notes.append(Message("note.own-cell", {"name": name}))
        return result

    def _to_explain(self, name: str) -> Attempt | None:
        """The best that ran, but not one whose faults may be those of the student's earlier functions."""
        tried = [attempt for attempt in self._tried[name] if attempt.trial or not attempt.runner.code.slice.is_whole]
        fair = [attempt for attempt in tried if not attempt.own or attempt.health > tried[0].health]
        return max(fair, key=lambda attempt: (attempt.score, attempt.health), default=None)

    def _stand_ins(self, attempt: Attempt) -> list[str]:
        code = attempt.runner.code
        called = attempt.program.slice([code.name], code.replaced).names.intersection(code.replaced) - attempt.own
        return [name for name, _ in code.stand_ins if name in called and name in self.bundle.references]

    def _apply_share(self, name: str, clues: list[Clue], result: ExerciseResult) -> None:
        if len(clues) == 1 and clues[0].is_only_fault:
            share = self.bundle.rules.shares.get(finding_id(name, clues[0]))
            result.score = result.score if share is None else credit.rounded_down(share * result.max_score)

    def _groups(self, trial: Trial) -> list[GroupResult]:
        counts = []
        for index, group in enumerate(trial.exercise.groups):
            verdicts = trial.in_group(index)
            counts.append((group.title, sum(verdict.fault is None for verdict in verdicts), len(verdicts)))
        counts.append(("label.unchanged", int(not trial.changed), 1))
        return [GroupResult(self.bundle.words.say(id), passed, total, id) for id, passed, total in counts]
