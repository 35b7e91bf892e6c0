"""Which format a download has, and whose each file is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from autograder.engine.notebook.read import is_notebook_name
from autograder.lms.archive import DownloadedFile
from autograder.lms.filenames import Label, Lms, canvas_labels, is_checker, is_zip, moodle_labels, stem
from autograder.lms.safe_names import safe_name

TIMESTAMP = "timestamp.txt"
# In a plain folder, other loose files are more likely the instructor's than a student's.
_WORK = (".pdf", ".py", ".html", ".doc", ".docx", ".rar", ".7z")


@dataclass(frozen=True)
class Upload:
    entry: DownloadedFile
    label: Label
    file_name: str


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    student: str | None = None


@dataclass
class Sorted:
    lms: Lms | None = None
    wrapper: tuple[str, ...] = ()  # the folders around the whole class
    uploads: dict[str, list[Upload]] = field(default_factory=dict)
    timestamps: dict[tuple[str, ...], DownloadedFile] = field(default_factory=dict)  # by folder
    skipped: list[Skipped] = field(default_factory=list)


def sort_by_pattern(entries: list[DownloadedFile], pattern: re.Pattern[str]) -> Sorted:
    """The student is what the pattern's group matches in a file's path."""
    result = Sorted()
    for entry in entries:
        match = pattern.search(unicodedata.normalize("NFC", entry.path))
        student = match and match["id" if "id" in pattern.groupindex else min(1, pattern.groups)]
        if entry.escapes or not student:
            result.skipped.append(Skipped(entry.path, entry.problem or "--id-pattern finds no id in its path"))
        elif entry.parts[-1] == TIMESTAMP:
            result.timestamps[entry.parts[:-1]] = entry
        elif not is_checker(entry.parts[-1]):
            label = Label(safe_name(student), entry.parts[-1])
            result.uploads.setdefault(label.student, []).append(Upload(entry, label, label.file_name))
    return result


def sort_by_student(entries: list[DownloadedFile], assignment: str) -> Sorted:
    result = Sorted(skipped=[Skipped(entry.path, entry.problem or "") for entry in entries if entry.escapes])
    entries = [entry for entry in entries if not entry.escapes]
    while folder := _wrapper([entry.parts[len(result.wrapper) :] for entry in entries], assignment):
        level = len(result.wrapper)
        result.skipped += [Skipped(e.path, f"lies outside {folder}/") for e in entries if e.parts[level] != folder]
        entries = [entry for entry in entries if entry.parts[level] == folder]
        result.wrapper += (folder,)

    level = len(result.wrapper)
    result.lms, labels = recognise([entry.parts[level:] for entry in entries], assignment)
    claims: dict[str, list[Upload]] = defaultdict(list)
    for entry in entries:
        top, *inside = entry.parts[level:]
        if not inside and is_checker(top):
            continue
        if not result.lms and entry.parts[-1] == TIMESTAMP:
            result.timestamps[entry.parts[:-1]] = entry
        elif label := labels.get(top) if result.lms else _plain_label(top, bool(inside), assignment):
            claims[label.student.casefold()].append(Upload(entry, label, inside[-1] if inside else label.file_name))
        else:
            result.skipped.append(Skipped(entry.path, "its name does not say whose work it is"))

    for uploads in claims.values():
        student = uploads[0].label.student
        if _collide(uploads, level, result.lms):
            reason = f"these would share the student id {student}: rename or remove all but one, and collect again"
            result.skipped += [Skipped(upload.entry.path, reason) for upload in uploads]
        else:
            result.uploads[student] = uploads
    return result


def recognise(paths: Collection[tuple[str, ...]], assignment: str) -> tuple[Lms | None, dict[str, Label]]:
    """The LMS that named most of the top-level files and folders, and what it wrote on each."""
    tops = {path[0] for path in paths}
    work = {path[0] for path in paths if _may_hold_notebook(path[-1])}
    moodle, canvas = moodle_labels(tops), canvas_labels(tops, assignment)
    if moodle and len(moodle) >= max(len(canvas), len(work - moodle.keys())):
        return "moodle", moodle
    # Dates, as in ann_2026_10_15_final, look like Canvas's ids, but then everybody has the same.
    students = {label.student for label in canvas.values()}
    names = {label.name for label in canvas.values()}
    attachments = {label.attachment for label in canvas.values()}
    are_dates = len(names) >= 2 * len(students) or (len(students) == len(attachments) == 1 and len(canvas) > 1)
    if canvas and len(canvas) >= len(work - canvas.keys()) and not are_dates:
        return "canvas", canvas
    return None, {}


def _may_hold_notebook(name: str) -> bool:
    return is_notebook_name(name) or (is_zip(name) and not is_checker(name))


def _wrapper(paths: list[tuple[str, ...]], assignment: str) -> str | None:
    """The only folder, if it holds the class rather than one student's work."""
    folders = {path[0] for path in paths if len(path) > 1}
    loose = {path[0] for path in paths if len(path) == 1}
    if len(folders) != 1 or folders & loose or any(map(_may_hold_notebook, loose)):
        return None
    if moodle_labels(folders | loose) or canvas_labels(loose, assignment):
        return None
    (folder,) = folders
    inside = [path[1:] for path in paths if len(path) > 1]
    if recognise(inside, assignment)[0]:
        return folder
    subfolders = {path[0] for path in inside if len(path) > 1}
    stems = {stem(path[0]) for path in inside if len(path) == 1 and _may_hold_notebook(path[0])}
    if canvas_labels(folders, assignment) or subfolders & {assignment, "assignments"}:
        return None
    if assignment in stems:  # one student's folder, unless it is the blank notebook lying among a class's
        others = [name for name in stems | subfolders if not re.match(r"\d\d_", name) and assignment not in name]
        return folder if len(others) > 1 else None
    return folder if subfolders or len(stems) > 1 or folder == assignment else None


def _plain_label(top: str, is_folder: bool, assignment: str) -> Label | None:
    if not (is_folder or _may_hold_notebook(top) or top.lower().endswith(_WORK)):
        return None
    wanted = unicodedata.normalize("NFC", top if is_folder else stem(top))
    if wanted.casefold() in ("", assignment.casefold()):
        return None
    student = safe_name(wanted)
    note = None if student == wanted else f"'{wanted}' is no safe folder name, so the student id is '{student}'."
    return Label(student, top, note=note)


def _collide(uploads: list[Upload], level: int, lms: Lms | None) -> bool:
    """Whether files that claim one id may be different people's."""
    if lms:
        return len({(upload.label.student, upload.label.name) for upload in uploads}) > 1
    paths = [upload.entry.parts[level:] for upload in uploads]
    folders = {path[0] for path in paths if len(path) > 1}
    files = [path[0] for path in paths if len(path) == 1]
    spellings = folders | set(map(stem, files))
    return len(spellings) > 1 or len(folders) + sum(map(_may_hold_notebook, files)) > 1
