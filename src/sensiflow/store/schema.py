"""The tables. Their names have a prefix, as the database may be shared with Prefect or others."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from sensiflow.result import COLUMNS, LABEL_COLUMNS
from sensiflow.store.column_types import Document, Time, Words

FIGURES = COLUMNS + LABEL_COLUMNS

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)


def _link(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=False, **options)


monitors = Table(
    "sf_monitors",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Words, nullable=False, unique=True),
    Column("created_at", Time, nullable=False),
    Column("baseline_run_id", Integer),
    Column("rolling_runs", Integer),
    # What the configuration last asked for. Only a change to it overrides the gate's and the user's moves.
    Column("declared_baseline", Text),
    Column("schedule", Text),
    Column("zone", Text),
    Column("scheduled_since", Time),
    # When an audit last found its window recorded already: it added no run, but it did not stay away.
    Column("confirmed_at", Time),
    Column("policy", Document),
    # What the configuration, and what the runs' options, last said of it. As for the baseline, only a change counts.
    Column("declared_policy", Document),
    Column("acknowledged", Document),
    Column("retired_at", Time),
    Column("former_names", Document),
)

runs = Table(
    "sf_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _link("monitor_id", "sf_monitors"),
    Column("key", Words),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("time", Time, nullable=False),
    # Its place in the history. See order.py.
    Column("turn", Time, nullable=False),
    Column("recorded_at", Time, nullable=False),
    Column("window_start", Time),
    Column("window_end", Time),
    Column("version", Words),
    Column("model_source", Words),
    Column("model_fingerprint", Text),
    Column("data_source", Words),
    Column("data_fingerprint", Text),
    Column("metric", Words),
    Column("perturbation", Text),
    Column("route", Text),
    Column("rows", BigInteger),
    Column("labelled_rows", BigInteger),
    Column("score", Double),
    Column("total_sensitivity", Double),
    Column("verdict", Text),
    Column("message", Words),
    Column("drifted_features", Document),
    Column("ndcg", Double),
    Column("baseline_run_id", Integer),
    Column("replaced_by", Integer),
    Column("ends_episode", Boolean, nullable=False, default=False),
    # The policy of its day, so that it can be judged again.
    Column("policy", Document),
    Column("muted_features", Document),
    Column("accepted_features", Document),
    # Set once each of its faults is muted or accepted, which ends their episode: to "muted" or "accepted".
    Column("ends_as", Text),
    # With the status, so that a retry can succeed after its failure was recorded.
    UniqueConstraint("monitor_id", "key", "status"),
    Index("sf_runs_by_time", "monitor_id", "time", "id"),
    Index("sf_runs_by_turn", "monitor_id", "turn", "id"),
    Index("sf_runs_by_kind", "monitor_id", "kind", "id"),
)

# Documents stand apart from the runs, so that listing runs does not read them.
details = Table(
    "sf_details",
    metadata,
    _link("run_id", "sf_runs", primary_key=True),
    Column("document", Document, nullable=False),
)

verdicts = Table(
    "sf_verdicts",
    metadata,
    _link("run_id", "sf_runs", primary_key=True),
    Column("document", Document, nullable=False),
)

features = Table(
    "sf_features",
    metadata,
    _link("run_id", "sf_runs", primary_key=True),
    Column("fold", Text, primary_key=True),
    Column("feature", Words, primary_key=True),
    *(Column(name, Integer if name in ("rank", "stage") else Double) for name in FIGURES),
    sqlite_with_rowid=False,
)

episodes = Table(
    "sf_episodes",
    metadata,
    _link("first_run_id", "sf_runs", primary_key=True),
    _link("last_run_id", "sf_runs"),
    _link("monitor_id", "sf_monitors"),
    Column("started", Time, nullable=False),
    Column("ended", Time),
    Column("runs", Integer, nullable=False),
    Column("features", Document, nullable=False),
)

alerts = Table(
    "sf_alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    _link("monitor_id", "sf_monitors"),
    _link("run_id", "sf_runs"),
    Column("topic", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("title", Words, nullable=False),
    Column("body", Words, nullable=False),
    Column("features", Document, nullable=False),
    Column("raised_at", Time, nullable=False),
    Column("handed_at", Time),
    Column("settled_at", Time),
    Index("sf_alerts_by_topic", "monitor_id", "topic", "id"),
)

deliveries = Table(
    "sf_deliveries",
    metadata,
    _link("alert_id", "sf_alerts", primary_key=True),
    Column("destination", Text, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("claimed_until", Time),
    Column("delivered_at", Time),
)

actions = Table(
    "sf_actions",
    metadata,
    Column("id", Integer, primary_key=True),
    _link("monitor_id", "sf_monitors"),
    Column("done_at", Time, nullable=False),
    Column("who", Words, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Words, nullable=False),
    Column("note", Words),
    Column("run_id", Integer),
    # Its place among the runs, and what it takes to do it again in a replay.
    Column("after_run_id", Integer, nullable=False),
    Column("details", Document, nullable=False),
    Index("sf_actions_by_monitor", "monitor_id", "id"),
)
