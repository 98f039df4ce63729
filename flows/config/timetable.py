"""A monitor's schedule as Prefect has it, which is the one reading that counts."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule

from sensiflow.monitoring.schedules import cron_times
from sensiflow.periods import time_zone

_COMPARED_TIMES = 60


def prefect_schedule(schedule: str | timedelta, zone: str) -> CronSchedule | IntervalSchedule:
    if isinstance(schedule, timedelta):
        # With a fixed anchor a restart does not shift the beat. It is a Monday's midnight.
        anchor: Any = datetime(2024, 1, 1, tzinfo=time_zone(zone))
        return IntervalSchedule(interval=schedule, anchor_date=anchor, timezone=zone)
    return CronSchedule(cron=schedule, timezone=zone)


def prefect_times(schedule: str | timedelta, zone: str, start: datetime, count: int) -> list[datetime]:
    """From `start` on, as the server's scheduler works them out."""
    from prefect.server.schemas import schedules

    ours = prefect_schedule(schedule, zone)
    servers = getattr(schedules, type(ours).__name__)(**ours.model_dump())
    times = asyncio.run(servers.get_dates(n=count, start=start))
    return [datetime.fromtimestamp(each.timestamp(), UTC) for each in times]


def is_read_alike(line: str, zone: str) -> bool:
    """The history says when a run is overdue, with no Prefect at hand, so it must expect the same times."""
    now = datetime.now(UTC).replace(second=30, microsecond=0)
    ours = list(islice(cron_times(line, zone, now), _COMPARED_TIMES))
    with suppress(ValueError):  # Prefect gives up on a line whose next time is years away.
        return prefect_times(line, zone, now, _COMPARED_TIMES) == ours
    return False
