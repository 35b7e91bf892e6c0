"""How an answer, with its edits so far, stands on the cases in scope."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from autograder.engine.diagnose import behaviour
from autograder.engine.diagnose.behaviour import right_keys
from autograder.engine.diagnose.known import Known
from autograder.engine.diagnose.repair.candidates import CandidateRunner, Run
from autograder.engine.execute.outcome import Place
from autograder.engine.model.exercise import CompiledCase, CompiledExercise, Fingerprint
from autograder.engine.model.values import leaves


def fingerprints(exercise: CompiledExercise, runs: list[Run]) -> list[Fingerprint]:
    """For every case of the exercise; `None` for those that were not run."""
    by_case = {id(run.case): behaviour.fingerprint(run.case, run.verdict) for run in runs}
    return [by_case.get(id(case)) for case in exercise.cases]


def plainness(runner: CandidateRunner, case: CompiledCase) -> tuple[int, ...]:
    """Least for the case that is best to search on: few faults can meet in it, and none can hide."""
    shapes = [leaf.shape for leaf in leaves(case.inputs) if isinstance(leaf, np.ndarray)][:1]
    has_equal_sizes = any(len({1, *shape}) <= len(shape) for shape in shapes)
    is_special = not runner.exercise.groups[case.group].is_random
    return (
        not case.is_probed,
        runner.calls_for(case) > 1,
        len(case.calls[0]["kwargs"]),
        is_special,
        has_equal_sizes,
        case.size,
    )


class Whereabouts(NamedTuple):
    lines: list[Place]
    """Where the answer first has a value that only this mistake makes, and the lines in doubt that lead up to it."""
    before: list[Place]
    """The lines just before those. A step that is missing belongs between the two."""
    is_by_sign: bool = False


def whereabouts(runner: CandidateRunner, mistake: Known) -> Whereabouts:
    if not mistake.sign:
        return Whereabouts([], [])
    case, sign = runner.exercise.cases[mistake.sign[0]], mistake.sign[1:]
    with runner.within(runner.scope_for(case)):
        run = runner.run(case, traced=True)
    trace, right = run.trace, right_keys(case)
    is_inherited = runner.exercise.mistakes[mistake.id].origin != runner.exercise.name and bool(sign)
    in_helpers = is_inherited or sum(not event.is_in_helper for event in trace.events) < 2

    def with_calls(lines: list[Place]) -> list[Place]:
        return list(dict.fromkeys(lines + trace.across_calls(lines, right, inwards=not in_helpers)))

    if lines := trace.leading_to(sign, right, in_helpers=in_helpers):
        return Whereabouts(with_calls(lines), trace.feeding(lines[:1]), is_by_sign=True)
    # Otherwise it lies on the way to the wrong result, or between there and the `return`.
    wrong = [key for part in run.verdict.parts if part.fault for key in behaviour.value_keys(part.got)]
    if lines := trace.leading_to(wrong, right, in_helpers=in_helpers):
        carrying = [event.line.place for event in trace.events if not {*event.keys}.isdisjoint(wrong)]
        return Whereabouts(with_calls([*lines, *carrying, trace.events[-1].line.place]), trace.feeding(lines[:1]))
    return Whereabouts([], [])


@dataclass
class Standing:
    runner: CandidateRunner
    runs: list[Run]

    @classmethod
    def of(cls, runner: CandidateRunner) -> "Standing":
        return cls(runner, runner.runs())

    @cached_property
    def failing(self) -> list[Run]:
        return sorted((run for run in self.runs if not run.passes), key=lambda run: plainness(self.runner, run.case))

    @property
    def case(self) -> CompiledCase:
        """The one to search on."""
        return self.failing[0].case

    @property
    def other_cases(self) -> list[CompiledCase]:
        """Two more that fail, on which a gain in right values must show again."""
        others = [run.case for run in self.failing[1:] if run.case.is_probed and self.runner.calls_for(run.case) == 1]
        return others[:2]

    @cached_property
    def fingerprints(self) -> list[Fingerprint]:
        return fingerprints(self.runner.exercise, self.runs)
