"""The span of time that a run's rows cover, and the calendar that cuts time into such spans."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Literal, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from sensiflow.errors import InputError, listed

Period = Literal["hour", "day", "week", "month"]
_HOUR = timedelta(hours=1)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


@dataclass(frozen=True, eq=False)
class Window:
    """From `start` up to, but without, `end`. Times that carry no zone are read in the zone of `start`."""

    start: datetime
    end: datetime

    def __post_init__(self) -> None:
        if self.start.utcoffset() is None or self.end.utcoffset() is None:
            raise InputError("A window's start and end need a time zone, as in 2025-01-31T00:00+01:00.")
        start, end = self.utc
        if start >= end:
            raise InputError(f"A window must end after it starts, but this one runs from {self}.")

    @property
    def utc(self) -> tuple[datetime, datetime]:
        """Python compares times of one zone by the wall clock, which repeats an hour each autumn."""
        return self.start.astimezone(UTC), self.end.astimezone(UTC)

    @property
    def length(self) -> timedelta:
        start, end = self.utc
        return end - start

    @classmethod
    def containing(cls, moment: datetime, every: Period, zone: str | tzinfo = "UTC") -> "Window":
        """The calendar hour, day, week (from Monday) or month in which a moment lies."""
        clock = time_zone(zone)
        local = moment.astimezone(clock) if moment.tzinfo else moment.replace(tzinfo=clock)
        if every == "hour":
            start = local.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
            return cls(start.astimezone(clock), (start + _HOUR).astimezone(clock))
        first, after = _days(local.date(), every)
        return cls(_midnight(first, clock), _midnight(after, clock))

    @classmethod
    def before(cls, moment: datetime, every: Period, zone: str | tzinfo = "UTC") -> "Window":
        """The last whole period that had ended by a moment, such as a run's scheduled time."""
        current_start, _ = cls.containing(moment, every, zone).utc
        return cls.containing(current_start - timedelta(seconds=1), every, zone)

    @classmethod
    def ever(cls, zone: tzinfo) -> "Window":
        return cls(datetime(1800, 1, 1, tzinfo=zone), datetime(2200, 1, 1, tzinfo=zone))

    def following(self, every: Period) -> "Window":
        return self.containing(self.end, every, self.start.tzinfo or UTC)

    def __contains__(self, moment: datetime) -> bool:
        start, end = self.utc
        return start <= moment.astimezone(UTC) < end

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Window) and self.utc == other.utc

    def __hash__(self) -> int:
        return hash(self.utc)

    def __str__(self) -> str:
        return " to ".join(moment.isoformat(" ", "minutes") for moment in (self.start, self.end))


class EmptyWindow(InputError):
    """The source is sound, but has no row in the window. A monitor records that and goes on."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window = window

    def __str__(self) -> str:
        return f"There are no rows from {self.window}."


def time_zone(zone: str | tzinfo) -> tzinfo:
    if isinstance(zone, tzinfo):
        return zone
    try:
        return ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"There is no time zone '{zone}'. Give a name such as 'Europe/Paris'.") from None


def duration(text: object) -> timedelta | None:
    """None unless it is one such as 90s, 30m, 6h or 2d."""
    match = re.fullmatch(r"(\d{1,6}) ?([smhd])", str(text).strip())
    return timedelta(**{_UNITS[match[2]]: int(match[1])}) if match else None


def _days(day: date, every: Period) -> tuple[date, date]:
    match every:
        case "day":
            return day, day + timedelta(days=1)
        case "week":
            monday = day - timedelta(days=day.weekday())
            return monday, monday + timedelta(days=7)
        case "month":
            first = day.replace(day=1)
            return first, (first + timedelta(days=31)).replace(day=1)
    raise InputError(f"every is {every!r}, but the choices are {listed(get_args(Period))}.")


def _midnight(day: date, clock: tzinfo) -> datetime:
    # Where the clocks skip midnight, the way through UTC gives the day's first real moment.
    return datetime.combine(day, time(), clock).astimezone(UTC).astimezone(clock)
