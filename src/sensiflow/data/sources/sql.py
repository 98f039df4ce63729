"""The rows of a SQL query, with the window's bounds as parameters."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from sensiflow.data.few_values import FIRST_ROWS
from sensiflow.data.sources.drivers import package_for
from sensiflow.data.sources.source import Selection, Source, chunk_rows
from sensiflow.errors import InputError, listed
from sensiflow.passing import Unreachable, is_outage
from sensiflow.periods import Window
from sensiflow.privacy import describe_error, quote_error, scrub

_Rows = list[tuple[Any, ...]]
_CONNECT_SECONDS = 10
_BOUNDS = {"start", "end"}
# Syntax, rights, an unknown or ambiguous column, table or function, grouping, and a write.
_ABOUT_THE_TEXT = ("42601", "42501", "42703", "42702", "42P01", "42883", "42803", "25006")
_SQLITE_ABOUT_THE_TEXT = re.compile(r"no such |ambiguous column|near .*: syntax error|attempt to write")


class Query(Source):
    """Its transaction is never committed, and is read-only where the database has that."""

    def __init__(self, url: str, query: str, window: Window | None) -> None:
        super().__init__("The query's result")
        # SQLAlchemy does not see a parameter that a cast follows at once.
        self._statement = sa.text(re.sub(r"(?<!:):(start|end)::", r"(:\1)::", query))
        wanted = set(self._statement.compile().params)
        if wanted - _BOUNDS:
            raise InputError(
                f"The query has the parameter {listed(wanted - _BOUNDS)}, but only :start and :end have values."
            )
        if wanted and window is None:
            raise InputError("The query uses :start or :end, but the run has no window to give them values.")
        self._connection = _connect(url)
        self._fetched: list[_Rows] = []
        bounds = {"start": window.start, "end": window.end} if window else {}
        self._bounds = {name: self._bound(bounds[name], window) for name in wanted}
        try:
            with self._asking():
                self._prepare(window)
                self._result: Any = self._execute()
                self.columns = tuple(map(str, self._result.keys()))
        except InputError:
            self.close()
            raise

    def chunks(self, request: Selection) -> Iterator[pd.DataFrame]:
        with self._asking():
            result, self._result = self._result or self._execute(), None
            fetched, self._fetched = self._fetched, []
            with result:
                for rows in chain(fetched, self._batches(result)):
                    frame = _as_frame(rows)
                    # As floats, which decimals and whole numbers with a gap become, long ids would lose digits.
                    for label, at in request.key_labels.items():
                        frame[label] = pd.Series([row[at] for row in rows], dtype=object)
                    yield frame[request.labels]

    @contextmanager
    def first_rows(self, positions: list[int]) -> Iterator[Callable[[int], Any]]:
        """The first chunk is kept for `chunks`, so that the query runs only once."""
        with self._asking():
            self._fetched = list(islice(self._batches(self._result), 1))
        first = _as_frame(self._fetched[0]) if self._fetched else pd.DataFrame(columns=positions)
        yield lambda at: first[at].array[:FIRST_ROWS]

    def close(self) -> None:
        self._connection.close()
        self._connection.engine.dispose()

    def _batches(self, result: Any) -> Iterator[_Rows]:
        while rows := result.fetchmany(chunk_rows(10 * len(self.columns))):
            yield list(map(tuple, rows))

    def _execute(self) -> Any:
        return self._connection.execute(
            self._statement, self._bounds, execution_options={"stream_results": True}
        )

    def _prepare(self, window: Window | None) -> None:
        if self._connection.dialect.name == "sqlite":
            self._connection.exec_driver_sql("PRAGMA query_only = ON")
        elif self._connection.dialect.name == "postgresql":
            self._connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            # The session's zone is the one in which a date or a plain timestamp meets the bounds.
            if window and (
                zone := "UTC" if window.start.tzinfo is UTC else getattr(window.start.tzinfo, "key", None)
            ):
                self._connection.execute(sa.select(sa.func.set_config("TimeZone", zone, True)))

    def _bound(self, moment: datetime, window: Any) -> datetime | str:
        if self._connection.dialect.name != "sqlite":
            return moment
        # SQLite compares text. A bare date sorts before every way of writing a time on that day.
        local = moment.astimezone(window.start.tzinfo).replace(tzinfo=None)
        return local.date().isoformat() if local.time() == time() else local.isoformat(" ")

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except SQLAlchemyError as error:
            if getattr(error, "connection_invalidated", False) or is_outage(error):
                raise Unreachable(f"The database was busy or went away ({_reason(error)}).") from None
            raise InputError(f"The database refused the query ({_reason(error)}).") from None


def _as_frame(rows: _Rows) -> pd.DataFrame:
    return pd.DataFrame.from_records(rows, coerce_float=True)


def _reason(error: SQLAlchemyError) -> str:
    """A complaint about the query's own text holds no data. Any other may quote a cell."""
    cause = getattr(error, "orig", None) or error  # SQLAlchemy's wrapper adds the statement's parameters.
    state = getattr(cause, "sqlstate", None)
    if state in _ABOUT_THE_TEXT or (
        isinstance(cause, sqlite3.Error) and _SQLITE_ABOUT_THE_TEXT.match(str(cause))
    ):
        return quote_error(cause)
    return f"SQLSTATE {state}, {describe_error(cause)}" if state else describe_error(cause)


def _connect(location: str) -> sa.Connection:
    try:
        url = sa.make_url(location if "://" in location else f"sqlite:///{location}")
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        backend = url.get_backend_name()
        if backend == "sqlite" and not url.query and not Path(url.database or "").is_file():
            raise InputError(f"There is no SQLite database {url.database}.")
        patient = (
            backend == "postgresql" and "psycopg" in url.drivername and "connect_timeout" not in url.query
        )
        engine = sa.create_engine(url, connect_args={"connect_timeout": _CONNECT_SECONDS} if patient else {})
    except InputError:
        raise
    except (ImportError, NoSuchModuleError) as error:
        package = package_for(url, error)
        how = (
            f"Install it with: pip install {package}" if package else "Check the URL, or install its dialect."
        )
        raise InputError(f"SQLAlchemy has no driver for {url.drivername}:// here. {how}") from None
    except (ArgumentError, ValueError):
        raise InputError(
            "With --query, the data must be a database URL that SQLAlchemy knows, such as "
            "postgresql://user@host/name or sqlite:///file.db."
        ) from None
    try:
        return engine.connect()
    except SQLAlchemyError as error:
        cause = getattr(error, "orig", None) or error
        raise Unreachable(
            f"The database {scrub(url.render_as_string())} cannot be reached ({quote_error(cause)}). "
            "Check that it is running, and check the address and the password."
        ) from None
