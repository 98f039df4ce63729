"""Each column in brief. Nothing here may give away a cell."""

import math

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import Design
from sensiflow.engine.columns.disclosure import Numbers, blurred, flags_by_row, shared_values
from sensiflow.engine.columns.table import Table, factorize
from sensiflow.result_parts import SUMMARY_LEVELS, Summary


def summarize(table: Table, design: Design, unit: Positions) -> dict[str, Summary]:
    rows = design.representative()
    unit, summaries = unit[rows], {}
    for some, slab in table.slabs([column for column, kind in enumerate(table.kinds) if kind != "category"]):
        drawn = slab if design.is_even else slab[:, rows]
        ordered = np.sort(drawn, axis=1)
        missing, distinct, commonest = _counts(ordered)
        if not design.is_even:
            distinct = _counts(np.sort(slab, axis=1))[1]
        numbers = Numbers.of(drawn, ordered, unit)
        figures = np.column_stack(
            [*numbers.moments(), blurred(numbers.quantiles(np.array(SUMMARY_LEVELS)))]
        ).tolist()
        for at, (column, (mean, std, *quantiles)) in enumerate(zip(some, figures, strict=True)):
            spread = (mean, std, tuple(quantiles)) if math.isfinite(mean + std) else ()
            summaries[column] = Summary(
                table.kinds[column], missing[at], distinct[at], commonest[at], *spread
            )
    for column in set(range(len(table.names))).difference(summaries):
        whole = factorize(table.column(column))
        values = table.column(column) if design.is_even else table.column(column)[rows]
        codes = whole if design.is_even else factorize(whole[rows])
        first, parts = shared_values(values, codes, unit)
        summaries[column] = Summary(
            "category",
            missing=float(pd.isna(values).mean()),
            distinct=int(whole.max()) + 1,
            commonest=float(np.bincount(codes).max() / len(values)),
            categories={str(value): float(part) for value, part in zip(values[first], parts, strict=True)},
        )
    return {name: summaries[column] for column, name in enumerate(table.names)}


def _counts(ordered: Floats) -> tuple[list[float], list[int], list[float]]:
    """For each sorted column: the part that is missing, the number of values, and the commonest one's part."""
    columns, rows = ordered.shape
    starts = np.ones(ordered.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts[:, 1:])
    missing, commonest = np.zeros(columns), np.ones(columns)
    for column in np.flatnonzero(np.isnan(ordered[:, -1])):
        known = ordered[column].searchsorted(np.nan)
        missing[column], starts[column, known + 1 :] = rows - known, False
    distinct = flags_by_row(starts)
    if (repeating := distinct < rows).any():
        runs = np.diff(np.flatnonzero(starts[repeating]), append=repeating.sum() * rows)
        commonest[repeating] = np.maximum.reduceat(runs, np.cumsum(distinct[repeating]) - distinct[repeating])
    return (missing / rows).tolist(), distinct.tolist(), (commonest / rows).tolist()
