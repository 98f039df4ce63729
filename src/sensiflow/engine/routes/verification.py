"""Hold a fast route to the model's own predictions."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Edit, Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.blackbox import BlackBox, black_box
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported

Features = Sequence[tuple[int, ...]]
Probe = Callable[[Positions, Features], list[Change]]
"""The run's own changes for some rows and features, to check a route with."""

_ASKED_ROWS = 16
_ASKED_FEATURES = 128
_FEATURES = 16
_PERTURBED_ROWS = 192
_UNPERTURBED_ROWS = 64


def check(route: Route, model: Model, table: Table, features: Features, probe: Probe) -> None:
    """One small call of the model, on cells that the route says moved most and some that it says did not."""
    rows = _spread(len(table), _ASKED_ROWS)
    changes = probe(rows, [features[at] for at in _spread(len(features), _ASKED_FEATURES)])
    outputs = route.predict(rows, changes).outputs
    outputs = outputs.reshape(*outputs.shape[:2], -1)
    moves = np.abs(outputs - np.tile(route.baseline[:, rows], len(changes[0].picks))).max(axis=1)
    chosen = _most_and_some(moves.sum(axis=1), _FEATURES)

    batch = [_spread(len(table), _UNPERTURBED_ROWS)]
    claimed, edits, start = [route.baseline[:, batch[0]]], [], len(batch[0])
    for at in chosen:
        change, cells = changes[at], _most_and_some(moves[at], _PERTURBED_ROWS // len(chosen))
        values = change.values or tuple(map(table.column, change.columns))
        stretch, picks = slice(start, start + len(cells)), change.picks.ravel()[cells]
        edits += [
            Edit(column, stretch, pool[picks]) for column, pool in zip(change.columns, values, strict=True)
        ]
        batch.append(rows[cells % len(rows)])
        claimed.append(outputs[at][:, cells])
        start += len(cells)
    given = model.call(table.build(np.concatenate(batch), edits))
    require_match(route, model, given, np.concatenate(claimed, axis=1))


def require_match(route: Route, model: Model, given: NDArray[Any], found: Floats) -> None:
    """`given` are the model's own predictions, and `found` the route's for the same rows."""
    expected = model.outputs(given)
    if expected.shape == found.shape:
        digits = 2e-5 if given.dtype == np.float32 or route.has_float32 else 1e-9
        size = 1 if model.response == "probability" else np.abs(route.baseline).mean(axis=1, keepdims=True)
        if (np.abs(found - expected) <= digits * (size + np.abs(expected))).all():
            return
    raise Unsupported(f"the route '{route.name}' did not match the model's own predictions")


def _spread(count: int, most: int) -> Positions:
    return np.arange(min(count, most)) * count // min(count, most)


def _most_and_some(sizes: Floats, count: int) -> Positions:
    """Half of them the largest, and half from all the rest."""
    order = np.argsort(-sizes, kind="stable")
    if len(order) <= count:
        return order
    rest = order[count // 2 :]
    return np.concatenate([order[: count // 2], rest[::-1][_spread(len(rest), count - count // 2)]])


class Checked(Route):
    """A route that passed. Values that it cannot read go to the model, which refuses or answers them itself."""

    def __init__(self, route: Route, model: Model, table: Table, budget: Budget) -> None:
        self._route, self._model, self._table, self._budget = route, model, table, budget
        self.name, self.response, self.baseline = route.name, route.response, route.baseline
        self.workers, self.batch_rows, self.call_cells = route.workers, route.batch_rows, route.call_cells
        self.reason = route.reason
        self._black_box: BlackBox | None = None
        self._calling = threading.Lock()

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        try:
            return self._route.predict(rows, changes)
        except Unsupported:
            pass
        with self._calling:  # the model may not be safe to call from several threads
            if self._black_box is None:
                budget = replace(self._budget, room=self._budget.room // 4, workers=1)
                self._black_box = black_box(self._model, self._table, budget)
            answer = self._black_box.predict(rows, changes)
        still = (answer.outputs == self._black_box.baseline[:, np.newaxis, rows]).all(axis=1, keepdims=True)
        np.copyto(answer.outputs, self.baseline[:, np.newaxis, rows], where=still)
        return answer
