"""Figures of a column that give no cell away: each rests on at least ten units, or is left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.engine.arrays import Column, Floats, Positions

LEAST_UNITS = 10
MOST_CATEGORIES = 20
# A cell this many times as far out as the tenth farthest would show through a mean or a deviation.
_OUTLYING = 4


def rows_for_ten_units(unit: Positions) -> int:
    """How many rows are sure to hold ten units. It is more than there are where the units are fewer."""
    return int(np.sort(np.bincount(unit))[::-1][: LEAST_UNITS - 1].sum()) + 1 if len(unit) else 1


def units_by_value(codes: Positions, unit: Positions) -> Positions:
    values = int(codes.max()) + 1
    return np.bincount(pd.unique(unit * values + codes) % values, minlength=values)


def shared_values(values: Column, codes: Positions, unit: Positions) -> tuple[Positions, Floats]:
    """The first row of each value that many units share, commonest first, and the part of the rows with it."""
    counts = np.bincount(codes)
    units = units_by_value(codes, unit) if np.bincount(unit).max() > 1 else counts
    first = np.empty(len(counts), np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    shared = np.flatnonzero((units >= max(LEAST_UNITS, len(values) / 200)) & ~pd.isna(values[first]))
    shared = shared[np.argsort(-counts[shared], kind="stable")[:MOST_CATEGORIES]]
    return first[shared], counts[shared] / len(values)


@dataclass(frozen=True, eq=False)
class Numbers:
    """The cells of some columns that figures may be made of, shaped (columns, rows)."""

    cells: Floats
    """Ascending, and then NaN in place of those that are left out."""
    shared: NDArray[np.bool_]
    """Whether ten units hold the cell's value, which may then be shown as it is."""
    count: Positions
    least: int
    """What `rows_for_ten_units` gave."""

    @classmethod
    def of(cls, slab: Floats, ordered: Floats, unit: Positions) -> "Numbers":
        """`slab` is shaped (columns, rows), and `ordered` is the same with each column sorted."""
        least = max(rows_for_ten_units(unit), LEAST_UNITS)
        shared = _in_runs(ordered, least)
        if least > LEAST_UNITS:
            for column in np.flatnonzero((_in_runs(ordered, LEAST_UNITS) != shared).any(axis=1)):
                _, codes, counts = np.unique(slab[column], return_inverse=True, return_counts=True)
                shared[column] = np.repeat(units_by_value(codes, unit) >= LEAST_UNITS, counts)
        finite = np.isfinite(ordered)
        cells, shared = _without(ordered, shared, ~finite)
        count = flags_by_row(finite)
        lone = ~shared & ~np.isnan(cells)
        outlying = lone & _is_outlying(cells, count, least)
        # Beside values that are shown, a mean tells the sum of the others.
        few = flags_by_row(lone & ~outlying) < least
        outlying[few] = lone[few]
        return cls(*_without(cells, shared, outlying), count - flags_by_row(outlying), least)

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the standard deviation; NaN where no cell is left."""
        with np.errstate(invalid="ignore", over="ignore"):
            middle = np.take_along_axis(self.cells, self.count[:, np.newaxis] // 2, axis=1)
            centred = self.cells - middle
            centred[np.isnan(centred)] = 0
            offset = centred.sum(axis=1) / self.count
            variance = np.einsum("cn,cn->c", centred, centred) / self.count - offset**2
        return middle[:, 0] + offset, np.sqrt(np.maximum(variance, 0))

    def quantiles(self, fractions: Floats) -> Floats:
        """Each is the nearest shared value among the ten cells around its place, or else their mean."""
        count, columns = self.count[:, np.newaxis], np.arange(len(self.cells))[:, np.newaxis, np.newaxis]
        at = (fractions * count).astype(np.intp)
        start = np.clip(at - self.least // 2, 0, np.maximum(count - self.least, 0))
        around = np.minimum(start[..., np.newaxis] + np.arange(self.least), self.cells.shape[1] - 1)
        cells, shared = self.cells[columns, around], self.shared[columns, around]
        nearest = np.where(shared, np.abs(around - at[..., np.newaxis]), np.inf).argmin(axis=2, keepdims=True)
        with np.errstate(over="ignore"):
            found = np.where(
                shared.any(axis=2), np.take_along_axis(cells, nearest, 2)[..., 0], cells.mean(axis=2)
            )
        return np.maximum.accumulate(found, axis=1)


def blurred(values: Floats, spread: Floats | None = None) -> Floats:
    """Ascending values along the last axis, rounded to about a thousandth of their spread, or of another."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        spread = values[..., -1:] - values[..., :1] if spread is None else spread
        coarsest = np.maximum(spread / 100, np.abs(values).max(axis=-1, keepdims=True) / 1e6)
        digits = np.floor(np.log10(coarsest))
        up, down = 10 ** np.maximum(-digits, 0), 10 ** np.maximum(digits, 0)
        rounded = np.round(values * up / down) * down / up
    return np.where(np.isfinite(rounded), rounded, values)


def flags_by_row(flags: NDArray[np.bool_]) -> Positions:
    """How many are set. `count_nonzero` is slow along an axis."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1, dtype=np.intp)


def _in_runs(ordered: Floats, length: int) -> NDArray[np.bool_]:
    """Whether each cell lies in a run of at least so many equal ones."""
    covered = np.zeros(ordered.shape, bool)
    if length <= ordered.shape[1]:
        starts = ordered.shape[1] - length + 1
        covered[:, :starts] = ordered[:, :starts] == ordered[:, length - 1 :]
        reach = 1
        while reach < length:
            step = min(reach, length - reach)
            covered[:, step:] |= covered[:, :-step].copy()
            reach += step
    return covered


def _without(
    cells: Floats, shared: NDArray[np.bool_], dropped: NDArray[np.bool_]
) -> tuple[Floats, NDArray[np.bool_]]:
    if (columns := np.flatnonzero(dropped.any(axis=1))).size:
        cells, shared, kept = cells.copy(), shared.copy(), ~dropped[columns]
        front = np.arange(cells.shape[1]) < flags_by_row(kept)[:, np.newaxis]
        for each, empty in ((cells, np.nan), (shared, False)):
            moved = np.full(front.shape, empty)
            moved[front] = each[columns][kept]
            each[columns] = moved
    return cells, shared


def _is_outlying(cells: Floats, count: Positions, least: int) -> NDArray[np.bool_]:
    last = count[:, np.newaxis] - 1
    inward = np.minimum(np.arange(least), np.maximum(last, 0) // 2)
    middle = np.take_along_axis(cells, np.maximum(last, 0) // 2, axis=1)
    with np.errstate(invalid="ignore", over="ignore"):
        ends = np.take_along_axis(cells, np.hstack([inward, np.maximum(last - inward, 0)]), axis=1)
        reach = _OUTLYING * np.sort(np.abs(ends - middle), axis=1)[:, [-least]]
        return (cells < middle - reach) | (cells > middle + reach)
