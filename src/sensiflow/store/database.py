"""Connections and transactions, and the errors that they end in."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, func, select, text
from sqlalchemy.exc import DBAPIError, OperationalError

from sensiflow.errors import InputError, RunError
from sensiflow.store.location import shown

LOCK_WAIT_SECONDS = 120
CONNECT_SECONDS = 10
_NO_TIME_LIMITS = """
    SELECT set_config(name, '0', true) FROM pg_settings
    WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')
"""


class StoreError(RunError):
    """The database is down, full or locked. Trying again may help."""


class Database:
    """Holds no connection between transactions, so it outlives a server's restart and needs no closing."""

    def __init__(self, url: URL, *, read_only: bool = False) -> None:
        self.url = url
        self.name = shown(url)
        self.read_only = read_only
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._engine = _sqlite(Path(str(url.database)), read_only) if self.is_sqlite else _postgresql(url)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the database."""
        with self._connection() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is kept whole or not at all."""
        if self.read_only:
            raise InputError(f"The history at {self.name} was opened read-only.")
        with self._connection() as connection:
            # SQLite waits for a lock that is asked for at the start, but not for one that is needed midway.
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'")
            yield connection
            connection.commit()

    @contextmanager
    def holding(self, key: int) -> Iterator[bool]:
        """Try for one of PostgreSQL's advisory locks.

        It is a transaction's, since a pooler lends a session for no longer. At this level of isolation, one
        that writes nothing holds up no vacuum.
        """
        with self._connection() as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            connection.execute(text(_NO_TIME_LIMITS))
            try:
                yield bool(connection.scalar(select(func.pg_try_advisory_xact_lock(key))))
            finally:
                with suppress(DBAPIError):  # The server may have restarted since.
                    connection.rollback()

    def create(self) -> None:
        """Make a PostgreSQL database that the server does not have yet, as SQLite makes its file."""
        server = Database(self.url.set(database="postgres"))
        server.name = self.name
        with server._connection() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            named = {"name": self.url.database}
            quoted = connection.dialect.identifier_preparer.quote_identifier(str(self.url.database))
            try:
                connection.exec_driver_sql(f"CREATE DATABASE {quoted}")
            except DBAPIError:  # Another process may have been first.
                if not connection.scalar(text("SELECT 1 FROM pg_database WHERE datname = :name"), named):
                    raise

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            kind = StoreError if isinstance(error, OperationalError) else InputError
            raise kind(f"The history at {self.name} cannot be used: {cause}") from None


def _sqlite(path: Path, read_only: bool) -> Engine:
    if read_only and not path.is_file():
        raise InputError(
            f"There is no history at {path}. Run `sensiflow audit` first, or name one with --db."
        )
    if path.is_dir():
        raise InputError(f"{path} is a folder, but the history is a file, such as {path / 'history.db'}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The history's folder {path.parent} cannot be made: {error.strerror}.") from None

    # The default journal works on network drives, where WAL does not. A reader opens with `rw`, which
    # creates nothing, since with `ro` it could not roll back what a killed writer left.
    def connect() -> sqlite3.Connection:
        uri = f"{path.as_uri()}?mode={'rw' if read_only else 'rwc'}"
        connection = sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
        for pragma in ("foreign_keys = ON", "synchronous = EXTRA", f"query_only = {read_only}"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)


def _postgresql(url: URL) -> Engine:
    defaults = {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8"}
    try:
        return create_engine(
            url.set(query=defaults | dict(url.query)),
            poolclass=NullPool,
            hide_parameters=True,
            connect_args={
                "prepare_threshold": None
            },  # A pooler hands a prepared statement's session to others.
        )
    except ImportError:
        raise InputError("A history in PostgreSQL needs psycopg: pip install 'psycopg[binary]'") from None
