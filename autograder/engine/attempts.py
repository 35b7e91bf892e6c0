"""Every honest way to run an answer. The quick one comes first; the others are tried before a mark is taken."""

import ast
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from autograder.engine import credit
from autograder.engine.execute.libraries import imports_a_library
from autograder.engine.execute.protocol import Code, Executor, Stopped
from autograder.engine.execute.runner import Runner
from autograder.engine.execute.tasks import RunCases, Undefined
from autograder.engine.judge import Trial
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.enums import Fault
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.notebook.closed import is_closed
from autograder.engine.notebook.program import Program
from autograder.engine.stand_ins import Supply

OtherNotebooks = Callable[[], Mapping[str, Program]]
"""Gives the student's notebooks of other assignments, by assignment. Reading them is put off until it matters."""

_MAX_STOPS = 2


@dataclass
class Attempt:
    program: Program
    runner: Runner
    ending: Trial | Stopped | Undefined
    score: float = 0.0
    """Out of 100."""
    own: frozenset[str] = frozenset()
    """The student's versions that it uses although they are not known to be right."""

    @property
    def trial(self) -> Trial | None:
        return self.ending if isinstance(self.ending, Trial) else None

    @property
    def passed(self) -> bool:
        return bool(self.trial and self.trial.passed)

    @property
    def health(self) -> int:
        """How many of its cases ran to the end on NumPy alone. Negative when nothing ran."""
        if not self.trial:
            return -1
        pairs = zip(self.trial.verdicts, self.trial.outcomes, strict=True)
        return sum(verdict.fault != Fault.ERROR and not outcomes[0].library for verdict, outcomes in pairs)


class Attempts:
    def __init__(self, bundle: Bundle, program: Program, executor: Executor, others: OtherNotebooks) -> None:
        self.bundle, self.program, self.executor, self._others = bundle, program, executor, others
        self.decisive = bundle.hidden or bundle.practice
        self.hanging: set[str] = set()
        """Cells that never end, which each whole run would else wait for again."""
        self._standard = Supply(bundle, {})
        self._trusted = {name for name in bundle.supplied if name not in bundle.earlier and name in program.names}
        """Where the notebook's own code serves: it is right, or it only shares its name with an unrelated exercise."""
        self._ran_away: set[str] = set()

    @cached_property
    def supply(self) -> Supply:
        return Supply(self.bundle, self._others())

    def code(self, name: str) -> Code:
        """The statements that the answer needs, with stand-ins for the earlier exercises that have not passed."""
        return self._first_supply.code(name, self.program, self._trusted)

    @property
    def _first_supply(self) -> Supply:
        return self._standard if self.bundle.references else self.supply

    def of(self, name: str) -> list[Attempt]:
        """Up to the first that passes. Empty where the notebook cannot hold an answer."""
        attempts: list[Attempt] = []
        tried = []
        for program, code, own in self._ways(name):
            key = [part.source for part in (code.slice, *dict(code.stand_ins).values())], list(code.files)
            stops = sum(isinstance(attempt.ending, Stopped) for attempt in attempts)
            if key in tried or (code.slice.is_whole and stops >= _MAX_STOPS):
                continue
            tried.append(key)
            attempts.append(self._attempt(program, code, own))
            # The import may have failed in the student's kernel, where the code then took another way.
            if attempts[-1].trial and not attempts[-1].passed and any(map(imports_a_library, key[0])):
                attempts.append(self._attempt(program, replace(code, has_libraries=False), own))
            if attempts[-1].passed:
                break
        if (
            attempts
            and attempts[0].passed
            and attempts[0].program is self.program
            and not attempts[0].runner.code.slice.is_whole
        ):
            self._trusted.add(name)
        elif attempts and isinstance(attempts[0].ending, Stopped):
            self._ran_away.add(name)
        return attempts

    def _ways(self, name: str) -> Iterator[tuple[Program, Code, frozenset[str]]]:
        program, nothing = self.program, frozenset[str]()
        is_loaded = self._first_supply.is_loaded(name, program)
        if program.has_answer(name) or is_loaded:
            yield program, self.code(name), nothing
        if is_loaded or not program.may_define(name):
            return
        versions = [program, *program.earlier_states(name)]
        for version in [*versions, *program.with_answer_cell_last(name)]:
            if version.has_answer(name):
                yield version, self.supply.code(name, version, self._trusted), nothing
        everything = self._own_versions(
            self.supply.code(name, program, self._trusted, whole=not program.has_answer(name))
        )
        if program.has_answer(name):
            for own in self._companies(name, everything):
                code = self.supply.code(name, program, self._trusted | own)
                yield program, code, own
                if code.extended:
                    yield program, self.supply.code(name, program, self._trusted | own, extends_own=True), own
            # An earlier answer that barely passed may be what tips this one over.
            yield program, self.supply.code(name, program, nothing), nothing
        for own, version in itertools.product(dict.fromkeys([nothing, everything]), versions):
            code = self.supply.code(name, version, self._trusted | own)
            if not (version.has_answer(name) and is_closed(version, code.slice, code.replaced)):
                code = self.supply.code(name, version, self._trusted | own, whole=True)
            yield version, code, own

    def _own_versions(self, code: Code) -> frozenset[str]:
        """Of the standard versions that came with this code, those that the student has written too."""
        names = {name for name, _ in code.stand_ins if name in self.supply.standard} - self._ran_away - self._trusted
        return frozenset(name for name in names if self.program.definition(name) or name in self.supply.own)

    def _companies(self, name: str, own: frozenset[str]) -> Iterator[frozenset[str]]:
        """It may rely on a parameter that its author added, or make up for their earlier mistake."""
        if own:
            yield frozenset(other for other in own if self.has_other_parameters(other))
            yield own
            yield from (frozenset({other}) for other in sorted(own & self.code(name).slice.names))

    def has_other_parameters(self, name: str) -> bool:
        """Whether the student's version of an exercise differs from its stub in its `def` line."""
        source = self.program if self.program.definition(name) else self.supply.own.get(name)
        definition = source.definition(name) if source else None
        function = ast.parse(definition[1].source).body[0] if definition else None
        if not isinstance(function, ast.FunctionDef):
            return False
        for argument in ast.walk(function.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        return f"{name}({ast.unparse(function.args)})" != self.bundle.signatures.get(name)

    def _attempt(self, program: Program, code: Code, own: frozenset[str]) -> Attempt:
        cells = [
            placed
            for placed in code.slice.statements
            if not code.slice.is_whole or placed[1].source not in self.hanging
        ]
        runner = Runner(self.executor, replace(code, slice=replace(code.slice, statements=tuple(cells))))
        try:
            trial = self.trial(runner, self.decisive[code.name], explain=not self.bundle.hidden)
            return Attempt(program, runner, trial, credit.score(trial, 100, self.bundle.rules.tolerance), own)
        except (Stopped, Undefined) as ending:
            return Attempt(program, runner, ending, own=own)
        finally:
            if code.slice.is_whole:
                self.hanging |= {cell.source for _, cell in set(cells).difference(runner.code.slice.statements)}

    def trial(self, runner: Runner, exercise: CompiledExercise, *, explain: bool) -> Trial:
        outcomes = runner.run(lambda code: RunCases.of(code, exercise, explain=explain))
        return Trial.of(exercise, outcomes, self.bundle.rules.tolerance)
