"""One run of a monitor at a time, on all machines that share its history.

The lock ends with the process that holds it. A Prefect concurrency slot does not: where the server restarts
as a run dies, its lease is forgotten and the slot stays taken.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import xxhash
from filelock import FileLock, Timeout
from sqlalchemy import func, select

from sensiflow.store.database import Database


@contextmanager
def turn(database: Database, monitor: str, *, wait: bool = True) -> Iterator[bool]:
    """Gives False where another has the turn and `wait` is off."""
    key = xxhash.xxh64_intdigest(ascii(monitor).encode()) >> 1
    if database.is_sqlite:
        lock = FileLock(f"{database.url.database}-{key:x}.lock", blocking=wait, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()
    else:
        with database.reading() as connection:
            # With no transaction open, the session holds up no vacuum and meets no idle limit.
            connection.execution_options(isolation_level="AUTOCOMMIT")
            if wait:
                connection.execute(select(func.pg_advisory_lock(key)))
            try:
                yield wait or bool(connection.scalar(select(func.pg_try_advisory_lock(key))))
            finally:
                connection.invalidate()  # Closes without a word to a server that may have restarted.
