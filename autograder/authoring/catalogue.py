"""Record how each known mistake behaves on the practice cases: alone, in pairs, and inside a later exercise."""

import itertools
from collections.abc import Mapping, Sequence

from autograder.authoring.declarations import Form, forms_of
from autograder.engine.assess import given_for
from autograder.engine.diagnose.behaviour import are_equal, has_evidence, sketches
from autograder.engine.judge import Trial
from autograder.engine.pack import Behaviour, ExercisePack, KnownMistake, Sketch, Tolerance
from autograder.engine.read.program import Program
from autograder.engine.run.outcome import Outcome
from autograder.engine.run.session import Session
from autograder.exercise import Exercise, Mistake

_MAX_PAIRS = 120
_MAX_INHERITED = 60


class Reference:
    """The author's own code, so it runs in this process."""

    def __init__(self, name: str, order: list[str], programs: Mapping[str, Program]) -> None:
        self.name = name
        self.units = dict(given_for(frozenset({name}), order, programs))
        self._cell = {other: (programs[other].definition(other) or (0,))[0] for other in self.units}
        self._sources = {other: programs[other].sources[self._cell[other]] for other in self.units}

    def trial(self, pack: ExercisePack, tolerance: Tolerance, forms: Sequence[Form] = ()) -> Trial | None:
        """None when an edit does not fit the reference."""
        units = {name: code.to_plain() for name, code in self.units.items()}
        if forms:
            edited = forms[0].exercise
            source: str | None = self._sources[edited]
            for form in forms:
                source = source and form.applied_to(source)
            if source is None:
                return None
            units[edited] = [*units[edited], *Program([source]).slice([edited], given=set(units) - {edited}).to_plain()]
        request = {
            "name": self.name,
            "statements": units.pop(self.name),
            "given": list(units.items()),
            "replaced": list(units),
            "exercises": [],
            "parameters": [],
            "numpy_only": True,
            "limits": {"output_mb": 64},
        }
        session = Session(request, lambda index: None)
        outcomes = [
            [
                Outcome.from_plain(session.observe(call, "max_bytes" in case.rule))
                for call in case.calls
                if case.is_plain or not forms
            ]
            or [Outcome()]
            for case in pack.cases
        ]
        return Trial.of(pack, outcomes, tolerance)


def known_mistake(exercise: str, mistake: Mistake) -> KnownMistake:
    near = [mistake.near] if isinstance(mistake.near, str) else list(mistake.near)
    return KnownMistake(f"{exercise}.{mistake.id}", {"en": list(mistake.en), "ja": list(mistake.ja)}, near, exercise)


def record(
    pack: ExercisePack, reference: Reference, declared: Mapping[str, Exercise], tolerance: Tolerance
) -> list[str]:
    """Fill in the pack's mistakes and behaviours, and return what is wrong with its declaration."""
    problems: list[str] = []

    def behaviour_of(*forms: Form) -> Behaviour | None:
        trial = reference.trial(pack, tolerance, forms)
        value = next((form.value for form in forms if form.value is not None), None)
        return Behaviour([form.id for form in forms], sketches(trial), value) if trial else None

    def twin_of(outcomes: list[Sketch]) -> Behaviour | None:
        return next((item for item in pack.behaviours if all(map(are_equal, outcomes, item.sketches))), None)

    own = [form for mistake in declared[pack.name].mistakes for form in forms_of(pack.name, mistake)]
    for form in own:
        behaviour = behaviour_of(form)
        if behaviour is None:
            problems.append(f"{form.id}: the text that it replaces is not in the reference answer")
        elif not has_evidence(behaviour.sketches):
            problems.append(f"{form.id}: it gives wrong values on no practice case (it passes, or only crashes)")
        elif (twin := twin_of(behaviour.sketches)) is None:
            pack.behaviours.append(behaviour)
        elif twin.mistakes != behaviour.mistakes:
            problems.append(f"{form.id}: the practice cases cannot tell it from {twin.mistakes[0]}")

    nearest_first = [other for other in reversed(reference.units) if other != pack.name]
    inherited = [
        form for other in nearest_first for mistake in declared[other].mistakes for form in forms_of(other, mistake)
    ]
    for form in inherited[:_MAX_INHERITED]:
        if (behaviour := behaviour_of(form)) and has_evidence(behaviour.sketches) and not twin_of(behaviour.sketches):
            pack.behaviours.append(behaviour)

    ambiguous = []
    pairs = list(itertools.combinations([form for form in own if form.is_first], 2))
    for first, second in pairs[:_MAX_PAIRS]:
        behaviour = behaviour_of(first, second) or behaviour_of(second, first)
        if behaviour and has_evidence(behaviour.sketches):
            if (twin := twin_of(behaviour.sketches)) is None:
                pack.behaviours.append(behaviour)
            elif len(twin.mistakes) == 2:
                ambiguous.append(twin)
    pack.behaviours = [item for item in pack.behaviours if not any(item is twin for twin in ambiguous)]

    used = {name for item in pack.behaviours for name in item.mistakes}
    everything = [known_mistake(other, mistake) for other in reference.units for mistake in declared[other].mistakes]
    pack.mistakes = {mistake.id: mistake for mistake in everything if mistake.id in used}
    return problems
