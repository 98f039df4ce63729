"""The monitors' present state, as Prometheus reads it."""

from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from sensiflow.monitoring.status import State, Status, overview
from sensiflow.store.history import History
from sensiflow.store.runs import Run, current, first_run, get_monitor, newest_first, select_runs
from sensiflow.store.schema import runs

# Each feature is a time series that Prometheus must keep.
FEATURES = 20

_GAUGES = {
    "monitor_state": ("1 for the monitor's gravest state, and 0 for the others.", "state"),
    "monitor_drifted": ("1 while a drift episode lasts.",),
    "monitor_overdue": ("1 when a run was due and none has come.",),
    "monitor_runs": ("How many runs the monitor has.",),
    "monitor_undelivered_alerts": ("Alerts that a destination has not taken yet.",),
    "monitor_last_run_timestamp_seconds": ("When the last run was recorded.",),
    "run_rows": ("Rows in the latest measured run.",),
    "run_score": ("The model's score in the latest measured run, with labels.",),
    "run_total_sensitivity": ("The sum of the sensitivities in the latest measured run.",),
    "run_ndcg": ("The latest measured run's NDCG against its baseline.",),
    "feature_share_percent": ("A leading or drifted feature's share.", "feature"),
    "feature_stage": ("1 if the share is rough, from screening only; 2 if it was refined.", "feature"),
    "feature_drifted": ("1 if the lasting episode names the feature.", "feature"),
}


def exposition(history: History) -> bytes:
    registry = CollectorRegistry()
    gauges = {
        name: Gauge(f"sensiflow_{name}", about, ["monitor", *labels], registry=registry)
        for name, (about, *labels) in _GAUGES.items()
    }
    for status in overview(history):
        for (name, *labels), value in _samples(history, status).items():
            if value is not None:
                gauges[name].labels(status.monitor, *labels).set(value)
    return generate_latest(registry)


def _samples(history: History, status: Status) -> dict[tuple[str, ...], float | None]:
    last = status.last_run
    samples: dict[tuple[str, ...], float | None] = {
        **{("monitor_state", state): state == status.state for state in get_args(State)},
        ("monitor_drifted",): status.drifting_since is not None,
        ("monitor_overdue",): status.overdue,
        ("monitor_runs",): status.runs,
        ("monitor_undelivered_alerts",): status.undelivered_alerts,
        ("monitor_last_run_timestamp_seconds",): last.recorded_at.timestamp() if last else None,
    }
    if run := _serving(history, status.monitor):
        for name in ("rows", "score", "total_sensitivity", "ndcg"):
            samples[(f"run_{name}",)] = getattr(run, name)
        table = history.load(run.run_id).table
        for name in [*table.index[:FEATURES], *status.drifted_features[:FEATURES]]:
            samples["feature_drifted", name] = name in status.drifted_features
            if name in table.index:
                samples["feature_share_percent", name] = table.at[name, "share"]
                samples["feature_stage", name] = table.at[name, "stage"]
    return samples


def _serving(history: History, monitor: str) -> Run | None:
    """The latest measured run, but for a candidate that the gate stopped."""
    with history.database.reading() as connection:
        own = current(get_monitor(connection, monitor).id)
        query = select_runs(own, runs.c.status == "measured", runs.c.verdict.is_distinct_from("stopped"))
        return first_run(connection, newest_first(query))
