"""Manual marks and comments in bulk: what there is to mark, what was handed to markers, and who changed what."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from nbgrader import api
from sqlalchemy import select, update

from autograder.engine.model.released import Item
from autograder.errors import KitError
from autograder.files import digest
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.database import explaining_database_errors
from autograder.gradebook.memory import Memory
from autograder.gradebook.student_grade import StudentGrade, gradebook_id
from autograder.gradebook.submission import SIDE_FILES, Submission

Field = Literal["mark", "comment"]
Value = float | str | None

_EXPORTS, _HISTORY = "marking sheet", "marking history"


@dataclass(frozen=True)
class Answer:
    """One student's work on one question or exercise, as it stands now."""

    grade: StudentGrade
    item: Item
    id: str
    """Of its row among the grades, which stays when the work moves to another student id."""
    comment_id: str | None
    """None for an ordinary test cell, on which nbgrader takes no comment."""
    team: str
    work: str | None
    """Changes when the work does. None until the present work is graded."""

    @property
    def auto(self) -> float | None:
        return self.grade.auto_score(self.item)

    @property
    def mark(self) -> float | None:
        return self.grade.mark(self.item).manual

    @property
    def comment(self) -> str | None:
        return self.grade.entry.comments.get(self.item.name)

    @property
    def is_unconfirmed(self) -> bool:
        return self.item in self.grade.unconfirmed_marks


@dataclass(frozen=True)
class ExportedRow:
    """What a marker was shown. The sheet holds only its key, since a spreadsheet may rewrite any other cell."""

    student: str
    question: str
    points: float
    answers: list[str]
    """The ids of a student's answer, or of a team's."""
    work: str | None
    auto: float | None
    mark: float | None
    comment: str | None
    is_unconfirmed: bool


@dataclass(frozen=True)
class Change:
    answer: str
    student: str
    """Their id at that time."""
    question: str
    field: Field
    before: Value
    after: Value
    marker: str
    file: str
    key: str
    time: str


class Marks:
    def __init__(self, gradebook: AssignmentGradebook) -> None:
        self._gradebook, self._session = gradebook, gradebook.session
        self.released = gradebook.released
        with explaining_database_errors():
            self._memory = Memory(self._session, self.released.assignment)
            self.grades = gradebook.student_grades()
            self.answers = {answer.id: answer for answer in self._answers()}
            exports, history = self._memory.recall(_EXPORTS), self._memory.recall(_HISTORY)
        self.exported = {key: ExportedRow(**row) for rows in exports.values() for key, row in rows.items()}
        self.history = {id: [Change(**change) for change in changes] for id, changes in history.items()}
        """By answer, oldest first."""

    def remember_export(self, rows: dict[str, ExportedRow]) -> None:
        with explaining_database_errors():
            self._memory.remember(_EXPORTS, api.new_uuid(), {key: asdict(row) for key, row in rows.items()})
            self._session.commit()

    def write(self, changes: Sequence[Change]) -> None:
        """All of them with their history, or none."""
        by_answer = defaultdict(list)
        with explaining_database_errors():
            for change in changes:
                if not self._update(change):
                    self._session.rollback()
                    raise KitError(
                        f"Nothing was imported: someone has just changed the {change.field} of {change.student} "
                        "in formgrader. Run this again."
                    )
                by_answer[change.answer].append(change)
            for id, new in by_answer.items():
                self._memory.remember(_HISTORY, id, [asdict(change) for change in self.history.get(id, []) + new])
            self._session.commit()

    def _update(self, change: Change) -> bool:
        """Only if the value is still the one that was checked: formgrader takes no lock."""
        answer = self.answers[change.answer]
        if change.field == "mark":
            table = api.Grade.__table__
            is_open = change.after is None and answer.auto is None
            statement = update(table).where(table.c.id == answer.id, table.c.manual_score == change.before)
            statement = statement.values(manual_score=change.after, needs_manual_grade=is_open)
        else:
            table = api.Comment.__table__
            is_as_read = table.c.manual_comment == change.before
            if change.before is None:
                is_as_read |= table.c.manual_comment == ""
            statement = update(table).where(table.c.id == answer.comment_id, is_as_read)
            statement = statement.values(manual_comment=change.after)
        return bool(self._session.execute(statement).rowcount)

    def _answers(self) -> Iterable[Answer]:
        grade_ids, comment_ids = self._row_ids(api.Grade), self._row_ids(api.Comment)
        for grade in self.grades:
            student = gradebook_id(grade.student)
            submission = Submission(self._gradebook.course.submitted / grade.student / self.released.assignment)
            team = str(grade.record.get("team") or "")
            for item in self.released.items:
                if id := grade_ids.get((student, item.cell)):
                    work = _work(grade, item, submission)
                    yield Answer(grade, item, id, comment_ids.get((student, item.name)), team, work)

    def _row_ids(self, model: Any) -> dict[tuple[str, str], str]:
        """By student and cell."""
        row, cell = model.__table__, api.BaseCell.__table__
        handed, notebook, name = api.SubmittedAssignment, api.SubmittedNotebook, self.released.assignment
        query = (
            select(handed.student_id, cell.c.name, row.c.id)
            .join_from(row, cell, cell.c.id == row.c.cell_id)
            .join(notebook, notebook.id == row.c.notebook_id)
            .join(api.Notebook, api.Notebook.id == notebook.notebook_id)
            .join(handed, handed.id == notebook.assignment_id)
            .join(api.Assignment, api.Assignment.id == handed.assignment_id)
            .where(api.Assignment.name == name, api.Notebook.name == name)
        )
        return {(student, label): id for student, label, id in self._session.execute(query)}


def _work(grade: StudentGrade, item: Item, submission: Submission) -> str | None:
    """A written answer stands alone. Code may rest on any cell, and unreadable work may be any file."""
    if not (result := grade.result):
        return None
    if text := result.written.get(item.name):
        return digest(text.encode(errors="backslashreplace"))
    if result.status == "graded":
        return result.submission_hash
    paths = [path for path in sorted(submission.folder.glob("[!.]*")) if path.name not in SIDE_FILES]
    files = [path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()]
    return digest(result.submission_hash, *files)
