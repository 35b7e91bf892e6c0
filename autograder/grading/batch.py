"""`attnkit grade`: a whole class in parallel. Workers grade; only this process writes gradebook and reports."""

import itertools
from collections.abc import Iterator
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, field

import filelock
from tqdm import tqdm

from autograder.course.folder import Course
from autograder.course.packs import compile_missing
from autograder.engine.messages import Message
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.grading import worker
from autograder.grading.book import Book
from autograder.grading.standing import Entry, Standing
from autograder.grading.submission import Submission
from autograder.pool import worker_pool
from autograder.reports.student import report_path, student_report

_PER_TRANSACTION = 20


@dataclass
class Summary:
    graded: int = 0
    unchanged: int = 0
    totals: list[float] = field(default_factory=list)
    moved: dict[str, tuple[float, float | None]] = field(default_factory=dict)
    need_a_person: dict[str, list[Message]] = field(default_factory=dict)

    def add(self, standing: Standing, before: Entry | None) -> None:
        now = standing.score_so_far if standing.status in ("graded", "unmarked") else None
        self.totals += [] if now is None else [now]
        if before and before.total is not None and (now is None or abs(now - before.total) > 1e-3):
            self.moved[standing.student] = before.total, now
        if reasons := standing.needs_a_person:
            self.need_a_person[standing.student] = reasons

    def moves(self) -> list[str]:
        return [
            f"{student}: {old:g} -> {'no grade' if new is None else f'{new:g}'}"
            for student, (old, new) in sorted(self.moved.items())
        ]


@contextmanager
def only_run(course: Course, assignment: str) -> Iterator[None]:
    try:
        with filelock.FileLock(course.private / f"{assignment}.lock", timeout=0):
            yield
    except filelock.Timeout:
        raise KitError(f"Another run is grading {assignment}. Wait for it to end, then run this again.") from None


def grade_class(course: Course, assignment: str, students: list[str], jobs: int, force: bool) -> Summary:
    summary = Summary()
    with only_run(course, assignment), Book(course, assignment) as book:
        compile_missing(course, [assignment], hidden=True)
        before = book.entries()
        book.register()
        with (
            worker_pool(min(jobs, len(students)), worker.prepare, course.root, book.template) as pool,
            tqdm(total=len(students), unit=" notebooks", desc=assignment, disable=None, leave=False) as progress,
        ):
            pending = as_completed([pool.submit(worker.grade, student, force) for student in students])
            while True:
                finished = []
                for job in itertools.islice(pending, _PER_TRANSACTION):
                    try:
                        finished.append(job.result())
                    except BrokenProcessPool:
                        raise KitError(
                            "A worker was killed, perhaps for memory. Run this again to finish, with fewer --jobs."
                        ) from None
                    progress.update()
                if not finished:
                    return summary
                summary.graded += sum(item.is_new for item in finished)
                summary.unchanged += sum(not item.is_new for item in finished)
                resubmitted = [item.result.student for item in finished if item.is_resubmitted]
                for standing in book.record({item.result.student: item.result for item in finished}, resubmitted):
                    _write_report(course, standing)
                    summary.add(standing, before.get(standing.student))


def _write_report(course: Course, standing: Standing) -> None:
    assignment = standing.template.assignment
    path, page = report_path(course, assignment, standing.student), student_report(standing).encode()
    worker.copy_side_files(Submission(course.submitted / standing.student / assignment), path.parent)
    if not path.is_file() or path.read_bytes() != page:
        write_atomically(path, page)
