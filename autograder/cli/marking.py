"""The work of `marks export`, `marks import` and `marks log`."""

import getpass
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from autograder.cli.grading import show, warn
from autograder.course.folder import Course
from autograder.course.settings import unknown_name
from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.gradebook import late
from autograder.gradebook.assignment import AssignmentGradebook
from autograder.gradebook.batch import grading_lock
from autograder.gradebook.marks import Answer, Change, Marks
from autograder.gradebook.warnings import grade_warnings, some_of
from autograder.lms.marking_check import SheetCheck, shown
from autograder.lms.marking_sheet import FilledRow, deal, marking_guide, read_filled_rows, sheet_rows, write_sheet
from autograder.lms.safe_names import safe_name
from autograder.reports.student import write_report

_MAX_PROBLEMS = 20


@contextmanager
def _graded(course: Course, name: str) -> Iterator[AssignmentGradebook]:
    if not course.has_results(name):
        raise KitError(f"{name} has no graded work yet. Run `attnkit grade {name}` first.")
    with AssignmentGradebook(course, name) as gradebook:
        yield gradebook


def run_export(assignment: str, question: str, output: Path, markers: str | None, only_unmarked: bool) -> None:
    course = Course.here()
    name, paths = course.assignment(assignment), _sheet_paths(output, markers)
    with _graded(course, name) as gradebook:
        items = {item.name: item for item in gradebook.released.items}
        if not (item := items.get(question)):
            raise KitError(f"The question {unknown_name(question, list(items))}")
        marks = Marks(gradebook)
        answers = [answer for answer in marks.answers.values() if answer.item == item and answer.work]
        if not answers:
            raise KitError(f"{name} has no grades for the present work and points. Run `attnkit grade {name}` first.")
        if ungraded := [grade.student for grade in marks.grades if grade.status == "ungraded"]:
            warn([f"Left out, as not graded yet: {some_of(ungraded)}. Run `attnkit grade {name}` to include them."])
        rows = sheet_rows(answer for answer in answers if not (only_unmarked and _is_marked(answer)))
        if not rows:
            return show([f"Every answer to {question} has its mark, so no sheet was written."])
        shares, guide = deal(rows, list(paths)), marking_guide(course, gradebook.released, item)
        for marker in shares:
            _require_nothing_to_lose(paths[marker], marks)
        marks.remember_export({row.key: row.exported for row in rows})
    for marker, share in shares.items():
        write_sheet(share, guide, marker, paths[marker])
        show([f"Wrote {paths[marker]}: {counted(len(share), 'answer')} to {question}, out of {item.points:g}."])
    if idle := [marker for marker in paths if marker not in shares]:
        warn([f"No answer was left for {', '.join(idle)}."])
    if not item.points:
        warn([f"{question} is worth 0 points, so it takes only comments until you give it some in grading.toml."])
    files = " ".join(str(paths[marker]) for marker in shares)
    return show([f"Fill in the columns mark and comment. Next: attnkit marks import {name} {files}"])


def _is_marked(answer: Answer) -> bool:
    return answer.mark is not None and not answer.is_unconfirmed


def _sheet_paths(output: Path, markers: str | None) -> dict[str, Path]:
    """By marker."""
    if output.suffix.lower() not in (".csv", ".xlsx"):
        raise KitError(f"A marking sheet is an .xlsx or a .csv file, and {output} is neither. Try --output marks.xlsx.")
    if markers is None:
        return {"": output}
    names = [name.strip() for name in markers.replace("、", ",").split(",") if name.strip()]
    if not names or len({safe_name(name).casefold() for name in names}) < len(names):
        raise KitError("--markers needs different names with commas between them, such as --markers ann,bob.")
    return {name: output.with_stem(f"{output.stem}-{safe_name(name)}") for name in names}


def _require_nothing_to_lose(path: Path, marks: Marks) -> None:
    if not path.exists():
        return
    try:
        checked = SheetCheck(marks, None, _account()).of(read_filled_rows(path))
    except KitError:
        raise KitError(f"{path} exists and is not a marking sheet, so it stays. Give another --output.") from None
    if checked.changes or checked.problems:
        raise KitError(f"{path} has marks or comments that are not imported. Import it, or give another --output.")


def _account() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


def run_import(assignment: str, files: list[Path], marker: str | None, may_overwrite: bool) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    rows = [row for path in files for row in _rows_of(course, name, path)]
    with _graded(course, name) as gradebook, grading_lock(course, name):
        marks = Marks(gradebook)
        checked = SheetCheck(marks, marker, _account(), may_overwrite).of(rows)
        if checked.problems:
            raise _refusal(checked.problems)
        changes = list(checked.changes.values())
        gradebook.register()
        marks.write(changes)
        # Also for marks that were there already, so that importing again finishes a run that was interrupted.
        results = {g.student: g.result for g in marks.grades if g.result and g.student in checked.students}
        reports = sum(write_report(course, grade) for grade in gradebook.record(results))
        grades = gradebook.student_grades()
        warn([*dict.fromkeys(checked.warnings), *grade_warnings(gradebook, grades)])
    counts = Counter(change.field for change in changes)
    lines = [
        f"{name}: {counted(counts['mark'], 'mark')} and {counted(counts['comment'], 'comment')} changed, "
        f"from {counted(len(rows), 'row')}. {counted(reports, 'report')} brought up to date."
    ]
    if replaced := [change for change in changes if change.before not in (None, change.after)]:
        lines += ["Replaced:", *(f"  {change.student}, {_described(change)}" for change in replaced)]
    if unmarked := [grade.student for grade in grades if grade.status == "unmarked"]:
        lines.append(f"Still awaiting a mark: {some_of(unmarked)}.")
    show(lines)


def _rows_of(course: Course, name: str, path: Path) -> list[FilledRow]:
    rows = read_filled_rows(path)
    if other := next((row.assignment for row in rows if row.assignment in course.lessons.keys() - {name}), None):
        raise KitError(
            f"Nothing was imported: {path} is a sheet of {other}, not of {name}. "
            f"Run `attnkit marks import {other} {path}` for it."
        )
    return rows


def _refusal(problems: list[str]) -> KitError:
    lines = [f"Nothing was imported, because of {counted(len(problems), 'row')}:", *problems[:_MAX_PROBLEMS]]
    if len(problems) > _MAX_PROBLEMS:
        lines.append(f"... and {len(problems) - _MAX_PROBLEMS} more.")
    return KitError("\n  ".join(map(printable, lines)))


def run_log(assignment: str, student: str | None) -> None:
    course = Course.here()
    name = course.assignment(assignment)
    with _graded(course, name) as gradebook:
        marks = Marks(gradebook)
    if student is not None and student not in [grade.student for grade in marks.grades]:
        raise KitError(f"{name} has no student {student}. Check the id against the folders in submitted/.")
    entries = []
    for id, changes in marks.history.items():
        answer = marks.answers.get(id)
        who = answer.grade.student if answer else changes[-1].student
        if student in (None, who):
            entries += [(change.time, who, change) for change in changes]
    lines = [
        f"{late.shown(datetime.fromisoformat(time), course.settings)}  {change.marker} ({change.file})  "
        f"{who}, {_described(change)}"
        for time, who, change in sorted(entries, key=lambda entry: entry[:2])
    ]
    answers = [answer for answer in marks.answers.values() if student in (None, answer.grade.student)]
    if others := [line for answer in answers for line in _set_elsewhere(answer, marks.history.get(answer.id, []))]:
        lines += ["Set in formgrader, which keeps no name or time:", *others]
    show(lines or [f"{name}: no mark or comment has been given by hand."])


def _set_elsewhere(answer: Answer, changes: list[Change]) -> list[str]:
    imported: dict[str, object] = {change.field: change.after for change in changes}
    return [
        f"  {answer.grade.student}, {answer.item.name}, {field}: {shown(now)}"
        for field, now in (("mark", answer.mark), ("comment", answer.comment))
        if now != imported.get(field)
    ]


def _described(change: Change) -> str:
    return f"{change.question}, {change.field}: {shown(change.before)} -> {shown(change.after)}"
