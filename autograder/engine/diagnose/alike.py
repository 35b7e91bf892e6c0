"""Recognise a random exercise's known mistakes by how their results are distributed."""

from collections.abc import Collection

from autograder.engine.diagnose.behaviour import are_equal, fingerprint
from autograder.engine.distribution import gaps
from autograder.engine.judge import Trial
from autograder.engine.model.exercise import Behaviour

_DOUBT = 0.01
"""Far less is needed to rule a mistake out than to fail an answer, since a wrong name is worse than none."""


def alike(trial: Trial, apart_from: Collection[int] = ()) -> list[Behaviour]:
    """Those whose results cannot be told from the answer's on any case."""
    indices = [index for index in range(len(trial.verdicts)) if index not in apart_from]
    return [item for item in trial.exercise.behaviours if all(_fits(trial, item, index) for index in indices)]


def only_alike(trial: Trial) -> list[tuple[str, dict[str, float]]]:
    """The id and facts of the mistake that fits, if just one does."""
    # An answer may have a branch of its own for a case without chance, such as `if p == 0: return x`.
    cases = trial.exercise.cases
    spared = [index for index, case in enumerate(cases) if not case.is_sampled and index not in trial.failing]
    is_all_else = len(spared) == 1 and len(trial.failing) == len(cases) - 1
    found = {(item.mistakes[0], item.value) for item in alike(trial) or alike(trial, spared if is_all_else else ())}
    return [(id, {} if value is None else {"value": value}) for id, value in found if len(found) == 1]


def _fits(trial: Trial, behaviour: Behaviour, index: int) -> bool:
    theirs, table = behaviour.fingerprints[index], trial.outcomes[index][0].sample
    if isinstance(theirs, dict):
        return table is not None and not gaps(theirs, table, _DOUBT)
    return are_equal(fingerprint(trial.exercise.cases[index], trial.verdicts[index]), theirs)
