"""When a monitor's next run is due, from its schedule or else from its past."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median_low

from cronsim import CronSim, CronSimError

from sensiflow.errors import InputError
from sensiflow.inputs.window import time_zone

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
    except (CronSimError, StopIteration) as error:
        raise InputError(f"The schedule {text!r} is not a cron line such as '0 6 * * *'. {error}") from None
    return text


def by_schedule(schedule: str, zone: str, last: datetime) -> Due:
    if interval := _INTERVAL.fullmatch(schedule):
        gap = timedelta(seconds=int(interval[1]))
        at = last + gap
    else:
        ticks = CronSim(schedule, last.astimezone(time_zone(zone)))
        at = next(ticks).astimezone(UTC)
        gap = next(ticks).astimezone(UTC) - at
    return Due(at, at + min(max(gap / 2, LEAST_GRACE), MOST_GRACE))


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
