"""A monitor's policy, runs that were withdrawn or thinned, and the log of what people did."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

VIEWS = {
    "sensiflow_runs": """
        SELECT m.name AS monitor, r.id AS run_id, r.time, r.recorded_at, r.window_start, r.window_end,
            r.kind, r.status, r.verdict, r.message, r.ndcg, r.baseline_run_id, r.version,
            r.model_fingerprint, r.metric, r.perturbation, r."rows", r.labelled_rows, r.score,
            r.total_sensitivity
        FROM sf_runs r JOIN sf_monitors m ON m.id = r.monitor_id
        WHERE r.replaced_by IS NULL AND r.status NOT IN ('withdrawn', 'thinned')""",
    "sensiflow_features": """
        SELECT m.name AS monitor, r.id AS run_id, r.time, r.version, r.verdict, f.feature,
            f.share, f.share_low, f.share_high, f.sensitivity, f.sensitivity_low, f.sensitivity_high,
            f.rank, f.stage, f.importance, f.importance_low, f.importance_high, f.ratio
        FROM sf_runs r JOIN sf_monitors m ON m.id = r.monitor_id JOIN sf_features f ON f.run_id = r.id
        WHERE r.replaced_by IS NULL AND r.status = 'measured' AND f.fold = 'test'""",
    "sensiflow_actions": """
        SELECT m.name AS monitor, a.done_at, a.who, a.kind, a.text, a.note, a.run_id
        FROM sf_actions a JOIN sf_monitors m ON m.id = a.monitor_id""",
}


def upgrade() -> None:
    for name in ("policy", "declared_policy", "acknowledged", "former_names"):
        op.add_column("sf_monitors", sa.Column(name, sa.Text()))
    op.add_column("sf_monitors", sa.Column("retired_at", sa.DateTime(timezone=True)))
    for name in ("policy", "muted_features", "accepted_features", "ends_as"):
        op.add_column("sf_runs", sa.Column(name, sa.Text()))
    op.create_table(
        "sf_actions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("monitor_id", sa.Integer(), nullable=False),
        sa.Column("done_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("note", sa.Text()),
        sa.Column("run_id", sa.Integer()),
        sa.Column("after_run_id", sa.Integer(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["monitor_id"], ["sf_monitors.id"], name="sf_actions_monitor_id_fk"),
        sa.PrimaryKeyConstraint("id", name="sf_actions_pk"),
    )
    op.create_index("sf_actions_by_monitor", "sf_actions", ["monitor_id", "id"])
    for name, query in VIEWS.items():
        if op.get_bind().dialect.name == "sqlite":
            op.execute(f"DROP VIEW IF EXISTS {name}")
            op.execute(f"CREATE VIEW {name} AS {query}")
        else:  # In place, so that its grants and the users' own views over it stay.
            op.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
