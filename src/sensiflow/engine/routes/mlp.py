"""The route for MLPs: a changed feature moves the first layer by its own columns' worth."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import expit

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.compiling import afford_kernels
from sensiflow.engine.routes.inputs import Inputs
from sensiflow.engine.routes.links import Link
from sensiflow.engine.routes.methods import require_method
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported, undo_rounding
from sensiflow.models.wrappers import is_one_of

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
_CALL_OUTPUTS = 250_000
_TILE_BYTES = 500_000
_WEIGHT_SECONDS = 0.04e-9


def open_mlp(model: Model, table: Table, budget: Budget) -> Route | None:
    if not is_one_of(model.estimator, {"MLPClassifier", "MLPRegressor"}):
        return None
    if (model.objective.kind, model.method) != ("multilabel", "predict_proba"):
        require_method(model, "MLP")
    first, second = model.estimator.coefs_[:2]
    if model.estimator.activation == "relu" and first.dtype == np.float64 and not table.is_sparse:
        with suppress(Unsupported):
            left = afford_kernels(budget, budget.cells * second.size * _WEIGHT_SECONDS, ".mlp_kernels", "MLP")
            return ReLURoute(model, Inputs(table, left, first.shape[1] + 2 * sum(second.shape)), left)
    return MLPRoute(model, Inputs(table, budget, first.shape[1]), budget)


class MLPRoute(Route):
    name = "mlp"

    def __init__(self, model: Model, inputs: Inputs, budget: Budget) -> None:
        estimator = model.estimator
        self.response, self.workers, self._inputs = model.response, budget.workers, inputs
        self._weights, self._biases = estimator.coefs_, estimator.intercepts_
        self._activate = _ACTIVATIONS[estimator.activation]
        function = (
            "sigmoid" if model.objective.kind == "multilabel" else _OUTPUT_LINKS[estimator.out_activation_]
        )
        self._link = Link(function, np.zeros(estimator.n_outputs_))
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
        before = np.tile(self._sums.take(rows, axis=1), draws)
        sums = np.empty((len(changes), *before.shape))
        predicted = 0
        for change, moved in zip(changes, sums, strict=True):
            moved[:] = before
            predicted += self._write(rows, change, moved)
            # A batch's shape shows in the last digits, and a feature that feeds no live unit must get 0.
            undo_rounding(moved, before, self._rounding)
        return Answer(self._link(sums.reshape(len(changes), -1, draws, len(rows))), predicted)

    def _write(self, rows: Positions, change: Change, sums: Floats) -> int:
        """The last layer's sums into (outputs, draws x rows), for the cells that change. Gives their number."""
        own, offered = self._inputs.of(change)
        weights, picks = self._weights[0][list(change.columns)], change.picks.ravel()
        cell_rows, predicted = np.tile(rows, len(change.picks)), 0
        stretch = max(self.batch_rows, 4 * _TILE_BYTES // (8 * len(weights)))
        for start in range(0, len(picks), stretch):
            steps = offered[picks[start : start + stretch]] - own[cell_rows[start : start + stretch]]
            cells = np.flatnonzero(abs(steps) @ np.ones(len(weights)))
            steps, cells = steps[cells].astype(self._dtype, copy=False), cells + start
            if len(cells):
                sums[:, cells] = self._stepped(cell_rows[cells], steps, weights)
            predicted += len(cells)
        return predicted

    def _stepped(self, rows: Positions, steps: Any, weights: Floats) -> Floats:
        sums = np.empty((len(self._sums), len(rows)))
        for start in range(0, len(rows), self.batch_rows):
            tile = slice(start, start + self.batch_rows)
            units = steps[tile].dot(weights)
            units += self._first.take(rows[tile], axis=0)
            sums[:, tile] = self._forward(units)
        return sums

    def _forward(self, units: Floats, layer: int = 1) -> Floats:
        """On from the sums of this layer."""
        for weights, biases in zip(self._weights[layer:], self._biases[layer:], strict=True):
            units = self._activate(units) @ weights
            units += biases
        return units.T


class ReLURoute(MLPRoute):
    """While no unit turns on or off, the second layer is linear in a column. A row's draws share that slope."""

    def __init__(self, model: Model, inputs: Inputs, budget: Budget) -> None:
        from sensiflow.engine.routes.mlp_kernels import perturb

        super().__init__(model, inputs, budget)
        self._perturb, self._onward = perturb, np.ascontiguousarray(self._weights[1])
        self._second = self._first.clip(0) @ self._onward + self._biases[1]
        self._active = (self._first > 0).astype(np.float64)

    def _write(self, rows: Positions, change: Change, sums: Floats) -> int:
        if len(change.columns) > 1 or len(change.picks) == 1:
            return super()._write(rows, change, sums)
        own, offered = self._inputs.of(change)
        steps = offered[:, 0].take(change.picks) - own[rows, 0]
        changed = np.flatnonzero(steps.any(axis=0))
        into = np.ascontiguousarray(self._weights[0][change.columns[0]])
        through, units = into[:, np.newaxis] * self._onward, np.empty((2, len(into)), np.intp)
        size = max(1, 2 * self.batch_rows // len(steps))
        for start in range(0, len(changed), size):
            tile = changed[start : start + size]
            some = np.ascontiguousarray(steps.take(tile, axis=1).T)
            at, draws = np.nonzero(some)
            slopes, second = (
                self._active.take(rows[tile], axis=0) @ through,
                np.empty((len(at), through.shape[1])),
            )
            self._perturb(
                self._first, self._second, rows[tile], slopes, some, into, self._onward, units, second
            )
            sums[:, draws * len(rows) + tile[at]] = self._forward(second, 2)
        return int(np.count_nonzero(steps))
