"""The one ranking of the detectors. Each takes the evidence and returns its clues, or none."""

from autograder.engine.diagnose import explained, general
from autograder.engine.diagnose.clues import Clue
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.symptoms import wrong_parts

# The first that finds something explains the wrong values.
_RANKING = (
    general.changed_signature,
    general.shadowed_builtin,
    explained.known_exactly,
    general.too_much_memory,
    general.star_imported_library,
    explained.repaired,
    explained.known_in_part,
    explained.other_divisor,
    explained.repaired_in_part,
    explained.unrepaired,
)


def diagnose(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    if library := general.other_library(evidence):
        return library
    clues = next(filter(None, (detect(evidence) for detect in _RANKING))) if trial.failing else []
    if len(clues) == 1:
        clues[0].details = [*clues[0].details, *wrong_parts(trial)]
    clues += general.changed_arguments(evidence) + general.not_boolean(evidence)
    for clue in clues:
        clue.is_only_fault = len(clues) == 1 and (clue.is_only_fault or not trial.failing)
    return clues
