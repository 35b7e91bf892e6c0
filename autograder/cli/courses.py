"""`init`, `release`, `new` and `verify`."""

from pathlib import Path

import click

from autograder.authoring.verify import leaks, verify_answers
from autograder.course.folder import Course
from autograder.course.handout import make_handout
from autograder.course.packs import compile_missing
from autograder.course.release import release, released_files, stale_files, withdraw
from autograder.pool import all_cores, worker_pool


def run_release(assignment: str | None) -> None:
    course = Course.here()
    for name in [course.assignment(assignment)] if assignment else course.taught:
        release(course, name)


def run_verify(assignment: str | None) -> bool:
    course = Course.here()
    names = [course.assignment(assignment)] if assignment else course.taught
    compile_missing(course, names, hidden=True)
    is_sound = True
    with worker_pool(min(all_cores(), len(names)) or 1) as pool:
        stubs = {
            name: [c.source for c in make_handout(course, name).released.cells if c.cell_type == "code"]
            for name in names
        }
        jobs = {name: pool.submit(verify_answers, course.root, name, stubs[name]) for name in names}
        for name, job in jobs.items():
            files = released_files(course, name)
            files |= {path: path.read_bytes() for path in (course.released / name).rglob("*") if path.is_file()}
            problems = [f"{path.name} is out of date. Run `attnkit release`." for path in stale_files(course, name)]
            problems += leaks(course, name, files)
            forms, wrong_answers = job.result()
            problems += wrong_answers
            counts = f"{len(course.lessons[name].answers)} exercises, {forms} forms of known mistakes"
            click.echo(f"{'✗' if problems else '✓'} {name}: {counts}")
            for problem in problems:
                click.echo(f"    {problem}")
            is_sound &= not problems
    return is_sound
