"""Record how each known mistake behaves on the practice cases: alone, in pairs, and inside a later exercise."""

import ast
import itertools
import sys
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import FrameType
from typing import Any

from autograder.build.declarations import Form, forms_of
from autograder.course.folder import Course
from autograder.engine.diagnose.alike import alike
from autograder.engine.diagnose.behaviour import are_equal, fingerprint, has_evidence, right_keys, value_keys
from autograder.engine.diagnose.syntax import has_placeholder, unread_parameters
from autograder.engine.distribution import profile_of
from autograder.engine.execute.loader import Loader
from autograder.engine.execute.outcome import Error, Outcome
from autograder.engine.judge import Trial, Verdict, judge
from autograder.engine.model.exercise import Behaviour, CompiledCase, CompiledExercise, Fingerprint, KnownMistake
from autograder.engine.model.rules import Tolerance
from autograder.engine.model.samples import sample
from autograder.engine.model.values import arguments
from autograder.engine.notebook.program import Program
from autograder.engine.stand_ins import stand_ins_for
from autograder.exercise import Exercise, Mistake

_MAX_PAIRS = 120
_MAX_INHERITED = 80
_VALUES_IN_A_SIGN = 4
_ENTRIES_IN_A_PROFILE = 6  # keeps the checker small


def reference_programs(course: Course, name: str) -> dict[str, Program]:
    """The solution that holds each exercise of an assignment and of its prerequisites, in the order of teaching."""
    lessons = [*course.prerequisites(name), course.lessons[name]]
    return {exercise: Program(lesson.reference) for lesson in lessons for exercise in lesson.answers}


class Reference:
    """A reference answer with all the earlier ones. It is the author's own code, so it runs in this process."""

    def __init__(self, name: str, programs: Mapping[str, Program]) -> None:
        self.name, self._programs = name, programs
        order = list(programs)
        self.calls = [other for other, _ in stand_ins_for({name}, order, programs)][:-1]
        self._loader = Loader(order)
        self._namespaces = self._loader.load_each(stand_ins_for(order[: order.index(name) + 1], order, programs))

    def source(self, name: str) -> str:
        definition = self._programs[name].definition(name)
        return definition[1].source if definition else ""

    @contextmanager
    def edited(self, forms: Sequence[Form]) -> Iterator[bool]:
        """With these mistakes put in. False when an edit does not fit the reference."""
        name = forms[0].exercise
        source: str | None = self.source(name)
        for form in forms:
            source = source and form.applied_to(source)
        home = self._namespaces.get(name, {})
        original = home.get(name)
        with suppress(SyntaxError):  # two edits that overlap
            exec(self._loader.compile(source or "", name), home)
        self._share(name, home.get(name))
        try:
            yield home.get(name) is not original
        finally:
            self._share(name, original)

    def values_on_the_way(self, case: CompiledCase, inside: str) -> list[int]:
        """Checksums of the variables of the function `inside`, and of what it passes on and gets back."""
        seen: dict[int, Any] = {}  # it keeps each array alive, so that no id is used twice
        keys: list[int] = []

        def note(values: Iterable[Any]) -> None:
            for value in values:
                if id(value) not in seen:
                    seen[id(value)] = value
                    keys.extend(value_keys(value))

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            if frame.f_code.co_name == inside:
                note(frame.f_locals.values())
                keys.extend(value_keys(value))
            elif frame.f_code.co_name in self._namespaces and frame.f_back and frame.f_back.f_code.co_name == inside:
                frame.f_trace_lines = False
                note(frame.f_locals.values() if event == "call" else [value])
            else:
                return None
            return trace

        args, kwargs = arguments(case.calls[0])
        before = sys.gettrace()
        sys.settrace(trace)
        try:
            with suppress(Exception):  # a mistake may crash after its first wrong value
                self.function(*args, **kwargs)
        finally:
            sys.settrace(before)
        return keys

    @property
    def function(self) -> Any:
        return self._namespaces[self.name][self.name]

    @contextmanager
    def rewritten(self, rewrite: Callable[[str], ast.Module], names: Mapping[str, Any]) -> Iterator[None]:
        """With the reference and all that it calls rewritten, and with `names` in their reach."""
        originals = {
            name: self._namespaces[name][name] for name in [*self.calls, self.name] if name in self._namespaces
        }
        try:
            for name in originals:
                home = self._namespaces[name]
                home.update(names)
                exec(self._loader.compile(rewrite(self.source(name)), name), home)
                self._share(name, home[name])
            yield
        finally:
            for name, function in originals.items():
                self._share(name, function)

    def _share(self, name: str, function: Any) -> None:
        for namespace in self._namespaces.values():
            namespace[name] = function

    def verdict(self, case: CompiledCase, tolerance: Tolerance) -> Verdict:
        return judge(case, self.outcomes(case), tolerance)

    def outcomes(self, case: CompiledCase, calls: int = 0) -> list[Outcome]:
        """`calls` is the size of a sampled case's sample."""
        outcomes = []
        for args, kwargs in map(arguments, case.calls):
            if "max_bytes" in case.rule:
                tracemalloc.start()
            try:
                value = self.function(*args, **kwargs)
                outcomes.append(Outcome(value, peak_bytes=tracemalloc.get_traced_memory()[1]))
                tracemalloc.stop()
                if case.is_sampled:
                    outcomes[0].sample = sample(self.function, case.calls[0], calls, case.rule["width"])
            except Exception as error:
                return [Outcome(error=Error(type(error).__name__, ""))]
            finally:
                tracemalloc.stop()
        return outcomes


def _known(exercise: str, mistake: Mistake, source: str) -> KnownMistake:
    near = [mistake.near] if isinstance(mistake.near, str) else list(mistake.near)
    edited = [text for form in forms_of(exercise, mistake) if (text := form.applied_to(source))]
    unread = [set(unread_parameters(ast.parse(text).body[0])) for text in edited]
    ignores = sorted(set.intersection(*unread or [set()]) - set(unread_parameters(ast.parse(source).body[0])))
    return KnownMistake(f"{exercise}.{mistake.id}", near, exercise, ignores, any(map(has_placeholder, edited)))


def _forms(exercise: str, declared: Exercise) -> list[Form]:
    return [form for mistake in declared.mistakes for form in forms_of(exercise, mistake)]


def _plainest_wrong_case(exercise: CompiledExercise, behaviour: Behaviour) -> int:
    wrong = [
        i for i, item in enumerate(behaviour.fingerprints) if isinstance(item, list) and exercise.cases[i].is_probed
    ]
    return min(wrong, key=lambda index: len(exercise.cases[index].batch), default=0)


def record(
    exercise: CompiledExercise, reference: Reference, declared: Mapping[str, Exercise], tolerance: Tolerance
) -> list[str]:
    """Fill in the exercise's mistakes and behaviours, and return what is wrong with its declaration."""
    own = _forms(exercise.name, declared[exercise.name])
    if exercise.is_sampled:
        problems = list(_record_sampled(exercise, reference, own, tolerance))
    else:
        inherited = [form for other in reversed(reference.calls) for form in _forms(other, declared[other])]
        problems = _record_exact(exercise, reference, own, inherited, tolerance)
    used = {name for item in exercise.behaviours for name in item.mistakes}
    exercise.mistakes = {
        f"{other}.{mistake.id}": _known(other, mistake, reference.source(other))
        for other, declaration in declared.items()
        for mistake in declaration.mistakes
        if f"{other}.{mistake.id}" in used
    }
    return list(dict.fromkeys(problems))


def _misfit(form: Form, reference: Reference) -> str:
    if (absent := form.text_not_in(reference.source(form.exercise))) is not None:
        return f"{form.id}: its edit does not fit the reference function, which has no `{absent}`"
    return f"{form.id}: its edit leaves invalid Python"


def _without_evidence(form: Form) -> str:
    return f"{form.id}: it gives wrong values on no practice case (it passes, or only crashes)"


def _record_sampled(
    exercise: CompiledExercise, reference: Reference, own: list[Form], tolerance: Tolerance
) -> Iterator[str]:
    """Only its own mistakes, and each alone, since every one takes thousands of calls."""
    for form in own:
        with reference.edited([form]) as fits:
            if not fits:
                yield _misfit(form, reference)
                continue
            runs = [reference.outcomes(case, case.rule.get("calls", 0) * 5 // 2) for case in exercise.cases]
        profiles = {}
        for index, (case, outcomes) in enumerate(zip(exercise.cases, runs, strict=True)):
            if (table := outcomes[0].sample) is not None:
                profiles[index] = profile_of(table, _ENTRIES_IN_A_PROFILE)
                outcomes[0] = replace(outcomes[0], sample=table[: case.rule["calls"]])
        trial = Trial.of(exercise, runs, tolerance)
        twins = [item.mistakes[0] for item in alike(trial)]
        if all(verdict.fault in (None, "error") for verdict in trial.verdicts):
            yield _without_evidence(form)
        elif not twins:
            exact = map(fingerprint, exercise.cases, trial.verdicts)
            recorded = [profiles.get(index, item) for index, item in enumerate(exact)]
            exercise.behaviours.append(Behaviour([form.id], recorded, form.value))
        elif twins[0] != form.id:
            yield f"{form.id}: the practice cases cannot tell it from {twins[0]}"


def _record_exact(
    exercise: CompiledExercise, reference: Reference, own: list[Form], inherited: list[Form], tolerance: Tolerance
) -> list[str]:
    problems: list[str] = []
    telling_case: dict[int, int] = defaultdict(int)
    alone: dict[tuple[int, int], list[int]] = {}

    def behaviour_of(*forms: Form) -> Behaviour | None:
        # Memory cases are slow, and tell only an exercise's own single mistakes apart.
        is_own = len(forms) == 1 and forms[0].exercise == exercise.name
        cases = [case for case in exercise.cases if case.at_full_precision and (is_own or "max_bytes" not in case.rule)]
        with reference.edited(forms) as fits:
            if not fits:
                return None
            fingerprints = {id(case): fingerprint(case, reference.verdict(case, tolerance)) for case in cases}
            value = next((form.value for form in forms if form.value is not None), None)
            behaviour = Behaviour([form.id for form in forms], [fingerprints.get(id(c)) for c in exercise.cases], value)
            if len(forms) == 1:
                telling_case[id(forms[0])] = _plainest_wrong_case(exercise, behaviour)
            indices = [telling_case[id(form)] for form in forms]
            values = {
                index: reference.values_on_the_way(exercise.cases[index], forms[0].exercise) for index in {*indices}
            }
        if len(forms) == 1:
            alone[id(forms[0]), indices[0]] = values[indices[0]]
        for form, index in zip(forms, indices, strict=True):
            others = [key for other in forms if other is not form for key in values_alone(other, index)]
            not_its_own = {*right_keys(exercise.cases[index]), *others}
            own = [key for key in dict.fromkeys(values[index]) if key not in not_its_own]
            behaviour.signs.append([index, *own[:_VALUES_IN_A_SIGN]])
        return behaviour

    def values_alone(form: Form, index: int) -> list[int]:
        if (id(form), index) not in alone:
            with reference.edited([form]):
                alone[id(form), index] = reference.values_on_the_way(exercise.cases[index], form.exercise)
        return alone[id(form), index]

    def twin_of(outcomes: list[Fingerprint]) -> Behaviour | None:
        return next((item for item in exercise.behaviours if all(map(are_equal, outcomes, item.fingerprints))), None)

    for form in own:
        behaviour = behaviour_of(form)
        if behaviour is None:
            problems.append(_misfit(form, reference))
        elif not has_evidence(behaviour.fingerprints):
            problems.append(_without_evidence(form))
        elif (twin := twin_of(behaviour.fingerprints)) is None:
            exercise.behaviours.append(behaviour)
        elif twin.mistakes != behaviour.mistakes:
            problems.append(f"{form.id}: the practice cases cannot tell it from {twin.mistakes[0]}")

    for form in sorted(inherited, key=lambda form: not form.is_first)[:_MAX_INHERITED]:
        behaviour = behaviour_of(form)
        if behaviour and has_evidence(behaviour.fingerprints) and not twin_of(behaviour.fingerprints):
            exercise.behaviours.append(behaviour)

    ambiguous = []
    commonest_first = sorted(itertools.combinations(enumerate(f for f in own if f.is_first), 2), key=lambda p: p[1][0])
    for (_, first), (_, second) in commonest_first[:_MAX_PAIRS]:
        behaviour = behaviour_of(first, second) or behaviour_of(second, first)
        if behaviour and has_evidence(behaviour.fingerprints):
            if (twin := twin_of(behaviour.fingerprints)) is None:
                exercise.behaviours.append(behaviour)
            elif len(twin.mistakes) == 2:
                ambiguous.append(twin)
    exercise.behaviours = [item for item in exercise.behaviours if not any(item is twin for twin in ambiguous)]
    return problems
