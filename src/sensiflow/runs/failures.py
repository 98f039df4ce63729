"""A run that fails for good is recorded and alerts, unless a person who is watching gave it bad input."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.context import FlowRunContext
from prefect.logging import get_logger, get_run_logger
from prefect.runtime import deployment

from sensiflow.errors import InputError
from sensiflow.monitoring.unrecorded import Unrecorded
from sensiflow.options.references import known_urls
from sensiflow.options.request import RunOptions
from sensiflow.store.runs import Origin
from sensiflow.tasks.alerting import announce_waiting, emit
from sensiflow.tasks.faults import fit_to_log
from sensiflow.tasks.history import open_monitor


@contextmanager
def recorded(options: RunOptions, origin: Origin) -> Iterator[None]:
    try:
        with fit_to_log():
            yield
    except Exception as error:
        if not _will_be_retried() and (_unattended(options) or not isinstance(error, InputError)):
            record_failure(str(error), options, origin)
        raise


def record_failure(message: str, options: RunOptions, origin: Origin, *, events: bool = True) -> None:
    """Where the history is what failed, the alert goes out without it. This works outside a run too."""
    try:
        with fit_to_log():
            open_monitor(options).record_failure(message, origin)
    except Exception as error:
        alert = Unrecorded(options.name, options.db).add(
            origin, message, str(error), known_urls(options.alert)
        )
        if alert and events:
            emit("sensiflow.failure.unrecorded", str(options.name), {"title": alert[0], "body": alert[1]})
    try:
        with fit_to_log():
            problems = announce_waiting(options, events=events).problems
    except Exception as error:
        problems = (str(error),)
    logger = get_run_logger() if FlowRunContext.get() else get_logger("sensiflow")
    for problem in problems:
        logger.warning(problem)


def _will_be_retried() -> bool:
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    return run is not None and run.run_count <= (run.empirical_policy.retries or 0)


def _unattended(options: RunOptions) -> bool:
    if options.unattended is not None:
        return options.unattended
    at_a_terminal = sys.stdin is not None and sys.stdin.isatty()
    return deployment.id is not None or (bool(options.alert) and not at_a_terminal)
