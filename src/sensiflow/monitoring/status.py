"""How each monitor stands, from the database alone."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from sensiflow.monitoring import schedules
from sensiflow.monitoring.episodes import latest_first
from sensiflow.store.history import History
from sensiflow.store.runs import Run, current, first_run, get_monitor, get_run, now, select_runs
from sensiflow.store.schema import alerts, deliveries, episodes, monitors, runs

State = Literal[
    "overdue", "failed", "drifted", "incomparable", "stopped", "too few rows", "no runs", "unchecked", "ok"
]


@dataclass(frozen=True)
class Status:
    monitor: str
    state: State
    """The gravest that holds, in the order of `State`. `stopped`: the last run is a model that the gate stopped."""
    message: str
    runs: int
    last_run: Run | None
    """The one recorded last, whatever became of it."""
    baseline_run_id: int | None
    rolling_runs: int | None
    drifting_since: datetime | None
    drifted_features: tuple[str, ...]
    schedule: str | None
    zone: str | None
    due_at: datetime | None
    overdue: bool
    undelivered_alerts: int
    """Those that a destination has failed to take, and the ones that wait behind them."""


def overview(history: History, *, at: datetime | None = None) -> list[Status]:
    """Every monitor, by name."""
    with history.database.reading() as connection:
        found = sorted(connection.execute(select(monitors)).all(), key=lambda monitor: monitor.name)
        return [_status(connection, monitor, at or now()) for monitor in found]


def status(history: History, monitor: str, *, at: datetime | None = None) -> Status:
    with history.database.reading() as connection:
        return _status(connection, get_monitor(connection, monitor), at or now())


def _status(connection: Connection, monitor: Row[Any], at: datetime) -> Status:
    own = select_runs(runs.c.monitor_id == monitor.id)
    by_kind = [
        own.where(runs.c.kind == kind).order_by(runs.c.id.desc()) for kind in ("audit", "backfill", "gate")
    ]
    latest = sorted(
        filter(None, (first_run(connection, query) for query in by_kind)), key=lambda run: -run.run_id
    )
    still_open = select(episodes).where(episodes.c.monitor_id == monitor.id, episodes.c.ended.is_(None))
    episode = connection.execute(still_open).first()
    due = _due(connection, monitor)
    overdue = bool(due and at > due.late_at)
    if due and overdue:
        state: State = "overdue"
        message = f"A run was due at {due.at:%Y-%m-%d %H:%M} UTC, and none has been recorded."
    else:
        state, message = _state(connection, monitor, latest, episode)
    return Status(
        monitor=monitor.name,
        state=state,
        message=message,
        runs=connection.execute(select(func.count()).where(current(monitor.id))).scalar_one(),
        last_run=latest[0] if latest else None,
        baseline_run_id=monitor.baseline_run_id,
        rolling_runs=monitor.rolling_runs,
        drifting_since=episode.started if episode else None,
        drifted_features=tuple(episode.features) if episode else (),
        schedule=monitor.schedule,
        zone=monitor.zone,
        due_at=due.at if due else None,
        overdue=overdue,
        undelivered_alerts=_undelivered(connection, monitor.id),
    )


def _state(
    connection: Connection, monitor: Row[Any], latest: list[Run], episode: Row[Any] | None
) -> tuple[State, str]:
    """`latest` holds the last run of each kind, newest first."""
    if not latest:
        return "no runs", "No run has been recorded yet."
    last = latest[0]
    # A model that passes the gate does not mend a scheduled audit.
    for run in (last, next((run for run in latest if run.kind != "gate"), last)):
        mended = run.kind != "gate" and monitor.confirmed_at and monitor.confirmed_at > run.recorded_at
        if run.status == "failed" and not mended:
            return "failed", run.message or ""
    if episode:
        return "drifted", get_run(connection, episode.last_run_id).message or ""
    audits = select_runs(current(monitor.id), runs.c.kind != "gate", runs.c.status != "failed")
    head = first_run(connection, latest_first(audits)) or last
    outdated = head.baseline_run_id not in (None, monitor.baseline_run_id)
    if head.verdict == "incomparable" and not outdated:
        return "incomparable", head.message or ""
    if last.kind == "gate" and last.verdict != "accepted" and last.baseline_run_id == monitor.baseline_run_id:
        return "stopped", last.message or ""
    if head.verdict == "too few rows" or head.status == "empty":
        return "too few rows", head.message or ""
    if head.verdict is None:
        return "unchecked", "The last run was recorded without a check for drift."
    return "ok", f"Run {monitor.baseline_run_id} is the new baseline." if outdated else head.message or ""


def _due(connection: Connection, monitor: Row[Any]) -> schedules.Due | None:
    audits = select(runs.c.recorded_at).where(runs.c.monitor_id == monitor.id, runs.c.kind == "audit")
    times = connection.scalars(audits.order_by(runs.c.id.desc()).limit(schedules.RHYTHM_RUNS)).all()
    if monitor.schedule is None:
        return schedules.by_rhythm(times, monitor.confirmed_at)
    return schedules.by_schedule(
        monitor.schedule,
        monitor.zone,
        max(filter(None, [monitor.scheduled_since, monitor.confirmed_at, *times])),
    )


def _undelivered(connection: Connection, monitor_id: int) -> int:
    query = select(func.count(alerts.c.id.distinct()), func.count(deliveries.c.alert_id))
    query = query.outerjoin_from(alerts, deliveries).where(
        alerts.c.monitor_id == monitor_id, alerts.c.settled_at.is_(None)
    )
    waiting, tried = connection.execute(query).one()
    return waiting if tried else 0
