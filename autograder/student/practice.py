"""Judge what the kernel has run. The code runs apart, as in grading, so a runaway cannot hang the kernel."""

import contextlib
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograder.engine.assess import Assessment
from autograder.engine.attempts import Attempt
from autograder.engine.checker import checker_name, read_checker
from autograder.engine.diagnose.clues import symptom
from autograder.engine.execute.executors import new_executor
from autograder.engine.execute.outcome import Outcome
from autograder.engine.findings import to_findings
from autograder.engine.judge import judge
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.enums import Status
from autograder.engine.model.result import ExerciseResult
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import arguments, decode, encode
from autograder.engine.notebook.program import Program
from autograder.engine.words import Message
from autograder.errors import KitError
from autograder.student import advice
from autograder.student.differences import differences, repeated
from autograder.student.earlier import EarlierWork
from autograder.student.notebooks import Saved

_ROUGHLY = Tolerance(relative=1e-2, absolute=1e-2)  # the kernel's own function may compute in float32


@dataclass
class Check:
    result: ExerciseResult
    advice: list[Message] = field(default_factory=list)
    is_not_run: bool = False
    """There is, or may be, an answer that this kernel has not seen."""
    is_its_own_fault: bool = True
    """Otherwise its hints would not help."""


@dataclass
class Progress:
    statuses: dict[str, Status]
    """In the kernel."""
    lost: list[str]
    """The exercises that pass in the kernel, and not in the saved file."""
    about_the_file: list[Message]
    advice: list[Message]

    @property
    def is_ready(self) -> bool:
        """Whether nothing is known that costs a mark. Grading finds earlier work and data that were handed in."""
        return not self.lost and all(note.key in ("check.paste", "check.own-data") for note in self.advice)


class Practice:
    def __init__(self, bundle: Bundle, earlier: EarlierWork) -> None:
        self._bundle, self._earlier = bundle, earlier
        # It is the student's own code, and a hosted notebook's kernel may refuse what confinement asks of it.
        self.executor = new_executor(bundle.rules.limits, confined=False)
        self.executor.prepare()
        self._right: set[tuple[bytes, ...]] = set()
        """Code that passes by its own statements, and so in any notebook."""
        self._recent: dict[tuple[bool, tuple[bytes, ...]], bool] = {}
        """The other verdicts. Any cell may change them, so each check starts afresh."""
        self._hanging: set[str] = set()

    def _assessment(self, program: Program) -> Assessment:
        notebooks = self._earlier.supply.notebooks
        assessment = Assessment(self._bundle, program, self.executor, lambda: notebooks)
        assessment.attempts.hanging = self._hanging
        return assessment

    def passes(self, name: str, program: Program) -> bool:
        if name not in self._bundle.practice and not self._learn_cases(name):
            return False
        return self._passes(name, self._assessment(program))

    def _passes(self, name: str, assessment: Assessment) -> bool:
        program, code = assessment.program, assessment.attempts.code(name)
        parts = (code.slice, *dict(code.stand_ins).values())
        sources = [part.source.encode() for part in parts]
        key = (f"{name} {program.has_answer(name)}".encode(), *sources, *code.files.values())
        if key not in self._right and (program.is_history, key) not in self._recent:
            best = assessment.best(name)
            self._recent[program.is_history, key] = bool(best and best.passed)
            if best and best.passed and best.runner.code == code:
                self._right.add(key)
        return key in self._right or self._recent[program.is_history, key]

    def _learn_cases(self, name: str) -> bool:
        """Those of an assignment that this one does not build on are in its own checker."""
        assignment = self._earlier.supply.homes.get(name, "")
        if saved := self._earlier.saved.get(assignment):
            with contextlib.suppress(KitError):
                self._bundle.practice |= (
                    read_checker(saved.path.with_name(checker_name(assignment)), None).practice | self._bundle.practice
                )
        return name in self._bundle.practice

    def progress(self, kernel: Program, saved: Saved | None, gone: Sequence[str] = ()) -> Progress:
        """`gone` are the answers that the kernel has run and no longer holds."""
        self._recent.clear()
        statuses = {name: self._status(name, kernel) for name in self._bundle.rules.points}
        passed = [name for name, status in statuses.items() if status == Status.PASSED]
        notes = [note for name in passed for note in self._check(name, kernel, saved).advice]
        if saved is None:
            about = [Message("check.gone", {"names": list(gone)})] if gone else []
            return Progress(statuses, [], [*about, Message("saved.not-found")] if passed else about, notes)
        kept = [name for name in statuses if self.passes(name, saved.program)]
        lost = [name for name in passed if name not in kept]
        blocks = {name: self._blocks(name, saved.program) for name in statuses if name not in kept}
        blocked = [name for name in blocks if blocks[name]]
        roots = [name for name in lost if name not in blocked]
        facts = {"file": saved.path.name, "passed": len(kept), "count": len(statuses), "names": roots or lost}
        about = [Message("saved.lost" if lost else "saved.passes", facts)]
        if blocked:
            causes = dict.fromkeys(cause for name in blocked for cause in blocks[name] if cause not in blocked)
            about.append(Message("saved.blocked", {"names": blocked, "causes": list(causes)}))
        about += differences(kernel, saved.program, statuses, gone)
        if passed != kept:
            about += repeated(kernel, saved.program, set(passed) ^ set(kept))
        if saved.rivals:
            about.append(Message("saved.rivals", facts | {"files": [path.name for path in saved.rivals]}))
        return Progress(statuses, lost, about, notes)

    def _blocks(self, name: str, program: Program) -> list[str]:
        """What it calls that is wrong, or right only in its own cell. Grading has stand-ins for those."""
        if not program.has_answer(name):
            return []
        assessment = self._assessment(program)
        return [
            other
            for other, passes in self._verdicts_behind(name, program).items()
            if not passes or ((best := assessment.best(other)) and best.program is not program)
        ]

    def _status(self, name: str, program: Program) -> Status:
        if self.passes(name, program):
            return Status.PASSED
        return Status.FAILED if program.is_attempted(name) else Status.NOT_ATTEMPTED

    def check(self, name: str, kernel: Program, saved: Saved | None) -> Check:
        self._recent.clear()
        return self._check(name, kernel, saved)

    def _check(self, name: str, kernel: Program, saved: Saved | None) -> Check:
        assessment = self._assessment(kernel)
        self._passes(name, assessment)  # notes the verdict, so that later exercises need not run it again
        best = assessment.best(name)
        if best is None and not kernel.is_attempted(name):
            result = assessment.one(name)
            is_elsewhere = name not in kernel.stubs or bool(saved and saved.program.is_attempted(name))
            return Check(result, is_not_run=is_elsewhere and result.status == Status.NOT_ATTEMPTED)
        verdicts = self._verdicts_behind(name, kernel)
        if best and best.passed:
            notes = [*advice.what_to_paste(assessment, best, verdicts), *advice.about_versions(assessment, best)]
            return Check(assessment.one(name), [*notes, *advice.about_own_files(assessment, best)])
        # A student has no stand-ins, so a fault in an earlier answer must not be blamed on this one.
        if roots := [
            other
            for other, passes in verdicts.items()
            if not passes and all(self._verdicts_behind(other, kernel).values())
        ]:
            return self._blocked(name, "slip.waits", roots, [self._step(root, kernel, saved) for root in roots])
        if best and saved and (unrun := _not_run(best, kernel, saved.program)):
            return self._blocked(name, "check.helper-not-run", unrun, [])
        is_right_in_the_file = best and saved and self.passes(name, saved.program)
        return Check(
            assessment.one(name), repeated(kernel, saved.program, [name]) if saved and is_right_in_the_file else []
        )

    def _blocked(self, name: str, reason: str, names: list[str], steps: list[Message]) -> Check:
        clue = symptom(reason, names=names)
        clue.details = steps
        findings = to_findings(self._bundle, name, [clue])
        return Check(ExerciseResult(Status.FAILED, 0.0, 0.0, findings), is_its_own_fault=False)

    def _verdicts_behind(self, name: str, program: Program) -> dict[str, bool]:
        """On the exercises that `name` calls, however indirectly."""
        return {other: self.passes(other, program) for other in self.called_by(name, program)}

    def called_by(self, name: str, program: Program) -> list[str]:
        code = self._assessment(program).attempts.code(name)
        called = code.slice.names.union(*(part.names for _, part in code.stand_ins))
        order = [*self._bundle.supplied, *self._bundle.exercises]
        earlier = [other for other in order[: order.index(name)] if other in called]
        return [other for other in earlier if self._is_an_exercise_here(other, program)]

    def _is_an_exercise_here(self, name: str, program: Program) -> bool:
        """A function of the student's may share its name with an exercise of an unrelated assignment."""
        if name in self._bundle.earlier + self._bundle.exercises:
            return True
        return name not in program.names and (
            name not in self._earlier.supply.own or name in self._bundle.practice or self._learn_cases(name)
        )

    def _step(self, root: str, kernel: Program, saved: Saved | None) -> Message:
        """Where the function that does not pass is, and what to do about it."""
        facts = {"name": root, "file": self._earlier.file_of(root), "assignment": self._earlier.supply.homes.get(root)}
        if kernel.is_attempted(root):
            return Message("check.step-here" if root in self._bundle.exercises else "check.step-pasted", facts)
        if saved and saved.program.is_attempted(root):
            return Message("check.step-run", facts)
        if root in self._bundle.exercises:
            return Message("check.step-write", facts)
        if facts["file"] is None:
            return Message("check.earlier-missing", facts | {"names": [root]})
        if root in self._earlier.supply.own:
            return Message("check.step-mend", facts)
        return self._earlier.syntax_error(root) or Message("check.earlier-unfinished", facts | {"names": [root]})

    def is_held(self, name: str, function: Any) -> bool:
        """Whether the very object that a picture's cell will call gives right results."""
        cases = [
            case
            for case in self._bundle.practice[name].cases
            if case.at_full_precision and "max_bytes" not in case.rule
        ]
        try:
            with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                for case in cases:
                    args, kwargs = arguments(case.calls[0])
                    if not judge(case, [Outcome(decode(encode(function(*args, **kwargs))))], _ROUGHLY).has_right_values:
                        return False
        except Exception:  # the student's, which the message that follows explains
            return False
        return callable(function)


def _not_run(attempt: Attempt, kernel: Program, saved: Program) -> list[str]:
    """Names that the answer stops at, although the saved notebook defines them."""
    errors = [outcome.error for case in attempt.trial.outcomes for outcome in case] if attempt.trial else []
    said = " ".join(error.message for error in errors if error and error.type == "NameError")
    return [name for name in sorted(saved.names - kernel.names) if f"'{name}'" in said]
