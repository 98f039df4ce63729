"""A run's verdict: stored with it, and read again."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from sqlalchemy import Connection, insert, select

from sensiflow.store.runs import Run, Verdict, get_run, number, update_run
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
    stuck: tuple[str, ...] = ()
    """At the gate: features that the model leaned on, and that hold one value in these rows."""

    @property
    def drifted(self) -> bool:
        return self.verdict == "drifted"

    @property
    def passed(self) -> bool:
        """At the gate. A model that could not be judged has not passed."""
        return self.verdict == "accepted"

    @property
    def message(self) -> str:
        return "\n".join(self.reasons) or _ALL_WELL.get(self.verdict, "")


FIRST = Check("baseline")
_ALL_WELL = {
    "baseline": "This run became the baseline that later runs are compared with.",
    "ok": "No drift from the baseline.",
    "accepted": "The model passed the gate and became the baseline.",
}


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
    document = {"reasons": check.reasons, "notes": check.notes, "table": table, "stuck": check.stuck}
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
    )


def _table_document(table: pd.DataFrame) -> dict[str, Any]:
    return {"features": table.index.tolist(), "columns": table.to_dict("list")}


def _table(document: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(document["columns"], index=pd.Index(document["features"], name="feature"))
