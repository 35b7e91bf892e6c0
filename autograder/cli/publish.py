"""`init`, and the releasing that it shares with other commands. PyTorch starts before nbgrader is imported."""

from pathlib import Path

import click

from autograder.build.cache import compiling
from autograder.build.create import create_course
from autograder.cli.grading import warn
from autograder.course.folder import Course
from autograder.engine.execute.executors import new_executor


def publish(course: Course, names: list[str]) -> dict[str, list[str]]:
    """Release assignments and enter them in the gradebook. The repository has only its notebooks to rebuild."""
    problems = {}
    with (
        compiling(course, names, hidden=not course.is_repository) as wait_for,
        new_executor(course.limits, [course.root]) as executor,
    ):
        from autograder.build.release import release
        from autograder.gradebook.assignment import AssignmentGradebook, class_due_date

        for name, due in [(name, class_due_date(course, name)) for name in names]:
            wait_for(name)
            problems[name] = release(course, name, due, executor)
            if not course.is_repository:
                with AssignmentGradebook(course, name) as gradebook:
                    gradebook.register()
                    warn(gradebook.disagreements())
    return problems


def run_init(folder: Path, language: str) -> None:
    course = create_course(folder, language)
    click.echo("Computing this course's hidden cases with PyTorch ...")
    publish(course, course.taught)
    from autograder.gradebook.configuration import path_warnings

    click.echo(f"Made a course with {len(course.taught)} assignments in {folder}.")
    click.echo("Give students the folders in assignments/. Set points and due dates in grading.toml.")
    warn(path_warnings(course.root))
