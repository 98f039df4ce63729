"""How each monitor stands, from the database alone."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from sensiflow.monitoring import schedules, serving, verdicts
from sensiflow.monitoring.serving import ModelId
from sensiflow.store import episodes
from sensiflow.store.episodes import Episode
from sensiflow.store.history import History
from sensiflow.store.order import current, newest_first
from sensiflow.store.runs import Run, first_run, get_monitor, get_run, latest_in_service, now, select_runs
from sensiflow.store.schema import alerts, deliveries, monitors, runs

State = Literal[
    "overdue",
    "failed",
    "drifted",
    "degraded",
    "incomparable",
    "too few rows",
    "no runs",
    "unchecked",
    "shifted",
    "ok",
]


@dataclass(frozen=True)
class Status:
    monitor: str
    state: State
    """Of the model in service: the gravest that holds, in the order of `State`."""
    message: str
    runs: int
    last_run: Run | None
    """The one recorded last, whatever became of it."""
    in_service: Run | None
    """The latest measurement of the model in service."""
    candidate: Run | None
    """The gate's last run. If it was accepted, until its model serves; else until the baseline moves."""
    baseline_run_id: int | None
    held_to_run_id: int | None
    """What audits are compared with: the baseline, unless that is of a model that has not shipped, or was
    accepted on rows with a fault."""
    rolling_runs: int | None
    drifting_since: datetime | None
    drifted_features: tuple[str, ...]
    """Those that have not been mended."""
    degraded_since: datetime | None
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
    own = select_runs(runs.c.monitor_id == monitor.id).order_by(runs.c.id.desc())
    audit, backfill, gate = (
        first_run(connection, own.where(runs.c.kind == kind)) for kind in ("audit", "backfill", "gate")
    )
    recent, in_service = episodes.latest(connection, monitor.id), latest_in_service(connection, monitor.id)
    held_to = serving.held_to(connection, monitor, ModelId.of(in_service)) if in_service else None
    degradation = recent.open("degradation")
    due = _due(connection, monitor)
    overdue = bool(due and at > due.late_at)
    if due and overdue:
        state: State = "overdue"
        message = f"A run was due at {due.at:%Y-%m-%d %H:%M} UTC, and none has been recorded."
    else:
        state, message = _state(
            connection, monitor, _last(audit, backfill), in_service, recent.lasting or degradation, held_to
        )
    return Status(
        monitor=monitor.name,
        state=state,
        message=message,
        runs=connection.execute(select(func.count()).where(current(monitor.id))).scalar_one(),
        last_run=_last(audit, backfill, gate),
        in_service=in_service,
        candidate=gate
        if gate and _is_still_news(connection, gate, in_service, monitor.baseline_run_id)
        else None,
        baseline_run_id=monitor.baseline_run_id,
        held_to_run_id=held_to,
        rolling_runs=monitor.rolling_runs,
        drifting_since=recent.lasting.started if recent.lasting else None,
        drifted_features=recent.still_drifted,
        degraded_since=degradation.started if degradation else None,
        schedule=monitor.schedule,
        zone=monitor.zone,
        due_at=due.at if due else None,
        overdue=overdue,
        undelivered_alerts=_undelivered(connection, monitor.id),
    )


def _last(*some: Run | None) -> Run | None:
    return max(filter(None, some), key=lambda run: run.run_id, default=None)


def _is_still_news(
    connection: Connection, gate: Run, in_service: Run | None, baseline_id: int | None
) -> bool:
    audited_since = in_service is not None and in_service.run_id >= gate.run_id
    if in_service and audited_since and gate.model_fingerprint in (None, in_service.model_fingerprint):
        return False
    return gate.verdict is None or baseline_id in (gate.run_id, verdicts.baseline_move(connection, gate)[1])


def _state(
    connection: Connection,
    monitor: Row[Any],
    last_audit: Run | None,
    in_service: Run | None,
    episode: Episode | None,
    held_to: int | None,
) -> tuple[State, str]:
    if last_audit and last_audit.status == "failed":
        mended = monitor.confirmed_at and monitor.confirmed_at > last_audit.recorded_at
        if not mended:
            return "failed", last_audit.message or ""
    if episode:
        message = get_run(connection, episode.last_run_id).message or ""
        return "drifted" if episode.kind == "drift" else "degraded", message
    audits = select_runs(current(monitor.id), runs.c.kind != "gate", runs.c.status != "failed")
    head = first_run(connection, newest_first(audits)) or in_service
    if head is None:
        return "no runs", "No model has been audited yet."
    outdated = head.baseline_run_id not in (None, monitor.baseline_run_id, held_to)
    if head.verdict == "incomparable" and not outdated:
        return "incomparable", head.message or ""
    if head.verdict == "too few rows" or head.status == "empty":
        return "too few rows", head.message or ""
    if head.verdict is None:
        return "unchecked", "The last run was recorded without a check for drift."
    if outdated or head.verdict == "degraded":
        return "ok", f"Run {monitor.baseline_run_id} is the new baseline."
    return "shifted" if head.verdict == "shifted" else "ok", head.message or ""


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
