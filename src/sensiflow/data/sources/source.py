"""What every source of rows offers: its columns, and the chosen ones in chunks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from sensiflow.errors import InputError

_CELLS_OF_A_CHUNK = 2_000_000


@dataclass(frozen=True)
class Selection:
    positions: list[int]
    texts: Mapping[int, Collection[str]] = field(default_factory=dict)
    """Columns that stay text whatever they look like, each with words, such as None, that are no gap in it."""
    others: Sequence[int] = ()
    """More columns to give, which must change nothing in the rest and never make the read fail."""
    keys: Sequence[int] = ()
    """Columns to give apart, with every digit and leading zero. A model may need the same one as numbers."""

    @property
    def key_labels(self) -> dict[str, int]:
        """What a chunk calls each of the keys, and its position."""
        return {f"key {at}": at for at in self.keys}

    @property
    def labels(self) -> list[int | str]:
        """A chunk's columns."""
        return [*self.positions, *self.others, *self.key_labels]


class Source:
    name: str
    """What messages call it."""
    columns: tuple[str, ...]
    typed = True
    """False where the types are inferred from text, and spellings vary with the program that wrote it."""
    named = True
    """False where the columns' names are made up."""
    decimal: str | None = "."
    instants: Collection[str] = ()
    """The columns of the latest chunk whose times are in UTC, though they carry no zone."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: dict[str, None] = {}

    def chunks(self, request: Selection) -> Iterator[pd.DataFrame]:
        """Frames whose columns are labelled by position. Each call starts from the first row."""
        raise NotImplementedError

    def first_rows(self, positions: list[int]) -> AbstractContextManager[Callable[[int], Any]]:
        """Before any chunk is read: a function from one of these positions to an array of its first values."""
        raise NotImplementedError

    def meant(self, text: str) -> str:
        """What a cell of one of a selection's `others` stands for, which is empty for a missing value."""
        return text

    def close(self) -> None:
        """Let go of a connection."""


def chunk_rows(width: int) -> int:
    """Each chunk costs pandas a fixed time for each column, so a very wide table gets larger ones."""
    cells = _CELLS_OF_A_CHUNK * (4 if width > 1000 else 1)
    return max(100, min(250_000, cells // max(width, 1)))


def no_rows(table: str, which: str = "") -> InputError:
    return InputError(f"There is nothing to measure, as {table} has no rows{which}.")
