"""The late policy of `grading.toml`."""

import math
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from autograder.course.settings import YEARS, Settings, in_zone

SHOWN = "%Y-%m-%d %H:%M %Z"
_SAKAI = re.compile(r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3})$")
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
    is_cut_off: bool = False
    slip_days: int = 0
    """Those used here. They are not among `days`."""
    slip_days_left: int = 0

    def after_slip_days(self, available: int, settings: Settings) -> "Lateness":
        if self.is_cut_off:  # they would be wasted
            return self
        used = min(available, self.days)
        days = self.days - used
        return replace(
            self, days=days, percent=_percent(days, settings), slip_days=used, slip_days_left=available - used
        )


def _percent(days: int, settings: Settings) -> float:
    return min(settings.late.max_percent, days * settings.late.percent_per_day)


def shown(moment: datetime, settings: Settings) -> str:
    local = in_zone(moment, settings)
    return local.strftime(SHOWN.replace("%M", "%M:%S") if local.second else SHOWN)


def read_timestamp(text: str, settings: Settings, usual_zone: tzinfo = UTC) -> datetime | None:
    """In UTC. For nbgrader that is also the usual zone, but its parser misreads `+0900` and `JST`."""
    text = _SAKAI.sub(r"\1-\2-\3 \4:\5:\6.\7Z", text)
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
        elif zone:
            moment = moment.replace(tzinfo=UTC if zone == "Z" else ZoneInfo(zone))
        else:
            moment = moment.replace(tzinfo=usual_zone)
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
    is_cut_off = policy.cutoff_days is not None and days > policy.cutoff_days
    percent = 100.0 if is_cut_off else _percent(days, settings)
    return Lateness(due, is_extended, handed_in, days, percent, handed_in is None and days > 0, is_cut_off)
