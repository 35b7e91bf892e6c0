"""The late policy of `grading.toml`."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from autograder.course.settings import YEARS, Settings

_TIMESTAMP = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? *(?:(?:UTC|GMT)?([+-][\d:]+)|(\S*))"
)


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None
    is_extended: bool = False
    handed_in: datetime | None = None
    days: int = 0
    percent: float = 0.0
    is_assumed: bool = False
    """The LMS says late but not when, so the least that this can mean is taken."""


def in_zone(moment: datetime, settings: Settings) -> datetime:
    zone = ZoneInfo(settings.late.timezone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def read_timestamp(text: str, settings: Settings) -> datetime | None:
    """In UTC, which a time without a zone is in, as for nbgrader. Its parser misreads `+0900` and `JST`."""
    if not (match := _TIMESTAMP.fullmatch(text)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    offset, zone = match.groups()[6:]
    try:
        moment = datetime(year, month, day, hour, minute, second)
        readings = [in_zone(moment.replace(fold=fold), settings) for fold in (0, 1)]
        if offset:
            moment = datetime.fromisoformat(moment.isoformat() + offset)
        elif local := [reading for reading in readings if reading.tzname() == zone]:
            moment = local[0]
        else:
            moment = moment.replace(tzinfo=UTC if zone in ("", "Z") else ZoneInfo(zone))
    except (ValueError, KeyError, OSError):
        return None
    return moment.astimezone(UTC) if year in YEARS else None


def lateness(
    settings: Settings, assignment: str, student: str, handed_in: datetime | None, marked_late: bool
) -> Lateness:
    own, policy = settings.of(assignment), settings.late
    due = own.extensions.get(student, own.due)
    if due is None:
        return Lateness()
    due, is_extended = in_zone(due, settings), student in own.extensions
    if handed_in is None:
        days = int(marked_late and not is_extended)
    else:
        # In UTC, since subtraction within one zone ignores a change of daylight saving time.
        over = handed_in.astimezone(UTC) - due.astimezone(UTC) - timedelta(minutes=policy.grace_minutes)
        days, handed_in = max(0, math.ceil(over / timedelta(days=1))), in_zone(handed_in, settings)
    percent = min(policy.max_percent, days * policy.percent_per_day)
    return Lateness(due, is_extended, handed_in, days, percent, is_assumed=handed_in is None and days > 0)
