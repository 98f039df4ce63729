"""Reasons for any model, from its predictions for rows that are part the row and part a background row."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine import memory, parts
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Edit, Table, factorize
from sensiflow.engine.model import Model
from sensiflow.engine.reasons.method import Found
from sensiflow.engine.reasons.outcome import Outcome
from sensiflow.engine.reasons.tables import Background
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.engine.routes.route import Budget
from sensiflow.errors import InputError
from sensiflow.options.explaining import ExplainOptions
from sensiflow.progress import tell

_MOST_ENUMERATED = 14
# Exact values are worth the predictions of this many features' orders.
_FEATURES_WORTH_OF_ORDERS = 64
_LEAST_PAIRS = 2
_UNSEEN_OWN_STEPS, _UNSEEN_USUAL_STEPS = 2, 0.5
_STEP_BYTES = 128
_CELL_BYTES = 24
_MOST_BATCH_CELLS = 4_000_000

Kept = Callable[[slice], NDArray[np.bool_]]
"""For some mixed rows, shaped (features, mixed rows): whether the feature comes from the row itself."""


class Called:
    def __init__(
        self, model: Model, table: Table, feature_of: Positions, budget: Budget, options: ExplainOptions
    ) -> None:
        route = black_box(model, table, budget)
        if route.whole_tables and not route.varies:
            raise InputError(
                "The model's prediction for a row depends on the other rows, so a row has no reasons of its own. "
                "Give a model that does not scale, rank or group within the table that it predicts."
            )
        self.outputs, self._varies = route.baseline, route.varies
        self._model, self._table, self._feature_of, self._options = model, table, feature_of, options
        self._features = int(feature_of.max()) + 1
        self._cells = min(_MOST_BATCH_CELLS, budget.room // (2 * _CELL_BYTES))
        self._batch = max(1, min(route.batch_rows, self._cells // len(table.names)))

    def reasons(self, rows: int, background: Background, outcome: Outcome) -> Found:
        predictions, count = outcome.of(self.outputs), len(background.rows)
        affordable = _FEATURES_WORTH_OF_ORDERS * max(self._options.orders, 2 * _LEAST_PAIRS * count)
        if self._features <= _MOST_ENUMERATED and count << self._features <= affordable and not self._varies:
            route, cost = "all subsets", count << self._features
            work = partial(self._over_subsets, background, outcome, predictions)
        else:
            pairs = max(_LEAST_PAIRS, math.ceil(self._options.orders / (2 * count)))
            route, cost = "random orders", 2 * pairs * count * self._features
            remedy = "lower `orders` or `background_rows`, or group the columns"
            memory.require(_STEP_BYTES * cost, self._options.memory, "Sampling one row's reasons", remedy)
            work = partial(self._along_orders, background, outcome, predictions, self._orders(count, pairs))
        step = max(1, self._batch // cost)
        values, errors = np.zeros((2, rows, self._features))
        with parts.steadily(self._model.estimator)():
            for low in range(0, rows, step):
                tell("explain", low, rows)
                some = np.arange(low, min(low + step, rows))
                values[some], errors[some] = work(some)
        notes = ("The model's predictions vary from call to call, and so do its reasons.",) * self._varies
        return Found(
            values, None if route == "all subsets" else errors, predictions, outcome.scale, route, notes
        )

    def _over_subsets(
        self, background: Background, outcome: Outcome, predictions: Floats, rows: Positions
    ) -> tuple[Floats, Floats]:
        """Shapley's own formula."""
        count = self._features
        holds = (np.arange(2**count) >> np.arange(count)[:, np.newaxis] & 1).astype(bool)
        shape = len(rows), 2**count - 2, len(background.rows)
        row, subset, donor = np.indices(shape, np.int32).reshape(3, -1)
        mixed = self._predict(rows[row], background.rows[donor], lambda at: holds[:, subset[at] + 1], outcome)
        base = np.full(len(rows), predictions[background.rows] @ background.weight)
        worth = np.column_stack([base, mixed.reshape(shape) @ background.weight, predictions[rows]])
        chance = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
        values = np.empty((len(rows), count))
        for feature in range(count):
            without = np.flatnonzero(~holds[feature])
            gains = worth[:, without + 2**feature] - worth[:, without]
            values[:, feature] = gains @ chance[holds[:, without].sum(axis=0)]
        return values, np.zeros_like(values)

    def _orders(self, donors: int, pairs: int) -> Positions:
        """Shaped (background rows, pairs, 2, features). An order and its reverse are exact for two-way effects.

        All rows share them, so a row's reasons do not depend on which rows are explained with it.
        """
        plain = np.broadcast_to(np.arange(self._features), (donors, pairs, self._features))
        drawn = np.random.default_rng(self._options.seed).permuted(plain, axis=-1)
        return np.stack([drawn, drawn[..., ::-1]], axis=2)

    def _along_orders(
        self,
        background: Background,
        outcome: Outcome,
        predictions: Floats,
        orders: Positions,
        rows: Positions,
    ) -> tuple[Floats, Floats]:
        """Turn each background row into the row a feature at a time. A feature gets the step that it makes."""
        donors, pairs, _, count = orders.shape
        flat = orders.reshape(-1, count)
        donor = np.arange(donors).repeat(2 * pairs)
        differs = self._differing(rows, background.rows)
        row, order, place = np.nonzero(differs[:, donor[:, np.newaxis], flat])
        walk = row * len(flat) + order
        first, last = np.diff(walk, prepend=-1) > 0, np.diff(walk, append=-1) != 0

        # Both ends of a walk are known, so its steps add up to their difference whatever lies between.
        after = predictions[rows[row]]
        inner_row, inner_order, inner_place = row[~last], order[~last], place[~last]
        places = np.argsort(flat, axis=1).astype(np.int32).T
        after[~last] = self._predict(
            rows[inner_row],
            background.rows[donor[inner_order]],
            lambda at: places.take(inner_order[at], axis=1) <= inner_place[at],
            outcome,
        )
        before = np.where(first, predictions[background.rows[donor[order]]], np.roll(after, 1))
        steps = np.zeros((len(rows), *flat.shape))
        steps[row, order, flat[order, place]] = after - before

        by_pair = steps.reshape(len(rows), *orders.shape).mean(axis=3)
        errors = _standard_errors(by_pair, background.weight) * differs.any(axis=1)
        return background.weight @ by_pair.mean(axis=2), errors

    def _differing(self, rows: Positions, donors: Positions) -> NDArray[np.bool_]:
        """Shaped (rows, donors, features). A feature in which two rows agree makes no step, unless the model varies."""
        differs = np.full((len(rows), len(donors), self._features), self._varies)
        table, both = self._table, np.concatenate([rows, donors])
        held = np.unique(table.data[both].indices) if table.is_sparse else range(len(table.names))
        for column in held:
            codes = factorize(table.column(column)[both])
            differs[..., self._feature_of[column]] |= codes[: len(rows), np.newaxis] != codes[len(rows) :]
        return differs

    def _predict(self, rows: Positions, donors: Positions, kept: Kept, outcome: Outcome) -> Floats:
        predicted = np.empty(len(rows))
        for low in range(0, len(rows), self._batch):
            at = slice(low, low + self._batch)
            predicted[at] = outcome.of(self._model.predict(self._mixed(rows[at], donors[at], kept(at))))
        return predicted

    def _mixed(self, rows: Positions, donors: Positions, kept: NDArray[np.bool_]) -> object:
        table = self._table
        if table.is_sparse:
            own, given = table.data[rows], table.data[donors]
            for cells, wanted in ((own, kept), (given, ~kept)):
                row = np.arange(len(rows)).repeat(np.diff(cells.indptr))
                cells.data[~wanted[self._feature_of[cells.indices], row]] = 0
            return own + given
        edits = [
            Edit(column, slice(None), table.column(column)[np.where(kept[feature], rows, donors)])
            for column, feature in enumerate(self._feature_of)
        ]
        return table.build(rows, edits)


def _standard_errors(by_pair: Floats, weight: Floats) -> Floats:
    """From steps shaped (rows, background rows, pairs, features). Only the orders are a sample, not the rows.

    A tree's steps are rare and large, so the orders that were drawn often lack some, and their spread is too
    small just where their mean is off. So each variance allows for more steps than were seen, of the size of those
    that make up the feature's variance and the row's.
    """
    pairs = by_pair.shape[2]
    gaps = (by_pair - by_pair.mean(axis=2, keepdims=True)) * weight[:, np.newaxis, np.newaxis]
    terms = gaps**2 / (pairs * (pairs - 1))
    variance, squares = terms.sum(axis=(1, 2)), (terms**2).sum(axis=(1, 2))
    tiny = np.finfo(np.float64).tiny
    own = squares / (variance + tiny)
    usual = squares.sum(axis=1, keepdims=True) / (variance.sum(axis=1, keepdims=True) + tiny)
    return np.sqrt(variance + _UNSEEN_OWN_STEPS * own + _UNSEEN_USUAL_STEPS * usual)
