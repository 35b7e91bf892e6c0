"""The one ranking of the detectors. Each takes the evidence and returns its clues, or none."""

from autograder.engine.diagnose import chance, explained, general, probed, remainder
from autograder.engine.diagnose.clues import Clue
from autograder.engine.diagnose.evidence import Evidence
from autograder.engine.diagnose.symptoms import wrong_parts
from autograder.engine.words import Message

# After one of these, the results say nothing about the rest of the code.
_OVERRIDING = (general.changed_signature, general.hidden_function, general.star_imported_library, chance.by_statistics)
# The order in which to mend them, after whatever stops the function on every input.
_CAUSES = (
    general.placeholders,
    explained.known_and_mended,
    probed.without_effect,
    probed.one_rank,
    probed.out_of_range,
    general.too_much_memory,
)
_SIDE_EFFECTS = (probed.changed_arguments, general.not_boolean)


def diagnose(evidence: Evidence) -> list[Clue]:
    trial = evidence.trial
    if library := general.other_library(evidence):
        return library
    clues = _wrong_results(evidence) if trial.failing else []
    if len(clues) == 1:
        clues[0].details = [*clues[0].details, *chance.measured(evidence, clues[0]), *wrong_parts(trial)]
    clues += [clue for detect in _SIDE_EFFECTS for clue in detect(evidence)]
    for clue in clues:
        # A catalogue's words may say that all else is right.
        if len(clues) > 1 and clue.message.key.startswith("mistake."):
            clue.details = [*clue.details, Message("detail.not-alone")]
        clue.is_only_fault = len(clues) == 1 and (clue.is_only_fault or not trial.failing)
    return sorted(clues, key=lambda clue: (not clue.is_blocking, clue.kind != "cause"))


def _wrong_results(evidence: Evidence) -> list[Clue]:
    for detect in _OVERRIDING:
        if clues := detect(evidence):
            return clues
    clues = [clue for detect in _CAUSES for clue in detect(evidence)]
    return clues + remainder.unexplained(evidence, clues)
