"""Sorts a dated table's rows into windows."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
import pandas as pd

from sensiflow import limits
from sensiflow.data.dataset import Dataset
from sensiflow.data.parsing.times import TimeReader
from sensiflow.periods import Period, Window

_HELD_BYTES = 128 << 20


@dataclass(frozen=True, eq=False, repr=False)
class WindowRows:
    window: Window
    estimator: Any
    dataset: Dataset | None
    """None for a window without rows."""


class Clock:
    """Reads a column's times in a zone, and counts the rows that have none."""

    def __init__(self, reader: TimeReader, zone: tzinfo) -> None:
        self._reader, self._zone = reader, zone
        self._undated: dict[int, int] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        count = sum(self._undated.values())
        return (f"{count:,} of the table's rows have no time, and lie in no window.",) if count else ()

    def inside(self, column: pd.Series, window: Window) -> np.ndarray:
        return self._read(column).between(*window.utc, inclusive="left").to_numpy()

    def split(self, column: pd.Series, every: Period) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window that has rows, with their positions."""
        times = self._read(column).reset_index(drop=True).dropna()
        if times.empty:
            return
        first, last = (
            Window.containing(each.to_pydatetime(), every, self._zone) for each in (times.min(), times.max())
        )
        windows = span(first, last, every)
        places = pd.DatetimeIndex([window.utc[1] for window in windows]).searchsorted(times, side="right")
        for place, rows in times.groupby(places).groups.items():
            yield windows[place], rows.to_numpy()

    def _read(self, column: pd.Series) -> pd.Series:
        times = self._reader.read(column, self._zone)
        if len(column):
            self._undated[column.index[0]] = int(times.isna().sum())
        return times


def span(first: Window, last: Window, every: Period) -> list[Window]:
    windows = [first]
    while windows[-1].utc < last.utc:
        windows.append(windows[-1].following(every))
        limits.refuse_past(limits.WINDOWS, len(windows), "windows")
    return windows


def covering(windows: Iterable[Window], every: Period) -> list[Window]:
    """From the earliest to the latest, with those between that have no rows."""
    ordered = sorted(windows, key=lambda window: window.utc)
    return span(ordered[0], ordered[-1], every) if ordered else []


class Shelves:
    """Rows by window. Past a size they wait in a file without a name, which the system removes."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        self.offsets: dict[Window, list[int]] = {}

    def fill(self, pieces: Iterable[tuple[Window, pd.DataFrame]]) -> None:
        self.offsets = {}
        self._file.seek(0)
        for window, rows in pieces:
            self.offsets.setdefault(window, []).append(self._file.tell())
            self._file.write(pickle.dumps(rows, protocol=5))

    def rows(self, window: Window) -> Iterator[pd.DataFrame]:
        for offset in self.offsets.get(window, ()):
            self._file.seek(offset)
            yield pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
