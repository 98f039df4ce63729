"""How the strongest pairs act together: partial dependence on a grid of both features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sensiflow.engine.analyses.curve_points import Grid, grid_of
from sensiflow.engine.analyses.margins import Scale, Scaling, with_margins
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.job import Job
from sensiflow.engine.routes.route import Change
from sensiflow.pair_curve import PairCurve

_PAIRS, _TRIED = 3, 10
_LEVELS = 4
_ROWS = 200


def draw_pair_curves(
    job: Job, interactions: pd.DataFrame, features: Mapping[str, Feature], scale: Scale
) -> tuple[PairCurve, ...]:
    """Of the strongest pairs whose values may be shown."""
    job, curves = with_margins(job), list[PairCurve]()
    strong = interactions[interactions["strength"] > 0].head(_TRIED)
    for names in zip(strong["first"], strong["second"], strict=True):
        grids = [grid for name in names if (grid := grid_of(job.sample, features[name]))]
        if len(grids) == 2:
            # The one with more points loses less as the axis.
            along, by = sorted(grids, key=lambda grid: -len(grid.shown))
            curves.append(_curve(job, along, by, scale))
        if len(curves) == _PAIRS:
            break
    return tuple(curves)


def _curve(job: Job, along: Grid, by: Grid, scale: Scale) -> PairCurve:
    sample, scaling, rows = job.sample, Scaling(job, scale), job.rows(_ROWS)
    levels, weight = _levels(by), sample.design.weight[rows]
    axis, other = (grid.change(len(grid.shown), len(rows)) for grid in (along, by))
    changes = (_together(axis, other, level) for level in levels)
    margins = (scaling(job.predict(rows, [change]).outputs[0]).values for change in changes)
    means = np.stack([each @ (weight / weight.sum()) for each in margins], axis=1)
    # Of several outputs, the one whose lines are furthest from parallel.
    crossing = means - means.mean(axis=1, keepdims=True)
    output = int(crossing.var(axis=2).sum(axis=1).argmax())
    classes = sample.model.classes
    names = [f"{at}" for at in range(len(means))] if classes is None else [*map(str, classes[-len(means) :])]
    return PairCurve(
        along=along.along or along.feature.name,
        by=by.along or by.feature.name,
        kind=along.kind,
        grid=along.shown,
        levels=tuple(by.shown[level] for level in levels),
        means=tuple(map(tuple, means[output].tolist())),
        scale=scale,
        output=None if classes is None and len(means) == 1 else names[output],
    )


def _together(axis: Change, other: Change, level: int) -> Change:
    """Each of the axis's draws, with one draw of the other."""
    count = int(other.picks.max()) + 1
    distinct, picks = np.unique(axis.picks * count + other.picks[level], return_inverse=True)
    values = {
        column: cells[at]
        for change, at in zip((axis, other), np.divmod(distinct, count), strict=True)
        for column, cells in zip(change.columns, change.values or (), strict=True)
    }
    columns = tuple(sorted(values))
    return Change(columns, picks.reshape(axis.picks.shape), tuple(values[column] for column in columns))


def _levels(grid: Grid) -> list[int]:
    """The commonest categories, or numbers from low to high."""
    count = len(grid.shown)
    if count <= _LEVELS or grid.kind == "category":
        return list(range(min(count, _LEVELS)))
    return [(2 * at + 1) * count // (2 * _LEVELS) for at in range(_LEVELS)]
