"""Which way the leading features push: partial dependence, through the same routes."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS, Numbers, blurred, shared_values
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.columns.table import factorize
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.perturbations.fills import fitted
from sensiflow.engine.routes.route import Change
from sensiflow.engine.sampling.sample import Sample
from sensiflow.result_parts import Curve, Line

CURVES = 10
_ROWS = 200
_POINTS = 20
_LINES = 10


@dataclass(frozen=True, eq=False)
class _Grid:
    feature: Feature
    values: Column
    shown: tuple[float | str, ...]
    density: Floats


def draw_curves(job: Job, leaders: Sequence[Feature], executor: Executor) -> dict[str, Curve]:
    single = [feature for feature in leaders if len(feature.columns) == 1]
    if not single:
        return {}
    # That may calibrate, which must happen once and before the workers start.
    cells = _POINTS * len(job.finest.rows(_ROWS))
    curves = ChainMap(*executor.map(_draw_part, job, executor.deal(job, single, cells)))
    return {each.name: curves[each.name] for each in single if each.name in curves}


def _draw_part(job: Job, features: Sequence[Feature]) -> dict[str, Curve]:
    sample, job = job.sample, job.finest
    grids = [grid for feature in features if (grid := _grid(sample, feature))]
    rows = job.rows(_ROWS)
    weight = sample.design.weight[rows]
    curves = {}
    for some in job.batches(grids, _POINTS * len(rows)):
        points = np.arange(max(len(grid.shown) for grid in some))[:, np.newaxis].repeat(len(rows), axis=1)
        changes = [Change(g.feature.columns, np.minimum(points, len(g.shown) - 1), (g.values,)) for g in some]
        for grid, outputs in zip(some, job.predict(rows, changes).outputs, strict=True):
            kind = sample.table.kinds[grid.feature.columns[0]]
            lines = _lines(sample, outputs[:, : len(grid.shown)], weight / weight.sum(), kind != "category")
            curves[grid.feature.name] = Curve(
                grid.feature.name, kind, grid.shown, tuple(grid.density.tolist()), lines
            )
    return curves


def _grid(sample: Sample, feature: Feature) -> _Grid | None:
    """Curves are stored and shown, so no point may be a cell that few units hold."""
    table, [column] = sample.table, feature.columns
    values, weight = table.column(column), sample.design.weight
    if table.kinds[column] == "category":
        shared, _ = shared_values(values, factorize(values), sample.unit)
        density = np.array([weight[pd.Series(values).isin(values[[row]]).to_numpy()].sum() for row in shared])
        return (
            _Grid(feature, values[shared], tuple(map(str, values[shared])), density)
            if len(shared) > 1
            else None
        )
    numbers = table.numbers(column)
    known, rows = np.isfinite(numbers), sample.design.representative()
    points = _points(numbers[rows], sample.unit[rows])
    if len(points) < 2:
        return None
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, numbers[known])
    density = np.bincount(nearest, weight[known], len(points))
    if table.kinds[column] == "number":
        return _Grid(feature, fitted(points, values.dtype), tuple(points.tolist()), density)
    times = pd.to_datetime(points.round(), unit="s", utc=True).tz_convert(pd.Series(values).dt.tz)
    return _Grid(feature, fitted(times, values.dtype), tuple(time.isoformat() for time in times), density)


def _points(numbers: Floats, unit: Positions) -> Floats:
    """The shared values where there are few and no others, and else quantiles."""
    safe = Numbers.of(numbers[np.newaxis], np.sort(numbers)[np.newaxis], unit)
    cells, shared = safe.cells[0, : safe.count[0]], np.unique(safe.cells[safe.shared])
    if len(shared) <= _POINTS and safe.shared.sum() == len(cells):
        return shared
    points = np.unique(safe.quantiles(np.linspace(0.025, 0.975, _POINTS)))
    if (
        len(points) == 1 and points[0] in shared
    ):  # Nearly all rows hold it, so the curve runs over the others.
        others = numbers != points[0]
        points = np.union1d(points, _points(numbers[others], unit[others])[1 - _POINTS :])
    points = np.where(np.isin(points, shared), points, blurred(points))
    return np.unique(points if (cells % 1).any() else points.round())


def _lines(sample: Sample, outputs: Floats, weight: Floats, ordered: bool) -> tuple[Line, ...]:
    """From outputs shaped (outputs, points, rows). Of many classes, those that move most."""
    classes = sample.model.classes
    if classes is None:
        names = ["prediction"] if len(outputs) == 1 else [f"prediction {at}" for at in range(len(outputs))]
    else:
        if sample.model.response == "label":
            outputs = (outputs == np.arange(len(classes))[:, np.newaxis, np.newaxis]).astype(np.float64)
        names = [str(name) for name in classes[-len(outputs) :]]
    means = outputs @ weight
    lines = []
    for at in np.sort(np.argsort(-np.ptp(means, axis=1), kind="stable")[:_LINES]):
        order = np.argsort(outputs[at], axis=1)
        reach = np.cumsum(weight[order], axis=1)
        ranked = np.take_along_axis(outputs[at], order, axis=1)
        low, high = (_around(ranked, (reach < part - 1e-9).sum(axis=1)) for part in (0.1, 0.9))
        mean, lows, highs = (tuple(each.tolist()) for each in (means[at], low, high))
        lines.append(Line(names[at], mean, lows, highs, _shape(means[at], ordered)))
    return tuple(lines)


def _around(ranked: Floats, at: Positions) -> Floats:
    """The mean of the ten predictions around a rank, since one alone may give its row's cells away."""
    start = np.clip(at - LEAST_UNITS // 2, 0, ranked.shape[1] - LEAST_UNITS)
    return np.take_along_axis(ranked, start[:, np.newaxis] + np.arange(LEAST_UNITS), axis=1).mean(axis=1)


def _shape(mean: Floats, ordered: bool) -> Literal["rises", "falls", "mixed", "flat"]:
    """A curve rises if it never gives back more than a fifth of its range; trees wiggle."""
    span = np.ptp(mean)
    if span <= 1e-12 * np.abs(mean).max():
        return "flat"
    if ordered and (np.maximum.accumulate(mean) - mean).max() <= span / 5:
        return "rises"
    if ordered and (mean - np.minimum.accumulate(mean)).max() <= span / 5:
        return "falls"
    return "mixed"
