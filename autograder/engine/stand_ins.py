"""Where the functions come from that an answer calls and its notebook does not get right, or does not have."""

import builtins
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from autograder.engine.execute.protocol import Code, StandIns
from autograder.engine.model.bundle import Bundle
from autograder.engine.notebook.program import Program

_ONLY_FOR_PICTURES = {"kit", "plt"}


def reference_programs(bundle: Bundle) -> dict[str, Program]:
    return {name: _program(tuple(statements)) for name, statements in bundle.references.items()}


@lru_cache(maxsize=64)
def _program(statements: tuple[str, ...]) -> Program:
    return Program(statements)


def stand_ins_for(
    needed: Collection[str], order: Sequence[str], sources: Mapping[str, Program], helpers: Collection[str] = ()
) -> StandIns:
    """The `needed` functions among `sources`, and the earlier ones that those call: nothing more is handed over."""
    wanted = set(needed)
    stand_ins: StandIns = []
    for position, name in reversed(list(enumerate(order))):
        if name in wanted and name in sources:
            source = sources[name]
            earlier = [other for other in order[:position] if other in sources]
            replaced = [other for other in earlier if other not in helpers or other not in source.names]
            code = source.slice([name], replaced)
            stand_ins.insert(0, (name, code))
            wanted |= code.names.intersection(replaced)
    return stand_ins


@dataclass
class Supply:
    """The course's standard versions, and the student's own from their other notebooks."""

    bundle: Bundle
    notebooks: Mapping[str, Program]
    """By assignment."""

    @cached_property
    def standard(self) -> dict[str, Program]:
        return reference_programs(self.bundle)

    @cached_property
    def homes(self) -> dict[str, str]:
        """The assignment of each exercise and helper that comes from another notebook, each after those it may call."""
        exercises = {*self.bundle.exercises, *self.bundle.supplied}
        homes: dict[str, str] = {}
        for assignment, names in self.bundle.suppliers.items():
            helpers = _helpers(self.notebooks[assignment], exercises) if assignment in self.notebooks else []
            for name in [*names, *helpers]:
                homes.pop(name, None)
                homes[name] = assignment
        return homes

    @cached_property
    def helpers(self) -> set[str]:
        return self.homes.keys() - self.bundle.supplied

    @cached_property
    def own(self) -> dict[str, Program]:
        programs = {name: self.notebooks.get(assignment) for name, assignment in self.homes.items()}
        return {name: program for name, program in programs.items() if program and program.definition(name)}

    def code(self, name: str, program: Program, kept: Collection[str], *, whole: bool = False) -> Code:
        """The student's own version serves for the `kept` names, and wherever there is no standard one."""
        order = [*self.homes, *self.bundle.exercises]
        order = order[: order.index(name) + self.is_loaded(name, program)]
        sources: dict[str, Program] = {}
        replaced = []
        for other in order:
            wants_own = other in kept or other not in self.standard
            if wants_own and self._has(program, other):
                # What is pasted into this notebook also serves the functions from the others.
                is_pasted = other in self.bundle.supplied and program.definition(other)
                source = program if is_pasted else self.standard.get(other)
            elif source := (wants_own and self.own.get(other)) or self.standard.get(other):
                replaced.append(other)
            if source:
                sources[other] = source
        own = program.whole() if whole else program.slice([name], replaced)
        stand_ins = stand_ins_for(own.names.intersection(replaced), order, sources, self.helpers)
        return Code(
            name,
            own,
            stand_ins,
            replaced,
            self.bundle.earlier + self.bundle.exercises,
            self.bundle.files if whole else {},
        )

    def is_loaded(self, name: str, program: Program) -> bool:
        """Whether the exercise to try is itself from another notebook, as it is when a check traces a fault back."""
        return name in self.own and not self._has(program, name)

    def _has(self, program: Program, name: str) -> bool:
        if name in self.bundle.earlier:  # a variable of that name is no pasted answer
            definition = program.definition(name)
            return bool(definition and (definition[1].kind == "def" or name not in definition[1].reads))
        return name in self.bundle.exercises or name in program.names


def _helpers(program: Program, exercises: Collection[str]) -> list[str]:
    names = [name for name in program.functions if name not in exercises and name not in vars(builtins)]
    return [name for name in names if program.slice([name], exercises).names.isdisjoint(_ONLY_FOR_PICTURES)]
