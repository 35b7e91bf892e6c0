"""Deal each student a quiz of their own from an assignment's questions."""

import hashlib
import random
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from autograder.build import questions
from autograder.build.bundles import load_bundle
from autograder.build.cache import load_compiled
from autograder.build.catalogue import Reference, reference_programs
from autograder.build.declarations import Form
from autograder.build.questions import CHOICES, FaultyLine, Outputs, Shapes
from autograder.course.folder import Course
from autograder.engine.words import Words
from autograder.errors import KitError

Question = FaultyLine | Shapes | Outputs
KINDS = (FaultyLine, Shapes, Outputs)
_SHAPES_ASKED = 2


@dataclass
class QuestionBank:
    assignment: str
    seed: str
    words: Words
    questions: list[Question]

    @classmethod
    def of(cls, course: Course, name: str) -> "QuestionBank":
        bundle = load_bundle(course, name, hidden=False)
        forms = [Form(**stored) for stored in load_compiled(course, name, hidden=True)["forms"]]
        programs = reference_programs(course, name)
        found: list[Question] = []
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            for own in course.graded_exercises(name):
                exercise, tolerance = bundle.practice[own], bundle.rules.tolerance
                if exercise.is_sampled:  # one run of it proves nothing
                    continue
                reference, own_forms = Reference(own, programs), [f for f in forms if f.exercise == own]
                if any(reference.verdict(case, tolerance).fault for case in exercise.cases):
                    raise KitError(f"The solution of `{own}` does not pass. `attnkit verify {name}` says why.")
                found += questions.faulty_lines(exercise, reference, own_forms, tolerance)
                found += questions.shapes(exercise, reference)
                found += questions.outputs(exercise, reference, own_forms)
        if not found:
            raise KitError(f"{name} gives no quiz question. Declare known mistakes for its exercises, and try again.")
        return cls(name, course.seed, Words(course.settings.language, bundle.texts), found)

    def deal(self, student: str) -> list[Question]:
        """One question of each kind where there is one. It depends on no classmate.

        Each is on another exercise, since the code of one question would answer the next.
        """
        chance = random.Random(hashlib.sha256(f"{self.seed}/quiz/{self.assignment}/{student}".encode()).digest())
        by_kind: dict[type, dict[str, list[Question]]] = {kind: defaultdict(list) for kind in KINDS}
        for question in self.questions:
            by_kind[type(question)][question.exercise].append(question)
        dealt: dict[str, Question] = {}
        # The kind that few exercises offer chooses first. Further rounds make up for a kind that has none.
        for kind in [*sorted(KINDS, key=lambda kind: len(by_kind[kind])), *KINDS, *KINDS]:
            free = [exercise for exercise in by_kind[kind] if exercise not in dealt]
            if free and len(dealt) < len(KINDS):
                exercise = chance.choice(free)
                dealt[exercise] = _cut_down(chance.choice(by_kind[kind][exercise]), chance)
        return sorted(dealt.values(), key=lambda question: KINDS.index(type(question)))


def _cut_down(question: Question, chance: random.Random) -> Question:
    if isinstance(question, Outputs):
        return replace(question, wrong=chance.sample(question.wrong, CHOICES))
    if isinstance(question, Shapes):
        by_shape = {shape: name for name, shape in chance.sample([*question.answers.items()], len(question.answers))}
        asked: Sequence[str] = list(by_shape.values())[:_SHAPES_ASKED]
        return replace(question, answers={name: shape for name, shape in question.answers.items() if name in asked})
    return question
