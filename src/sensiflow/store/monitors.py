"""A monitor's own row, inside a transaction that the caller holds."""

import shlex
from typing import Any

from sqlalchemy import Connection, Row, select, update
from sqlalchemy.dialects import postgresql, sqlite

from sensiflow.errors import InputError, closest, listed
from sensiflow.store.runs import now
from sensiflow.store.schema import monitors

NAME_CHARACTERS = 200


class Retired(InputError):
    """The monitor takes no more runs. That is no failure, and alerts nobody."""


def check_name(name: str) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > NAME_CHARACTERS:
        raise InputError(
            f"A monitor's name is text of 1 to {NAME_CHARACTERS} characters, but it is {name!r:.{NAME_CHARACTERS}}."
        )
    return name


def find_monitor(connection: Connection, name: str) -> Row[Any] | None:
    """Also by a former name, so that a job which still uses that starts no fresh history."""
    if found := connection.execute(select(monitors).where(monitors.c.name == check_name(name))).first():
        return found
    renamed = connection.execute(select(monitors).where(monitors.c.former_names.is_not(None))).all()
    return next((each for each in renamed if name in each.former_names), None)


def get_monitor(connection: Connection, name: str) -> Row[Any]:
    if monitor := find_monitor(connection, name):
        return monitor
    known = connection.scalars(select(monitors.c.name).order_by(monitors.c.name)).all()
    has = f"It has {listed(known)}." if known else "`sensiflow audit` starts one."
    raise InputError(f"The history has no monitor '{name}'.{closest(name, known) or f' {has}'}")


def lock_monitor(connection: Connection, name: str) -> Row[Any]:
    """The monitor, made if it is new. Its other writers wait until this transaction ends."""
    if find_monitor(connection, name) is None:
        dialect = sqlite if connection.dialect.name == "sqlite" else postgresql
        connection.execute(
            dialect.insert(monitors).values(name=name, created_at=now()).on_conflict_do_nothing()
        )
    return lock_known_monitor(connection, name)


def lock_known_monitor(connection: Connection, name: str) -> Row[Any]:
    found = select(monitors).where(monitors.c.id == get_monitor(connection, name).id).with_for_update()
    if locked := connection.execute(found).first():
        return locked
    raise InputError(f"The monitor '{name}' has just been deleted.")


def monitor_by_id(connection: Connection, monitor_id: int) -> Row[Any]:
    return connection.execute(select(monitors).where(monitors.c.id == monitor_id)).one()


def require_active(monitor: Row[Any]) -> None:
    if monitor.retired_at:
        raise Retired(
            f"'{monitor.name}' was retired on {monitor.retired_at:%Y-%m-%d}, and takes no more runs. "
            f"To bring it back: sensiflow retire {shlex.quote(monitor.name)} --undo"
        )


def update_monitor(connection: Connection, monitor_id: int, **values: Any) -> None:
    connection.execute(update(monitors).where(monitors.c.id == monitor_id).values(values))
