"""What a person does to a monitor."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row

from sensiflow.monitoring import acknowledging, lifetime, policies, thinning, withdrawal
from sensiflow.monitoring.lifetime import Deletion
from sensiflow.monitoring.policies import PolicyChange
from sensiflow.monitoring.thinning import Thinning
from sensiflow.monitoring.withdrawal import Withdrawal
from sensiflow.store.actions import Action, Stamp
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor, lock_known_monitor, require_active
from sensiflow.store.runs import now


class Upkeep:
    """Each change is one transaction on the locked monitor, and enters its log with the `note`.

    Nothing here asks first: a `plan_` call says what its change would take away.
    """

    def __init__(self, history: History, name: str, *, note: str | None = None) -> None:
        self._database, self._name, self._note = history.database, name, Stamp(note=note).note

    def set_policy(self, *, unmute: Collection[str] = (), **options: Any) -> Action | None:
        """With the keywords of `PolicyOptions`, where `mute` adds features. None where nothing changes."""
        change = PolicyChange.of(unmute, options)
        with self._locked() as (connection, monitor, stamp):
            return policies.change(connection, monitor, change, stamp)

    def acknowledge(self, feature: str | None = None, *, until: datetime | None = None) -> Action:
        with self._locked() as (connection, monitor, stamp):
            require_active(monitor)
            return acknowledging.acknowledge(connection, monitor, feature, until, stamp)

    def accept(self, feature: str) -> Action:
        with self._locked() as (connection, monitor, stamp):
            return acknowledging.accept(connection, monitor, feature, stamp)

    def plan_withdrawal(self, run_id: int) -> Withdrawal:
        with self._database.reading() as connection:
            return withdrawal.plan(connection, get_monitor(connection, self._name), run_id)

    def withdraw(self, run_id: int) -> Action:
        with self._locked() as (connection, monitor, stamp):
            return withdrawal.withdraw(connection, monitor, run_id, stamp)

    def plan_thinning(self, older_than: timedelta) -> Thinning:
        with self._database.reading() as connection:
            return thinning.plan(connection, get_monitor(connection, self._name), older_than, now())

    def thin(self, planned: Thinning) -> Action | None:
        with self._locked() as (connection, monitor, stamp):
            return thinning.thin(connection, monitor, planned, stamp)

    def rename(self, name: str, *, free: bool = False) -> Action:
        with self._locked() as (connection, monitor, stamp):
            action = lifetime.rename(connection, monitor, name, free, stamp)
        self._name = name
        return action

    def retire(self) -> Action:
        with self._locked() as (connection, monitor, stamp):
            return lifetime.retire(connection, monitor, stamp)

    def resume(self) -> Action:
        with self._locked() as (connection, monitor, stamp):
            return lifetime.resume(connection, monitor, stamp)

    def plan_deletion(self) -> Deletion:
        with self._database.reading() as connection:
            return lifetime.plan_deletion(connection, get_monitor(connection, self._name))

    def delete(self) -> Deletion:
        with self._locked() as (connection, monitor, stamp):
            return lifetime.delete_monitor(connection, monitor, stamp)

    @contextmanager
    def _locked(self) -> Iterator[tuple[Connection, Row[Any], Stamp]]:
        with self._database.writing() as connection:
            yield connection, lock_known_monitor(connection, self._name), Stamp(note=self._note)
