"""The task that investigates a wrong answer in the confined child, and the report that comes back."""

from dataclasses import dataclass, field, replace
from typing import Any

from autograder.engine.diagnose import known
from autograder.engine.diagnose.behaviour import right_keys, value_keys
from autograder.engine.diagnose.known import Known
from autograder.engine.diagnose.repair import probes
from autograder.engine.diagnose.repair.candidates import CandidateRunner, Scope
from autograder.engine.diagnose.repair.kinds import Kind, Trait
from autograder.engine.diagnose.repair.peel import OUT_OF_RANGE, Applied, Peeling
from autograder.engine.diagnose.repair.standing import Standing, Whereabouts
from autograder.engine.execute.outcome import Error, Outcome, Place, as_place, as_text
from autograder.engine.execute.protocol import Code, Host
from autograder.engine.execute.session import Session
from autograder.engine.judge import Trial
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import encode
from autograder.engine.words import Message

_MAX_ITEMS = 40


@dataclass
class Step:
    """An edit that is proved to help."""

    kind: Kind
    places: list[Place]
    facts: dict[str, str]
    error: Error | None
    """The crash that it ends."""
    mistake: Known | None
    is_proved: bool
    """Otherwise it helps only together with the steps after it."""
    is_for_some_cases: bool
    """It was never tried on the cases that pass some optional argument."""

    @property
    def message(self) -> Message:
        return Message(f"edit.{self.kind.id}", self.facts)


@dataclass
class Report:
    steps: list[Step] = field(default_factory=list)
    known: list[Known] = field(default_factory=list)
    """Known mistakes that no edit mends."""
    lines: dict[str, Whereabouts] = field(default_factory=dict)
    """Of known mistakes, as far as the values on the way show them."""
    is_complete: bool = False
    """The steps and the known mistakes account for all that the probes did not set aside."""
    ranks: list[int] = field(default_factory=list)
    """The only numbers of batch axes that the answer can take."""
    steps_for_one_rank: list[tuple[Place, str]] = field(default_factory=list)
    batch_suspects: list[Place] = field(default_factory=list)
    """Where no such step is seen, the lines that are in doubt with a batch."""
    without_effect: list[tuple[str, ...]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The arguments whose cases were set aside."""
    out_of_range: tuple[bool, Place | None] | None = None
    changed: list[str] = field(default_factory=list)
    changed_at: Place | None = None
    is_not_boolean: bool = False
    rest: Trial | None = None
    """What still fails, after the steps."""
    suspects: list[Place] = field(default_factory=list)
    """The lines that are in doubt there."""
    cleared: list[Place] = field(default_factory=list)
    """Those that ran and are not."""
    last_right: tuple[Place, str] | None = None
    stops_early: bool = False
    """What it returns there is one of the reference's values on the way."""
    shapes: list[tuple[Place, str]] = field(default_factory=list)
    shapes_case: int = 0


@dataclass(frozen=True)
class Investigate:
    code: Code
    exercise: CompiledExercise
    tolerance: Tolerance
    earlier: frozenset[str]
    called: list[str]
    budget: float
    known: list[Known]
    """What the answer's own results have shown already."""

    def perform(self, host: Host) -> dict[str, Any]:
        session = Session(self.code, host, self.exercise.parameters, explains=True)
        runner = CandidateRunner(session, self.exercise, self.tolerance, self.earlier, self.budget)
        peeling, standing = Peeling(runner, self.called), Standing.of(runner)
        reply: dict[str, Any] = {"complete": True}
        if standing.failing:
            reply["shapes"] = runner.run(standing.case, traced=True).trace.shapes()
            reply["shapes_case"] = self._index(standing.case)
        if self.known:
            peeling.mend(standing, self.known)
        else:
            reply |= _probed(peeling, peeling.peel())
        reply["known"] = [vars(mistake) for mistake in peeling.left]
        if (standing := Standing.of(runner)).failing:
            reply |= self._rest(peeling, standing, reply["complete"])
        reply["not_boolean"] = any(run.verdict.fault == "not-boolean" for run in standing.runs)
        reply["lines"] = list(peeling.lines.items())
        is_for_some_cases = reply.get("is_for_some_cases", False)
        return reply | {"steps": [_step(session, step, is_for_some_cases) for step in peeling.steps]}

    def _index(self, case: Any) -> int:
        return next(index for index, other in enumerate(self.exercise.cases) if other is case)

    def _rest(self, peeling: Peeling, standing: Standing, is_complete: bool) -> dict[str, Any]:
        runner, right = peeling.runner, right_keys(standing.case)
        run = runner.run(standing.case, traced=True)
        reply: dict[str, Any] = {"suspects": run.trace.suspects(right), "last_right": run.trace.last_right(right)}
        reply["cleared"] = sorted({event.line.place for event in run.trace.events}.difference(reply["suspects"]))
        wrong = [value_keys(part.got) for part in run.verdict.parts if part.fault]
        reply["stops_early"] = run.verdict.fault == "values" and all(
            keys and keys[0] in run.case.values for keys in wrong
        )
        if not is_complete:
            mistakes = peeling.left or known.in_part(self.exercise, standing.fingerprints, self.called)
            peeling.locate(mistakes)
            reply["known"] = [vars(item) for item in mistakes or filter(None, [peeling.divisor(standing)])]
            limit = runner.session.host.limits.output_mb * 2**20
            reply["rest"] = [
                (
                    self._index(r.case),
                    {"error": runner.session.explain(r.error)} if r.error else {"value": encode(r.value, limit)},
                )
                for r in standing.runs
                if r.case.rule["kind"] == "equal"
            ]
        return reply

    def read(self, reply: dict[str, Any]) -> Report:
        report = Report(is_complete=bool(reply["complete"]), stops_early=bool(reply.get("stops_early")))
        report.steps = [self._read_step(step) for step in reply["steps"][:_MAX_ITEMS]]
        report.known = [self._read_known(item) for item in reply["known"][:2]]
        report.lines = {
            str(id): Whereabouts(_places(found[0]), _places(found[1])) for id, found in reply["lines"][:_MAX_ITEMS]
        }
        report.is_not_boolean = bool(reply["not_boolean"])
        report.ranks = [int(rank) for rank in reply.get("ranks", [])[:3]]
        report.steps_for_one_rank = _noted(reply.get("steps_for_one_rank", []))
        report.batch_suspects = _places(reply.get("batch_suspects", []))
        paths = [tuple(effect.path) for effect in self.exercise.effects]
        report.without_effect = [path for path in dict.fromkeys(paths) if [*path] in reply.get("without_effect", [])]
        report.left_out = [name for name in self.exercise.parameters if name in reply.get("left_out", [])]
        if found := reply.get("out_of_range"):
            report.out_of_range = bool(found[0]), as_place(found[1])
        report.changed = [name for name in self.exercise.parameters if name in reply.get("changed", [])]
        report.changed_at = as_place(reply.get("changed_at"))
        report.suspects = _places(reply.get("suspects", []))
        report.cleared = _places(reply.get("cleared", []))
        report.last_right = _noted([reply["last_right"]])[0] if reply.get("last_right") else None
        report.shapes = _noted(reply.get("shapes", []))
        report.shapes_case = range(len(self.exercise.cases))[int(reply.get("shapes_case", 0))]
        if rest := reply.get("rest", [])[: len(self.exercise.cases)]:
            exercise = replace(self.exercise, cases=[self.exercise.cases[index] for index, _ in rest])
            report.rest = Trial.of(exercise, [[Outcome.from_json(outcome)] for _, outcome in rest], self.tolerance)
        return report

    def _read_known(self, item: dict[str, Any]) -> Known:
        id = (
            item["id"]
            if self.exercise.divisor and item["id"] == f"{self.exercise.name}.divisor"
            else self.exercise.mistakes[item["id"]].id
        )
        return Known(
            id, {key: float(item["facts"][key]) for key in ("value", "yours", "right") if key in item["facts"]}
        )

    def _read_step(self, step: dict[str, Any]) -> Step:
        facts = {key: as_text(step["facts"][key]) for key in ("old", "new", "name", "fixed")}
        error = Error.from_json(step["error"]) if step["error"] else None
        mistake = self._read_known(step["mistake"]) if step["mistake"] else None
        return Step(
            Kind[step["kind"]],
            _places([step["places"][0], *step["places"][1:]]),
            facts,
            error,
            mistake,
            bool(step["is_proved"]),
            bool(step["is_for_some_cases"]),
        )


def _probed(peeling: Peeling, is_complete: bool) -> dict[str, Any]:
    """What the probes prove, unless something more exact accounts for it."""
    runner, reply = peeling.runner, dict[str, Any]()
    steps = probes.steps_for_one_rank(runner, runner.cases[0]) if runner.scope.rank is not None else []
    if peeling.steps or runner.scope.rank is not None:
        reply["changed"], reply["changed_at"] = probes.changed_arguments(runner)
    if is_complete:
        peeling.drop_needless_steps()
        for fault in list(runner.scope.left_out):
            peeling.take_up_again(fault, [])
        if runner.scope.rank is not None:
            peeling.take_up_again(None, [place for place, _ in steps])
    reply["is_for_some_cases"] = any(name != OUT_OF_RANGE for name in runner.scope.left_out)
    # An edit that drops a value can itself be why an argument has no effect.
    has_dropped = any(s.lead.edit.kind.traits & (Trait.GUESSING | Trait.REMOVING) for s in peeling.steps)
    ignored = list(probes.without_effect(runner, set(runner.scope.left_out) if is_complete or has_dropped else None))
    reply["without_effect"] = ignored
    # With other faults left, the number of axes may matter only because of them.
    has_one_rank = runner.scope.rank is not None and bool(steps or (is_complete and not peeling.steps))
    if has_one_rank:
        reply |= {"ranks": peeling.ranks, "steps_for_one_rank": steps}
        reply["batch_suspects"] = [] if steps else _in_doubt_with_a_batch(runner)
    if peeling.out_of_range and OUT_OF_RANGE in runner.scope.left_out:
        reply["out_of_range"] = peeling.out_of_range.is_overflow, peeling.out_of_range.place
    left_out = {name: cases for name, cases in runner.scope.left_out.items() if [name] in [*ignored, [OUT_OF_RANGE]]}
    proved = Scope(runner.scope.rank if has_one_rank else None, left_out)
    reply |= {"left_out": list(left_out), "complete": is_complete and proved == runner.scope}
    if is_complete and not peeling.left:
        runner.scope = proved
    return reply


def _in_doubt_with_a_batch(runner: CandidateRunner) -> list[Place]:
    with runner.within(replace(runner.scope, rank=None)):
        failing = Standing.of(runner).failing[:1]
        return [p for run in failing for p in runner.run(run.case, traced=True).trace.suspects(right_keys(run.case))]


def _step(session: Session, step: Applied, is_for_some_cases: bool) -> dict[str, Any]:
    return {
        "kind": step.lead.edit.kind.name,
        "places": step.places,
        "facts": step.facts,
        "is_proved": step.lead.is_proved,
        "is_for_some_cases": is_for_some_cases,
        "error": step.error and session.explain(step.error),
        "mistake": step.mistake and vars(step.mistake),
    }


def _places(items: list[Any]) -> list[Place]:
    return [(int(cell), int(line)) for cell, line in items[:_MAX_ITEMS]]


def _noted(items: list[Any]) -> list[tuple[Place, str]]:
    return [((int(cell), int(line)), as_text(text)) for (cell, line), text in items[:_MAX_ITEMS]]
