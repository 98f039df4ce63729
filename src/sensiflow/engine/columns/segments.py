"""Segments: the rows that share a value of a column with few values, whether or not the model reads it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS, units_by_value

MOST_SEGMENTS = 200
_MOST_COLUMNS = 24


@dataclass(frozen=True, eq=False)
class Split:
    """One column's segments. Each holds at least ten units."""

    column: str
    values: tuple[str, ...]
    codes: Positions
    """Each row's segment. A row in none has the code after the last."""
    rows: Floats

    def means(self, figure: np.ndarray) -> Floats:
        return np.bincount(self.codes, figure, len(self.values))[: len(self.values)] / self.rows

    def commonest(self, values: Positions, count: int) -> Floats:
        """The largest part of each segment that holds one of these `count` values; other rows hold `count`."""
        cells = np.bincount(self.codes * (count + 1) + values, minlength=(len(self.values) + 1) * (count + 1))
        return cells.reshape(-1, count + 1)[:-1, :-1].max(axis=1, initial=0) / self.rows


def splits(columns: Iterable[tuple[str, pd.Categorical | None]], unit: Positions) -> list[Split]:
    """Of the first columns that have segments, as far as there is room."""
    found: list[Split] = []
    room = MOST_SEGMENTS
    for name, column in columns:
        if column is not None and (split := _split(name, column, unit)) and len(split.values) <= room:
            found.append(split)
            room -= len(split.values)
        if len(found) == _MOST_COLUMNS or room < 2:
            break
    return found


def _split(name: str, column: pd.Categorical, unit: Positions) -> Split | None:
    codes = column.codes.astype(np.intp) + 1
    units = units_by_value(codes, unit)
    # Of the rows outside a segment, too, no figure may follow by subtraction.
    outside = len(np.unique(unit)) - units
    shown = np.flatnonzero((units[1:] >= LEAST_UNITS) & (outside[1:] >= LEAST_UNITS)) + 1
    places = np.full(len(units), len(shown))
    places[shown] = np.arange(len(shown))
    rows = np.bincount(codes)[shown].astype(np.float64)
    if 2 * rows.sum() < np.count_nonzero(codes) and len(units) > LEAST_UNITS:
        return None  # Its values are amounts, some of which happen to be shared.
    return Split(name, tuple(column.categories[shown - 1]), places[codes], rows) if len(shown) else None
