"""Where a report must lie in a zip for an LMS to place it with its student."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from autograder.lms.safe_names import safe_name

Layout = Literal["moodle", "canvas", "folders"]


class NoAddress(Exception):
    """The LMS could not place this report, or might place it with someone else."""


@dataclass(frozen=True)
class Address:
    recipient: str
    """Whom the LMS takes the path to mean. Files for one recipient reach the same people."""
    path: str
    team: str | None = None


def address(layout: Layout, student: str, record: Mapping[str, Any], assignment: str) -> Address:
    """`record` is the student's submission.json."""
    stem = f"{assignment}_feedback"
    if layout == "folders":
        folder = safe_name(student)
        return Address(folder.casefold(), f"{folder}/{stem}.html")  # on macOS and Windows, case makes no other folder
    if record.get("lms") != layout:
        raise NoAddress(f"The work was not collected from {layout.title()}.")
    number = _number(record.get("lms_id", student))
    if number is None:
        example = "its default group" if layout == "moodle" else "anonymous work"
        raise NoAddress(f"{layout.title()} gave it no number to return it to, as for {example}.")
    team = str(record["team"]) if record.get("team") else None
    name = safe_name(team or str(record.get("name") or ""))
    if layout == "moodle":
        # Moodle splits the path at "_", and older versions want five parts.
        name = name.replace("_", " ").strip() or "student"
        return Address(number, f"{name}_{number}_assignsubmission_file_/{stem}.html", team)
    attachment = _number(record.get("attachment"))
    if attachment is None:
        raise NoAddress("Canvas returns a file only to someone who uploaded one.")
    # Canvas takes the first two numbers between "_" for the ids, and "anon" for anonymous work.
    name = "".join(filter(str.isalpha, name.lower()))
    return Address(number, f"{'student' if name in ('', 'anon') else name}_{number}_{attachment}_{stem}.ipynb", team)


def _number(value: object) -> str | None:
    match = re.fullmatch(r"0*([1-9][0-9]*)", str(value))
    return match[1] if match else None
