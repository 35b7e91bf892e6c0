"""Say why an answer does not pass. Whatever is said comes from a run on the practice cases."""

from dataclasses import replace

from autograder.engine.attempts import Attempt, Attempts
from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.clues import Clue, cause, symptom
from autograder.engine.diagnose.crashes import explain_error, explain_stop, explain_syntax
from autograder.engine.diagnose.diagnosis import diagnose
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.picture import picture_of
from autograder.engine.diagnose.symptoms import describe_symptom, failing_groups
from autograder.engine.execute.libraries import COMPUTING, DISPLAY_ONLY
from autograder.engine.execute.outcome import Error
from autograder.engine.execute.protocol import Code, Stopped
from autograder.engine.execute.tasks import Undefined
from autograder.engine.judge import Trial
from autograder.engine.model.enums import Status
from autograder.engine.model.result import ExerciseResult
from autograder.engine.versions import dropped_from_numpy
from autograder.engine.words import Message
from autograder.errors import KitError
from autograder.log import log_fault


class Explanation:
    def __init__(self, attempts: Attempts, name: str, attempt: Attempt | None, result: ExerciseResult) -> None:
        """`result` gets the picture, and its status if there is no answer at all."""
        self._attempts, self._bundle, self._name, self._attempt, self._result = (
            attempts,
            attempts.bundle,
            name,
            attempt,
            result,
        )
        self._program = attempt.program if attempt else attempts.program
        self.notes: list[Message] = []

    def clues(self) -> list[Clue]:
        attempt = self._attempt
        if attempt is None:
            broken = self._program.syntax_error_in([self._name])
            return [explain_syntax(*broken)] if broken else self._missing()
        if isinstance(attempt.ending, Stopped):
            return [explain_stop(attempt.ending, self._bundle.rules.limits)]
        if attempt.trial and (broken_helper := self._syntax_error_behind(attempt.runner.code)):
            return [broken_helper]
        try:
            trial = self._on_practice(attempt)
        except Stopped as stop:
            return [explain_stop(stop, self._bundle.rules.limits)]
        except Undefined as undefined:
            definition = self._program.definition(self._name)
            has_def = definition and definition[1].kind == "def"
            return [explain_error(undefined.error, [])] if undefined.error and has_def else self._missing()
        if trial.passed or not attempt.trial:
            clue = symptom("symptom.hidden-only")
            clue.details = failing_groups(attempt.trial) if attempt.trial else []
            return [clue]
        errors = [outcome.error for outcomes in trial.outcomes for outcome in outcomes if outcome.error]
        self._note_standard_versions(attempt, errors)
        return self._older_numpy(attempt, trial, errors) or [*map(self._traced_back, self._diagnose(attempt, trial))]

    def _traced_back(self, clue: Clue) -> Clue:
        """An undefined name may have stayed behind in another notebook, and a module on the student's disk."""
        library = clue.message.facts.get("library")
        if clue.id == "slip.library" and library not in COMPUTING | DISPLAY_ONLY:
            return replace(clue, message=Message("left-behind.module", {"library": library}))
        name = clue.message.facts.get("name")
        if clue.id != "crash.undefined" or name in self._program.names:
            return clue
        homes = [home for home, program in self._attempts.supply.notebooks.items() if name in program.names]
        if not homes or name in self._attempts.supply.homes:
            return clue
        return replace(clue, message=Message("left-behind.variable", {"name": name, "assignment": homes[-1]}))

    def _on_practice(self, attempt: Attempt) -> Trial:
        """An error's text is the student's to choose, so none from a run that held hidden cases is shown."""
        if attempt.trial and not self._bundle.hidden:
            return attempt.trial
        return self._attempts.trial(attempt.runner, self._bundle.practice[self._name], explain=True)

    def _diagnose(self, attempt: Attempt, trial: Trial) -> list[Clue]:
        code, tolerance = attempt.runner.code, self._bundle.rules.tolerance
        others = frozenset({*self._bundle.before(self._name), *code.replaced})
        try:
            self._result.picture = picture_of(trial, tolerance)
            self._result.behaviour = behaviour.digest(behaviour.fingerprints(trial))
            if code.slice.is_whole:  # its statements are not known, so no cause can be proved
                return [_symptom_of(trial)]
            return diagnose(Evidence(trial, self._program, attempt.runner, tolerance, others))
        except KitError:
            raise
        except Exception:  # the score is settled, and a fault in explaining it must not take it away
            log_fault(f"Diagnosing {self._name} failed")
            clue = symptom("symptom.unexplained")
            clue.details = failing_groups(trial)
            return [clue]

    def _older_numpy(self, attempt: Attempt, trial: Trial, errors: list[Error]) -> list[Clue]:
        versions, code = self._bundle.versions, attempt.runner.code.slice
        uses = dropped_from_numpy(code, errors, versions) if versions else []
        if not uses or not versions:
            return []
        self.notes.append(Message("note.older-numpy", {"name": self._name, "uses": uses, "version": versions.numpy}))
        for index in trial.failing:
            if not dropped_from_numpy(code, [item.error for item in trial.outcomes[index] if item.error], versions):
                return []  # it is wrong on any NumPy, and that fault may be what leads to the refused step
        place = next((error.place for error in errors if error.place), None)
        return [cause("version.older-numpy", place, is_secret=False, uses=uses, version=versions.numpy)]

    def _note_standard_versions(self, attempt: Attempt, errors: list[Error]) -> None:
        """The answer may rest on the student's own earlier work, which grading does not have."""
        if not self._bundle.hidden or not self._bundle.prerequisites:
            return
        supply, code = self._attempts.supply, attempt.runner.code
        absent = [name for name in self._bundle.prerequisites if name not in supply.notebooks]
        called = [name for name in self._result.stand_ins if supply.homes.get(name) in absent]
        if called:
            homes = list(dict.fromkeys(supply.homes[name] for name in called))
            is_refused = any(
                error.type == "TypeError" and f"{name}()" in error.message for error in errors for name in called
            )
            key = "note.standard-refused" if is_refused else "note.standard-used"
            self.notes.append(Message(key, {"name": code.name, "names": called, "assignments": homes}))
        if absent and any(error.type == "NameError" for error in errors):
            self.notes.append(Message("note.no-helpers", {"name": code.name, "assignments": absent}))

    def _syntax_error_behind(self, code: Code) -> Clue | None:
        """A syntax error that took away a helper, or cut the function short."""
        if code.slice.is_whole:
            return None
        if broken := self._program.syntax_error_in(code.slice.names.difference(code.replaced)):
            return explain_syntax(*broken)
        cell = self._program.cell_of(code.name)
        errors = self._program.cells[cell].broken if cell is not None else ()
        return next((explain_syntax(cell or 0, error) for error in errors if "return" in error.text), None)

    def _missing(self) -> list[Clue]:
        name = self._name
        similar = self._program.similar_function(name, self._bundle.exercises + self._bundle.earlier)
        if similar and name not in self._program.stubs:
            cell, statement = similar
            return [
                cause("slip.renamed", (cell, statement.line), is_secret=False, found=min(statement.binds), name=name)
            ]
        self._result.status = Status.NOT_ATTEMPTED
        return []


def _symptom_of(trial: Trial) -> Clue:
    outcomes = [outcome for index in trial.failing for outcome in trial.outcomes[index]]
    if trial.library:
        return cause("slip.library", None, is_secret=False, library=trial.library.library)
    if error := next((outcome.error for outcome in outcomes if outcome.error), None):
        return symptom("crash.other", error.place, error=f"{error.type}: {error.message}")
    if trial.failing:
        return describe_symptom(trial)
    if trial.changed:
        return cause("slip.in-place", trial.changed[0].changed_at, names=trial.changed[0].changed)
    return cause("slip.not-boolean", None)
