"""Donors for the conditional perturbation: rows that are alike in whatever foretells the feature."""

import numpy as np

from sensiflow import limits
from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.association import MOST_COLUMNS, association, axis_counts, coded, standardized
from sensiflow.engine.columns.design import Design, stream
from sensiflow.engine.columns.table import Table

_NEIGHBOURS = 10
_GUIDES = 3
_FEW_AXES = 300
_RIDGE = 1e-3


class Neighbours:
    """Among many columns no row is near another, so nearness is judged on a few axes only: the feature's
    linear prediction from all the others, and the columns most associated with it. Each axis is scaled by
    how much it tells, to about one unit for the feature's remaining spread.
    """

    def __init__(
        self, table: Table, design: Design, seed: int, repeats: int, memory_limit: str | int | None
    ) -> None:
        limits.refuse_past(MOST_COLUMNS, len(table.names), "columns for the conditional perturbation")
        rows, columns = np.arange(len(table)), range(len(table.names))
        axes = sum(axis_counts(table, columns, rows))
        needed = 4 * len(columns) ** 2 + 12 * axes * (len(rows) + axes) + 8 * repeats * len(rows)
        purpose = f"The conditional perturbation of {len(columns):,} columns"
        memory.require(needed, memory_limit, purpose, "lower `rows`")
        self.weight, self.seed = design.weight, seed
        self.luck = np.stack(
            [stream(seed, "neighbours", 1, repeat).random(len(rows)) for repeat in range(repeats)]
        )
        self.strength = association(table, columns, design.subset(2000))
        self.ranks = [coded(table, column, rows).axes for column in columns]
        linear = [_linear(table, column, self.ranks[column]) for column in columns]
        self.owner = np.repeat(columns, [len(axes) for axes in linear])
        self.linear = np.concatenate(linear)
        del linear
        self.precision = _precision(self.linear)
        self.whitened = self.precision @ self.linear
        self.leverage = np.einsum("an,an->n", self.whitened, self.linear) / len(rows)

    def donors(self, columns: tuple[int, ...], rows: Positions) -> Positions:
        from scipy.spatial import KDTree  # slow to import, and only needed here

        points = self._axes(columns).T
        # Without jitter, rows that tie would all choose the same few neighbours.
        points = points + stream(self.seed, "neighbours", 0).normal(0, 1e-4, points.shape[::-1]).T
        count = min(_NEIGHBOURS, len(points) - 1)
        if count == 0:
            return np.zeros((len(self.luck), 1), np.intp)
        distance, near = KDTree(points).query(points[rows], k=range(2, count + 2), eps=0.5)
        # A row of a rare kind has few true neighbours, and the next ones would make rows that cannot exist.
        reach = np.cumsum(self.weight[near] * (distance <= distance[:, :1] + 1), axis=1)
        chosen = (reach < self.luck[:, rows, np.newaxis] * reach[:, -1:]).sum(axis=2)
        return near[np.arange(len(rows)), chosen]

    def _axes(self, columns: tuple[int, ...]) -> Floats:
        strength = self.strength[list(columns)].max(axis=0)
        guides = [column for column in np.argsort(-strength, kind="stable") if column not in columns][
            :_GUIDES
        ]
        axes = [
            self.ranks[column] * _sharpness(strength[column]) for column in guides if strength[column] > 0.05
        ]
        own = np.flatnonzero(np.isin(self.owner, columns))
        values = self.linear[own]
        residual = np.linalg.solve(self.precision[np.ix_(own, own)], self.whitened[own])
        leverage = self.leverage - np.einsum("an,an->n", residual, self.whitened[own]) / values.shape[1]
        # Left out of its own fit, or a row's value would choose its own neighbours.
        residual /= np.maximum(1 - leverage, 1e-4)
        explained = 1 - np.square(residual).sum() / max(np.square(values).sum(), 1e-9)
        return np.concatenate([(values - residual) * _sharpness(explained), *axes])


def _precision(linear: Floats) -> Floats:
    moments = (linear @ linear.T).astype(np.float64, order="F")
    moments /= linear.shape[1]
    moments[np.diag_indices_from(moments)] += _RIDGE
    if len(moments) <= _FEW_AXES:
        return np.linalg.inv(moments).astype(np.float32)
    from scipy.linalg import inv  # It works in place, but wakes a second pool of threads.

    return inv(moments, overwrite_a=True, check_finite=False).astype(np.float32)


def _linear(table: Table, column: int, ranks: Floats) -> Floats:
    if table.kinds[column] == "category":
        return ranks
    values = table.numbers(column)
    known = np.isfinite(values)
    return standardized(np.where(known, values, values[known].mean() if known.any() else 0)[np.newaxis])


def _sharpness(explained: float) -> float:
    explained = float(np.clip(explained, 0, 1))
    return float(np.sqrt(explained / (1.01 - explained)))
