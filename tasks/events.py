"""Each alert is a Prefect event too, for automations."""

import re

import xxhash
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.logging import get_logger, get_run_logger

from sensiflow.monitoring.delivery import Delivery
from sensiflow.options.request import RunOptions
from sensiflow.runs import alerting


def slug(monitor: str) -> str:
    """A monitor's name in the letters that Prefect allows in keys. Different names stay different."""
    letters = re.sub(r"[^a-z0-9]+", "-", monitor.lower()).strip("-")
    return (
        letters
        if letters == monitor
        else f"{letters}-{xxhash.xxh32_hexdigest(ascii(monitor).encode())}".lstrip("-")
    )


def announce(monitor: str, delivery: Delivery) -> None:
    """This works outside a run too."""
    emit_events(monitor, delivery)
    logger = get_run_logger() if FlowRunContext.get() else get_logger("sensiflow")
    for problem in delivery.problems:
        logger.warning(problem)


def emit_events(monitor: str, delivery: Delivery) -> None:
    resource = {"prefect.resource.id": f"sensiflow.monitor.{slug(monitor)}", "prefect.resource.name": monitor}
    if delivery.unrecorded:
        title, body = delivery.unrecorded
        emit_event("sensiflow.failure.unrecorded", resource, payload={"title": title, "body": body})
    for each in delivery.alerts:
        payload = {"run_id": each.run_id, "title": each.title, "body": each.body, "features": each.features}
        emit_event(each.event, resource, payload=payload, id=each.uuid)


def alert(options: RunOptions) -> Delivery:
    delivery = alerting.alert(options)
    announce(options.name, delivery)
    return delivery
