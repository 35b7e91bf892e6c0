"""One assignment in nbgrader's gradebook, read and written in bulk: its own API commits once for every cell."""

from collections.abc import Collection, Mapping
from typing import Any

from nbgrader import api
from sqlalchemy import exc, insert, select, update

from autograder.build.handout import released_notebook
from autograder.course.folder import Course
from autograder.engine.model.result import Result
from autograder.gradebook.database import (
    course_directory,
    explaining_database_errors,
    open_gradebook,
    register,
    require_usual_folders,
)
from autograder.gradebook.grader import stored_result
from autograder.gradebook.student_grade import GradebookEntry, Mark, StudentGrade, gradebook_id, student_grade
from autograder.gradebook.submission import Submission, submitters

_CHUNK = 500


class AssignmentGradebook:
    def __init__(self, course: Course, name: str, directory: Any = None) -> None:
        self.course, self.released = course, released_notebook(course, name)
        directory = directory or course_directory(course)
        require_usual_folders(directory)
        self._gradebook = open_gradebook(directory)
        self._session = self._gradebook.db
        self._notebook_id: str | None = None
        self._assignment_id: str | None = None
        self._find_cells()

    def __enter__(self) -> "AssignmentGradebook":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._gradebook.close()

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
            self._session.commit()

    def register(self) -> None:
        """Bring the gradebook's cells, points and due date up to date."""
        before = {*self._graded, *self._commented}
        with explaining_database_errors():
            register(self._gradebook, self.course, self.released)
            self._find_cells()
            if {*self._graded, *self._commented} - before:
                for students in _chunks(list(self._submissions(None))):
                    self._ensure_rows(students)
            self._session.commit()

    def entries(self, students: Collection[str] | None = None) -> dict[str, GradebookEntry]:
        with explaining_database_errors():
            submissions = self._submissions(students)
            entries = {
                row.notebook: GradebookEntry(penalty=row.penalty, timestamp=row.timestamp)
                for row in submissions.values()
            }
            for notebooks in _chunks(list(entries)):
                for row in self._rows(api.Grade, self._graded, notebooks):
                    mark = Mark(row.auto_score, row.manual_score, row.extra_credit, row.needs_manual_grade)
                    entries[row.notebook_id].marks[self._graded[row.cell_id]] = mark
                for row in self._rows(api.Comment, self._commented, notebooks):
                    if row.manual_comment:
                        entries[row.notebook_id].comments[self._commented[row.cell_id]] = row.manual_comment
            return {student: entries[row.notebook] for student, row in submissions.items()}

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
            grades = [
                student_grade(self.course, self.released, student, result, entries[student])
                for student, result in results.items()
            ]
            for grade in grades:
                row = submissions[grade.student]
                for item in self.released.items:
                    mark, auto = grade.mark(item), grade.auto_score(item)
                    needs_review = (auto is None and item.points > 0) if mark.manual is None else mark.needs_review
                    if (auto, needs_review) != (mark.auto, mark.needs_review):
                        mark.auto, mark.needs_review = auto, needs_review
                        changes[api.Grade].append(
                            {"id": ids[row.notebook, item.cell], "auto_score": auto, "needs_manual_grade": needs_review}
                        )
                if abs(grade.penalty - (row.penalty or 0)) > 1e-4:
                    changes[api.SubmittedNotebook].append(
                        {"id": row.notebook, "late_submission_penalty": grade.penalty or None}
                    )
                grade.entry.penalty = grade.penalty
                timestamp = grade.handed_in.replace(tzinfo=None) if grade.handed_in else None
                if timestamp != row.timestamp:
                    changes[api.SubmittedAssignment].append({"id": row.id, "timestamp": timestamp})
            for table, rows in changes.items():
                if rows:
                    self._session.execute(update(table), rows)
            self._session.commit()
        return grades

    def student_grades(self) -> list[StudentGrade]:
        """Everyone in the gradebook or in `submitted/`. A result that is out of date counts as none."""
        course, name = self.course, self.released.assignment
        entries = self.entries()
        with explaining_database_errors():
            people = self._session.execute(select(api.Student.id, api.Student.last_name, api.Student.first_name)).all()
        folders = self._folders()
        names = {folders.get(id, id): " ".join(filter(None, parts)) for id, *parts in people}
        grades = []
        for student in sorted({*names, *submitters(course.submitted, name)}):
            grade = student_grade(
                course, self.released, student, self.valid_result(student), entries.get(student, GradebookEntry())
            )
            grade.name = names.get(student) or grade.name
            if grade.status != "missing" or not self._is_another_assignments_id(student):
                grades.append(grade)
        return grades

    def valid_result(self, student: str) -> Result | None:
        result = stored_result(self.course, self.released.assignment, student)
        folder = self.course.submitted / student / self.released.assignment
        if result is None or (folder.is_dir() and Submission(folder).hash != result.submission_hash):
            return None
        points = {item.name: item.points for item in self.released.items if item.kind in ("exercise", "test")}
        is_repriced = result.status == "graded" and points != {
            name: item.max_score for name, item in result.scored.items()
        }
        return None if is_repriced else result

    def _is_another_assignments_id(self, student: str) -> bool:
        """Moodle numbers its participants afresh for each assignment."""
        folders = list((self.course.submitted / student).glob("[!.]*/"))
        return bool(folders) and all(Submission(folder).record.get("lms") == "moodle" for folder in folders)

    def _submissions(self, students: Collection[str] | None) -> dict[str, Any]:
        handed, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            select(
                handed.student_id,
                handed.id,
                handed.timestamp,
                notebook.id.label("notebook"),
                notebook.late_submission_penalty.label("penalty"),
            )
            .join_from(handed, notebook)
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


def _chunks(items: list[str]) -> list[list[str]]:
    return [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
