"""Paths as users give them, and writing a file whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from sensiflow.errors import InputError

_start: ContextVar[Path] = ContextVar("start", default=Path())


@contextmanager
def starting_at(folder: Path) -> Iterator[None]:
    """Where `absolute_path` starts. Changing the working folder would change it for other threads too."""
    token = _start.set(folder.resolve())
    try:
        yield
    finally:
        _start.reset(token)


def absolute_path(given: str) -> Path:
    if "\0" in given:
        raise InputError(f"The path {given!r} holds a NUL character.")
    try:
        return (_start.get() / Path(given).expanduser()).absolute()
    except RuntimeError:
        raise InputError(f"The path {given} begins with the home of a user who is unknown here.") from None


@contextmanager
def replacing(target: Path) -> Iterator[TextIO]:
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as out:
            yield out
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
