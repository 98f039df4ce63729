"""What `--json` prints: one object, with numbers unrounded and null for what is missing."""

import json
import sys
from typing import TYPE_CHECKING, Any

from sensiflow.report.documents import as_json, of_check
from sensiflow.result import Figures, Result

if TYPE_CHECKING:
    import pandas as pd

    from sensiflow.runs.outcomes import Audited

_OF_A_RESULT = (
    "scores",
    "train_scores",
    "notes",
    "groups",
    "curves",
    "task",
    "settings",
    "plan",
    "timings",
    "cuts",
    "interaction_scale",
    "pair_curves",
)
_TABLES = ("segments", "interactions")


def print_json(document: dict[str, Any]) -> None:
    plain = json.loads(as_json(document))
    sys.stdout.write(json.dumps(plain) + "\n")


def of_result(result: Result | None) -> dict[str, Any]:
    return {
        "run_id": None,
        "features": result.table if result else [],
        "findings": result.findings if result else [],
        "drift": None,
        "train": result and result.train,
        "metrics": {name: _of_metric(each) for name, each in result.by_metric.items()} if result else {},
        **{name: getattr(result, name, None) for name in _OF_A_RESULT},
        **{name: _rows(getattr(result, name, None)) for name in _TABLES},
    }


def _rows(table: "pd.DataFrame | None") -> list[Any] | None:
    return None if table is None else table.to_dict("records")


def _of_metric(figures: Figures) -> dict[str, Any]:
    repeats = figures.importances
    return {
        "metric": figures.metric,
        "features": figures.table,
        "scores": figures.scores,
        "importances": None
        if repeats is None
        else dict(zip(repeats.index, repeats.to_numpy().tolist(), strict=True)),
    }


def of_run(done: "Audited") -> dict[str, Any]:
    return of_result(done.result) | {
        "run_id": done.run_id,
        "drift": of_check(done.drift),
        "run": done.run,
        "new": done.new,
        "alerts": [{"event": each.event, "title": each.title, "body": each.body} for each in done.alerts],
    }
