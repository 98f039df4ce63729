"""Runs, inside a transaction that the caller holds."""

import math
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from numbers import Integral
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, insert, select, update

from sensiflow.drift.check import Verdict
from sensiflow.errors import InputError
from sensiflow.periods import Window
from sensiflow.privacy import scrub
from sensiflow.result import Result
from sensiflow.store.order import current, judged, newest_first, turn_of_new_run
from sensiflow.store.results import write_result
from sensiflow.store.schema import monitors, runs

RunKind = Literal["audit", "backfill", "gate"]
RunStatus = Literal["measured", "empty", "failed", "withdrawn", "thinned"]

LEAST_ROWS = 30
LAST_ID = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a run comes from."""

    kind: RunKind = "audit"
    key: str | None = None
    """Names the attempt: with the same key, a retry finds its run and records no other."""
    window: Window | None = None
    version: str | None = None
    model_source: str | None = None
    """What `load_model` takes to load the model again; None for a model in memory."""
    data_source: str | None = None
    run_id: int | None = None
    recorded_at: datetime | None = None
    """With `run_id`: only for a replay, which records each run again as it was."""

    def __post_init__(self) -> None:
        for name in ("key", "version", "model_source", "data_source"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))


@dataclass(frozen=True)
class Run:
    """A run without its figures per feature. Times are in UTC."""

    run_id: int
    monitor: str
    kind: RunKind
    status: RunStatus
    time: datetime
    """The window's start, or else when it was recorded."""
    recorded_at: datetime
    window_start: datetime | None
    window_end: datetime | None
    version: str | None
    model_source: str | None
    model_fingerprint: str | None
    data_source: str | None
    data_fingerprint: str | None
    metric: str | None
    perturbation: str | None
    route: str | None
    rows: int | None
    labelled_rows: int | None
    score: float | None
    total_sensitivity: float | None
    verdict: Verdict | None
    message: str | None
    """The verdict or the failure in words, a sentence a line."""
    drifted_features: list[str] | None
    ndcg: float | None
    baseline_run_id: int | None
    """The baseline that it was checked against."""
    replaced_by: int | None
    """The run that measured the same window again."""
    ends_episode: bool
    """The baseline moved after this run had drifted."""
    muted_features: list[str] | None = None
    """Those that have a fault, but are muted."""
    accepted_features: list[str] | None = None
    """Those whose faults a person has made the new normal."""

    @property
    def set_aside(self) -> set[str]:
        """The features whose faults no longer count."""
        return {*(self.muted_features or ()), *(self.accepted_features or ())}


def now() -> datetime:
    return datetime.now(UTC)


def select_runs(*conditions: ColumnElement[bool]) -> Select[Any]:
    """The fields of `Run`."""
    own = [runs.c[field.name] for field in fields(Run)[2:]]
    named = select(runs.c.id.label("run_id"), monitors.c.name.label("monitor"), *own)
    return named.join_from(runs, monitors).where(*conditions)


def all_runs(connection: Connection, query: Select[Any]) -> list[Run]:
    return [Run(**row) for row in connection.execute(query).mappings()]


def first_run(connection: Connection, query: Select[Any]) -> Run | None:
    return next(iter(all_runs(connection, query.limit(1))), None)


def latest_in_service(connection: Connection, monitor_id: int) -> Run | None:
    """The latest measurement of the model in service. A candidate at the gate has not served yet.

    Only where nothing was ever audited does the baseline, which the gate accepted, stand for it.
    """
    measured = newest_first(select_runs(current(monitor_id), runs.c.status == "measured"))
    audited = first_run(connection, measured.where(runs.c.kind != "gate"))
    return audited or first_run(connection, measured.where(runs.c.id == monitors.c.baseline_run_id))


def latest_judged(connection: Connection, monitor_id: int, *among: ColumnElement[bool]) -> Run | None:
    return first_run(connection, newest_first(select_runs(judged(monitor_id), *among)))


def get_run(connection: Connection, run_id: int) -> Run:
    possible = isinstance(run_id, Integral) and 0 < run_id <= LAST_ID
    run = first_run(connection, select_runs(runs.c.id == int(run_id))) if possible else None
    if run is None:
        raise InputError(
            f"The history has no run {run_id!r}. `sensiflow history NAME` lists a monitor's runs."
        )
    return run


def update_run(connection: Connection, run_id: int, **values: Any) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(values))


def keyed_run(connection: Connection, monitor_id: int, key: str | None, status: RunStatus) -> Run | None:
    if key is None:
        return None
    same = (runs.c.monitor_id == monitor_id, runs.c.key == str(key), runs.c.status == status)
    return first_run(connection, select_runs(*same))


def add_run(connection: Connection, monitor_id: int, origin: Origin, status: RunStatus, **values: Any) -> int:
    recorded_at, window = origin.recorded_at or now(), origin.window
    row = {
        "monitor_id": monitor_id,
        "key": origin.key,
        "kind": origin.kind,
        "status": status,
        "time": window.start if window else recorded_at,
        "turn": turn_of_new_run(connection, monitor_id, origin.kind, window, recorded_at),
        "recorded_at": recorded_at,
        "window_start": window and window.start,
        "window_end": window and window.end,
        "version": origin.version,
        "model_source": origin.model_source and scrub(origin.model_source),
        "data_source": origin.data_source and scrub(origin.data_source),
    }
    if origin.run_id:
        row["id"] = origin.run_id
    return connection.execute(insert(runs).returning(runs.c.id), row | values).scalar_one()


def require_result(result: Result) -> Result:
    if not isinstance(result, Result):
        raise InputError(f"A run records what `sensiflow.measure` returns, not a {type(result).__name__}.")
    return result


def add_result(connection: Connection, monitor_id: int, origin: Origin, result: Result, **values: Any) -> int:
    scores = require_result(result).scores
    run_id = add_run(
        connection,
        monitor_id,
        origin,
        "measured",
        model_fingerprint=result.model_fingerprint,
        data_fingerprint=result.data_fingerprint,
        metric=result.settings.metric,
        perturbation=result.settings.perturbation,
        route=result.plan.route,
        rows=int(scores.rows),
        labelled_rows=int(scores.labelled_rows),
        score=number(scores.score),
        total_sensitivity=number(scores.total_sensitivity),
        **values,
    )
    write_result(connection, run_id, result)
    return run_id


def can_be_baseline(result: Result) -> bool:
    return result.scores.rows >= LEAST_ROWS and bool(result.table["share"].notna().any())


def number(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)
