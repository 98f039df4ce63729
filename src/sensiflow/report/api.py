"""The dashboard's data as JSON: numbers unrounded, times in ISO 8601, and null for what is missing."""

from typing import Any

import pandas as pd
from fastapi import APIRouter, Response
from pydantic_core import to_json

from sensiflow.drift.check import Check
from sensiflow.monitoring.export import records
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import overview
from sensiflow.report.timeline import Timeline
from sensiflow.report.views import FeatureView, MonitorView, PairView
from sensiflow.result import Result
from sensiflow.store.history import History


def router(history: History) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/monitors")
    def monitors() -> Response:
        return _json(monitors=overview(history))

    @routes.get("/monitor")
    def monitor(name: str, until: int | None = None) -> Response:
        view = MonitorView.read(history, name, until)
        return _json(
            status=view.status,
            **_paged(view.timeline),
            episodes=view.timeline.episodes.all,
            alerts=view.alerts,
            shares=_series(view.timeline, list(view.trends), "share"),
        )

    @routes.get("/feature")
    def feature(monitor: str, name: str, until: int | None = None) -> Response:
        view = FeatureView.read(history, monitor, name, until)
        series = {column: _series(view.timeline, [name], column) for column in view.trends}
        return _json(monitor=monitor, feature=name, **_paged(view.timeline), episodes=view.episodes, **series)

    @routes.get("/run")
    def run(id: int) -> Response:
        found = history.run(id)
        result = _result(history.load(id)) if found.status == "measured" else {}
        return _json(run=found, drift=_check(Monitor(history, found.monitor).check(id)), **result)

    @routes.get("/compare")
    def compare(before: int, after: int) -> Response:
        view = PairView.read(history, before, after)
        return _json(before=view.before, after=view.after, drift=_check(view.check))

    return routes


def _json(**document: Any) -> Response:
    return Response(to_json(document, inf_nan_mode="null"), media_type="application/json")


def _paged(timeline: Timeline) -> dict[str, Any]:
    return {"runs": timeline.runs, "older": timeline.older, "newer": timeline.newer}


def _series(timeline: Timeline, features: list[str], column: str) -> list[dict[str, Any]]:
    keys = (column, f"{column}_low", f"{column}_high", "stage")
    return [
        {"run_id": run.run_id, "feature": name, **dict(zip(keys, by_run[run.run_id], strict=True))}
        for name, by_run in timeline.figures(features, column).items()
        for run in timeline.runs
        if run.run_id in by_run
    ]


def _result(result: Result) -> dict[str, Any]:
    parts = {name: value for name, value in vars(result).items() if name not in ("table", "train")}
    return {"features": _rows(result.table), "train": _rows(result.train), **parts}


def _check(check: Check | None) -> dict[str, Any] | None:
    return vars(check) | {"table": _rows(check.table)} if check else None


def _rows(table: pd.DataFrame | None) -> list[dict[str, Any]] | None:
    return None if table is None else records(table.reset_index(names="feature"))
