"""Under whose id each submission of a download is filed, and with what time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from autograder.course.settings import Settings
from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.gradebook.person import Person
from autograder.gradebook.submission import Submission
from autograder.lms import teams
from autograder.lms.cells import student_key
from autograder.lms.filenames import Label, Lms
from autograder.lms.layout import Sheet, read_sheet
from autograder.lms.people import identify
from autograder.lms.safe_names import safe_name
from autograder.lms.table import Row
from autograder.lms.times import read_times


@dataclass(frozen=True)
class Owner:
    student: str
    record: Mapping[str, object] = field(default_factory=dict)
    """What submission.json gains, so that grades and reports find their way back."""
    handed_in: datetime | None = None

    @property
    def timestamp(self) -> bytes | None:
        return self.handed_in.strftime("%Y-%m-%d %H:%M:%S UTC\n").encode() if self.handed_in else None


@dataclass
class Filing:
    roster: Collection[Person] = ()
    sheet: Sheet | None = None
    people: dict[Row, Person] = field(default_factory=dict)
    times: dict[Row, datetime] = field(default_factory=dict)

    @classmethod
    def read(cls, roster: list[Person], path: Path | None, settings: Settings, time_format: str | None) -> "Filing":
        if path is None:
            return cls(roster)
        sheet = read_sheet(path)
        people = identify(sheet, roster) if sheet.lms else {}
        return cls(roster, sheet, people, read_times(sheet, settings, time_format))

    def owners(self, labels: Collection[Label], lms: Lms | None) -> dict[str, list[Owner]]:
        """By the id in the download. A team has several, and work that the worksheet does not know has none."""
        sheet = self.sheet
        if sheet and sheet.lms and lms and sheet.lms != lms:
            raise KitError(
                f"{sheet.path} is from {sheet.lms.title()}, but the work is from {lms.title()}. Check --sheet."
            )
        if sheet and sheet.lms == lms == "moodle":
            return {label.student: self._on_worksheet(sheet, label) for label in labels}
        users = {p.lms_user_id: p.id for p in [*self.roster, *self.people.values()] if lms == "canvas"}
        ids = {label.student: users.get(label.student, label.student) for label in labels}
        column, rows = self._rows_by_id(ids)
        owners = {}
        for own, id in ids.items():
            time = max((self.times[row] for row in rows.get(own, ()) if row in self.times), default=None)
            owners[own] = [Owner(id, {"lms_id": own} if own in users else {}, time)]
            if sheet and own in rows and (team := teams.team_of(sheet, rows[own][0])):
                others = [row[column] for row in teams.members(sheet, team) if row not in rows[own] and row[column]]
                students = dict.fromkeys([id, *(users.get(student_key(cell)) or self._known(cell) for cell in others)])
                owners[own] = [Owner(student, {"lms_id": own, "team": team}, time) for student in students]
        return owners

    def check(self, owners: dict[str, list[Owner]], lms: Lms | None, collected: Iterable[Path]) -> None:
        filed = [owner for group in owners.values() for owner in group]
        if self.sheet and not filed:
            raise KitError(
                f"Nobody who handed in is in {self.sheet.path}. Give this very assignment's grading worksheet: "
                "Moodle numbers its participants anew for each assignment."
            )
        if self.sheet and self.times and not self.people and not any(owner.handed_in for owner in filed):
            raise KitError(
                printable(
                    f"{self.sheet.path} has no time for anybody who handed in. "
                    f"Give it a column `id` with ids like {filed[0].student}."
                )
            )
        if twice := [student for student, count in Counter(owner.student for owner in filed).items() if count > 1]:
            raise KitError(
                printable(
                    f"Two submissions would both be filed under {twice[0]}. Nothing was collected. "
                    "Download the submissions and the sheet again, and give the sheet with --sheet."
                )
            )
        records = [Submission(folder).record for folder in collected]
        if any("team" in record for record in records) and not self.sheet:
            raise KitError(
                "This assignment was collected for teams, which the download does not list. "
                "Nothing was collected. Add --sheet with the same kind of sheet as before."
            )
        numbers = {owner.student for owner in filed if lms == "moodle" and not owner.record}
        if not numbers or self.people:
            return
        has_lasting_ids = any("lms_id" in record for record in records)
        if has_lasting_ids or any(person.email and person.id in numbers for person in self.roster):
            raise KitError(
                "This course files Moodle's work under the students' own ids, which the download does not hold. "
                "Nothing was collected. Add --sheet with this assignment's grading worksheet."
            )

    def _on_worksheet(self, sheet: Sheet, label: Label) -> list[Owner]:
        if rows := teams.members(sheet, label.name or ""):
            if not all(row in self.people for row in rows):
                return []
            record = {"lms_id": label.student if label.student.isdigit() else None, "team": label.name}
            return [Owner(self.people[row].id, record, self.times.get(row)) for row in rows]
        if not (row := teams.participant(sheet, label.student, label.name or "")):
            return []
        if row not in self.people:  # as in anonymous marking
            return [Owner(label.student, {}, self.times.get(row))]
        return [Owner(self.people[row].id, {"lms_id": label.student}, self.times.get(row))]

    def _rows_by_id(self, ids: Mapping[str, str]) -> tuple[int, dict[str, list[Row]]]:
        """By the column that knows most people, under the download's ids or the roster's."""
        if not (sheet := self.sheet):
            return 0, {}
        emails = {person.id: person.email or person.id for person in self.roster}
        spellings = [{own: own for own in ids}, ids, {own: emails.get(id, id) for own, id in ids.items()}]
        readings = []
        for column in sheet.id_columns:
            rows = defaultdict(list)
            for row in sheet.people:
                rows[sheet.key(row, column)].append(row)
            for spelling in spellings:
                keys = {own: student_key(id) for own, id in spelling.items()}
                readings.append((column, {own: rows[key] for own, key in keys.items() if key in rows}))
        return max(readings, key=lambda reading: len(reading[1]))

    def _known(self, cell: str) -> str:
        """The roster's id for an id or an email address."""
        key = student_key(cell)
        found = (person.id for person in self.roster if key in map(student_key, (person.id, person.email or person.id)))
        return next(found, safe_name(cell))
