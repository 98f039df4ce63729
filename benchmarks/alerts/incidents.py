"""What the monitor says of two faults that are really in the data."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

import pandas as pd

from sensiflow.runs.outcomes import Audited

from . import histories, models, sources
from .histories import Window
from .monitor import new_monitor

FIRST_LIVE_ROW = 17_424


@dataclass(frozen=True)
class Incident:
    truth: str
    month: str
    load: Callable[[Path], tuple[object, list[Window]]]


def _rain(folder: Path) -> tuple[object, list[Window]]:
    history = histories.load(histories.RAIN, folder)
    return history.model, history.windows


def _electricity(folder: Path) -> tuple[object, list[Window]]:
    """A model of the earlier rows would ignore the three columns, so this one learns from the later rows."""
    table = sources.electricity(folder, histories.ELECTRICITY.until)
    X = histories.features(table, histories.ELECTRICITY).drop(columns="weekend")
    model = models.lightgbm(X.loc[FIRST_LIVE_ROW:], table["target"].loc[FIRST_LIVE_ROW:])
    return model, histories.cut(X, table, pd.date_range("1996-05-01", "1998-12-01", freq="MS"))


INCIDENTS = {
    "rain": Incident("`Humidity3pm` is lost at Albany, Katherine and Newcastle", "2015-08", _rain),
    "elec": Incident("`vicprice`, `vicdemand` and `transfer` start to vary", "1997-05", _electricity),
}


def tell(incident: Incident, folder: Path) -> str:
    """The incident's month, with the one before it and the one after."""
    model, windows = incident.load(folder)
    at = [window.start for window in windows].index(pd.Timestamp(incident.month))
    with new_monitor(model) as monitor:
        runs = [(window, monitor.audit(window)) for window in windows[: at + 2]]
    said = "\n".join(_said(window, done) for window, done in runs[-3:])
    return f"In {windows[at].start:%B %Y}, {incident.truth}.\n\n{indent(said, '    ')}"


def _said(window: Window, done: Audited) -> str:
    lines = [f"Alert ({alert.kind}): {alert.title}\n{indent(alert.body, '  ')}" for alert in done.alerts]
    if done.drift and done.drift.drifted:
        lines = lines or [done.drift.message]
        lines.append(done.drift.impact.to_string(float_format="{:.3g}".format))
    return "\n".join([f"{window.start:%B %Y}: {done.run.verdict}", *(indent(line, "  ") for line in lines)])
