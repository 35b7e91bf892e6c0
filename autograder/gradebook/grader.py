"""Grade one submission. `attnkit grade` and `nbgrader autograde` both call this."""

import contextlib
import copy
import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from autograder.build.cache import compile_missing, digest, load_exam, pack_path
from autograder.course.folder import PACKAGE, Course
from autograder.engine.assess import Assessment, Exam
from autograder.engine.execute import confine
from autograder.engine.execute.sandbox import Sandbox
from autograder.engine.messages import Message
from autograder.engine.model.released import ReleasedNotebook, marking
from autograder.engine.model.result import Result
from autograder.engine.notebook.normalise import normalise, program_of
from autograder.engine.notebook.read import Unreadable
from autograder.errors import KitError
from autograder.gradebook.submission import Submission
from autograder.grading.graded_notebook import graded_notebook, is_whole
from autograder.grading.plain_tests import PlainTests
from autograder.grading.restore import PlacedCell, restore

RESULT_FILE = "result.json"

_UNGUARDED = {
    "files": "read and write your files",
    "network": "use the network",
    "processes": "start and signal processes",
    "memory": "take unlimited memory",
}
_NEEDS_A_LOOK = ("note.several", "note.skipped-file", "note.written-lost", "note.newer-python")


def confinement_warning(course: Course) -> str | None:
    if not (missing := confine.missing_protections()):
        return None
    text = (
        f"This system cannot fully confine students' code: it could {', '.join(_UNGUARDED[name] for name in missing)}. "
        "Full confinement needs Linux 5.13 or later with Landlock, and libseccomp2."
    )
    if course.settings.limits.require_confinement:
        raise KitError(f"{text} Grade on such a machine, or set `limits.require_confinement = false` in grading.toml.")
    return text


def stored_result(course: Course, assignment: str, student: str) -> Result | None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        return Result.from_json((course.autograded / student / assignment / RESULT_FILE).read_text(encoding="utf-8"))
    return None


class Grader:
    def __init__(self, course: Course, template: ReleasedNotebook) -> None:
        self.course, self.template, self.name = course, template, template.assignment
        self._lesson = course.lessons[self.name]
        self._sandbox: Sandbox | None = None
        compile_missing(course, [self.name], hidden=True)

    def close(self) -> None:
        if self._sandbox:
            self._sandbox.close()
            self._sandbox = None

    @cached_property
    def exam(self) -> Exam:
        return load_exam(self.course, self.name, hidden=True)

    @cached_property
    def settings_hash(self) -> str:
        """Of all that can change a grade or its feedback, the kit's own code included."""
        code = sorted(path for part in ("engine", "grading") for path in (PACKAGE / part).rglob("*.py"))
        packs = [pack_path(self.course, self.name, hidden=hidden) for hidden in (True, False)]
        return digest(
            json.dumps([asdict(self.course.rules(self.name)), asdict(self.template)], sort_keys=True),
            *(path.read_bytes() for path in code + packs),
            *self._files.values(),
        )

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return self._lesson.data_files()

    @cached_property
    def _plain_tests(self) -> PlainTests:
        answers = {marks["grade_id"] for marks in map(marking, self.template.cells) if marks.get("solution")}
        program = program_of([cell for cell in self._lesson.cells if cell.grade_id in answers])
        asked = {name for _, item in program.statements if item.kind != "import" for name in item.binds}
        return PlainTests(self.template, self.exam, self._files, asked | set(self.exam.earlier))

    def submission(self, student: str) -> Submission:
        return Submission(self.course.submitted / student / self.name)

    def notebook_path(self, student: str) -> Path:
        return self.course.autograded / student / self.name / f"{self.name}.ipynb"

    def is_current(self, result: Result, submission: Submission) -> bool:
        if (result.submission_hash, result.settings_hash, result.student) != (
            submission.hash,
            self.settings_hash,
            submission.folder.parent.name,
        ):
            return False
        path = self.notebook_path(result.student)
        return path.is_file() and is_whole(path.read_bytes())

    def grade(self, submission: Submission) -> tuple[Result, str]:
        """The result, and the graded notebook's text."""
        language = self.exam.rules.language
        blank = Result(
            submission.folder.parent.name, self.name, language=language, unconfined=confine.missing_protections()
        )
        blank.submission_hash, blank.settings_hash = submission.hash, self.settings_hash
        result = copy.deepcopy(blank)
        try:
            slots = self._assess(submission, result)
            return result, graded_notebook(self.template, slots, result)
        except Unreadable as error:
            reason = error.reason
        except KitError:
            raise  # the machine's fault, not this student's
        except Exception as error:  # one odd notebook must not stop a class, nor get a grade by accident
            reason, blank.settings_hash = Message("unreadable.engine", {"reason": type(error).__name__}), ""
        blank.status, blank.notes = "unreadable", [reason.text(language)]
        return blank, graded_notebook(self.template, restore(self.template, [], {}, ())[0], blank)

    def _assess(self, submission: Submission, result: Result) -> list[PlacedCell]:
        exam = self.exam
        cells, notes = normalise(submission.read(self.template), exam.exercises)
        sandbox = self._sandbox = self._sandbox or Sandbox(exam.rules.limits, [self.course.root])
        result.exercises = Assessment(exam, program_of(cells), sandbox).all()
        graded_code = {name: item.code for name, item in result.exercises.items()}
        slots, restored = restore(self.template, cells, graded_code, {cell.source for cell in self._lesson.cells})
        answers = {slot.label: slot.source for slot in slots if slot.is_answered}
        for item in self.template.items:
            if item.kind == "test":
                result.tests[item.name] = self._plain_tests.run(item, slots, cells, sandbox)
            elif item.kind == "written":
                result.written[item.name] = answers.get(item.name, "")
        notes += restored
        result.notes = list(dict.fromkeys(note.text(result.language) for note in notes))
        result.doubts = [note.text(result.language) for note in notes if note.key in _NEEDS_A_LOOK]
        return slots
