"""A run's verdict: stored with it, and read again."""

from typing import Any

import pandas as pd
from sqlalchemy import Connection, insert, select

from sensiflow.drift.check import Check
from sensiflow.store.runs import Run, get_run, number, update_run
from sensiflow.store.schema import verdicts

FIRST = Check("baseline")


def store(connection: Connection, run: Run, check: Check) -> Run:
    update_run(
        connection,
        run.run_id,
        verdict=check.verdict,
        message=check.message,
        drifted_features=list(check.features),
        baseline_run_id=check.baseline_run_id,
        ndcg=number(check.ndcg),
    )
    table = None if check.table is None else _table_document(check.table)
    document = {
        "reasons": check.reasons,
        "notes": check.notes,
        "table": table,
        "stuck": check.stuck,
        "pooled": check.pooled_run_ids,
    }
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
        stuck=tuple(document.get("stuck", ())),
        pooled_run_ids=tuple(document.get("pooled", ())),
    )


def _table_document(table: pd.DataFrame) -> dict[str, Any]:
    return {"features": table.index.tolist(), "columns": table.to_dict("list")}


def _table(document: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(document["columns"], index=pd.Index(document["features"], name="feature"))
