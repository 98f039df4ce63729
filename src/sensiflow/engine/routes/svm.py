"""The route for kernel machines: the sums over the support vectors are ours, and the rest is the model's own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.compiling import afford_kernels
from sensiflow.engine.routes.points import Moves, Points
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported, undo_rounding
from sensiflow.engine.routes.ties import Ties
from sensiflow.models.wrappers import copy_with, is_one_of

_TILE_NUMBERS = 50_000
_KEPT_BITS = 38
# What libsvm takes for a row and a support vector, and more for each column.
_VECTOR_SECONDS, _COLUMN_SECONDS = 1.5e-8, 5e-10
# Past this, the squares that cancel in an exponent leave it too few digits.
_LARGEST_EXPONENT = 1e5


def open_svm(model: Model, table: Table, budget: Budget) -> Route | None:
    svm = model.estimator
    if not is_one_of(svm, {"SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"}):
        return None
    if svm.kernel not in ("rbf", "linear", "poly", "sigmoid") or not len(svm.support_):
        raise Unsupported("the SVM's kernel is precomputed or a function, or it has no support vectors")
    seconds = len(svm.support_) * (_VECTOR_SECONDS + _COLUMN_SECONDS * len(table.names))
    budget = afford_kernels(budget, budget.cells * seconds, ".svm_kernels", "SVM")
    # Its classes come from votes, and can differ from its likeliest.
    return SVMRoute(model.for_labels() if budget.labels else model, table, budget)


class SVMRoute(Route):
    name = "svm"

    def __init__(self, model: Model, table: Table, budget: Budget) -> None:
        self._svm = svm = model.estimator
        self._classes = len(getattr(svm, "classes_", ()))
        self._coefficients = (
            svm._dual_coef_.toarray() if sparse.issparse(svm._dual_coef_) else svm._dual_coef_
        )
        self._points = Points(svm.support_vectors_, table, budget, 4 * len(svm._intercept_))
        if svm.kernel == "rbf" and svm._gamma * self._points.squares.max() > _LARGEST_EXPONENT:
            raise Unsupported("the SVM's kernel is too narrow for the spread of its support vectors")
        self.response, self.workers = model.response, budget.workers
        self.batch_rows, self.call_cells = self._points.block_rows, self._points.call_cells
        self._finish = replace(model, estimator=_reading_sums(svm, self._classes))
        self._ties = Ties(model, table, replace(budget, room=budget.room // 4))
        self._sums = self._points.of_table(self._arguments, self._summed)
        self.baseline = self._finish.predict(self._sums.T).astype(np.float64)
        self._ties.settle_table(self.baseline, self._tied(self._sums))

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        outputs, predicted = self.unmoved(rows, changes), 0
        tied = np.zeros(outputs[:, 0].shape, bool)
        for at, pairs, sums in self._points.of_changes(rows, changes, self._arguments, self._summed):
            before = self._sums.take(pairs.rows, axis=1)
            undo_rounding(sums, before, np.ldexp(np.abs(before), 2 - _KEPT_BITS))
            pairs.write(self._finish.predict(sums.T), outputs[at])
            pairs.write(self._tied(sums)[np.newaxis], tied[at : at + 1])
            predicted += len(pairs.rows)
        self._ties.settle(rows, changes, outputs, tied)
        return Answer(outputs, predicted)

    def _tied(self, sums: Floats) -> NDArray[np.bool_]:
        """Whether a vote between two classes hangs on the last digits."""
        offsets = self._svm._intercept_[:, np.newaxis]
        return (np.abs(sums + offsets) < 1e-10 * (1 + np.abs(offsets))).any(axis=0) & (self._classes > 0)

    def _arguments(self, rows: Floats) -> Floats:
        """What the kernel's function is applied to, shaped (rows, support vectors)."""
        svm = self._svm
        if svm.kernel == "rbf":
            return self._points.squared_distances(rows, -svm._gamma)
        products = rows @ self._points.by_column
        if svm.kernel != "linear":
            products *= svm._gamma
            products += svm.coef0
        return products

    def _steps(self, moves: Moves) -> tuple[Floats, Floats, Floats]:
        """The arguments move by the product of the first two, plus the third's shift for each cell."""
        svm, steps, points = self._svm, moves.new - moves.old, self._points.by_column[moves.columns]
        if svm.kernel != "rbf":
            return steps if svm.kernel == "linear" else steps * svm._gamma, points, np.zeros(len(steps))
        centre = self._points.centre[moves.columns]
        squares = np.einsum("rc,rc->r", steps, moves.new + moves.old - 2 * centre)
        return 2 * svm._gamma * steps, points - centre[:, np.newaxis], -svm._gamma * squares

    def _summed(self, arguments: Floats, moves: Moves) -> Floats:
        from sensiflow.engine.routes.svm_kernels import perturb

        steps, points, shifts = map(np.ascontiguousarray, self._steps(moves))
        sums = np.empty((len(steps), len(self._svm._intercept_)))
        size = max(4, _TILE_NUMBERS // arguments.shape[1])
        scratch, is_rbf = np.empty((size, arguments.shape[1])), self._svm.kernel == "rbf"
        for start in range(0, len(steps), size):
            some, tile = slice(start, start + size), scratch[: len(steps) - start]
            perturb(arguments, moves.rows[some], steps[some], points, shifts[some], is_rbf, tile)
            sums[some] = self._weighed(self._kernel(tile))
        if not np.isfinite(sums).all():
            raise Unsupported("the SVM's kernel overflows")
        # Cells that hold the same values reach their sum by different ways, and must still tie in a ranking.
        fractions, exponents = np.frexp(sums)
        return np.ldexp(np.rint(np.ldexp(fractions, _KEPT_BITS)), exponents - _KEPT_BITS)

    def _kernel(self, arguments: Floats) -> Floats:
        """The compiled loop has taken the RBF's exponential already."""
        with np.errstate(all="ignore"):
            match self._svm.kernel:
                case "sigmoid":
                    return np.tanh(arguments, out=arguments)
                case "poly":
                    power = np.ones_like(arguments)
                    for _ in range(self._svm.degree):  # np.power is slow on negative numbers
                        power *= arguments
                    return power
        return arguments

    def _weighed(self, kernel: Floats) -> Floats:
        """A sum for each pair of classes. A class's vectors have a coefficient against each other class."""
        if self._classes < 3:
            return kernel.dot(self._coefficients.T)
        spans = pairwise([0, *np.cumsum(self._svm.n_support_)])
        against = np.stack([kernel[:, a:b] @ self._coefficients[:, a:b].T for a, b in spans], axis=1)
        first, second = np.triu_indices(self._classes, 1)
        return against[:, first, second - 1] + against[:, second, first]


def _reading_sums(svm: Any, classes: int) -> Any:
    """The same machine with a precomputed kernel and one vector for each sum, so that the sums are its input."""
    count = len(svm._intercept_)
    coefficients, sizes = np.ones((1, 1)), np.minimum(svm._n_support, 1)
    if classes:
        first, second = np.triu_indices(classes, 1)
        coefficients, sizes = np.zeros((classes - 1, count)), np.bincount(first, minlength=classes)
        coefficients[second - 1, np.arange(count)] = 1
    return copy_with(
        svm,
        kernel="precomputed",
        n_features_in_=count,
        shape_fit_=(count, count),
        support_=np.arange(count, dtype=np.int32),
        support_vectors_=np.empty((0, 0)),
        _n_support=sizes.astype(np.int32),
        _dual_coef_=coefficients,
        _sparse=False,
    )
