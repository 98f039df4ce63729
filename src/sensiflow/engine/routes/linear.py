"""The routes for linear models and MLPs: a changed feature moves the first layer by its own columns' worth."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import as_numbers, require_finite
from sensiflow.engine.routes.links import Link, round_to_grid
from sensiflow.engine.routes.methods import require_method
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported, undo_rounding
from sensiflow.models.wrappers import is_one_of

_CROSS_VALIDATED = ("ElasticNet", "Lars", "Lasso", "LassoLars", "MultiTaskElasticNet", "MultiTaskLasso",
                    "OrthogonalMatchingPursuit", "Ridge", "RidgeClassifier", "LogisticRegression")  # fmt: skip
_GENERALIZED = {"GammaRegressor", "PoissonRegressor", "TweedieRegressor"}
_LINEAR = {
    *_CROSS_VALIDATED, *(f"{name}CV" for name in _CROSS_VALIDATED), *_GENERALIZED,
    "ARDRegression", "BayesianRidge", "HuberRegressor", "LassoLarsIC", "LinearDiscriminantAnalysis",
    "LinearRegression", "LinearSVC", "LinearSVR", "Perceptron", "QuantileRegressor", "SGDClassifier",
    "SGDRegressor", "TheilSenRegressor",
}  # fmt: skip
_ACTIVATIONS: dict[str, Callable[[Floats], Any]] = {
    "identity": lambda units: units,
    "logistic": lambda units: expit(units, out=units),
    "relu": lambda units: units.clip(0, np.inf, out=units),  # thrice as quick as np.maximum
    "tanh": lambda units: np.tanh(units, out=units),
}
_OUTPUT_LINKS = {
    "identity": "identity",
    "exp": "exponential",
    "logistic": "two_classes",
    "softmax": "softmax",
}
_OUTPUTS_WORTH_THREADS = 1_000_000
_CALL_OUTPUTS = 250_000
_TILE_BYTES = 500_000


def open_linear(model: Model, table: Table, budget: Budget) -> Route | None:
    estimator = model.estimator
    if not is_one_of(estimator, _LINEAR):
        return None
    require_method(model, "linear")
    weights = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    weights = np.atleast_2d(weights).T.astype(np.float64)
    offset = np.broadcast_to(estimator.intercept_, weights.shape[1]).astype(np.float64)
    return LinearRoute(
        model, _Inputs(table, budget), budget, weights, Link(_function(model, len(offset)), offset)
    )


def open_mlp(model: Model, table: Table, budget: Budget) -> Route | None:
    if not is_one_of(model.estimator, {"MLPClassifier", "MLPRegressor"}):
        return None
    if model.estimator.out_activation_ == "logistic" and model.estimator.n_outputs_ > 1:
        raise Unsupported("the MLP predicts several labels for a row")
    require_method(model, "MLP")
    return MLPRoute(model, _Inputs(table, budget, model.estimator.coefs_[0].shape[1]), budget)


def _function(model: Model, outputs: int) -> str:
    estimator, name = model.estimator, type(model.estimator).__name__
    if name.startswith("RidgeClassifier") and estimator._label_binarizer.y_type_.startswith("multilabel"):
        raise Unsupported("the model predicts several labels for a row")
    if name in _GENERALIZED:
        return "exponential" if type(estimator._base_loss.link).__name__ == "LogLink" else "identity"
    if model.response != "probability":
        return "identity"
    if name == "SGDClassifier" and estimator.loss != "log_loss":
        raise Unsupported(f"the loss {estimator.loss} has no fast route")
    return "two_classes" if outputs == 1 else "one_against_rest" if name == "SGDClassifier" else "softmax"


class _Inputs:
    """The table as a matrix of finite numbers."""

    def __init__(self, table: Table, budget: Budget, units: int = 1) -> None:
        as_it_is = isinstance(table.data, np.ndarray) and table.data.dtype == np.float64
        cells = table.data.nnz * 2 if table.is_sparse else 0 if as_it_is else table.data.size
        self.is_float32 = set(table.dtypes) == {np.dtype(np.float32)}
        if 8 * (cells + len(table) * units) > budget.room // 2:
            raise Unsupported("a copy of the table does not fit in the memory budget")
        if table.is_sparse:
            self.matrix = sparse.csc_array(table.data, dtype=np.float64)
            require_finite(self.matrix.data)
        elif as_it_is:
            self.matrix = table.data
            require_finite(self.matrix)
        else:
            self.matrix = _matrix([table.column(column) for column in range(len(table.names))])

    def of(self, change: Change) -> tuple[Any, Any]:
        """The change's columns as the table has them, and the rows that it picks from."""
        own = self.matrix[:, list(change.columns)]
        own = own.tocsr() if sparse.issparse(own) else own
        if change.values is None:
            return own, own
        offered = _matrix(change.values)
        return own, sparse.csr_array(offered) if sparse.issparse(own) else offered


def _matrix(columns: Sequence[Column]) -> Floats:
    matrix = np.array([as_numbers(column) for column in columns], np.float64).T
    require_finite(matrix)
    return matrix


def _product(matrix: Any, weights: Floats) -> Floats:
    """Shaped (outputs, rows). Not by BLAS, where equal rows may differ in their last digit by their place."""
    return (matrix @ weights).T if sparse.issparse(matrix) else np.einsum("rc,co->or", matrix, weights)


class LinearRoute(Route):
    name = "linear"

    def __init__(self, model: Model, inputs: _Inputs, budget: Budget, weights: Floats, link: Link) -> None:
        self.response, self.batch_rows = model.response, inputs.matrix.shape[0]
        # The work comes in such short pieces that, on a small job, threads mostly wait for the interpreter.
        self.workers = budget.workers if budget.cells * weights.shape[1] > _OUTPUTS_WORTH_THREADS else 1
        self._inputs, self._weights, self._link = inputs, weights, link
        self._sums = _product(inputs.matrix, weights)
        self._size = float(np.median(np.abs(self._sums)))
        self.baseline = self._outputs(self._sums[np.newaxis, :, np.newaxis].copy())[0, :, 0]
        self.call_cells = _CALL_OUTPUTS // len(self.baseline)

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        sums = np.empty((len(changes), len(self._sums), *changes[0].picks.shape))
        for change, moved in zip(changes, sums, strict=True):
            own, offered = self._inputs.of(change)
            weights = self._weights[list(change.columns)]
            before = _product(own, weights)
            after = before if offered is own else _product(offered, weights)
            np.subtract(after.take(change.picks, axis=1), before.take(rows, axis=1)[:, np.newaxis], out=moved)
        sums += self._sums.take(rows, axis=1)[:, np.newaxis]
        return Answer(self._outputs(sums), sums[:, 0].size)

    def _outputs(self, sums: Floats) -> Floats:
        # Cells that hold the same values reach their sum by different ways, and must still tie in a ranking.
        if self._size:
            round_to_grid(sums, self._size, 42)
        return self._link(sums)


class MLPRoute(Route):
    name = "mlp"

    def __init__(self, model: Model, inputs: _Inputs, budget: Budget) -> None:
        estimator = model.estimator
        self.response, self.workers, self._inputs = model.response, budget.workers, inputs
        self._weights, self._biases = estimator.coefs_, estimator.intercepts_
        self._activate = _ACTIVATIONS[estimator.activation]
        self._link = Link(_OUTPUT_LINKS[estimator.out_activation_], np.zeros(estimator.n_outputs_))
        self._dtype = self._weights[0].dtype if inputs.is_float32 else np.dtype(np.float64)
        self._first = (inputs.matrix @ self._weights[0] + self._biases[0]).astype(self._dtype, copy=False)
        self.batch_rows = max(64, _TILE_BYTES // max(biases.nbytes for biases in self._biases))
        tiles = range(0, len(self._first), self.batch_rows)
        self._sums = np.hstack([self._forward(self._first[at : at + self.batch_rows].copy()) for at in tiles])
        self._rounding = 16 * np.finfo(self._dtype).eps * np.abs(self._sums).mean()
        self.baseline = self._link.of_table(self._sums)
        self.call_cells = _CALL_OUTPUTS // len(self.baseline)

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        draws = len(changes[0].picks)
        before, cell_rows = np.tile(self._sums.take(rows, axis=1), draws), np.tile(rows, draws)
        sums = np.empty((len(changes), *before.shape))
        predicted = 0
        for change, moved in zip(changes, sums, strict=True):
            moved[:] = before
            own, offered = self._inputs.of(change)
            weights, picks = self._weights[0][list(change.columns)], change.picks.ravel()
            stretch = max(self.batch_rows, 4 * _TILE_BYTES // (8 * len(weights)))
            for start in range(0, len(picks), stretch):
                steps = offered[picks[start : start + stretch]] - own[cell_rows[start : start + stretch]]
                cells = np.flatnonzero(abs(steps) @ np.ones(len(weights)))
                steps, cells = steps[cells].astype(self._dtype, copy=False), cells + start
                if len(cells):
                    moved[:, cells] = self._stepped(cell_rows[cells], steps, weights)
                predicted += len(cells)
            # A batch's shape shows in the last digits, and a feature that feeds no live unit must get 0.
            undo_rounding(moved, before, self._rounding)
        return Answer(self._link(sums.reshape(len(changes), -1, draws, len(rows))), predicted)

    def _stepped(self, rows: Positions, steps: Any, weights: Floats) -> Floats:
        sums = np.empty((len(self._sums), len(rows)))
        for start in range(0, len(rows), self.batch_rows):
            tile = slice(start, start + self.batch_rows)
            units = steps[tile].dot(weights)
            units += self._first.take(rows[tile], axis=0)
            sums[:, tile] = self._forward(units)
        return sums

    def _forward(self, units: Floats) -> Floats:
        for weights, biases in zip(self._weights[1:], self._biases[1:], strict=True):
            units = self._activate(units) @ weights
            units += biases
        return units.T
