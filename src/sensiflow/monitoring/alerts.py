"""When an alert is due, and what it says. It enters the outbox in the transaction of its run."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal
from uuid import NAMESPACE_URL, UUID, uuid5

from sqlalchemy import ColumnElement, Connection, insert, select

from sensiflow.errors import listed
from sensiflow.store.order import JUDGED
from sensiflow.store.runs import Run, now
from sensiflow.store.schema import alerts, monitors

Topic = Literal["drift", "comparison", "failure", "feed", "gate"]
AlertKind = Literal["started", "spread", "ended", "stopped", "failed"]

# Chat services refuse long messages.
MOST_LINES = 8
LINE_CHARACTERS = 600


@dataclass(frozen=True)
class Alert:
    monitor: str
    id: int
    run_id: int
    topic: Topic
    kind: AlertKind
    title: str
    body: str
    features: list[str]
    """Of drift: all that the episode has named so far."""
    raised_at: datetime

    @property
    def event(self) -> str:
        """Such as `sensiflow.drift.started`."""
        return f"sensiflow.{self.topic}.{self.kind}"

    @property
    def uuid(self) -> UUID:
        return uuid5(NAMESPACE_URL, f"sensiflow:{self.id}:{self.raised_at.isoformat()}")


def read(connection: Connection, *conditions: ColumnElement[bool], last: int | None = None) -> list[Alert]:
    """Oldest first."""
    query = select(monitors.c.name, *(alerts.c[field.name] for field in fields(Alert)[1:]))
    query = query.join_from(alerts, monitors).where(*conditions).order_by(alerts.c.id.desc()).limit(last)
    return [Alert(*row) for row in reversed(connection.execute(query).all())]


def checked(connection: Connection, monitor_id: int, run: Run, *, again: bool) -> None:
    """Follow the verdict on the latest window. `again` says that this window had one before."""
    outbox = _Outbox(connection, monitor_id, run)
    if run.verdict != "too few rows" and (told := outbox.open("feed")):
        outbox.add("feed", "ended", "rows arrive again", f"They had been lacking since run {told.run_id}.")
    if run.verdict == "incomparable":
        if not outbox.open("comparison"):
            outbox.add("comparison", "started", "drift is not being checked")
    elif run.verdict in JUDGED:
        if outbox.open("comparison"):
            outbox.add(
                "comparison",
                "ended",
                "drift is being checked again",
                "Runs can be compared with the baseline.",
            )
        _follow_drift(outbox, run, again)


def _follow_drift(outbox: "_Outbox", run: Run, again: bool) -> None:
    told, named = outbox.open("drift"), run.drifted_features or []
    if run.verdict != "drifted":
        if told:
            title = f"the drift{_among(told.features)} has ended"
            outbox.add("drift", "ended", title, features=told.features)
    elif not told:
        outbox.add("drift", "started", f"drift{_among(named)}", features=named)
    elif not again and (new := [name for name in named if name not in told.features]):
        outbox.add(
            "drift", "spread", f"the drift has spread to {listed(new, 3)}", features=told.features + new
        )


def acknowledged(connection: Connection, monitor_id: int, run: Run) -> None:
    """A person has made a run with the drift the baseline."""
    outbox = _Outbox(connection, monitor_id, run)
    if told := outbox.open("drift"):
        title = f"the change{_among(told.features)} was accepted as the new normal"
        body = f"Run {run.run_id} is the new baseline, and later runs are compared with it."
        outbox.add("drift", "ended", title, body, told.features)


def dried_up(connection: Connection, monitor_id: int, run: Run) -> None:
    outbox = _Outbox(connection, monitor_id, run)
    if not outbox.open("feed"):
        outbox.add("feed", "started", "too few rows arrive" if run.rows else "no rows arrive")


def failed(connection: Connection, monitor_id: int, run: Run) -> None:
    outbox = _Outbox(connection, monitor_id, run)
    if run.kind == "gate":
        outbox.add("gate", "failed", f"the gate could not judge {_candidate(run)}")
    elif not outbox.open("failure"):
        outbox.add("failure", "started", f"the {run.kind} failed")


def succeeded(connection: Connection, monitor_id: int, run: Run) -> None:
    outbox = _Outbox(connection, monitor_id, run)
    if told := outbox.open("failure"):
        outbox.add("failure", "ended", "runs succeed again", f"They had failed since run {told.run_id}.")


def stopped(connection: Connection, monitor_id: int, run: Run) -> None:
    title = f"the gate stopped {_candidate(run)}"
    _Outbox(connection, monitor_id, run).add("gate", "stopped", title, features=run.drifted_features or [])


@dataclass(frozen=True)
class _Outbox:
    connection: Connection
    monitor_id: int
    run: Run

    def open(self, topic: Topic) -> Alert | None:
        """The last word on a trouble that has not been said to be over."""
        found = read(self.connection, alerts.c.monitor_id == self.monitor_id, alerts.c.topic == topic, last=1)
        return found[0] if found and found[0].kind != "ended" else None

    def add(
        self, topic: Topic, kind: AlertKind, title: str, body: str = "", features: Sequence[str] = ()
    ) -> None:
        lines = (body or self.run.message or "").splitlines()
        if len(lines) > MOST_LINES + 1:
            lines[MOST_LINES:] = [f"And {len(lines) - MOST_LINES:,} more."]
        row: dict[str, Any] = {
            "monitor_id": self.monitor_id,
            "run_id": self.run.run_id,
            "topic": topic,
            "kind": kind,
            "title": _cut(f"{self.run.monitor}: {title}"),
            "body": "\n".join(map(_cut, [*lines, _about(self.run)])),
            "features": list(features),
            "raised_at": now(),
        }
        self.connection.execute(insert(alerts), row)


def _among(names: Sequence[str]) -> str:
    return f" in {listed(names, 3)}" if names else ""


def _candidate(run: Run) -> str:
    return f"version {run.version}" if run.version else "a model"


def _about(run: Run) -> str:
    version = f", model version {run.version}" if run.version else ""
    rows = (
        f", rows from {run.window_start:%Y-%m-%d %H:%M} to {run.window_end:%Y-%m-%d %H:%M} UTC"
        if run.window_start
        else ""
    )
    return f"Monitor {run.monitor}, run {run.run_id}{version}{rows}."


def _cut(line: str) -> str:
    return line if len(line) <= LINE_CHARACTERS else f"{line[:LINE_CHARACTERS]}…"
