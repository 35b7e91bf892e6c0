"""Where the functions come from that an answer calls and its notebook does not get right, or does not have."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from autograder.engine.execute.libraries import COMPUTING, DISPLAY_ONLY
from autograder.engine.execute.protocol import Code, StandIns
from autograder.engine.model.bundle import Bundle
from autograder.engine.notebook.helpers import helpers_of
from autograder.engine.notebook.program import Program, Slice
from autograder.engine.notebook.statement import calls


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
            program, helpers = self.notebooks.get(assignment), []
            if program:
                imported = {name for _, item in program.statements if item.kind == "import" for name in item.binds}
                helpers = helpers_of(program, exercises, COMPUTING | DISPLAY_ONLY)
                helpers = [name for name in helpers if name not in imported or name not in homes]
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

    def code(
        self, name: str, program: Program, kept: Collection[str], *, whole: bool = False, extends_own: bool = False
    ) -> Code:
        """The student's own version serves for the `kept` names, and wherever there is no standard one.

        Where that wraps an earlier function, it wraps the standard one, unless `extends_own`.
        """
        order = [*self.homes, *self.bundle.exercises]
        needs_itself = self.is_loaded(name, program) or (name in self.homes and program.extends(name, name))
        order = order[: order.index(name) + needs_itself]
        sources: dict[str, Program] = {}
        replaced, extended = [], []
        for other in order:
            own, standard = self.own.get(other), self.standard.get(other)
            wants_own = other in kept or not standard
            if not wants_own or not self._has(program, other):
                source = (own or standard) if wants_own else standard
                replaced += [other] if source else []
            elif other in self.homes and (own or standard) and program.extends(other, name):
                source = (own or standard) if extends_own else (standard or own)
                extended.append(other)
            else:  # what is pasted into this notebook also serves the functions from the others
                source = program if other in self.bundle.supplied and program.definition(other) else standard
            if source:
                sources[other] = source
        code = program.whole() if whole else program.slice([name], replaced)
        stand_ins = stand_ins_for(code.names.intersection(replaced + extended), order, sources, self.helpers)
        homes = {other: self.homes[other] for other, _ in stand_ins if sources[other] is self.own.get(other)}
        files = self._files(program, code, stand_ins, homes)
        next_door = {path.split("/")[1] for path in files if path.startswith("../")}
        return Code(
            name,
            code,
            stand_ins,
            replaced,
            self.bundle.earlier + self.bundle.exercises,
            files,
            {other: f"../{home}" for other, home in homes.items() if home in next_door},
            tuple(other for other in extended if other in code.names),
        )

    def _files(self, program: Program, code: Slice, stand_ins: StandIns, homes: Mapping[str, str]) -> dict[str, bytes]:
        source = "\n".join(part.source for part in (code, *dict(stand_ins).values()))
        files = program.files.named_in(source)
        files |= {path: content for path, content in self.bundle.files.items() if code.is_whole or path in files}
        for assignment, other in self.notebooks.items():
            if assignment in homes.values() or assignment in source:
                theirs = other.files.named_in(source) | other.written_files()
                files |= {f"../{assignment}/{path}": content for path, content in theirs.items()}
        return files

    def is_loaded(self, name: str, program: Program) -> bool:
        """Whether the exercise to try is itself from another notebook, as it is when a check traces a fault back."""
        return name in self.own and not self._has(program, name)

    def _has(self, program: Program, name: str) -> bool:
        if name in self.bundle.earlier:  # a variable of that name is no pasted answer
            definition = program.definition(name)
            return bool(definition and (definition[1].kind == "def" or not calls(definition[1], name)))
        return name in self.bundle.exercises or name in program.names
