"""`sensiflow serve`: register the monitors, and run them until told to stop."""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from threading import Event

from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import get_current_settings

from sensiflow.errors import InputError
from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.runtime.local_server import LocalServer, local_server
from sensiflow.flows.serve.deployments import catch_up, register
from sensiflow.flows.serve.dispatcher import Dispatcher
from sensiflow.flows.serve.troubles import Troubles
from sensiflow.flows.triggers import reaching
from sensiflow.monitoring.services import check_urls
from sensiflow.options.references import alert_urls, resolve
from sensiflow.privacy import scrub

POLL_SECONDS = 2
SWEEP_SECONDS = 120

Tell = Callable[[str], None]


def serve(monitors: Collection[MonitorConfig], *, port: int, limit: int, stop: Event, tell: Tell) -> None:
    with ExitStack() as stack:
        local = None
        if not get_current_settings().api.url:
            tell("Starting a Prefect server on this machine.")
            local = stack.enter_context(local_server(port))
        client = stack.enter_context(reaching())
        client.hello()
        for config in monitors:
            _check_secrets(config)
        dispatcher = Dispatcher(
            client, {register(client, config): config for config in monitors}, limit, tell
        )
        try:
            dispatcher.poll()
            tell(f"Serving through Prefect at {scrub(get_current_settings().api.url)}")
            _keep_going(client, dispatcher, local, stop, tell)
        finally:
            dispatcher.stop()


def _keep_going(
    client: SyncPrefectClient, dispatcher: Dispatcher, local: LocalServer | None, stop: Event, tell: Tell
) -> None:
    troubles = Troubles(tell)
    next_sweep = 0.0
    while not stop.is_set():
        with troubles.outlasted("Prefect"):
            if local and local.revive():
                tell("The Prefect server had died, and was started again.")
            if "Prefect" in troubles.lasting:
                for deployment_id, config in dispatcher.monitors.items():
                    catch_up(client, config, deployment_id)
            dispatcher.poll()
        if time.monotonic() >= next_sweep:
            for deployment_id, config in dispatcher.monitors.items():
                # An alert that a service refused must not wait for next week's run.
                dispatcher.courier.wake(config)
                with troubles.outlasted(config.name):
                    dispatcher.sweep(deployment_id)
            next_sweep = time.monotonic() + SWEEP_SECONDS
        stop.wait(POLL_SECONDS)


def _check_secrets(config: MonitorConfig) -> None:
    """A variable that is not set shows now, and not on the night that it is needed."""
    gate_data = config.trigger and config.trigger.rows.data
    try:
        check_urls(alert_urls(config.options.alert))
        for given in (
            config.model,
            config.rows.data,
            config.train,
            gate_data,
            config.options.db,
            config.options.dask,
        ):
            resolve(given)
    except InputError as error:
        raise InputError(f"{config.name}: {error}") from None
