"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

VIEWS = {
    "sensiflow_runs": """
        SELECT m.name AS monitor, r.id AS run_id, r.time, r.recorded_at, r.window_start, r.window_end,
            r.kind, r.status, r.verdict, r.message, r.ndcg, r.baseline_run_id, r.version,
            r.model_fingerprint, r.metric, r.perturbation, r."rows", r.labelled_rows, r.score,
            r.total_sensitivity
        FROM sf_runs r JOIN sf_monitors m ON m.id = r.monitor_id
        WHERE r.replaced_by IS NULL""",
    "sensiflow_features": """
        SELECT m.name AS monitor, r.id AS run_id, r.time, r.version, r.verdict, f.feature,
            f.share, f.share_low, f.share_high, f.sensitivity, f.sensitivity_low, f.sensitivity_high,
            f.rank, f.stage, f.importance, f.importance_low, f.importance_high, f.ratio
        FROM sf_runs r JOIN sf_monitors m ON m.id = r.monitor_id JOIN sf_features f ON f.run_id = r.id
        WHERE r.replaced_by IS NULL AND f.fold = 'test'""",
    "sensiflow_episodes": """
        SELECT m.name AS monitor, e.started, e.ended, e.runs, e.first_run_id, e.last_run_id, e.features
        FROM sf_episodes e JOIN sf_monitors m ON m.id = e.monitor_id""",
    "sensiflow_alerts": """
        SELECT m.name AS monitor, a.run_id, a.raised_at, a.topic, a.kind, a.title, a.body,
            (SELECT min(d.delivered_at) FROM sf_deliveries d WHERE d.alert_id = a.id) AS delivered_at
        FROM sf_alerts a JOIN sf_monitors m ON m.id = a.monitor_id""",
}


def upgrade() -> None:
    op.create_table(
        "sf_monitors",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("baseline_run_id", sa.Integer()),
        sa.Column("rolling_runs", sa.Integer()),
        sa.Column("declared_baseline", sa.Text()),
        sa.Column("schedule", sa.Text()),
        sa.Column("zone", sa.Text()),
        sa.Column("scheduled_since", sa.DateTime(timezone=True)),
        sa.Column("confirmed_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id", name="sf_monitors_pk"),
        sa.UniqueConstraint("name", name="sf_monitors_name_uq"),
    )
    op.create_table(
        "sf_runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("turn", sa.DateTime(timezone=True), nullable=False),
        sa.Column("recorded_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("window_start", sa.DateTime(timezone=True)),
        sa.Column("window_end", sa.DateTime(timezone=True)),
        sa.Column("version", sa.Text()),
        sa.Column("model_source", sa.Text()),
        sa.Column("model_fingerprint", sa.Text()),
        sa.Column("data_source", sa.Text()),
        sa.Column("data_fingerprint", sa.Text()),
        sa.Column("metric", sa.Text()),
        sa.Column("perturbation", sa.Text()),
        sa.Column("route", sa.Text()),
        sa.Column("rows", sa.BigInteger()),
        sa.Column("labelled_rows", sa.BigInteger()),
        sa.Column("score", sa.Double()),
        sa.Column("total_sensitivity", sa.Double()),
        sa.Column("verdict", sa.Text()),
        sa.Column("message", sa.Text()),
        sa.Column("drifted_features", sa.Text()),
        sa.Column("ndcg", sa.Double()),
        sa.Column("baseline_run_id", sa.Integer()),
        sa.Column("replaced_by", sa.Integer()),
        sa.Column("ends_episode", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["monitor_id"], ["sf_monitors.id"], name="sf_runs_monitor_id_fk"),
        sa.PrimaryKeyConstraint("id", name="sf_runs_pk"),
        sa.UniqueConstraint("monitor_id", "key", "status", name="sf_runs_monitor_id_key_status_uq"),
    )
    op.create_index("sf_runs_by_kind", "sf_runs", ["monitor_id", "kind", "id"])
    op.create_index("sf_runs_by_time", "sf_runs", ["monitor_id", "time", "id"])
    op.create_index("sf_runs_by_turn", "sf_runs", ["monitor_id", "turn", "id"])
    op.create_table(
        "sf_alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("raised_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("handed_at", sa.DateTime(timezone=True)),
        sa.Column("settled_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["monitor_id"], ["sf_monitors.id"], name="sf_alerts_monitor_id_fk"),
        sa.ForeignKeyConstraint(["run_id"], ["sf_runs.id"], name="sf_alerts_run_id_fk"),
        sa.PrimaryKeyConstraint("id", name="sf_alerts_pk"),
    )
    op.create_index("sf_alerts_by_topic", "sf_alerts", ["monitor_id", "topic", "id"])
    op.create_table(
        "sf_details",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["sf_runs.id"], name="sf_details_run_id_fk"),
        sa.PrimaryKeyConstraint("run_id", name="sf_details_pk"),
    )
    op.create_table(
        "sf_episodes",
        sa.Column("first_run_id", sa.Integer(), nullable=False),
        sa.Column("last_run_id", sa.Integer(), nullable=False),
        sa.Column("monitor_id", sa.Integer(), nullable=False),
        sa.Column("started", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended", sa.DateTime(timezone=True)),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["first_run_id"], ["sf_runs.id"], name="sf_episodes_first_run_id_fk"),
        sa.ForeignKeyConstraint(["last_run_id"], ["sf_runs.id"], name="sf_episodes_last_run_id_fk"),
        sa.ForeignKeyConstraint(["monitor_id"], ["sf_monitors.id"], name="sf_episodes_monitor_id_fk"),
        sa.PrimaryKeyConstraint("first_run_id", name="sf_episodes_pk"),
    )
    op.create_table(
        "sf_features",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("fold", sa.Text(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("share", sa.Double()),
        sa.Column("share_low", sa.Double()),
        sa.Column("share_high", sa.Double()),
        sa.Column("sensitivity", sa.Double()),
        sa.Column("sensitivity_low", sa.Double()),
        sa.Column("sensitivity_high", sa.Double()),
        sa.Column("rank", sa.Integer()),
        sa.Column("stage", sa.Integer()),
        sa.Column("share_se", sa.Double()),
        sa.Column("sensitivity_se", sa.Double()),
        sa.Column("importance", sa.Double()),
        sa.Column("importance_std", sa.Double()),
        sa.Column("importance_low", sa.Double()),
        sa.Column("importance_high", sa.Double()),
        sa.Column("ratio", sa.Double()),
        sa.Column("ratio_std", sa.Double()),
        sa.Column("importance_se", sa.Double()),
        sa.ForeignKeyConstraint(["run_id"], ["sf_runs.id"], name="sf_features_run_id_fk"),
        sa.PrimaryKeyConstraint("run_id", "fold", "feature", name="sf_features_pk"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sf_verdicts",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["sf_runs.id"], name="sf_verdicts_run_id_fk"),
        sa.PrimaryKeyConstraint("run_id", name="sf_verdicts_pk"),
    )
    op.create_table(
        "sf_deliveries",
        sa.Column("alert_id", sa.Integer(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("claimed_until", sa.DateTime(timezone=True)),
        sa.Column("delivered_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["alert_id"], ["sf_alerts.id"], name="sf_deliveries_alert_id_fk"),
        sa.PrimaryKeyConstraint("alert_id", "destination", name="sf_deliveries_pk"),
    )
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
