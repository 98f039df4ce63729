"""Empty the outbox through Apprise: to each destination, in order, once."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, count, product
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, insert, select, update

from sensiflow.errors import InputError
from sensiflow.monitoring.alerts import Alert, read
from sensiflow.monitoring.services import Service, Severity, url_digest
from sensiflow.store.database import Database
from sensiflow.store.monitors import find_monitor, lock_known_monitor
from sensiflow.store.runs import now
from sensiflow.store.schema import alerts, deliveries

# How long a sender that was killed keeps others from trying.
CLAIM = timedelta(minutes=5)
# After so many failures an alert no longer holds up later ones, as the service may be refusing just that one.
PATIENCE = 5


@dataclass(frozen=True)
class Delivery:
    alerts: tuple[Alert, ...] = ()
    """Those that no earlier call has handed back, sent or not: each is to become an event."""
    sent: int = 0
    problems: tuple[str, ...] = ()
    """A sentence for each destination that failed. Its alerts wait for the next call."""
    unrecorded: tuple[str, str] | None = None
    """The title and body of a new alert that has to do without the history."""


def hand_over(database: Database, name: str) -> tuple[Alert, ...]:
    """The alerts that no earlier call has handed back."""
    with database.reading() as connection:
        monitor = find_monitor(connection, name)
        if monitor is None or not read(connection, _new(monitor.id), last=1):
            return ()
    with database.writing() as connection:
        lock_known_monitor(connection, name)
        handed = read(connection, _new(monitor.id))
        connection.execute(update(alerts).where(_new(monitor.id)).values(handed_at=now()))
    return tuple(handed)


def deliver(database: Database, name: str, urls: Mapping[str, Collection[str]]) -> Delivery:
    """Each URL gets the alerts on its topics."""
    with database.reading() as connection:
        monitor = find_monitor(connection, name)
        if monitor is None or not read(connection, _waiting(monitor.id), last=1):
            return Delivery()
    handed = hand_over(database, name)
    destinations = {_digest(url, monitor): url for url in urls}
    wanted = {destination: alerts.c.topic.in_(urls[url]) for destination, url in destinations.items()}

    def send_to(position: int, destination: str) -> Delivery:
        try:
            service = Service(destinations[destination], position)
        except InputError as error:
            return Delivery(problems=(str(error),))
        arrived = list(_send_all(database, name, destination, wanted[destination], service))
        problems = () if all(arrived) else (service.refusal,)
        return Delivery(sent=sum(arrived), problems=problems)

    # Side by side, so that a slow service does not keep the pager waiting.
    with ThreadPoolExecutor(max(len(destinations), 1)) as pool:
        done = list(pool.map(send_to, count(1), destinations))
    with database.writing() as connection:
        lock_known_monitor(connection, name)
        _settle(connection, monitor.id, wanted)
    return Delivery(handed, sum(each.sent for each in done), tuple(chain(*(each.problems for each in done))))


def note_delivered(database: Database, name: str, run_id: int, urls: Sequence[str]) -> None:
    """These URLs have heard of a run by another way, so its alerts do not go to them."""
    with database.writing() as connection:
        monitor = lock_known_monitor(connection, name)
        for alert, url in product(read(connection, alerts.c.run_id == run_id), urls):
            destination = _digest(url, monitor)
            connection.execute(delete(deliveries).where(_of(alert.id, destination)))
            row = {"alert_id": alert.id, "destination": destination, "attempts": 1, "delivered_at": now()}
            connection.execute(insert(deliveries), row)


def _send_all(
    database: Database, name: str, destination: str, wanted: ColumnElement[bool], service: Service
) -> Iterator[bool]:
    after = 0
    while True:
        with database.writing() as connection:
            monitor = lock_known_monitor(connection, name)
            claim = _claim(connection, monitor.id, destination, wanted & (alerts.c.id > after))
        if claim is None:
            return
        alert, attempts = claim
        # A pager knows an incident by the monitor's name, and must resolve one from before a renaming.
        first_name = (monitor.former_names or [monitor.name])[0]
        arrived = service.send(alert.title, alert.body, _severity(alert), first_name, _incident(alert))
        with database.writing() as connection:
            outcome = {"claimed_until": None, "delivered_at": now() if arrived else None}
            connection.execute(update(deliveries).where(_of(alert.id, destination)).values(outcome))
        yield arrived
        if not arrived and attempts <= PATIENCE:
            return
        after = alert.id


def _claim(
    connection: Connection, monitor_id: int, destination: str, among: ColumnElement[bool]
) -> tuple[Alert, int] | None:
    """The next alert to send, unless another process is sending it: that one goes on to the later ones."""
    due = read(connection, _waiting(monitor_id), among, ~_delivered(destination))
    if not due:
        return None
    alert, until = due[0], now() + CLAIM
    tried = connection.execute(select(deliveries).where(_of(alert.id, destination))).first()
    if tried is None:
        row = {"alert_id": alert.id, "destination": destination, "attempts": 1, "claimed_until": until}
        connection.execute(insert(deliveries), row)
        return alert, 1
    if tried.claimed_until and tried.claimed_until > now():
        return None
    claimed = {"attempts": tried.attempts + 1, "claimed_until": until}
    connection.execute(update(deliveries).where(_of(alert.id, destination)).values(claimed))
    return alert, tried.attempts + 1


def _settle(connection: Connection, monitor_id: int, wanted: Mapping[str, ColumnElement[bool]]) -> None:
    done: list[ColumnElement[bool]]
    if wanted:
        done = [_delivered(destination) | ~topics for destination, topics in wanted.items()]
    else:
        done = [alerts.c.id.in_(_bygone(connection, monitor_id))]
    connection.execute(update(alerts).where(_waiting(monitor_id), *done).values(settled_at=now()))


def _bygone(connection: Connection, monitor_id: int) -> list[int]:
    """With no URL at hand, what nobody needs to hear later: troubles that came and went untold.

    The rest waits, so that a run by hand does not swallow an alert that a scheduled run would have sent.
    """
    if connection.scalar(
        select(exists().where(deliveries.c.alert_id == alerts.c.id, alerts.c.monitor_id == monitor_id))
    ):
        return []
    bygone: list[int] = []
    lasting: dict[str, list[int]] = {}
    for alert in read(connection, _waiting(monitor_id)):
        lasting.setdefault(alert.topic, []).append(alert.id)
        if alert.kind not in ("started", "spread", "worsened", "degraded", "reminder"):
            bygone += lasting.pop(alert.topic)
    return bygone


def _waiting(monitor_id: int) -> ColumnElement[bool]:
    return (alerts.c.monitor_id == monitor_id) & alerts.c.settled_at.is_(None)


def _new(monitor_id: int) -> ColumnElement[bool]:
    return (alerts.c.monitor_id == monitor_id) & alerts.c.handed_at.is_(None)


def _of(alert_id: Any, destination: str) -> ColumnElement[bool]:
    return (deliveries.c.alert_id == alert_id) & (deliveries.c.destination == destination)


def _delivered(destination: str) -> ColumnElement[bool]:
    return exists().where(_of(alerts.c.id, destination), deliveries.c.delivered_at.is_not(None))


def _digest(url: str, monitor: Row[Any]) -> str:
    return url_digest(url, monitor.created_at.isoformat())


def _incident(alert: Alert) -> str:
    """Each model that the gate turns away is an incident of its own."""
    return f"gate-{alert.run_id}" if alert.topic == "gate" else alert.topic


def _severity(alert: Alert) -> Severity:
    if alert.kind == "ended":
        return "success"
    return "failure" if alert.topic in ("failure", "feed", "gate") else "warning"
