"""Grade a class. Workers may do the grading; only this process writes gradebook and reports."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

import filelock
from tqdm import tqdm

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.words import Message, Words
from autograder.errors import KitError
from autograder.gradebook import worker
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.exchange import collect_again
from autograder.gradebook.grader import Grader
from autograder.gradebook.student_grade import GradebookEntry, StudentGrade

_PER_TRANSACTION = 20


@dataclass
class Summary:
    graded: int = 0
    unchanged: int = 0
    without_a_time: int = 0
    """Submissions that have a due date, but nothing that says when they came."""
    totals: list[float] = field(default_factory=list)
    moved: dict[str, tuple[float, float | None]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    need_a_person: dict[str, list[Message]] = field(default_factory=dict)

    def add(self, grade: StudentGrade, before: float | None) -> None:
        now = grade.total
        self.without_a_time += bool(grade.late.due and not grade.late.handed_in and not grade.late.days)
        if grade.status in ("graded", "unmarked"):
            self.totals.append(grade.score_so_far)
        if before is not None and (now is None or abs(now - before) > 1e-3):
            self.moved[grade.student] = before, now
        if reasons := grade.needs_a_person:
            self.need_a_person[grade.student] = reasons

    def for_a_person(self) -> tuple[int, list[str]]:
        """How many only await a mark, and a line for each of the others."""
        lines = [
            f"{student}: {' '.join(reason.text(Words()) for reason in reasons)}"
            for student, reasons in sorted(self.need_a_person.items())
            if [reason.key for reason in reasons] != ["person.unmarked"]
        ]
        return len(self.need_a_person) - len(lines), lines

    def moves(self) -> list[str]:
        return [
            f"{student}: {old:g} -> {'no grade' if new is None else f'{new:g}'}"
            for student, (old, new) in sorted(self.moved.items())
        ]


def grade_class(
    gradebook: AssignmentGradebook,
    students: list[str],
    pool: ProcessPoolExecutor,
    force: bool,
    report: Callable[[StudentGrade], object],
) -> Summary:
    """`attnkit grade`: in parallel, with reports. The pool's workers have run `worker.prepare`."""
    summary, course, assignment = Summary(), gradebook.course, gradebook.released.assignment
    grade_one = partial(worker.grade, course.root, gradebook.released)
    with _only_run(gradebook, students) as entries:
        try:
            pending = as_completed([pool.submit(grade_one, student, force) for student in students])
            with tqdm(pending, assignment, len(students), unit=" notebooks", disable=None, leave=False) as finished:
                for grade in _recorded(gradebook, (job.result() for job in finished), entries, summary):
                    report(grade)
        except BrokenProcessPool:
            raise KitError(
                "A worker was killed, perhaps for memory. Run this again to finish, with fewer --jobs."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)  # no worker may write once the lock is gone
    return summary


def grade_in_turn(
    gradebook: AssignmentGradebook,
    students: list[str],
    force: bool,
    before: Callable[[str], None],
    after: Callable[[str], None],
) -> Summary:
    """`nbgrader autograde`: in this process, which may be a Jupyter server or someone's script."""
    summary = Summary()
    with _only_run(gradebook, students) as entries, closing(Grader(gradebook.course, gradebook.released)) as grader:
        for student in students:
            graded = worker.grade_with(grader, student, force, before)
            list(_recorded(gradebook, [graded], entries, summary))
            if graded.is_new:
                after(student)
    return summary


@contextmanager
def grading_lock(course: Course, assignment: str) -> Iterator[None]:
    lock = filelock.FileLock(course.private / f"{assignment}.lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise KitError(f"Another run is grading {assignment}. Wait for it to end, then run this again.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _only_run(gradebook: AssignmentGradebook, students: list[str]) -> Iterator[dict[str, GradebookEntry]]:
    """Keep other runs out and prepare the gradebook. Gives what the gradebook held."""
    course, assignment = gradebook.course, gradebook.released.assignment
    with grading_lock(course, assignment):
        load_bundle(course, assignment, hidden=True)  # so that no worker compiles, or meets a fault of the course
        entries = gradebook.entries()
        gradebook.register()
        # Before any result is replaced, so that a killed run cannot lose the fact.
        gradebook.flag_resubmitted(
            [student for student in students if student in entries and entries[student].is_marked]
        )
        yield entries


def _recorded(
    gradebook: AssignmentGradebook, work: Iterable[worker.Graded], entries: dict[str, GradebookEntry], summary: Summary
) -> Iterator[StudentGrade]:
    remaining = iter(work)
    while chunk := {item.result.student: item for item in itertools.islice(remaining, _PER_TRANSACTION)}:
        for grade in gradebook.record({student: item.result for student, item in chunk.items()}):
            graded, entry = chunk[grade.student], entries.get(grade.student, GradebookEntry())
            summary.graded += graded.is_new
            summary.unchanged += not graded.is_new
            summary.add(grade, entry.last_total(gradebook.released, graded.earlier_scores, grade.late.percent))
            if advice := collect_again(gradebook, grade):
                summary.warnings.append(advice)
            yield grade
