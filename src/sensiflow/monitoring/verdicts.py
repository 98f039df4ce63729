"""A run's verdict: stored with it, and read again."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import pandas as pd
from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from sensiflow.drift.check import Check
from sensiflow.drift.fault import Fault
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
        "faults": [asdict(fault) for fault in check.faults],
        "shifted": check.shifted,
        "season": check.season_run_id,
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
        faults=_faults(document),
        shifted=tuple(document.get("shifted", ())),
        season_run_id=document.get("season"),
    )


def faults_of(connection: Connection, run_ids: Sequence[int]) -> dict[int, tuple[Fault, ...]]:
    found = connection.execute(select(verdicts).where(verdicts.c.run_id.in_(run_ids)))
    return {row.run_id: _faults(row.document) for row in found}


def _faults(document: dict[str, Any]) -> tuple[Fault, ...]:
    return _fault_reader().validate_python(document.get("faults", ()))


@cache
def _fault_reader() -> TypeAdapter[tuple[Fault, ...]]:
    return TypeAdapter(tuple[Fault, ...])


def _table_document(table: pd.DataFrame) -> dict[str, Any]:
    return {"features": table.index.tolist(), "columns": table.to_dict("list")}


def _table(document: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(document["columns"], index=pd.Index(document["features"], name="feature"))
