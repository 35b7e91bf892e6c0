"""Recognise a random exercise's known mistakes by how their results are distributed."""

from autograder.engine.diagnose.behaviour import are_equal, fingerprint
from autograder.engine.distribution import gaps
from autograder.engine.judge import Trial
from autograder.engine.model.exercise import Behaviour

_DOUBT = 0.01
"""Far less is needed to rule a mistake out than to fail an answer, since a wrong name is worse than none."""


def alike(trial: Trial) -> list[Behaviour]:
    """Those whose results cannot be told from the answer's on any case."""
    indices = range(len(trial.verdicts))
    return [item for item in trial.exercise.behaviours if all(_fits(trial, item, index) for index in indices)]


def only_alike(trial: Trial) -> list[tuple[str, dict[str, float]]]:
    """The id and facts of the mistake that fits, if just one does."""
    found = {(item.mistakes[0], item.value) for item in alike(trial)}
    return [(id, {} if value is None else {"value": value}) for id, value in found if len(found) == 1]


def _fits(trial: Trial, behaviour: Behaviour, index: int) -> bool:
    theirs, table = behaviour.fingerprints[index], trial.outcomes[index][0].sample
    if isinstance(theirs, dict):
        return table is not None and not gaps(theirs, table, _DOUBT)
    return are_equal(fingerprint(trial.exercise.cases[index], trial.verdicts[index]), theirs)
