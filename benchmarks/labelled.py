"""Files of labelled answers, and what the kit makes of each answer."""

import time
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from autograder.build.bundles import load_bundle
from autograder.course.folder import BUILT_IN, Course
from autograder.engine.assess import Assessment
from autograder.engine.execute.executors import new_executor
from autograder.engine.model.result import ExerciseResult
from autograder.engine.notebook.program import Program

ANSWERS = Path(__file__).parent / "answers"
SEED = "benchmark"

Answer = dict[str, Any]


def read_answers(file: Path) -> list[Answer]:
    answers: list[Answer] = tomllib.loads(file.read_text(encoding="utf-8"))["answer"]
    return answers


def built_in_course() -> Course:
    """Under a fixed seed, so that a run repeats exactly."""
    course = Course(BUILT_IN)
    course.seed = SEED
    return course


def assess_each(answers: Sequence[Answer]) -> Iterator[tuple[Answer, ExerciseResult, float]]:
    """Each answer with its result and the seconds that it took, assignment by assignment."""
    course = built_in_course()
    for name, lesson in course.lessons.items():
        if own := [answer for answer in answers if answer["exercise"] in lesson.answers]:
            bundle = load_bundle(course, name, hidden=True).with_rules(reveal="fix")
            with new_executor(bundle.rules.limits) as executor:
                for answer in own:
                    started = time.perf_counter()
                    result = Assessment(bundle, Program([answer["code"]]), executor).one(answer["exercise"])
                    yield answer, result, time.perf_counter() - started
