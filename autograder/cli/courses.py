"""`release`, `new` and `verify`."""

import click

from autograder.build.cache import compile_missing, update_precompiled
from autograder.build.handout import released_notebook
from autograder.build.release import LOST_MISTAKES, released_files, stale_files, withdraw
from autograder.build.scaffold import scaffold
from autograder.build.verify import leaks, verify_answers
from autograder.cli.publish import publish
from autograder.course.folder import BUILT_IN, Course
from autograder.gradebook.assignment import class_due_date
from autograder.pool import all_cores, worker_pool


def run_release(assignment: str | None) -> None:
    course = Course.here()
    names = [course.assignment(assignment)] if assignment else course.taught
    problems = publish(course, names)
    if course.root == BUILT_IN and not assignment:
        update_precompiled(course)
    for name in course.lessons.keys() - course.taught:
        withdraw(course, name)
    for name in names:
        click.echo(f"Released {course.nbgrader.release_directory}/{name}/")
        if problems[name]:
            click.echo("\n    ".join([f"  {LOST_MISTAKES}", *problems[name]]))
        if dropped := [lesson.name for lesson in course.prerequisites(name) if lesson.name not in course.taught]:
            click.echo(f"  It builds on {', '.join(dropped)}, which is dropped: students must bring those functions.")


def run_new(assignment: str, exercise: str) -> None:
    course = Course.here()
    notebook, declaration = (path.relative_to(course.root) for path in scaffold(course, assignment, exercise))
    click.echo(f"Write the lesson and the answer in {notebook} (its difficulty and minutes are cell metadata),")
    click.echo(f"the cases, oracle and mistakes in {declaration},")
    click.echo(f"and its points in grading.toml. Then: attnkit release {assignment} && attnkit verify {assignment}")


def run_verify(assignment: str | None) -> bool:
    course = Course.here()
    names = [course.assignment(assignment)] if assignment else course.taught
    compile_missing(course, names, hidden=True)
    is_sound = True
    with worker_pool(min(all_cores(), len(names)) or 1) as pool:
        released = {name: released_notebook(course, name) for name in names}
        jobs = {name: pool.submit(verify_answers, course.root, released[name]) for name in names}
        for name, job in jobs.items():
            files = released_files(course, name, class_due_date(course, name))
            problems = [f"{path.name} is out of date. Run `attnkit release`." for path in stale_files(files)]
            files |= {path: path.read_bytes() for path in (course.released / name).rglob("*") if path.is_file()}
            problems += leaks(course, name, files)
            absent = sorted({path for path in course.lessons[name].shown_pictures if not path.is_file()})
            problems += [f"The lesson shows {path}, but there is no such file." for path in absent]
            forms, wrong_answers = job.result()
            problems += wrong_answers
            counts = f"{len(course.lessons[name].answers)} exercises, {forms} forms of known mistakes"
            click.echo(f"{'✗' if problems else '✓'} {name}: {counts}")
            for problem in problems:
                click.echo(f"    {problem}")
            is_sound &= not problems
    return is_sound
