"""`sensiflow serve`: register the monitors, and run them until told to stop."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from math import ceil
from threading import Event
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.settings import get_current_settings

from sensiflow.flows.runtime.local_server import LocalServer, has_own_database, local_server
from sensiflow.flows.serve import forking
from sensiflow.flows.serve.clearing import clear_old_runs
from sensiflow.flows.serve.deployments import catch_up
from sensiflow.flows.serve.dispatcher import Dispatcher
from sensiflow.flows.serve.roster import Roster
from sensiflow.flows.serve.troubles import Troubles
from sensiflow.flows.serve.watching import WatchedFile
from sensiflow.flows.triggers import reaching
from sensiflow.privacy import scrub

POLL_SECONDS = 2
SWEEP_SECONDS = 120

Tell = Callable[[str], None]


def serve(file: WatchedFile, *, port: int, limit: int, keep: timedelta, stop: Event, tell: Tell) -> None:
    forking.warm_up()
    with ExitStack() as stack:
        local = None
        if not get_current_settings().api.url:
            tell("Starting a Prefect server on this machine.")
            local = stack.enter_context(local_server(port))
        client = stack.enter_context(reaching())
        client.hello()
        service = Service(client, local, file, limit, keep, tell)
        stack.callback(service.dispatcher.stop)
        service.dispatcher.poll()
        tell(f"Serving through Prefect at {scrub(get_current_settings().api.url)}")
        while not stop.is_set():
            service.tick(stop)


class Service:
    def __init__(
        self,
        client: SyncPrefectClient,
        local: LocalServer | None,
        file: WatchedFile,
        limit: int,
        keep: timedelta,
        tell: Tell,
    ) -> None:
        self._client, self._local, self._file, self._keep, self._tell = client, local, file, keep, tell
        self._troubles, self._roster = Troubles(tell), Roster(client, file.path)
        self._roster.take(file.monitors, lambda line: None)
        if local:  # On a server that machines share, another may serve a file of the same path.
            self._roster.withdraw_leftovers(tell)
        self.dispatcher = Dispatcher(client, self._roster.monitors, limit, tell, self._clear)
        self._next_sweep = self._next_round = 0.0
        self._unvisited: list[UUID] = []

    def tick(self, stop: Event) -> None:
        self._poll()
        self._retry_alerts()
        if "Prefect" in self._troubles.lasting:
            stop.wait(POLL_SECONDS)
        else:
            self._follow_file()
            self.dispatcher.wait(stop, POLL_SECONDS)

    def _poll(self) -> None:
        with self._troubles.outlasted("Prefect"):
            if self._local and self._local.revive():
                self._tell("The Prefect server had died, and was started again.")
            if "Prefect" in self._troubles.lasting:
                for deployment_id, config in self._roster.monitors.items():
                    catch_up(self._client, config, deployment_id)
            self.dispatcher.poll()
            if time.monotonic() >= self._next_sweep:
                self.dispatcher.sweep()
                self._next_sweep = time.monotonic() + SWEEP_SECONDS

    def _follow_file(self) -> None:
        if self._file.has_changed():
            self._file.put_off(SWEEP_SECONDS)
            before = dict(self._roster.monitors)
            with self._troubles.outlasted("The changed configuration", "The monitors go on as they were."):
                self._roster.take(self._file.read(), self._tell)
                self._file.taken()
            for removed in before.keys() - self._roster.monitors.keys():
                self.dispatcher.courier.wake(before[removed])  # Retiring it has ended its open alerts.

    def _retry_alerts(self) -> None:
        """One that a service refused must not wait for next week's run.

        The monitors take turns, as hundreds at once would use up a database's connections.
        """
        if not self._unvisited and time.monotonic() >= self._next_round:
            self._unvisited, self._next_round = list(self._roster.monitors), time.monotonic() + SWEEP_SECONDS
        count = ceil(len(self._roster.monitors) * POLL_SECONDS / SWEEP_SECONDS)
        visited, self._unvisited = self._unvisited[:count], self._unvisited[count:]
        for config in filter(None, map(self._roster.monitors.get, visited)):
            self.dispatcher.courier.wake(config)

    def _clear(self, deployment_id: UUID) -> None:
        if self._local and has_own_database():
            with self._troubles.outlasted("Clearing old flow runs"):
                clear_old_runs(self._client, deployment_id, self._keep)
