"""Which of the files that one student handed in is the submission."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.engine.notebook.normalise import program_of
from autograder.engine.notebook.read import Cell, Unreadable, is_notebook_name, parse_notebook
from autograder.lms.archive import MB, Entry, Unusable, list_inner_zip
from autograder.lms.filenames import is_checker, is_zip, stem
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

    def skip(self, upload: Upload, reason: str) -> None:
        self.skipped.append(Skipped(upload.entry.path, reason, upload.label.student))


@dataclass(frozen=True)
class _Notebook:
    upload: Upload
    readable: bool
    assignment: str | None  # the one in its metadata
    stubs: int
    is_blank: bool


def choose(uploads: list[Upload], assignment: str) -> Choice:
    choice = Choice(uploads, notes=list(dict.fromkeys(filter(None, (upload.label.note for upload in uploads)))))
    notebooks, others = [], []
    # The latest attempt first, so that an earlier one cannot use up the limits.
    for upload in _unpack(sorted(uploads, key=_attempt, reverse=True), choice):
        if not is_notebook_name(upload.file_name):
            others.append(upload)
            continue
        try:
            notebooks.append(_inspect(upload))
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


def _open_zip(entry: Entry, choice: Choice) -> list[Entry]:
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


def _inspect(upload: Upload) -> _Notebook:
    try:
        notebook = parse_notebook(upload.entry.read())
    except Unreadable:
        return _Notebook(upload, False, None, 0, False)
    code = [cell for cell in notebook.cells if cell.kind == "code"]
    stubs = sum("raise NotImplementedError" in cell.source for cell in code)
    return _Notebook(upload, True, notebook.assignment, stubs, stubs > 0 and not _has_an_answer(code))


def _has_an_answer(cells: list[Cell]) -> bool:
    """A lesson may define helpers of its own, so where cells still have their labels, only answers count."""
    program = program_of(cells)
    has_labels = any(cell.grade_id for cell in cells)
    return any(cell.broken for cell in program.cells) or any(
        item.kind == "def" and (not has_labels or cells[index].grade_id or not item.binds.isdisjoint(program.stubs))
        for index, item in program.statements
    )


def _choose_notebook(notebooks: list[_Notebook], assignment: str, choice: Choice) -> None:
    best = max(notebooks, key=lambda notebook: _rank(notebook, assignment))
    choice.chosen = best.upload
    rivals = 0
    for notebook in notebooks:
        if notebook is best:
            continue
        if notebook.assignment not in (None, assignment):
            choice.skip(notebook.upload, "for another assignment")
            continue
        rivals += 1
        is_earlier = _attempt(notebook.upload) < _attempt(best.upload)
        choice.skip(notebook.upload, "an earlier upload" if is_earlier else "another notebook was taken")
    if rivals:
        choice.notes.append(f"Of {rivals + 1} notebooks, {best.upload.entry.path} was taken.")
    if best.assignment not in (None, assignment):
        choice.notes.append(f"{best.upload.file_name} says that it is for '{best.assignment}', not for {assignment}.")


def _rank(notebook: _Notebook, assignment: str) -> tuple[int, ...]:
    name = stem(notebook.upload.file_name)
    is_named = _letters(assignment) in _letters(name)
    if notebook.assignment is None:
        fit = 3 if is_named else 2
    else:
        fit = 3 if notebook.assignment == assignment else int(is_named)
    copy = re.search(r"(?:\(|-|-Copy)([0-9]{1,3})\)?$", name.removeprefix(assignment))
    return (
        fit,
        not notebook.is_blank,  # the original is often uploaded beside the copy that was worked on, or after it
        _attempt(notebook.upload),
        not name.endswith("-checkpoint"),
        notebook.readable,
        -notebook.stubs,
        notebook.assignment == assignment,
        is_named,
        int(copy[1]) if copy else 0,
        name == assignment,
    )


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


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
