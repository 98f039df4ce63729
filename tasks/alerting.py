"""Send a monitor's alerts, to their URLs and as Prefect events."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import xxhash
from prefect.events import emit_event
from prefect.logging import get_run_logger

from sensiflow.monitoring.delivery import Delivery
from sensiflow.monitoring.services import check_urls
from sensiflow.monitoring.unrecorded import Unrecorded
from sensiflow.options.references import alert_urls, known_urls
from sensiflow.options.request import RunOptions
from sensiflow.tasks.history import open_monitor
from sensiflow.tasks.step import step


def slug(monitor: str) -> str:
    """A monitor's name in the letters that Prefect allows in keys. Different names stay different."""
    letters = re.sub(r"[^a-z0-9]+", "-", monitor.lower()).strip("-")
    return (
        letters
        if letters == monitor
        else f"{letters}-{xxhash.xxh32_hexdigest(ascii(monitor).encode())}".lstrip("-")
    )


_sends = ContextVar("sends", default=True)


@contextmanager
def sent_by_another() -> Iterator[None]:
    """Runs inside leave their alerts in the outbox, as `serve` sends them without holding a run up."""
    token = _sends.set(False)
    try:
        yield
    finally:
        _sends.reset(token)


def announce_waiting(options: RunOptions, *, events: bool = True) -> Delivery:
    """Whatever waits for the monitor: in the history's outbox, or beside it while the history is down."""
    urls, unrecorded = known_urls(options.alert), Unrecorded(options.name, options.db)
    try:
        monitor = open_monitor(options)
        delivery = monitor.deliver(urls) if _sends.get() else Delivery(monitor.hand_over())
    except Exception:
        if not unrecorded:
            raise
        return Delivery(problems=unrecorded.tell(urls) if _sends.get() else ())
    for each in delivery.alerts if events else ():
        payload = {"run_id": each.run_id, "title": each.title, "body": each.body, "features": each.features}
        emit(each.event, monitor.name, payload, id=each.uuid)
    return delivery


def emit(event: str, monitor: str, payload: dict[str, object], **more: object) -> None:
    resource = {"prefect.resource.id": f"sensiflow.monitor.{slug(monitor)}", "prefect.resource.name": monitor}
    emit_event(event, resource, payload=payload, **more)  # type: ignore[arg-type]


@step
def check_alerts(options: RunOptions) -> None:
    """A mistyped URL shows now, and not on the night of the first alert."""
    check_urls(alert_urls(options.alert))


@step
def alert(options: RunOptions) -> Delivery:
    delivery = announce_waiting(options)
    for problem in delivery.problems:
        get_run_logger().warning(problem)
    return delivery
