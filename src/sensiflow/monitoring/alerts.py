"""The outbox, which an alert enters in the transaction of its run, and the alerts on a run as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, UUID, uuid5

from sqlalchemy import ColumnElement, Connection, insert, select

from sensiflow.drift.check import Check
from sensiflow.drift.score_wording import more
from sensiflow.store.runs import Run, now
from sensiflow.store.schema import alerts, monitors

Topic = Literal[
    "drift", "feature", "performance", "shift", "digest", "comparison", "failure", "feed", "labels", "gate"
]
AlertKind = Literal[
    "started", "spread", "worsened", "degraded", "reminder", "ended", "stopped", "failed", "weekly"
]
LASTING: tuple[Topic, ...] = ("drift", "performance", "shift", "comparison", "failure", "feed", "labels")
"""The topics whose troubles have an end."""

# Chat services refuse long messages.
MOST_LINES = 8
LINE_CHARACTERS = 600


@dataclass(frozen=True)
class Audience:
    """What the destinations of a run's alerts want to hear."""

    shifts: bool = False
    digest: bool = False
    dashboard: str | None = None
    """The address at which people reach the dashboard."""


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
    """Of drift: those at fault now, and at its end the last that were."""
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
    query = select(monitors.c.name, *(alerts.c[each.name] for each in fields(Alert)[1:]))
    query = query.join_from(alerts, monitors).where(*conditions).order_by(alerts.c.id.desc()).limit(last)
    return [Alert(*row) for row in reversed(connection.execute(query).all())]


@dataclass(frozen=True)
class Outbox:
    connection: Connection
    monitor_id: int
    run: Run
    audience: Audience = field(default_factory=Audience)
    cause: str = ""
    """What a person did, where it is that and no new run which raises the alerts."""

    def open(self, topic: Topic) -> Alert | None:
        """The last word on a trouble that has not been said to be over."""
        found = read(self.connection, alerts.c.monitor_id == self.monitor_id, alerts.c.topic == topic, last=1)
        return found[0] if found and found[0].kind != "ended" else None

    def broken(self) -> list[str]:
        """The features that people have been told are at fault, and not that they are mended."""
        if (told := self.open("drift")) is None:
            return []
        since = (alerts.c.monitor_id == self.monitor_id, alerts.c.topic == "feature", alerts.c.id > told.id)
        mended = {name for alert in read(self.connection, *since) for name in alert.features}
        return [name for name in told.features if name not in mended]

    def end(self, topic: Topic, title: str, body: str = "") -> None:
        """If the trouble has been told of."""
        if told := self.open(topic):
            self.add(topic, "ended", title, body, self.broken() if topic == "drift" else told.features)

    def add(
        self,
        topic: Topic,
        kind: AlertKind,
        title: str,
        body: str = "",
        features: Sequence[str] = (),
        step: str = "",
    ) -> None:
        lines = (body or self.run.message or "").splitlines()
        if len(lines) > MOST_LINES + 1:
            lines[MOST_LINES:] = [f"And {len(lines) - MOST_LINES:,} more."]
        dashboard = self.audience.dashboard
        link = dashboard and f"{dashboard.rstrip('/')}/run?{urlencode({'id': self.run.run_id})}"
        row: dict[str, Any] = {
            "monitor_id": self.monitor_id,
            "run_id": self.run.run_id,
            "topic": topic,
            "kind": kind,
            "title": _cut(f"{self.run.monitor}: {title}"),
            "body": "\n".join(map(_cut, filter(None, [self.cause, *lines, step, _about(self.run), link]))),
            "features": list(features),
            "raised_at": now(),
        }
        self.connection.execute(insert(alerts), row)


def dried_up(outbox: Outbox) -> None:
    run = outbox.run
    if not outbox.open("feed"):
        outbox.add("feed", "started", "too few rows arrive" if run.rows else "no rows arrive")


def failed(outbox: Outbox) -> None:
    run = outbox.run
    if run.kind == "gate":
        outbox.add("gate", "failed", f"the gate could not judge {_candidate(run)}")
    elif not outbox.open("failure"):
        outbox.add("failure", "started", f"the {run.kind} failed")


def succeeded(outbox: Outbox) -> None:
    if told := outbox.open("failure"):
        outbox.add("failure", "ended", "runs succeed again", f"They had failed since run {told.run_id}.")


def stopped(outbox: Outbox, check: Check) -> None:
    run, change = outbox.run, check.comparison and check.comparison.loss_change
    harm = f", whose loss is {more(change.value)}" if change and change.low > 0 else ""
    title = f"the gate stopped {_candidate(run)}{harm}"
    outbox.add("gate", "stopped", title, features=run.drifted_features or [])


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
