"""The route for linear models: a changed feature moves the sums by its own columns' worth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.inputs import Inputs
from sensiflow.engine.routes.links import Link, round_to_grid
from sensiflow.engine.routes.methods import require_method
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported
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
_OUTPUTS_WORTH_THREADS = 1_000_000
_CALL_OUTPUTS = 250_000


def open_linear(model: Model, table: Table, budget: Budget) -> Route | None:
    estimator = model.estimator
    if not is_one_of(estimator, _LINEAR):
        return None
    require_method(model, "linear")
    weights = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
    weights = np.atleast_2d(weights).T.astype(np.float64)
    offset = np.broadcast_to(estimator.intercept_, weights.shape[1]).astype(np.float64)
    return LinearRoute(
        model, Inputs(table, budget), budget, weights, Link(_function(model, len(offset)), offset)
    )


def _function(model: Model, outputs: int) -> str:
    estimator, name = model.estimator, type(model.estimator).__name__
    if name in _GENERALIZED:
        return "exponential" if type(estimator._base_loss.link).__name__ == "LogLink" else "identity"
    if model.response != "probability":
        return "identity"
    if name == "SGDClassifier" and estimator.loss != "log_loss":
        raise Unsupported(f"the loss {estimator.loss} has no fast route")
    return "two_classes" if outputs == 1 else "one_against_rest" if name == "SGDClassifier" else "softmax"


def _product(matrix: Any, weights: Floats) -> Floats:
    """Shaped (outputs, rows). Not by BLAS, where equal rows may differ in their last digit by their place."""
    return (matrix @ weights).T if sparse.issparse(matrix) else np.einsum("rc,co->or", matrix, weights)


class LinearRoute(Route):
    name = "linear"

    def __init__(self, model: Model, inputs: Inputs, budget: Budget, weights: Floats, link: Link) -> None:
        self.response, self.batch_rows = model.response, inputs.matrix.shape[0]
        # The work comes in such short pieces that, on a small job, threads mostly wait for the interpreter.
        self.workers = budget.workers if budget.cells * weights.shape[1] > _OUTPUTS_WORTH_THREADS else 1
        self.inputs, self.weights, self.link = inputs, weights, link
        self.sums = _product(inputs.matrix, weights)
        self._size = float(np.median(np.abs(self.sums)))
        self.baseline = self._outputs(self.sums[np.newaxis, :, np.newaxis].copy())[0, :, 0]
        self.call_cells = _CALL_OUTPUTS // len(self.baseline)

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        sums = np.empty((len(changes), len(self.sums), *changes[0].picks.shape))
        for change, moved in zip(changes, sums, strict=True):
            own, offered = self.inputs.of(change)
            weights = self.weights[list(change.columns)]
            before = _product(own, weights)
            after = before if offered is own else _product(offered, weights)
            np.subtract(after.take(change.picks, axis=1), before.take(rows, axis=1)[:, np.newaxis], out=moved)
        sums += self.sums.take(rows, axis=1)[:, np.newaxis]
        return Answer(self._outputs(sums), sums[:, 0].size)

    def _outputs(self, sums: Floats) -> Floats:
        # Cells that hold the same values reach their sum by different ways, and must still tie in a ranking.
        if self._size:
            round_to_grid(sums, self._size, 42)
        return self.link(sums)
