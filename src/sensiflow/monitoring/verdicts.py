"""A run's verdict: stored with it, and read again."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import Any

import pandas as pd
from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select, update

from sensiflow.drift.check import Check
from sensiflow.drift.fault import Fault
from sensiflow.drift.scores import Comparison, Decay, Degradation
from sensiflow.store.runs import Run, all_runs, get_run, number, select_runs, update_run
from sensiflow.store.schema import runs, verdicts

FIRST = Check("baseline")


@dataclass(frozen=True)
class Findings:
    """The fields of a check that go into its document as they are."""

    faults: tuple[Fault, ...] = ()
    degradation: Degradation | None = None
    decay: Decay | None = None
    comparison: Comparison | None = None
    promoted: bool = True
    muted_faults: tuple[Fault, ...] = ()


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
        "shifted": check.shifted,
        "season": check.season_run_id,
        "former_baseline": check.former_baseline_id,
    }
    document |= asdict(Findings(**{field.name: getattr(check, field.name) for field in fields(Findings)}))
    connection.execute(insert(verdicts), {"run_id": run.run_id, "document": document})
    return get_run(connection, run.run_id)


def read(connection: Connection, run: Run) -> Check | None:
    if run.verdict is None:
        return None
    document = _document(connection, run)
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
        shifted=tuple(document.get("shifted", ())),
        season_run_id=document.get("season"),
        former_baseline_id=_former_baseline(document, run),
        **vars(_findings().validate_python(document)),
    )


def findings_of(connection: Connection, run_ids: Sequence[int]) -> dict[int, Findings]:
    found = connection.execute(select(verdicts).where(verdicts.c.run_id.in_(run_ids)))
    return {row.run_id: _findings().validate_python(row.document) for row in found}


def baseline_move(connection: Connection, run: Run) -> tuple[bool, int | None]:
    """Of a run at the gate: whether a feature was stuck in its rows, and the baseline before it."""
    document = _document(connection, run)
    return bool(document.get("stuck")), _former_baseline(document, run)


def replace_former_baseline(connection: Connection, monitor_id: int, old: int, new: int | None) -> None:
    """In the gate's runs. A model's audits fall back on the baseline before it, which must be an earlier run."""
    gates = select_runs(runs.c.monitor_id == monitor_id, runs.c.verdict == "accepted")
    for run in all_runs(connection, gates):
        if _former_baseline(document := _document(connection, run), run) == old:
            document["former_baseline"] = new if new and new < run.run_id else None
            connection.execute(
                update(verdicts).where(verdicts.c.run_id == run.run_id).values(document=document)
            )


def _former_baseline(document: dict[str, Any], run: Run) -> int | None:
    """0.1.0 kept none, as its gate compared with the baseline itself."""
    return document.get("former_baseline", run.baseline_run_id if run.kind == "gate" else None)


def _document(connection: Connection, run: Run) -> dict[str, Any]:
    return connection.execute(select(verdicts.c.document).where(verdicts.c.run_id == run.run_id)).scalar_one()


@cache
def _findings() -> TypeAdapter[Findings]:
    return TypeAdapter(Findings)


def _table_document(table: pd.DataFrame) -> dict[str, Any]:
    return {"features": table.index.tolist(), "columns": table.to_dict("list")}


def _table(document: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(document["columns"], index=pd.Index(document["features"], name="feature"))
