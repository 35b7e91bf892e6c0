"""Weigh the layers of evidence: known behaviour, repair search, explained crashes, and last the symptom."""

from typing import Any

from autograder.engine.diagnose import behaviour, slips
from autograder.engine.diagnose.crashes import explain_error
from autograder.engine.diagnose.edits import CERTAIN, COMPENSATING, REMOVING
from autograder.engine.diagnose.edits.tree import keys_in
from autograder.engine.diagnose.evidence import Clue, Evidence, cause
from autograder.engine.diagnose.repair import Repair, Step, find_repair
from autograder.engine.diagnose.symptoms import describe_symptom, recover_divisor, wrong_parts
from autograder.engine.execute.libraries import COMPUTING
from autograder.engine.execute.outcome import Place
from autograder.engine.execute.runner import Runner
from autograder.engine.model.exercise import KnownMistake
from autograder.engine.model.rules import Tolerance
from autograder.engine.words import Message

# These say how a known behaviour came about in this student's code, which the catalogue's words cannot.
_TELLING = {"discarded", "dropped-argument", "variable", "global", "key", "parentheses", "hard-coded", "size", "caret"}
_TELLING |= {"indented-too-far", "not-indented", "default", "extra-argument", "statement-order", "unpack-order"}
_TELLING |= {"reused-name", "shared-rows", "late-binding", "alias", "needs-keyword", "index"}
# An exception of these kinds explains itself better than the edit that happens to remove it.
_PLAIN_CRASHES = {"float-size", "shape-not-tuple", "integer-power", "scalar-function", "torch-method", "not-in-numpy"}


def diagnose(evidence: Evidence, runner: Runner, tolerance: Tolerance) -> list[Clue]:
    trial = evidence.trial
    if outcome := trial.library:
        place = (outcome.error.place if outcome.error else None) or _line_that_uses(evidence, outcome.library)
        return [cause("slip.library", place, is_secret=False, library=outcome.library)]
    clues = []
    if trial.failing:
        clues = (
            slips.changed_signature(evidence)
            or slips.shadowed_builtin(evidence)
            or _wrong_values(evidence, runner, tolerance)
        )
    if len(clues) == 1:
        clues[0].details = [*clues[0].details, *wrong_parts(trial)]
    return clues + slips.changed_arguments(evidence) + slips.not_boolean(evidence)


def _line_that_uses(evidence: Evidence, library: str) -> Place | None:
    imports = [item for _, item in evidence.code.statements if item.kind == "import" and library in item.source]
    names = [*(name for item in imports for name in item.binds), library]
    return evidence.locate([rf"\b{name}\b" for name in names if name.isidentifier()])


def _star_imported(evidence: Evidence) -> str | None:
    sources = [item.source.split() for _, item in evidence.code.statements if item.kind == "import"]
    libraries = [words[1].partition(".")[0] for words in sources if words[-1] == "*"]
    return next((name for name in libraries if name in COMPUTING), None)


def _wrong_values(evidence: Evidence, runner: Runner, tolerance: Tolerance) -> list[Clue]:
    trial, pack = evidence.trial, evidence.trial.pack
    called = sorted(evidence.code.names.union(*(code.names for _, code in runner.code.stand_ins)) & evidence.others)
    match = behaviour.recognise(pack, behaviour.fingerprints(trial), called)
    if all(trial.verdicts[index].fault == "memory" for index in trial.failing):
        return _known(evidence, match, Repair()) if match else slips.too_much_memory(evidence)
    if match and match.is_exact and len(match.behaviour.mistakes) == 1:
        suspect = evidence.locate(pack.mistakes[match.behaviour.mistakes[0]].near)
        return _known(evidence, match, find_repair(evidence, runner, tolerance, called, suspect, only_the_line=True))
    crash = _crash(evidence)
    if crash and crash.id == "crash.undefined" and (library := _star_imported(evidence)):
        return [cause("slip.library", crash.place, is_secret=False, library=library)]
    repair = find_repair(evidence, runner, tolerance, called, None, only_the_line=False)
    if repair.steps and crash and crash.kind == "cause" and not repair.is_single and repair.steps[0].kind in REMOVING:
        repair = Repair()  # deleting what crashes only trades the crash for another mistake
    if match and not match.is_exact and repair.is_single and repair.steps[0].kind in _TELLING:
        match = None  # the edit is proved on every case, the likeness only on some
    if match and repair.is_complete and len(match.behaviour.mistakes) == len(repair.steps):
        return _known(evidence, match, repair)
    if repair.is_complete:
        return _repaired(evidence, repair, crash)
    if match:
        return _known(evidence, match, repair) + (_crashes(evidence, crash) if not match.is_exact else [])
    if recover_divisor(trial):
        return [_by_divisor(evidence, None), *_crashes(evidence, crash)]
    if repair.steps:
        first = _step_clue(repair.steps[0], crash)
        left = [_known_clue(evidence, pack.mistakes[name], None, {}) for name in repair.leaves]
        first.details = [*first.details, *([] if left else [Message("detail.more-is-wrong")])]
        return [first, *left]
    return _unrepaired(evidence, crash)


def _crash(evidence: Evidence) -> Clue | None:
    pack = evidence.trial.pack
    keys = list(dict.fromkeys(keys_in(pack.cases[0].inputs)))
    clues = [explain_error(error, keys) for error in evidence.errors]
    return next((clue for clue in clues if clue.kind == "cause"), clues[0] if clues else None)


def _crashes(evidence: Evidence, crash: Clue | None) -> list[Clue]:
    """What else is wrong, beside a mistake that the values prove."""
    return (slips.one_rank_only(evidence) or [crash]) if crash else []


def _repaired(evidence: Evidence, repair: Repair, crash: Clue | None) -> list[Clue]:
    first, *rest = repair.steps
    if not rest:
        return [_by_divisor(evidence, first) if recover_divisor(evidence.trial) else _step_clue(first, crash)]
    if first.kind in REMOVING and first.place == rest[0].place:  # the second edit puts the right thing in its place
        return (
            [crash]
            if crash and crash.kind == "cause"
            else [Step("wrong-step", first.place, first.facts | {"fixed": ""}).clue()]
        )
    if len(repair.leaves) == 1:
        return [
            _step_clue(first, crash),
            _known_clue(evidence, evidence.trial.pack.mistakes[repair.leaves[0]], rest[0], {}),
        ]
    if first.kind not in CERTAIN and {first.kind, rest[0].kind} & (COMPENSATING | REMOVING):
        # Two such edits can pass by a detour that says little of what the student got wrong.
        named = [clue for clue in _unrepaired(evidence, crash) if clue.kind == "cause"]
        return named or [first.clue(), rest[0].clue()]
    return [_step_clue(first, crash), rest[0].clue()]


def _step_clue(step: Step, crash: Clue | None) -> Clue:
    is_vague = step.kind in COMPENSATING | REMOVING and crash and crash.kind == "cause" and crash.place == step.place
    if crash and step.kind not in CERTAIN and (crash.id.removeprefix("crash.") in _PLAIN_CRASHES or is_vague):
        crash.place, crash.fix = step.place, step.fix
        return crash
    return step.clue()


def _unrepaired(evidence: Evidence, crash: Clue | None) -> list[Clue]:
    crashes = [crash] if crash else []
    named = (
        slips.leftover_global(evidence) or slips.one_rank_only(evidence) or [c for c in crashes if c.kind == "cause"]
    )
    named = named or slips.remembers(evidence) or slips.wrong_structure(evidence)
    if not named and (ignored := slips.ignored_argument(evidence)):
        return crashes + ignored
    return named or crashes or [describe_symptom(evidence.trial)]


def _known(evidence: Evidence, match: behaviour.Match, repair: Repair) -> list[Clue]:
    names, steps = match.behaviour.mistakes, repair.steps if repair.is_complete else []
    step_of: dict[str, Step] = {}
    if len(names) == 1 and steps:
        step_of[names[0]] = steps[0]
    elif len(steps) == 2 and len(repair.leaves) == 1 and repair.leaves[0] in names:
        step_of = {name: steps[name in repair.leaves] for name in names}
    facts = {} if match.behaviour.value is None else {"value": match.behaviour.value}
    clues = [_known_clue(evidence, evidence.trial.pack.mistakes[name], step_of.get(name), facts) for name in names]
    if len(names) == 1 and (numbers := recover_divisor(evidence.trial)) and abs(numbers["yours"] - 1) > 1e-6:
        clues[0].details = [*clues[0].details, Message("detail.divisor", numbers)]
    return clues


def _known_clue(evidence: Evidence, mistake: KnownMistake, step: Step | None, facts: dict[str, Any]) -> Clue:
    usual = evidence.locate(mistake.near)
    # An edit that adds a step can make up for the fault on any later line.
    place = step.place if step and not (usual and step.kind in COMPENSATING) else usual
    message = Message(f"mistake.{mistake.id}", facts)
    is_telling = step and (step.kind in _TELLING or (step.kind == "constant" and len(step.facts["new"]) > 2))
    details = [step.clue().message.headline()] if step and is_telling else []
    fix = step.fix if step and step.place == place else None
    return Clue("cause", mistake.id, place, message, details, fix or message.fix())


def _by_divisor(evidence: Evidence, step: Step | None) -> Clue:
    divisor, numbers = evidence.trial.pack.divisor, recover_divisor(evidence.trial)
    assert divisor and numbers
    mistake = KnownMistake(f"{evidence.name}.divisor", divisor["near"], evidence.name)
    return _known_clue(evidence, mistake, step, numbers)
