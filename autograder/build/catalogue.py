"""Record how each known mistake behaves on the practice cases: alone, in pairs, and inside a later exercise."""

import itertools
import tracemalloc
from collections.abc import Mapping, Sequence
from typing import Any

from autograder.build.declarations import Form, forms_of
from autograder.engine.diagnose.behaviour import are_equal, fingerprint, has_evidence
from autograder.engine.diagnose.syntax import unread_parameters
from autograder.engine.execute.loader import Loader
from autograder.engine.execute.outcome import Outcome
from autograder.engine.judge import Verdict, judge
from autograder.engine.model.enums import Fault
from autograder.engine.model.exercise import Behaviour, CompiledCase, CompiledExercise, Fingerprint, KnownMistake
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.values import arguments
from autograder.engine.notebook.program import Program
from autograder.engine.stand_ins import stand_ins_for
from autograder.exercise import Exercise, Mistake

_MAX_PAIRS = 120
_MAX_INHERITED = 80


class Reference:
    """A reference answer with all the earlier ones. It is the author's own code, so it runs in this process."""

    def __init__(self, name: str, order: list[str], programs: Mapping[str, Program]) -> None:
        self.name, self._programs = name, programs
        self.calls = [other for other, _ in stand_ins_for({name}, order, programs)][:-1]
        self._loader = Loader(order)
        self._namespaces = self._loader.load_each(stand_ins_for(order[: order.index(name) + 1], order, programs))

    def source(self, name: str) -> str:
        definition = self._programs[name].definition(name)
        return definition[1].source if definition else ""

    def verdicts(
        self, cases: Sequence[CompiledCase], tolerance: Tolerance, forms: Sequence[Form] = ()
    ) -> list[Verdict] | None:
        """None when an edit does not fit the reference."""
        edited = forms[0].exercise if forms else self.name
        source: str | None = self.source(edited)
        for form in forms:
            source = source and form.applied_to(source)
        if source is None or edited not in self._namespaces:
            return None
        home = self._namespaces[edited]
        original = home[edited]
        try:
            exec(self._loader.compile(source, edited), home)
        except SyntaxError:  # two edits that overlap
            return None
        self._share(edited, home[edited])
        try:
            return [self._verdict(case, tolerance) for case in cases]
        finally:
            self._share(edited, original)

    def _share(self, name: str, function: Any) -> None:
        for namespace in self._namespaces.values():
            namespace[name] = function

    def _verdict(self, case: CompiledCase, tolerance: Tolerance) -> Verdict:
        outcomes = []
        for args, kwargs in map(arguments, case.calls):
            if "max_bytes" in case.rule:
                tracemalloc.start()
            try:
                value = self._namespaces[self.name][self.name](*args, **kwargs)
                outcomes.append(Outcome(value, peak_bytes=tracemalloc.get_traced_memory()[1]))
            except Exception:
                return Verdict(Fault.ERROR)
            finally:
                tracemalloc.stop()
        return judge(case, outcomes, tolerance)


def _known(exercise: str, mistake: Mistake, source: str) -> KnownMistake:
    near = [mistake.near] if isinstance(mistake.near, str) else list(mistake.near)
    edited = [text for form in forms_of(exercise, mistake) if (text := form.applied_to(source))]
    ignores = sorted({name for text in edited for name in unread_parameters(text)} - set(unread_parameters(source)))
    return KnownMistake(f"{exercise}.{mistake.id}", near, exercise, ignores)


def _forms(exercise: str, declared: Exercise) -> list[Form]:
    return [form for mistake in declared.mistakes for form in forms_of(exercise, mistake)]


def record(
    pack: CompiledExercise, reference: Reference, declared: Mapping[str, Exercise], tolerance: Tolerance
) -> list[str]:
    """Fill in the pack's mistakes and behaviours, and return what is wrong with its declaration."""
    problems: list[str] = []

    def behaviour_of(*forms: Form) -> Behaviour | None:
        # Memory cases are slow, and tell only an exercise's own single mistakes apart.
        is_own = len(forms) == 1 and forms[0].exercise == pack.name
        cases = [case for case in pack.cases if case.at_full_precision and (is_own or "max_bytes" not in case.rule)]
        if (verdicts := reference.verdicts(cases, tolerance, forms)) is None:
            return None
        fingerprints = {id(case): fingerprint(case, verdict) for case, verdict in zip(cases, verdicts, strict=True)}
        value = next((form.value for form in forms if form.value is not None), None)
        return Behaviour([form.id for form in forms], [fingerprints.get(id(case)) for case in pack.cases], value)

    def twin_of(outcomes: list[Fingerprint]) -> Behaviour | None:
        return next((item for item in pack.behaviours if all(map(are_equal, outcomes, item.fingerprints))), None)

    own = _forms(pack.name, declared[pack.name])
    for form in own:
        behaviour = behaviour_of(form)
        if (absent := form.text_not_in(reference.source(pack.name))) is not None:
            problems.append(f"{form.id}: its edit does not fit the reference function, which has no `{absent}`")
        elif behaviour is None:
            problems.append(f"{form.id}: its edit leaves invalid Python")
        elif not has_evidence(behaviour.fingerprints):
            problems.append(f"{form.id}: it gives wrong values on no practice case (it passes, or only crashes)")
        elif (twin := twin_of(behaviour.fingerprints)) is None:
            pack.behaviours.append(behaviour)
        elif twin.mistakes != behaviour.mistakes:
            problems.append(f"{form.id}: the practice cases cannot tell it from {twin.mistakes[0]}")

    inherited = [form for other in reversed(reference.calls) for form in _forms(other, declared[other])]
    for form in sorted(inherited, key=lambda form: not form.is_first)[:_MAX_INHERITED]:
        behaviour = behaviour_of(form)
        if behaviour and has_evidence(behaviour.fingerprints) and not twin_of(behaviour.fingerprints):
            pack.behaviours.append(behaviour)

    ambiguous = []
    commonest_first = sorted(itertools.combinations(enumerate(f for f in own if f.is_first), 2), key=lambda p: p[1][0])
    for (_, first), (_, second) in commonest_first[:_MAX_PAIRS]:
        behaviour = behaviour_of(first, second) or behaviour_of(second, first)
        if behaviour and has_evidence(behaviour.fingerprints):
            if (twin := twin_of(behaviour.fingerprints)) is None:
                pack.behaviours.append(behaviour)
            elif len(twin.mistakes) == 2:
                ambiguous.append(twin)
    pack.behaviours = [item for item in pack.behaviours if not any(item is twin for twin in ambiguous)]

    used = {name for item in pack.behaviours for name in item.mistakes}
    pack.mistakes = {
        f"{other}.{mistake.id}": _known(other, mistake, reference.source(other))
        for other, exercise in declared.items()
        for mistake in exercise.mistakes
        if f"{other}.{mistake.id}" in used
    }
    return list(dict.fromkeys(problems))
