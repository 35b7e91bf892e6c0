"""`grading.toml`, validated. Its defaults are the kit's own `grading.toml`, so each number stands once."""

import difflib
import tomllib
from collections.abc import Collection
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from autograder.engine.words import flattened
from autograder.errors import KitError, require_format
from autograder.files import read_text

YEARS = range(1970, 9999)
"""Nearer to the calendar's ends, a change of time zone overflows."""


def _as_moment(value: Any) -> datetime:
    if isinstance(value, str):
        try:
            value = date.fromisoformat(value) if len(value) == len("2027-04-20") else datetime.fromisoformat(value)
        except ValueError:
            value = None
    if isinstance(value, date) and value.year not in YEARS:
        raise ValueError(f"should be in a year from {YEARS[0]} to {YEARS[-1]}")
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time(23, 59, 59))
    raise ValueError("should be a date and time such as 2027-04-20T23:59:00 or 2027-04-20T23:59:00+09:00")


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError('should be a time zone such as "Asia/Tokyo" or "UTC"') from None
    return name


def _flag_or_names(value: Any) -> Any:
    if isinstance(value, bool) or (isinstance(value, list) and all(isinstance(name, str) for name in value)):
        return value
    raise ValueError('should be true, false or a list of exercises such as ["softmax"]')


def _inside_the_course(name: str) -> str:
    """Students' code is kept out of the course folder, and so out of all that lies in it."""
    if not Path(name).parts or Path(name).is_absolute() or ".." in Path(name).parts:
        raise ValueError('should be a folder inside the course, such as "source"')
    return name


def _dotted(table: Any) -> Any:
    """Without quotation marks, TOML reads `softmax.no-max` as a table in a table."""
    return dict(flattened(table)) if isinstance(table, dict) else table


Share = Annotated[float, Field(ge=0, le=1)]
Folder = Annotated[str, AfterValidator(_inside_the_course)]
Moment = Annotated[datetime, BeforeValidator(_as_moment)]
Percent = Annotated[float, Field(ge=0, le=100)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class FeedbackTable(_Table):
    reveal: Literal["hint", "cause", "fix"]


class ToleranceTable(_Table):
    relative: float = Field(ge=0, lt=1)
    absolute: float = Field(ge=0, lt=1)


class LimitsTable(_Table):
    seconds: float = Field(gt=0, le=3600)
    memory_mb: int = Field(ge=32, le=2**20)
    output_mb: int = Field(ge=1, le=1024)
    files_mb: int = Field(ge=1, le=2**20)
    require_confinement: bool


class LateTable(_Table):
    timezone: Annotated[str, AfterValidator(_known_zone)]
    percent_per_day: Percent
    max_percent: Percent
    grace_minutes: float = Field(ge=0, le=10**6)
    slip_days: int = Field(ge=0, le=1000)
    cutoff_days: Annotated[int, Field(ge=0, le=1000)] | None = None
    extra_hours: dict[str, Annotated[float, Field(ge=0, le=10**4)]] = {}


class TotalsTable(_Table):
    drop_lowest: int = Field(ge=0)
    behind_percent: Percent


class NbgraderTable(_Table):
    """A course that the kit has joined keeps its own folders."""

    grades_ordinary_assignments: bool = False
    source_directory: Folder = "solutions"
    release_directory: Folder = "assignments"
    submitted_directory: Folder = "submitted"
    autograded_directory: Folder = "autograded"
    feedback_directory: Folder = "feedback"


class Assignment(_Table):
    points: dict[str, Annotated[float, Field(ge=0)]] = {}
    due: Moment | None = None
    extensions: dict[str, Moment] = {}
    drop: Annotated[bool | list[str], BeforeValidator(_flag_or_names)] = False
    weight: float = Field(default=1, ge=0, le=10**6)

    @property
    def dropped_exercises(self) -> list[str]:
        return self.drop if isinstance(self.drop, list) else []


class Settings(_Table):
    format: int
    language: str
    feedback: FeedbackTable
    tolerance: ToleranceTable
    limits: LimitsTable
    late: LateTable
    totals: TotalsTable
    nbgrader: NbgraderTable
    shares: Annotated[dict[str, Share], BeforeValidator(_dotted)] = {}
    assignments: dict[str, Assignment] = {}

    def of(self, assignment: str) -> Assignment:
        return self.assignments.get(assignment, Assignment())


def in_zone(moment: datetime, settings: Settings) -> datetime:
    zone = ZoneInfo(settings.late.timezone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def load_settings(path: Path, defaults: Path, only: Collection[str] = ()) -> Settings:
    """With `only`, the other tables keep their defaults, so that a fault in them stops nothing."""
    merged = {key: value for key, value in _read(defaults).items() if key != "assignments"}
    own = _read(path)
    require_format(own.get("format"), merged["format"], f"The course ({path.name})")
    for key in only or own:
        value = own.get(key, {})
        is_table = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if is_table else value
    try:
        return Settings.model_validate(merged)
    except ValidationError as error:
        raise KitError("\n".join(f"{path.name}: {_explain(problem)}" for problem in error.errors())) from None


def named_assignments(path: Path) -> list[str]:
    tables = _read(path).get("assignments") if path.exists() else None
    return list(tables) if isinstance(tables, dict) else []


def unknown_name(key: str, allowed: list[str]) -> str:
    close = difflib.get_close_matches(key.rpartition(".")[2], allowed, n=1)
    guess = f" Did you mean `{close[0]}`?" if close else ""
    return f"`{key}` is not known.{guess} Allowed here: {', '.join(allowed) or 'nothing'}."


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except OSError as error:
        raise KitError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise KitError(f'{path.name} is not valid TOML: {error}. Mend that line; text needs plain "quotes".') from None


def _explain(problem: Any) -> str:
    location = [str(step) for step in problem["loc"]]
    key = ".".join(location)
    if problem["type"] == "extra_forbidden":
        table: Any = Settings
        for step in location[:-1]:
            is_model = isinstance(table, type) and issubclass(table, BaseModel)
            table = table.model_fields[step].annotation if is_model else get_args(table)[1]
        return unknown_name(key, list(table.model_fields))
    wanted = "should be a table" if problem["type"] in ("model_type", "dict_type") else problem["msg"]
    given = problem["input"]
    shown = given.isoformat() if isinstance(given, (date, time)) else repr(given)
    shown = shown.lower() if isinstance(given, bool) else shown[:80]
    return f"`{key}` is {shown}, but {wanted.removeprefix('Input ').removeprefix('Value error, ')}."
