"""When an alert is due, and what it says. It enters the outbox in the transaction of its run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from itertools import zip_longest
from typing import Any, Literal
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, UUID, uuid5

from sqlalchemy import ColumnElement, Connection, insert, select

from sensiflow.drift.check import Check
from sensiflow.drift.score_wording import more
from sensiflow.drift.wording import figure
from sensiflow.errors import listed
from sensiflow.monitoring.advice import after_degrading, next_step
from sensiflow.store.episodes import EpisodeKind
from sensiflow.store.order import JUDGED, TROUBLED
from sensiflow.store.runs import Run, now
from sensiflow.store.schema import alerts, monitors

Topic = Literal["drift", "feature", "performance", "shift", "comparison", "failure", "feed", "gate"]
AlertKind = Literal["started", "spread", "worsened", "degraded", "ended", "stopped", "failed"]

# Chat services refuse long messages.
MOST_LINES = 8
LINE_CHARACTERS = 600


@dataclass(frozen=True)
class Policy:
    shifts: bool = False
    """Alert on a shift too."""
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
    policy: Policy = field(default_factory=Policy)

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
        dashboard = self.policy.dashboard
        link = dashboard and f"{dashboard.rstrip('/')}/run?{urlencode({'id': self.run.run_id})}"
        row: dict[str, Any] = {
            "monitor_id": self.monitor_id,
            "run_id": self.run.run_id,
            "topic": topic,
            "kind": kind,
            "title": _cut(f"{self.run.monitor}: {title}"),
            "body": "\n".join(map(_cut, filter(None, [*lines, step, _about(self.run), link]))),
            "features": list(features),
            "raised_at": now(),
        }
        self.connection.execute(insert(alerts), row)


def checked(outbox: Outbox, check: Check, *, again: bool) -> None:
    """Follow the verdict on the latest window. `again` says that this window had one before."""
    run = outbox.run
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
        _follow_drift(outbox, check, again)
        _follow_shift(outbox, check)


def _follow_drift(outbox: Outbox, check: Check, again: bool) -> None:
    """Each feature alerts when it breaks, when it gets worse and when it is mended."""
    told, broken = outbox.open("drift"), outbox.broken()
    if not check.drifted:
        if told:
            outbox.add("drift", "ended", f"the drift{_among(broken)} has ended", features=broken)
        return
    if mended := [name for name in broken if name not in check.features]:
        body = f"The drift{_among(check.features)} goes on."
        outbox.add("feature", "ended", f"the drift{_among(mended)} has ended", body, mended)
    new = [fault for fault in check.faults if not told or fault.feature not in (*broken, None)]
    worse = [fault for fault in check.faults if fault.news and not again]
    if faults := new or worse:
        kind: AlertKind = "started" if not told else "spread" if new else "worsened"
        named = list(dict.fromkeys(fault.feature for fault in faults if fault.feature is not None))
        # What is news comes first, as a pager may show no more.
        reasons = dict(zip_longest(check.reasons, check.features))
        body = "\n".join(
            sorted(reasons, key=lambda reason: reasons[reason] not in (faults[0].feature, *named))
        )
        others = f", and {listed(named[1:], 2)} drifted too" if len(named) > 1 else ""
        title = faults[0].sentence.removesuffix(".") + others
        outbox.add("drift", kind, title, body, check.features, next_step(faults[0], outbox.run))


def _follow_shift(outbox: Outbox, check: Check) -> None:
    """Under a fault the shares say nothing of the world, so a shift neither starts nor ends."""
    told = outbox.open("shift")
    if check.verdict == "shifted" and outbox.policy.shifts and not told:
        title = f"the model leans differently on {listed(check.shifted, 3) or 'its features'}"
        outbox.add("shift", "started", title, features=check.shifted, step=next_step(None, outbox.run))
    elif told and check.verdict not in ("shifted", *TROUBLED):
        outbox.add("shift", "ended", "the shares are the baseline's again", features=told.features)


def scored(outbox: Outbox, check: Check, *, again: bool) -> None:
    """Follow the verdict on the latest window that has labels. `again` says that it had degraded before."""
    told, found, run = outbox.open("performance"), check.degradation, outbox.run
    if found is None:
        if told:
            body = f"It had been too high since run {told.run_id}."
            outbox.add("performance", "ended", "the loss is back to normal", body, told.features)
        return
    drift = outbox.open("drift")
    # A drift's alert that this very run raised gives the loss too, and one fault pages once.
    is_news = found.news and not again and not (drift and drift.run_id == run.run_id)
    if is_news or (check.verdict == "degraded" and not told):
        title = f"the model does worse: its loss is {figure(found.loss)}, against the usual {figure(found.usual_loss)}"
        body = "\n".join(check.reasons if check.verdict == "degraded" else check.reasons[::-1])
        names = [each.feature for each in found.features]
        outbox.add(
            "performance", "worsened" if told else "degraded", title, body, names, after_degrading(run)
        )


def acknowledged(outbox: Outbox, ended: Collection[EpisodeKind]) -> None:
    """A person has made a run from within these episodes the baseline."""
    body = f"Run {outbox.run.run_id} is the new baseline, and later runs are compared with it."
    if "drift" in ended and outbox.open("drift"):
        title = f"the change{_among(outbox.broken())} was accepted as the new normal"
        outbox.add("drift", "ended", title, body, outbox.broken())
    if ended and (told := outbox.open("performance")):
        outbox.add(
            "performance", "ended", "the higher loss was accepted as the new normal", body, told.features
        )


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
