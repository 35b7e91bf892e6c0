"""The files in a folder or zip, within limits, without unpacking anything to disk."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.files import decode

MB = 1_000_000
MAX_FILES = 200_000
MAX_TOTAL_BYTES = 10_000 * MB
MAX_FILE_BYTES = 100 * MB
MAX_INFLATION = 100  # notebooks shrink about tenfold
INFLATION_ALLOWED_UP_TO = 500 * MB
MAX_FILES_IN_INNER_ZIP = 20_000

_LONGEST_PATH = 1000  # a zip allows 65,535 characters, which would make reading the names slow
_CLUTTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".ipynb_checkpoints", "__pycache__"}
_CLUTTER |= {".git", ".venv", "site-packages", ".virtual_documents", ".earlier"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


class Unusable(Exception):
    """A file cannot be taken. The message says why, without naming the file."""


@dataclass(frozen=True, eq=False)
class DownloadedFile:
    parts: tuple[str, ...]  # the path in the download, through any inner zips
    size: int
    load: Callable[[], bytes]
    problem: str | None = None  # why it must not be read
    depth: int = 0  # the number of inner zips around it

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def escapes(self) -> bool:
        return _escapes(self.parts)

    def read(self) -> bytes:
        if self.problem:
            raise Unusable(self.problem)
        if self.size > MAX_FILE_BYTES:
            raise Unusable(f"larger than the limit of {MAX_FILE_BYTES // MB:,} MB for one file")
        return self.load()


@dataclass(frozen=True)
class Download:
    source: Path
    entries: list[DownloadedFile]

    @cached_property
    def size(self) -> int:
        return sum(entry.size for entry in self.entries)

    def check_size(self, more_bytes: int = 0) -> None:
        """Refuse the download if it is too large, counting `more_bytes` found in its inner zips."""
        total = self.size + more_bytes
        if total > MAX_TOTAL_BYTES:
            limit = f"{MAX_TOTAL_BYTES // MB:,} MB"
        elif self.source.is_file() and total > max(INFLATION_ALLOWED_UP_TO, MAX_INFLATION * self.source.stat().st_size):
            limit = f"{MAX_INFLATION} times its own size"
        else:
            return
        largest = max(self.entries, key=lambda entry: entry.size)
        raise KitError(
            f"{self.source} unpacks to at least {total // MB:,} MB, past the limit of {limit}. Nothing was collected. "
            f"Take out what is too large (its largest file is {printable(largest.path)}), or collect it in parts."
        )


@contextmanager
def open_download(source: Path) -> Iterator[Download]:
    if source.is_dir():
        yield Download(source, _list_folder(source))
    elif not source.is_file():
        raise KitError(f"There is no file or folder {source}. Give the path of the LMS's zip or of a folder.")
    elif ".ipynb" in source.name.lower() and source.suffix.lower() != ".zip":
        yield Download(source, [_disk_entry(source.resolve(), (source.name,))])
    else:
        try:
            _check_count(source, _announced_count(source))
            archive = zipfile.ZipFile(source)
        except PermissionError as error:
            raise KitError(f"Cannot read {source}: {error.strerror}. Check its permissions.") from error
        except _ZIP_ERRORS as error:
            raise KitError(
                f"{source} is not a zip file, or it is damaged or cut off. "
                "Download it again, or unpack it and give the folder."
            ) from error
        with archive:
            _check_count(source, len(archive.filelist))
            yield Download(source, _list_zip(lambda: archive, (), depth=0))


def list_inner_zip(entry: DownloadedFile) -> list[DownloadedFile]:
    return _list_zip(partial(_open_inner_zip, entry), entry.parts, entry.depth + 1)


@lru_cache(maxsize=4)  # a whole class's zips would not fit in memory
def _open_inner_zip(entry: DownloadedFile) -> zipfile.ZipFile:
    data = entry.read()
    # Counting the directory's records is far quicker than parsing them.
    if data.count(b"PK\x01\x02") > MAX_FILES_IN_INNER_ZIP:
        raise Unusable(f"a zip of more than {MAX_FILES_IN_INNER_ZIP:,} files")
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS as error:
        raise Unusable("a damaged zip") from error


def _announced_count(source: Path) -> int:
    """The count in the ZIP64 end record, which every zip of over 65,535 files has."""
    with source.open("rb") as file:
        file.seek(max(0, source.stat().st_size - 98))
        record = file.read()
    return int.from_bytes(record[32:40], "little") if record.startswith(b"PK\x06\x06") else 0


def _check_count(source: Path, count: int) -> None:
    if count > MAX_FILES:
        raise KitError(
            f"{source} holds more than the limit of {MAX_FILES:,} files. Nothing was collected. "
            "Check that it is the right download, or collect it in parts."
        )


def _list_zip(open_zip: Callable[[], zipfile.ZipFile], prefix: tuple[str, ...], depth: int) -> list[DownloadedFile]:
    entries = []
    for info in open_zip().infolist():
        name = info.orig_filename
        if not info.flag_bits & 0x800:  # not marked as UTF-8, so zipfile took it for CP437
            name = _decode_name(name.encode("cp437"))
        if len(name) > _LONGEST_PATH:
            name = f"{name[: _LONGEST_PATH // 2]}…{name[-_LONGEST_PATH // 2 :]}"
        first, *rest = name.replace("\\", "/").split("/")
        parts = tuple(part for part in [first, *filter(None, rest)] if part != ".")
        if name.endswith(("/", "\\")) or not parts or any(map(_is_clutter, parts)):
            continue
        load = partial(_read_member, open_zip, info)
        entries.append(DownloadedFile(prefix + parts, info.file_size, load, _member_problem(info, parts), depth))
    return sorted(entries, key=lambda entry: entry.parts)


def _member_problem(info: zipfile.ZipInfo, parts: tuple[str, ...]) -> str | None:
    if _escapes(parts):
        return "its path leads out of the zip"
    if stat.S_ISLNK(info.external_attr >> 16):
        return "a link, not a file"
    if info.flag_bits & 0x1:
        return "protected by a password"
    # zipfile cannot bound the memory that the other methods take.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "compressed by an unusual method: unzip it and collect the folder"
    return None


def _read_member(open_zip: Callable[[], zipfile.ZipFile], info: zipfile.ZipInfo) -> bytes:
    try:
        with open_zip().open(info) as member:
            return member.read(info.file_size + 1)  # bounded, as the stated size may be a lie
    except _ZIP_ERRORS as error:
        raise Unusable("damaged inside the zip") from error


def _list_folder(source: Path) -> list[DownloadedFile]:
    entries = []
    folders = [source]
    while folders:
        folder = folders.pop()
        try:
            for path in folder.iterdir():
                if _is_clutter(path.name):
                    continue
                if path.is_dir() and not path.is_symlink():
                    folders.append(path)
                else:
                    entries.append(_disk_entry(path, path.relative_to(source).parts))
                _check_count(source, len(entries) + len(folders))
        except OSError as error:
            if folder == source:
                raise KitError(f"Cannot read {source}: {error.strerror}. Check its permissions.") from error
            parts = (*folder.relative_to(source).parts, "*")
            entries.append(DownloadedFile(parts, 0, bytes, f"cannot be read ({error.strerror})"))
    return sorted(entries, key=lambda entry: entry.parts)


def _disk_entry(path: Path, parts: tuple[str, ...]) -> DownloadedFile:
    def load() -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise Unusable(f"cannot be read ({error.strerror})") from error

    status = path.lstat()
    problem = None if stat.S_ISREG(status.st_mode) else "a link or a device, not a file"
    return DownloadedFile(tuple(_decode_name(os.fsencode(part)) for part in parts), status.st_size, load, problem)


def _decode_name(name: bytes) -> str:
    return decode(name, western="cp850")[0]


def _escapes(parts: tuple[str, ...]) -> bool:
    return ".." in parts or re.fullmatch(r"([A-Za-z]:)?", parts[0]) is not None


def _is_clutter(name: str) -> bool:
    return name.lower() in _CLUTTER or name.startswith("._")
