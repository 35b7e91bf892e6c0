"""Weigh the layers of evidence: known behaviour, repair search, explained crashes, and last the symptom."""

import contextlib
from dataclasses import asdict, dataclass, field
from typing import Any

from autograder.engine.diagnose import behaviour, slips
from autograder.engine.diagnose.crashes import explain_error
from autograder.engine.diagnose.evidence import Clue, Evidence, cause
from autograder.engine.diagnose.search import keys_in
from autograder.engine.diagnose.symptoms import describe_symptom, recover_divisor, wrong_parts
from autograder.engine.messages import Message, is_known
from autograder.engine.pack import KnownMistake, Tolerance
from autograder.engine.run.outcome import Place, as_place, as_text
from autograder.engine.run.runner import Runner, reading_reply
from autograder.engine.run.sandbox import Stopped

_FULL_BUDGET = 700_000
_LINE_ONLY_BUDGET = 120_000
# These say how a known behaviour came about in this student's code, which its own words cannot.
_TELLING = frozenset(
    "discarded dropped-argument variable global key parentheses hard-coded constant indented-too-far not-indented "  # noqa: SIM905
    "overwritten caret size default extra-argument extra-statement statement-order unpack-order".split()
)


@dataclass
class _Step:
    kind: str
    place: Place | None
    facts: dict[str, str]

    @property
    def fix(self) -> Message | None:
        return Message("detail.fixed-line", self.facts) if self.facts["fixed"] else None

    def clue(self) -> Clue:
        return Clue("cause", f"edit.{self.kind}", self.place, Message(f"edit.{self.kind}", self.facts), fix=self.fix)


@dataclass
class _Repair:
    steps: list[_Step] = field(default_factory=list)
    is_complete: bool = False
    leaves: list[str] = field(default_factory=list)
    """Known mistakes that remain after the first step."""


def diagnose(evidence: Evidence, runner: Runner, tolerance: Tolerance) -> list[Clue]:
    trial = evidence.trial
    if outcome := trial.library:
        place = outcome.error.place if outcome.error else None
        return [
            cause(
                "slip.library",
                place or _line_that_uses(evidence, outcome.library),
                is_secret=False,
                library=outcome.library,
            )
        ]
    clues = _wrong_values(evidence, runner, tolerance) if trial.failing else []
    if clues:
        clues[0].details = [*clues[0].details, *wrong_parts(trial)]
    return clues + slips.changed_arguments(evidence) + slips.not_boolean(evidence)


def _line_that_uses(evidence: Evidence, library: str) -> Place | None:
    imports = [item for _, item in evidence.code.statements if item.kind == "import" and library in item.source]
    return evidence.locate(
        [
            rf"\b{name}\b"
            for name in [*(name for item in imports for name in item.binds), library]
            if name.isidentifier()
        ]
    )


def _wrong_values(evidence: Evidence, runner: Runner, tolerance: Tolerance) -> list[Clue]:
    trial, pack = evidence.trial, evidence.trial.pack
    called = _called(evidence, runner)
    match = behaviour.recognise(pack, behaviour.sketches(trial), called)
    if all(trial.verdicts[index].fault == "memory" for index in trial.failing):
        return _known(evidence, match, _Repair()) if match else slips.too_much_memory(evidence)
    is_settled = match is not None and match.is_exact and len(match.behaviour.mistakes) == 1
    repair = _search(evidence, runner, tolerance, called, deep=not is_settled)
    if match and (
        is_settled
        or len(match.behaviour.mistakes) >= len(repair.steps) > 1
        or not repair.is_complete
        or len(match.behaviour.mistakes) == len(repair.steps)
    ):
        clues = _known(evidence, match, repair)
        if match.is_exact or repair.is_complete:
            return clues
        return (
            clues
            + [
                clue
                for clue in _unrepaired(evidence, repair)
                if clue.kind == "cause" and clue.id.startswith(("crash.", "slip.one-rank", "slip.structure"))
            ][:1]
        )
    if repair.is_complete:
        first, *rest = repair.steps
        if rest and len(repair.leaves) == 1:
            return [first.clue(), _known_clue(evidence, pack.mistakes[repair.leaves[0]], rest[0], {})]
        clues = [step.clue() for step in repair.steps]
        return _by_divisor(evidence, first) if not rest and recover_divisor(trial) else clues
    if recover_divisor(trial):
        return _by_divisor(evidence, None)
    return _unrepaired(evidence, repair)


def _unrepaired(evidence: Evidence, repair: _Repair) -> list[Clue]:
    pack = evidence.trial.pack
    if repair.steps:
        clue = repair.steps[0].clue()
        left = [_known_clue(evidence, pack.mistakes[name], None, {}) for name in repair.leaves]
        clue.details = [] if left else [Message("detail.more-is-wrong")]
        return [clue, *left]
    keys = list(dict.fromkeys(keys_in(pack.cases[0].inputs)))
    crash = [explain_error(error, pack, keys) for error in evidence.errors[:1]]
    named = slips.leftover_global(evidence) or slips.one_rank_only(evidence) or [c for c in crash if c.kind == "cause"]
    named = named or slips.wrong_structure(evidence) or slips.ignored_argument(evidence)
    if named and crash and named[0].id == "slip.one-rank":
        named[0].details = [
            Message("detail.error", {"error": f"{evidence.errors[0].type}: {evidence.errors[0].message}"})
        ]
    elif named and named[0].id == "slip.ignored-argument":
        named += crash
    return named or crash or [describe_symptom(evidence.trial)]


def _known(evidence: Evidence, match: behaviour.Match, repair: _Repair) -> list[Clue]:
    names, steps = match.behaviour.mistakes, repair.steps if repair.is_complete else []
    step_of: dict[str, _Step] = {}
    if len(names) == 1 and steps:
        step_of[names[0]] = steps[0]
    elif len(steps) == 2 and len(repair.leaves) == 1 and repair.leaves[0] in names:
        step_of = {name: steps[name in repair.leaves] for name in names}
    facts = {} if match.behaviour.value is None else {"value": match.behaviour.value}
    clues = [_known_clue(evidence, evidence.trial.pack.mistakes[name], step_of.get(name), facts) for name in names]
    if len(names) == 1 and (numbers := recover_divisor(evidence.trial)):
        clues[0].details = [
            *clues[0].details,
            Message("detail.divisor", dict(zip(("yours", "right"), numbers, strict=True))),
        ]
    return clues


def _known_clue(evidence: Evidence, mistake: KnownMistake, step: _Step | None, facts: dict[str, Any]) -> Clue:
    place = step.place if step else evidence.locate(mistake.near)
    message = Message(mistake.id, facts, mistake.words)
    details = [Message(f"edit.{step.kind}", step.facts).headline()] if step and step.kind in _TELLING else []
    return Clue("cause", mistake.id, place, message, details, (step.fix if step else None) or message.fix())


def _by_divisor(evidence: Evidence, step: _Step | None) -> list[Clue]:
    divisor, numbers = evidence.trial.pack.divisor, recover_divisor(evidence.trial)
    assert divisor and numbers
    mistake = KnownMistake(f"{evidence.name}.divisor", divisor["words"], divisor["near"], evidence.name)
    return [_known_clue(evidence, mistake, step, dict(zip(("yours", "right"), numbers, strict=True)))]


def _called(evidence: Evidence, runner: Runner) -> list[str]:
    names = evidence.code.names.union(*(code.names for _, code in runner.given))
    return sorted(names & evidence.others)


def _search(evidence: Evidence, runner: Runner, tolerance: Tolerance, called: list[str], *, deep: bool) -> _Repair:
    pack = evidence.trial.pack
    with contextlib.suppress(Stopped):
        reply = runner.ask(
            "repair",
            pack=pack.to_plain(with_behaviours=deep),
            tolerance=asdict(tolerance),
            budget=_FULL_BUDGET if deep else _LINE_ONLY_BUDGET,
            deep=deep,
            called=called,
            passed=sorted(evidence.others),
        )
        with reading_reply():
            steps = [
                _Step(
                    step["kind"],
                    as_place(step["place"]),
                    {key: as_text(step[key]) for key in ("old", "new", "name", "fixed")},
                )
                for step in reply["steps"][:2]
                if is_known(f"edit.{step['kind']}")
            ]
            leaves = [name for name in reply["leaves"][:2] if name in pack.mistakes]
            return _Repair(steps, bool(steps and reply["complete"]), leaves)
    return _Repair()
