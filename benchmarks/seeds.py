"""List the known mistakes that the hidden cases miss under some seed. `attnkit verify` tries one seed only.

python benchmarks/seeds.py 11_translation --seeds 200
"""

import warnings
from collections import Counter
from collections.abc import Iterator

import click
import numpy as np
from labelled import built_in_course

from autograder.build.cases import draw_cases
from autograder.build.catalogue import Reference, reference_programs
from autograder.build.declarations import forms_of, load_declaration
from autograder.course.folder import Course


def missed(course: Course, name: str, seeds: int) -> Iterator[str]:
    """A mistake's id, once for each seed under which it passes. Random exercises have their own bound."""
    lesson, tolerance = course.lessons[name], course.rules(name).tolerance
    programs = reference_programs(course, name)
    for exercise in lesson.answers:
        path = lesson.declaration(exercise)
        declared, reference = load_declaration(path), Reference(exercise, programs)
        drawings = [draw_cases(declared, exercise, f"seed {number}", path)[1] for number in range(seeds)]
        if any(case.is_sampled for case in drawings[0]):
            continue
        for form in (form for mistake in declared.mistakes for form in forms_of(exercise, mistake)):
            with reference.edited([form]):
                for cases in drawings:
                    if not any(reference.verdict(case, tolerance).fault for case in cases):
                        yield form.id


@click.command(help=__doc__)
@click.argument("assignments", nargs=-1)
@click.option("--seeds", default=60, show_default=True)
def main(assignments: tuple[str, ...], seeds: int) -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    course, total = built_in_course(), 0
    for name in assignments or course.lessons:
        counts = Counter(missed(course, name, seeds))
        total += counts.total()
        click.echo(f"{name}: " + (", ".join(f"{id} {count} times" for id, count in counts.items()) or "none missed"))
    raise SystemExit(bool(total))


if __name__ == "__main__":
    main()
