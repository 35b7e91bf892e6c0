"""Which of the files that one student handed in is the submission."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.engine.notebook.choose import Candidate, choose_notebook
from autograder.engine.notebook.read import Unreadable, is_notebook_name
from autograder.grading.submission import decode_notebook
from autograder.lms.archive import MB, DownloadedFile, Unusable, list_inner_zip
from autograder.lms.filenames import is_checker, is_zip
from autograder.lms.owners import Skipped, Upload

MAX_NESTING = 3
MAX_STUDENT_BYTES = 300 * MB
MAX_STUDENT_FILES = 500  # notebooks and zips, the only files that are opened


@dataclass
class Choice:
    uploads: list[Upload]
    chosen: Upload | None = None  # None when no file could be read
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    inner_bytes: int = 0
    inner_files: int = 0
    rivals: list[Upload] = field(default_factory=list)  # other notebooks that may be for this assignment

    def skip(self, upload: Upload, reason: str) -> None:
        self.skipped.append(Skipped(upload.entry.path, reason, upload.label.student))


def choose(uploads: list[Upload], assignment: str) -> Choice:
    choice = Choice(uploads, notes=list(dict.fromkeys(filter(None, (upload.label.note for upload in uploads)))))
    notebooks, others = {}, []
    # The latest attempt first, so that an earlier one cannot use up the limits.
    for upload in _unpack(sorted(uploads, key=_attempt, reverse=True), choice):
        if not is_notebook_name(upload.file_name):
            others.append(upload)
            continue
        try:
            notebooks[_candidate(upload)] = upload
        except Unusable as error:
            choice.skip(upload, str(error))
    choice.notes += [f"{skipped.path} could not be used: {skipped.reason}." for skipped in choice.skipped[:5]]

    if notebooks:
        _choose_notebook(notebooks, assignment, choice)
    else:
        _choose_other_file(choice)
    for upload in others:
        if upload is not choice.chosen:
            choice.skip(upload, "not a notebook")
    return choice


def _unpack(uploads: list[Upload], choice: Choice) -> Iterator[Upload]:
    for upload in uploads:
        if is_checker(upload.file_name):
            continue
        if not is_zip(upload.file_name):
            yield upload
            continue
        try:
            inside = _open_zip(upload.entry, choice)
        except Unusable as error:
            choice.skip(upload, str(error))
        else:
            yield from _unpack([Upload(entry, upload.label, entry.parts[-1]) for entry in inside], choice)


def _open_zip(entry: DownloadedFile, choice: Choice) -> list[DownloadedFile]:
    if entry.depth >= MAX_NESTING:
        raise Unusable(f"zips are nested more than {MAX_NESTING} deep")
    inside = list_inner_zip(entry)
    sizes = [inner.size for inner in inside if is_notebook_name(inner.parts[-1]) or is_zip(inner.parts[-1])]
    if choice.inner_bytes + sum(sizes) > MAX_STUDENT_BYTES:
        raise Unusable(f"unpacks past the limit of {MAX_STUDENT_BYTES // MB:,} MB for one student")
    if choice.inner_files + len(sizes) > MAX_STUDENT_FILES:
        raise Unusable(f"past the limit of {MAX_STUDENT_FILES:,} notebooks and zips for one student")
    choice.inner_bytes += sum(sizes)
    choice.inner_files += len(sizes)
    return inside


def _candidate(upload: Upload) -> Candidate:
    try:
        notebook = decode_notebook(upload.entry.read())
    except Unreadable:
        notebook = None
    return Candidate(upload.file_name, notebook, _attempt(upload))


def _choose_notebook(notebooks: dict[Candidate, Upload], assignment: str, choice: Choice) -> None:
    best = choose_notebook(list(notebooks), assignment)
    choice.chosen = notebooks.pop(best)
    for candidate, upload in notebooks.items():
        if candidate.assignment not in (None, assignment):
            choice.skip(upload, "for another assignment")
            continue
        choice.rivals.append(upload)
        choice.skip(
            upload, "an earlier upload" if _attempt(upload) < _attempt(choice.chosen) else "another notebook was taken"
        )
    if choice.rivals:
        choice.notes.append(f"Of {len(choice.rivals) + 1} notebooks, {choice.chosen.entry.path} was taken.")
    if best.assignment not in (None, assignment):
        choice.notes.append(f"{best.name} says that it is for '{best.assignment}', not for {assignment}.")


def _choose_other_file(choice: Choice) -> None:
    for upload in sorted(choice.uploads, key=_attempt, reverse=True):
        try:
            upload.entry.read()
        except Unusable:
            continue
        choice.chosen = upload
        choice.notes.append(f"No notebook was found; {upload.file_name} was handed in.")
        return
    choice.notes.append("Nothing that was handed in could be placed.")


def _attempt(upload: Upload) -> int:
    return upload.label.attachment or 0
