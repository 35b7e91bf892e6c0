"""Explain a random answer by its statistics. Right answers draw in many ways, so no single result proves anything."""

import ast

from autograder.engine.diagnose.clues import Clue, cause
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.frequencies import how_it_differs, is_constant
from autograder.engine.diagnose.symptoms import failing_groups
from autograder.engine.diagnose.syntax import callee
from autograder.engine.judge import Trial
from autograder.engine.words import Message

_SEEDING = ("default_rng", "RandomState", "Random", "seed", "Generator")
_OTHER_SOURCES = (r"np\.random\.(?!Generator)", r"\brandom\.\w+\(", r"default_rng|RandomState")


def by_statistics(evidence: Evidence) -> list[Clue]:
    """A known mistake, a crash and a blank are left to the detectors that every exercise has."""
    if clues := _own_randomness(evidence):
        return clues
    trial = evidence.trial
    if not (failing := _misdistributed(trial)) or evidence.known or evidence.errors or evidence.placeholders:
        return []
    clue = how_it_differs(trial, failing[0])
    clue.details = failing_groups(trial)
    return [clue]


def _misdistributed(trial: Trial) -> list[int]:
    """The case with the widest gap first."""
    failing = [index for index in trial.failing if trial.verdicts[index].fault == "distribution"]
    return sorted(failing, key=lambda index: min((gap.log_chance for gap in trial.verdicts[index].gaps), default=0))


def _own_randomness(evidence: Evidence) -> list[Clue]:
    """The answer's random numbers are not those of the generator that it is given."""
    drawn = [outcomes[0] for outcomes in evidence.trial.outcomes if outcomes[0].sample is not None]
    if not all(outcome.repeats for outcome in drawn):
        return [cause("slip.unrepeatable", evidence.locate(_OTHER_SOURCES))]
    if not drawn or not evidence.function or not all(map(is_constant, drawn)):
        return []
    cell, function = evidence.function
    lines = [line for statement in function.body for line in _seeding_lines(statement)]
    return [cause("slip.own-seed", (cell, line)) for line in lines[:1]]


def _seeding_lines(node: ast.AST) -> list[int]:
    """Not those that run only on a condition, as in `if rng is None`."""
    if isinstance(node, (ast.If, ast.IfExp, ast.BoolOp, ast.Try)):
        return []
    if isinstance(node, ast.Call) and callee(node) in _SEEDING and (node.args or node.keywords):
        return [node.lineno]
    return [line for child in ast.iter_child_nodes(node) for line in _seeding_lines(child)]


def measured(evidence: Evidence, clue: Clue) -> list[Message]:
    """The figures behind a known mistake."""
    if not clue.message.key.startswith("mistake.") or not (failing := _misdistributed(evidence.trial)):
        return []
    message = how_it_differs(evidence.trial, failing[0]).message
    return [Message("detail.measured", {"call": message.facts["call"], "headline": message})]
