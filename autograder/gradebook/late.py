"""The late policy of `grading.toml`."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from autograder.course.settings import YEARS, Settings

SHOWN = "%Y-%m-%d %H:%M %Z"
_TIMESTAMP = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?)? *(?:(?:UTC|GMT)?([+-][\d:]+)|(\S*))"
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


def shown(moment: datetime, settings: Settings) -> str:
    local = in_zone(moment, settings)
    return local.strftime(SHOWN.replace("%M", "%M:%S") if local.second else SHOWN)


def read_timestamp(text: str, settings: Settings) -> datetime | None:
    """In UTC, which a time without a zone is in, as for nbgrader. Its parser misreads `+0900` and `JST`."""
    if not (match := _TIMESTAMP.fullmatch(text)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    fraction, offset, zone = match.groups("")[6:]
    try:
        moment = datetime(year, month, day, hour, minute, second, int(fraction[:6].ljust(6, "0")))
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
    settings: Settings, due: datetime | None, is_extended: bool, handed_in: datetime | None, marked_late: bool
) -> Lateness:
    if due is None:
        return Lateness()
    due, policy = in_zone(due, settings), settings.late
    if handed_in is None:
        days = int(marked_late and not is_extended)
    else:
        # In UTC, since subtraction within one zone ignores a change of daylight saving time.
        over = handed_in.astimezone(UTC).replace(microsecond=0) - due.astimezone(UTC)
        over -= timedelta(minutes=policy.grace_minutes)
        days, handed_in = max(0, math.ceil(over / timedelta(days=1))), in_zone(handed_in, settings)
    percent = min(policy.max_percent, days * policy.percent_per_day)
    return Lateness(due, is_extended, handed_in, days, percent, is_assumed=handed_in is None and days > 0)
