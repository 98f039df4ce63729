"""Which way the leading features push: partial dependence, through the same routes."""

from collections import ChainMap
from collections.abc import Sequence
from typing import Literal

import numpy as np

from sensiflow.engine.analyses.curve_points import POINTS, Grid, grid_of
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.engine.sampling.sample import Sample
from sensiflow.result_parts import Curve, Line

CURVES = 10
_ROWS = 200
_LINES = 10


def draw_curves(job: Job, leaders: Sequence[Feature], executor: Executor) -> dict[str, Curve]:
    if not leaders:
        return {}
    # That may calibrate, which must happen once and before the workers start.
    cells = POINTS * len(job.finest.rows(_ROWS))
    curves = ChainMap(*executor.map(_draw_part, job, executor.deal(job, leaders, cells)))
    return {each.name: curves[each.name] for each in leaders if each.name in curves}


def _draw_part(job: Job, features: Sequence[Feature]) -> dict[str, Curve]:
    sample, job = job.sample, job.finest
    grids = [grid for feature in features if (grid := grid_of(sample, feature))]
    rows = job.rows(_ROWS)
    weight = sample.design.weight[rows]
    curves = {}
    for some in job.batches(grids, POINTS * len(rows)):
        points = max(len(grid.counts) for grid in some)
        answer = job.predict(rows, [grid.change(points, len(rows)) for grid in some])
        for grid, outputs in zip(some, answer.outputs, strict=True):
            curves[grid.feature.name] = Curve(
                grid.feature.name,
                grid.kind,
                grid.shown,
                tuple(grid.density.tolist()),
                _lines(sample, grid, outputs[:, : len(grid.counts)], weight / weight.sum()),
                missing=grid.missing,
                along=grid.along,
                response=sample.model.response,
                target=sample.target,
            )
    return curves


def _lines(sample: Sample, grid: Grid, outputs: Floats, weight: Floats) -> tuple[Line, ...]:
    """From outputs shaped (outputs, points, rows). Of many classes, those that move most."""
    classes = sample.model.classes
    if classes is None:
        names = ["prediction"] if len(outputs) == 1 else [f"prediction {at}" for at in range(len(outputs))]
    else:
        if sample.model.response == "label":
            outputs = (outputs == np.arange(len(classes))[:, np.newaxis, np.newaxis]).astype(np.float64)
        names = [str(name) for name in classes[-len(outputs) :]]
    means, shown = outputs @ weight, len(grid.shown)
    lines = []
    for at in np.sort(np.argsort(-np.ptp(means, axis=1), kind="stable")[:_LINES]):
        order = np.argsort(outputs[at], axis=1)
        reach = np.cumsum(weight[order], axis=1)
        ranked = np.take_along_axis(outputs[at], order, axis=1)
        low, high = (_around(ranked, (reach < part - 1e-9).sum(axis=1)) for part in (0.1, 0.9))
        mean, lows, highs = (tuple(each[:shown].tolist()) for each in (means[at], low, high))
        shape = _shape(means[at], shown, grid.kind != "category")
        if_missing = float(means[at, shown]) if grid.missing else None
        lines.append(Line(names[at], mean, lows, highs, shape, if_missing))
    return tuple(lines)


def _around(ranked: Floats, at: Positions) -> Floats:
    """The mean of the ten predictions around a rank, since one alone may give its row's cells away."""
    start = np.clip(at - LEAST_UNITS // 2, 0, ranked.shape[1] - LEAST_UNITS)
    return np.take_along_axis(ranked, start[:, np.newaxis] + np.arange(LEAST_UNITS), axis=1).mean(axis=1)


def _shape(means: Floats, shown: int, ordered: bool) -> Literal["rises", "falls", "mixed", "flat"]:
    """A curve rises if it never gives back more than a fifth of its range; trees wiggle."""
    mean, rounding = means[:shown], 1e-12 * np.abs(means).max()
    span = np.ptp(mean)
    if span <= rounding:
        return "flat" if np.ptp(means) <= rounding else "mixed"
    if ordered and (np.maximum.accumulate(mean) - mean).max() <= span / 5:
        return "rises"
    if ordered and (mean - np.minimum.accumulate(mean)).max() <= span / 5:
        return "falls"
    return "mixed"
