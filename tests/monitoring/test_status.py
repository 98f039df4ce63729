from datetime import UTC, datetime, timedelta

import pytest
from made_results import day, made

from sensiflow import History, InputError
from sensiflow.drift.check import Check
from sensiflow.monitoring import schedules
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import overview, status
from sensiflow.store import runs
from sensiflow.store.runs import Origin

pytestmark = pytest.mark.quick

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MONDAY = datetime(2026, 3, 2, 6, tzinfo=UTC)


def test_each_monitor_shows_its_state_and_last_run(history, url):
    steps = {
        "ok": lambda monitor: monitor.record(made()),
        "drifted": lambda monitor: monitor.record(made(stuck=["income"])),
        "failed": lambda monitor: monitor.record_failure("Down."),
        "too few rows": lambda monitor: monitor.record_empty(Origin(window=day(1))),
    }
    last = {}
    for name, step in steps.items():
        Monitor(history, name).record(made(), Origin(window=day(0)))
        last[name] = step(Monitor(history, name)).run
    Monitor(history, "no runs").declare_schedule(DAY)
    found = overview(History(url, read_only=True))
    assert [each.state for each in found] == [each.monitor for each in found] == sorted([*steps, "no runs"])
    assert [each.last_run for each in found] == [last.get(each.monitor) for each in found]
    assert found[0].drifted_features == ("income",)


def test_a_model_that_passes_the_gate_does_not_hide_a_failing_audit(monitor, history):
    monitor.record_failure("Down.")
    monitor.record_gate(made(), Check("accepted"))
    assert status(history, "churn").state == "failed"


def test_a_missed_schedule_is_overdue_and_a_restart_or_a_backfill_does_not_hide_it(
    monitor, history, monkeypatch
):
    monitor.declare_schedule("0 * * * *", "Europe/Paris")
    due = status(history, "churn").due_at
    assert not status(history, "churn", at=due + HOUR / 4).overdue
    for module in ("sensiflow.store.runs", "sensiflow.monitoring.monitor"):
        monkeypatch.setattr(f"{module}.now", lambda: due + 2 * HOUR)
    monitor.declare_schedule("0 * * * *", "Europe/Paris")
    monitor.record(made(), Origin(kind="backfill", window=day(0)))
    assert status(history, "churn", at=due + 2 * HOUR).state == "overdue"
    monitor.record(made())
    assert status(history, "churn", at=due + 2 * HOUR).state == "ok"


def test_without_a_schedule_past_runs_tell_when_the_next_is_due(monitor, history, monkeypatch):
    for number in range(4):
        monkeypatch.setattr(runs, "now", lambda number=number: MONDAY + number * DAY)
        monitor.record(made())
    assert [status(history, "churn", at=MONDAY + days * DAY).overdue for days in (4.1, 4.6)] == [False, True]


def test_a_schedule_follows_its_zone_across_a_change_of_clocks():
    due = schedules.by_schedule("0 6 * * *", "Europe/Paris", datetime(2026, 3, 28, 5, 1, tzinfo=UTC))
    assert due.at == datetime(2026, 3, 29, 4, tzinfo=UTC)


def test_a_rhythm_allows_for_weekends():
    due = schedules.by_rhythm([MONDAY + number * DAY for number in range(12) if number % 7 < 5])
    assert MONDAY + 14 * DAY < due.late_at < MONDAY + 15 * DAY


@pytest.mark.parametrize("minutes", [[0, 1, 2, 3, 4, 5], [0, 10, 100, 130, 2000, 2007], [0, 60]])
def test_runs_by_hand_have_no_rhythm(minutes):
    assert schedules.by_rhythm([MONDAY + timedelta(minutes=each) for each in minutes]) is None


@pytest.mark.parametrize(
    ("schedule", "zone", "words"),
    [
        ("daily", "UTC", "cron line"),
        ("every day", "UTC", "cron line"),
        ("0 6 * * *", "Paris", "time zone"),
        (timedelta(0), "UTC", "at least"),
    ],
)
def test_a_schedule_that_cannot_be_followed_is_refused(schedule, zone, words):
    with pytest.raises(InputError, match=words):
        schedules.as_text(schedule, zone)


def test_an_audit_that_finds_its_window_recorded_is_on_time(audit, monitor, history, monkeypatch):
    monitor.declare_schedule(HOUR)
    audit(0)
    later = runs.now() + 5 * HOUR
    assert status(history, "churn", at=later).overdue
    monkeypatch.setattr("sensiflow.monitoring.recording.now", lambda: later)
    audit(0)
    assert not status(history, "churn", at=later).overdue
