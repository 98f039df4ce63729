"""Rename, retire and delete a monitor."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Table, delete, func, select

from sensiflow.errors import InputError
from sensiflow.monitoring.alerts import LASTING, Outbox
from sensiflow.store import actions, schema
from sensiflow.store.actions import Action, Stamp
from sensiflow.store.monitors import check_name, find_monitor, update_monitor
from sensiflow.store.order import REMOVED
from sensiflow.store.runs import first_run, select_runs
from sensiflow.store.schema import alerts, monitors, runs


@dataclass(frozen=True)
class Deletion:
    """What deleting a monitor takes with it."""

    monitor: str
    runs: int
    episodes: int
    alerts: int
    actions: int
    is_served: bool
    """Its name then stays behind, retired, or the next scheduled run would start a fresh history."""


def rename(connection: Connection, monitor: Row[Any], name: str, free: bool, stamp: Stamp) -> Action:
    """The old name goes on leading to it, unless it is set `free`."""
    holder = find_monitor(connection, check_name(name))
    if holder and holder.id != monitor.id:
        whose = "another monitor's name" if holder.name == name else f"a former name of '{holder.name}'"
        raise InputError(f"'{name}' is {whose}. Choose another name.")
    if name == monitor.name and not (free and monitor.former_names):
        raise InputError(f"The monitor is called '{name}' already.")
    former = None if free else list(dict.fromkeys([*(monitor.former_names or ()), monitor.name]))
    update_monitor(connection, monitor.id, name=name, former_names=former)
    deeds = [f"Renamed '{monitor.name}' to '{name}'."] if name != monitor.name else []
    deeds += ["Set its former names free."] if free else []
    return actions.add(connection, monitor.id, stamp, "rename", " ".join(deeds))


def retire(connection: Connection, monitor: Row[Any], stamp: Stamp) -> Action:
    """No run will come to end its open alerts, so they end here."""
    if monitor.retired_at:
        raise InputError(f"'{monitor.name}' is retired already.")
    update_monitor(connection, monitor.id, retired_at=stamp.at, acknowledged=None)
    own = select_runs(runs.c.monitor_id == monitor.id).order_by(runs.c.id.desc())
    if last := first_run(connection, own):
        for topic in LASTING:
            title = f"the {topic} alert is closed, as the monitor was retired"
            Outbox(connection, monitor.id, last).end(topic, title, stamp.under("Retired"))
    return actions.add(connection, monitor.id, stamp, "retire", "Retired the monitor.")


def resume(connection: Connection, monitor: Row[Any], stamp: Stamp) -> Action:
    if not monitor.retired_at:
        raise InputError(f"'{monitor.name}' is not retired.")
    update_monitor(connection, monitor.id, retired_at=None)
    return actions.add(connection, monitor.id, stamp, "resume", "Brought the monitor back.")


def plan_deletion(connection: Connection, monitor: Row[Any]) -> Deletion:
    def count(table: Table, *among: Any) -> int:
        query = select(func.count()).where(table.c.monitor_id == monitor.id, *among)
        return connection.execute(query).scalar_one()

    return Deletion(
        monitor.name,
        count(runs, runs.c.status.not_in(REMOVED)),
        count(schema.episodes),
        count(alerts),
        count(schema.actions),
        is_served=monitor.scheduled_since is not None,
    )


def delete_monitor(connection: Connection, monitor: Row[Any], stamp: Stamp) -> Deletion:
    gone = plan_deletion(connection, monitor)
    its_alerts, its_runs = (
        select(each.c.id).where(each.c.monitor_id == monitor.id) for each in (alerts, runs)
    )
    connection.execute(delete(schema.deliveries).where(schema.deliveries.c.alert_id.in_(its_alerts)))
    for table in (schema.features, schema.details, schema.verdicts):
        connection.execute(delete(table).where(table.c.run_id.in_(its_runs)))
    for table in (alerts, schema.episodes, schema.actions, runs):
        connection.execute(delete(table).where(table.c.monitor_id == monitor.id))
    if gone.is_served:
        stays = ("id", "name", "former_names", "created_at")
        blank = {column.name: None for column in monitors.c if column.name not in stays}
        update_monitor(connection, monitor.id, **blank | {"retired_at": stamp.at})
        text = f"Deleted the monitor's {gone.runs:,} runs, and retired its name."
        actions.add(connection, monitor.id, stamp, "delete", text)
    else:
        connection.execute(delete(monitors).where(monitors.c.id == monitor.id))
    return gone
