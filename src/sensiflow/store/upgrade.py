"""Bring a database to this release's schema, or refuse it untouched."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from sensiflow.errors import InputError
from sensiflow.store.database import Database, StoreError

MIGRATIONS = Path(__file__).with_name("migrations")
VERSION_TABLE = "sf_revision"
# From the files' names, so that opening a current database does not import Alembic.
REVISIONS = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9][0-9][0-9][0-9]_*.py"))


class OlderSchema(InputError):
    """A reader cannot upgrade it."""


def prepare(database: Database) -> None:
    found = _first_look(database)
    if found == REVISIONS[-1]:
        return
    if database.read_only and found:
        raise OlderSchema(
            f"The history at {database.name} has the older schema {found}. "
            "`sensiflow history` upgrades it, for a user who may write to it."
        )
    if database.read_only:
        raise InputError(
            f"There is no history at {database.name}. Run `sensiflow audit` first, or name one with --db."
        )
    with database.writing() as connection:
        if not database.is_sqlite:
            connection.execute(text("SELECT pg_advisory_xact_lock(hashtext(:name))"), {"name": VERSION_TABLE})
        # Another process may have been first.
        if _revision(connection, database) != REVISIONS[-1]:
            _migrate(connection)


def _first_look(database: Database) -> str | None:
    try:
        with database.reading() as connection:
            return _revision(connection, database)
    except StoreError as error:
        # A refused connection carries no error code, but a missing database is named in any language.
        if database.is_sqlite or database.read_only or f'"{database.url.database}"' not in str(error):
            raise
        try:
            database.create()
        except (StoreError, InputError):
            raise error from None
        return None


def _revision(connection: Connection, database: Database) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    found = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if found not in REVISIONS:
        raise InputError(
            f"The history at {database.name} has schema {found}, from a newer Sensiflow; this one knows "
            f"schemas up to {REVISIONS[-1]}. Upgrade Sensiflow. The database was left as it is."
        )
    return found


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
