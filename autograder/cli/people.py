"""`collect`, `roster`, `merge` and `attempt`: whose work is whose."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.cli.grading import show, warn
from autograder.course.folder import Course
from autograder.course.sharing import is_shared, share_with_group
from autograder.engine.terminal import counted
from autograder.errors import KitError
from autograder.gradebook.submission import Submission, submitters

if TYPE_CHECKING:
    from autograder.lms.filenames import Lms
    from autograder.lms.filing import Filing


def run_collect(assignment: str, source: Path, sheet: Path | None, time_format: str | None, regex: str | None) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    try:
        pattern = None if regex is None else re.compile(regex)
    except re.error as error:
        raise KitError(f"--id-pattern is not a regular expression: {error}. One that works: '([^/@]+)@'") from None
    from autograder.lms.collect import collect
    from autograder.lms.merge import merge

    filing = _filing(course, sheet, time_format)

    def refile(lms: "Lms | None") -> None:
        if lms:
            show(merge(course, name, filing, lms))

    collected = collect(source, course.submitted, name, filing, pattern, refile)
    show([*collected.lines(), *_time_lines(course, filing)])
    if collected.lms == "moodle" and not filing.people:
        warn(
            [
                "Moodle's numbers change with each assignment, and a team's looks like a person's. To file the work "
                "under the students' own ids, add --sheet with a grading worksheet that has ID numbers or emails."
            ]
        )
    show([f"Next: attnkit grade {name}"])
    _share(course, name)


def run_roster(path: Path) -> None:
    course = Course.here()
    from autograder.gradebook.roster import enrol, read_roster
    from autograder.lms.layout import read_sheet
    from autograder.lms.people import identify

    sheet, before = read_sheet(path), read_roster(course)
    if not (people := identify(sheet, before)):
        raise KitError(
            f"{path} has no ID numbers or email addresses, and Moodle's participant numbers do not last. "
            "Download the worksheet of an assignment that is not marked anonymously."
        )
    enrol(course, people.values(), overwrite=True)
    ids, known = {person.id for person in people.values()}, {person.id for person in before}
    lines = [f"Read {counted(len(ids), 'student')}: {len(ids - known)} new, with ids like {min(ids)}."]
    if sheet.lms == "moodle":
        lines += [f"Line {row.line} has no ID number or email: left out." for row in sheet.people if row not in people]
    if others := sorted(known - ids):
        lines.append(f"In the course but not in this file, and kept: {', '.join(others)}")
    show(lines)


def run_merge(assignment: str, sheet: Path, time_format: str | None) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    from autograder.lms.merge import merge

    filing = _filing(course, sheet, time_format)
    if not (filing.sheet and filing.sheet.lms and filing.people):
        raise KitError(
            f"{sheet} does not say who the LMS's numbers are. Give this assignment's Moodle grading worksheet, "
            "with ID numbers or email addresses, or the Canvas gradebook."
        )
    if lines := merge(course, name, filing, filing.sheet.lms):
        show([*lines, *_time_lines(course, filing), f"Next: attnkit grade {name}"])
    else:
        show([f"No work of {name} has to move."])
    _share(course, name)


def run_attempt(assignment: str, student: str, number: int | None) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    from autograder.lms.attempts import choose_attempt, describe_attempts

    folders = {other: course.submitted / other / name for other in submitters(course.submitted, name)}
    if student not in folders:
        raise KitError(f"There is no submitted/{student}/{name}/. Check the id against the folders in submitted/.")
    if number is None:
        return show(describe_attempts(folders[student]))
    teams = {other: Submission(folder).record.get("team") for other, folder in folders.items()}
    members = [other for other in folders if teams[other] == teams[student]] if teams[student] else [student]
    choose_attempt([folders[member] for member in members], number)
    _share(course, name)
    return show([f"Attempt {number} now counts for {', '.join(members)}.", f"Next: attnkit grade {name}"])


def _filing(course: Course, sheet: Path | None, time_format: str | None) -> "Filing":
    from autograder.gradebook.roster import read_roster
    from autograder.lms.filing import Filing

    return Filing.read(read_roster(course), sheet, course.settings, time_format)


def _time_lines(course: Course, filing: "Filing") -> list[str]:
    zone = course.settings.late.timezone
    line = f"The sheet's times were read in the zone {zone}. For another, set `late.timezone` and collect again."
    return [line] if filing.times else []


def _share(course: Course, name: str) -> None:
    if is_shared(course):
        share_with_group(course, name)
