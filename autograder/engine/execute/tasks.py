"""Call a function on the cases of an exercise."""

from dataclasses import dataclass
from typing import Any

from autograder.engine.execute.outcome import Error, Outcome
from autograder.engine.execute.protocol import Code, Host
from autograder.engine.execute.session import Session
from autograder.engine.model.exercise import CompiledCase, CompiledExercise

Outcomes = list[list[Outcome]]
"""By case, then by call."""


class Undefined(Exception):
    """The notebook leaves no function of the exercise's name."""

    def __init__(self, error: Error | None) -> None:
        super().__init__()
        self.error = error


@dataclass(frozen=True)
class Inputs:
    """A case without its expected value."""

    calls: list[dict[str, Any]]
    measure_memory: bool = False
    sample: tuple[int, int] | None = None
    """How many more calls to make, and how many numbers to keep of each."""

    @classmethod
    def of(cls, case: CompiledCase) -> "Inputs":
        sample = (case.rule["calls"], case.rule["width"]) if case.is_sampled else None
        return cls(case.calls, "max_bytes" in case.rule, sample)


@dataclass(frozen=True)
class RunCases:
    code: Code
    cases: list[Inputs]
    parameters: list[str]
    explain: bool = False
    """Also find an error's operands, and the line that changes an argument."""

    @classmethod
    def of(cls, code: Code, exercise: CompiledExercise, *, explain: bool = False) -> "RunCases":
        return cls(code, [*map(Inputs.of, exercise.cases)], exercise.parameters, explain)

    def perform(self, host: Host) -> dict[str, Any]:
        session = Session(self.code, host, self.parameters, explains=self.explain)
        if not callable(session.function):
            return {"undefined": True, "error": session.load_error}
        cases = []
        wants_the_line = self.explain
        for case in self.cases:
            outcomes = [session.observe(call, case.measure_memory) for call in case.calls]
            if case.sample and "error" not in outcomes[0]:
                outcomes[0] |= session.sample(case.calls[0], *case.sample)
            cases.append(outcomes)
            if "changed" in outcomes[0] and wants_the_line:
                outcomes[0]["changed_at"], wants_the_line = session.find_change(case.calls[0]), False
        return {"cases": cases}

    def read(self, reply: dict[str, Any]) -> Outcomes:
        if reply.get("undefined"):
            raise Undefined(Error.from_json(reply["error"]) if reply["error"] else None)
        return [
            [Outcome.from_json(outcome) for outcome, _ in zip(outcomes, case.calls, strict=True)]
            for outcomes, case in zip(reply["cases"], self.cases, strict=True)
        ]
