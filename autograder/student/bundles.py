"""Find the bundle that a student practises with."""

from pathlib import Path

from autograder.engine.checker import checker_name, read_checker
from autograder.engine.model.bundle import Bundle
from autograder.engine.words import ENGLISH, Words
from autograder.errors import KitError


def practice_bundle(assignment: str, folder: Path, language: str | None) -> Bundle:
    """From the checker in `folder`. Without one, from the installed kit."""
    path = folder / checker_name(assignment)
    if path.is_file():
        return read_checker(path, language)
    missing = KitError(Words(language or ENGLISH).say("check.no-checker", file=path.name))
    try:
        from autograder.build.checker import student_bundle
        from autograder.course.folder import BUILT_IN, Course
    except ImportError:
        raise missing from None
    for course in (Course.around(folder), Course(BUILT_IN)):
        if course and assignment in course.lessons:
            bundle = student_bundle(course, assignment)
            return bundle.with_rules(language=language or bundle.rules.language)
    raise missing
