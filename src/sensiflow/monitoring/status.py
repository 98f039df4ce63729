"""How each monitor stands, from the database alone."""

from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from sensiflow.errors import listed
from sensiflow.monitoring import acknowledged, schedules, serving, verdicts
from sensiflow.monitoring.acknowledged import Acknowledgement
from sensiflow.monitoring.run_policy import policy_of
from sensiflow.monitoring.serving import ModelId
from sensiflow.options.policy import Policy
from sensiflow.store import actions, episodes
from sensiflow.store.actions import Stamp
from sensiflow.store.episodes import Episode, Episodes
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor
from sensiflow.store.order import REMOVED, current, newest_first
from sensiflow.store.runs import Run, first_run, get_run, latest_in_service, now, select_runs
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
    "retired",
]
_NO_EPISODES = Episodes({"drift": (), "degradation": ()})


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
    policy: Policy
    acknowledged: tuple[Acknowledgement, ...]
    """Of the open troubles, those that someone has taken on."""
    is_acknowledged: bool
    """There are open troubles, and someone has taken each of them on."""


def overview(history: History, *, at: datetime | None = None) -> list[Status]:
    """Every monitor, by name."""
    with history.database.reading() as connection:
        found = sorted(connection.execute(select(monitors)).all(), key=lambda monitor: monitor.name)
        return [_status(connection, monitor, at or now()) for monitor in found]


def status(history: History, monitor: str, *, at: datetime | None = None) -> Status:
    with history.database.reading() as connection:
        return _status(connection, get_monitor(connection, monitor), at or now())


def _status(connection: Connection, monitor: Row[Any], at: datetime) -> Status:
    own = select_runs(runs.c.monitor_id == monitor.id, runs.c.status.not_in(REMOVED)).order_by(
        runs.c.id.desc()
    )
    audit, backfill, gate = (
        first_run(connection, own.where(runs.c.kind == kind)) for kind in ("audit", "backfill", "gate")
    )
    in_service, retired = latest_in_service(connection, monitor.id), monitor.retired_at is not None
    recent = _NO_EPISODES if retired else episodes.latest(connection, monitor.id)
    held_to = serving.held_to(connection, monitor, ModelId.of(in_service)) if in_service else None
    degradation = recent.open("degradation")
    due = None if retired else _due(connection, monitor)
    troubles = acknowledged.open_troubles(connection, monitor.id) if monitor.acknowledged else []
    taken_on = tuple(
        each
        for each in (acknowledged.read(connection, monitor.id) if troubles else ())
        if each.trouble in troubles and not each.has_run_out(at)
    )
    overdue = bool(due and at > due.late_at)
    if retired:
        state: State = "retired"
        message = _retirement(connection, monitor.id)
    elif due and overdue:
        state = "overdue"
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
        if gate and not retired and _is_still_news(connection, gate, in_service, monitor.baseline_run_id)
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
        policy=policy_of(monitor),
        acknowledged=taken_on,
        is_acknowledged=bool(troubles) and len(taken_on) == len(troubles),
    )


def _retirement(connection: Connection, monitor_id: int) -> str:
    done = [each for each in actions.read(connection, monitor_id) if each.kind in ("retire", "delete")][-1]
    return Stamp(done.who, done.at, done.note).under("Retired" if done.kind == "retire" else "Deleted")


def _still_told(run: Run) -> str:
    """Its message has a line for each feature at fault, and then the rest."""
    lines = zip_longest((run.message or "").splitlines(), run.drifted_features or ())
    return "\n".join(line for line, name in lines if line and name not in run.set_aside)


def _set_aside(run: Run, policy: Policy) -> str:
    muted = run.muted_features or ()
    lists = {
        "Accepted as the new normal": run.accepted_features,
        "At fault, but muted": [name for name in muted if name in policy.mute],
        "At fault and no longer muted, so the next audit may alert": [
            name for name in muted if name not in policy.mute
        ],
    }
    return "\n".join(f"{title}: {listed(names)}." for title, names in lists.items() if names)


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
        last = get_run(connection, episode.last_run_id)
        return ("drifted", _still_told(last)) if episode.kind == "drift" else ("degraded", last.message or "")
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
    if head.set_aside and head.verdict != "shifted":
        return "ok", _set_aside(head, policy_of(monitor))
    return "shifted" if head.verdict == "shifted" else "ok", head.message or ""


def _due(connection: Connection, monitor: Row[Any]) -> schedules.Due | None:
    audits = select(runs.c.recorded_at).where(runs.c.monitor_id == monitor.id, runs.c.kind == "audit")
    times = connection.scalars(audits.order_by(runs.c.id.desc()).limit(schedules.RHYTHM_RUNS)).all()
    # No run was due while it was retired.
    resumed = [each.at for each in actions.read(connection, monitor.id, "resume", last=1)]
    seen = max(filter(None, [monitor.confirmed_at, *resumed]), default=None)
    if monitor.schedule is None:
        return schedules.by_rhythm(times, seen)
    return schedules.by_schedule(
        monitor.schedule,
        monitor.zone,
        max(filter(None, [monitor.scheduled_since, seen, *times])),
    )


def _undelivered(connection: Connection, monitor_id: int) -> int:
    query = select(func.count(alerts.c.id.distinct()), func.count(deliveries.c.alert_id))
    query = query.outerjoin_from(alerts, deliveries).where(
        alerts.c.monitor_id == monitor_id, alerts.c.settled_at.is_(None)
    )
    waiting, tried = connection.execute(query).one()
    return waiting if tried else 0
