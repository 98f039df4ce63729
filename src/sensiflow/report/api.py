"""The dashboard's data as JSON."""

from typing import Any

from fastapi import APIRouter, Response

from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import overview
from sensiflow.report.documents import as_json, of_check
from sensiflow.report.feature_view import FeatureView
from sensiflow.report.shifts import Shift
from sensiflow.report.timeline import Timeline
from sensiflow.report.views import MonitorView, PairView
from sensiflow.result import Result
from sensiflow.store.history import History

_ACTIONS = 100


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
            shift=view.shift and _shift(view.shift),
            labelled=view.labelled and {"run": view.labelled.run, "drift": of_check(view.labelled.check)},
            alerts=view.alerts,
            actions=history.actions(name, last=_ACTIONS)[::-1],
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
        return _json(run=found, drift=of_check(Monitor(history, found.monitor).check(id)), **result)

    @routes.get("/compare")
    def compare(before: int, after: int) -> Response:
        view = PairView.read(history, before, after)
        return _json(before=view.before, after=view.after, drift=of_check(view.check))

    return routes


def _json(**document: Any) -> Response:
    return Response(as_json(document), media_type="application/json")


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
    """Without the profile, whose many numbers only the judge can read."""
    parts = {name: value for name, value in vars(result).items() if name not in ("table", "profile")}
    return {"features": result.table, **parts}


def _shift(shift: Shift) -> dict[str, Any]:
    return {
        "first_run_id": shift.first.run_id,
        "last_run_id": shift.last.run_id,
        "started": shift.first.time,
        "lasting": shift.lasting,
        "drift": of_check(shift.check),
    }
