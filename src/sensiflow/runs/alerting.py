"""Send what waits for a monitor's alert URLs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sensiflow.monitoring.delivery import Delivery
from sensiflow.monitoring.services import check_urls
from sensiflow.monitoring.unrecorded import Unrecorded
from sensiflow.options.references import alert_urls, failure_urls, topics_by_url
from sensiflow.options.request import RunOptions
from sensiflow.runs.records import open_monitor

_sends = ContextVar("sends", default=True)


@contextmanager
def sent_by_another() -> Iterator[None]:
    """Runs inside leave their alerts in the outbox, as `serve` sends them without holding a run up."""
    token = _sends.set(False)
    try:
        yield
    finally:
        _sends.reset(token)


def check_alerts(options: RunOptions) -> None:
    """A mistyped URL shows now, and not on the night of the first alert."""
    check_urls(alert_urls(options.alert))


def alert(options: RunOptions) -> Delivery:
    """Whatever waits: in the history's outbox, or beside it while the history is down."""
    destinations, unrecorded = options.destinations(), Unrecorded(options.name, options.db)
    try:
        monitor = open_monitor(options)
        return monitor.deliver(topics_by_url(destinations)) if _sends.get() else Delivery(monitor.hand_over())
    except Exception:
        if not unrecorded:
            raise
        return Delivery(problems=unrecorded.tell(failure_urls(destinations)) if _sends.get() else ())
