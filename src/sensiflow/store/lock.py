"""One run of a monitor at a time, on all machines that share its history.

The lock ends with the process that holds it. A Prefect concurrency slot does not: where the server restarts
as a run dies, its lease is forgotten and the slot stays taken.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import xxhash
from filelock import FileLock, Timeout

from sensiflow.store.database import Database

_POLL_SECONDS = 1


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
        while True:
            with database.holding(key) as taken:
                if taken or not wait:
                    yield taken
                    return
            time.sleep(_POLL_SECONDS)  # To wait in the server would tie up one of a pooler's few connections.
