"""A zip of reports for an LMS's bulk upload, in which nobody can get another's."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.engine.terminal import counted, printable
from autograder.errors import KitError
from autograder.files import write_atomically
from autograder.gradebook.late import Lateness
from autograder.gradebook.student_grade import StudentGrade
from autograder.lms.addresses import Address, Layout, NoAddress, address

Render = Callable[[StudentGrade], str]

_SIGNATURE = b"attnkit return"
_NEXT_STEPS = {
    "moodle": "In Moodle: View all submissions, then Upload multiple feedback files in a zip.",
    "canvas": "In Canvas: open the assignment, then Re-Upload Submissions.",
    "folders": "It holds a folder for each student. Give each only their own.",
}
_ANOTHER_WAY = "`--layout folders` gives each their own report, to send another way."


@dataclass
class Returns:
    layout: Layout
    files: dict[str, str] = field(default_factory=dict)
    students: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Students, by reason."""
    notes: list[str] = field(default_factory=list)

    def write(self, output: Path) -> None:
        if not self.files:
            stale = f" {output} is from an earlier run: do not upload it." if output.exists() else ""
            reasons = "".join(f"\n{printable(line)}" for line in self._left_out_lines())
            raise KitError(f"No report can be returned, so nothing was written.{stale}{reasons}")
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = _SIGNATURE
            for path, text in self.files.items():
                archive.writestr(path, text)
        write_atomically(output, buffer.getvalue())

    def lines(self, output: Path) -> list[str]:
        """The summary for the terminal."""
        wrote = f"Wrote {output}: {counted(len(self.files), 'report')} for {counted(len(self.students), 'student')}."
        return [wrote, _NEXT_STEPS[self.layout], *self.notes, *self._left_out_lines()]

    def _left_out_lines(self) -> list[str]:
        lines = [f"  {', '.join(students)}: {reason}" for reason, students in self.left_out.items()]
        return ["Left out:", *lines] if lines else []


def check_output(output: Path) -> None:
    """Only an earlier zip of reports is replaced, and never the download of submissions."""
    if output.suffix.lower() != ".zip":
        raise KitError(f"The reports are written as a zip, so --output must end in .zip, and {output} does not.")
    if output.exists() and not (output.is_file() and output.read_bytes().endswith(_SIGNATURE)):
        raise KitError(f"{output} exists and was not written by `attnkit return`, so it stays. Give another name.")


def collected_layout(grades: Sequence[StudentGrade]) -> Layout:
    systems: list[Layout] = ["moodle", "canvas"]
    found = [system for system in systems if any(grade.record.get("lms") == system for grade in grades)]
    if len(found) > 1:
        raise KitError(
            "Some work came from Moodle and some from Canvas. Write a zip for each, "
            "with `--layout moodle` and with `--layout canvas`."
        )
    return found[0] if found else "folders"


def gather_returns(
    layout: Layout, grades: Sequence[StudentGrade], withheld: Mapping[str, str], render: Render
) -> Returns:
    returns = Returns(layout)
    # Withheld work has its claim too: an id that two people claim is in doubt for both.
    claims: dict[str, list[tuple[StudentGrade, Address]]] = defaultdict(list)
    for grade in grades:
        try:
            place = address(layout, grade.student, grade.record, grade.released.assignment)
            claims[place.recipient].append((grade, place))
        except NoAddress as error:
            returns.left_out[f"{error} {_ANOTHER_WAY}"].append(grade.student)
    has_teams = any(grade.record.get("team") and grade.record.get("lms") == "moodle" for grade in grades)

    for claim in claims.values():
        members, place = [grade for grade, _ in claim], claim[0][1]
        students = [grade.student for grade in members]
        reason = _doubt([place for _, place in claim], layout == "moodle" and has_teams)
        reason = reason or _why_it_waits(students, place.team, withheld)
        reports = set() if reason else {render(_as_team(grade, place.team)) for grade in members}
        if len(reports) > 1:
            reason = (
                f"The team {place.team} would share one file, but their marks, comments, penalties or findings "
                f"differ. {_ANOTHER_WAY}"
            )
        if reason:
            returns.left_out[reason] += students
        else:
            returns.files[place.path] = reports.pop()
            returns.students += students
    returns.notes = _notes(layout, [grade for grade in grades if grade.student in returns.students])
    return returns


def _doubt(places: list[Address], numbers_are_groups: bool) -> str | None:
    """Why a file at these students' one address might reach someone else."""
    teams = {place.team for place in places}
    if len(places) > 1 and (len(teams) > 1 or None in teams):
        return (
            f"All would be returned to '{places[0].recipient}', and they are not one team. Move the folder that is "
            "wrong out of both submitted/ and autograded/, or collect again."
        )
    if numbers_are_groups and None in teams:
        return f"Moodle would read this number as a team's, as the other work is teams'. {_ANOTHER_WAY}"
    return None


def _why_it_waits(students: list[str], team: str | None, withheld: Mapping[str, str]) -> str | None:
    waiting = next((student for student in students if student in withheld), None)
    if waiting is None:
        return None
    return f"The team {team} waits for {waiting}. {withheld[waiting]}" if team else withheld[waiting]


def _as_team(grade: StudentGrade, team: str | None) -> StudentGrade:
    """Without the member's id and name, and with no more of their dates than the penalty."""
    if team is None:
        return grade
    own = grade.late
    shared = Lateness(days=own.days, percent=own.percent, is_assumed=own.is_assumed, is_cut_off=own.is_cut_off)
    return replace(grade, student=team, name="", late=shared if own.percent else Lateness())


def _notes(layout: Layout, returned: list[StudentGrade]) -> list[str]:
    renamed = [
        grade.student
        for grade in returned
        if layout == "canvas" and not str(grade.record.get("original_name")).lower().endswith(".ipynb")
    ]
    groups = {
        "Told that their file could not be read": [grade.student for grade in returned if grade.status == "unreadable"],
        "Told that their total is not final": [grade.student for grade in returned if grade.status == "unmarked"],
        "Canvas may name the report like their upload, and then it opens only once renamed to .ipynb": renamed,
    }
    return [f"{heading}: {', '.join(students)}" for heading, students in groups.items() if students]
