"""From a course folder to an assignment's bundle."""

from autograder.build.cache import Compiled, load_compiled
from autograder.build.texts import gather_texts
from autograder.course.folder import Course
from autograder.engine.model.bundle import Bundle
from autograder.engine.model.exercise import CompiledExercise
from autograder.engine.model.released import ReleasedNotebook


def load_bundle(course: Course, name: str, *, hidden: bool, released: ReleasedNotebook | None = None) -> Bundle:
    """Grading needs the `hidden` cases and the `released` notebook. Practice needs neither."""
    rules, lesson, earlier = course.rules(name), course.lessons[name], course.prerequisites(name)
    secret = load_compiled(course, name, hidden=True) if hidden else None
    practice = load_compiled(course, name, hidden=False)
    return Bundle(
        name,
        rules,
        exercises=list(lesson.answers),
        prerequisites={other.name: list(other.answers) for other in earlier},
        practice=exercises_of(practice),
        texts=gather_texts(course, name, (secret["phrases"] if secret else []) + practice["phrases"]),
        hidden=exercises_of(secret) if secret else None,
        references={exercise: other.reference for other in [*earlier, lesson] for exercise in other.answers},
        notebook=released,
        files=lesson.data_files() if released else {},
    )


def exercises_of(compiled: Compiled) -> dict[str, CompiledExercise]:
    return {name: CompiledExercise.from_json(exercise) for name, exercise in compiled["exercises"].items()}
