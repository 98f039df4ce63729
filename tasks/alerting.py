"""Send a monitor's alerts, to their URLs and as Prefect events."""

import re
from collections.abc import Sequence

import xxhash
from prefect.events import emit_event
from prefect.logging import get_run_logger

from sensiflow.monitoring.delivery import Delivery
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.services import check_urls
from sensiflow.tasks.history import open_monitor
from sensiflow.tasks.references import alert_urls
from sensiflow.tasks.request import RunOptions
from sensiflow.tasks.step import step


def slug(monitor: str) -> str:
    """A monitor's name in the letters that Prefect allows in keys. Different names stay different."""
    letters = re.sub(r"[^a-z0-9]+", "-", monitor.lower()).strip("-")
    return (
        letters
        if letters == monitor
        else f"{letters}-{xxhash.xxh32_hexdigest(ascii(monitor).encode())}".lstrip("-")
    )


def announce(monitor: Monitor, urls: Sequence[str]) -> Delivery:
    delivery = monitor.deliver(urls)
    for each in delivery.alerts:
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
    delivery = announce(open_monitor(options), alert_urls(options.alert))
    for problem in delivery.problems:
        get_run_logger().warning(problem)
    return delivery
