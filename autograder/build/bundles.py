"""From a course folder to an assignment's bundle."""

import contextlib

from autograder.build.cache import Compiled, load_compiled
from autograder.build.pointers import pointer_texts
from autograder.build.texts import Needs, gather_texts
from autograder.build.versions import installed_versions
from autograder.course.folder import Course
from autograder.course.lesson import Lesson
from autograder.course.settings import unknown_name
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.released import ReleasedNotebook
from autograder.engine.words import ENGLISH, kit_texts
from autograder.errors import KitError


def load_bundle(course: Course, name: str, *, hidden: bool, released: ReleasedNotebook | None = None) -> Bundle:
    """Grading needs the `hidden` cases and the `released` notebook. Practice needs neither."""
    rules, lesson, earlier = course.rules(name), course.lessons[name], course.prerequisites(name)
    secret = load_compiled(course, name, hidden=True) if hidden else None
    practice = load_compiled(course, name, hidden=False)
    _check_shares(rules.shares, list(lesson.answers), practice)
    neighbours = _neighbours(course, name)
    lessons = [*earlier, *neighbours, lesson]
    return Bundle(
        name,
        rules,
        exercises=list(lesson.answers),
        prerequisites={other.name: list(other.answers) for other in earlier},
        practice=exercises_of(practice),
        texts=_texts(course, name, (secret["phrases"] if secret else []) + practice["phrases"]),
        hidden=exercises_of(secret) if secret else None,
        references={exercise: other.reference for other in lessons for exercise in other.answers},
        notebook=released,
        neighbours={other.name: list(other.answers) for other in neighbours},
        signatures={exercise: signature for other in lessons for exercise, signature in other.signatures.items()},
        versions=installed_versions(),
        files={path: content for path, content in lesson.data_files().items() if released or path.endswith(".py")},
    )


def _texts(course: Course, name: str, phrases: Needs) -> dict[str, dict[str, str]]:
    texts = gather_texts(course, name, phrases)
    mistakes = [phrase["key"] for phrase in phrases if phrase["kind"] == "mistake"]
    for language, table in pointer_texts(course, name, mistakes).items():
        texts.setdefault(language, {}).update(table)
    return texts


def _check_shares(shares: dict[str, float], exercises: list[str], practice: Compiled) -> None:
    known = [phrase["key"].removeprefix("mistake.") for phrase in practice["phrases"] if phrase["kind"] == "mistake"]
    for id in shares:
        exercise, _, own = id.partition(".")
        if exercise in exercises and id not in known and f"{own}.title" not in kit_texts(ENGLISH):
            allowed = [other.partition(".")[2] for other in known if other.startswith(f"{exercise}.")]
            raise KitError(f"grading.toml: {unknown_name(f'shares.{id}', allowed)}")


def _neighbours(course: Course, name: str) -> list[Lesson]:
    """Each follows those it needs. An assignment that builds on this one could give its answers away, so it is none.

    Nor is a later one with no prerequisite in common: handing that in would put this one's grades out of date.
    """
    known = [*course.prerequisites(name), course.lessons[name]]
    taken = {exercise for lesson in known for exercise in lesson.answers}
    found: list[Lesson] = []
    for other in course.lessons.values():
        with contextlib.suppress(KitError):  # a lesson that is being written says so when it is released
            chain = [*course.prerequisites(other.name), other]
            if known[-1] in chain or (other.name > name and not any(lesson in known for lesson in chain)):
                continue
            if all(lesson in known or taken.isdisjoint(lesson.answers) for lesson in chain):
                found += [lesson for lesson in chain if lesson not in known + found]
    return found


def exercises_of(compiled: Compiled) -> dict[str, CompiledExercise]:
    return {name: CompiledExercise.from_json(exercise) for name, exercise in compiled["exercises"].items()}
