"""The ways in which a pipeline breaks a column."""

import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

SHIFTED_CLOCK = "clock 6 hours ahead"
EXTRA_KINDS = ("x 2.2, rounded", "x 100 in a segment", SHIFTED_CLOCK)
SEGMENT_KINDS = ("missing in a segment", "default in a segment", "x 100 in a segment")


@dataclass(frozen=True)
class Site:
    """Where a fault strikes. It is settled on one window, so that a lasting fault stays the same."""

    column: str
    typical: Any
    partner: str | None
    """The column that it may be swapped with."""
    segment: tuple[str, Any] | None
    """A column and its second commonest value."""

    @classmethod
    def of(cls, X: pd.DataFrame, column: str, leaders: list[str], segment: str) -> Self:
        typical = X[column].median() if _is_number(X[column]) else X[column].mode().iloc[0]
        partners = [name for name in leaders if name != column and _is_number(X[name])]
        divides = segment != column and X[segment].nunique() > 1
        part = (segment, X[segment].value_counts().index[1]) if divides else None
        return cls(column, typical, partners[0] if partners else None, part)


def spoil(X: pd.DataFrame, site: Site, seed: int) -> dict[str, pd.DataFrame]:
    """The window with each kind of fault that suits the site."""
    values = X[site.column]
    # Draws are keyed by the column, so that a new kind or another leader leaves the peers' cache valid.
    rng = np.random.default_rng([seed, zlib.crc32(site.column.encode())])
    lot, order = rng.random(len(X)), rng.permutation(len(X))
    number = _is_number(values)
    default = 0.0 if number else site.typical
    broken = {
        "stuck": pd.Series(site.typical, X.index, values.dtype),
        "missing in 20%": values.where(lot >= 0.2),
        "default in 20%": values.where(lot >= 0.2, default),
        "default in 50%": values.where(lot >= 0.5, default),
        "wrong join": values.array[order],
    }
    broken |= _of_numbers(values, lot) if number else _of_text(values)
    if site.segment:
        outside = X[site.segment[0]] != site.segment[1]
        broken["missing in a segment"] = values.where(outside)
        broken["default in a segment"] = values.where(outside, default)
        if number:
            broken["x 100 in a segment"] = values.where(outside, 100 * values)
    spoiled = {kind: X.assign(**{site.column: column}) for kind, column in broken.items()}
    if number and site.partner:
        spoiled["swapped"] = X.rename(columns={site.column: site.partner, site.partner: site.column})[
            X.columns
        ]
    return spoiled


def shift_clock(X: pd.DataFrame, column: str, times_of_day: np.ndarray) -> pd.DataFrame:
    """Moves along the day's sorted values, since not every table counts the time in hours."""
    later = np.roll(times_of_day, -(len(times_of_day) // 4))
    return X.assign(**{column: later[np.searchsorted(times_of_day, X[column])]})


def _of_numbers(values: pd.Series, lot: np.ndarray) -> dict[str, pd.Series]:
    return {
        "x 100": 100 * values,
        "x 2.2": 2.2 * values,
        "x 2.2, rounded": (2.2 * values).round(_usual_decimals(values)),
        "/ 2.2": values / 2.2,
        "sign": -values,
        "x 1000 in 10%": values.where(lot >= 0.1, 1000 * values),
        "+ 1 sd": values + values.std(),
    }


def _of_text(values: pd.Series) -> dict[str, pd.Series]:
    names = values.cat.categories
    following = dict(zip(names, np.roll(names, -1), strict=True))
    return {
        "codes rotated": values.astype(object).map(following).astype(values.dtype),
        "respelled": values.cat.rename_categories(names.str.lower() + "_"),
    }


def _usual_decimals(values: pd.Series) -> int:
    """The fewest that write 95% of the values."""
    known = values.dropna()
    return next(
        (count for count in range(9) if ((known - known.round(count)).abs() < 1e-9).mean() >= 0.95), 9
    )


def _is_number(values: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(values)
