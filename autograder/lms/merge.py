"""Move work that was collected under the LMS's numbers to the students' lasting ids, with its marks."""

import shutil
from pathlib import Path

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradebook.batch import grading_lock
from autograder.gradebook.moves import move_submission, remove_if_unused
from autograder.gradebook.roster import enrol, transaction
from autograder.gradebook.student_grade import gradebook_id
from autograder.gradebook.submission import TIMESTAMP, Submission, kept_submission, submitters
from autograder.lms.filenames import Label, Lms
from autograder.lms.filing import Filing, Owner
from autograder.lms.store import history_of, write_record


def merge(course: Course, assignment: str, filing: Filing, lms: Lms) -> list[str]:
    """Returns the summary's lines."""
    collected = {*submitters(course.submitted, assignment), *submitters(course.autograded, assignment)}
    records = {student: kept_submission(course, student, assignment).record for student in sorted(collected)}
    labels = [
        Label(student, "", record.get("name"))
        for student, record in records.items()
        if record.get("lms") == lms and "lms_id" not in record
    ]
    owners = filing.owners(labels, lms)
    moves = _in_order({old: new for old, new in owners.items() if new and new[0].record}, set(records), assignment)
    if filing.people:
        enrol(course, filing.people.values(), overwrite=False)
    lines = []
    if moves:
        with grading_lock(course, assignment), transaction(course) as session:
            for old, new in moves.items():
                move_submission(session, assignment, gradebook_id(old), [owner.student for owner in new])
                session.commit()  # first, so that running it again finishes what a killed run began
                _move_files(course, assignment, old, new)
            for old in moves.keys() - {owner.student for new in moves.values() for owner in new}:
                remove_if_unused(session, gradebook_id(old))
    for old, new in moves.items():
        if (students := [owner.student for owner in new]) != [old]:
            lines.append(f"Moved {assignment} of {old} to {', '.join(students)}, with its marks.")
            if old in course.settings.of(assignment).extensions:
                lines.append(f"  In grading.toml, the extension for {old} must now be for {', '.join(students)}.")
    return lines + [f"{old} is not in the sheet, and stays as it is." for old, new in owners.items() if not new]


def _in_order(moves: dict[str, list[Owner]], taken: set[str], assignment: str) -> dict[str, list[Owner]]:
    """One person's ID number may be another's participant number, who then has to move first."""
    ordered: dict[str, list[Owner]] = {}
    while waiting := [old for old in moves if old not in ordered]:
        blocked = {old: {owner.student for owner in moves[old]} & (taken - {old}) for old in waiting}
        if all(blocked.values()):
            old = waiting[0]
            raise KitError(
                f"{assignment} of {old} belongs to {min(blocked[old])}, under whose id there is work already. Nothing "
                "was moved. Take the folder that should not count out of submitted/ and autograded/, and try again."
            )
        old = next(old for old in waiting if not blocked[old])
        ordered[old] = moves[old]
        taken = (taken - {old}) | {owner.student for owner in moves[old]}
    return ordered


def _move_files(course: Course, assignment: str, old: str, new: list[Owner]) -> None:
    def folders(student: str) -> list[Path]:
        work = course.submitted / student / assignment
        return [work, history_of(work), course.autograded / student / assignment]

    for owner in new:
        for source, target in zip(folders(old), folders(owner.student), strict=True):
            if source.is_dir() and source != target:
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    for owner in new:
        work, history, graded = folders(owner.student)
        for folder in filter(Path.is_dir, [work, graded, *history.glob("*/")]):
            write_record(folder, Submission(folder).record | dict(owner.record))
        for folder in filter(Path.is_dir, [work, graded]):
            if owner.timestamp and not (folder / TIMESTAMP).exists():
                write_atomically(folder / TIMESTAMP, owner.timestamp)
    if old not in [owner.student for owner in new]:
        for folder in [*folders(old), course.feedback / old / assignment]:
            shutil.rmtree(folder, ignore_errors=True)
        own = [root / old for root in (course.submitted, course.autograded, course.feedback)]
        for folder in [course.submitted / old / ".earlier", *own]:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
