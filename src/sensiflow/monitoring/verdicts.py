"""A run's verdict: asked of the drift statistics, stored, and read again."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from sqlalchemy import Connection, Row, insert, select

from sensiflow.errors import InputError
from sensiflow.monitoring import baselines
from sensiflow.result import Result
from sensiflow.store.results import read_results
from sensiflow.store.runs import LEAST_ROWS, Run, Verdict, can_be_baseline, get_run, number, update_run
from sensiflow.store.schema import verdicts


@dataclass(frozen=True, eq=False)
class Check:
    """What a run's drift check, or the gate, found."""

    verdict: Verdict
    reasons: tuple[str, ...] = ()
    """Sentences, the cause first."""
    features: tuple[str, ...] = ()
    """Those at fault."""
    notes: tuple[str, ...] = ()
    baseline_run_id: int | None = None
    ndcg: float | None = None
    table: pd.DataFrame | None = field(default=None, repr=False)
    """The comparison, a row per feature."""

    @property
    def drifted(self) -> bool:
        return self.verdict == "drifted"


FIRST = Check("baseline", ("This run is the baseline that later runs are compared with.",))


def judge(
    connection: Connection,
    monitor: Row[Any],
    run: Run,
    result: Result,
    baseline_id: int | None,
    replaced: Sequence[int],
) -> Check:
    if result.scores.rows < LEAST_ROWS:
        why = (
            f"Drift was not checked: the run has {result.scores.rows} rows, and a verdict needs {LEAST_ROWS}."
        )
        return Check("too few rows", (why,))
    if not can_be_baseline(result):
        why = f"Drift was not checked: the metric '{result.settings.metric}' gives no shares on these rows."
        return Check("incomparable", (why, *result.notes), baseline_run_id=baseline_id)
    if baseline_id is None:
        return FIRST
    ordinary = [
        each for each in baselines.ordinary_before(connection, monitor.id, run) if each not in replaced
    ]
    past = read_results(connection, dict.fromkeys([*ordinary, baseline_id]))
    try:
        from sensiflow.drift.compare import compare

        drift = compare(past[baseline_id], result)
    except InputError as refusal:
        advice = (
            f"Drift was not checked against run {baseline_id}. Go back to its settings, or make this run the "
            f"baseline: sensiflow baseline {shlex.quote(run.monitor)} {run.run_id}"
        )
        return Check("incomparable", (str(refusal), advice), baseline_run_id=baseline_id)
    named = tuple(drift.table.index[drift.table["drifted"]])
    return Check("drifted" if drift.drifted else "ok", (), named, (), baseline_id, drift.ndcg, drift.table)


def store(connection: Connection, run: Run, check: Check) -> Run:
    update_run(
        connection,
        run.run_id,
        verdict=check.verdict,
        message="\n".join(check.reasons),
        drifted_features=list(check.features),
        baseline_run_id=check.baseline_run_id,
        ndcg=number(check.ndcg),
    )
    table = None if check.table is None else _table_document(check.table)
    document = {"reasons": check.reasons, "notes": check.notes, "table": table}
    connection.execute(insert(verdicts), {"run_id": run.run_id, "document": document})
    return get_run(connection, run.run_id)


def read(connection: Connection, run: Run) -> Check | None:
    if run.verdict is None:
        return None
    document = connection.execute(
        select(verdicts.c.document).where(verdicts.c.run_id == run.run_id)
    ).scalar_one()
    return Check(
        verdict=run.verdict,
        reasons=tuple(document["reasons"]),
        features=tuple(run.drifted_features or ()),
        notes=tuple(document["notes"]),
        baseline_run_id=run.baseline_run_id,
        ndcg=run.ndcg,
        table=document["table"] and _table(document["table"]),
    )


def _table_document(table: pd.DataFrame) -> dict[str, Any]:
    return {"features": table.index.tolist(), "columns": table.to_dict("list")}


def _table(document: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(document["columns"], index=pd.Index(document["features"], name="feature"))
