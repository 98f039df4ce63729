"""What the history knows of late labels: which windows wait for theirs, and what has gone wrong with them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, false, select

from sensiflow.monitoring import alerts
from sensiflow.monitoring.alerts import Audience, Outbox, Topic
from sensiflow.monitoring.recording import MESSAGE_CHARACTERS
from sensiflow.periods import Window
from sensiflow.privacy import scrub
from sensiflow.store import schema
from sensiflow.store.database import Database
from sensiflow.store.monitors import find_monitor, lock_monitor
from sensiflow.store.order import JUDGED, ORDER, judged
from sensiflow.store.runs import Origin, Run, add_run, all_runs, first_run, get_run, keyed_run, select_runs
from sensiflow.store.schema import monitors, runs

# Not "failure", which each day's audit would end, and each day's labels start again.
_TOPIC: Topic = "labels"
_LABELLED = "late labels of run "


def labelled_key(run: Run) -> str:
    """The key of the run that audits this one's window again."""
    return f"{_LABELLED}{run.run_id}"


@dataclass(frozen=True)
class Ledger:
    database: Database
    monitor: str
    audience: Audience
    source: str
    """Names the way in which labels are read. A window that was given up is tried again with another."""

    def waiting(self, ended_by: datetime) -> list[Run]:
        """Oldest first, the first run of each window that has neither had its labels nor been given up."""
        other = runs.alias()
        has_labels = (other.c.labelled_rows > 0) & other.c.verdict.in_(JUDGED)
        settled = select(other.c.id).where(
            other.c.monitor_id == runs.c.monitor_id,
            other.c.time == runs.c.time,
            other.c.window_end == runs.c.window_end,
            other.c.replaced_by.is_(None),
            has_labels | other.c.key.startswith(_LABELLED) | other.c.key.startswith(self._given_up),
        )
        first: dict[object, Run] = {}
        with self.database.reading() as connection:
            query = select_runs(self._judged(connection), runs.c.window_end <= ended_by, ~settled.exists())
            for run in all_runs(connection, query.order_by(runs.c.time, *ORDER)):
                first.setdefault((run.window_start, run.window_end), run)
        return list(first.values())

    def labelled(self, window: Window) -> Run | None:
        """The window's run with labels."""
        same = (runs.c.time == window.start, runs.c.window_end == window.end, runs.c.labelled_rows > 0)
        with self.database.reading() as connection:
            return first_run(
                connection, select_runs(self._judged(connection), *same).order_by(runs.c.id.desc())
            )

    def model_sources(self, run: Run) -> list[str]:
        """Each place where the run's model has been seen, its own first. The gate may have seen a copy."""
        same = select(runs.c.model_source).join_from(runs, monitors).distinct()
        same = same.where(monitors.c.name == run.monitor, runs.c.model_fingerprint == run.model_fingerprint)
        with self.database.reading() as connection:
            return list(filter(None, dict.fromkeys([run.model_source, *connection.scalars(same)])))

    def record_trouble(self, waiting: Run, title: str, message: str, attempt: str | None) -> None:
        """As a failed run. Without the key of an `attempt` that others will follow, the window is given up."""
        assert waiting.window_start and waiting.window_end
        origin = Origin(
            key=f"{self._given_up}{waiting.run_id}" if attempt is None else f"{attempt}, labels",
            window=Window(waiting.window_start, waiting.window_end),
            version=waiting.version,
        )
        with self.database.writing() as connection:
            monitor_id = lock_monitor(connection, self.monitor).id
            if keyed_run(connection, monitor_id, origin.key, "failed"):
                return
            message = scrub(message)[:MESSAGE_CHARACTERS]
            run = get_run(connection, add_run(connection, monitor_id, origin, "failed", message=message))
            told = _lasting(connection, monitor_id)
            if not any(each.endswith(title) for each in told):
                outbox = Outbox(connection, monitor_id, run, self.audience)
                outbox.add(_TOPIC, "spread" if told else "started", title)

    def end_trouble(self, labelled: Run) -> None:
        with self.database.writing() as connection:
            outbox = Outbox(connection, lock_monitor(connection, self.monitor).id, labelled, self.audience)
            if told := outbox.open(_TOPIC):
                body = f"They had gone without, as run {told.run_id} says."
                outbox.add(_TOPIC, "ended", "windows get their labels again", body)

    @property
    def _given_up(self) -> str:
        return f"no labels from {self.source} for run "

    def _judged(self, connection: Connection) -> ColumnElement[bool]:
        monitor = find_monitor(connection, self.monitor)
        return judged(monitor.id) if monitor else false()


def _lasting(connection: Connection, monitor_id: int) -> list[str]:
    """The titles of the troubles that were told since labels last came."""
    titles: list[str] = []
    own = (schema.alerts.c.monitor_id == monitor_id, schema.alerts.c.topic == _TOPIC)
    for alert in alerts.read(connection, *own):
        titles = [] if alert.kind == "ended" else [*titles, alert.title]
    return titles
