from datetime import UTC, datetime
from itertools import islice

import pytest
from deploy.served import utc
from prefect.server.schemas.schedules import CronSchedule

from sensiflow.monitoring.schedules import by_schedule

pytestmark = pytest.mark.quick

LINES = [
    "0 6 * * 1/2",
    "0 6 1-7 * MON#1",
    "0 * * * *",
    "0 6 */2 * MON",
    "0 6 1 * */2",
    "30 2 * * *",
    "0 6 L * *",
]


@pytest.mark.parametrize("start", ["2025-10-25 22:00:30", "2026-03-28 22:00:30"])
@pytest.mark.parametrize("line", LINES)
def test_the_history_expects_a_run_when_prefect_starts_one(line, start):
    started = CronSchedule(cron=line, timezone="Europe/Paris")._get_dates_generator(n=40, start=utc(start))
    last = utc(start)
    for tick in islice(started, 40):
        assert by_schedule(line, "Europe/Paris", last).at == (
            last := datetime.fromtimestamp(tick.timestamp(), UTC)
        )
