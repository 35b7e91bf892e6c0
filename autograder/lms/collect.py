"""An LMS's download, or a folder of notebooks, into `submitted/`."""

import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from autograder.engine.notebook.read import is_notebook_name
from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.lms.archive import Download, DownloadedFile, Unusable, open_download
from autograder.lms.choose import Choice, choose
from autograder.lms.filenames import Lms, canvas_labels, moodle_labels
from autograder.lms.filing import Filing, Owner
from autograder.lms.owners import TIMESTAMP, Skipped, Sorted, sort_by_pattern, sort_by_student
from autograder.lms.safe_names import safe_name
from autograder.lms.store import RECORD, Stored, store

MAX_STUDENTS = 20_000
_CLASS_SIZE = 3
_FORMATS = {"canvas": "a Canvas download", "moodle": "a Moodle download", None: "a plain folder of notebooks"}


@dataclass
class Collected:
    lms: Lms | None
    wrapper: tuple[str, ...]
    skipped: list[Skipped]
    students: dict[str, Stored] = field(default_factory=dict)
    late: list[str] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=dict)

    def lines(self) -> list[str]:
        """The summary for the terminal."""
        outcomes = Counter(stored.outcome for stored in self.students.values())
        lines = [
            f"Read {_FORMATS[self.lms]}" + (f", inside {'/'.join(self.wrapper)}/." if self.wrapper else "."),
            f"Collected {counted(len(self.students), 'submission')}: "
            f"{outcomes['new']:,} new, {outcomes['replaced']:,} replaced, {outcomes['unchanged']:,} unchanged.",
        ]
        if self.late:
            lines.append(f"Marked late by Canvas: {', '.join(self.late)}")
        sections = {
            "Replaced:": [
                f"{student}: the earlier submission is now in {stored.earlier}"
                for student, stored in self.students.items()
                if stored.earlier
            ],
            "To look at:": [f"{student}: {note}" for student, notes in self.notes.items() for note in notes],
            f"Not placed ({counted(len(self.skipped), 'file')}):": _skipped_lines(self.skipped),
        }
        for heading, items in sections.items():
            if items:
                lines += [heading, *(f"  {item}" for item in items)]
        return [printable(line) for line in lines]


def collect(
    source: Path,
    submitted: Path,
    assignment: str,
    filing: Filing | None = None,
    id_pattern: re.Pattern[str] | None = None,
    prepare: Callable[[Lms | None], None] | None = None,
) -> Collected:
    """Place each student's notebook from `source` at submitted/STUDENT/ASSIGNMENT/ASSIGNMENT.ipynb.

    `prepare` is called once the download is known to be good, before anything is written.
    """
    _check_arguments(source, submitted, assignment)
    filing = filing or Filing()
    with open_download(source) as download:
        download.check_size()
        entries = download.entries
        found = sort_by_pattern(entries, id_pattern) if id_pattern else sort_by_student(entries, assignment)
        # Everything is chosen first, so that a download past the limits writes nothing.
        choices = _choose_all(download, found, assignment)
        if not choices:
            reasons = "".join(f"\n  {printable(line)}" for line in _skipped_lines(found.skipped))
            raise KitError(
                f"Found no submission in {source}. Give the zip of submissions from Canvas or Moodle, "
                f"or a folder with a STUDENT.ipynb or a sub-folder for each student.{reasons}"
            )
        if not id_pattern and found.lms != "moodle":
            _refuse_a_class_under_one_id(source, choices)
        owners = filing.owners([choice.uploads[0].label for choice in choices.values()], found.lms)
        filing.check(owners, found.lms, submitted.glob(f"*/{assignment}"))
        if prepare:
            prepare(found.lms)
        result = Collected(found.lms, found.wrapper, found.skipped)
        names = {unicodedata.normalize("NFC", path.name) for path in submitted.glob("*")}
        known = {name.casefold(): name for name in names}
        for own_id, choice in choices.items():
            result.skipped += choice.skipped
            path = (choice.chosen or choice.uploads[0]).entry.path
            if not owners[own_id]:
                result.skipped.append(Skipped(path, "not in the worksheet: download that again, with no filter set"))
            for owner in owners[own_id]:
                student = owner.student
                try:
                    # On macOS and Windows the two would be one folder.
                    if (twin := known.setdefault(student.casefold(), student)) != student and student not in names:
                        raise Unusable(f"its id differs only in case from {twin}: rename one, and collect again")
                    _place(choice, found, owner, submitted / student / assignment, result)
                except Unusable as error:
                    result.skipped.append(Skipped(path, str(error), student))
                if filing.times and not owner.handed_in:
                    result.notes.setdefault(student, []).append("The sheet has no time for this work.")
        stamps = found.timestamps.values()
        used = {_timestamp(choice, found) for choice in choices.values()}
        result.skipped += [Skipped(stamp.path, "lies beside no submission") for stamp in stamps if stamp not in used]
    return result


def _refuse_a_class_under_one_id(source: Path, choices: dict[str, Choice]) -> None:
    """One person with several versions stands among many with one. Without those, they may be different people."""
    for student, choice in choices.items():
        notebooks = [*choice.rivals, *filter(None, [choice.chosen])]
        together = Counter(upload.entry.parts[:-1] for upload in notebooks if not upload.entry.depth)
        if (count := max(together.values(), default=0)) >= max(_CLASS_SIZE, 2 * len(choices)):
            raise KitError(
                printable(
                    f"{count} notebooks in {source} would all be taken for one student, {student}. Nothing was "
                    "collected. If they are different people's, give the folder that holds them as STUDENT.ipynb. "
                    "Otherwise say where the id stands in each path, with --id-pattern."
                )
            )


def _check_arguments(source: Path, submitted: Path, assignment: str) -> None:
    if safe_name(assignment) != assignment:
        raise KitError(f"'{printable(assignment)}' is no assignment name. Give the name of a folder in solutions/.")
    origin, target = source.resolve(), submitted.resolve()
    if source.is_dir() and (origin.is_relative_to(target) or target.is_relative_to(origin)):
        raise KitError(f"{source} overlaps {submitted}, which is collected into. Give a folder of its own.")


def _choose_all(download: Download, found: Sorted, assignment: str) -> dict[str, Choice]:
    if len(found.uploads) > MAX_STUDENTS:
        raise KitError(
            f"{download.source} holds more than the limit of {MAX_STUDENTS:,} students. Nothing was collected. "
            "Check that it is the right download, or collect it in parts."
        )
    choices = {}
    inner_bytes = 0
    for student, uploads in found.uploads.items():
        choice = choose(uploads, assignment)
        if choice.inner_bytes:
            inner_bytes += choice.inner_bytes
            download.check_size(inner_bytes)
        if not found.lms and _holds_a_class(choice, assignment):
            path = "/".join(uploads[0].entry.parts[: len(found.wrapper) + 1])
            found.skipped.append(Skipped(path, "holds an LMS's download for several students: collect it by itself"))
        else:
            choices[student] = choice
    return choices


def _holds_a_class(choice: Choice, assignment: str) -> bool:
    paths = [skipped.path for skipped in choice.skipped] + ([choice.chosen.entry.path] if choice.chosen else [])
    names = {part for path in paths for part in path.split("/")}
    labels = moodle_labels(names) or canvas_labels(names, assignment)
    return min(len({label.student for label in labels.values()}), len({label.name for label in labels.values()})) > 1


def _place(choice: Choice, found: Sorted, owner: Owner, folder: Path, result: Collected) -> None:
    upload = choice.chosen or choice.uploads[0]
    files = {}
    if choice.chosen:
        name = f"{folder.name}.ipynb" if is_notebook_name(upload.file_name) else _other_file_name(upload.file_name)
        files[name] = upload.entry.read()
    if owner.timestamp and files:
        files[TIMESTAMP] = owner.timestamp
    elif timestamp := _timestamp(choice, found):
        try:
            files[TIMESTAMP] = timestamp.read()
        except Unusable as error:
            choice.notes.append(f"{timestamp.path} could not be used: {error}.")
    record: dict[str, object] = {
        "format": 1,
        "name": upload.label.name and printable(upload.label.name),
        "lms": found.lms,
        "marked_late": upload.label.late,
        "original_name": printable(upload.file_name),
        "notes": [printable(note) for note in choice.notes],
        **owner.record,
    }
    if attachment := max(other.label.attachment or 0 for other in choice.uploads):
        record["attachment"] = attachment
    student = owner.student
    result.students[student] = stored = store(folder, files, record)
    result.notes[student] = list(choice.notes)
    notebook = f"{folder.name}.ipynb"
    if stored.earlier and (stored.earlier / notebook).is_file() and notebook not in files:
        command = f"attnkit attempt {folder.name} {shlex.quote(student)} {stored.earlier.name}"
        result.notes[student].append(f"To let the earlier notebook count: {command}")
    if upload.label.late:
        result.late.append(student)


def _timestamp(choice: Choice, found: Sorted) -> DownloadedFile | None:
    """The one beside the submission. One inside a student's zip is not among them: the student wrote it."""
    if not choice.chosen:
        return None
    parts = choice.chosen.entry.parts
    upload = next(upload for upload in choice.uploads if parts[: len(upload.entry.parts)] == upload.entry.parts)
    folder = upload.entry.parts[:-1]
    # Sakai's lies one folder up, which is still the student's own.
    is_own = any(upload.label.student in part for part in folder[-2:-1])
    return found.timestamps.get(folder) or (found.timestamps.get(folder[:-1]) if is_own else None)


def _other_file_name(original: str) -> str:
    name = safe_name(original)
    return f"{name}.file" if name.lower() in (RECORD, TIMESTAMP) or is_notebook_name(name) else name


def _skipped_lines(skipped: list[Skipped]) -> list[str]:
    """A line for each student and reason, as one zip may hold dozens of files."""
    groups = defaultdict(list)
    for item in skipped:
        groups[item.student, item.reason].append(item.path)
    return [f"{', '.join(paths)}: {reason}" for (_, reason), paths in groups.items()]
