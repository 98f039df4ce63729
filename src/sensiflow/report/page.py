"""The report: one HTML file that needs no network."""

import os
from base64 import b64encode
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from sensiflow.errors import InputError
from sensiflow.files import replacing
from sensiflow.monitoring.status import status
from sensiflow.report import assets
from sensiflow.report.rendering import render
from sensiflow.report.views import MonitorView, RunView
from sensiflow.result import Result
from sensiflow.store.history import History


def write_report(
    path: str | os.PathLike[str],
    result: Result | None = None,
    history: History | None = None,
    monitor: str | None = None,
    *,
    run_id: int | None = None,
    title: str | None = None,
) -> Path:
    """Report on a result, or on a run in a history: the one that is named, else the monitor's latest audit."""
    check_destination(path)
    view = _view(result, history, monitor, run_id)
    title = title or (view.monitor.status.monitor if view.monitor else "What the model leans on")
    return write_page(path, "report.html", view=view, title=title)


def write_page(path: str | os.PathLike[str], template: str, **values: Any) -> Path:
    """Write a template that extends `base.html` as a file that holds its own scripts and style."""
    target, script = check_destination(path), assets.script()
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    page = render(
        template, linked=False, style=assets.style(), script=script, script_hash=script_hash, **values
    )
    with replacing(target) as out:
        out.write(page)
    return target


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Refuse a place that cannot take the report, before any work is done."""
    target = Path(path).expanduser().resolve()
    # A slip such as `--report data.csv` must not replace the data.
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise InputError(f"The report is a file whose name ends in .html, but it is '{path}'.")
    if not target.parent.is_dir():
        raise InputError(f"The report's folder {target.parent} does not exist. Make it, or name another.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"The report's folder {target.parent} is read-only. Name another.")
    return target


def _view(result: Result | None, history: History | None, monitor: str | None, run_id: int | None) -> RunView:
    if history is None:
        if not isinstance(result, Result) or monitor or run_id:
            raise InputError(
                "A report needs what `sensiflow.measure` returns, or a history with a monitor or a run."
            )
        return RunView(result)
    if run_id is not None:
        view = RunView.read(history, run_id)
        if view.run and monitor is not None and status(history, monitor).monitor != view.run.monitor:
            raise InputError(f"Run {run_id} belongs to '{view.run.monitor}', not to '{monitor}'.")
        return view
    if monitor is None:
        raise InputError("A report from a history needs a monitor's name or a run's id.")
    latest = history.latest(monitor) if result else status(history, monitor).in_service
    if latest is None or (result and not result.table.equals(history.load(latest.run_id).table)):
        return RunView(result, monitor=MonitorView.read(history, monitor))
    view = RunView.read(history, latest.run_id)
    # However many runs have failed since, the history goes up to the present.
    if view.monitor and view.monitor.timeline.newer:
        return replace(view, monitor=MonitorView.read(history, monitor))
    return view
