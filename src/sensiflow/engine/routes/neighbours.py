"""The route for nearest neighbours. A cell whose neighbours hang on a tie goes to the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, last_digit
from sensiflow.engine.routes.compiling import afford_kernels
from sensiflow.engine.routes.methods import require_method
from sensiflow.engine.routes.points import Moves, Points
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported, undo_rounding
from sensiflow.engine.routes.ties import Ties
from sensiflow.models.wrappers import is_one_of

_IS_SQUARED = {"euclidean": True, "l2": True, "manhattan": False, "l1": False, "cityblock": False}
# Beyond the last neighbour, to see whether the points that tie with it have the same label.
_SPARE = 2
# With more points to a column, the model's own tree is quicker than a row's distances to them all.
_MOST_INDEXED_POINTS = 10_000
_POINT_SECONDS, _TERM_SECONDS, _INDEXED_COLUMN_SECONDS = 1e-9, 0.04e-9, 2e-6
_ROUNDING = 64 * np.finfo(np.float64).eps


def open_neighbours(model: Model, table: Table, budget: Budget) -> Route | None:
    estimator = model.estimator
    if not is_one_of(estimator, {"KNeighborsClassifier", "KNeighborsRegressor"}):
        return None
    require_method(model, "neighbours")
    plain = estimator.effective_metric_ in _IS_SQUARED and estimator.weights in (None, "uniform", "distance")
    if not plain or getattr(estimator, "outputs_2d_", False):
        raise Unsupported("the neighbours' metric, weights or labels have no fast route")
    count, width = estimator._fit_X.shape
    seconds = count * (_POINT_SECONDS + width * _TERM_SECONDS)
    if estimator._tree is not None:
        if count > _MOST_INDEXED_POINTS * width:
            raise Unsupported("the model's own tree is quicker on so many points in so few columns")
        seconds = width * _INDEXED_COLUMN_SECONDS
    budget = afford_kernels(budget, budget.cells * seconds, ".neighbour_kernels", "neighbours")
    return NeighboursRoute(model, table, budget)


class NeighboursRoute(Route):
    name = "neighbours"

    def __init__(self, model: Model, table: Table, budget: Budget) -> None:
        from sensiflow.engine.routes import neighbour_kernels

        estimator, self._kernels = model.estimator, neighbour_kernels
        points, labels = estimator._fit_X, np.asarray(estimator._y)
        self._classes = len(getattr(estimator, "classes_", ()))
        self._count, self._weighted = estimator.n_neighbors, estimator.weights == "distance"
        self._squared, self._is_float32 = _IS_SQUARED[estimator.effective_metric_], points.dtype == np.float32
        if estimator._tree is not None:  # in the tree's order, a group of points lies close together
            order = estimator._tree.get_arrays()[1]
            points, labels = np.asarray(points)[order], labels[order]
        self._labels = labels.reshape(len(labels), -1)
        self._points = Points(points, table, budget, 2 * (self._classes or self._labels.shape[1]) + 2)
        by_column, starts = self._points.by_column, np.arange(0, len(labels), neighbour_kernels.GROUP)
        self._ends = np.stack([each.reduceat(by_column, starts, axis=1) for each in (np.minimum, np.maximum)])
        self._manhattan_points = None if self._squared else np.ascontiguousarray(by_column.T)
        self._sizes = np.maximum(
            self._size(self._points.matrix), self._size(self._points.matrix - self._points.centre)
        )

        self.response, self.workers = model.response, budget.workers
        self.batch_rows, self.call_cells = self._points.block_rows, self._points.call_cells
        self.has_float32 = (self._weighted and self._is_float32) or labels.dtype == np.float32
        answers = self._points.of_table(self._distances, self._voted)
        self.baseline, tied = answers[:-1].copy(), answers[-1] > 0
        if tied.mean() > 0.5:
            raise Unsupported("most rows' neighbours hang on a tie")
        self._ties = Ties(model, table, replace(budget, room=budget.room // 4))
        self._ties.settle_table(self.baseline, tied)
        self._rounding = 8 * last_digit(
            self.baseline.astype(np.float32) if self.has_float32 else self.baseline
        )

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        outputs, predicted = self.unmoved(rows, changes), 0
        tied = np.zeros(outputs[:, 0].shape, bool)
        for at, pairs, answers in self._points.of_changes(rows, changes, self._distances, self._voted):
            undo_rounding(answers[:-1], self.baseline.take(pairs.rows, axis=1), self._rounding)
            pairs.write(answers[:-1], outputs[at])
            pairs.write(answers[-1:], tied[at : at + 1])
            predicted += len(pairs.rows)
        self._ties.settle(rows, changes, outputs, tied)
        return Answer(outputs, predicted)

    def _size(self, rows: Floats) -> Floats:
        """Of the numbers that are rounded on the way to a distance."""
        return np.einsum("rc,rc->r", rows, rows) if self._squared else np.abs(rows).sum(axis=1)

    def _distances(self, rows: Floats) -> tuple[Floats, Floats]:
        """To every point, and two bounds for each group."""
        if self._squared:
            distances = self._points.squared_distances(rows)
        else:
            distances = cdist(rows, self._manhattan_points, "cityblock")
        least = np.empty((2, len(rows), self._ends.shape[2]))
        self._kernels.bound_groups(np.ascontiguousarray(rows), distances, self._ends, self._squared, least)
        return distances, least

    def _voted(self, distances: tuple[Floats, Floats], moves: Moves) -> Floats:
        """For each cell its outputs, and then whether they hang on a tie."""
        nearest = np.empty((len(moves.rows), min(self._count + _SPARE, len(self._labels))))
        found = np.empty(nearest.shape, np.intp)
        self._kernels.perturb(
            *distances,
            self._points.by_column,
            self._ends,
            self._squared,
            moves.rows,
            moves.columns,
            moves.old,
            moves.new,
            *np.empty((2, self._ends.shape[2])),
            np.empty(self._ends.shape[2], np.intp),
            np.empty(self._kernels.GROUP),
            np.empty(self._kernels.GROUP, np.intp),
            nearest,
            found,
        )
        nearest, labels = np.ascontiguousarray(nearest.T), self._labels.take(found.T, axis=0)
        sizes = self._sizes[moves.block[moves.rows]] + self._size(moves.new) + nearest[-1]
        outputs = self._mean(nearest[: self._count], labels[: self._count])
        return np.column_stack([outputs, self._tied(nearest, labels, _ROUNDING * sizes)])

    def _mean(self, nearest: Floats, labels: NDArray[Any]) -> Floats:
        """`nearest` is shaped (neighbours, cells), and `labels` (neighbours, cells, labels of a point)."""
        weights = np.ones(nearest.shape)
        if self._weighted:
            nearest = nearest.clip(1e-100)  # a cell that lies on a point counts as tied
            weights /= np.sqrt(nearest) if self._squared else nearest
        if not self._classes:
            return np.einsum("nc,ncl->cl", weights, labels) / weights.sum(axis=0)[:, np.newaxis]
        cells = nearest.shape[1]
        slots = labels[:, :, 0] + self._classes * np.arange(cells)
        votes = np.bincount(slots.ravel(), weights.ravel(), cells * self._classes).reshape(cells, -1)
        return votes / votes.sum(axis=1, keepdims=True)

    def _tied(self, nearest: Floats, labels: NDArray[Any], rounding: Floats) -> NDArray[np.bool_]:
        last = self._count - 1
        # On float32 points the model may round each distance too.
        gap = rounding + 1e-5 * nearest[last] * self._is_float32
        level = np.abs(nearest - nearest[last]) <= gap
        mixed = (level & (labels != labels[last]).any(axis=2)).any(axis=0)
        tied = level[last + 1 :].any(axis=0) & (mixed | level[-1])
        if self._weighted:
            tied |= nearest[0] <= 1e8 * rounding
            tied |= ((np.diff(nearest, axis=0) <= gap) & (labels[1:] != labels[:-1]).any(axis=2)).any(axis=0)
        return tied
