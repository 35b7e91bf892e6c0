"""One assignment in nbgrader's gradebook, read and written in bulk: its own API commits once for every cell."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from nbgrader import api
from sqlalchemy import exc, insert, select, update

from autograder.build.handout import released_notebook
from autograder.course.folder import Course
from autograder.course.sharing import share_with_group
from autograder.engine.model.result import Result
from autograder.gradebook.cells import SET_ASIDE, register_cells
from autograder.gradebook.configuration import course_directory, require_same_folders
from autograder.gradebook.database import explaining_database_errors, is_absent, lost_gradebook, open_gradebook
from autograder.gradebook.due_dates import DueDates
from autograder.gradebook.grader import Grader, stored_result, valid_result
from autograder.gradebook.memory import Memory
from autograder.gradebook.notice import write_notice
from autograder.gradebook.slip_days import SlipDays
from autograder.gradebook.student_grade import GradebookEntry, Mark, StudentGrade, gradebook_id, student_grade
from autograder.gradebook.submission import Submission, submitters

_CHUNK = 500
_LATE_PERCENT = "late_percent"


class AssignmentGradebook:
    def __init__(self, course: Course, name: str, step: Any = None, *, may_start_afresh: bool = False) -> None:
        """`step` is the part of nbgrader that calls, with its configuration.

        `may_start_afresh` accepts a gradebook that has lost an assignment which was graded before.
        """
        self.course, self.released = course, released_notebook(course, name)
        self.directory = step.coursedir if step else course_directory(course)
        self.config = (step or self.directory).config
        require_same_folders(course, self.directory)
        must_be_known = course.has_results(name) and not may_start_afresh
        if must_be_known and is_absent(self.directory):
            raise lost_gradebook(self.directory, name)
        self._gradebook = open_gradebook(self.directory)
        self._session = self._gradebook.db
        self._slip_days = SlipDays(course, name, self._session)
        self._grader: Grader | None = None
        self._notebook_id: str | None = None
        self._assignment_id: str | None = None
        self._find_cells()
        self.was_lost = course.has_results(name) and not self._notebook_id
        if must_be_known and self.was_lost:
            self.close()
            raise lost_gradebook(self.directory, name)

    def __enter__(self) -> "AssignmentGradebook":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def session(self) -> Any:
        return self._session

    def close(self) -> None:
        self._gradebook.close()
        if self._grader:
            self._grader.close()
        if self.directory.groupshared:
            share_with_group(self.course, self.released.assignment)

    def _find_cells(self) -> None:
        name = self.released.assignment
        with explaining_database_errors():
            notebook = (
                self._session.query(api.Notebook)
                .join(api.Assignment)
                .filter(api.Notebook.name == name, api.Assignment.name == name)
                .first()
            )
            self._notebook_id, self._assignment_id = (notebook.id, notebook.assignment_id) if notebook else (None, None)
            tasks = notebook.task_cells if notebook else []
            self._graded = {cell.id: cell.name for cell in [*(notebook.grade_cells if notebook else []), *tasks]}
            self._commented = {cell.id: cell.name for cell in [*(notebook.solution_cells if notebook else []), *tasks]}
            self._memory = Memory(self._session, name)
            due = self._session.scalar(select(api.Assignment.duedate).where(api.Assignment.name == name))
            self.due_dates = DueDates.read(self.course.settings, name, due, self._memory)
            self._session.commit()

    def register(self) -> None:
        """Bring the gradebook's cells, points and due date up to date."""
        before = {*self._graded, *self._commented}
        with explaining_database_errors():
            assignment = register_cells(self._gradebook, self.course, self.released, self._memory)
            self.due_dates.copy_due_date(assignment, self._memory)
            self._session.commit()
            self._find_cells()
            if {*self._graded, *self._commented} - before:
                for students in _chunks(list(self._submissions(None))):
                    self._ensure_rows(students)
            self._session.commit()

    def entries(self, students: Collection[str] | None = None) -> dict[str, GradebookEntry]:
        with explaining_database_errors():
            submissions = self._submissions(students)
            entries = {
                row.notebook: GradebookEntry(
                    penalty=row.penalty, extension=self.due_dates.entered_extension(row), name=_name(row)
                )
                for row in submissions.values()
            }
            set_aside, percents = self._memory.recall(SET_ASIDE), self._memory.recall(_LATE_PERCENT)
            for notebook, entry in entries.items():
                entry.late_percent = percents.get(notebook)
            for notebooks in _chunks(list(entries)):
                for row in self._rows(api.Grade, self._graded, notebooks):
                    mark = Mark(row.auto_score, row.manual_score, row.extra_credit, row.needs_manual_grade)
                    if kept := set_aside.get(row.id):
                        mark.manual, mark.extra = kept["manual"], kept["extra"]
                    entries[row.notebook_id].marks[self._graded[row.cell_id]] = mark
                for row in self._rows(api.Comment, self._commented, notebooks):
                    if row.manual_comment:
                        entries[row.notebook_id].comments[self._commented[row.cell_id]] = row.manual_comment
            return {student: entries[row.notebook] for student, row in submissions.items()}

    def disagreements(self) -> list[str]:
        """Due dates and extensions on which the gradebook and `grading.toml` differ."""
        with explaining_database_errors():
            rows = self._submissions(None)
        entered = {student: self.due_dates.entered_extension(row) for student, row in rows.items()}
        return self.due_dates.disagreements({student: extension for student, extension in entered.items() if extension})

    def strangers(self, students: list[str]) -> list[str]:
        with explaining_database_errors():
            known = set(self._session.scalars(select(api.Student.id)))
        return [student for student in students if gradebook_id(student) not in known]

    def flag_resubmitted(self, students: list[str]) -> None:
        """Where the work has changed since its result, manual marks stay but ask for another look."""
        name = self.released.assignment
        changed = [
            student
            for student in students
            if (result := stored_result(self.course, name, student))
            and result.submission_hash != Submission(self.course.submitted / student / name).hash
        ]
        table = api.Grade.__table__
        with explaining_database_errors():
            for chunk in _chunks(changed):
                notebooks = [row.notebook for row in self._submissions(chunk).values()]
                marked = table.c.notebook_id.in_(notebooks) & table.c.manual_score.is_not(None)
                self._session.execute(update(table).where(marked).values(needs_manual_grade=True))
            self._session.commit()

    def record(self, results: Mapping[str, Result]) -> list[StudentGrade]:
        """In one transaction, and only what differs. Manual marks, extra credit and comments are never written."""
        with explaining_database_errors():
            try:
                self._ensure_rows(list(results))
            except exc.IntegrityError:  # a run on another assignment has just entered the same student
                self._session.rollback()
                self._ensure_rows(list(results))
            submissions, entries = self._submissions(results), self.entries(results)
            notebooks = [row.notebook for row in submissions.values()]
            ids = {
                (row.notebook_id, self._graded[row.cell_id]): row.id
                for row in self._rows(api.Grade, self._graded, notebooks)
            }
            changes: dict[Any, list[dict[str, Any]]] = {
                api.Grade: [],
                api.SubmittedNotebook: [],
                api.SubmittedAssignment: [],
            }
            grades = [self._grade(student, result, entries[student]) for student, result in results.items()]
            for grade in grades:
                row = submissions[grade.student]
                for item in self.released.items:
                    mark, auto = grade.mark(item), grade.auto_score(item)
                    needs_review = _needs_review(mark, auto, item.points)
                    if (auto, needs_review) != (mark.auto, mark.needs_review):
                        mark.auto, mark.needs_review = auto, needs_review
                        changes[api.Grade].append(
                            {"id": ids[row.notebook, item.cell], "auto_score": auto, "needs_manual_grade": needs_review}
                        )
                if abs(grade.penalty - (row.penalty or 0)) > 1e-4:
                    changes[api.SubmittedNotebook].append(
                        {"id": row.notebook, "late_submission_penalty": grade.penalty or None}
                    )
                if grade.late.percent != (grade.entry.late_percent or 0):
                    self._memory.remember(_LATE_PERCENT, row.notebook, grade.late.percent)
                grade.entry.penalty = grade.penalty
                timestamp = grade.handed_in.replace(tzinfo=None) if grade.handed_in else None
                extension = self.due_dates.copy_extension(grade.student, row, self._memory)
                if (timestamp, extension) != (row.timestamp, row.extension):
                    changes[api.SubmittedAssignment].append(
                        {"id": row.id, "timestamp": timestamp, "extension": extension}
                    )
            for table, rows in changes.items():
                if rows:
                    self._session.execute(update(table), rows)
            self._session.commit()
        name = self.released.assignment
        for grade in grades:
            write_notice(self.course.autograded / grade.student / name / f"{name}.ipynb", grade, self.course.words())
        return grades

    def student_grades(self) -> list[StudentGrade]:
        """Everyone in the gradebook or in `submitted/`. A result for other work or other points counts as none."""
        course, name = self.course, self.released.assignment
        entries = self.entries()
        with explaining_database_errors():
            people = self._session.execute(select(api.Student.id, api.Student.last_name, api.Student.first_name)).all()
        folders = self._folders()
        names = {folders.get(row.id, row.id): _name(row) for row in people}
        grades = []
        for student in sorted({*names, *submitters(course.submitted, name)}):
            # Without its rows, nobody knows what manual marks went with a result.
            result = valid_result(course, self.released, student) if student in entries else None
            grade = self._grade(student, result, entries.get(student) or GradebookEntry(name=names.get(student, "")))
            if grade.status != "missing" or not self._is_another_assignments_id(student):
                grades.append(grade)
        return grades

    def is_outdated(self, result: Result) -> bool:
        self._grader = self._grader or Grader(self.course, self.released)
        return self._grader.is_outdated(result)

    def _grade(self, student: str, result: Result | None, entry: GradebookEntry) -> StudentGrade:
        return student_grade(
            self.course, self.released, student, result, entry, self.due_dates, self._slip_days.available
        )

    def _is_another_assignments_id(self, student: str) -> bool:
        """Moodle numbers its participants afresh for each assignment."""
        folders = list((self.course.submitted / student).glob("[!.]*/"))
        return bool(folders) and all(Submission(folder).has_participant_number for folder in folders)

    def _submissions(self, students: Collection[str] | None) -> dict[str, Any]:
        handed, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            select(
                handed.student_id,
                handed.id,
                handed.timestamp,
                handed.extension,
                api.Student.last_name,
                api.Student.first_name,
                notebook.id.label("notebook"),
                notebook.late_submission_penalty.label("penalty"),
            )
            .join_from(handed, notebook)
            .join(api.Student, api.Student.id == handed.student_id)
            .where(handed.assignment_id == self._assignment_id, notebook.notebook_id == self._notebook_id)
        )
        folders = self._folders() if students is None else {gradebook_id(student): student for student in students}
        query = query if students is None else query.where(handed.student_id.in_(list(folders)))
        return {folders.get(row.student_id, row.student_id): row for row in self._session.execute(query)}

    def _folders(self) -> dict[str, str]:
        """Students' ids by those that the gradebook has for them."""
        roots = (self.course.submitted, self.course.autograded)
        return {gradebook_id(folder.name): folder.name for root in roots for folder in root.glob("*")}

    def _rows(self, model: Any, cells: Collection[str], notebooks: list[str]) -> list[Any]:
        table = model.__table__
        return list(
            self._session.execute(
                select(table).where(table.c.cell_id.in_(list(cells)), table.c.notebook_id.in_(notebooks))
            )
        )

    def _ensure_rows(self, students: list[str]) -> None:
        ids = set(map(gradebook_id, students))
        known = set(self._session.scalars(select(api.Student.id).where(api.Student.id.in_(ids))))
        self._insert(api.Student, [{"id": id} for id in sorted(ids - known)])
        submissions = self._submissions(students)
        new = {gradebook_id(student): api.new_uuid() for student in students if student not in submissions}
        self._insert(
            api.SubmittedAssignment,
            [{"id": id, "assignment_id": self._assignment_id, "student_id": student} for student, id in new.items()],
        )
        self._insert(
            api.SubmittedNotebook, [{"assignment_id": id, "notebook_id": self._notebook_id} for id in new.values()]
        )
        notebooks = [row.notebook for row in (self._submissions(students) if new else submissions).values()]
        for model, cells in ((api.Grade, self._graded), (api.Comment, self._commented)):
            present = {(row.notebook_id, row.cell_id) for row in self._rows(model, cells, notebooks)}
            self._insert(
                model, [{"notebook_id": n, "cell_id": c} for n in notebooks for c in cells if (n, c) not in present]
            )

    def _insert(self, model: Any, rows: list[dict[str, Any]]) -> None:
        if rows:
            self._session.execute(insert(model.__table__), rows)


def class_due_date(course: Course, name: str, step: Any = None) -> datetime | None:
    """Without anyone's extension. None also where there is no gradebook to ask."""
    if course.is_repository or is_absent(step.coursedir if step else course_directory(course)):
        return None
    with AssignmentGradebook(course, name, step, may_start_afresh=True) as gradebook:
        return gradebook.due_dates.of_class


def _name(row: Any) -> str:
    return " ".join(filter(None, (row.last_name, row.first_name)))


def _needs_review(mark: Mark, auto: float | None, points: float) -> bool:
    if mark.manual is None:
        return auto is None and points > 0
    is_now_a_cap = auto is not None and mark.auto is not None and mark.auto <= mark.manual < auto
    return mark.needs_review or is_now_a_cap


def _chunks(items: list[str]) -> list[list[str]]:
    return [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
