"""Each column in brief. Nothing here may give away a single row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.design import Design
from sensiflow.engine.table import Table, factorize
from sensiflow.result import Summary

MOST_CATEGORIES = 20
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def summarize(table: Table, design: Design, unit: Positions) -> dict[str, Summary]:
    summaries = _summarize(table, unit)
    if design.weight.max() < 1.05 * design.weight.min():
        return summaries
    rows = design.typical(len(table))
    weighted = _summarize(Table(table.build(rows), table.names), unit[rows])
    return {name: replace(each, distinct=summaries[name].distinct) for name, each in weighted.items()}


def shared_values(values: Column, codes: Positions, unit: Positions) -> tuple[Positions, Floats]:
    """The first row of each value that many units share, commonest first, and the part of the rows with it."""
    units = counts = np.bincount(codes)
    if np.bincount(unit).max() > 1:
        units = np.bincount(pd.unique(unit * len(counts) + codes) % len(counts), minlength=len(counts))
    first = np.empty(len(counts), np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    shared = np.flatnonzero((units >= max(10, len(values) / 200)) & ~pd.isna(values[first]))
    shared = shared[np.argsort(-counts[shared], kind="stable")[:MOST_CATEGORIES]]
    return first[shared], counts[shared] / len(values)


def blurred(values: Floats) -> Floats:
    """Ascending values along the last axis, rounded to about a thousandth of their spread."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        spread = values[..., -1:] - values[..., :1]
        coarsest = np.maximum(spread / 100, np.abs(values).max(axis=-1, keepdims=True) / 1e6)
        digits = np.floor(np.log10(coarsest))
        up, down = 10 ** np.maximum(-digits, 0), 10 ** np.maximum(digits, 0)
        rounded = np.round(values * up / down) * down / up
    return np.where(np.isfinite(rounded), rounded, values)


def _summarize(table: Table, unit: Positions) -> dict[str, Summary]:
    summaries = {}
    for some, slab in table.slabs([column for column, kind in enumerate(table.kinds) if kind != "category"]):
        for column, (missing, distinct, commonest, mean, std, *quantiles) in zip(
            some, _figures(slab), strict=True
        ):
            spread = (mean, std, tuple(quantiles)) if np.isfinite(mean + std) else ()
            summaries[column] = Summary(table.kinds[column], missing, int(distinct), commonest, *spread)
    for column in set(range(len(table.names))).difference(summaries):
        values = table.column(column)
        codes = factorize(values)
        counts = np.bincount(codes)
        rows, parts = shared_values(values, codes, unit)
        categories = {str(value): float(part) for value, part in zip(values[rows], parts, strict=True)}
        missing, commonest = float(pd.isna(values).mean()), float(counts.max() / len(values))
        summaries[column] = Summary("category", missing, len(counts), commonest, categories=categories)
    return {name: summaries[column] for column, name in enumerate(table.names)}


def _figures(slab: Floats) -> list[list[float]]:
    """For each column of a slab, which is sorted in place: the figures in `Summary`'s order."""
    columns, rows = slab.shape
    slab.sort(axis=1)
    starts = np.ones(slab.shape, bool)
    np.not_equal(slab[:, 1:], slab[:, :-1], out=starts[:, 1:])
    first, known = np.zeros(columns, np.intp), np.full(columns, rows)
    missing, mean, std = np.zeros((3, columns))
    with np.errstate(invalid="ignore", over="ignore"):
        mean[:] = slab.mean(axis=1)
        centred = slab - mean[:, np.newaxis]
        std[:] = np.sqrt(np.einsum("cn,cn->c", centred, centred) / rows)
        for column in np.flatnonzero(~np.isfinite(mean)):
            values = slab[column]
            first[column], last, gaps = np.searchsorted(values, [-np.finfo(np.float64).max, np.inf, np.nan])
            starts[column, gaps + 1 :] = False
            known[column], missing[column] = last - first[column], 1 - gaps / rows
            if known[column]:
                mean[column], std[column] = (
                    values[first[column] : last].mean(),
                    values[first[column] : last].std(),
                )
    distinct = np.count_nonzero(starts, axis=1)
    commonest = np.ones(columns)
    for column in np.flatnonzero(distinct < rows):
        at = np.flatnonzero(starts[column])
        commonest[column] = (at[1:] - at[:-1]).max(initial=rows - at[-1])
    at = np.minimum(first[:, np.newaxis] + (_QUANTILES * known[:, np.newaxis]).astype(np.intp), rows - 1)
    quantiles = np.take_along_axis(slab, at, axis=1)
    # The mean of a column with one known row is that row's value.
    mean = np.where(known < 10, blurred(mean[:, np.newaxis])[:, 0], mean)
    std[slab[:, 0] == slab[:, -1]] = 0
    return np.column_stack([missing, distinct, commonest / rows, mean, std, blurred(quantiles)]).tolist()
