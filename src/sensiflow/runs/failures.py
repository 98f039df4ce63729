"""A run that fails for good is recorded, and alerts."""

from contextlib import suppress
from dataclasses import replace

from sensiflow.monitoring.delivery import Delivery
from sensiflow.monitoring.unrecorded import Unrecorded
from sensiflow.options.references import failure_urls
from sensiflow.options.request import RunOptions
from sensiflow.privacy import fit_to_log
from sensiflow.runs.alerting import alert
from sensiflow.runs.records import open_monitor
from sensiflow.store.monitors import Retired
from sensiflow.store.runs import Origin


def record_failure(message: str, options: RunOptions, origin: Origin) -> Delivery:
    """Where the history is what failed, the alert goes out without it. This never raises."""
    unrecorded = None
    try:
        with fit_to_log(), suppress(Retired):
            open_monitor(options).record_failure(message, origin)
    except Exception as error:
        waiting = Unrecorded(options.name, options.db)
        unrecorded = waiting.add(origin, message, str(error), failure_urls(options.destinations()))
    try:
        with fit_to_log():
            return replace(alert(options), unrecorded=unrecorded)
    except Exception as error:
        return Delivery(problems=(str(error),), unrecorded=unrecorded)
