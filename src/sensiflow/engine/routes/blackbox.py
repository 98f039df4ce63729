"""The route for any model: its own prediction function, on as few rows as will give the same answer."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine import parts
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, last_digit, rounding_of
from sensiflow.engine.routes.calibration import Cost, Pace, measure_cost, set_pace
from sensiflow.engine.routes.pairs import Pairs, edits_of, pairs_of
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, undo_rounding
from sensiflow.errors import InputError


class BlackBox(Route):
    """For a model whose prediction for a row depends on that row alone, and is the same each time."""

    name = "black box"

    def __init__(
        self, model: Model, table: Table, baseline: Floats, rounding: Floats, pace: Pace, reason: str
    ) -> None:
        """`rounding` is, by output, the largest difference that is only a batch's shape showing in the last digits."""
        self.model, self.table, self.baseline, self.rounding = model, table, baseline, rounding
        self.response, self.reason = model.response, reason
        self._steadily = parts.steadily(model.estimator)
        self._keep(pace)

    def _keep(self, pace: Pace) -> None:
        self.batch_rows, self.workers, self.in_processes = pace.batch_rows, pace.workers, pace.processes
        self.call_cells = (
            5 * pace.batch_rows
        )  # on tables with few values a column, most cells need no prediction

    def with_smaller_batches(self) -> "BlackBox":
        smaller, workers = copy(self), self.workers // 2 if self.workers > 2 else self.workers
        smaller._keep(Pace(max(1, self.batch_rows // 4), workers, self.in_processes))
        return smaller

    def predict(
        self, rows: Positions, changes: Sequence[Change], among: NDArray[np.bool_] | None = None
    ) -> Answer:
        """`among`, shaped (changes, draws, rows), leaves the other cells at the baseline."""
        wanted = [
            pairs_of(self.table, rows, change, None if among is None else among[at])
            for at, change in enumerate(changes)
        ]
        outputs = self.unmoved(rows, changes)
        # A fill may widen its column's type, which the rows of other changes must not see.
        stacks = defaultdict(list)
        for position, each in enumerate(wanted):
            widens = any(
                v.dtype != self.table.dtypes[c] for c, v in zip(each.columns, each.values, strict=True)
            )
            stacks[position if widens else None].append(position)
        for stack in stacks.values():
            predicted = self._predict_stack([wanted[position] for position in stack])
            for position, part in zip(stack, predicted, strict=True):
                wanted[position].write(part, outputs[position])
        return Answer(outputs, sum(len(each.rows) for each in wanted))

    def _predict_stack(self, stack: list[Pairs]) -> list[Floats]:
        rows = np.concatenate([each.rows for each in stack])
        starts = np.cumsum([0, *(len(each.rows) for each in stack)])
        predicted = np.empty((len(self.baseline), len(rows)))
        for low, high in _batches(len(rows), self.batch_rows):
            # A row's variants go side by side. They take nearly the same branches, which speeds up trees.
            order = (
                np.arange(high - low) if self.table.is_sparse else np.argsort(rows[low:high], kind="stable")
            )
            place = np.empty_like(order)
            place[order] = np.arange(len(order))
            edits = []
            for each, start in zip(stack, starts, strict=False):
                first, last = max(low, start), min(high, start + len(each.rows))
                if first < last:
                    picks, at = each.picks[first - start : last - start], slice(first - low, last - low)
                    edits += edits_of(
                        each.columns, each.values, picks, at if self.table.is_sparse else place[at]
                    )
            with self._steadily():
                predicted[:, low + order] = self.model.predict(self.table.build(rows[low + order], edits))
        undo_rounding(predicted, self.baseline.take(rows, axis=1), self.rounding)
        return np.split(predicted, starts[1:-1], axis=1)


class WholeTables(BlackBox):
    """For a model whose predictions depend on the other rows or vary: the whole table, for every draw."""

    whole_tables = True

    def predict(
        self, rows: Positions, changes: Sequence[Change], among: NDArray[np.bool_] | None = None
    ) -> Answer:
        assert len(rows) == len(self.table)
        assert among is None
        outputs = np.empty((len(changes), len(self.baseline), len(changes[0].picks), len(rows)))
        for position, change in enumerate(changes):
            values = change.values or tuple(self.table.column(column) for column in change.columns)
            for draw, picks in enumerate(change.picks):
                batch = self.table.build(rows, edits_of(change.columns, values, picks, slice(0, len(rows))))
                with self._steadily():
                    outputs[position, :, draw] = self.model.predict(batch)
        before = np.broadcast_to(self.baseline[:, np.newaxis], outputs.shape)
        np.copyto(outputs, before, where=np.abs(outputs - before) <= self.rounding[:, np.newaxis])
        return Answer(outputs, outputs[:, 0].size)


def black_box(model: Model, table: Table, budget: Budget, reason: str = "") -> BlackBox:
    with parts.steadily(model.estimator)():
        return _calibrated(model, table, budget, reason)


def _calibrated(model: Model, table: Table, budget: Budget, reason: str) -> BlackBox:
    """Calibrate, predict the baseline, and see whether the probes' rows came out the same in it."""
    cost = measure_cost(model, table, budget.room)
    rows, started = np.arange(len(table)), time.perf_counter()
    batches = _batches(len(rows), set_pace(model, cost, 0, budget.room, 1).batch_rows)
    baseline = np.concatenate([model.predict(table.build(rows[low:high])) for low, high in batches], axis=1)
    cost = replace(cost, row_seconds=min(cost.row_seconds, (time.perf_counter() - started) / len(rows)))
    pace = set_pace(model, cost, budget.cells, budget.room, budget.workers)
    wobble = _wobble(model, cost, baseline)
    step, negligible = last_digit(baseline) * (model.response != "label"), rounding_of(baseline)
    if (wobble <= negligible).all():
        return BlackBox(
            model, table, baseline.astype(np.float64), np.maximum(4 * wobble, 8 * step), pace, reason
        )
    pace = set_pace(model, cost, budget.cells, budget.room, budget.workers, least_rows=len(table))
    baseline, again = (model.predict(table.build(rows)).astype(np.float64) for _ in range(2))
    _refuse_lost_order(model, table, baseline, negligible)
    varies = bool((np.abs(again - baseline) > negligible).any())
    cause = "vary from call to call" if varies else "depend on the other rows"
    reason = f"the model's predictions {cause}, so whole tables were predicted"
    route = WholeTables(model, table, baseline, 8 * step, replace(pace, batch_rows=len(table)), reason)
    route.varies = varies
    return route


def _wobble(model: Model, cost: Cost, baseline: Floats) -> Floats:
    gaps = [np.abs(model.outputs(given) - baseline[:, rows]) for rows, given in cost.probes]
    return np.concatenate(gaps, axis=1).max(axis=1, keepdims=True).astype(np.float64)


def _refuse_lost_order(model: Model, table: Table, baseline: Floats, negligible: Floats) -> None:
    """Shuffled rows that get the same predictions, but not each its own, have come back in another order."""
    order = np.random.default_rng(0).permutation(len(table))
    shuffled, expected = model.predict(table.build(order)), baseline[:, order]

    def differing(one: Floats, other: Floats) -> int:
        return int((np.abs(one - other) > negligible).any(axis=0).sum())

    same_values = not differing(np.sort(shuffled), np.sort(expected))
    if same_values and differing(shuffled, expected) > differing(baseline, expected) / 2:
        raise InputError(
            "The model gives its predictions in another order than that of the rows, as after grouping or "
            "sorting. Return them in the rows' order, or as a Series that keeps the rows' index."
        )


def _batches(rows: int, most: int) -> Iterator[tuple[int, int]]:
    count = -(-rows // most)
    return ((rows * batch // count, rows * (batch + 1) // count) for batch in range(count))
