"""When work was handed in, as a sheet says it."""

import re
import unicodedata
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from dateutil import parser

from autograder.course.settings import YEARS, Settings, in_zone
from autograder.engine.terminal import printable
from autograder.errors import KitError
from autograder.gradebook.late import read_timestamp
from autograder.lms.layout import Sheet, titled
from autograder.lms.table import Row
from autograder.lms.teams import has_teams

_TITLES = (
    *(
        "last modified (submission)",
        "最終更新日時 (提出)",
        "最終更新日時(提出)",
        "最終更新 (提出)",
        "提出日時",
        "提出時刻",
    ),
    *("submitted at", "submission time", "submitted", "handed in", "timestamp", "time", "date", "日時"),
)
_JAPANESE_DAY = re.compile(r"(\d{4}) *年 *(\d+) *月 *(\d+) *日 *(?:\(.*?\))?")
_JAPANESE_TIME = re.compile(r"(\d+) *時 *(\d+) *分(?: *(\d+) *秒)?")
_HAS_MONTH_NAME = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}[-/.]")


def read_times(sheet: Sheet, settings: Settings, time_format: str | None) -> dict[Row, datetime]:
    """In UTC. A time without a zone is in the course's."""
    if (column := _column(sheet)) is None:
        return {}
    times = {}
    for row in sheet.people:
        if row[column] in ("", "-"):
            continue
        if not (moment := _moment(row[column], settings, time_format)):
            step = (
                "Check --time-format."
                if time_format
                else "State its form, as in --time-format '%d.%m.%Y %H:%M', or download the sheet with the LMS set "
                "to English or Japanese."
            )
            where = f"Line {row.line} of {sheet.path} has '{row[column]}' under '{sheet.header[column]}'"
            raise KitError(printable(f"{where}, which is not beyond doubt a date and a time. {step}"))
        times[row] = moment.astimezone(UTC)
    return times


def _column(sheet: Sheet) -> int | None:
    if sheet.lms == "canvas":
        return None
    if found := titled(sheet.header, _TITLES):
        return found[0]
    if sheet.lms == "moodle":  # in every language, it is the second after the maximum
        return None if sheet.maximum_column is None else sheet.maximum_column + 2
    if has_teams(sheet):
        return None
    people = (*sheet.id_columns, *sheet.name_columns)
    others = [column for column, title in enumerate(sheet.header.cells) if title and column not in people]
    if len(others) != 1:
        raise KitError(
            f"{sheet.path} is no Moodle worksheet or Canvas gradebook, and has no column of times or teams. "
            "Give that column the title 'time' or 'team'. For a list of the class, use `attnkit roster`."
        )
    return others[0]


def _moment(cell: str, settings: Settings, time_format: str | None) -> datetime | None:
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    try:
        moment = datetime.strptime(text, time_format) if time_format else _read(text, settings)
        return in_zone(moment, settings) if moment and moment.year in YEARS else None
    except (ValueError, OverflowError, re.error):
        return None


def _read(text: str, settings: Settings) -> datetime | None:
    """Never 04/05/2027, which is April to some and May to others."""
    text = _JAPANESE_TIME.sub(lambda time: ":".join(part.zfill(2) for part in time.groups("0")), text)
    text = _JAPANESE_DAY.sub(r"\1-\2-\3 ", text)
    text = re.sub(r"午([前後]) *([\d:]+)", lambda half: f"{half[2]} {'AM' if half[1] == '前' else 'PM'}", text)
    if moment := read_timestamp(text, settings, ZoneInfo(settings.late.timezone)):
        return moment
    # The library would take UTC+9 for UTC-9, pass over a zone that it does not know, and fill in what is missing.
    if not (_HAS_MONTH_NAME.search(text) or _YEAR_FIRST.match(text)) or re.search(r"(UTC|GMT)[+-]", text):
        return None
    readings = {
        parser.parse(text, default=default, tzinfos=_known_zone)
        for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 3))
    }
    return readings.pop() if len(readings) == 1 else None


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(name)
    return offset
