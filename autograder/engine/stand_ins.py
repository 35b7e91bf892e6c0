"""Which earlier functions an answer is run with, so that a mistake costs once."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from autograder.engine.execute.protocol import StandIns
from autograder.engine.model.bundle import Bundle
from autograder.engine.notebook.program import Program


def reference_programs(bundle: Bundle) -> dict[str, Program]:
    return {name: _program(tuple(statements)) for name, statements in bundle.references.items()}


@lru_cache(maxsize=64)
def _program(statements: tuple[str, ...]) -> Program:
    return Program(statements)


def stand_ins_for(needed: Collection[str], order: Sequence[str], sources: Mapping[str, Program]) -> StandIns:
    """The `needed` functions among `sources`, and the earlier ones that those call: nothing more is handed over."""
    wanted = set(needed)
    stand_ins: StandIns = []
    for position, name in reversed(list(enumerate(order))):
        if name in wanted and name in sources:
            code = sources[name].slice([name], replaced=[other for other in order[:position] if other in sources])
            stand_ins.insert(0, (name, code))
            wanted |= code.names
    return stand_ins
