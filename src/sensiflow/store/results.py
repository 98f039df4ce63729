"""A result as rows and a document, and back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from sensiflow.options.settings import Cutting, Settings
from sensiflow.pair_curve import PairCurve
from sensiflow.result import OF_A_SEGMENT, Figures, Result, Task, by_repeat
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
    cuts: dict[str, Cutting] = field(default_factory=dict)
    interaction_scale: str | None = None
    pair_curves: tuple[PairCurve, ...] = ()


@cache
def _parts() -> TypeAdapter[_Parts]:
    return TypeAdapter(_Parts)


def write_result(connection: Connection, run_id: int, result: Result) -> None:
    folds = {"test": result.table} | ({} if result.train is None else {"train": result.train})
    parts = _Parts(**{each.name: getattr(result, each.name) for each in fields(_Parts)})
    document = _parts().dump_python(parts, warnings=False) | {
        "settings": vars(result.settings),
        "folds": {fold: _layout(table) for fold, table in folds.items()},
        "importances": _listed(result.importances),
        "further_metrics": {name: _document(each) for name, each in result.further_metrics.items()},
        "segments": _segments_document(result),
        "interactions": None if result.interactions is None else _columns(result.interactions),
    }
    connection.execute(insert(details), {"run_id": run_id, "document": document})
    rows = [row for fold, table in folds.items() for row in _rows(run_id, fold, table)]
    if rows:
        connection.execute(insert(features), rows)


def read_results(
    connection: Connection, run_ids: Iterable[int], only: Sequence[str] = ()
) -> dict[int, Result]:
    """The results of measured runs, in the order asked for.

    With `only`, they have just these figures of the first metric, and neither curves, repeats, segments,
    interactions nor a training set, which is much quicker.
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
            document |= {"importances": None, "further_metrics": {}, "segments": None}
            document |= {"interactions": None, "pair_curves": ()}
        pairs = document.get("interactions")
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
            segments=segments_from(document.get("segments")),
            interactions=None if pairs is None else pd.DataFrame(_columns_from(pairs)),
            **vars(_parts().validate_python(document)),
        )
    return {run_id: results[run_id] for run_id in wanted}


def segments_from(document: dict[str, Any] | None) -> pd.DataFrame | None:
    if document is None:
        return None
    count, columns = document["features"], _columns_from(document["columns"])
    return pd.DataFrame(
        {name: each.repeat(count if name in OF_A_SEGMENT else 1) for name, each in columns.items()}
    )


def _segments_document(result: Result) -> dict[str, Any] | None:
    """What a segment's features share is stored once."""
    if result.segments is None:
        return None
    count, columns = len(result.table), _columns(result.segments)
    return {
        "features": count,
        "columns": {
            name: (kind, cells[:: count if name in OF_A_SEGMENT else 1])
            for name, (kind, cells) in columns.items()
        },
    }


def _columns(table: pd.DataFrame) -> dict[str, tuple[str, list[Any]]]:
    """Each with NumPy's name for its type."""
    arrays = {str(name): column.to_numpy() for name, column in table.items()}
    return {name: (array.dtype.name, array.tolist()) for name, array in arrays.items()}


def _columns_from(document: dict[str, Any]) -> dict[str, NDArray[Any]]:
    return {name: np.array(cells, kind) for name, (kind, cells) in document.items()}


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
