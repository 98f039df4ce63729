"""Prefect's server answers with a page of 200 at most, or of whatever it is set to."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def all_pages(read: Callable[..., Sequence[T]], **filters: Any) -> Iterator[T]:
    offset = 0
    while page := read(**filters, offset=offset):
        yield from page
        offset += len(page)
