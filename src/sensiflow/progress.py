"""Lets whoever started a run in this process watch its steps."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int], None]
"""Told the step, the parts done and the parts in all, which is 0 where they are not counted."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def unwatched() -> AbstractContextManager[None]:
    return watched_by(lambda step, done, total: None)


def tell(step: str, done: int = 0, total: int = 0) -> None:
    if watcher := _watcher.get():
        watcher(step, done, total)
