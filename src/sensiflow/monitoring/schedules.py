"""When a monitor's next run is due, from its schedule or else from its past."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from statistics import median_low

from cronsim import CronSim, CronSimError

from sensiflow.errors import InputError
from sensiflow.periods import time_zone

LEAST_GRACE = timedelta(minutes=2)
MOST_GRACE = timedelta(hours=6)
RHYTHM_RUNS = 30
# Runs closer than this are someone at work, or one job's retries.
_BURST = timedelta(minutes=4)
_INTERVAL = re.compile(r"every (\d+)s")


@dataclass(frozen=True)
class Due:
    at: datetime
    late_at: datetime
    """Later than `at`, as a run takes time."""


def as_text(schedule: str | timedelta, zone: str) -> str:
    """A cron line or an interval as it is stored, if it can be followed."""
    if isinstance(schedule, timedelta) and schedule < timedelta(seconds=1):
        raise InputError(f"A schedule's interval is at least a second, but it is {schedule}.")
    text = f"every {schedule.total_seconds():.0f}s" if isinstance(schedule, timedelta) else schedule
    try:
        by_schedule(text, zone, datetime.now(UTC))
    except (CronSimError, ValueError) as error:
        raise InputError(f"The schedule {text!r} is not a cron line such as '0 6 * * *'. {error}") from None
    return text


def by_schedule(schedule: str, zone: str, last: datetime) -> Due:
    if interval := _INTERVAL.fullmatch(schedule):
        gap = timedelta(seconds=int(interval[1]))
        at = last + gap
    else:
        at, following = islice(cron_times(schedule, zone, last), 2)
        gap = following - at
    return Due(at, at + min(max(gap / 2, LEAST_GRACE), MOST_GRACE))


def cron_times(line: str, zone: str, after: datetime) -> Iterator[datetime]:
    """The times at which Prefect starts a line's runs. It goes by the wall clock, so a repeated hour fires once."""
    clock = time_zone(zone)
    # A time that the clocks skipped fires an hour later.
    wall = after.astimezone(clock).replace(tzinfo=None) - timedelta(hours=1)
    for tick in CronSim(_as_prefect_reads(line), wall):
        if (at := tick.replace(tzinfo=clock, fold=0).astimezone(UTC)) > after:
            yield (after := at)


def _as_prefect_reads(line: str) -> str:
    """The same line for cronsim, which follows Debian's cron where the two differ."""
    if len(fields := line.split()) != 5:
        return line
    minute, hour, day, month, weekday = fields
    # Steps end on Saturday, and do not come round to Sunday as the seventh day.
    weekday = re.sub(r"(^|,)(\w+)/", r"\1\2-6/", weekday)
    if "#" in weekday or "L" in weekday.upper():
        day = "*"
    elif "*" not in (day, weekday):
        # Either field may match, even one that begins with a star.
        day, weekday = day.replace("*/", "1-31/"), weekday.replace("*/", "0-6/")
    return " ".join([minute, hour, day, month, weekday])


def by_rhythm(times: Sequence[datetime], confirmed: datetime | None = None) -> Due | None:
    """None unless the runs have kept a beat."""
    gaps = [gap for before, after in pairwise(sorted(times)) if (gap := after - before) >= _BURST]
    if len(gaps) < 3:
        return None
    usual = median_low(gaps)
    if sum(abs(gap - usual) <= usual / 4 for gap in gaps) < max(3, len(gaps) / 2):
        return None
    # The longest gap allows for nights and weekends.
    last = max(*times, confirmed or times[0])
    return Due(last + usual, last + max(gaps) + usual / 2)
