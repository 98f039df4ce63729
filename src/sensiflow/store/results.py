"""A result as rows and a document, and back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from sensiflow.options.settings import Settings
from sensiflow.result import Figures, Result, Task, by_repeat
from sensiflow.result_parts import Curve, Finding, Plan, Profile, Scores, Summary
from sensiflow.store.column_types import storable
from sensiflow.store.schema import FIGURES, details, features


@dataclass(frozen=True)
class _Parts:
    """The fields of a result that go into its document as they are."""

    scores: Scores
    train_scores: Scores | None
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    curves: dict[str, Curve]
    groups: dict[str, tuple[str, ...]]
    summaries: dict[str, Summary]
    task: Task
    plan: Plan
    timings: dict[str, float]
    model_fingerprint: str | None
    data_fingerprint: str
    identity: str | None = None
    profile: Profile | None = None
    lacks_metric: bool = False
    metric_alias: str | None = None


@cache
def _parts() -> TypeAdapter[_Parts]:
    return TypeAdapter(_Parts)


def write_result(connection: Connection, run_id: int, result: Result) -> None:
    folds = {"test": result.table} | ({} if result.train is None else {"train": result.train})
    parts = _Parts(**{field.name: getattr(result, field.name) for field in fields(_Parts)})
    document = _parts().dump_python(parts, warnings=False) | {
        "settings": vars(result.settings),
        "folds": {fold: _layout(table) for fold, table in folds.items()},
        "importances": _listed(result.importances),
        "further_metrics": {name: _document(each) for name, each in result.further_metrics.items()},
    }
    connection.execute(insert(details), {"run_id": run_id, "document": document})
    rows = [row for fold, table in folds.items() for row in _rows(run_id, fold, table)]
    if rows:
        connection.execute(insert(features), rows)


def read_results(
    connection: Connection, run_ids: Iterable[int], only: Sequence[str] = ()
) -> dict[int, Result]:
    """The results of measured runs, in the order asked for.

    With `only`, they have just these figures of the first metric, and neither curves, repeats nor a training
    set, which is much quicker.
    """
    wanted, names = list(run_ids), only or FIGURES
    query = select(
        features.c.run_id, features.c.fold, features.c.feature, *(features.c[name] for name in names)
    )
    query = query.where(features.c.run_id.in_(wanted))
    figures: dict[tuple[int, str], dict[str, Any]] = defaultdict(dict)
    for run_id, fold, feature, *row in connection.execute(
        query.where(features.c.fold == "test") if only else query
    ).all():
        figures[run_id, fold][feature] = row
    results = {}
    for run_id, document in connection.execute(select(details).where(details.c.run_id.in_(wanted))):
        if only:
            document |= {"curves": {}, "folds": {"test": document["folds"]["test"]}}
            document |= {"importances": None, "further_metrics": {}}
        tables = {
            fold: _table(figures[run_id, fold], names, layout) for fold, layout in document["folds"].items()
        }
        results[run_id] = Result(
            table=tables["test"],
            train=tables.get("train"),
            settings=Settings(**document["settings"]),
            importances=_importances(document.get("importances"), tables["test"]),
            further_metrics={
                name: _figures(each) for name, each in document.get("further_metrics", {}).items()
            },
            **vars(_parts().validate_python(document)),
        )
    return {run_id: results[run_id] for run_id in wanted}


def _document(figures: Figures) -> dict[str, Any]:
    """Further metrics stay out of the features' table, where queries count on one row for each feature."""
    return {
        "metric": figures.metric,
        "layout": _layout(figures.table),
        "rows": figures.table.to_numpy(dtype=float).tolist(),
        "scores": vars(figures.scores),
        "importances": _listed(figures.importances),
    }


def _figures(document: dict[str, Any]) -> Figures:
    layout = document["layout"]
    rows = {storable(str(name)): row for name, row in zip(layout["features"], document["rows"], strict=True)}
    table = _table(rows, list(layout["dtypes"]), layout)
    importances = _importances(document["importances"], table)
    return Figures(document["metric"], table, Scores(**document["scores"]), importances)


def _listed(importances: pd.DataFrame | None) -> list[list[float]] | None:
    return None if importances is None else importances.to_numpy().tolist()


def _importances(rows: list[list[float]] | None, table: pd.DataFrame) -> pd.DataFrame | None:
    return by_repeat(rows, table.index) if rows else None


def _layout(table: pd.DataFrame) -> dict[str, Any]:
    """The order of the rows and the columns, which SQL does not keep."""
    return {
        "features": table.index.tolist(),
        "name": table.index.name,
        "dtypes": table.dtypes.astype(str).to_dict(),
    }


def _rows(run_id: int, fold: str, table: pd.DataFrame) -> list[dict[str, Any]]:
    blank = dict.fromkeys(FIGURES) | {"run_id": run_id, "fold": fold}
    cells = table.to_numpy(dtype=object, na_value=None).tolist()
    columns = table.columns.tolist()
    return [
        blank | dict(zip(columns, row, strict=True), feature=str(name))
        for name, row in zip(table.index, cells, strict=True)
    ]


def _table(rows: dict[str, Any], names: Sequence[str], layout: dict[str, Any]) -> pd.DataFrame:
    figures = np.array([rows[storable(str(name))] for name in layout["features"]], dtype=float)
    columns = dict(zip(names, figures.reshape(-1, len(names)).T, strict=True))
    return pd.DataFrame(
        {name: columns[name].astype(dtype) for name, dtype in layout["dtypes"].items() if name in columns},
        index=pd.Index(layout["features"], name=layout["name"]),
    )
