"""The monitors that are served, and the change from one configuration to the next."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient

from sensiflow.errors import InputError
from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.scheduled import declare
from sensiflow.flows.serve.deployments import register, registered_from, withdraw
from sensiflow.monitoring import baselines, policies
from sensiflow.monitoring.services import check_urls
from sensiflow.options.references import alert_urls, resolve
from sensiflow.runs.records import open_monitor
from sensiflow.store.database import StoreError
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor, lock_monitor


class Roster:
    def __init__(self, client: SyncPrefectClient, file: Path) -> None:
        self._client, self._file = client, file
        self.monitors: dict[UUID, MonitorConfig] = {}
        """By their deployments' ids."""

    def take(self, wanted: Mapping[str, MonitorConfig], tell: Callable[[str], None]) -> None:
        """If any monitor is wrong, none changes. If a server fails midway, another call does the rest."""
        old = {config.name: config for config in self.monitors.values()}
        new = [config for name, config in wanted.items() if config != old.get(name)]
        for config in new:
            _check(config)
        # These go first, as a renamed monitor is in the history under both its names.
        if removed := old.keys() - wanted.keys():
            still_ours = registered_from(self._client, self._file)
            for name in sorted(removed):
                if name in still_ours:
                    _expect_no_runs(old[name])
                    withdraw(self._client, name)
                self._forget(name)
                tell(f"{name} is no longer served.")
        for config in new:
            if (before := old.get(config.name)) and before.options.db != config.options.db:
                _expect_no_runs(before)
            declare(config)
            deployment_id = register(self._client, config, self._file)
            self._forget(config.name)  # It has a new id if someone has deleted its deployment.
            self.monitors[deployment_id] = config
            tell(f"{'Changed' if before else 'Added'}: {config}")

    def withdraw_leftovers(self, tell: Callable[[str], None]) -> None:
        """Those that left the file while `serve` was stopped, whose runs would pile up for ever."""
        served = {config.name for config in self.monitors.values()}
        for name in sorted(registered_from(self._client, self._file) - served):
            withdraw(self._client, name)
            tell(f"{name} is no longer served.")

    def _forget(self, name: str) -> None:
        for deployment_id in [each for each, config in self.monitors.items() if config.name == name]:
            del self.monitors[deployment_id]


def _check(config: MonitorConfig) -> None:
    try:
        _check_secrets(config)
        _check_against_history(config)
    except InputError as error:
        raise InputError(f"{config.name}: {error}") from None


def _check_secrets(config: MonitorConfig) -> None:
    """A variable that is not set shows now, and not on the night that it is needed."""
    options, gate_data = config.options, config.trigger and config.trigger.rows.data
    check_urls(alert_urls(options.alert))
    for given in (config.model, config.rows.data, config.train, gate_data, options.db, options.dask):
        resolve(given)


def _check_against_history(config: MonitorConfig) -> None:
    """Only the history can tell whether the baseline's run and the muted features exist."""
    with History(resolve(config.options.db)).database.writing() as connection:
        if not (monitor := lock_monitor(connection, config.name)).retired_at:
            baselines.declare(connection, monitor, config.baseline)
            policies.declare(connection, monitor, config.policy, "configuration")
        connection.rollback()


def _expect_no_runs(config: MonitorConfig) -> None:
    """Or it would show as overdue. A monitor that was deleted stays so, and a history that is gone is no matter."""
    with suppress(InputError, StoreError):
        with History(resolve(config.options.db), read_only=True).database.reading() as connection:
            get_monitor(connection, config.name)
        open_monitor(config.options).declare_schedule(None, config.zone)
