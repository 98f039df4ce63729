"""The monitors' present state, as Prometheus reads it."""

from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from sqlalchemy import Connection, select

from sensiflow.monitoring.status import State, Status, overview
from sensiflow.report import labelled, shifts
from sensiflow.store.history import History
from sensiflow.store.schema import features

# Each feature is a time series that Prometheus must keep.
FEATURES = 20

_Samples = dict[tuple[str, ...], float | None]
_GAUGES = {
    "monitor_state": ("1 for the monitor's gravest state, and 0 for the others.", "state"),
    "monitor_drifted": ("1 while a drift episode lasts.",),
    "monitor_degraded": ("1 while a degradation lasts, even if a drift is the graver state.",),
    "monitor_decaying": ("1 while the latest audit with labels shows a slow decay.",),
    "monitor_shifted": ("1 while a shift lasts.",),
    "monitor_acknowledged": ("1 while each open episode is acknowledged.",),
    "monitor_overdue": ("1 when a run was due and none has come.",),
    "monitor_candidate_refused": ("1 when the gate stopped the last candidate, or could not judge it.",),
    "monitor_runs": ("How many runs the monitor has.",),
    "monitor_undelivered_alerts": ("Alerts that a destination has not taken yet.",),
    "monitor_last_run_timestamp_seconds": ("When the last run was recorded.",),
    "run_rows": ("Rows in the latest audit.",),
    "run_score": ("The model's score in the latest audit, with labels.",),
    "run_total_sensitivity": ("The sum of the sensitivities in the latest audit.",),
    "run_ndcg": ("The latest audit's NDCG against its baseline.",),
    "labelled_run_score": ("The model's score in the latest audit that has labels.", "metric"),
    "labelled_run_timestamp_seconds": ("When that audit's window starts, or else when it was recorded.",),
    "feature_share_percent": ("A leading, drifted or shifted feature's share.", "feature"),
    "feature_stage": ("1 if the share is rough, from screening only; 2 if it was refined.", "feature"),
    "feature_drifted": ("1 until the feature is mended.", "feature"),
    "feature_acknowledged": ("1 while the feature's drift is acknowledged.", "feature"),
    "feature_muted": ("1 for each feature that is muted.", "feature"),
    "feature_shifted": ("1 while a shift that names the feature lasts.", "feature"),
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


def _samples(history: History, status: Status) -> _Samples:
    # Its last figures would look live, and the time of its last run overdue.
    if status.state == "retired":
        return {key: value for key, value in _of_monitor(status).items() if "timestamp" not in key[0]}
    shift = shifts.latest(history, status)
    lasting = shift if shift and shift.lasting else None
    with history.database.reading() as connection:
        of_run = _of_run(connection, status, lasting.check.shifted if lasting else ())
    return {
        **_of_monitor(status),
        ("monitor_shifted",): lasting is not None,
        **of_run,
        **_of_labels(history, status),
    }


def _of_labels(history: History, status: Status) -> _Samples:
    latest = labelled.latest(history, status)
    if latest is None:
        return {("monitor_decaying",): False}
    return {
        ("monitor_decaying",): latest.decay is not None,
        ("labelled_run_score", latest.run.metric or ""): latest.run.score,
        ("labelled_run_timestamp_seconds",): latest.run.time.timestamp(),
    }


def _of_monitor(status: Status) -> _Samples:
    last = status.last_run
    return {
        **{("monitor_state", state): state == status.state for state in get_args(State)},
        ("monitor_drifted",): status.drifting_since is not None,
        ("monitor_degraded",): status.degraded_since is not None,
        ("monitor_acknowledged",): status.is_acknowledged,
        **{("feature_acknowledged", each.feature): 1 for each in status.acknowledged if each.feature},
        **{("feature_muted", name): 1 for name in status.policy.mute},
        ("monitor_overdue",): status.overdue,
        ("monitor_candidate_refused",): bool(status.candidate and status.candidate.verdict != "accepted"),
        ("monitor_runs",): status.runs,
        ("monitor_undelivered_alerts",): status.undelivered_alerts,
        ("monitor_last_run_timestamp_seconds",): last.recorded_at.timestamp() if last else None,
    }


def _of_run(connection: Connection, status: Status, shifted: tuple[str, ...]) -> _Samples:
    run = status.in_service
    if run is None:
        return {}
    drifted = status.drifted_features[:FEATURES]
    samples: _Samples = {("feature_drifted", name): 1 for name in drifted}
    if run.verdict == "incomparable" and run.run_id != status.baseline_run_id:
        return samples
    for name in ("rows", "score", "total_sensitivity", "ndcg"):
        samples[(f"run_{name}",)] = getattr(run, name)
    query = select(features.c.feature, features.c.share, features.c.stage).where(
        features.c.run_id == run.run_id,
        features.c.fold == "test",
        (features.c.rank <= FEATURES) | features.c.feature.in_(drifted + shifted[:FEATURES]),
    )
    for name, share, stage in connection.execute(query):
        samples["feature_share_percent", name] = share
        samples["feature_stage", name] = stage
        samples["feature_drifted", name] = name in status.drifted_features
        samples["feature_shifted", name] = name in shifted
    return samples
