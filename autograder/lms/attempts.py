"""A student's attempts at an assignment, and the choice of the one that counts."""

from pathlib import Path

from autograder.engine.notebook.read import is_notebook_name
from autograder.errors import KitError
from autograder.gradebook.submission import Submission
from autograder.lms.store import PASSED_OVER, earlier_attempts, shelve, write_record


def describe_attempts(folder: Path) -> list[str]:
    lines = []
    for number, attempt in [*earlier_attempts(folder).items(), ("now", folder)]:
        submission = Submission(attempt)
        names = [submission.record.get("original_name"), *sorted(path.name for path in attempt.iterdir())]
        has_notebook = any(is_notebook_name(path.name) for path in attempt.iterdir())
        what = f"{next(filter(None, names), 'nothing')}{'' if has_notebook else ' (no notebook)'}"
        lines.append(f"{number:>4}  {submission.timestamp or 'time not known':<24}  {what}")
    return lines


def choose_attempt(folders: list[Path], number: int) -> None:
    """`folders` are one student's, or those of a team."""
    for folder in folders:
        if number not in earlier_attempts(folder):
            student = folder.parent.name
            raise KitError(
                f"{student} has no earlier attempt {number}. `attnkit attempt {folder.name} {student}` lists them."
            )
    for folder in folders:
        chosen, latest = earlier_attempts(folder)[number], Submission(folder).record
        write_record(folder, latest | {PASSED_OVER: True})
        shelve(folder)
        chosen.rename(folder)
        record = {key: value for key, value in Submission(folder).record.items() if key != PASSED_OVER}
        # Canvas takes feedback for the latest upload.
        if "attachment" in latest:
            record["attachment"] = latest["attachment"]
        write_record(folder, record)
