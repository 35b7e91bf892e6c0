"""nbgrader hands each notebook to an exporter. These take over for the kit's assignments, and leave others to it."""

import fnmatch
import shutil
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import Exporter, HTMLExporter, NotebookExporter
from nbgrader.converters.base import NbGraderException

from autograder.course.folder import Course
from autograder.course.handout import make_handout
from autograder.course.release import release
from autograder.engine.result import Result
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.grading.batch import Summary, only_run
from autograder.grading.book import Book
from autograder.grading.grader import RESULT_FILE, Grader, confinement_warning, stored_result
from autograder.grading.standing import Entry
from autograder.grading.submission import submitters
from autograder.grading.worker import copy_side_files
from autograder.lms.text import printable
from autograder.reports.student import student_report


class _KitExporter(Exporter):
    """nbgrader makes its exporter after it has listed the work, and before it begins."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)  # type: ignore[no-untyped-call]
        self.converter: Any = kwargs["parent"]
        self.course = Course(Path(self.converter.coursedir.root))
        self.open = ExitStack()
        weakref.finalize(self, self.open.close)
        with self.explaining():
            pattern = self.converter.coursedir.assignment_id
            is_one = pattern in self.course.lessons
            self.names = [self.course.assignment(pattern)] if is_one else fnmatch.filter(self.course.taught, pattern)
            self.begin()

    def begin(self) -> None:
        pass

    def convert(self, assignment: str, student: str) -> str:
        raise NotImplementedError

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except KitError as error:
            self.open.close()
            self.converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def from_filename(self, filename: str, resources: Any = None, **kwargs: Any) -> Any:
        about = resources["nbgrader"]
        if about["assignment"] not in self.names:
            return super().from_filename(filename, resources, **kwargs)
        with self.explaining():
            return self.convert(about["assignment"], about["student"]), resources | {
                "output_extension": self.file_extension
            }

    def take_over(self, root: Path, assignment: str) -> list[str]:
        """Strike an assignment's folders from nbgrader's list, and return the students whom it is asked for."""
        work, directory = self.converter.assignments, self.converter.coursedir
        for folder in [folder for folder in work if Path(folder).name == assignment]:
            del work[folder]
        wanted, excluded = directory.student_id, directory.student_id_exclude.split(",")
        students = [
            name for name in submitters(root, assignment) if name == wanted or fnmatch.fnmatchcase(name, wanted)
        ]
        return [name for name in students if name not in excluded]

    def schedule(self, source: Path, destination: Path) -> None:
        """Put a folder on nbgrader's list. It gets the expected name, whatever the student called the file."""
        self.converter.assignments[str(source)] = [str(source / f"{source.name}.ipynb")]
        if self.names == [self.converter.coursedir.assignment_id]:
            self.converter.force = True
        else:  # forcing would also redo the assignments that are not the kit's
            shutil.rmtree(destination, ignore_errors=True)


class AssignmentExporter(_KitExporter, NotebookExporter):
    """`nbgrader generate_assignment`, and formgrader's Generate button, do what `attnkit release` does."""

    def convert(self, assignment: str, student: str) -> str:
        release(self.course, assignment)
        if not self.converter.no_database:
            with Book(self.course, assignment, self.converter.coursedir) as book:
                book.register()
        text: str = nbformat.writes(make_handout(self.course, assignment).released)
        return text + "\n"


@dataclass
class _Run:
    book: Book
    grader: Grader
    entries_before: dict[str, Entry]
    hashes_before: dict[str, str] = field(default_factory=dict)
    summary: Summary = field(default_factory=Summary)

    def record(self, result: Result) -> None:
        student = result.student
        is_resubmitted = self.hashes_before.get(student, result.submission_hash) != result.submission_hash
        (standing,) = self.book.record({student: result}, [student] * is_resubmitted)
        self.summary.add(standing, self.entries_before.get(student))


class AutogradeExporter(_KitExporter, NotebookExporter):
    def begin(self) -> None:
        self.runs: dict[str, _Run] = {}
        self.notebooks: dict[tuple[str, str], str] = {}
        self.waiting: set[tuple[str, str]] = set()
        is_forced = self.converter.force
        if self.names and (warning := confinement_warning(self.course)):
            self.converter.log.warning("%s", warning)
        for name in self.names:
            if students := self.take_over(self.course.submitted, name):
                self._plan(name, students, is_forced)
        self._end_if_done()

    def _plan(self, name: str, students: list[str], is_forced: bool) -> None:
        with only_run(self.course, name):  # held no longer: nbgrader does not say when a run has failed
            book = self.open.enter_context(Book(self.course, name, self.converter.coursedir))
            run = self.runs[name] = _Run(book, Grader(self.course, book.template), book.entries())
            self.open.callback(run.grader.close)
            book.register()
        for student in students:
            submission, before = run.grader.submission(student), stored_result(self.course, name, student)
            if before and not is_forced and run.grader.is_current(before, submission):
                self.converter.log.info("Unchanged: %s", submission.folder)
                run.record(before)
                continue
            run.hashes_before |= {student: before.submission_hash} if before else {}
            self.schedule(submission.folder, self.course.autograded / student / name)
            self.waiting.add((name, student))

    def convert(self, assignment: str, student: str) -> str:
        """nbgrader asks twice, to sanitise and to run. The first time does both."""
        if (assignment, student) in self.notebooks:
            self.waiting.discard((assignment, student))
            self._end_if_done()
            return self.notebooks.pop((assignment, student))
        run = self.runs[assignment]
        submission, folder = run.grader.submission(student), self.course.autograded / student / assignment
        shutil.rmtree(folder, ignore_errors=True)  # nbgrader has copied the student's other files, and would serve them
        result, self.notebooks[assignment, student] = run.grader.grade(submission)
        copy_side_files(submission, folder)
        write_atomically(folder / RESULT_FILE, result.to_json().encode())
        run.record(result)
        return self.notebooks[assignment, student]

    def _end_if_done(self) -> None:
        if self.waiting:
            return
        self.open.close()
        for run in self.runs.values():
            for move in run.summary.moves():
                self.converter.log.warning("Grade moved: %s", printable(move))
            for student, reasons in run.summary.need_a_person.items():
                text = " ".join(reason.text("en") for reason in reasons)
                self.converter.log.warning("Needs a person: %s", printable(f"{student}: {text}"))


class FeedbackExporter(_KitExporter, HTMLExporter):
    """Reports are always written afresh, so that they show the latest manual marks."""

    def begin(self) -> None:
        self.books: dict[str, Book] = {}
        for name in self.names:
            students = self.take_over(self.course.autograded, name)
            book = self.books[name] = self.open.enter_context(Book(self.course, name, self.converter.coursedir))
            book.register()
            for student in students:
                if book.valid_result(student):
                    self.schedule(self.course.autograded / student / name, self.course.feedback / student / name)
                else:
                    self.converter.log.warning("No feedback for %s: run autograde first.", printable(student))

    def convert(self, assignment: str, student: str) -> str:
        result = stored_result(self.course, assignment, student)
        if result is None:
            raise KitError(f"The result of {student} has gone. Run autograde again.")
        return student_report(self.books[assignment].record({student: result})[0])
