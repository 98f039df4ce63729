"""The points of a feature's curve. Curves are stored and shown, so no point may be a cell that few units hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.design import at_fractions
from sensiflow.engine.columns.disclosure import LEAST_UNITS, Numbers, blurred, shared_values, units_by_value
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.columns.table import ColumnKind, factorize
from sensiflow.engine.perturbations.fills import fitted
from sensiflow.engine.routes.route import Change
from sensiflow.engine.sampling.sample import Sample

POINTS = 20
OTHERS = "(other values)"
_DONORS = 20
_NAMED_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Grid:
    """The shown points, and after them one for the missing value if `missing` is above 0."""

    feature: Feature
    kind: ColumnKind
    shown: tuple[float | str, ...]
    density: Floats
    missing: float
    values: tuple[Column, ...]
    """For each of the feature's columns, the points' values one after another."""
    counts: Positions
    """How many values each point has. Of several, the rows take one each in turn."""
    along: str | None = None

    def change(self, points: int, rows: int) -> Change:
        """The last point is repeated up to so many."""
        at = np.minimum(np.arange(points), len(self.counts) - 1)[:, np.newaxis]
        starts = np.cumsum(self.counts) - self.counts
        return Change(self.feature.columns, starts[at] + np.arange(rows) % self.counts[at], self.values)


def grid_of(sample: Sample, feature: Feature) -> Grid | None:
    """None where fewer than two points may be shown."""
    first, *more = feature.columns
    if more and (grid := _of_combinations(sample, feature)):
        return grid
    names = sample.table.names
    column = max(feature.columns, key=lambda at: _can_lead(sample, at)) if more else first
    grid = _of_column(sample, feature, column)
    return replace(grid, along=names[column]) if grid and more else grid


def _can_lead(sample: Sample, column: int) -> tuple[bool, float]:
    summary = sample.summaries[sample.table.names[column]]
    return summary.kind != "category" and summary.distinct > 2, -round(summary.commonest, 1)


def _of_column(sample: Sample, feature: Feature, column: int) -> Grid | None:
    """The rest of a group comes along, from rows that lie at each point."""
    table, kind = sample.table, sample.table.kinds[column]
    values = table.column(column)
    if kind == "category":
        return _of_categories(sample, feature, factorize(values), np.asarray(pd.isna(values)), [column])
    numbers, rows = table.numbers(column), sample.design.representative()
    gaps = _if_many(sample, np.isnan(numbers))
    points = _points(numbers[rows], sample.unit[rows], POINTS - int(gaps.any()))
    if len(points) + gaps.any() < 2:
        return None
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, numbers)
    place = np.where(gaps, len(points), np.where(np.isfinite(numbers), nearest, -1))
    typed, shown = list(points), points.tolist()
    if kind == "time":
        times = pd.to_datetime(points.round(), unit="s", utc=True).tz_convert(pd.Series(values).dt.tz)
        typed, shown = list(times), [time.isoformat() for time in times]
    if len(feature.columns) > 1:
        return _from_rows(sample, feature, kind, shown, place, alike=0)
    parts = np.bincount(place + 1, sample.design.weight, len(points) + 2)[1:]
    own = fitted([*typed, *values[gaps][:1]], values.dtype)
    return Grid(feature, kind, tuple(shown), parts[:-1], float(parts[-1]), (own,), np.ones(len(own), np.intp))


def _of_combinations(sample: Sample, feature: Feature) -> Grid | None:
    """For one-hot columns, or a few columns whose values go together in a few ways."""
    table, columns = sample.table, feature.columns
    if len(columns) > _NAMED_COLUMNS and not _are_flags(sample, columns):
        return None
    codes = np.zeros(len(table), np.intp)
    for column in columns:
        codes = factorize(codes * len(table) + factorize(table.column(column)))
    if shared_values(codes, codes, sample.unit)[1].sum() < 0.5:
        return None
    return _of_categories(sample, feature, codes, np.zeros(len(table), bool), columns)


def _of_categories(
    sample: Sample, feature: Feature, codes: Positions, missing: np.ndarray, named: Sequence[int]
) -> Grid | None:
    """The commonest values, and all the others as one."""
    gaps = _if_many(sample, missing)
    shared = shared_values(np.where(missing, np.nan, codes), codes, sample.unit)[0][: POINTS - 2]
    places = np.full(codes.max() + 1, -1)
    places[codes[shared]] = np.arange(len(shared))
    others = _if_many(sample, (places[codes] < 0) & ~missing)
    shown = [*_names(sample, named, shared), *([OTHERS] if others.any() else [])]
    place = np.where(gaps, len(shown), np.where(others, len(shared), places[codes]))
    alike = len(shared) if len(named) == len(feature.columns) else 0
    return _from_rows(sample, feature, "category", shown, place, alike)


def _from_rows(
    sample: Sample,
    feature: Feature,
    kind: ColumnKind,
    shown: Sequence[float | str],
    place: Positions,
    alike: int,
) -> Grid | None:
    """`place` is each row's point, or -1. At each of the first `alike` points, all rows hold the same values."""
    weight, donors = sample.design.weight, {}
    for at in range(len(shown) + 1):
        members = np.flatnonzero(place == at)
        if at < alike:
            donors[at] = members[:1]
        elif len(np.unique(sample.unit[members])) >= LEAST_UNITS:
            donors[at] = members[at_fractions(weight[members], (np.arange(_DONORS) + 0.5) / _DONORS)]
    if len(donors) < 2:
        return None
    parts, rows = np.bincount(place + 1, weight, len(shown) + 2)[1:], np.concatenate(list(donors.values()))
    kept = [at for at in donors if at < len(shown)]
    return Grid(
        feature,
        kind,
        tuple(shown[at] for at in kept),
        parts[kept],
        float(parts[-1]) if len(shown) in donors else 0.0,
        tuple(sample.table.column(column)[rows] for column in feature.columns),
        np.array([len(each) for each in donors.values()]),
    )


def _if_many(sample: Sample, flags: np.ndarray) -> np.ndarray:
    """The same flags if they mark enough units, and else none."""
    return flags & (flags.any() and units_by_value(flags.astype(np.intp), sample.unit)[1] >= LEAST_UNITS)


def _are_flags(sample: Sample, columns: Sequence[int]) -> bool:
    return all(pd.Series(sample.table.column(column)).isin([0, 1, False, True]).all() for column in columns)


def _names(sample: Sample, columns: Sequence[int], rows: Positions) -> list[str]:
    cells = {sample.table.names[column]: sample.table.column(column)[rows] for column in columns}
    by_row = [dict(zip(cells, each, strict=True)) for each in zip(*cells.values(), strict=True)]
    if len(columns) == 1:
        return [str(value) for row in by_row for value in row.values()]
    if _are_flags(sample, columns):
        return [", ".join(name for name in row if row[name]) or "(none of them)" for row in by_row]
    return [", ".join(f"{name} = {_spelled(value)}" for name, value in row.items()) for row in by_row]


def _spelled(value: object) -> str:
    if isinstance(value, float | np.floating) and np.isfinite(value):
        return str(value).removesuffix(".0")
    return "(missing)" if pd.Series([value]).isna().all() else str(value)


def _points(numbers: Floats, unit: Positions, most: int) -> Floats:
    """The shared values where there are few and no others, and else quantiles."""
    safe = Numbers.of(numbers[np.newaxis], np.sort(numbers)[np.newaxis], unit)
    cells, shared = safe.cells[0, : safe.count[0]], np.unique(safe.cells[safe.shared])
    if len(shared) <= most and safe.shared.sum() == len(cells):
        return shared
    points = np.unique(safe.quantiles(np.linspace(0.025, 0.975, most)))
    # Where nearly all rows hold one value, the curve runs over the others.
    if len(points) == 1 and points[0] in shared:
        others = numbers != points[0]
        points = np.union1d(points, _points(numbers[others], unit[others], most)[1 - most :])
    points = np.where(np.isin(points, shared), points, blurred(points))
    return np.unique(points if (cells % 1).any() else points.round())
